//! Reading and writing a machine from outside, past the locks of the LCD and of DMA.

use super::Console;
use crate::cartridge::{Cartridge, ReadRam};
use crate::cpu::Mode;
use crate::location::Place;
use crate::machine::{Machine, Status};
use crate::time::Time;

impl Machine {
    /// Reads a byte of the machine or its cartridge between runs, with no side effect. The locks of
    /// the LCD and of DMA are ignored.
    #[inline]
    pub fn peek(&self, cartridge: &Cartridge<impl ReadRam>, place: Place) -> u8 {
        self.peek_at(cartridge, place, self.core.now())
    }

    /// Like [`Self::peek`], but at an instruction boundary up to which all events have run.
    #[inline]
    pub(crate) fn peek_at(
        &self,
        cartridge: &Cartridge<impl ReadRam>,
        place: Place,
        now: Time,
    ) -> u8 {
        let byte = |bytes: &[u8], offset: u32| bytes.get(offset as usize).copied().unwrap_or(0xFF);
        match place {
            Place::Bus(address @ ..0xFF00) => self.read_memory(cartridge, address),
            Place::Bus(address) => self.peek_high_page(address, now),
            Place::Rom(offset) => byte(cartridge.rom, offset),
            Place::CartridgeRam(offset) => {
                byte(&cartridge.ram, offset) | cartridge.chip.unwired_ram_bits()
            }
            Place::Status(offset) => {
                let status: &[u8; size_of::<Status>()] = bytemuck::must_cast_ref(&self.core.status);
                byte(status, offset)
            }
            Place::LockedUp => (self.core.status.cpu.mode == Mode::Locked).into(),
            Place::PcBank(offset) => {
                (self.core.mapper.rom_bank_at(self.core.status.cpu.regs.pc) >> (offset % 2 * 8))
                    as u8
            }
        }
    }
}

impl Console<'_> {
    /// Writes a byte of the machine or its cartridge between runs, ignoring the locks of the LCD
    /// and of DMA. A mapper or I/O register acts as it would on a write by the processor, but
    /// writes to the ROM and to the processor's registers are ignored.
    #[inline]
    pub fn poke(&mut self, place: Place, value: u8) {
        match place {
            Place::Bus(address) => {
                self.write_unlocked(address, value, self.machine.core.now());
                if self.machine.core.lcd.frame_was_cut() {
                    self.machine.core.lcd.start_next_frame();
                }
            }
            Place::CartridgeRam(offset) => {
                if let Some(byte) = self.cartridge.ram.get_mut(offset as usize) {
                    *byte = value;
                }
            }
            Place::Rom(_) | Place::Status(_) | Place::LockedUp | Place::PcBank(_) => {}
        }
    }
}
