//! What a watchdog tells its subscribers.

use std::fmt;

/// A change in a GPU's condition. Each comes once, and again only after it has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a fill or a limit is a share of the memory, from 0 to 1")]
pub enum Event {
    /// The memory has passed the backoff limit, and the release hooks are called.
    #[non_exhaustive]
    Backoff { fill: f64, limit: f64, total_bytes: u64 },
    /// It is back under that limit by the hysteresis.
    #[non_exhaustive]
    BackoffEnded { fill: f64 },
    /// The memory has passed the guard, so every allocation is refused.
    #[non_exhaustive]
    GuardClosed { fill: f64, limit: f64 },
    /// It is back under the guard by the hysteresis.
    #[non_exhaustive]
    GuardOpened { fill: f64 },
    /// The GPU is above 85 C.
    #[non_exhaustive]
    Hot { celsius: u32 },
    /// It is back at 80 C.
    #[non_exhaustive]
    Cooled { celsius: u32 },
    /// Heat or a hardware brake has begun to slow it.
    Throttled,
    /// It no longer answers.
    GpuLost,
}

impl Event {
    /// Whether it is the start of a problem.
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
