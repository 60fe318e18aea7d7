//! Addresses with or without a bank, and lists of them.

use std::fmt;

use swarmboy_machine::{Chip, Location, Place, ROM_BANK};

use crate::{Cartridge, Error, Model, Region, Result, Variable};

const RAM_BANK: usize = 0x2000;

/// What decides which addresses with a bank exist: the sizes of a cartridge, and the model.
#[derive(Clone, Copy, Debug)]
pub struct AddressSpace {
    rom_bytes: usize,
    ram_bytes: usize,
    model: Model,
    senses_tilt: bool,
}

impl AddressSpace {
    /// Returns the address space of a cartridge in a model of Game Boy.
    pub fn new(cartridge: &Cartridge, model: Model) -> Self {
        let (rom_bytes, ram_bytes) = (cartridge.rom().len(), cartridge.ram_bytes());
        Self { rom_bytes, ram_bytes, model, senses_tilt: cartridge.chip() == Chip::Mbc7 }
    }
}

/// A Game Boy address, which may name a bank. A `u16` converts to an address without a bank.
///
/// An address without a bank means what the processor would reach at that moment. An address with a
/// bank means that byte of the ROM, the cartridge's RAM, or a Game Boy Color's VRAM or work RAM,
/// whether or not the game has it switched in or enabled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    bank: Option<u16>,
    address: u16,
}

impl Address {
    /// Returns an address in a bank, as a `.sym` file gives it. Outside the cartridge, the bank
    /// must be 0, or 1 from D000 to DFFF. A Game Boy Color also has bank 1 of VRAM, and banks 2 to
    /// 7 from D000. That is checked when the address is used.
    pub const fn banked(bank: u16, address: u16) -> Self {
        Self { bank: Some(bank), address }
    }

    /// Returns the address's bank, if it names one.
    pub const fn bank(self) -> Option<u16> {
        self.bank
    }

    /// Returns the 16-bit address, without its bank.
    pub const fn address(self) -> u16 {
        self.address
    }

    pub(crate) fn place(self, space: AddressSpace) -> Result<Place> {
        let (Some(bank), address) = (self.bank.map(usize::from), usize::from(self.address)) else {
            return Ok(Place::Bus(self.address));
        };
        let within = |offset: usize, bytes: usize, bank_bytes: usize, what: &str| {
            let problem = format!(
                "lies outside the {} KiB of {what}, in banks of {} KiB",
                bytes as f64 / 1024.0,
                bank_bytes >> 10
            );
            if offset < bytes { Ok(offset as u32) } else { Err(self.error(problem)) }
        };
        match (bank, address) {
            (_, ..0x8000) => {
                // A game may be linked with 32 KiB in bank 0.
                let offset = if bank == 0 { address } else { bank * ROM_BANK + address % ROM_BANK };
                within(offset, space.rom_bytes, ROM_BANK, "ROM").map(Place::Rom)
            }
            (_, 0xA000..0xC000) => {
                let offset = bank * RAM_BANK + address % RAM_BANK;
                within(offset, space.ram_bytes, RAM_BANK, "cartridge RAM").map(Place::CartridgeRam)
            }
            (..=1, 0x8000..0xA000) | (..=7, 0xD000..0xE000) if space.model == Model::Cgb => {
                // A game that never switches its work RAM may link all 8 KiB as bank 0.
                let bank = if address < 0xD000 { bank } else { bank.max(1) } as u8;
                Ok(Place::Banked { bank, address: self.address })
            }
            (0, _) | (1, 0xD000..0xE000) => Ok(Place::Bus(self.address)),
            (1, 0x8000..0xA000) | (..=7, 0xD000..0xE000) => {
                Err(self.error("is in a bank that only a Game Boy Color has, and the model is dmg"))
            }
            _ => Err(self.error("is in a bank that no Game Boy has")),
        }
    }

    fn error(self, problem: impl Into<String>) -> Error {
        Error::Address { address: self.to_string(), problem: problem.into() }
    }
}

impl From<u16> for Address {
    fn from(address: u16) -> Self {
        Self { bank: None, address }
    }
}

/// Prints an address as `C000`, or with a bank as `01:A000`.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(bank) = self.bank {
            write!(f, "{bank:02X}:")?;
        }
        write!(f, "{:04X}", self.address)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A register or another value of the processor that can be read and written like memory, through
/// [`Addresses::register`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the registers' own names")]
pub enum Register {
    A,
    F,
    B,
    C,
    D,
    E,
    H,
    L,
    /// The stack pointer, as two bytes with the low one first.
    Sp,
    /// The program counter, as two bytes with the low one first.
    Pc,
    /// A byte that is 1 if the processor has hung on an illegal opcode, and otherwise 0.
    LockedUp,
    /// The ROM bank that PC is in, or 0 outside the ROM, as two bytes with the low one first.
    PcBank,
    /// Twelve bytes that say what the game sounds like, with no samples made. Each of the four
    /// channels has three: its volume from 0 to 15, the MIDI number of its note, and how many notes it
    /// has begun in the env's last step. The note is 0 if the volume and the count are. A watchpoint captures
    /// zeros.
    Sound,
    /// Two signed bytes: how far the right side and the bottom side of an MBC7 cartridge are tilted down,
    /// with 112 for upright. Until they are written, the direction buttons tilt it by 56.
    Tilt,
}

