//! Why a sweep or a report could not be made.

use std::path::PathBuf;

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
    Verify(#[from] swarmboy_verify::Error),
    #[error(transparent)]
    Store(#[from] swarmboy_artifacts::Error),
    #[error(transparent)]
    Blas(#[from] swarmboy_blas::Error),
    #[error("cannot measure {what}: {cause}")]
    #[non_exhaustive]
    Measurement { what: String, cause: String },
    #[error("{problem}")]
    #[non_exhaustive]
    Settings { problem: String, help: &'static str },
    #[error("{} holds no run of bench that this release can read", path.display())]
    #[non_exhaustive]
    NoRuns { path: PathBuf },
}

impl Error {
    pub(crate) fn measuring(what: impl ToString, cause: impl ToString) -> Self {
        Self::Measurement { what: what.to_string(), cause: cause.to_string() }
    }

    /// What the user can do about it.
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

    /// Whether the cause lies in what the caller gave, and not in the computer.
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
