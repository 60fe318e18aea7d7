//! Allocating and copying.
//!
//! An element may have padding, so the host's side is passed as a pointer and never as bytes.

use std::sync::Arc;

use super::{CudaDevice, CudaSlice, DevicePtr, DevicePtrMut, DeviceRepr, Result, ValidAsZeroBits};
use crate::device::allocation_size;
use crate::stream::same_length;

impl CudaDevice {
    /// Returns a slice of no elements, which takes no device memory.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>> {
        Ok(CudaSlice::new(self.pool.alloc_async(&self.stream, 0)?, 0, self.clone()))
    }

    /// Queues on this device's stream the allocation of a slice of `len` elements with unspecified
    /// contents.
    ///
    /// # Safety
    ///
    /// The elements must be written before they are copied to the host, unless any bytes are a
    /// valid `T`.
    pub unsafe fn alloc<T: DeviceRepr>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        assert!(!T::is_borrow(), "a reference cannot be an element of a CudaSlice");
        let buffer = self.pool.alloc_async(&self.stream, allocation_size::<T>(len)?)?;
        Ok(CudaSlice::new(buffer, len, self.clone()))
    }

    /// Queues on this device's stream the allocation of a slice of `len` zeroed elements.
    pub fn alloc_zeros<T: ValidAsZeroBits + DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: `memset_zeros` fills the slice before it is returned, and zero bytes are a valid
        // `T`, which is `ValidAsZeroBits`.
        let mut slice = unsafe { self.alloc(len)? };
        self.memset_zeros(&mut slice)?;
        slice.finish_initialising()
    }

    /// Queues work on this device's stream that fills the device memory `dst` with zeros.
    pub fn memset_zeros<T: ValidAsZeroBits + DeviceRepr, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
    ) -> Result<()> {
        let (address, bytes) = self.stream.extent(dst.elements_mut().as_slice())?;
        // SAFETY: `dst` holds `bytes`, and device memory is freed only after the work queued on it.
        unsafe { self.stream.raw.zero(address, bytes) }.map_err(Into::into)
    }

    /// Queues a copy between two slices of the device's memory. Fails if the lengths differ.
    pub fn dtod_copy<T: DeviceRepr, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        &self,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        let (from, bytes) = self.stream.extent(src.elements())?;
        let to = self.stream.address_of(dst.elements_mut().as_slice())?;
        // SAFETY: the lengths are equal, so both sides hold `bytes`. The exclusive borrow of `dst`
        // keeps them from overlapping, and device memory is freed only after the work queued on it.
        unsafe { self.stream.raw.copy(from, to, bytes) }.map_err(Into::into)
    }

    /// Allocates a copy of `src` on the device. Unlike cudarc's method, this blocks until the copy
    /// is done.
    pub fn htod_copy<T: DeviceRepr>(self: &Arc<Self>, src: Vec<T>) -> Result<CudaSlice<T>> {
        self.htod_sync_copy(&src)
    }

    /// Copies `src` from the host over `dst`. Unlike cudarc's method, this blocks until the copy is
    /// done. Fails if the lengths differ.
    pub fn htod_copy_into<T: DeviceRepr>(&self, src: Vec<T>, dst: &mut CudaSlice<T>) -> Result<()> {
        self.htod_sync_copy_into(&src, dst)
    }

    /// Allocates a copy of `src` on the device, and blocks until the copy is done.
    pub fn htod_sync_copy<T: DeviceRepr>(self: &Arc<Self>, src: &[T]) -> Result<CudaSlice<T>> {
        // SAFETY: the slice is returned only once `src` has been copied over all of it.
        let mut slice = unsafe { self.alloc(src.len())? };
        self.htod_sync_copy_into(src, &mut slice)?;
        Ok(slice)
    }

    /// Copies `src` from the host over `dst`, and blocks until the copy is done. Fails if the
    /// lengths differ.
    pub fn htod_sync_copy_into<T: DeviceRepr, Dst: DevicePtrMut<T>>(
        &self,
        src: &[T],
        dst: &mut Dst,
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        let (address, bytes) = self.stream.extent(dst.elements_mut().as_slice())?;
        // SAFETY: the lengths are equal, so both sides hold `bytes`. Both stay borrowed until
        // `finish_host_copy` has waited for the copy.
        unsafe { self.stream.raw.upload(src.as_ptr().cast(), address, bytes)? };
        Ok(self.stream.raw.finish_host_copy()?)
    }

    /// Copies `src` to a new vector on the host after the work queued so far, and blocks until the
    /// copy is done.
    pub fn dtoh_sync_copy<T: DeviceRepr, Src: DevicePtr<T>>(&self, src: &Src) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(src.len());
        // SAFETY: the new vector has capacity for `src.len()` elements. `download` has written them
        // all before `set_len`, and a copy of a `DeviceRepr`'s bytes is a valid value.
        unsafe {
            self.download(src.elements(), values.as_mut_ptr())?;
            values.set_len(src.len());
        }
        Ok(values)
    }

    /// Copies `src` over `dst` on the host after the work queued so far, and blocks until the copy
    /// is done. Fails if the lengths differ.
    pub fn dtoh_sync_copy_into<T: DeviceRepr, Src: DevicePtr<T>>(
        &self,
        src: &Src,
        dst: &mut [T],
    ) -> Result<()> {
        same_length(src.len(), dst.len())?;
        // SAFETY: `dst` is as long as `src`, and is borrowed exclusively for the whole copy.
        unsafe { self.download(src.elements(), dst.as_mut_ptr()) }
    }

    /// Copies `src` to a new vector on the host, blocking until the copy is done, and then frees
    /// `src`.
    pub fn sync_reclaim<T: DeviceRepr>(&self, src: CudaSlice<T>) -> Result<Vec<T>> {
        self.dtoh_sync_copy(&src)
    }

    /// Copies `from` to the host, and blocks until the copy is done.
    ///
    /// # Safety
    ///
    /// `to` must have room for `from.len()` elements, which nothing else may use during the call.
    unsafe fn download<T>(&self, from: crate::DeviceSlice<'_, T>, to: *mut T) -> Result<()> {
        let (address, bytes) = self.stream.extent(from)?;
        // SAFETY: `from` holds `bytes`, and by this function's contract so does `to`, which nothing
        // else uses. `finish_host_copy` waits for the copy before this returns.
        unsafe { self.stream.raw.download(address, to.cast(), bytes)? };
        Ok(self.stream.raw.finish_host_copy()?)
    }
}
