//! Why a search could not start or go on.

use std::io;
use std::path::PathBuf;

/// A result whose error defaults to this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a search could not start or go on. The states and lock-ups that were already stored stay
/// intact.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    /// The policy's text is not one JSON object, or has an unknown key or a value of the wrong
    /// type.
    #[error("the policy is not valid: {problem}")]
    #[non_exhaustive]
    Policy { problem: String },
    /// A value in the policy is outside what its key allows.
    #[error("{key} cannot be {value}")]
    #[non_exhaustive]
    OutOfRange { key: &'static str, value: String, allowed: &'static str },
    /// The processor has already locked up in the start state.
    #[error("the start state has already locked up, at {pc:04X}")]
    #[non_exhaustive]
    StartLockedUp { pc: u16 },
    /// Another search is running in the policy's folder.
    #[error("another search is running in {}", folder.display())]
    #[non_exhaustive]
    Busy { folder: PathBuf },
    /// The lock file in the policy's folder could not be opened or locked.
    #[error("cannot lock {}: {cause}", path.display())]
    #[non_exhaustive]
    Lock { path: PathBuf, cause: io::Error },
    /// The policy's folder holds a find in a format that is newer than this release.
    #[error("{} has format version {version}, which is newer than this release", path.display())]
    #[non_exhaustive]
    NewerFormat { path: PathBuf, version: u64 },
    /// Replaying a find on the precise executor gave a different state, which is a bug in Swarmboy.
    #[error("the precise executor does not reproduce a state, which is stored in {}", path.display())]
    #[non_exhaustive]
    NotReproduced { path: PathBuf },
    /// The emulator or the CUDA driver failed, or refused its input.
    #[error(transparent)]
    Emulator(#[from] swarmboy::Error),
    /// The artifact store could not be read or written.
    #[error(transparent)]
    Artifacts(#[from] swarmboy_artifacts::Error),
    /// The matrix product that finds the nearest states on the GPU could not be run.
    #[error(transparent)]
    Blas(#[from] swarmboy_blas::Error),
    /// The time box ran out during the opening script, before the search began.
    #[error("the time box ran out during the opening frames, before the search began")]
    NoTimeLeft,
    /// The game file could not be used.
    #[error(transparent)]
    Game(#[from] swarmboy_gym::Error),
    /// A search for the highest return was given a game that has no reward.
    #[error("the game has no reward, so there is no return to search for")]
    NoReward,
}

impl From<swarmboy::driver::Error> for Error {
    fn from(error: swarmboy::driver::Error) -> Self {
        Self::Emulator(error.into())
    }
}

impl Error {
    /// Returns whether the error only says that a step was broken off, by a hook or a deadline.
    pub(crate) fn is_interruption(&self) -> bool {
        use swarmboy::Error::Interrupted;
        matches!(
            self,
            Self::Emulator(Interrupted) | Self::Game(swarmboy_gym::Error::Swarm(Interrupted))
        )
    }

    /// Returns what the user can do about the error, if there is any advice.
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
            Self::NoReward => "give a game file that has the key reward".into(),
            Self::Game(error) => return error.help(),
            Self::Emulator(error) => return error.help(),
            Self::Artifacts(error) => return error.help(),
            Self::Blas(error) => return error.help(),
        })
    }

    /// Returns whether the error was caused by the caller's input.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Policy { .. }
            | Self::OutOfRange { .. }
            | Self::StartLockedUp { .. }
            | Self::NewerFormat { .. }
            | Self::NoReward => true,
            Self::Game(error) => error.is_bad_input(),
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
