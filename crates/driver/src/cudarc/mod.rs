//! The `CudaDevice` and `CudaSlice` API of cudarc 0.13.9, implemented on this crate's own API.
//!
//! To port a program, import this module in place of the cudarc crate:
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
//! // SAFETY: the kernel takes an `int*` and an `int`, and writes only `len` numbers, which is the
//! // slice's length.
//! unsafe { count.launch(LaunchConfig::for_num_elems(3), (&mut numbers, 3))? };
//! assert_eq!(device.sync_reclaim(numbers)?, [0, 1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/embedding.md` lists what is covered and what is not.

pub mod driver;
pub mod nvrtc;

/// Declares an error type that wraps this crate's. The driver's and NVRTC's are distinct types,
/// since a program may implement `From` for both.
macro_rules! wrapped_error {
    ($(#[$doc:meta])* $name:ident $(, #[$from:ident])?) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, thiserror::Error)]
        #[error(transparent)]
        pub struct $name($(#[$from])? pub crate::Error);

        /// Prints the message and the remedy, since `main` and `unwrap` show an error with `Debug`.
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{self}")?;
                match self.0.help() {
                    Some(help) => write!(f, "\nhelp: {help}"),
                    None => Ok(()),
                }
            }
        }
    };
}
pub(crate) use wrapped_error;
