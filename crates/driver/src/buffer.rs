//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::pool::Loan;
use crate::slice::Region;
use crate::{DeviceSlice, DeviceSliceMut, Result, sys};

/// An array in a device's memory, made by a [`Device`](crate::Device) or a [`Pool`](crate::Pool).
///
/// Dropping one that a device made first waits for all work queued on the device, since any of that
/// may use it. In a hot loop, keep buffers or take them from a pool.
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

pub(crate) enum Memory {
    Plain(sys::DeviceMemory),
    Pooled(Loan),
}

impl<T> DeviceBuffer<T> {
    /// `memory` must have room for `len` elements.
    pub(crate) fn new(memory: Memory, ordinal: u32, len: usize) -> Self {
        let address = match &memory {
            Memory::Plain(memory) => memory.address(),
            Memory::Pooled(loan) => loan.address,
        };
        Self { region: Region { address, len, ordinal }, memory, element: PhantomData }
    }

    pub(crate) fn loan(&self) -> Option<&Loan> {
        match &self.memory {
            Memory::Plain(_) => None,
            Memory::Pooled(loan) => Some(loan),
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
        DeviceSlice::new(self.region, self.loan())
    }

    /// Borrows all of it for writing.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.region, self.loan())
    }

    /// Borrows a range of elements for reading.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range of elements for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        Ok(DeviceSliceMut::new(self.region.part::<T>(range)?, self.loan()))
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceBuffer").field(&self.region).finish()
    }
}
