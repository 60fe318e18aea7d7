//! The memory map.

use super::Console;
use super::io::IF;
use crate::cartridge::{Cartridge, ReadRam};
use crate::lcd::Access;
use crate::lcd::sprites::Oam;
use crate::machine::{Machine, WRAM_BYTES};
use crate::time::Time;

impl Console<'_> {
    /// A read by the processor.
    #[inline(always)]
    pub(crate) fn read(&mut self, address: u16, now: Time) -> u8 {
        self.catch_up(now);
        if address >= 0xFF00 {
            return self.machine.read_high_page(address, now);
        }
        // On a bus that DMA holds, the processor gets whatever DMA is fetching.
        match self.machine.dma.conflict(address, now) {
            None if self.machine.is_locked(address, Access::Read, now) => 0xFF,
            conflict => self.machine.read_memory(&self.cartridge, conflict.unwrap_or(address)),
        }
    }

    /// A write by the processor.
    #[inline(always)]
    pub(crate) fn write(&mut self, address: u16, value: u8, now: Time) {
        // A write to IF lands late enough to overwrite a request that comes one clock after it.
        let now = now + u32::from(address == IF);
        self.catch_up(now);
        let machine = &mut *self.machine;
        let is_lost = address < 0xFF00
            && (machine.dma.conflict(address, now).is_some()
                || machine.is_locked(address, Access::Write, now));
        if !is_lost {
            self.write_unlocked(address, value, now);
        }
    }

    #[inline(always)]
    pub(crate) fn write_unlocked(&mut self, address: u16, value: u8, now: Time) {
        let (machine, offset) = (&mut *self.machine, usize::from(address));
        match address {
            0xFF00.. => machine.write_high_page(address, value, now),
            ..0x8000 => machine.mapper.write_register(&self.cartridge, address, value, now),
            0x8000..0xA000 => {
                let old =
                    core::mem::replace(&mut machine.memories.video.vram[offset % 0x2000], value);
                machine.log_change(address, old, value, now);
            }
            0xA000..0xC000 => {
                machine.mapper.write_external(&mut self.cartridge, address, value, now)
            }
            0xC000..0xFE00 => machine.memories.ram[offset % WRAM_BYTES] = value,
            0xFE00..0xFF00 => machine.write_oam(offset % 0x100, value, now),
        }
    }

    /// Makes the copy of an OAM DMA that ends at `now`.
    #[inline]
    pub(super) fn copy_to_oam(&mut self, now: Time) {
        let machine = &mut *self.machine;
        machine.lcd.fix_line_timing(&machine.memories.video.oam, now);
        let source = machine.dma.source();
        if source >= 0xC000 && machine.pen.line_to_log(&machine.lcd, now).is_none() {
            return machine.copy_work_ram_to_oam(usize::from(source) % WRAM_BYTES);
        }
        for offset in 0..Oam::BYTES {
            let value = self.machine.read_memory(&self.cartridge, source | offset as u16);
            self.machine.write_oam(offset, value, now);
        }
    }
}

impl Machine {
    /// Reads below the I/O registers.
    #[inline]
    pub(crate) fn read_memory(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        let offset = usize::from(address);
        match address {
            ..0x0100 if self.boot_rom_mapped => {
                cartridge.boot_rom.get(offset).copied().unwrap_or(0xFF)
            }
            ..0x8000 => self.mapper.read_rom(cartridge, address),
            0x8000..0xA000 => self.memories.video.vram[offset % 0x2000],
            0xA000..0xC000 => self.mapper.read_external(cartridge, address),
            0xC000..0xFE00 => self.memories.ram[offset % WRAM_BYTES],
            _ => self.memories.video.oam.0.get(offset % 0x100).copied().unwrap_or(0),
        }
    }

    #[inline(always)]
    fn is_locked(&mut self, address: u16, access: Access, now: Time) -> bool {
        match address {
            0x8000..0xA000 => self.lcd.locks_vram(access, &self.memories.video.oam, now),
            0xFE00.. => {
                self.dma.is_running(now)
                    || self.lcd.locks_oam(access, &self.memories.video.oam, now)
            }
            _ => false,
        }
    }

    #[inline]
    fn write_oam(&mut self, offset: usize, value: u8, now: Time) {
        if let Some(byte) = self.memories.video.oam.0.get_mut(offset) {
            let old = core::mem::replace(byte, value);
            self.log_change(0xFE00 | offset as u16, old, value, now);
        }
    }

    /// Copies in pieces, which a GPU moves with one instruction each.
    #[inline]
    fn copy_work_ram_to_oam(&mut self, offset: usize) {
        let (source, _) = self.memories.ram.as_chunks::<16>();
        for (index, piece) in self.memories.video.oam.0.as_chunks_mut().0.iter_mut().enumerate() {
            *piece = source[(offset / 16 + index) % (WRAM_BYTES / 16)];
        }
    }

    /// Notes a write to something that the picture is made from.
    #[inline(always)]
    pub(super) fn log_change(&mut self, address: u16, old: u8, new: u8, now: Time) {
        if let Some(line) = self.pen.line_to_log(&self.lcd, now)
            && old != new
        {
            self.screen.log(&mut self.pen, line, address, old);
        }
    }
}
