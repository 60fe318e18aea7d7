//! A CPU's way to memory. It branches on the address, so that the next instruction need not wait for
//! the answer.

use super::{HRAM, LAST_UNBANKED, Memory, PLAIN_HRAM, WRAM, window};
use crate::cartridge::ROM_BANK;
use crate::fast::Port;
use crate::memories;
use crate::screen::Model;
use crate::time::{CYCLE, Time};

impl<'a, M: Model> Memory<'a, M> {
    /// Returns up to `len` bytes of code from `pc` that lie in one bank of direct ROM.
    #[inline(always)]
    pub fn code_in_rom(&self, pc: u32, len: usize) -> &'a [u8] {
        let (offset, len) =
            (self.rom_offset(pc) as usize, len.min(ROM_BANK - pc as usize % ROM_BANK));
        if self.is_direct_rom(pc)
            && let Some(code) = self.console.cartridge.rom.get(offset..offset + len)
        {
            return code;
        }
        core::hint::cold_path();
        &[]
    }

    /// Returns the two bytes from `address`, if it is plain for an instruction that ends at `end`.
    #[inline(always)]
    pub fn plain_bytes(&mut self, address: u32, end: Time) -> Option<&mut [u8; 2]> {
        let is_cgb = self.console.machine.is_cgb();
        let window = if address.wrapping_sub(WRAM) < self.direct_wram {
            match address {
                _ if !is_cgb => window(memories::wram(0), WRAM),
                ..LAST_UNBANKED => window(memories::wram(0), WRAM),
                LAST_UNBANKED => return None,
                _ => self.wram_window,
            }
        } else if address.wrapping_sub(HRAM) < PLAIN_HRAM {
            window(memories::HRAM, HRAM)
        } else if self.is_open_vram(address, end) {
            self.vram_window
        } else {
            return None;
        };
        let index = address.wrapping_add(window) as usize;
        self.console.machine.memories.bytes_mut().get_mut(index..index + 2)?.first_chunk_mut()
    }

    /// Returns the byte at `address`, if it is direct for an instruction that ends at `end`.
    #[inline(always)]
    pub fn direct_byte(&mut self, address: u32, end: Time) -> Option<u8> {
        if self.is_direct_rom(address) {
            self.console.cartridge.rom.get(self.rom_offset(address) as usize).copied()
        } else if let Some(&mut [byte, _]) = self.plain_bytes(address, end) {
            Some(byte)
        } else {
            self.is_latched(address, end).then_some(self.latch.value as u8)
        }
    }

    /// Writes a byte, or two if `wide`, if `address` is plain for an instruction that ends at `end`.
    /// Returns whether it is.
    #[inline(always)]
    pub fn store_plain(&mut self, address: u32, value: u32, wide: bool, end: Time) -> bool {
        match self.plain_bytes(address, end) {
            Some(bytes) if wide => *bytes = (value as u16).to_le_bytes(),
            Some([byte, _]) => *byte = value as u8,
            None => return false,
        }
        self.idle.invalidate(end);
        true
    }
}

impl<M: Model> Port for Memory<'_, M> {
    #[inline(always)]
    fn is_ram(&self, address: u32) -> bool {
        Memory::is_ram(self, address)
    }

    #[inline(always)]
    fn minds_step(&self, address: u32) -> bool {
        !self.console.machine.is_cgb() && address >> 8 == 0xFE
    }

    #[inline(always)]
    fn minds_read(&self, address: u32, end: Time) -> bool {
        self.console.minds_read(address as u16, end)
    }

    #[inline(never)]
    fn load(&mut self, address: u32, wide: bool, at: Time) -> u32 {
        if wide {
            self.plain_bytes(address, at).map_or(0, |&mut bytes| u16::from_le_bytes(bytes).into())
        } else {
            self.load_indirect(address, at);
            self.latch.value
        }
    }

    #[inline(never)]
    fn store(&mut self, address: u32, value: u32, wide: bool, at: Time) {
        if !self.store_plain(address, value, wide, at + CYCLE) {
            self.store_indirect(address, value, at)
        }
    }
}
