//! What a cartridge's battery keeps, as other emulators store it.

use std::fmt;
use std::path::Path;

use swarmboy_machine::Chip;

use crate::engine::Env;
use crate::{Cartridge, Error, Result, files};

const MAX_BYTES: usize = 1 << 20;
/// PyBoy stores no less RAM than this.
const BANK: usize = 0x2000;
/// The sizes that the clock after the RAM may have, with a Unix time of eight bytes or of four.
const CLOCK_BYTES: [usize; 2] = [48, 44];
/// The Unix time that is saved with a clock, chosen so that no emulator advances the clock from it.
const NO_TIME: u64 = 0x7FFF_FFFF_7FFF_FFFF;

/// A game's own save: the cartridge's RAM, and its clock if it has one.
///
/// A save may be the `.sav` of most emulators, or PyBoy's `.ram`. The clock goes on from its stored
/// reading, however long ago that was.
#[derive(Clone, PartialEq, Eq)]
pub struct Battery {
    bytes: Vec<u8>,
}

impl Battery {
    /// Reads a battery save from a `.sav` or `.ram` file. The contents are checked against the
    /// cartridge only when the save is loaded.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::from_bytes(files::read(path.as_ref(), MAX_BYTES)?))
    }

    /// Makes a battery save from the bytes of a `.sav` or `.ram` file. They are checked against the
    /// cartridge only when the save is loaded.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into() }
    }

    /// Returns the battery save as the bytes of a `.sav` file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the battery save to a file, whole or not at all, by the rules of [`files`]. A name
    /// that ends in `.ram` gets PyBoy's form, which has no clock.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut bytes = self.bytes.clone();
        if path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ram"))
        {
            bytes = self.parts().0.to_vec();
            bytes.resize(bytes.len().max(BANK), 0);
        }
        files::write(path, files::Kind::Battery, &bytes)
    }

    /// Splits the save into the RAM and the clock, which may be empty.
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

    /// Loads the save into an env. Fails and changes nothing if it does not fit the cartridge.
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
