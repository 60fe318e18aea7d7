//! What a cartridge's battery keeps, as other emulators store it.

use std::fmt;
use std::path::Path;

use swarmboy_machine::Chip;

use crate::engine::Env;
use crate::{Cartridge, Error, Result, files};

const MAX_BYTES: usize = 1 << 20;
/// PyBoy stores no less RAM than this.
const BANK: usize = 0x2000;
/// After the RAM: ten registers of four bytes each, then a Unix time of eight bytes, or of four.
const CLOCK_BYTES: [usize; 2] = [48, 44];
/// A time from which no reader moves the clock on.
const NO_TIME: u64 = 0x7FFF_FFFF_7FFF_FFFF;

/// A game's own save: the cartridge's RAM, and its clock if it has one.
///
/// It reads the `.sav` of most emulators and PyBoy's `.ram`. The clock goes on from its stored
/// reading, however long ago that was.
#[derive(Clone, PartialEq, Eq)]
pub struct Battery {
    bytes: Vec<u8>,
}

impl Battery {
    /// Reads a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::from_bytes(files::read(path.as_ref(), MAX_BYTES)?))
    }

    /// Takes the bytes of a file. They are checked against the cartridge when they are loaded.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into() }
    }

    /// The bytes of its `.sav`.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes it to a file, whole or not at all. A name that ends in `.ram` gets PyBoy's form, which
    /// has whole banks and no clock.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut bytes = self.bytes.clone();
        if path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ram"))
        {
            bytes = self.parts().0.to_vec();
            bytes.resize(bytes.len().max(BANK), 0);
        }
        files::write(path, files::Kind::Battery, &bytes)
    }

    /// The RAM, and what follows it.
    fn parts(&self) -> (&[u8], &[u8]) {
        let clock = CLOCK_BYTES.into_iter().find(|&bytes| self.bytes.len() % 256 == bytes);
        self.bytes.split_at(self.bytes.len() - clock.unwrap_or(0))
    }

    pub(crate) fn of(env: &Env, cartridge: &Cartridge) -> Result<Self> {
        check_keeps_something(cartridge)?;
        let mut bytes = env.ram.clone();
        match cartridge.chip() {
            Chip::Mbc2 => bytes.iter_mut().for_each(|nibble| *nibble |= 0xF0),
            Chip::Mbc3Clock => {
                let registers = env.machine.cartridge_clock();
                bytes.extend(
                    registers.as_flattened().iter().flat_map(|&register| [register, 0, 0, 0]),
                );
                bytes.extend(NO_TIME.to_le_bytes());
            }
            _ => {}
        }
        Ok(Self { bytes })
    }

    /// It changes nothing unless it fits.
    pub(crate) fn load(&self, env: &mut Env, cartridge: &Cartridge) -> Result<()> {
        check_keeps_something(cartridge)?;
        let ((ram, clock), needed) = (self.parts(), env.ram.len());
        if cartridge.chip() == Chip::Mbc2 && ram.len() == needed / 2 {
            env.ram = ram.iter().flat_map(|pair| [pair & 0x0F, pair >> 4]).collect();
        } else if ram.len() == needed || ram.len() == needed.max(BANK) {
            env.ram.copy_from_slice(&ram[..needed]);
        } else {
            let problem =
                format!("has {} bytes, and the cartridge has {needed} of RAM", self.bytes.len());
            return Err(Error::Battery { problem });
        }
        if cartridge.chip() == Chip::Mbc3Clock && !clock.is_empty() {
            env.machine.set_cartridge_clock(
                [0, 20].map(|start| std::array::from_fn(|index| clock[start + 4 * index])),
            );
        }
        Ok(())
    }
}

fn check_keeps_something(cartridge: &Cartridge) -> Result<()> {
    match cartridge.ram_bytes() > 0 || cartridge.chip() == Chip::Mbc3Clock {
        true => Ok(()),
        false => Err(Error::NoBattery),
    }
}

impl fmt::Debug for Battery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Battery").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}
