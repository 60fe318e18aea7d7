//! Launching kernels.

use std::ffi::c_void;
use std::sync::Arc;

use super::{CudaDevice, CudaStream, DeviceRepr, Result};
use crate::{Function, Stream};

/// A loaded GPU kernel in the cudarc-style API, from [`CudaDevice::get_func`].
#[derive(Clone, Debug)]
pub struct CudaFunction {
    pub(super) function: Function,
    pub(super) device: Arc<CudaDevice>,
}

/// The shape of a kernel launch: its grid, its block size and its dynamic shared memory.
#[derive(Clone, Copy, Debug)]
pub struct LaunchConfig {
    /// The number of blocks along each axis of the grid.
    pub grid_dim: (u32, u32, u32),
    /// The number of threads along each axis of a block.
    pub block_dim: (u32, u32, u32),
    /// Each block's dynamic shared memory, in bytes.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// Describes a one-dimensional launch of at least `n` threads, in blocks of 1,024.
    pub fn for_num_elems(n: u32) -> Self {
        Self { grid_dim: (n.div_ceil(1024), 1, 1), block_dim: (1024, 1, 1), shared_mem_bytes: 0 }
    }
}

/// A kernel that can be launched with `Params`: a tuple of up to 32 [`DeviceRepr`]s, or a list of
/// their [addresses](DeviceRepr::as_kernel_param).
///
/// # Safety
///
/// An implementation must give the kernel the arguments in their order.
pub unsafe trait LaunchAsync<Params> {
    /// Queues the kernel on the device's own stream.
    ///
    /// # Safety
    ///
    /// `params` must match the kernel's parameters in number, order and layout. The kernel must
    /// stay within the memory that it is given, and write only valid elements. A slice of another
    /// [`CudaDevice`] must be kept until the kernel has run.
    unsafe fn launch(self, cfg: LaunchConfig, params: Params) -> Result<()>;

    /// Queues the kernel on a stream from [`CudaDevice::fork_default_stream`].
    ///
    /// # Safety
    ///
    /// The conditions of [`Self::launch`] apply. Also, `stream` must have waited for each slice's
    /// allocation, and the device's own stream must wait for `stream` before a slice is used there
    /// or dropped.
    unsafe fn launch_on_stream(
        self,
        stream: &CudaStream,
        cfg: LaunchConfig,
        params: Params,
    ) -> Result<()>;
}

impl CudaFunction {
    /// Returns this kernel as a [`Function`] of this crate's own API. cudarc has no such method.
    pub fn as_function(&self) -> &Function {
        &self.function
    }

    /// Queues the kernel on `stream`, given the address of each argument.
    ///
    /// # Safety
    ///
    /// `params` must point at values that match the kernel's parameters, and with which the kernel
    /// stays within the memory that it is given.
    unsafe fn launch_raw(
        &self,
        stream: &Stream,
        cfg: LaunchConfig,
        params: &[*mut c_void],
    ) -> Result<()> {
        let (grid, block) = (cfg.grid_dim.into(), cfg.block_dim.into());
        let config = crate::LaunchConfig { grid, block, shared_bytes: cfg.shared_mem_bytes };
        // SAFETY: `*mut c_void` and `*const c_void` have one layout, so the cast slice is valid. By
        // this function's contract, `params` points at arguments that match the kernel's, and with
        // which the kernel stays within its memory.
        unsafe {
            let params = std::slice::from_raw_parts(params.as_ptr().cast(), params.len());
            Ok(stream.launch_raw(&self.function, config, params)?)
        }
    }
}

/// Implements [`LaunchAsync`] for one type of parameters, given an expression for their addresses.
macro_rules! launch_with {
    ([$($Type:ident)*] $Params:ty, $params:pat => $addresses:expr) => {
        // SAFETY: each use of this macro lists the arguments' addresses in the arguments' order.
        unsafe impl<$($Type: DeviceRepr),*> LaunchAsync<$Params> for CudaFunction {
            unsafe fn launch(self, cfg: LaunchConfig, $params: $Params) -> Result<()> {
                // SAFETY: the addresses are those of the arguments, which outlive the call. By the
                // contract of `launch`, they match the kernel's parameters, and the kernel stays
                // within their memory.
                unsafe { self.launch_raw(&self.device.stream, cfg, $addresses) }
            }

            unsafe fn launch_on_stream(
                self,
                stream: &CudaStream,
                cfg: LaunchConfig,
                $params: $Params,
            ) -> Result<()> {
                // SAFETY: the addresses are those of the arguments, which outlive the call. By the
                // contract of `launch_on_stream`, they match the kernel's parameters, and the
                // kernel stays within their memory, which is allocated while it runs.
                unsafe { self.launch_raw(&stream.stream, cfg, $addresses) }
            }
        }
    };
}

macro_rules! tuples {
    () => {
        launch_with!([] (), () => &[]);
    };
    ($first:ident: $First:ident $(, $rest:ident: $Rest:ident)*) => {
        launch_with!(
            [$First $($Rest)*] ($First, $($Rest),*),
            ($first, $($rest),*) => &[$first.as_kernel_param(), $($rest.as_kernel_param()),*]
        );
        tuples!($($rest: $Rest),*);
    };
}

launch_with!([] &mut [*mut c_void], params => params);
launch_with!([] &mut Vec<*mut c_void>, params => params);
tuples!(
    a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H, i: I, j: J, k: K, l: L, m: M, n: N, o: O, p: P,
    q: Q, r: R, s: S, t: T, u: U, v: V, w: W, x: X, y: Y, z: Z, aa: Aa, bb: Bb, cc: Cc,
    dd: Dd, ee: Ee, ff: Ff
);
