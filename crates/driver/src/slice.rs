//! Borrowed views of device memory.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use crate::pool::Loan;
use crate::{Device, Error, Result};

/// A run of elements within one allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub address: u64,
    pub len: usize,
    /// The device that it is on.
    pub ordinal: u32,
}

impl Region {
    /// The part that `range` selects, the elements being `T`.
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
/// It cannot outlive the buffer:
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
    loan: Option<&'a Loan>,
    borrow: PhantomData<&'a [T]>,
}

impl<T> Clone for DeviceSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DeviceSlice<'_, T> {}

impl<'a, T> DeviceSlice<'a, T> {
    pub(crate) fn new(region: Region, loan: Option<&'a Loan>) -> Self {
        Self { region, loan, borrow: PhantomData }
    }

    /// Borrows `len` elements that another library owns.
    ///
    /// # Safety
    ///
    /// They must lie at `address` on `device`, aligned for `T`, and stay allocated until all the
    /// work that is queued with the slice has run.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, len: usize) -> Self {
        Self::new(Region { address, len, ordinal: device.ordinal() }, None)
    }

    pub(crate) fn loan(&self) -> Option<&'a Loan> {
        self.loan
    }

    /// The same memory as bytes.
    pub fn as_bytes(&self) -> DeviceSlice<'a, u8>
    where
        T: Pod,
    {
        DeviceSlice::new(Region { len: self.len() * size_of::<T>(), ..self.region }, self.loan)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the first element.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// A range of its elements.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.region.part::<T>(range)?, self.loan))
    }
}

/// Part of a [`DeviceBuffer`](crate::DeviceBuffer), borrowed for writing.
///
/// Nothing else can use the buffer meanwhile:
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
    loan: Option<&'a Loan>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> DeviceSliceMut<'a, T> {
    pub(crate) fn new(region: Region, loan: Option<&'a Loan>) -> Self {
        Self { region, loan, borrow: PhantomData }
    }

    /// Borrows `len` elements that another library owns.
    ///
    /// # Safety
    ///
    /// As for [`DeviceSlice::from_raw_parts`], and no other slice may overlap them.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, len: usize) -> Self {
        Self::new(Region { address, len, ordinal: device.ordinal() }, None)
    }

    pub(crate) fn loan(&self) -> Option<&'a Loan> {
        self.loan
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the first element.
    pub fn device_ptr(&self) -> u64 {
        self.region.address
    }

    /// Borrows all of it for reading.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.region, self.loan)
    }

    /// Borrows all of it for writing, so that it can be passed to a call and then used again.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.region, self.loan)
    }

    /// Borrows a range of elements for reading.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range of elements for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        Ok(DeviceSliceMut::new(self.region.part::<T>(range)?, self.loan))
    }

    /// Splits it into `..middle` and `middle..`, as a copy within one buffer needs.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        let front = self.region.part::<T>(..middle)?;
        let back = self.region.part::<T>(middle..)?;
        Ok((Self::new(front, self.loan), Self::new(back, self.loan)))
    }
}
