//! Launching kernels.

use std::ffi::c_void;

use super::slice::Span;
use super::slice::sealed::Spans;
use super::sys::CUevent_flags;
use super::{
    CudaEvent, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceRepr,
    LaunchConfig, Result, Wrap,
};

/// A launch whose arguments are being added with [`PushKernelArg::arg`].
#[derive(Debug)]
pub struct LaunchArgs<'a> {
    stream: &'a CudaStream,
    function: &'a CudaFunction,
    arguments: Vec<Argument<'a>>,
    is_timed: bool,
}

#[derive(Debug)]
enum Argument<'a> {
    Value(*const c_void),
    Memory(Span<'a>),
}

impl CudaStream {
    /// Begins a launch of a kernel on this stream.
    pub fn launch_builder<'a>(&'a self, func: &'a CudaFunction) -> LaunchArgs<'a> {
        LaunchArgs { stream: self, function: func, arguments: Vec::new(), is_timed: false }
    }
}

/// A launch that takes a `T` as its next argument: a reference to a value, a slice or a view.
///
/// # Safety
///
/// An implementation must give the kernel the bytes of the value, or the address of the memory.
pub unsafe trait PushKernelArg<T> {
    /// Adds the next argument.
    fn arg(&mut self, arg: T) -> &mut Self;
}

// SAFETY: the value stays borrowed for as long as the launch, which is given its address.
unsafe impl<'a, 'b: 'a, T: DeviceRepr> PushKernelArg<&'b T> for LaunchArgs<'a> {
    fn arg(&mut self, arg: &'b T) -> &mut Self {
        self.arguments.push(Argument::Value(arg.as_kernel_param()));
        self
    }
}

macro_rules! memory_arguments {
    ($($borrow:ty),*) => {$(
        // SAFETY: the memory stays borrowed for as long as the launch, which is given its address.
        unsafe impl<'a, 'b: 'a, T> PushKernelArg<$borrow> for LaunchArgs<'a> {
            fn arg(&mut self, arg: $borrow) -> &mut Self {
                self.arguments.push(Argument::Memory(Spans::span(&*arg)));
                self
            }
        }
    )*};
}

memory_arguments!(
    &'b CudaSlice<T>,
    &'b mut CudaSlice<T>,
    &'b CudaView<'_, T>,
    &'b mut CudaViewMut<'_, T>
);

impl LaunchArgs<'_> {
    /// Makes [`Self::launch`] return an event before the kernel and one after it.
    pub fn record_kernel_launch(&mut self, _flags: CUevent_flags) -> &mut Self {
        self.is_timed = true;
        self
    }

    /// Queues the kernel, after the last use of each slice and view among its arguments.
    ///
    /// # Safety
    ///
    /// The arguments must match the kernel's parameters in number, order and layout. The kernel must stay within
    /// the memory that it is given, and write only valid elements.
    pub unsafe fn launch(&mut self, cfg: LaunchConfig) -> Result<Option<(CudaEvent, CudaEvent)>> {
        let (mut parameters, mut uses) = (Vec::new(), Vec::new());
        for argument in &self.arguments {
            parameters.push(match argument {
                Argument::Value(address) => *address,
                Argument::Memory(span) => {
                    uses.push(span.lend(self.stream)?);
                    (&raw const span.region.address).cast()
                }
            });
        }
        let mark = || self.is_timed.then(|| self.stream.record_event(None)).transpose();
        let (start, grid, block) = (mark()?, cfg.grid_dim.into(), cfg.block_dim.into());
        let config = crate::LaunchConfig { grid, block, shared_bytes: cfg.shared_mem_bytes };
        // SAFETY: `parameters` holds the address of each argument, which is still borrowed. By this function's
        // contract they match the kernel's parameters, and the kernel stays within their memory.
        unsafe { self.stream.stream.launch_raw(&self.function.0, config, &parameters).wrap()? };
        Ok(start.zip(mark()?))
    }
}
