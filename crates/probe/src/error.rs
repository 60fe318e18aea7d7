//! Why a GPU cannot be probed.

/// A result whose error type defaults to this crate's [`Error`](enum@Error).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from probing a GPU or from reading an environment lock. The message says what happened,
/// and [`Error::help`] says what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// The CUDA driver could not be loaded, has no such GPU, or failed a call.
    #[error(transparent)]
    Driver(#[from] swarmboy_driver::Error),
    /// NVML, NVIDIA's management library, could not be loaded or failed a call.
    #[error("NVML cannot be used: {cause}")]
    #[non_exhaustive]
    Nvml { cause: String },
    /// NVML reports that the GPU has fallen off the bus or been reset.
    #[error("the GPU is lost: it has fallen off the bus or been reset")]
    GpuLost,
    /// The text given as an `env.json` is malformed, or is not of schema v1.
    #[error("that is not an env.json: {problem}")]
    #[non_exhaustive]
    NotALock { problem: String },
}

impl Error {
    /// Returns whether the error was caused by the caller's input, rather than by the computer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::NotALock { .. })
    }

    /// Returns advice on what the user can do about the error, if there is any.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Driver(error) => error.help(),
            Self::Nvml { .. } => Some("install NVIDIA's driver, which includes NVML; in a container, give it the utility capability".into()),
            Self::NotALock { .. } => Some("give a file written by `swarmboy env`".into()),
            Self::GpuLost => Some("restart the computer, then check the card's power and cooling".into()),
        }
    }
}
