//! A byte that can be looked at from outside: on the bus, in a bank, or in a register.

use bytemuck::{Pod, Zeroable};

/// A [`Place`], which names one byte of a Game Boy's memory, cartridge or registers, packed into a
/// 32-bit word for a list that a GPU reads.
///
/// ```text
/// 31    28 27                        0
/// | kind  | address or offset        |
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Location(u32);

/// Names a byte that a caller can read from an emulated Game Boy: on its bus, in its cartridge, or
/// in its status, which includes the processor's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The byte at an address, with the banks that are switched in.
    Bus(u16),
    /// The byte at an offset in the ROM.
    Rom(u32),
    /// The byte at an offset in the cartridge's RAM, be that enabled or not.
    CartridgeRam(u32),
    /// The byte at an offset in the machine's [`Status`](crate::Status), which holds its registers.
    Status(u32),
    /// A byte that is 1 if the processor has locked up, and otherwise 0.
    LockedUp,
    /// Byte 0 or 1 of the number of the ROM bank that PC is in. That number is 0 outside the ROM.
    PcBank(u32),
    /// The byte at an address of VRAM or work RAM, in a bank of a Game Boy Color's, be that
    /// switched in or not.
    Banked {
        /// The bank: 0 or 1 of VRAM, or 1 to 7 of work RAM.
        bank: u8,
        /// The address, from 8000 to 9FFF or from D000 to DFFF.
        address: u16,
    },
    /// One of the [bytes](crate::VOICE_BYTES) that say what the sound channels play. It can be read
    /// only between runs.
    Voice(u32),
    /// How far an MBC7 cartridge is tilted along axis 0 or 1, as a signed byte.
    Tilt(u32),
}

const KIND_SHIFT: u32 = 28;

impl From<Place> for Location {
    #[inline(always)]
    fn from(place: Place) -> Self {
        let (kind, offset) = match place {
            Place::Bus(address) => (0, address.into()),
            Place::Rom(offset) => (1, offset),
            Place::CartridgeRam(offset) => (2, offset),
            Place::Status(offset) => (3, offset),
            Place::LockedUp => (4, 0),
            Place::PcBank(offset) => (5, offset),
            Place::Banked { bank, address } => (6, u32::from(bank) << 16 | u32::from(address)),
            Place::Voice(index) => (7, index),
            Place::Tilt(axis) => (8, axis),
        };
        Self(kind << KIND_SHIFT | offset)
    }
}

impl Location {
    /// Returns the location of the byte that lies `bytes` after this one.
    #[inline(always)]
    pub fn plus(self, bytes: u32) -> Self {
        Self(self.0 + bytes)
    }

    /// Unpacks a location from its 32-bit word into the place of the byte that it names.
    #[inline(always)]
    pub fn place(self) -> Place {
        let offset = self.0 % (1 << KIND_SHIFT);
        match self.0 >> KIND_SHIFT {
            0 => Place::Bus(offset as u16),
            1 => Place::Rom(offset),
            2 => Place::CartridgeRam(offset),
            3 => Place::Status(offset),
            4 => Place::LockedUp,
            5 => Place::PcBank(offset),
            7 => Place::Voice(offset),
            8 => Place::Tilt(offset),
            _ => Place::Banked { bank: (offset >> 16) as u8, address: offset as u16 },
        }
    }
}
