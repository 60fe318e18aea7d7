//! Guards a GPU's memory, watches its heat, and serves its metrics.
//!
//! A [`Watchdog`] samples one GPU in the background. By default, it backs off when the GPU's memory
//! is over 75% full: it warns once, calls the hooks that free memory, and trims the memory pools.
//! It refuses an allocation that would take the memory past the guard, which is 92% by default.
//!
//! ```
//! use swarmboy_watchdog::{Gpu, Limits, Watchdog};
//!
//! let Ok(gpu) = Gpu::find(0) else { return Ok(()) };
//! let watchdog = Watchdog::builder(gpu).limits(Limits::default().guard(0.9)).start()?;
//! let events = watchdog.subscribe();
//! let _hook = watchdog.on_backoff(|| println!("this is the time to drop a cache"));
//! let _buffer = watchdog.allocate(1 << 20, || "allocate here")?;
//! events.try_iter().for_each(|event| println!("{event}"));
//! # Ok::<(), swarmboy_watchdog::Error>(())
//! ```

mod baseline;
mod error;
mod event;
#[cfg(feature = "metrics")]
mod metrics;
mod policy;
#[cfg(feature = "metrics")]
mod server;
mod statistics;
mod watchdog;

pub use baseline::{Baseline, Temperature};
pub use error::{Error, Result};
pub use event::Event;
pub use policy::{Band, Limits};
pub use statistics::Summary;
pub use swarmboy_probe::{Gpu, Sample};
pub use watchdog::{Hook, Watchdog, WatchdogBuilder};
#[cfg(feature = "metrics")]
pub use {metrics::Metrics, server::MetricsServer};

// For the other crates of this workspace only.
#[doc(hidden)]
pub use swarmboy_probe::{cores, host_memory};
