//! Launching kernels.

use std::ffi::c_void;
use std::sync::Arc;

use super::{CudaDevice, CudaStream, DeviceRepr, Result};
use crate::{Function, Stream};

/// A kernel, from [`CudaDevice::get_func`].
#[derive(Clone, Debug)]
pub struct CudaFunction {
    pub(super) function: Function,
    pub(super) device: Arc<CudaDevice>,
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct LaunchConfig {
    /// Blocks along each axis.
    pub grid_dim: (u32, u32, u32),
    /// Threads along each axis of a block.
    pub block_dim: (u32, u32, u32),
    /// Each block's dynamic shared memory.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `n` threads, in blocks of 1,024.
    pub fn for_num_elems(n: u32) -> Self {
        Self { grid_dim: (n.div_ceil(1024), 1, 1), block_dim: (1024, 1, 1), shared_mem_bytes: 0 }
    }
}

/// Launches with a tuple of up to 32 [`DeviceRepr`]s, or with a list of their
/// [addresses](DeviceRepr::as_kernel_param).
///
/// # Safety
///
/// An implementation must give the kernel the arguments in their order.
pub unsafe trait LaunchAsync<Params> {
    /// Queues the kernel on the device's own stream.
    ///
    /// # Safety
    ///
    /// As for [`Stream::launch`]. What the kernel writes must be valid elements, and a slice of
    /// another [`CudaDevice`] must be kept until the kernel has run.
    unsafe fn launch(self, cfg: LaunchConfig, params: Params) -> Result<()>;

    /// Queues the kernel on a forked stream.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`]. The stream must have waited for each slice's allocation, and the
    /// device's own must wait for this one before a slice is used there or dropped.
    unsafe fn launch_on_stream(
        self,
        stream: &CudaStream,
        cfg: LaunchConfig,
        params: Params,
    ) -> Result<()>;
}

impl CudaFunction {
    /// The same kernel in this crate's own API. cudarc has no such method.
    pub fn as_function(&self) -> &Function {
        &self.function
    }

    /// # Safety
    ///
    /// As for [`Stream::launch_raw`].
    unsafe fn launch_raw(
        &self,
        stream: &Stream,
        cfg: LaunchConfig,
        params: &[*mut c_void],
    ) -> Result<()> {
        let (grid, block) = (cfg.grid_dim.into(), cfg.block_dim.into());
        let config = crate::LaunchConfig { grid, block, shared_bytes: cfg.shared_mem_bytes };
        // SAFETY: the two kinds of pointer have one layout, and the caller vouches for the rest.
        unsafe {
            let params = std::slice::from_raw_parts(params.as_ptr().cast(), params.len());
            Ok(stream.launch_raw(&self.function, config, params)?)
        }
    }
}

/// Implements the trait, given how to get from the parameters to their addresses.
macro_rules! launch_with {
    ([$($Type:ident)*] $Params:ty, $params:pat => $addresses:expr) => {
        // SAFETY: the addresses are in order.
        unsafe impl<$($Type: DeviceRepr),*> LaunchAsync<$Params> for CudaFunction {
            unsafe fn launch(self, cfg: LaunchConfig, $params: $Params) -> Result<()> {
                // SAFETY: the caller vouches for it.
                unsafe { self.launch_raw(&self.device.stream, cfg, $addresses) }
            }

            unsafe fn launch_on_stream(
                self,
                stream: &CudaStream,
                cfg: LaunchConfig,
                $params: $Params,
            ) -> Result<()> {
                // SAFETY: the caller vouches for it.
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
