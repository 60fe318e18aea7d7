//! Numbers in a game's memory.

use std::fmt;
use std::ops::RangeInclusive;

use swarmboy_machine::Place;
use swarmboy_machine::program::{Encoding, Field};

use crate::address::AddressSpace;
use crate::{Address, Addresses, Error, Register, Result};

/// A number in a game's memory or in a register, such as a score, which an
/// [`Expression`](crate::Expression) can read and a [`Watchpoint`](crate::Watchpoint) can set.
///
/// An address converts to the one unsigned byte there. A number has from 1 to 8 bytes, with the
/// least significant first unless it is [big-endian](Self::big_endian).
///
/// ```
/// use swarmboy::Variable;
///
/// let score = Variable::from(0xC0A0).bytes(3).bcd().big_endian();
/// let is_over = Variable::from(0xC001).bit(0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Variable {
    source: Source,
    bytes: u32,
    encoding: Encoding,
    is_big_endian: bool,
    bit: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Memory(Address),
    Register(Register),
}

impl Variable {
    /// Sets how many consecutive bytes the variable has. With two, the register C, E or L is the pair
    /// BC, DE or HL.
    pub const fn bytes(self, bytes: u32) -> Self {
        Self { bytes, ..self }
    }

    /// Makes the variable's most significant byte the first.
    pub const fn big_endian(self) -> Self {
        Self { is_big_endian: true, ..self }
    }

    /// Makes the variable a signed number in two's complement.
    pub const fn signed(self) -> Self {
        Self { encoding: Encoding::Signed, ..self }
    }

    /// Makes the variable a number with two decimal digits in each byte.
    pub const fn bcd(self) -> Self {
        Self { encoding: Encoding::Bcd, ..self }
    }

    /// Makes the variable a number with one decimal digit in the low half of each byte.
    pub const fn digits(self) -> Self {
        Self { encoding: Encoding::Digits, ..self }
    }

    /// Makes the variable the count of the bits that are set in its bytes, of which it may then have
    /// any number. Such a variable cannot be set.
    pub const fn bit_count(self) -> Self {
        Self { encoding: Encoding::BitCount, ..self }
    }

    /// Makes the variable one bit of its bytes, counting from the least significant.
    pub const fn bit(self, bit: u8) -> Self {
        Self { encoding: Encoding::Bit, bit, ..self }
    }

    /// Returns the variable's first address and its number of bytes, or `None` for a register.
    pub fn memory(self) -> Option<(Address, usize)> {
        match self.source {
            Source::Memory(first) => Some((first, self.bytes as usize)),
            Source::Register(_) => None,
        }
    }

    /// Returns the least and the greatest value that the variable can have.
    pub fn bounds(self) -> RangeInclusive<i64> {
        let bits = 8 * self.bytes.clamp(1, 8);
        let greatest = |digits: u32| (0..digits.min(16)).fold(0, |sum, _| sum * 10 + 9);
        match self.encoding {
            Encoding::Bit => 0..=1,
            Encoding::BitCount => 0..=8 * i64::from(self.bytes),
            Encoding::Bcd => 0..=greatest(bits / 4),
            Encoding::Digits => 0..=greatest(bits / 8),
            Encoding::Unsigned if bits < 64 => 0..=(1 << bits) - 1,
            Encoding::Unsigned | Encoding::Signed => {
                i64::MIN >> (64 - bits)..=i64::MAX >> (64 - bits)
            }
        }
    }

    /// Returns the variable's value, given its bytes as [`Addresses::variable`] lists them. A byte
    /// that is missing counts as 0.
    pub fn decode(self, bytes: &[u8]) -> i64 {
        self.form().decode(|offset| bytes.get(offset as usize).copied().unwrap_or(0))
    }

    /// Changes the variable's bytes so that it has a value, without the digits that do not fit.
    /// Panics if there are too few bytes.
    #[doc(hidden)]
    pub fn encode(self, value: i64, bytes: &mut [u8]) {
        let (form, mut rest) = (self.form(), value as u64);
        for rank in 0..self.bytes {
            let byte = &mut bytes[form.offset(rank) as usize];
            (*byte, rest) = form.encode_byte(rank, *byte, rest);
        }
    }

    /// Returns a variable of the same type at another address.
    #[doc(hidden)]
    pub fn at(self, address: Address) -> Self {
        Self { source: Source::Memory(address), ..self }
    }

