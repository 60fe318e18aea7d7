//! Borrowed parts of a slice.

use std::ops::RangeBounds;

use super::slice::sealed;
use super::{DevicePtr, DevicePtrMut, DeviceSlice};
use crate::DeviceSliceMut;

/// Part of a [`CudaSlice`](super::CudaSlice), borrowed for reading.
#[derive(Debug)]
pub struct CudaView<'a, T>(crate::DeviceSlice<'a, T>);

/// Part of a [`CudaSlice`](super::CudaSlice), borrowed for writing.
#[derive(Debug)]
pub struct CudaViewMut<'a, T> {
    elements: DeviceSliceMut<'a, T>,
    /// The device address that kernels are given. Copies do not rely on it, since safe code can
    /// change it through `device_ptr_mut`.
    address: u64,
}

impl<'a, T> CudaView<'a, T> {
    pub(super) fn new(elements: crate::DeviceSlice<'a, T>) -> Self {
        Self(elements)
    }

    /// Borrows a range of the view's elements for reading. Panics if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range).unwrap_or_else(|error| panic!("{error}")))
    }

    /// Borrows a range of the view's elements for reading, or returns `None` if the range is out of
    /// bounds.
    pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Option<Self> {
        self.0.slice(range).ok().map(Self)
    }
}

impl<'a, T> CudaViewMut<'a, T> {
    fn new(elements: DeviceSliceMut<'a, T>) -> Self {
        Self { address: elements.device_ptr(), elements }
    }

    pub(super) fn of(
        all: DeviceSliceMut<'a, T>,
        range: impl RangeBounds<usize>,
    ) -> crate::Result<Self> {
        Ok(Self::new(DeviceSliceMut::new(all.region.part::<T>(range)?, all.pool_allocation())))
    }

    pub(super) fn halves(all: DeviceSliceMut<'a, T>, mid: usize) -> crate::Result<(Self, Self)> {
        all.split_at(mid).map(|(front, back)| (Self::new(front), Self::new(back)))
    }

    /// Borrows a range of this device view's elements for reading. Panics if the range is out of
    /// bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> CudaView<'_, T> {
        CudaView(self.elements.as_slice()).slice(range)
    }

    /// Borrows a range of this device view's elements for reading, or returns `None` if the range
    /// is out of bounds.
    pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Option<CudaView<'_, T>> {
        CudaView(self.elements.as_slice()).try_slice(range)
    }

    /// Borrows a range of this device view's elements for writing. Panics if the range is out of
    /// bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
        CudaViewMut::of(self.elements.as_mut_slice(), range)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Borrows a range of this device view's elements for writing, or returns `None` if the range
    /// is out of bounds.
    pub fn try_slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<CudaViewMut<'_, T>> {
        CudaViewMut::of(self.elements.as_mut_slice(), range).ok()
    }

    /// Splits this view of device memory into two writable views, of `..mid` and `mid..`. Panics if
    /// `mid` is beyond the end.
    pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
        CudaViewMut::halves(self.elements.as_mut_slice(), mid)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Splits this view of device memory into two writable views, of `..mid` and `mid..`, or
    /// returns `None` if `mid` is beyond the end.
    pub fn try_split_at_mut(
        &mut self,
        mid: usize,
    ) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
        CudaViewMut::halves(self.elements.as_mut_slice(), mid).ok()
    }
}

impl<T> DeviceSlice<T> for CudaView<'_, T> {
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl<T> DeviceSlice<T> for CudaViewMut<'_, T> {
    fn len(&self) -> usize {
        self.elements.len()
    }
}

impl<T> DevicePtr<T> for CudaView<'_, T> {
    fn device_ptr(&self) -> &u64 {
        &self.0.region.address
    }
}

impl<T> DevicePtr<T> for CudaViewMut<'_, T> {
    fn device_ptr(&self) -> &u64 {
        &self.address
    }
}

impl<T> DevicePtrMut<T> for CudaViewMut<'_, T> {
    fn device_ptr_mut(&mut self) -> &mut u64 {
        &mut self.address
    }
}

impl<T> sealed::Elements<T> for CudaView<'_, T> {
    fn elements(&self) -> crate::DeviceSlice<'_, T> {
        self.0
    }
}

impl<T> sealed::Elements<T> for CudaViewMut<'_, T> {
    fn elements(&self) -> crate::DeviceSlice<'_, T> {
        self.elements.as_slice()
    }
}

impl<T> sealed::ElementsMut<T> for CudaViewMut<'_, T> {
    fn elements_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.elements.as_mut_slice()
    }
}
