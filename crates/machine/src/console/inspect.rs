//! Reading and writing a machine from outside, past the locks of the LCD and of DMA.

use core::mem::offset_of;

use super::Console;
use crate::cartridge::rare::TILT_OFFSET;
use crate::cartridge::{Cartridge, Chip, ReadRam};
use crate::cpu::{Flags, Mode, Registers};
use crate::location::{Location, Place};
use crate::machine::{Machine, Status};
use crate::memories::{Banks, Memories};
use crate::time::Time;

impl<M: Memories + ?Sized> Machine<M> {
    /// Reads a byte of the machine or its cartridge between runs, with no side effect. The locks of
    /// the LCD and of DMA are ignored.
    #[inline]
    pub fn peek(&self, cartridge: &Cartridge<impl ReadRam>, place: Place) -> u8 {
        match place {
            Place::Voice(index) => self.core.sound.voice_byte(index),
            _ => self.peek_at(cartridge, place, self.now()),
        }
    }

    /// Like [`Self::peek`], but at an instruction boundary up to which all events have run.
    #[inline]
    pub(crate) fn peek_at(
        &self,
        cartridge: &Cartridge<impl ReadRam>,
        place: Place,
        now: Time,
    ) -> u8 {
        match place {
            Place::Bus(address @ 0xFF00..) => self.peek_high_page(address, now),
            _ => self.peek_data(cartridge, place),
        }
    }

    /// Reads any place but the page from FF00, whose registers depend on the time.
    #[inline(always)]
    fn peek_data(&self, cartridge: &Cartridge<impl ReadRam>, place: Place) -> u8 {
        let byte = |bytes: &[u8], offset: u32| bytes.get(offset as usize).copied().unwrap_or(0xFF);
        match place {
            Place::Bus(address) => self.read_memory(cartridge, address),
            Place::Rom(offset) => byte(cartridge.rom, offset),
            Place::CartridgeRam(offset) => {
                byte(&cartridge.ram, offset) | cartridge.chip.unwired_ram_bits()
            }
            Place::Status(offset) => {
                let status: &[u8; size_of::<Status>()] = bytemuck::must_cast_ref(&self.core.status);
                byte(status, offset)
            }
            Place::Banked { bank, address } => {
                Banks::both(bank).index_of(address).map_or(0xFF, |index| self.byte(index))
            }
            Place::Voice(_) => 0,
            Place::Tilt(axis) => byte(&self.core.mapper.rare.0, TILT_OFFSET as u32 + axis % 2),
            Place::LockedUp => (self.core.status.cpu.mode == Mode::Locked).into(),
            Place::PcBank(offset) => {
                (self.core.mapper.rom_bank_at(self.core.status.cpu.regs.pc) >> (offset % 2 * 8))
                    as u8
            }
        }
    }

    /// Returns the place in a bank that an address leads to now, if it leads to one.
    #[inline]
    pub(crate) fn place_of(&self, cartridge: &Cartridge, address: u16) -> Option<Place> {
        match address {
            0x8000..0xA000 if self.is_cgb() => {
                Some(Place::Banked { bank: self.banks().vram, address })
            }
            0xD000..0xE000 if self.is_cgb() => {
                Some(Place::Banked { bank: self.banks().wram, address })
            }
            _ => self.core.mapper.place_of(cartridge, address),
        }
    }
}

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Like [`Machine::peek_at`], but without the true value of STAT and the sound registers. Those
    /// take so many of a GPU's registers to work out that the instruction loop, which is further up
    /// the chain of calls, would spill.
    #[inline(never)]
    pub(crate) fn load(&self, location: Location, now: Time) -> u8 {
        match location.place() {
            Place::Bus(address @ 0xFF00..) => self.machine.read_stateless(address, now),
            place => self.machine.peek_data(&self.cartridge, place),
        }
    }

    /// Writes a byte of the machine or its cartridge between runs, ignoring the locks of the LCD
    /// and of DMA. A mapper or I/O register acts as it would on a write by the processor, and
    /// writes to the ROM are ignored.
    #[inline]
    pub fn poke(&mut self, place: Place, value: u8) {
        self.machine.was_written = true;
        match place {
            Place::Bus(address) => self.write_unlocked(address, value, self.machine.now()),
            _ => self.store(place, value),
        }
        // No time passes between the writes and the reads from outside.
        self.machine.core.joypad.settle(self.machine.now().never());
        self.machine.core.lcd.forget_line();
        if self.machine.core.lcd.frame_was_cut() {
            self.machine.core.lcd.start_next_frame();
        }
    }

    /// Writes a byte that only holds data: one of work RAM, high RAM, the cartridge's RAM or a
    /// register of the processor. No device notices, so it may be done at any instruction boundary.
    /// Between frames, the same goes for a bank of VRAM.
    #[inline]
    pub(crate) fn store(&mut self, place: Place, value: u8) {
        let place = match place {
            Place::Bus(address @ 0xA000..0xC000) => {
                self.machine.core.mapper.place_of(&self.cartridge, address).unwrap_or(place)
            }
            Place::Tilt(axis) if self.cartridge.chip == Chip::Mbc7 => {
                return self.machine.core.mapper.set_tilt(axis, value);
            }
            _ => place,
        };
        let (banks, memories) = (self.machine.banks(), self.machine.memories.bytes_mut());
        let byte = match place {
            Place::Bus(address @ 0xC000..) => {
                banks.index_of(address).and_then(|at| memories.get_mut(at))
            }
            Place::Banked { bank, address } => {
                Banks::both(bank).index_of(address).and_then(|at| memories.get_mut(at))
            }
            Place::CartridgeRam(offset) => self.cartridge.ram.get_mut(offset as usize),
            Place::Status(offset) => {
                let regs = &mut self.machine.core.status.cpu.regs;
                let bytes: &mut [u8; size_of::<Registers>()] = bytemuck::must_cast_mut(regs);
                bytes.get_mut((offset as usize).wrapping_sub(offset_of!(Status, cpu.regs)))
            }
            _ => None,
        };
        if let Some(byte) = byte {
            *byte = value;
        }
        // The low half of F does not exist.
        self.machine.core.status.cpu.regs.f &= Flags::all();
    }
}