    /// Returns the variable's type, size, order and bit, at an address that means nothing.
    #[doc(hidden)]
    pub fn form(self) -> Field {
        let Self { bytes, encoding, is_big_endian, bit, .. } = self;
        Field { bytes, encoding, is_big_endian, bit, ..Field::byte(0) }
    }

    pub(crate) fn add_to(self, list: Addresses) -> Addresses {
        use Register::{B, C, D, E, H, L};
        match (self.source, self.bytes) {
            (Source::Memory(first), bytes) => list.range(first, bytes as usize),
            (Source::Register(C), 2) => list.register(C).register(B),
            (Source::Register(E), 2) => list.register(E).register(D),
            (Source::Register(L), 2) => list.register(L).register(H),
            (Source::Register(register), _) => list.register(register),
        }
    }

    /// Returns the variable as programs read it. Fails if it is not valid for the cartridge.
    pub(crate) fn field(self, space: AddressSpace) -> Result<Field> {
        let Self { bytes, encoding, bit, .. } = self;
        if bytes == 0 || (bytes > 8 && encoding != Encoding::BitCount) {
            return Err(self.error(format!("has {bytes} bytes, and a number has from 1 to 8")));
        }
        if encoding == Encoding::Bit && u32::from(bit) >= 8 * bytes {
            return Err(self.error(format!("has no bit {bit}: its last is {}", 8 * bytes - 1)));
        }
        let locations = self.add_to(Addresses::new()).locate(space)?;
        if locations.len() != bytes as usize {
            return Err(self.error(format!("cannot have {bytes} bytes")));
        }
        if locations.iter().any(|at| matches!(at.place(), Place::Bus(0xFF10..=0xFF3F | 0xFF41))) {
            return Err(self.error("lies in STAT or a sound register, which no variable can read"));
        }
        if locations.iter().zip(0..).any(|(&at, index)| at != locations[0].plus(index)) {
            return Err(self
                .error("runs on from one bank into another, so give its address without a bank"));
        }
        Ok(Field { first: locations[0], ..self.form() })
    }

    /// Like [`Self::field`], but also fails unless a watchpoint can write the variable.
    pub(crate) fn writable_field(self, space: AddressSpace) -> Result<Field> {
        let field = self.field(space)?;
        if field.encoding == Encoding::BitCount {
            return Err(self.error("is a count of bits, which cannot be set"));
        }
        let holds_data = |index| {
            matches!(
                field.first.plus(index).place(),
                Place::Bus(0xA000..0xE000 | 0xFF80..=0xFFFE) | Place::Banked { address: 0xD000.., .. } | Place::CartridgeRam(_) | Place::Status(_)
            )
        };
        match (0..field.bytes).all(holds_data) {
            true => Ok(field),
            false => Err(self.error(
                "cannot be set: only work RAM, high RAM, the cartridge's RAM and the processor's registers can",
            )),
        }
    }

    fn error(self, problem: impl Into<String>) -> Error {
        Error::Variable { place: self.place(), problem: problem.into() }
    }

    fn place(self) -> String {
        match self.source {
            Source::Memory(address) => address.to_string(),
            Source::Register(register) => format!("{register:?}").to_uppercase(),
        }
    }
}

/// Shows the variable in a game file's words, such as `3 bytes of bcd at C000, big`. Checkpoints
/// store this text, so it must not change.
impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.encoding {
            Encoding::Unsigned => "unsigned",
            Encoding::Signed => "signed",
            Encoding::Bcd => "bcd",
            Encoding::Digits => "digits",
            Encoding::BitCount => "bit_count",
            Encoding::Bit => &format!("bit {}", self.bit),
        };
        let (plural, order) =
            (if self.bytes == 1 { "" } else { "s" }, if self.is_big_endian { ", big" } else { "" });
        write!(f, "{} byte{plural} of {kind} at {}{order}", self.bytes, self.place())
    }
}

impl From<Address> for Variable {
    fn from(address: Address) -> Self {
        let (source, encoding) = (Source::Memory(address), Encoding::Unsigned);
        Self { source, bytes: 1, encoding, is_big_endian: false, bit: 0 }
    }
}

impl From<u16> for Variable {
    fn from(address: u16) -> Self {
        Address::from(address).into()
    }
}

impl From<Register> for Variable {
    fn from(register: Register) -> Self {
        let bytes = Addresses::new().register(register).len() as u32;
        Self { source: Source::Register(register), bytes, ..Self::from(0) }
    }
}
