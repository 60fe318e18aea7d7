//! The library's errors as Python's ordinary exceptions.

use std::fmt::Display;
use std::io;

use pyo3::exceptions::{
    PyIndexError, PyKeyError, PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError,
    PyValueError,
};
use pyo3::prelude::*;
use swarmboy::Error;
use swarmboy_gym::Error as GymError;

/// A Python exception. This wrapper lets `?` raise the library's errors, which are foreign to this
/// crate and to PyO3.
pub struct Raised(PyErr);

pub type Result<T> = std::result::Result<T, Raised>;

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self::of_swarm(&error, message(&error, error.help()))
    }
}

impl From<GymError> for Raised {
    fn from(error: GymError) -> Self {
        let (message, mut cause) = (message(&error, error.help()), &error);
        while let GymError::At { cause: inner, .. } = cause {
            cause = inner;
        }
        match cause {
            // An unknown name in a file is a wrong value, not a failed lookup by the caller.
            GymError::Swarm(Error::NoSuchSymbol { .. }) => Self(PyValueError::new_err(message)),
            GymError::Swarm(cause) => Self::of_swarm(cause, message),
            GymError::Download { .. } => Self(PyOSError::new_err(message)),
            _ => Self(PyValueError::new_err(message)),
        }
    }
}

impl From<swarmboy_workbench::Error> for Raised {
    fn from(error: swarmboy_workbench::Error) -> Self {
        match error {
            swarmboy_workbench::Error::Game(error) => error.into(),
            _ => Self(PyOSError::new_err(message(&error, error.help()))),
        }
    }
}

fn message(error: &impl Display, help: Option<String>) -> String {
    help.map_or_else(|| error.to_string(), |help| format!("{error}; {help}"))
}

impl Raised {
    fn of_swarm(error: &Error, message: String) -> Self {
        Self(match error {
            Error::Read { cause, .. } | Error::Write { cause, .. } => {
                io::Error::new(cause.kind(), message).into()
            }
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::NoSuchEnv { .. } | Error::NoSuchSlot { .. } => PyIndexError::new_err(message),
            Error::NoSuchSymbol { .. } => PyKeyError::new_err(message),
            Error::TooManyEnvs { .. } | Error::NoRoom { .. } => PyMemoryError::new_err(message),
            Error::Gpu(error) if error.is_out_of_memory() => PyMemoryError::new_err(message),
            _ if error.is_bad_input() => PyValueError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

impl From<swarmboy::driver::Error> for Raised {
    fn from(error: swarmboy::driver::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raised> for PyErr {
    fn from(Raised(error): Raised) -> Self {
        error
    }
}
