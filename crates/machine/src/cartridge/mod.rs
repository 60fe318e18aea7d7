//! The cartridge: its memories, its mapper and its clock.

pub(crate) mod clock;
pub(crate) mod mapper;
pub(crate) mod rare;

use core::ops::Deref;

use bytemuck::{CheckedBitPattern, NoUninit};

/// The number of bytes in a bank of ROM.
pub const ROM_BANK: usize = 0x4000;

/// The chip that switches a cartridge's banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub enum Chip {
    /// No mapper: 32 KiB of ROM, and perhaps RAM that is always enabled.
    None,
    /// MBC1.
    Mbc1,
    /// MBC1 wired for four games of 256 KiB, which leaves out bit 4 of the bank (Pan Docs, "MBC1M
    /// addressing diagrams").
    Mbc1Multicart,
    /// MBC2, with 512 half-bytes of RAM inside.
    Mbc2,
    /// MBC3 or MBC30 without a clock.
    Mbc3,
    /// MBC3 or MBC30 with a clock.
    Mbc3Clock,
    /// MBC5.
    Mbc5,
    /// HuC1, whose infrared sensor sees no light.
    Huc1,
    /// HuC3, with a clock of minutes and days.
    Huc3,
    /// MBC7, with a sensor of tilt, and an EEPROM of 256 bytes as its RAM.
    Mbc7,
    /// MMM01. The ROM must begin with the menu, which on the chip is the last 32 KiB.
    Mmm01,
    /// The Pocket Camera.
    Camera,
}

impl Chip {
    /// Returns whether this is one of the mappers that few games have, which come after MBC5 here.
    #[inline(always)]
    pub fn is_rare(self) -> bool {
        self as u32 > Self::Mbc5 as u32
    }

    /// Returns the bits of each byte of cartridge RAM that always read as one. Pan Docs ("A000–A1FF
    /// — Built-in RAM") leaves the upper half of MBC2's bytes undefined; Mooneye's `mbc2/ram` fails
    /// unless it reads as ones.
    #[inline(always)]
    pub(crate) fn unwired_ram_bits(self) -> u8 {
        if self == Self::Mbc2 { 0xF0 } else { 0 }
    }
}

/// The cartridge that is plugged into one machine. Only `ram` belongs to that machine alone.
///
/// Every access is checked against the slices, so no mapper state can reach outside them.
pub struct Cartridge<'a, Ram = &'a mut [u8]> {
    /// The kind of mapper chip that the cartridge has.
    pub chip: Chip,
    /// The cartridge's ROM. Its length is a power of two, and at least two banks.
    pub rom: &'a [u8],
    /// The cartridge's RAM. Its length is a power of two, or 0 if the cartridge has none.
    pub ram: Ram,
    /// The boot ROM: the bytes that lie over the ROM from power-on, or none.
    pub boot_rom: &'a [u8],
}

/// A cartridge's RAM, borrowed for reading or for writing.
pub trait ReadRam: Deref<Target = [u8]> {}

impl<T: Deref<Target = [u8]>> ReadRam for T {}
