//! Owned device memory, and what it has in common with views.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::{CudaDevice, CudaView, CudaViewMut, DeviceRepr, DriverError, Result};
use crate::slice::Region;
use crate::{DeviceBuffer, DeviceSliceMut};

/// An owned array in a GPU's memory. Dropping it queues freeing the memory on its device's stream.
///
/// No view can outlive the slice:
///
/// ```compile_fail,E0505
/// # use swarmboy_driver::cudarc::driver::*;
/// # fn example(device: &std::sync::Arc<CudaDevice>) -> Result<Vec<u8>, DriverError> {
/// let bytes = device.alloc_zeros::<u8>(4)?;
/// let view = bytes.slice(1..);
/// drop(bytes);
/// device.dtoh_sync_copy(&view)
/// # }
/// ```
#[derive(Debug)]
pub struct CudaSlice<T> {
    buffer: DeviceBuffer<u8>,
    len: usize,
    /// The device address that kernels are given. Copies do not rely on it, since safe code can
    /// change it through `device_ptr_mut`.
    address: u64,
    device: Arc<CudaDevice>,
    element: PhantomData<T>,
}

/// An array in a GPU's memory that knows its length: a [`CudaSlice`] or a view of one.
pub trait DeviceSlice<T> {
    /// Returns the number of elements.
    fn len(&self) -> usize;

    /// Returns the total size of the elements, in bytes.
    fn num_bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// Returns whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A slice or a view of device memory that can be read. The trait is sealed.
pub trait DevicePtr<T>: DeviceSlice<T> + sealed::Elements<T> {
    /// Returns the device address of the first element.
    fn device_ptr(&self) -> &u64;
}

/// A slice or a view of device memory that can be written. The trait is sealed.
pub trait DevicePtrMut<T>: DeviceSlice<T> + sealed::ElementsMut<T> {
    /// Returns the device address of the first element. Changing the address affects kernel
    /// launches, but not copies.
    fn device_ptr_mut(&mut self) -> &mut u64;
}

pub(super) mod sealed {
    pub trait Elements<T> {
        fn elements(&self) -> crate::DeviceSlice<'_, T>;
    }

    pub trait ElementsMut<T> {
        fn elements_mut(&mut self) -> crate::DeviceSliceMut<'_, T>;
    }
}

impl<T> CudaSlice<T> {
    /// Wraps `buffer`, which must have room for `len` elements and be aligned for them.
    pub(super) fn new(buffer: DeviceBuffer<u8>, len: usize, device: Arc<CudaDevice>) -> Self {
        Self { address: buffer.device_ptr(), buffer, len, device, element: PhantomData }
    }

    /// Keeps other streams from reading the slice before its first contents, which have just been
    /// queued, are written. Pooled memory does that by itself, and for other memory the host waits
    /// here.
    pub(super) fn finish_initialising(self) -> Result<Self> {
        if self.buffer.pool_allocation().is_none() {
            self.device.synchronize()?;
        }
        Ok(self)
    }

    /// Returns the device that holds this slice.
    pub fn device(&self) -> Arc<CudaDevice> {
        self.device.clone()
    }

    /// Borrows a range of this device slice's elements for reading. Panics if the range is out of
    /// bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> CudaView<'_, T> {
        CudaView::new(self.as_device_slice()).slice(range)
    }

    /// Borrows a range of this device slice's elements for reading, or returns `None` if the range
    /// is out of bounds.
    pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Option<CudaView<'_, T>> {
        CudaView::new(self.as_device_slice()).try_slice(range)
    }

    /// Borrows a range of this device slice's elements for writing. Panics if the range is out of
    /// bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
        CudaViewMut::of(self.as_device_slice_mut(), range).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Borrows a range of this device slice's elements for writing, or returns `None` if the range
    /// is out of bounds.
    pub fn try_slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<CudaViewMut<'_, T>> {
        CudaViewMut::of(self.as_device_slice_mut(), range).ok()
    }

    /// Splits this device slice into two writable views, of `..mid` and `mid..`. Panics if `mid` is
    /// beyond the end.
    pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
        CudaViewMut::halves(self.as_device_slice_mut(), mid)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Splits this device slice into two writable views, of `..mid` and `mid..`, or returns `None`
    /// if `mid` is beyond the end.
    pub fn try_split_at_mut(
        &mut self,
        mid: usize,
    ) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
        CudaViewMut::halves(self.as_device_slice_mut(), mid).ok()
    }

    /// Borrows the whole slice for reading in this crate's own API. cudarc has no such method.
    pub fn as_device_slice(&self) -> crate::DeviceSlice<'_, T> {
        crate::DeviceSlice::new(
            Region { len: self.len, ..self.buffer.region },
            self.buffer.pool_allocation(),
        )
    }

    /// Borrows the whole slice for writing in this crate's own API. cudarc has no such method.
    pub fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(
            Region { len: self.len, ..self.buffer.region },
            self.buffer.pool_allocation(),
        )
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// Allocates a new slice on the same device, and queues copying this slice into it.
    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: `dtod_copy` queues filling the whole copy before it is returned, and any later
        // read is ordered after that.
        let mut copy = unsafe { self.device.alloc(self.len)? };
        self.device.dtod_copy(self, &mut copy)?;
        copy.finish_initialising()
    }
}

impl<T: DeviceRepr> Clone for CudaSlice<T> {
    /// Copies the slice on its device. Panics where [`Self::try_clone`] would fail.
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error:?}"))
    }
}

impl<T: DeviceRepr> TryFrom<CudaSlice<T>> for Vec<T> {
    type Error = DriverError;

    fn try_from(slice: CudaSlice<T>) -> Result<Self> {
        slice.device().sync_reclaim(slice)
    }
}

impl<T> DeviceSlice<T> for CudaSlice<T> {
    fn len(&self) -> usize {
        self.len
    }
}

impl<T> DevicePtr<T> for CudaSlice<T> {
    fn device_ptr(&self) -> &u64 {
        &self.address
    }
}

impl<T> DevicePtrMut<T> for CudaSlice<T> {
    fn device_ptr_mut(&mut self) -> &mut u64 {
        &mut self.address
    }
}

impl<T> sealed::Elements<T> for CudaSlice<T> {
    fn elements(&self) -> crate::DeviceSlice<'_, T> {
        self.as_device_slice()
    }
}

impl<T> sealed::ElementsMut<T> for CudaSlice<T> {
    fn elements_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.as_device_slice_mut()
    }
}

macro_rules! pointer_arguments {
    ($($borrow:ty),*) => {$(
        // SAFETY: as an argument, the reference gives the kernel a device address, which is laid
        // out as a pointer. It is never copied as an element, since `alloc` refuses a type whose
        // `is_borrow` is true.
        unsafe impl<T: DeviceRepr> DeviceRepr for $borrow {
            fn as_kernel_param(&self) -> *mut c_void {
                DevicePtr::device_ptr(&**self).as_kernel_param()
            }

            fn is_borrow() -> bool {
                true
            }
        }
    )*};
}

pointer_arguments!(&CudaSlice<T>, &mut CudaSlice<T>, &CudaView<'_, T>, &mut CudaViewMut<'_, T>);
