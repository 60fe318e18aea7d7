//! The processor's reads and writes, with the locks that they meet.

use super::Console;
use super::io::IF;
use crate::lcd::Access;
use crate::machine::Machine;
use crate::memories::WRAM_BYTES;
use crate::time::Time;

impl Console<'_> {
    /// Reads a byte as the processor does at `now`. A locked address reads FF (Pan Docs, "PPU
    /// modes").
    #[inline(always)]
    pub(crate) fn read(&mut self, address: u16, now: Time) -> u8 {
        self.catch_up(now);
        if address >= 0xFF00 {
            return self.machine.read_high_page(address, now);
        }
        // On a bus that DMA holds, the processor gets whatever DMA is fetching (Gambatte's
        // `oamdma_src0000_busypop7FFF`).
        match self.machine.core.dma.conflict(address, now) {
            None if self.machine.is_locked(address, Access::Read, now) => 0xFF,
            conflict => self.machine.read_memory(&self.cartridge, conflict.unwrap_or(address)),
        }
    }

    /// Writes a byte as the processor does at `now`. A write that meets a lock or DMA is lost.
    #[inline(always)]
    pub(crate) fn write(&mut self, address: u16, value: u8, now: Time) {
        // A write to IF lands late enough to overwrite a request that comes one clock after it
        // (Gambatte's `m2int_m0irq_scx3_ifw` tests).
        let now = now + u32::from(address == IF);
        self.catch_up(now);
        let machine = &mut *self.machine;
        let is_lost = address < 0xFF00
            && (machine.core.dma.conflict(address, now).is_some()
                || machine.is_locked(address, Access::Write, now));
        if !is_lost {
            self.write_unlocked(address, value, now);
        }
    }

    /// Writes a byte with no regard to the locks of the LCD and of DMA.
    #[inline(always)]
    pub(super) fn write_unlocked(&mut self, address: u16, value: u8, now: Time) {
        let Machine { core, memories, .. } = &mut *self.machine;
        let (offset, dot) = (usize::from(address), core.speed.dots(now));
        match address {
            0xFF00.. => self.write_high_page(address, value, now),
            ..0x8000 => core.mapper.write_register(&self.cartridge, address, value, dot),
            0x8000..0xA000 => {
                let old = core::mem::replace(&mut memories.video.vram[offset % 0x2000], value);
                self.log_change(address, old, value, now);
            }
            0xA000..0xC000 => core.mapper.write_external(&mut self.cartridge, address, value, dot),
            0xC000..0xFE00 => memories.ram[offset % WRAM_BYTES] = value,
            0xFE00..0xFF00 => self.write_oam(offset % 0x100, value, now),
        }
    }
}

impl Machine {
    /// Returns whether the LCD or DMA keeps the processor from an address (Pan Docs, "Accessing
    /// VRAM and OAM").
    #[inline(always)]
    fn is_locked(&mut self, address: u16, access: Access, now: Time) -> bool {
        let (oam, dot) = (&self.memories.video.oam, self.core.speed.dots(now));
        match address {
            0x8000..0xA000 => self.core.lcd.locks_vram(access, oam, dot),
            0xFE00.. => self.core.dma.is_running(now) || self.core.lcd.locks_oam(access, oam, dot),
            _ => false,
        }
    }
}
