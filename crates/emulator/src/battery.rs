//! What a cartridge's battery keeps, as other emulators store it.

use std::fmt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use swarmboy_machine::Chip;

use crate::engine::Env;
use crate::state::read_pyboys_clock;
use crate::{Cartridge, Error, Result, files};

const MAX_BYTES: usize = 1 << 20;
/// PyBoy stores no less RAM than this.
const BANK: usize = 0x2000;
/// The sizes that an MBC3's clock after the RAM may have, with a Unix time of eight bytes or of four.
const CLOCK_BYTES: [usize; 2] = [48, 44];
/// The size of a HuC3's clock after the RAM, as SameBoy writes it.
const HUC3_BYTES: usize = 17;

/// A game's own save: the cartridge's RAM, and its clock if it has one.
///
/// A save may be the `.sav` of most emulators, or PyBoy's `.ram`. The clock goes on from its stored
/// reading, however long ago that was. Other emulators add the time since the save was made, so that
/// is stored too, but two saves that differ only in it are equal.
#[derive(Clone, Eq)]
pub struct Battery {
    bytes: Vec<u8>,
}

impl Battery {
    /// Reads a battery save from a `.sav` file, or from PyBoy's `.ram` and `.rtc` files. Either of
    /// those two brings the other, if that lies beside it. The contents are checked against the
    /// cartridge only when the save is loaded.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let part = |extension| match has_extension(path, extension) {
            true => Some(path.to_owned()),
            false => Some(path.with_extension(extension)).filter(|beside| beside.is_file()),
        };
        if !has_extension(path, "ram") && !has_extension(path, "rtc") {
            return files::read(path, MAX_BYTES).map(Self::from_bytes);
        }
        let ram = part("ram").map(|ram| files::read(&ram, MAX_BYTES)).transpose()?;
        let mut save = Self::from_bytes(ram.unwrap_or_default());
        if let Some(rtc) = part("rtc").filter(|_| save.parts().1.is_empty()) {
            let saved_at = rtc.metadata().and_then(|file| file.modified()).map(unix_time).ok();
            let clock =
                read_pyboys_clock(&files::read(&rtc, MAX_BYTES)?, saved_at.map(|time| time as f64));
            let problem = format!("has a clock, {}, that is not PyBoy's", rtc.display());
            save.bytes.extend(clock_trailer([clock.ok_or(Error::Battery { problem })?.0; 2]));
        }
        Ok(save)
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
        if has_extension(path.as_ref(), "ram") {
            bytes = self.parts().0.to_vec();
            bytes.resize(bytes.len().max(BANK), 0);
        }
        files::write(path, files::Kind::Battery, &bytes)
    }

    /// Splits the save into the RAM and the clock, which may be empty.
    fn parts(&self) -> (&[u8], &[u8]) {
        let clock = CLOCK_BYTES
            .into_iter()
            .chain([HUC3_BYTES])
            .find(|&bytes| self.bytes.len() % 256 == bytes);
        self.bytes.split_at(self.bytes.len() - clock.unwrap_or(0))
    }

    pub(crate) fn of(env: &Env, cartridge: &Cartridge) -> Result<Self> {
        check_keeps_something(cartridge)?;
        let mut save = Self::from_bytes(env.ram.clone());
        match cartridge.chip() {
            Chip::Mbc2 => save.bytes.iter_mut().for_each(|nibble| *nibble |= 0xF0),
            Chip::Mbc3Clock => save.bytes.extend(clock_trailer(env.machine.cartridge_clock())),
            Chip::Huc3 => save.bytes.extend(huc3_trailer(env.machine.huc3_time())),
            _ => {}
        }
        Ok(save)
    }

    /// Loads the save into an env. Fails and changes nothing if it does not fit the cartridge.
    pub(crate) fn load(&self, env: &mut Env, cartridge: &Cartridge) -> Result<()> {
        check_keeps_something(cartridge)?;
        let ((ram, clock), needed) = (self.parts(), env.ram.len());
        if cartridge.chip() == Chip::Mbc2 && ram.len() == needed / 2 {
            env.ram = ram.iter().flat_map(|pair| [pair & 0x0F, pair >> 4]).collect();
        } else if ram.len() == needed || ram.len() == needed.max(BANK) {
            env.ram.copy_from_slice(&ram[..needed]);
        } else if !(ram.is_empty() && !clock.is_empty() && cartridge.has_unsized_ram()) {
            let problem =
                format!("has {} bytes, and the cartridge has {needed} of RAM", self.bytes.len());
            return Err(Error::Battery { problem });
        }
        match (cartridge.chip(), clock.len()) {
            (Chip::Huc3, HUC3_BYTES) => env.machine.set_huc3_time(huc3_time_of(clock)),
            (Chip::Mbc3Clock, len) if CLOCK_BYTES.contains(&len) => {
                env.machine.set_cartridge_clock(clock_of(clock))
            }
            _ => {}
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

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Returns an MBC3's running and latched registers and the present time, as saves and BESS have them.
pub(crate) fn clock_trailer(registers: [[u8; 5]; 2]) -> Vec<u8> {
    let words = registers.as_flattened().iter().flat_map(|&byte| [byte, 0, 0, 0]);
    words.chain(unix_time(SystemTime::now()).to_le_bytes()).collect()
}

/// Returns the registers in a [`clock_trailer`].
pub(crate) fn clock_of(trailer: &[u8]) -> [[u8; 5]; 2] {
    [0, 20].map(|first| std::array::from_fn(|index| trailer[first + 4 * index]))
}

/// Returns the present time, a HuC3's minutes and days, and no alarm, as saves and BESS have them.
pub(crate) fn huc3_trailer(time: [u16; 2]) -> Vec<u8> {
    [
        &unix_time(SystemTime::now()).to_le_bytes(),
        time.map(u16::to_le_bytes).as_flattened(),
        &[0; 5],
    ]
    .concat()
}

/// Returns the minutes and the days in a [`huc3_trailer`].
pub(crate) fn huc3_time_of(trailer: &[u8]) -> [u16; 2] {
    [8, 10].map(|at| u16::from_le_bytes([trailer[at], trailer[at + 1]]))
}

pub(crate) fn unix_time(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl PartialEq for Battery {
    fn eq(&self, other: &Self) -> bool {
        let readings = [self, other].map(Self::parts).map(|(ram, clock)| {
            let is_mbc3 = CLOCK_BYTES.contains(&clock.len());
            (
                ram,
                is_mbc3.then(|| clock_of(clock)),
                (clock.len() == HUC3_BYTES).then(|| huc3_time_of(clock)),
            )
        });
        readings[0] == readings[1]
    }
}

impl fmt::Debug for Battery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Battery").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}
