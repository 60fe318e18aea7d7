//! Why a check could not be made. A check that fails is a verdict, not an error.

use std::path::PathBuf;

use swarmboy::Sha256;
use swarmboy_roms::list::ListError;

use crate::PyBoyError;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error. Its message says what happened, and [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error(transparent)]
    Swarm(#[from] swarmboy::Error),
    #[error(transparent)]
    PyBoy(#[from] PyBoyError),
    #[error(transparent)]
    Store(#[from] swarmboy_artifacts::Error),
    /// For an emulator of your own to fail with.
    #[error(transparent)]
    Emulator(#[from] Box<dyn std::error::Error + Send + Sync>),
    #[error("{problem}")]
    #[non_exhaustive]
    Settings { problem: String, help: &'static str },
    #[error("{} is not a run of verify: {problem}", path.display())]
    #[non_exhaustive]
    NotABundle { path: PathBuf, problem: String },
    #[error("the bundle does not hold its ROM, whose SHA-256 is {sha256}")]
    #[non_exhaustive]
    RomNeeded { sha256: String },
    #[error("the bundle is of the ROM with SHA-256 {expected:.16}, not {given:.16}")]
    #[non_exhaustive]
    OtherRom { expected: String, given: Sha256 },
    #[error("{} {problem}", path.display())]
    #[non_exhaustive]
    TestData { path: PathBuf, problem: String },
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
    /// What the user can do about it.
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

    /// Whether the cause lies in what the caller gave, and not in the computer.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Swarm(error) => error.is_bad_input(),
            Self::Store(error) => error.is_bad_input(),
            Self::PyBoy(_) | Self::Emulator(_) => false,
            _ => true,
        }
    }
}
