//! The host's side of a copy.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{fmt, slice};

use super::order::LastUse;
use super::{CudaContext, DeviceRepr, Result, ValidAsZeroBits, Wrap};
use crate::device::allocation_size;
use crate::sys::HostMemory;

/// An array, a slice, a vector or a [`PinnedHostSlice`]. A copy of the last is only queued, and a copy of any
/// other is done when its call returns. The trait is sealed.
pub trait HostSlice<T>: sealed::Elements<T> {
    /// Returns the number of elements.
    fn len(&self) -> usize {
        self.elements().len()
    }

    /// Returns whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

pub(super) mod sealed {
    pub trait Elements<T> {
        fn elements(&self) -> *const [T];

        fn elements_mut(&mut self) -> *mut [T];

        /// Returns what orders the uses of the memory, if it is pinned.
        fn last_use(&self) -> Option<&super::LastUse> {
            None
        }
    }
}

macro_rules! pageable {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> HostSlice<T> for $type {}

        impl<$($generics)*> sealed::Elements<T> for $type {
            fn elements(&self) -> *const [T] {
                &raw const self[..]
            }

            fn elements_mut(&mut self) -> *mut [T] {
                &raw mut self[..]
            }
        }
    )*};
}

pageable!([T] [T], [T] Vec<T>, [T, const N: usize] [T; N]);

/// An array in page-locked host memory. Reading, writing or dropping it blocks until its last copy has ended.
pub struct PinnedHostSlice<T> {
    memory: ManuallyDrop<HostMemory>,
    len: usize,
    context: Arc<CudaContext>,
    last_use: LastUse,
    element: PhantomData<T>,
}

impl CudaContext {
    /// Allocates `len` elements of page-locked host memory, whose bytes are zeros.
    ///
    /// # Safety
    ///
    /// The elements must be written before they are copied from, unless zeros are a valid `T`.
    pub unsafe fn alloc_pinned<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<PinnedHostSlice<T>> {
        let last_use = LastUse::new(self)?;
        let memory = ManuallyDrop::new(
            HostMemory::zeroed(self.device.context(), allocation_size::<T>(len).wrap()?).wrap()?,
        );
        Ok(PinnedHostSlice { memory, len, context: self.clone(), last_use, element: PhantomData })
    }
}

impl<T> PinnedHostSlice<T> {
    /// Returns the context that allocated the memory.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the total size of the elements, in bytes.
    pub fn num_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T: ValidAsZeroBits> PinnedHostSlice<T> {
    /// Blocks until the last copy has ended, and borrows the elements for reading.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.last_use.synchronize()?;
        // SAFETY: the memory holds `len` aligned elements, which are zeros or copies of valid ones. The last copy
        // has ended, and one that writes takes `&mut self`.
        Ok(unsafe { slice::from_raw_parts(self.memory.as_ptr().cast(), self.len) })
    }

    /// Blocks until the last copy has ended, and borrows the elements for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.last_use.synchronize()?;
        // SAFETY: the memory holds `len` aligned elements, which are zeros or copies of valid ones. The last copy
        // has ended, and `&mut self` excludes any other.
        Ok(unsafe { slice::from_raw_parts_mut(self.memory.as_ptr().cast(), self.len) })
    }
}

impl<T> HostSlice<T> for PinnedHostSlice<T> {}

impl<T> sealed::Elements<T> for PinnedHostSlice<T> {
    fn elements(&self) -> *const [T] {
        std::ptr::slice_from_raw_parts(self.memory.as_ptr().cast(), self.len)
    }

    fn elements_mut(&mut self) -> *mut [T] {
        self.elements().cast_mut()
    }

    fn last_use(&self) -> Option<&LastUse> {
        Some(&self.last_use)
    }
}

impl<T> Drop for PinnedHostSlice<T> {
    fn drop(&mut self) {
        // If the wait fails, the device may still be copying, so the memory is leaked.
        if self.last_use.synchronize().is_ok() {
            // SAFETY: `memory` is dropped only here, and is not used after `drop` returns.
            unsafe { ManuallyDrop::drop(&mut self.memory) };
        }
    }
}

impl<T> fmt::Debug for PinnedHostSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedHostSlice").field("len", &self.len).finish_non_exhaustive()
    }
}
