//! Why a state is refused.

use super::VERSION;
use crate::{Model, Sha256};

/// The reason why a state cannot be loaded. Each message is worded to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum StateError {
    /// The file has no bytes.
    #[error("is empty")]
    Empty,
    /// The file is not a state of any format that is read.
    #[error("is neither a Swarmboy state nor a PyBoy state, nor one of BESS or of Gambatte")]
    Foreign,
    /// The file is a Swarmboy state whose checksum does not match.
    #[error("is damaged or truncated: its checksum does not match")]
    Damaged,
    /// The state has a format version that this release does not read.
    #[error("has format version {version}, and this release reads up to {VERSION}")]
    #[non_exhaustive]
    UnknownVersion { version: u32 },
    /// The state is of a model of Game Boy that this release does not emulate.
    #[error("is of a model that this release does not emulate (number {model})")]
    #[non_exhaustive]
    UnknownModel { model: u32 },
    /// The state was saved from another ROM than the swarm's.
    #[error("was saved from another ROM: SHA-256 {saved:.16}, not {loaded:.16}")]
    #[non_exhaustive]
    OtherRom { saved: Sha256, loaded: Sha256 },
    /// The state was saved while a boot ROM was running, and the swarm has no boot ROM.
    #[error("was saved while a boot ROM was running, and the swarm has none")]
    NeedsBootRom,
    /// The file looks like a PyBoy state, of a version that this release does not read.
    #[error(
        "looks like a PyBoy state of version {version}, which none of its releases from 1.0.0 to 2.8.1 writes"
    )]
    #[non_exhaustive]
    UnknownPyBoyVersion { version: u8 },
    /// No call returns this, since PyBoy's states of a Game Boy Color are read.
    #[error("is a PyBoy state of a Game Boy Color")]
    Color,
    /// The file is a PyBoy state that ends early or holds an impossible value.
    #[error("is a PyBoy state of version {version} that is truncated or damaged: {problem}")]
    #[non_exhaustive]
    DamagedPyBoy { version: u8, problem: String },
    /// The file is a PyBoy state whose cartridge RAM or mapper differs from the swarm's.
    #[error("is a PyBoy state of another cartridge, or has been cut short: {problem}")]
    #[non_exhaustive]
    OtherCartridge { problem: String },
    /// The file is a PyBoy state that was saved while PyBoy's own boot ROM was running.
    #[error("was saved while PyBoy's boot ROM was running")]
    InPyBoysBootRom,
    /// The state's contents do not describe a valid machine.
    #[error("is not valid: {problem}")]
    #[non_exhaustive]
    Invalid { problem: String },
    /// The state has a section, or a version of one, that this release does not know.
    #[error("has version {version} of a section {tag:?}, which this release does not know")]
    #[non_exhaustive]
    UnknownSection { tag: String, version: u32 },
    /// The state was saved from another model of Game Boy than the swarm's.
    #[error("was saved from a {saved}, and the model here is a {loaded}")]
    #[non_exhaustive]
    OtherModel { saved: Model, loaded: Model },
    /// The file has over 4 MiB, before or after it is unpacked.
    #[error("has over 4 MiB, which no state has")]
    TooLarge,
    /// The file is a state of BESS or of Gambatte, or a gzip, that ends early or holds an impossible value.
    #[error("is a {format} state that is truncated or damaged: {problem}")]
    #[non_exhaustive]
    DamagedForeign { format: &'static str, problem: String },
    /// The file is a BESS state that names another title or checksum than the ROM has.
    #[error("was saved from another ROM, or another version of it, with the title {title:?}")]
    #[non_exhaustive]
    OtherGame { title: String },
    /// PyBoy's format has no room for the machine's mapper, for a bank above 255, or for its boot ROM.
    #[error(
        "cannot be written for PyBoy, whose states have no room for its mapper, its bank or its boot ROM"
    )]
    NotForPyBoy,
}

impl StateError {
    pub(crate) fn help(&self) -> &'static str {
        match self {
            Self::Foreign | Self::TooLarge => {
                "give a whole state that Swarmboy, PyBoy, SameBoy or stable-retro saved"
            }
            Self::NotForPyBoy => "write it as BESS, or in Swarmboy's own format",
            Self::Empty
            | Self::Damaged
            | Self::DamagedPyBoy { .. }
            | Self::DamagedForeign { .. }
            | Self::Invalid { .. } => "copy the file again, or save the state anew",
            Self::UnknownVersion { .. }
            | Self::UnknownModel { .. }
            | Self::UnknownSection { .. } => "upgrade Swarmboy",
            Self::OtherRom { .. } | Self::OtherGame { .. } | Self::OtherCartridge { .. } => {
                "load it with the ROM that it was saved from"
            }
            Self::UnknownPyBoyVersion { .. } => {
                "save it with one of those releases, or upgrade Swarmboy"
            }
            Self::Color | Self::OtherModel { .. } => {
                "a swarm has one model: set it to the one that this was saved from, or use only files that were saved from its own"
            }
            Self::InPyBoysBootRom => "save it after PyBoy's first 65 frames",
            Self::NeedsBootRom => "build the swarm with the same boot ROM",
        }
    }
}
