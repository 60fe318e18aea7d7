//! Why a GPU cannot be probed.

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error. Its message says what happened, and [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error(transparent)]
    Driver(#[from] swarmboy_driver::Error),
    #[error("NVML cannot be used: {cause}")]
    #[non_exhaustive]
    Nvml { cause: String },
    #[error("the GPU is lost: it has fallen off the bus or been reset")]
    GpuLost,
    #[error("that is not an env.json: {problem}")]
    #[non_exhaustive]
    NotALock { problem: String },
}

impl Error {
    /// Whether the cause lies in what the caller gave, and not in the computer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::NotALock { .. })
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Driver(error) => error.help(),
            Self::Nvml { .. } => Some("install NVIDIA's driver, which includes NVML; in a container, give it the utility capability".into()),
            Self::NotALock { .. } => Some("give a file written by `swarmboy env`".into()),
            Self::GpuLost => Some("restart the computer, then check the card's power and cooling".into()),
        }
    }
}
