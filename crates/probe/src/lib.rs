//! What GPU and software a computer has.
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

mod environment;
mod error;
mod gpu;
mod host;

pub use environment::{Environment, Provenance};
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use host::now_utc;
