//! Borrowed views of device memory.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use crate::pool::PoolAllocation;
use crate::{Device, Error, Result};

/// A run of elements within one allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub address: u64,
    pub len: usize,
    /// The ordinal of the GPU whose memory holds this region.
    pub ordinal: u32,
}

impl Region {
    /// Returns the part of this region of device memory that `range` selects, counting in elements
    /// of type `T`. Fails if the range is out of bounds.
    pub fn part<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(start),
            Bound::Excluded(&before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => Some(self.len),
        };
        match (start, end) {
            (Some(start), Some(end)) if start <= end && end <= self.len => Ok(Self {
                address: self.address + (start * size_of::<T>()) as u64,
                len: end - start,
                ordinal: self.ordinal,
            }),
            _ => Err(Error::OutOfRange {
                start: start.unwrap_or(usize::MAX),
                end: end.unwrap_or(usize::MAX),
                len: self.len,
            }),
        }
    }
}

/// Part of a [`DeviceBuffer`](crate::DeviceBuffer), borrowed for reading.
///
/// A slice cannot outlive its buffer:
///
/// ```compile_fail,E0505
/// # fn example(device: &swarmboy_driver::Device) -> swarmboy_driver::Result<()> {
/// let buffer = device.alloc_zeros::<u8>(4)?;
/// let slice = buffer.as_slice();
/// drop(buffer);
/// device.stream()?.download(slice, &mut [0; 4])
/// # }
/// ```
#[derive(Debug)]
pub struct DeviceSlice<'a, T> {
    pub(crate) region: Region,
    pool_allocation: Option<&'a PoolAllocation>,
    borrow: PhantomData<&'a [T]>,
}

impl<T> Clone for DeviceSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DeviceSlice<'_, T> {}

impl<'a, T> DeviceSlice<'a, T> {
    pub(crate) fn new(region: Region, pool_allocation: Option<&'a PoolAllocation>) -> Self {
        Self { region, pool_allocation, borrow: PhantomData }
    }

    /// Borrows for reading `len` elements of device memory that another library owns.
    ///
    /// # Safety
    ///
    /// The elements must lie at `address` on `device`, be aligned for `T`, and stay allocated until
    /// all the work that is queued with the slice has run.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, len: usize) -> Self {
        Self::new(Region { address, len, ordinal: device.ordinal() }, None)
    }

    pub(crate) fn pool_allocation(&self) -> Option<&'a PoolAllocation> {
        self.pool_allocation
    }

    /// Returns a view of the slice's memory as bytes.
    pub fn as_bytes(&self) -> DeviceSlice<'a, u8>
    where
        T: Pod,
    {
        DeviceSlice::new(
            Region { len: self.len() * size_of::<T>(), ..self.region },
            self.pool_allocation,
        )
    }

    /// Returns the number of elements in the slice.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Returns whether the slice has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the device address of the slice's first element.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// Borrows a range of the slice's elements for reading. Fails if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.region.part::<T>(range)?, self.pool_allocation))
    }
}

/// Part of a [`DeviceBuffer`](crate::DeviceBuffer), borrowed for writing.
///
/// Nothing else can use the buffer while the slice is alive:
///
/// ```compile_fail,E0502
/// # fn example(device: &swarmboy_driver::Device) -> swarmboy_driver::Result<()> {
/// let mut buffer = device.alloc_zeros::<u8>(4)?;
/// device.stream()?.copy_async(buffer.as_slice(), buffer.as_mut_slice())
/// # }
/// ```
#[derive(Debug)]
pub struct DeviceSliceMut<'a, T> {
    pub(crate) region: Region,
    pool_allocation: Option<&'a PoolAllocation>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> DeviceSliceMut<'a, T> {
    pub(crate) fn new(region: Region, pool_allocation: Option<&'a PoolAllocation>) -> Self {
        Self { region, pool_allocation, borrow: PhantomData }
    }

    /// Borrows for writing `len` elements of device memory that another library owns.
    ///
    /// # Safety
    ///
    /// The elements must lie at `address` on `device`, be aligned for `T`, and stay allocated until
    /// all the work that is queued with the slice has run. No other slice may overlap them.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, len: usize) -> Self {
        Self::new(Region { address, len, ordinal: device.ordinal() }, None)
    }

    pub(crate) fn pool_allocation(&self) -> Option<&'a PoolAllocation> {
        self.pool_allocation
    }

    /// Returns the number of elements in the slice.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Returns whether the slice has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the device address of the slice's first element.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// Borrows the whole of this writable device slice for reading only.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.region, self.pool_allocation)
    }

    /// Reborrows the whole slice for writing, so that it can be passed to a call and then used
    /// again.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.region, self.pool_allocation)
    }

    /// Borrows a range of this device slice's elements for reading. Fails if the range is out of
    /// bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range of this device slice's elements for writing. Fails if the range is out of
    /// bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        Ok(DeviceSliceMut::new(self.region.part::<T>(range)?, self.pool_allocation))
    }

    /// Splits the slice into `..middle` and `middle..`, as a copy within one buffer needs. Fails if
    /// `middle` is beyond the end.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        let front = self.region.part::<T>(..middle)?;
        let back = self.region.part::<T>(middle..)?;
        Ok((Self::new(front, self.pool_allocation), Self::new(back, self.pool_allocation)))
    }
}
