//! What the watchdog refuses, and what can go wrong in it.

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error. Its message says what happened, and [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error(
        "{} MiB are needed, and the VRAM guard leaves {} MiB on {gpu} ({:.0}% of {} MiB)",
        requested_bytes.div_ceil(1 << 20), available_bytes >> 20, 100.0 * guard, total_bytes >> 20
    )]
    #[non_exhaustive]
    Refused {
        gpu: String,
        requested_bytes: u64,
        available_bytes: u64,
        total_bytes: u64,
        guard: f64,
    },
    #[error("the VRAM {name} is {value}, which is out of range")]
    #[non_exhaustive]
    Limit { name: &'static str, value: f64 },
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen { address: std::net::SocketAddr, cause: String },
    #[error(transparent)]
    Probe(#[from] swarmboy_probe::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::Refused { .. } => "allocate less, free some VRAM, or raise the guard".into(),
            Self::Limit { .. } => {
                "give a share of the memory, above 0 and at most 1, such as 0.9".into()
            }
            Self::Listen { .. } => "choose another port, or an address of this computer".into(),
            Self::Probe(error) => return error.help(),
        })
    }

    /// Whether the cause lies in what the caller gave, and not in the computer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Limit { .. })
    }
}
