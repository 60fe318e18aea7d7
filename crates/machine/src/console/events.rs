//! What happens by itself as time passes: the devices' events, and drawing.

use super::Console;
use crate::devices::interrupts::Interrupts;
use crate::lcd::sprites::Oam;
use crate::machine::Machine;
use crate::memories::{Memories, WRAM_BYTES};
use crate::run::Limit;
use crate::screen::Screen;
use crate::screen::picture::Picture;
use crate::time::Time;

impl<'a> Console<'a> {
    /// Begins a call of an executor, and returns the picture to pass to [`Self::draw`].
    #[inline(always)]
    pub(crate) fn resume(
        &mut self,
        screen: Option<Screen<'a>>,
        limit: Limit,
    ) -> Option<&'a mut Picture> {
        self.machine.core.resume(limit);
        let Screen { picture, log } = screen?;
        self.log = Some(log);
        Some(picture)
    }

    /// Ends a call of an executor at `now`, which is where the machine stands until the next.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, now: Time) {
        self.machine.core.suspend(now);
        self.catch_up(now);
        self.machine.settle_devices(now);
    }

    /// Draws the lines that have begun, if this frame is wanted.
    #[inline(always)]
    pub(crate) fn draw(&mut self, picture: Option<&mut Picture>, now: Time) {
        self.catch_up(now);
        let Machine { core, memories, .. } = &mut *self.machine;
        if core.cursor.is_active
            && let (Some(picture), Some(log)) = (picture, &mut self.log)
        {
            let dot = core.speed.dots(now);
            log.draw(picture, &mut core.cursor, &mut memories.video, &mut core.lcd, dot);
        }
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
            let Machine { core, memories, .. } = &mut *self.machine;
            let event = core.next_event;
            if event == core.speed.time(core.lcd.next_event) {
                let (oam, dot) = (&memories.video.oam, core.speed.dots(event));
                core.interrupts.requested |= core.lcd.run_event(oam);
                core.lcd.schedule(core.interrupts.requested, oam, dot);
            } else if event == core.timer.next_event {
                core.timer.reload(core.divider);
                core.interrupts.requested |= Interrupts::TIMER;
            } else if event == core.dma.next_event {
                core.dma.finish();
                self.copy_to_oam(event);
            } else {
                core.serial.settle(core.divider, event);
                core.interrupts.requested |= Interrupts::SERIAL;
            }
            self.machine.core.find_next_event();
        }
    }

    /// Makes the copy of an OAM DMA that ends at `now`.
    #[inline]
    fn copy_to_oam(&mut self, now: Time) {
        let Machine { core, memories, .. } = &mut *self.machine;
        let (source, dot) = (core.dma.source(), core.speed.dots(now));
        core.lcd.fix_line_timing(&memories.video.oam, dot);
        if source >= 0xC000 && core.cursor.line_to_log(&core.lcd, dot).is_none() {
            return copy_work_ram_to_oam(memories, usize::from(source) % WRAM_BYTES);
        }
        for offset in 0..Oam::BYTES {
            let value = self.machine.read_memory(&self.cartridge, source | offset as u16);
            self.write_oam(offset, value, now);
        }
    }
}

/// Copies 16 bytes at a time, which a GPU moves with one instruction.
#[inline]
fn copy_work_ram_to_oam(memories: &mut Memories, offset: usize) {
    let (source, _) = memories.ram.as_chunks::<16>();
    for (index, chunk) in memories.video.oam.0.as_chunks_mut().0.iter_mut().enumerate() {
        *chunk = source[(offset / 16 + index) % (WRAM_BYTES / 16)];
    }
}
