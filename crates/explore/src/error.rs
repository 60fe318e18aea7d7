//! What can go wrong.

use std::io;
use std::path::PathBuf;

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a search could not start or go on. What it had stored stays whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the policy is not valid: {problem}")]
    #[non_exhaustive]
    Policy { problem: String },
    #[error("{key} cannot be {value}")]
    #[non_exhaustive]
    OutOfRange { key: &'static str, value: String, allowed: &'static str },
    #[error("the start state has already locked up, at {pc:04X}")]
    #[non_exhaustive]
    StartLockedUp { pc: u16 },
    #[error("another search is running in {}", folder.display())]
    #[non_exhaustive]
    Busy { folder: PathBuf },
    #[error("cannot lock {}: {cause}", path.display())]
    #[non_exhaustive]
    Lock { path: PathBuf, cause: io::Error },
    #[error("{} has format version {version}, which is newer than this release", path.display())]
    #[non_exhaustive]
    NewerFormat { path: PathBuf, version: u64 },
    #[error("the precise executor does not reproduce a state, which is stored in {}", path.display())]
    #[non_exhaustive]
    NotReproduced { path: PathBuf },
    #[error(transparent)]
    Emulator(#[from] swarmboy::Error),
    #[error(transparent)]
    Artifacts(#[from] swarmboy_artifacts::Error),
    #[error(transparent)]
    Blas(#[from] swarmboy_blas::Error),
    #[error("the time box ran out during the opening frames, before the search began")]
    NoTimeLeft,
}

impl From<swarmboy::driver::Error> for Error {
    fn from(error: swarmboy::driver::Error) -> Self {
        Self::Emulator(error.into())
    }
}

impl Error {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::Policy { .. } => {
                r#"write one JSON object, such as {"target_accepts": 100}"#.into()
            }
            Self::OutOfRange { allowed, .. } => format!("give {allowed}"),
            Self::StartLockedUp { .. } => "start from an earlier state".into(),
            Self::Busy { .. } => "wait for it to end, or use another folder".into(),
            Self::Lock { .. } => "use a folder on a local disk".into(),
            Self::NewerFormat { .. } => "upgrade Swarmboy, or use another folder".into(),
            Self::NotReproduced { .. } => {
                "this is a fault in Swarmboy: report it with that folder".into()
            }
            Self::NoTimeLeft => "allow more time, or play fewer opening frames".into(),
            Self::Emulator(error) => return error.help(),
            Self::Artifacts(error) => return error.help(),
            Self::Blas(error) => return error.help(),
        })
    }

    /// Whether the caller's input was at fault.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Policy { .. }
            | Self::OutOfRange { .. }
            | Self::StartLockedUp { .. }
            | Self::NewerFormat { .. } => true,
            Self::Busy { .. }
            | Self::Lock { .. }
            | Self::NotReproduced { .. }
            | Self::Blas(_)
            | Self::NoTimeLeft => false,
            Self::Emulator(error) => error.is_bad_input(),
            Self::Artifacts(error) => error.is_bad_input(),
        }
    }
}