impl Register {
    fn places(self) -> Vec<Place> {
        use std::mem::offset_of;
        use swarmboy_machine::Status;

        let (offset, len) = match self {
            Self::A => (offset_of!(Status, cpu.regs.a), 1),
            Self::F => (offset_of!(Status, cpu.regs.f), 1),
            Self::B => (offset_of!(Status, cpu.regs.b), 1),
            Self::C => (offset_of!(Status, cpu.regs.c), 1),
            Self::D => (offset_of!(Status, cpu.regs.d), 1),
            Self::E => (offset_of!(Status, cpu.regs.e), 1),
            Self::H => (offset_of!(Status, cpu.regs.h), 1),
            Self::L => (offset_of!(Status, cpu.regs.l), 1),
            Self::Sp => (offset_of!(Status, cpu.regs.sp), 2),
            Self::Pc => (offset_of!(Status, cpu.regs.pc), 2),
            Self::LockedUp => return vec![Place::LockedUp],
            Self::Sound => return (0..swarmboy_machine::VOICE_BYTES).map(Place::Voice).collect(),
            Self::Tilt => return vec![Place::Tilt(0), Place::Tilt(1)],
            Self::PcBank => return vec![Place::PcBank(0), Place::PcBank(1)],
        };
        (offset..offset + len).map(|offset| Place::Status(offset as u32)).collect()
    }
}

/// A list of bytes to [gather](crate::Swarm::gather), to [write](crate::Swarm::scatter), or to
/// [capture](crate::Watchpoint::capture). The bytes keep the order in which they were added.
///
/// ```
/// use swarmboy::{Address, Addresses, Register};
///
/// let saved = Address::banked(1, 0xA000);
/// let list = Addresses::new().byte(0xC000).range(saved, 320).register(Register::Pc);
/// assert_eq!(list.len(), 323);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Addresses(Vec<Part>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Range(Address, usize),
    Register(Register),
}

impl Addresses {
    /// Returns an empty list of addresses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the byte at one address to the list.
    pub fn byte(self, address: impl Into<Address>) -> Self {
        self.range(address, 1)
    }

    /// Adds `len` consecutive bytes to the list, from `first` on. If `first` names a bank, they
    /// must all lie in that bank.
    pub fn range(mut self, first: impl Into<Address>, len: usize) -> Self {
        self.0.push(Part::Range(first.into(), len));
        self
    }

    /// Adds every byte of a region to the list.
    pub fn region(self, region: Region) -> Self {
        self.range(region.first(), region.size())
    }

    /// Adds a register's bytes to the list. [`Register::LockedUp`], [`Register::PcBank`] and [`Register::Sound`] can only be read.
    pub fn register(mut self, register: Register) -> Self {
        self.0.push(Part::Register(register));
        self
    }

    /// Adds the bytes of a variable to the list, in the order in which they lie in memory.
    pub fn variable(self, variable: Variable) -> Self {
        variable.add_to(self)
    }

    /// Returns the number of bytes in the list.
    pub fn len(&self) -> usize {
        let lens = self.0.iter().map(|part| match part {
            Part::Range(_, len) => *len,
            Part::Register(register) => register.places().len(),
        });
        lens.fold(0, usize::saturating_add)
    }

    /// Returns whether the list has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the location of each byte of the list. Fails unless they are valid for a game.
    #[doc(hidden)]
    pub fn locate(&self, space: AddressSpace) -> Result<Vec<Location>> {
        let mut locations = Vec::new();
        for part in &self.0 {
            match *part {
                Part::Register(Register::Tilt) if !space.senses_tilt => {
                    let problem = "is only in a cartridge with an MBC7".into();
                    return Err(Error::Address { address: "Tilt".into(), problem });
                }
                Part::Register(register) => {
                    locations.extend(register.places().into_iter().map(Location::from))
                }
                Part::Range(first, len) => {
                    let end = match (first.bank, usize::from(first.address)) {
                        (Some(0), ..0x8000) => 0x8000,
                        (Some(_), address @ ..0x8000) => (address + 1).next_multiple_of(ROM_BANK),
                        (Some(_), address @ ..0xC000) => (address + 1).next_multiple_of(RAM_BANK),
                        (Some(1..), ..0xE000) => 0xE000,
                        _ => 0x1_0000,
                    };
                    if len > end - usize::from(first.address) {
                        return Err(first.error(format!(
                            "has no {len} bytes after it: they would pass {:04X}",
                            end - 1
                        )));
                    }
                    for address in (first.address..=u16::MAX).take(len) {
                        locations.push(Address { address, ..first }.place(space)?.into());
                    }
                }
            }
        }
        Ok(locations)
    }

    pub(crate) fn locate_writable(&self, space: AddressSpace) -> Result<Vec<Location>> {
        for part in &self.0 {
            match *part {
                Part::Range(address @ Address { bank: Some(_), address: ..0x8000 }, _) => {
                    return Err(
                        address.error("is in the ROM, which all envs share and nothing can write")
                    );
                }
                Part::Register(
                    register @ (Register::LockedUp | Register::PcBank | Register::Sound),
                ) => {
                    return Err(Error::Address {
                        address: format!("{register:?}"),
                        problem: "is not a register of the processor, and can only be read".into(),
                    });
                }
                _ => {}
            }
        }
        self.locate(space)
    }
}

impl<A: Into<Address>> FromIterator<A> for Addresses {
    fn from_iter<I: IntoIterator<Item = A>>(addresses: I) -> Self {
        addresses.into_iter().fold(Self::new(), Self::byte)
    }
}
