//! What GPU and software a computer has: readings, the environment lock and a diagnosis.
//!
//! Everything here works without a GPU: what cannot be known is absent, with the reason.
//!
//! ```
//! let environment = swarmboy_probe::Environment::capture(0);
//! match &environment.gpu_name {
//!     Some(name) => println!("{name} on {}", environment.os),
//!     None => println!("no GPU: {}", environment.errors.join("; ")),
//! }
//! ```
//!
//! NVML is opened on first use. The environment variable `SWARMBOY_NVML` names another library.

mod doctor;
mod environment;
mod error;
mod gpu;
mod host;
mod lock;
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
