//! The shape and the arguments of a kernel launch.

use std::ffi::c_void;
use std::ptr;

use bytemuck::NoUninit;

use crate::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Result, Stream};

/// The shape of a kernel launch: its grid, its block size and its dynamic shared memory.
///
/// ```
/// use swarmboy_driver::LaunchConfig;
///
/// let row = LaunchConfig::new(1000_u32.div_ceil(128), 128);
/// assert_eq!(row, LaunchConfig::new(1, 1).grid(8, 1, 1).block(128, 1, 1).shared_bytes(0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct LaunchConfig {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
}

impl LaunchConfig {
    /// Describes a one-dimensional launch without dynamic shared memory.
    pub const fn new(blocks: u32, threads_per_block: u32) -> Self {
        Self { grid: [blocks, 1, 1], block: [threads_per_block, 1, 1], shared_bytes: 0 }
    }

    /// Sets the number of blocks along each axis of the grid.
    pub const fn grid(self, x: u32, y: u32, z: u32) -> Self {
        Self { grid: [x, y, z], ..self }
    }

    /// Sets the number of threads along each axis of a block.
    pub const fn block(self, x: u32, y: u32, z: u32) -> Self {
        Self { block: [x, y, z], ..self }
    }

    /// Sets each block's dynamic shared memory, in bytes. More than 48 KiB needs
    /// [`Function::allow_shared_bytes`](crate::Function::allow_shared_bytes).
    pub const fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }
}

/// A wrapper that passes a `repr(C)` struct or an array to a kernel by value.
#[derive(Clone, Copy, Debug)]
pub struct ByValue<T: NoUninit>(pub T);

/// One argument of a kernel: a number, a [`ByValue`], or a slice or a reference to a buffer.
///
/// A slice or buffer becomes one pointer; pass its length separately. The trait is sealed.
pub trait KernelArg: sealed::Arg {}

/// A tuple of up to 16 [`KernelArg`]s, in the kernel's order. The trait is sealed.
pub trait KernelArgs: sealed::Args {}

impl<T: sealed::Arg> KernelArg for T {}
impl<T: sealed::Args> KernelArgs for T {}

mod sealed {
    use std::ffi::c_void;

    use crate::{Result, Stream};

    pub trait Arg {
        /// Returns the address of the parameter's bytes, which is valid while `self` is borrowed.
        /// Fails if the argument may not be used on `stream`.
        fn parameter(&self, stream: &Stream) -> Result<*const c_void>;
    }

    pub trait Args {
        /// Returns the [`Arg::parameter`] of each argument, in order.
        fn parameters(&self, stream: &Stream) -> Result<impl AsRef<[*const c_void]>>;
    }
}

impl<T: NoUninit> sealed::Arg for ByValue<T> {
    fn parameter(&self, _: &Stream) -> Result<*const c_void> {
        Ok(ptr::from_ref(&self.0).cast())
    }
}

macro_rules! number_args {
    ($($number:ty),*) => {$(
        impl sealed::Arg for $number {
            fn parameter(&self, _: &Stream) -> Result<*const c_void> {
                Ok(ptr::from_ref(self).cast())
            }
        }
    )*};
}

number_args!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

macro_rules! pointer_args {
    ($($memory:ty),* $(,)?) => {$(
        impl<T> sealed::Arg for $memory {
            fn parameter(&self, stream: &Stream) -> Result<*const c_void> {
                stream.address_of(DeviceSlice::<T>::new(self.region, self.pool_allocation()))?;
                Ok(ptr::from_ref(&self.region.address).cast())
            }
        }
    )*};
}

pointer_args!(
    &DeviceBuffer<T>,
    &mut DeviceBuffer<T>,
    DeviceSlice<'_, T>,
    &DeviceSlice<'_, T>,
    DeviceSliceMut<'_, T>,
    &mut DeviceSliceMut<'_, T>,
);

/// Implements `Args` for the tuple of the given elements, and for each shorter one.
macro_rules! tuple_args {
    () => {
        impl sealed::Args for () {
            fn parameters(&self, _: &Stream) -> Result<impl AsRef<[*const c_void]>> {
                Ok([])
            }
        }
    };
    ($first:ident: $First:ident $(, $rest:ident: $Rest:ident)*) => {
        impl<$First: KernelArg, $($Rest: KernelArg),*> sealed::Args for ($First, $($Rest),*) {
            fn parameters(&self, stream: &Stream) -> Result<impl AsRef<[*const c_void]>> {
                let ($first, $($rest),*) = self;
                Ok([$first.parameter(stream)?, $($rest.parameter(stream)?),*])
            }
        }
        tuple_args!($($rest: $Rest),*);
    };
}

tuple_args!(
    a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H, i: I, j: J, k: K, l: L, m: M, n: N, o: O, p: P
);
