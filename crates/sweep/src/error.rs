//! Why a sweep or a report could not be made.

use std::path::PathBuf;

/// A result whose error defaults to this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a speed benchmark or its report could not be made. The message says what happened, and
/// [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// Swarmboy's emulator or the CUDA driver failed, or refused its input.
    #[error(transparent)]
    Swarm(#[from] swarmboy::Error),
    /// The verify crate failed, as when PyBoy cannot start or gives no answer.
    #[error(transparent)]
    Verify(#[from] swarmboy_verify::Error),
    /// A run could not be built, or read from the artifact store.
    #[error(transparent)]
    Store(#[from] swarmboy_artifacts::Error),
    /// A matrix product of the runtime benchmark could not be run.
    #[error(transparent)]
    Blas(#[from] swarmboy_blas::Error),
    /// A measurement of the runtime benchmark failed, or computed a wrong result.
    #[error("cannot measure {what}: {cause}")]
    #[non_exhaustive]
    Measurement { what: String, cause: String },
    /// The settings are invalid, as when a count is 0 or two games have the same name.
    #[error("{problem}")]
    #[non_exhaustive]
    Settings { problem: String, help: &'static str },
    /// A folder holds no sweep in a format that this release can read.
    #[error("{} holds no run of bench that this release can read", path.display())]
    #[non_exhaustive]
    NoRuns { path: PathBuf },
}

impl Error {
    pub(crate) fn measuring(what: impl ToString, cause: impl ToString) -> Self {
        Self::Measurement { what: what.to_string(), cause: cause.to_string() }
    }

    /// Returns what the user can do about the error, if there is any advice.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Swarm(error) => error.help(),
            Self::Verify(error) => error.help(),
            Self::Store(error) => error.help(),
            Self::Blas(error) => error.help(),
            Self::Measurement { .. } => Some("check the GPU with `swarmboy doctor`".into()),
            Self::Settings { help, .. } => Some((*help).into()),
            Self::NoRuns { .. } => Some(
                "give the store that a sweep was published to, or one run's folder in it".into(),
            ),
        }
    }

    /// Returns whether the error was caused by the caller's input, and not by the computer.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Swarm(error) => error.is_bad_input(),
            Self::Verify(error) => error.is_bad_input(),
            Self::Store(error) => error.is_bad_input(),
            Self::Blas(error) => error.is_bad_input(),
            Self::Measurement { .. } => false,
            Self::Settings { .. } | Self::NoRuns { .. } => true,
        }
    }
}

impl From<swarmboy::driver::Error> for Error {
    fn from(error: swarmboy::driver::Error) -> Self {
        Self::Swarm(error.into())
    }
}
