//! The processor's reads and writes, with the locks that they meet.

use super::Console;
use super::io::{IF, touches_sound};
use crate::cartridge::rare::Surroundings;
use crate::devices::dma::Conflict;
use crate::lcd::Access;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::time::Time;

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Reads a byte as the processor does at `now`. A locked address reads FF (Pan Docs, "PPU
    /// modes").
    #[inline(always)]
    pub(crate) fn read(&mut self, address: u16, now: Time) -> u8 {
        self.catch_up(now);
        if address >= 0xFF00 {
            if touches_sound(address) {
                self.listen(now);
            }
            return self.machine.read_high_page(address, now);
        }
        self.meet_scan(address, Access::Read, now);
        // On a bus that DMA holds, the processor gets whatever DMA is fetching (Gambatte's
        // `oamdma_src0000_busypop7FFF`).
        let address = match self.machine.core.dma.conflict(address, self.machine.is_cgb(), now) {
            None if self.machine.is_locked(address, Access::Read, now) => return 0xFF,
            None => address,
            Some(Conflict::Collides(source)) => {
                self.reborrow().collide_with_dma(source, None, now);
                return self.machine.read_for_dma(&self.cartridge, source);
            }
            Some(Conflict::Diverted(other)) => other,
        };
        self.machine.read_memory(&self.cartridge, address)
    }

    /// Returns whether only the precise executor can read an address in an instruction that ends at `end`.
    #[inline(always)]
    pub(crate) fn minds_read(&self, address: u16, end: Time) -> bool {
        match address {
            0xA000..0xC000 => !self.machine.core.mapper.surely_shows_ram(&self.cartridge),
            _ => self.machine.is_unsettled(address, end),
        }
    }

    /// Returns whether nothing drives the cartridge's bus when the processor reads an address at `now`.
    #[inline(always)]
    pub(crate) fn is_open_bus(&mut self, address: u16, now: Time) -> bool {
        matches!(address, 0xA000..0xC000) && {
            let (dot, is_cgb, core) =
                (self.machine.speed().dots(now), self.machine.is_cgb(), &mut self.machine.core);
            core.mapper.settle(dot);
            !core.mapper.answers(&self.cartridge, address)
                && core.dma.conflict(address, is_cgb, now).is_none()
        }
    }

    /// Writes a byte as the processor does in the cycle at `now`. A write that meets a lock is lost.
    #[inline(always)]
    pub(crate) fn write(&mut self, address: u16, value: u8, now: Time) {
        let now = self.machine.instant_of_write(address, value, now);
        self.catch_up(now);
        if touches_sound(address) {
            self.listen(now);
        }
        self.meet_scan(address, Access::Write, now);
        let machine = &mut *self.machine;
        let address = match machine.core.dma.conflict(address, machine.is_cgb(), now) {
            None if address < 0xFF00 && machine.is_locked(address, Access::Write, now) => return,
            None if machine.is_locked_palette(address, now) => {
                return machine.core.cgb.registers.advance_palette_index(address);
            }
            None if machine.is_scanned(address, now) => {
                let offset = usize::from(address % 0x100);
                return self.reborrow().write_oam_beside_scan(offset, value, now);
            }
            None => address,
            Some(Conflict::Collides(source)) => {
                return self.reborrow().collide_with_dma(source, Some(value), now);
            }
            Some(Conflict::Diverted(other)) => other,
        };
        self.write_unlocked(address, value, now);
    }

    /// Lets an address that the processor puts on the bus meet a DMG's OAM scan.
    #[inline(always)]
    pub(crate) fn meet_scan(&mut self, address: u16, access: Access, now: Time) {
        if self.machine.is_scanned(address, now) {
            self.reborrow().corrupt_oam(access, now);
        }
    }

    /// Writes a byte with no regard to the locks of the LCD and of DMA.
    #[inline(always)]
    pub(crate) fn write_unlocked(&mut self, address: u16, value: u8, now: Time) {
        let (banks, speed) = (self.machine.banks(), self.machine.speed());
        let (dot, Machine { core, memories, .. }) = (speed.dots(now), &mut *self.machine);
        match address {
            0xFF00.. => self.write_high_page(address, value, now),
            ..0x8000 => core.mapper.write_register(&self.cartridge, address, value, dot),
            0x8000..0xA000 => self.write_video(banks.vram_index(address), value, now),
            0xA000..0xC000 => {
                let (buttons, is_double_speed) = (core.joypad.held, speed.is_double());
                let around = Surroundings { now: dot, buttons, is_double_speed };
                core.mapper.write_external(&mut self.cartridge, address, value, around)
            }
            0xC000..0xFE00 => {
                if let Some(byte) = memories.bytes_mut().get_mut(banks.wram_index(address)) {
                    *byte = value;
                }
            }
            0xFE00..0xFF00 => self.write_oam(usize::from(address % 0x100), value, now),
        }
    }
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns the instant at which a write in the cycle at `now` acts. One to IF is late enough to
    /// overwrite a request that comes a clock after it (Gambatte's `m2int_m0irq_scx3_ifw` tests).
    #[inline(always)]
    pub(crate) fn instant_of_write(&self, address: u16, value: u8, now: Time) -> Time {
        now + if address == IF { 1 } else { self.lcd_write_delay(address, value) as u32 }
    }

    /// Returns whether the LCD or DMA keeps the processor from an address (Pan Docs, "Accessing
    /// VRAM and OAM").
    #[inline(always)]
    fn is_locked(&mut self, address: u16, access: Access, now: Time) -> bool {
        let (oam, moment) = (&self.memories.oam, self.moment(now));
        match address {
            0x8000..0xA000 => self.core.lcd.locks_vram(access, oam, moment),
            0xFE00.. => {
                self.core.dma.is_running(now) || self.core.lcd.locks_oam(access, oam, moment)
            }
            _ => false,
        }
    }
}
