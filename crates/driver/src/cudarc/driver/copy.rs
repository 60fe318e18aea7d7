//! Allocating and copying.
//!
//! An element may have padding, so the host's side is passed as a pointer and never as bytes.

use std::sync::Arc;

use super::{CudaDevice, CudaSlice, DevicePtr, DevicePtrMut, DeviceRepr, Result, ValidAsZeroBits};
use crate::device::allocation_size;
use crate::stream::same_length;

impl CudaDevice {
    /// A slice of no elements.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>> {
        Ok(CudaSlice::new(self.pool.alloc_async(&self.stream, 0)?, 0, self.clone()))
    }

    /// Queues allocating `len` elements with unspecified contents.
    ///
    /// # Safety
    ///
    /// They must be written before they are copied to the host, unless any bytes are a valid `T`.
    pub unsafe fn alloc<T: DeviceRepr>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        assert!(!T::is_borrow(), "a reference cannot be an element of a CudaSlice");
        let buffer = self.pool.alloc_async(&self.stream, allocation_size::<T>(len)?)?;
        Ok(CudaSlice::new(buffer, len, self.clone()))
    }

    /// Queues allocating `len` elements of zeros.
    pub fn alloc_zeros<T: ValidAsZeroBits + DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: it is filled before it can be read.
        let mut slice = unsafe { self.alloc(len)? };
        self.memset_zeros(&mut slice)?;
        slice.filled()
    }

    /// Queues filling `dst` with zeros.
    pub fn memset_zeros<T: ValidAsZeroBits + DeviceRepr, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
    ) -> Result<()> {
        let (address, bytes) = self.stream.extent(dst.elements_mut().as_slice())?;
        // SAFETY: the slice holds `bytes`, and is not freed before the fill is done.
        unsafe { self.stream.raw.zero(address, bytes) }.map_err(Into::into)
    }

    /// Queues a copy within the device.
    pub fn dtod_copy<T: DeviceRepr, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        &self,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        let (from, bytes) = self.stream.extent(src.elements())?;
        let to = self.stream.address_of(dst.elements_mut().as_slice())?;
        // SAFETY: both sides hold `bytes`, the borrows keep them from overlapping, and neither is
        // freed before the copy is done.
        unsafe { self.stream.raw.copy(from, to, bytes) }.map_err(Into::into)
    }

    /// Allocates a copy of `src`. Unlike cudarc's, it waits for the copy.
    pub fn htod_copy<T: DeviceRepr>(self: &Arc<Self>, src: Vec<T>) -> Result<CudaSlice<T>> {
        self.htod_sync_copy(&src)
    }

    /// Copies `src` over `dst`. Unlike cudarc's, it waits for the copy.
    pub fn htod_copy_into<T: DeviceRepr>(&self, src: Vec<T>, dst: &mut CudaSlice<T>) -> Result<()> {
        self.htod_sync_copy_into(&src, dst)
    }

    /// Allocates a copy of `src`, and waits for it.
    pub fn htod_sync_copy<T: DeviceRepr>(self: &Arc<Self>, src: &[T]) -> Result<CudaSlice<T>> {
        // SAFETY: it is filled before it can be read.
        let mut slice = unsafe { self.alloc(src.len())? };
        self.htod_sync_copy_into(src, &mut slice)?;
        Ok(slice)
    }

    /// Copies `src` over `dst`, and waits for it.
    pub fn htod_sync_copy_into<T: DeviceRepr, Dst: DevicePtrMut<T>>(
        &self,
        src: &[T],
        dst: &mut Dst,
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        let (address, bytes) = self.stream.extent(dst.elements_mut().as_slice())?;
        // SAFETY: both sides hold `bytes`, and stay borrowed until the copy has ended.
        unsafe { self.stream.raw.upload(src.as_ptr().cast(), address, bytes)? };
        Ok(self.stream.raw.finish_host_copy()?)
    }

    /// Copies `src` to the host, after the work queued so far.
    pub fn dtoh_sync_copy<T: DeviceRepr, Src: DevicePtr<T>>(&self, src: &Src) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(src.len());
        // SAFETY: there is room for the elements, which are valid once they have been copied.
        unsafe {
            self.download(src.elements(), values.as_mut_ptr())?;
            values.set_len(src.len());
        }
        Ok(values)
    }

    /// Copies `src` over `dst`, after the work queued so far.
    pub fn dtoh_sync_copy_into<T: DeviceRepr, Src: DevicePtr<T>>(
        &self,
        src: &Src,
        dst: &mut [T],
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        // SAFETY: there is room for the elements.
        unsafe { self.download(src.elements(), dst.as_mut_ptr()) }
    }

    /// Copies `src` to the host, and frees it.
    pub fn sync_reclaim<T: DeviceRepr>(&self, src: CudaSlice<T>) -> Result<Vec<T>> {
        self.dtoh_sync_copy(&src)
    }

    /// # Safety
    ///
    /// `to` must have room for the elements, and nothing else may use it meanwhile.
    unsafe fn download<T>(&self, from: crate::DeviceSlice<'_, T>, to: *mut T) -> Result<()> {
        let (address, bytes) = self.stream.extent(from)?;
        // SAFETY: both sides hold `bytes`, and the copy ends before this returns.
        unsafe { self.stream.raw.download(address, to.cast(), bytes)? };
        Ok(self.stream.raw.finish_host_copy()?)
    }
}
