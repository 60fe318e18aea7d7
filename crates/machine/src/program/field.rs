//! Numbers as games store them.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::console::Console;
use crate::location::{Location, Place};
use crate::memories::Memories;
use crate::time::Time;

/// The way in which some bytes of a game's memory stand for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u16)]
pub enum Encoding {
    /// A binary number that is never negative.
    #[default]
    Unsigned,
    /// A binary number in two's complement.
    Signed,
    /// Two decimal digits in each byte.
    Bcd,
    /// One decimal digit in the low half of each byte.
    Digits,
    /// The number of bits that are set.
    BitCount,
    /// One bit of a binary number.
    Bit,
}

/// A number that lies in consecutive bytes of a machine's memory or registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Field {
    /// The location of the number's first byte.
    pub first: Location,
    /// How many bytes the number has.
    pub bytes: u32,
    /// The way in which the bytes stand for the number.
    pub encoding: Encoding,
    /// Whether the number's most significant byte comes first.
    pub is_big_endian: bool,
    /// Which bit the number is, if it is a single [`Encoding::Bit`].
    pub bit: u8,
}

impl Field {
    /// Returns the one unsigned byte at an address on the bus.
    #[inline(always)]
    pub fn byte(address: u16) -> Self {
        let (first, encoding) = (Place::Bus(address).into(), Encoding::Unsigned);
        Self { first, bytes: 1, encoding, is_big_endian: false, bit: 0 }
    }

    /// Returns the offset of one of the number's bytes, counting from the least significant.
    #[inline(always)]
    pub fn offset(self, rank: u32) -> u32 {
        if self.is_big_endian { self.bytes - 1 - rank } else { rank }
    }

    /// Returns the number, given the byte at each offset from its first.
    #[inline(always)]
    pub fn decode(self, byte_at: impl Fn(u32) -> u8) -> i64 {
        let value = (0..self.bytes).rev().fold(0_i64, |value, rank| {
            let byte = byte_at(self.offset(rank));
            let (radix, digit) = match self.encoding {
                Encoding::Bcd => (100, (byte >> 4) % 10 * 10 + (byte & 15) % 10),
                Encoding::Digits => (10, (byte & 15) % 10),
                Encoding::BitCount => (1, byte.count_ones() as u8),
                _ => (256, byte),
            };
            value.wrapping_mul(radix).wrapping_add(digit.into())
        });
        let unused_bits = 64_u32.wrapping_sub(8 * self.bytes);
        match self.encoding {
            Encoding::Signed => value.wrapping_shl(unused_bits).wrapping_shr(unused_bits),
            Encoding::Bit => value.wrapping_shr(self.bit.into()) & 1,
            _ => value,
        }
    }

    /// Returns the byte that takes the place of `old` when a number is written, and what is left of
    /// the number for the bytes of higher rank. The bits that are not part of the number stay as they
    /// are, and so does a count of bits.
    #[inline(always)]
    pub fn encode_byte(self, rank: u32, old: u8, rest: u64) -> (u8, u64) {
        let bit = u8::from(rank == u32::from(self.bit / 8)) << (self.bit % 8);
        match self.encoding {
            Encoding::Bcd => ((rest % 100 / 10 * 16 + rest % 10) as u8, rest / 100),
            Encoding::Digits => (old & 0xF0 | (rest % 10) as u8, rest / 10),
            Encoding::BitCount => (old, rest),
            Encoding::Bit => (if rest == 0 { old & !bit } else { old | bit }, rest),
            _ => (rest as u8, rest >> 8),
        }
    }

    /// Reads the number at an instruction boundary up to which all events have run.
    #[inline(always)]
    pub(crate) fn read(self, console: &Console<impl Memories + ?Sized>, now: Time) -> i64 {
        self.decode(|offset| console.load(self.first.plus(offset), now))
    }

    /// Writes the number, without the digits that do not fit.
    #[inline(always)]
    pub(crate) fn write(
        self,
        console: &mut Console<impl Memories + ?Sized>,
        value: i64,
        now: Time,
    ) {
        let mut rest = value as u64;
        for rank in 0..self.bytes {
            let location = self.first.plus(self.offset(rank));
            let byte;
            (byte, rest) = self.encode_byte(rank, console.load(location, now), rest);
            console.store(location.place(), byte);
        }
    }
}
