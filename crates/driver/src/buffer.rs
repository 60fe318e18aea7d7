//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::pool::PoolAllocation;
use crate::slice::Region;
use crate::{DeviceSlice, DeviceSliceMut, Result, sys};

/// An array in a device's memory, made by a [`Device`](crate::Device) or a [`Pool`](crate::Pool).
///
/// Dropping a buffer that a `Device` allocated blocks until all work queued on the device is done,
/// since any of that work may use the buffer. In a hot loop, keep buffers or take them from a pool.
///
/// A buffer that has been dropped cannot be used:
///
/// ```compile_fail,E0382
/// # fn example(device: &swarmboy_driver::Device) -> swarmboy_driver::Result<()> {
/// let stream = device.stream()?;
/// let mut buffer = device.pool()?.alloc_async::<u8>(&stream, 4)?;
/// drop(buffer);
/// stream.zero_async(buffer.as_mut_slice())
/// # }
/// ```
pub struct DeviceBuffer<T> {
    memory: Memory,
    pub(crate) region: Region,
    element: PhantomData<T>,
}

/// The allocation behind a [`DeviceBuffer`], which is freed on drop.
pub(crate) enum Memory {
    Plain(sys::DeviceMemory),
    Pooled(PoolAllocation),
}

impl<T> DeviceBuffer<T> {
    /// Wraps `memory`, which must have room for `len` elements, on the device `ordinal`.
    pub(crate) fn new(memory: Memory, ordinal: u32, len: usize) -> Self {
        let address = match &memory {
            Memory::Plain(memory) => memory.address(),
            Memory::Pooled(pooled) => pooled.address,
        };
        Self { region: Region { address, len, ordinal }, memory, element: PhantomData }
    }

    pub(crate) fn pool_allocation(&self) -> Option<&PoolAllocation> {
        match &self.memory {
            Memory::Plain(_) => None,
            Memory::Pooled(pooled) => Some(pooled),
        }
    }

    /// Returns the number of elements in the buffer.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Returns whether the buffer has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the device address of the first element: a multiple of 256, or zero if the buffer
    /// takes no bytes.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// Borrows the whole device buffer as a slice for reading.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.region, self.pool_allocation())
    }

    /// Borrows the whole device buffer as a slice for writing.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.region, self.pool_allocation())
    }

    /// Borrows a range of the device buffer's elements for reading. Fails if the range is out of
    /// bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range of the device buffer's elements for writing. Fails if the range is out of
    /// bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        Ok(DeviceSliceMut::new(self.region.part::<T>(range)?, self.pool_allocation()))
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceBuffer").field(&self.region).finish()
    }
}
