//! Why a check could not be made. A check that fails is a verdict, not an error.

use std::path::PathBuf;

use swarmboy::Sha256;
use swarmboy_roms::list::ListError;

use crate::PyBoyError;

/// A result whose error defaults to this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error that says why a check of an emulator could not be made. The message says what happened,
/// and [`Error::help`] says what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// Swarmboy's own emulator failed, or refused its input.
    #[error(transparent)]
    Swarm(#[from] swarmboy::Error),
    /// PyBoy could not be started, or gave no answer.
    #[error(transparent)]
    PyBoy(#[from] PyBoyError),
    /// A run could not be built, or read from the artifact store.
    #[error(transparent)]
    Store(#[from] swarmboy_artifacts::Error),
    /// A custom [`Emulator`](crate::Emulator) failed, or returned data of the wrong size. Use this
    /// variant for the errors of an emulator of your own.
    #[error(transparent)]
    Emulator(#[from] Box<dyn std::error::Error + Send + Sync>),
    /// The settings of a lockstep or conformance run are invalid, or select nothing to check.
    #[error("{problem}")]
    #[non_exhaustive]
    Settings { problem: String, help: &'static str },
    /// A stored run is not a lockstep run, or has a format version that this release cannot read.
    #[error("{} is not a run of verify: {problem}", path.display())]
    #[non_exhaustive]
    NotABundle { path: PathBuf, problem: String },
    /// A bundle's ROM is neither in the bundle nor built in, so the caller must supply it.
    #[error("the bundle does not hold its ROM, whose SHA-256 is {sha256}")]
    #[non_exhaustive]
    RomNeeded { sha256: String },
    /// The ROM given for a replay is not the one that the bundle was made with.
    #[error("the bundle is of the ROM with SHA-256 {expected:.16}, not {given:.16}")]
    #[non_exhaustive]
    OtherRom { expected: String, given: Sha256 },
    /// A listed ROM or picture cannot be read, is invalid, or does not have the listed hash.
    #[error("{} {problem}", path.display())]
    #[non_exhaustive]
    TestData { path: PathBuf, problem: String },
    /// A line of a list of games or test ROMs is malformed.
    #[error("line {line} of the list {problem}")]
    #[non_exhaustive]
    List { line: usize, problem: String },
}

#[doc(hidden)]
impl From<ListError> for Error {
    fn from(ListError { line, problem }: ListError) -> Self {
        Self::List { line, problem }
    }
}

impl Error {
    /// Returns what the user can do about the error, if there is any advice.
    pub fn help(&self) -> Option<String> {
        Some(
            match self {
                Self::Swarm(error) => return error.help(),
                Self::Store(error) => return error.help(),
                Self::Emulator(_) => return None,
                Self::PyBoy(error) => error.help(),
                Self::Settings { help, .. } => help,
                Self::NotABundle { .. } => "give the folder that verify printed",
                Self::RomNeeded { .. } | Self::OtherRom { .. } => "give the ROM that was verified",
                Self::TestData { .. } => {
                    "fetch the files with `cargo xtask roms`, and give the folder that it fills"
                }
                Self::List { .. } => {
                    "a list is tab-separated, and its first line names the columns"
                }
            }
            .into(),
        )
    }

    /// Returns whether the error was caused by the caller's input, and not by the computer.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Swarm(error) => error.is_bad_input(),
            Self::Store(error) => error.is_bad_input(),
            Self::PyBoy(_) | Self::Emulator(_) => false,
            _ => true,
        }
    }
}
