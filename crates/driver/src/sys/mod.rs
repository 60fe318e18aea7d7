//! Untyped owners of the driver's resources: the one layer that depends on the `cuda` feature.
//!
//! Each owner holds its context, and makes it current for the length of each call and of its drop.

#[cfg(not(feature = "cuda"))]
mod absent;
#[cfg(feature = "cuda")]
mod cuda;

#[cfg(not(feature = "cuda"))]
pub use absent::*;
#[cfg(feature = "cuda")]
pub use cuda::*;

/// The alignment in bytes of the driver's allocations, on the device and on the host.
pub const ALIGNMENT: usize = 256;
