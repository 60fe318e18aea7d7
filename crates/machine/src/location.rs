//! A byte that can be looked at from outside: on the bus, in a bank, or in a register.

use bytemuck::{Pod, Zeroable};

use crate::cartridge::{Cartridge, ReadRam};
use crate::console::Console;
use crate::cpu::{Mode, Registers};
use crate::machine::Machine;
use crate::time::Time;

/// A [`Place`], packed into a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Location(u32);

/// Where a byte is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At an address, with the banks that are switched in.
    Bus(u16),
    /// At an offset in the ROM.
    Rom(u32),
    /// At an offset in the cartridge's RAM, be that enabled or not.
    CartridgeRam(u32),
    /// At an offset in [`Registers`].
    Register(u32),
    /// Nowhere: it is 1 if the processor has locked up.
    LockedUp,
    /// Nowhere: a byte, 0 or 1, of the ROM bank that PC is in, which is 0 outside the ROM.
    PcBank(u32),
}

const KIND_SHIFT: u32 = 28;

impl From<Place> for Location {
    #[inline(always)]
    fn from(place: Place) -> Self {
        let (kind, offset) = match place {
            Place::Bus(address) => (0, address.into()),
            Place::Rom(offset) => (1, offset),
            Place::CartridgeRam(offset) => (2, offset),
            Place::Register(offset) => (3, offset),
            Place::LockedUp => (4, 0),
            Place::PcBank(offset) => (5, offset),
        };
        Self(kind << KIND_SHIFT | offset)
    }
}

impl Location {
    /// Unpacks it.
    #[inline(always)]
    pub fn place(self) -> Place {
        let offset = self.0 % (1 << KIND_SHIFT);
        match self.0 >> KIND_SHIFT {
            0 => Place::Bus(offset as u16),
            1 => Place::Rom(offset),
            2 => Place::CartridgeRam(offset),
            3 => Place::Register(offset),
            4 => Place::LockedUp,
            _ => Place::PcBank(offset),
        }
    }
}

impl Machine {
    /// Reads a byte between runs. It ignores the locks of the LCD and of DMA.
    #[inline]
    pub fn peek(&self, cartridge: &Cartridge<impl ReadRam>, place: Place) -> u8 {
        self.peek_at(cartridge, place, self.now())
    }

    /// The same at an instruction boundary up to which all events have run.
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
            Place::Register(offset) => {
                let registers: &[u8; size_of::<Registers>()] =
                    bytemuck::must_cast_ref(&self.status.cpu.regs);
                byte(registers, offset)
            }
            Place::LockedUp => (self.status.cpu.mode == Mode::Locked).into(),
            Place::PcBank(offset) => {
                (self.mapper.rom_bank_at(self.status.cpu.regs.pc) >> (offset % 2 * 8)) as u8
            }
        }
    }
}

impl Console<'_> {
    /// Writes a byte between runs, ignoring the locks. A mapper or I/O register acts on it as on a
    /// write by the processor. The ROM and the processor's registers ignore it.
    #[inline]
    pub fn poke(&mut self, place: Place, value: u8) {
        match place {
            Place::Bus(address) => {
                self.write_unlocked(address, value, self.machine.now());
                if self.machine.lcd.frame_was_cut() {
                    self.machine.lcd.start_next_frame();
                }
            }
            Place::CartridgeRam(offset) => {
                if let Some(byte) = self.cartridge.ram.get_mut(offset as usize) {
                    *byte = value;
                }
            }
            Place::Rom(_) | Place::Register(_) | Place::LockedUp | Place::PcBank(_) => {}
        }
    }
}
