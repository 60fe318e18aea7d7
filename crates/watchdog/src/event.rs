//! What a watchdog tells its subscribers.

use std::fmt;

/// A change in a GPU's condition, which a watchdog sends to its subscribers. A condition is
/// reported once when it begins, and again only if it ends and returns.
///
/// A `fill` or a `limit` is a fraction of the GPU's memory, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a fill or a limit is a share of the memory, from 0 to 1")]
pub enum Event {
    /// The GPU's memory has passed the backoff limit, so the release hooks are called and the pools
    /// are trimmed.
    #[non_exhaustive]
    Backoff { fill: f64, limit: f64, total_bytes: u64 },
    /// The GPU's memory has fallen below the backoff limit by the hysteresis.
    #[non_exhaustive]
    BackoffEnded { fill: f64 },
    /// The GPU's memory has passed the guard, so every allocation is refused.
    #[non_exhaustive]
    GuardClosed { fill: f64, limit: f64 },
    /// The GPU's memory has fallen below the guard by the hysteresis, so allocations are allowed
    /// again.
    #[non_exhaustive]
    GuardOpened { fill: f64 },
    /// The GPU's temperature has risen above 85 C.
    #[non_exhaustive]
    Hot { celsius: u32 },
    /// The GPU was hot, and has cooled to 80 C or less.
    #[non_exhaustive]
    Cooled { celsius: u32 },
    /// Heat or a hardware brake has begun to slow the GPU.
    Throttled,
    /// The GPU no longer answers: it has fallen off the bus or been reset.
    GpuLost,
}

impl Event {
    /// Returns whether the event is the start of a problem.
    pub(crate) fn is_warning(self) -> bool {
        !matches!(self, Self::BackoffEnded { .. } | Self::GuardOpened { .. } | Self::Cooled { .. })
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        match *self {
            Self::Backoff { fill, limit, total_bytes } => {
                write!(
                    f,
                    "VRAM is at {} of {} MiB, above {}: backing off",
                    percent(fill),
                    total_bytes >> 20,
                    percent(limit)
                )
            }
            Self::GuardClosed { fill, limit } => {
                write!(
                    f,
                    "VRAM is at {}, above the guard of {}: refusing allocations",
                    percent(fill),
                    percent(limit)
                )
            }
            Self::BackoffEnded { fill } => {
                write!(f, "VRAM is down to {}: the backoff has ended", percent(fill))
            }
            Self::GuardOpened { fill } => {
                write!(f, "VRAM is down to {}: allocations are allowed", percent(fill))
            }
            Self::Hot { celsius } => write!(f, "the GPU is hot: {celsius} C"),
            Self::Cooled { celsius } => write!(f, "the GPU has cooled to {celsius} C"),
            Self::Throttled => write!(f, "the GPU is throttled by heat or by a hardware brake"),
            Self::GpuLost => write!(f, "the GPU is lost"),
        }
    }
}
