//! The `CudaDevice` and `CudaSlice` API of cudarc 0.13.9, over this crate's own.
//!
//! A program moves over by importing this module in place of that crate:
//!
//! ```no_run
//! use swarmboy_driver::cudarc;
//!
//! use cudarc::driver::{CudaDevice, LaunchAsync, LaunchConfig};
//! use cudarc::nvrtc::compile_ptx;
//!
//! let ptx = compile_ptx(r#"extern "C" __global__ void count(int* out, int len) {
//!     if (threadIdx.x < len) out[threadIdx.x] = threadIdx.x;
//! }"#)?;
//! let device = CudaDevice::new(0)?;
//! device.load_ptx(ptx, "example", &["count"])?;
//! let count = device.get_func("example", "count").expect("it has just been loaded");
//!
//! let mut numbers = device.alloc_zeros::<i32>(3)?;
//! // SAFETY: the arguments are the kernel's, and it writes three numbers.
//! unsafe { count.launch(LaunchConfig::for_num_elems(3), (&mut numbers, 3))? };
//! assert_eq!(device.sync_reclaim(numbers)?, [0, 1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/embedding.md` lists what is covered and what is not.

pub mod driver;
pub mod nvrtc;

/// Declares an error that wraps this crate's. Each is a type of its own, since programs convert
/// from both.
macro_rules! wrapped_error {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, thiserror::Error)]
        #[error(transparent)]
        pub struct $name(#[from] pub crate::Error);

        /// `main` and `unwrap` print this, so it has the remedy too.
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{self}")?;
                self.0.help().iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
            }
        }
    };
}
use wrapped_error;
