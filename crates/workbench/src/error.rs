//! What can go wrong, and what to do about it.

use std::io;

/// A result whose error is this crate's.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// An error of this crate. Its message says what happened, and [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// The emulator or the game file refused something, or failed.
    #[error(transparent)]
    Game(#[from] swarmboy_gym::Error),
    /// A scan failed, or an archive could not be read.
    #[error(transparent)]
    Explore(#[from] swarmboy_explore::Error),
    /// The server could not be started.
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    /// What was asked for cannot be done.
    #[error("{problem}")]
    Refused { problem: String, remedy: &'static str },
}

impl Error {
    /// Returns what the user can do about the error, if there is anything to add to its message.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Game(error) => error.help(),
            Self::Explore(error) => error.help(),
            Self::Listen { .. } => Some("choose another port, or 0 for any that is free".into()),
            Self::Refused { remedy, .. } => (!remedy.is_empty()).then(|| remedy.to_string()),
        }
    }

    /// Returns whether the error was caused by the user's input, rather than by the computer.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Game(error) => error.is_bad_input(),
            Self::Explore(error) => error.is_bad_input(),
            Self::Listen { .. } => false,
            Self::Refused { .. } => true,
        }
    }

    pub(crate) fn refused(problem: impl Into<String>, remedy: &'static str) -> Self {
        Self::Refused { problem: problem.into(), remedy }
    }

    /// Returns the message with its remedy, for a page that shows it beside the control at fault. A line
    /// of the game file would mean nothing there, and is left out.
    pub(crate) fn for_page(&self) -> String {
        let message = match self {
            Self::Game(swarmboy_gym::Error::At { cause, .. }) => cause.to_string(),
            other => other.to_string(),
        };
        self.help().into_iter().fold(message, |message, help| format!("{message}; {help}"))
    }
}

impl From<swarmboy::Error> for Error {
    fn from(error: swarmboy::Error) -> Self {
        Self::Game(error.into())
    }
}
