//! Owned device memory, and what it has in common with views.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::{CudaDevice, CudaView, CudaViewMut, DeviceRepr, DriverError, Result};
use crate::slice::Region;
use crate::{DeviceBuffer, DeviceSliceMut};

/// An array on a GPU. It is freed in the order of its device's stream.
///
/// No view can outlive it:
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
    /// What kernels are given. Copies do not rely on it, since safe code can change it.
    address: u64,
    device: Arc<CudaDevice>,
    element: PhantomData<T>,
}

/// Something with a length on a GPU.
pub trait DeviceSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Their size.
    fn num_bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A slice or a view that can be read. The trait is sealed.
pub trait DevicePtr<T>: DeviceSlice<T> + sealed::Elements<T> {
    /// Its device address.
    fn device_ptr(&self) -> &u64;
}

/// A slice or a view that can be written. The trait is sealed.
pub trait DevicePtrMut<T>: DeviceSlice<T> + sealed::ElementsMut<T> {
    /// Its device address.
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
    /// `buffer` must have room for `len` elements, and be aligned for them.
    pub(super) fn new(buffer: DeviceBuffer<u8>, len: usize, device: Arc<CudaDevice>) -> Self {
        Self { address: buffer.device_ptr(), buffer, len, device, element: PhantomData }
    }

    /// Follows the queuing of its first contents. A pool keeps other streams from reading it before
    /// that is done, and without one the host must wait.
    pub(super) fn filled(self) -> Result<Self> {
        if self.buffer.loan().is_none() {
            self.device.synchronize()?;
        }
        Ok(self)
    }

    /// The device that it is on.
    pub fn device(&self) -> Arc<CudaDevice> {
        self.device.clone()
    }

    /// Borrows a range for reading. It panics if that is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> CudaView<'_, T> {
        CudaView::new(self.as_device_slice()).slice(range)
    }

    /// Borrows a range for reading, unless it is out of bounds.
    pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Option<CudaView<'_, T>> {
        CudaView::new(self.as_device_slice()).try_slice(range)
    }

    /// Borrows a range for writing. It panics if that is out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
        CudaViewMut::of(self.as_device_slice_mut(), range).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Borrows a range for writing, unless it is out of bounds.
    pub fn try_slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<CudaViewMut<'_, T>> {
        CudaViewMut::of(self.as_device_slice_mut(), range).ok()
    }

    /// Borrows `..mid` and `mid..` for writing. It panics if `mid` is beyond the end.
    pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
        CudaViewMut::halves(self.as_device_slice_mut(), mid)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Borrows `..mid` and `mid..` for writing, unless `mid` is beyond the end.
    pub fn try_split_at_mut(
        &mut self,
        mid: usize,
    ) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
        CudaViewMut::halves(self.as_device_slice_mut(), mid).ok()
    }

    /// Borrows it for this crate's own API. cudarc has no such method.
    pub fn as_device_slice(&self) -> crate::DeviceSlice<'_, T> {
        crate::DeviceSlice::new(Region { len: self.len, ..self.buffer.region }, self.buffer.loan())
    }

    /// Borrows it for this crate's own API. cudarc has no such method.
    pub fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(Region { len: self.len, ..self.buffer.region }, self.buffer.loan())
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// Queues making a copy on the same device.
    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: it is filled before it can be read.
        let mut copy = unsafe { self.device.alloc(self.len)? };
        self.device.dtod_copy(self, &mut copy)?;
        copy.filled()
    }
}

impl<T: DeviceRepr> Clone for CudaSlice<T> {
    /// It panics where [`Self::try_clone`] fails.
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
        // SAFETY: as an argument it is a device address, and it cannot be an element.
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
