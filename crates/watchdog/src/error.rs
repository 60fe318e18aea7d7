//! What the watchdog refuses, and what can go wrong in it.

/// A result whose error type defaults to this crate's [`Error`](enum@Error).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from monitoring a GPU: from the watchdog, from summarising the GPU's readings over a
/// period, or from the metrics server. The message says what happened, and [`Error::help`] says
/// what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// An allocation would take the GPU's memory past the guard, even after the release hooks ran.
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
    /// The backoff limit, the guard or the hysteresis is out of range.
    #[error("the VRAM {name} is {value}, which is out of range")]
    #[non_exhaustive]
    Limit { name: &'static str, value: f64 },
    /// The metrics server could not listen on its address.
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen { address: std::net::SocketAddr, cause: String },
    /// The GPU could not be found or read, for instance because it is lost.
    #[error(transparent)]
    Probe(#[from] swarmboy_probe::Error),
}

impl Error {
    /// Returns advice on what the user can do about the error, if there is any.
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

    /// Returns whether the error was caused by the caller's input, rather than by the computer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Limit { .. })
    }
}
