//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::slice::Region;
use crate::{DeviceSlice, DeviceSliceMut, Result, sys};

/// An array in a device's memory, made by [`Device::alloc_zeros`](crate::Device::alloc_zeros) or
/// [`Device::alloc_from`](crate::Device::alloc_from).
///
/// Dropping it first waits for all work queued on the device, since any of that may use it. Keep
/// buffers across the iterations of a hot loop.
pub struct DeviceBuffer<T> {
    _memory: sys::DeviceMemory,
    pub(crate) region: Region,
    element: PhantomData<T>,
}

impl<T> DeviceBuffer<T> {
    /// `memory` must have room for `len` elements.
    pub(crate) fn new(memory: sys::DeviceMemory, ordinal: u32, len: usize) -> Self {
        Self {
            region: Region { address: memory.address(), len, ordinal },
            _memory: memory,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the first element: a multiple of 256, and zero if it takes no bytes.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// Borrows all of it for reading.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.region)
    }

    /// Borrows all of it for writing.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.region)
    }

    /// Borrows a range of elements for reading.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.region.part::<T>(range).map(DeviceSlice::new)
    }

    /// Borrows a range of elements for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        self.region.part::<T>(range).map(DeviceSliceMut::new)
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceBuffer").field(&self.region).finish()
    }
}
