//! What happens by itself as time passes: the devices' events, and drawing.

use super::Console;
use crate::cpu::Mode;
use crate::devices::interrupts::Interrupts;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::run::{Limit, through_pointer};
use crate::screen::picture::{Picture, Scrolling};
use crate::screen::{ChangeLog, Model, Screen};
use crate::time::Time;

impl<'a, M: Model> Console<'a, M> {
    /// Begins a call of an executor, and returns the picture to pass to [`Self::draw`].
    #[inline(always)]
    pub(crate) fn resume(
        &mut self,
        screen: Option<Screen<'a, M>>,
        limit: Limit,
    ) -> Option<&'a mut M::Picture> {
        self.machine.core.resume(limit);
        let Screen { picture, log } = screen?;
        self.log = Some(log);
        Some(picture)
    }

    /// Ends a call of an executor at `now`, which is where the machine stands until the next.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, now: Time) {
        self.catch_up(now);
        self.machine.suspend(now);
        self.listen(now);
        self.machine.settle_devices(now);
    }

    /// Draws the lines that have ended, if this frame is wanted.
    #[inline(always)]
    pub(crate) fn draw(&mut self, picture: Option<&mut M::Picture>, now: Time) {
        self.catch_up(now);
        let (dot, is_in_dmg_mode) = (self.machine.speed().dots(now), self.machine.is_in_dmg_mode());
        let is_over = self.machine.frame_is_over(now);
        let Machine { core, memories, .. } = &mut *self.machine;
        if core.cursor.is_active
            && let (Some(picture), Some(log)) = (picture, &mut self.log)
        {
            let (cursor, lines) = (&mut core.cursor, core.lcd.lines_ended(dot));
            if core.lcd.shows_picture() {
                // Drawing wants all of a GPU's registers, so it must save those of its caller.
                let draw: fn(_, _, _, _, _, _, _) = ChangeLog::draw::<M>;
                let registers = &mut core.lcd.registers;
                through_pointer(draw)(
                    &mut **log,
                    &mut *picture,
                    &mut *cursor,
                    &mut *memories,
                    registers,
                    is_in_dmg_mode,
                    lines,
                );
            } else {
                cursor.forget_changes();
                M::draw_blank(picture, &core.lcd.registers);
                *picture.scrolling_mut() = Scrolling::uniform(&core.lcd.registers);
            }
            if core.status.cpu.mode == Mode::Stopped
                && core.is_blanked
                && core.lcd.is_on()
                && is_over
            {
                M::draw_stopped(picture);
            }
        }
    }
}

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Spends the cycle that starts at `now` asleep, and returns whether the processor may run or
    /// has changed in another way.
    #[inline(always)]
    pub(crate) fn sleep(&mut self, now: Time) -> bool {
        if self.machine.core.status.cpu.mode == Mode::Stopped {
            self.listen(now);
        }
        self.machine.sleep(now)
    }

    /// Runs every event up to and including `now`.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self, now: Time) {
        if now.reached(self.machine.core.next_event) {
            self.reborrow().run_events(now);
        }
    }

    #[inline(never)]
    fn run_events(&mut self, now: Time) {
        while now.reached(self.machine.core.next_event) {
            let (event, speed) = (self.machine.core.next_event, self.machine.speed());
            let (moment, Machine { core, memories, .. }) =
                (self.machine.moment(event), &mut *self.machine);
            if event == speed.time(core.lcd.next_event) {
                let requested = core.lcd.run_event(&memories.oam, moment);
                self.request_for_lcd(requested, event);
                let Machine { core, memories, .. } = &mut *self.machine;
                core.lcd.schedule(core.interrupts.requested, &memories.oam, moment);
            } else if memories.is_cgb() && event == speed.time(core.cgb.vram_dma.next_event) {
                self.machine.ask_for_block(event);
                self.machine.schedule_vram_dma(event);
            } else if event == core.timer.next_event {
                core.timer.reload(core.divider);
                core.interrupts.requested |= Interrupts::TIMER;
            } else if event == core.dma.next_event {
                self.run_dma_event(event);
            } else {
                core.serial.settle(core.divider, event);
                core.interrupts.requested |= Interrupts::SERIAL;
            }
            self.machine.find_next_event();
        }
    }
}
