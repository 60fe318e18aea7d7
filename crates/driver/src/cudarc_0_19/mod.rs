//! The `CudaContext` and `CudaStream` API of cudarc 0.19, implemented on this crate's own.
//!
//! To port a program, import this module in place of the cudarc crate:
//!
//! ```no_run
//! use swarmboy_driver::cudarc_0_19 as cudarc;
//!
//! use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
//! use cudarc::nvrtc::compile_ptx;
//!
//! let ptx = compile_ptx(r#"extern "C" __global__ void count(int* out, int len) {
//!     if (threadIdx.x < len) out[threadIdx.x] = threadIdx.x;
//! }"#)?;
//! let context = CudaContext::new(0)?;
//! let (stream, count) = (context.default_stream(), context.load_module(ptx)?.load_function("count")?);
//!
//! let mut numbers = stream.alloc_zeros::<i32>(3)?;
//! // SAFETY: the kernel takes an `int*` and an `int`, and writes only `len` numbers, which is the
//! // slice's length.
//! unsafe { stream.launch_builder(&count).arg(&mut numbers).arg(&3).launch(LaunchConfig::for_num_elems(3))? };
//! assert_eq!(stream.clone_dtoh(&numbers)?, [0, 1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/embedding.md` lists what is covered and what is not.

pub mod driver;
pub use crate::cudarc::nvrtc;
