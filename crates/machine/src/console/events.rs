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
        // Passing the whole console to a function is costly on a GPU, and few events need it.
        while now.reached(self.machine.core.next_event) && !self.machine.run_events(now) {
            self.reborrow().finish_dma_bytewise();
        }
    }

    /// Runs the event of an OAM DMA that must read the bus or log its changes.
    #[inline(never)]
    fn finish_dma_bytewise(&mut self) {
        let (now, source) = (self.machine.core.dma.next_event, self.machine.core.dma.source());
        self.machine.finish_dma();
        for offset in 0..Oam::BYTES {
            let value = self.machine.read_memory(&self.cartridge, source | offset as u16);
            self.write_oam(offset, value, now);
        }
        self.machine.core.find_next_event();
    }
}

impl Machine {
    /// Runs the events up to and including `now`. Returns false instead on coming to the end of an
    /// OAM DMA that needs [`Console::finish_dma_bytewise`].
    #[inline(never)]
    fn run_events(&mut self, now: Time) -> bool {
        while now.reached(self.core.next_event) {
            let Self { core, memories, .. } = self;
            let (event, dot) = (core.next_event, core.speed.dots(core.next_event));
            if event == core.speed.time(core.lcd.next_event) {
                core.interrupts.requested |= core.lcd.run_event(&memories.video.oam);
                core.lcd.schedule(core.interrupts.requested, &memories.video.oam, dot);
            } else if event == core.timer.next_event {
                core.timer.reload(core.divider);
                core.interrupts.requested |= Interrupts::TIMER;
            } else if event == core.dma.next_event {
                let source = core.dma.source();
                if source < 0xC000 || core.cursor.line_to_log(&core.lcd, dot).is_some() {
                    return false;
                }
                self.finish_dma();
                copy_work_ram_to_oam(&mut self.memories, usize::from(source) % WRAM_BYTES);
            } else {
                core.serial.settle(core.divider, event);
                core.interrupts.requested |= Interrupts::SERIAL;
            }
            self.core.find_next_event();
        }
        true
    }

    /// Ends an OAM DMA, whose bytes are then to be copied.
    #[inline]
    fn finish_dma(&mut self) {
        let Self { core, memories, .. } = self;
        core.lcd.fix_line_timing(&memories.video.oam, core.speed.dots(core.dma.next_event));
        core.dma.finish();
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
