//! What happens by itself as time passes: the devices' events, and drawing.

use super::Console;
use crate::cpu::Mode;
use crate::devices::interrupts::Interrupts;
use crate::lcd::beam::{CERTAIN_HBLANK, VRAM_READ_LOCK};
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
        if self.machine.core.cursor.is_active
            && let (Some(picture), Some(log)) = (picture, self.log.as_deref_mut())
        {
            self.machine.draw_apart(log, picture, now, now);
        }
    }

    /// Draws the lines that the LCD has begun, as memory now stands, for a frame that is wanted from its
    /// middle on.
    #[inline(always)]
    pub(crate) fn draw_begun_lines(&mut self, Screen { picture, log }: Screen<M>) {
        let (now, lead) =
            (self.machine.now(), self.machine.speed().clocks(CERTAIN_HBLANK - VRAM_READ_LOCK));
        self.machine.draw_apart(log, picture, now, now + lead);
    }
}

impl<M: Model> Machine<M> {
    /// Draws the lines that will have ended at `horizon`, in a function that has its own registers.
    #[inline(always)]
    fn draw_apart(
        &mut self,
        log: &mut ChangeLog,
        picture: &mut M::Picture,
        now: Time,
        horizon: Time,
    ) {
        through_pointer(move || self.draw(log, picture, now, horizon));
    }

    #[inline(always)]
    fn draw(&mut self, log: &mut ChangeLog, picture: &mut M::Picture, now: Time, horizon: Time) {
        let (is_in_dmg_mode, is_over) = (self.is_in_dmg_mode(), self.frame_is_over(now));
        let lines = self.core.lcd.lines_ended(self.speed().dots(horizon));
        let Self { core, memories, .. } = self;
        if core.lcd.shows_picture() {
            let (cursor, registers) = (&mut core.cursor, &mut core.lcd.registers);
            log.draw(picture, cursor, memories, registers, is_in_dmg_mode, lines);
        } else {
            core.cursor.forget_changes();
            M::draw_blank(picture, &core.lcd.registers);
            *picture.scrolling_mut() = Scrolling::uniform(&core.lcd.registers);
        }
        if core.status.cpu.mode == Mode::Stopped && core.is_blanked && core.lcd.is_on() && is_over {
            M::draw_stopped(picture);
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
        if now.reached(self.machine.core.next_event) && !self.machine.run_plain_events(now) {
            self.reborrow().run_events(now);
        }
    }

    #[inline(never)]
    fn run_events(&mut self, now: Time) {
        loop {
            let (event, speed) = (self.machine.core.next_event, self.machine.speed());
            if event == speed.time(self.machine.core.lcd.next_event) {
                let requested = self.machine.run_lcd_event(event);
                self.request_for_lcd(requested, event);
                self.machine.schedule_lcd(event);
            } else {
                self.run_dma_event(event);
                self.machine.find_next_event();
            }
            if self.machine.run_plain_events(now) {
                return;
            }
        }
    }
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Runs the events up to and including `now`. Returns false instead at one that may change a
    /// picture which is still being made: VBlank's, or one of OAM DMA.
    #[inline(never)]
    fn run_plain_events(&mut self, now: Time) -> bool {
        while now.reached(self.core.next_event) {
            let (event, speed) = (self.core.next_event, self.speed());
            if event == speed.time(self.core.lcd.next_event) {
                let moment = self.moment(event);
                if self.core.cursor.has_lines_left() && self.core.lcd.starts_vblank(moment) {
                    return false;
                }
                let requested = self.run_lcd_event(event);
                if let Some(top) = self.request_for_lcd(requested, event) {
                    self.core.lcd.set_window_top(top);
                }
                let Self { core, memories, .. } = self;
                core.lcd.schedule(core.interrupts.requested, &memories.oam, moment);
            } else if self.is_cgb() && event == speed.time(self.core.cgb.vram_dma.next_event) {
                self.ask_for_block(event);
                self.schedule_vram_dma(event);
            } else if event == self.core.timer.next_event {
                self.core.timer.reload(self.core.divider);
                self.core.interrupts.requested |= Interrupts::TIMER;
            } else if event == self.core.dma.next_event {
                if !self.end_unseen_dma(event) {
                    return false;
                }
            } else {
                self.core.serial.settle(self.core.divider, event);
                self.core.interrupts.requested |= Interrupts::SERIAL;
            }
            self.find_next_event();
        }
        true
    }

    #[inline(always)]
    fn run_lcd_event(&mut self, now: Time) -> Interrupts {
        let moment = self.moment(now);
        self.core.lcd.run_event(&self.memories.oam, moment)
    }
}
