//! Reports a computer's GPUs and software: live readings, the environment lock (`env.json`) and a
//! diagnosis of what is wrong.
//!
//! No GPU is required. [`Environment`], [`Lock`] and [`Diagnosis`] leave out what cannot be known,
//! and give the reason.
//!
//! ```
//! let environment = swarmboy_probe::Environment::capture(0);
//! match &environment.gpu_name {
//!     Some(name) => println!("{name} on {}", environment.os),
//!     None => println!("no GPU: {}", environment.errors.join("; ")),
//! }
//! ```
//!
//! NVML, NVIDIA's management library, is loaded on first use. Set the environment variable
//! `SWARMBOY_NVML` to load it from another path.

mod doctor;
mod environment;
mod error;
mod gpu;
mod host;
mod lock;
mod memory_limits;
mod sample;
mod surface;
mod tools;

pub use doctor::{Check, Diagnosis, Status};
pub use environment::{Environment, Provenance};
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use lock::{Drift, Lock};
pub use sample::{Memory, MemorySource, Process, Sample};
pub use surface::Surface;

// For the other crates of this workspace only.
#[doc(hidden)]
pub use host::{cores, host_memory, now_utc};
