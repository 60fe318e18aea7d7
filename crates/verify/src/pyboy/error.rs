//! The ways in which PyBoy fails to answer.

use std::path::PathBuf;
use std::time::Duration;

use super::PyBoy;

/// An error that says why PyBoy could not be started, or gave no usable answer to a request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum PyBoyError {
    /// The Python interpreter could not be started.
    #[error("cannot start Python as {}: {cause}", python.display())]
    #[non_exhaustive]
    NoPython { python: PathBuf, cause: std::io::Error },
    /// The Python interpreter started, but could not import PyBoy.
    #[error("{} cannot import PyBoy: {message}", python.display())]
    #[non_exhaustive]
    Missing { python: PathBuf, message: String },
    /// The installed PyBoy is not version [`PyBoy::VERSION`].
    #[error("{} has PyBoy {found}, and the reference is {}", python.display(), PyBoy::VERSION)]
    #[non_exhaustive]
    WrongVersion { python: PathBuf, found: String },
    /// PyBoy answered a request with an exception or a malformed reply.
    #[error("PyBoy failed at `{request}`: {message}")]
    #[non_exhaustive]
    Failed { request: &'static str, message: String },
    /// The PyBoy process ended before it answered a request.
    #[error("PyBoy crashed at `{request}` ({status}){}{last_words}", if last_words.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Crashed { request: &'static str, status: String, last_words: String },
    /// PyBoy did not answer a request before the deadline, and its process was killed.
    #[error("PyBoy hung: it did not answer `{request}` within {deadline:.1?}")]
    #[non_exhaustive]
    Hung { request: &'static str, deadline: Duration },
}

impl PyBoyError {
    pub(crate) fn help(&self) -> &'static str {
        match self {
            Self::NoPython { .. } | Self::Missing { .. } | Self::WrongVersion { .. } => {
                "run `cargo xtask pyboy` in a checkout, or `pip install pyboy==2.8.1` and name that Python in SWARMBOY_PYTHON"
            }
            Self::Failed { .. } | Self::Crashed { .. } => {
                "check that PyBoy alone runs this ROM, or use the precise backend"
            }
            Self::Hung { .. } => {
                "PyBoy hangs on an illegal opcode; if the computer is only slow, raise PyBoy's timeout"
            }
        }
    }
}
