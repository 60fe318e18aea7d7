//! What can be wrong with a ROM.

use thousands::Separable;

/// The reason why a file cannot be run as a ROM. Each message is worded to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum RomError {
    /// The file has no bytes.
    #[error("is empty")]
    Empty,
    /// The file is too short for a header, or lacks part of the ROM that its header declares.
    #[error("is truncated: it has {} bytes, and needs {}", bytes.separate_with_commas(), expected_bytes.separate_with_commas())]
    #[non_exhaustive]
    Truncated { bytes: usize, expected_bytes: usize },
    /// The ROM is larger than 8 MiB, or the zip that holds it is larger than 64 MiB.
    #[error("is too large: a Game Boy ROM has at most 8 MiB")]
    TooLarge,
    /// The file is recognisably something else, such as text or another console's ROM.
    #[error("is {kind}, not a Game Boy ROM")]
    #[non_exhaustive]
    Foreign { kind: &'static str },
    /// The file has neither the logo nor a plausible cartridge header.
    #[error("is not a Game Boy ROM: it has no valid cartridge header")]
    NoHeader,
    /// No call returns this, since the Game Boy Color is emulated.
    #[error("runs only on a Game Boy Color")]
    ColorOnly,
    /// The header names a mapper that Swarmboy does not emulate.
    #[error("needs an unsupported mapper: {name} (cartridge type {code:02X})")]
    #[non_exhaustive]
    UnsupportedMapper { name: &'static str, code: u8 },
    /// The file is a zip that cannot be unpacked.
    #[error("is a zip that cannot be read: {cause}")]
    #[non_exhaustive]
    BadZip { cause: String },
    /// The file is a zip in which no entry is named like a ROM or looks like one.
    #[error("is a zip that holds no Game Boy ROM")]
    NoRomInZip,
    /// The file is a zip that holds more than one ROM.
    #[error("is a zip that holds {} ROMs: {}", names.len(), names.join(", "))]
    #[non_exhaustive]
    SeveralRomsInZip { names: Vec<String> },
}

impl RomError {
    pub(crate) fn help(&self) -> &'static str {
        match self {
            Self::Empty => "copy or download the file again",
            Self::Truncated { .. } => {
                "copy or download the file again; if it is whole, correct the ROM size in its byte 0148"
            }
            Self::TooLarge | Self::Foreign { .. } | Self::NoHeader | Self::NoRomInZip => {
                "give a Game Boy ROM (usually .gb or .gbc), or a zip that holds one"
            }
            Self::ColorOnly => "set the model to cgb",
            Self::UnsupportedMapper { .. } => {
                "use a cartridge with no mapper, MBC1, MBC2, MBC3, MBC5, MBC7, MMM01, HuC1, HuC3 or the Pocket Camera"
            }
            Self::BadZip { .. } | Self::SeveralRomsInZip { .. } => {
                "unpack it, and give the ROM that you want"
            }
        }
    }
}

/// A fault in a ROM's header that does not keep it from running.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum RomWarning {
    /// The header's checksum is wrong, as in many patched ROMs.
    #[error(
        "the header checksum is {stored:02X} and should be {computed:02X}, as in many patched ROMs; a real Game Boy would refuse it"
    )]
    #[non_exhaustive]
    HeaderChecksum { stored: u8, computed: u8 },
    /// The ROM size in the header does not match the file.
    #[error("the header's ROM size (code {code:02X}) does not match the file; running all its {} bytes", bytes.separate_with_commas())]
    #[non_exhaustive]
    RomSize { code: u8, bytes: usize },
    /// The RAM size in the header is an unknown code, so the cartridge gets 32 KiB.
    #[error("the header's RAM size (code {code:02X}) is unknown; giving it 32 KiB")]
    #[non_exhaustive]
    RamSize { code: u8 },
    /// The game runs only on a Game Boy Color, and has been put into the original Game Boy.
    #[error("the game is for the Game Boy Color only, and the model is dmg, so it may not work")]
    ColorOnly,
    /// The header names no mapper for a ROM that needs one, so the cartridge gets an MBC3.
    #[error("the header names no mapper, but the ROM has over 32 KiB; giving it an MBC3")]
    NoMapper,
    /// The header names a cartridge with RAM and gives that no size, so it gets 8 KiB.
    #[error("the header names a cartridge with RAM, but its RAM size is 0; giving it 8 KiB")]
    NoRamSize,
    /// The file is shorter than its header says, and its checksum does not show that only padding is missing.
    #[error("the file may be truncated: {} bytes are missing, and its checksum does not match", missing_bytes.separate_with_commas())]
    #[non_exhaustive]
    MayBeTruncated { missing_bytes: usize },
}
