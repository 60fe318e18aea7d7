//! A game, checked and ready to run.

mod archive;
mod error;
mod header;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use swarmboy_machine::Chip;

pub use self::error::{RomError, RomWarning};
use self::header::Header;
use crate::{Error, Result, Sha256, files};

/// The largest ROM that any supported mapper can address.
const MAX_ROM_BYTES: usize = 8 << 20;
/// The largest zip that is looked into. It may hold a manual and pictures beside its ROM.
const MAX_FILE_BYTES: usize = 64 << 20;

/// A Game Boy ROM and what its header says. Clones share it.
///
/// The mappers are none, MBC1 (with multicarts), MBC2, MBC3 (with its clock) and MBC5.
#[derive(Clone)]
pub struct Cartridge(Arc<Contents>);

struct Contents {
    rom: Vec<u8>,
    sha256: Sha256,
    header: Header,
}

impl Cartridge {
    /// Reads a ROM, or a zip that holds one. The file's name does not matter.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(files::read(path, MAX_FILE_BYTES)?)
            .map_err(|error: Error| error.in_file(path))
    }

    /// Takes the bytes of a ROM, or of a zip that holds one.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let mut rom = bytes.into();
        if archive::is_zip(&rom) {
            rom = archive::only_rom(&rom)?;
        }
        let header = Header::read(&rom)?;
        rom.resize(header.rom_bytes, header.filler);
        Ok(Self(Arc::new(Contents { sha256: Sha256::of(&rom), rom, header })))
    }

    /// The ROM as it runs: without padding beyond its size, and filled up to a power of two.
    pub fn rom(&self) -> &[u8] {
        &self.0.rom
    }

    /// The hash of [`Self::rom`], which ties a state to its game.
    pub fn sha256(&self) -> Sha256 {
        self.0.sha256
    }

    /// The title in its header.
    pub fn title(&self) -> &str {
        &self.0.header.title
    }

    /// The size of its RAM, of which each env has its own.
    pub fn ram_bytes(&self) -> usize {
        self.0.header.ram_bytes
    }

    /// What is wrong with it but does not keep it from running.
    pub fn warnings(&self) -> &[RomWarning] {
        &self.0.header.warnings
    }

    pub(crate) fn chip(&self) -> Chip {
        self.0.header.chip
    }

    pub(crate) fn header_checksum(&self) -> u8 {
        self.rom()[header::CHECKSUM]
    }
}

impl fmt::Debug for Cartridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cartridge")
            .field("title", &self.title())
            .field("sha256", &self.sha256())
            .finish_non_exhaustive()
    }
}
