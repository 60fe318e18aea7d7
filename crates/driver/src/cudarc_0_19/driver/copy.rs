//! Allocating and copying. As in cudarc, the destination of a copy may be longer than its source.
//!
//! An element may have padding, so the host's side is passed as a pointer and never as bytes.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::Arc;

use super::order::LastUse;
use super::slice::Span;
use super::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, HostSlice, Result, ValidAsZeroBits,
    Wrap,
};
use crate::device::allocation_size;
use crate::stream::same_length;

impl CudaStream {
    /// Returns a slice of no elements, which takes no device memory.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>> {
        self.allocate(0)
    }

    /// Queues the allocation of `len` elements with unspecified contents.
    ///
    /// # Safety
    ///
    /// The elements must be written before they are copied to the host, unless any bytes are a valid `T`.
    pub unsafe fn alloc<T: DeviceRepr>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        assert!(!T::is_borrow(), "a reference cannot be an element of a CudaSlice");
        self.allocate(len)
    }

    /// Queues the allocation of `len` zeroed elements.
    pub fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the slice is returned only once filling it with zeros, which are a valid `T`, has been queued.
        let mut slice = unsafe { self.alloc(len)? };
        self.memset_zeros(&mut slice).map(|()| slice)
    }

    /// Queues filling device memory with zeros.
    pub fn memset_zeros<T: DeviceRepr + ValidAsZeroBits, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        dst: &mut Dst,
    ) -> Result<()> {
        let (address, _use) = dst.span().lend(self)?;
        // SAFETY: `dst` holds these bytes, and is freed only after this use.
        unsafe { self.stream.raw.zero(address, dst.num_bytes()) }.wrap()
    }

    /// Allocates a copy of the host's elements on the device.
    pub fn clone_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the slice is returned only once a copy over all of it has been queued.
        let mut slice = unsafe { self.alloc(src.len())? };
        self.memcpy_htod(src, &mut slice).map(|()| slice)
    }

    /// Copies the host's elements over the start of `dst`. Fails if that is too short.
    pub fn memcpy_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        let bytes = bytes_to_copy::<T>(src.len(), dst.len())?;
        // SAFETY: `dst` holds `bytes`, and so does `src`, which is not written until the copy is done.
        unsafe { self.upload(src.elements().cast(), src.last_use(), dst.span(), bytes) }
    }

    /// Copies the device's elements to a new vector, and blocks until that is done.
    pub fn clone_dtoh<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(src.len());
        // SAFETY: the vector has room for the elements, which are all written before `set_len`. A copy of a
        // `DeviceRepr`'s bytes is a valid value.
        unsafe {
            self.download(src.span(), values.as_mut_ptr().cast(), None, src.num_bytes())?;
            values.set_len(src.len());
        }
        Ok(values)
    }

    /// Copies the device's elements over the start of `dst`. Fails if that is too short.
    pub fn memcpy_dtoh<T: DeviceRepr, Src: DevicePtr<T>, Dst: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        let (bytes, to) = (bytes_to_copy::<T>(src.len(), dst.len())?, dst.elements_mut());
        // SAFETY: both hold `bytes`, and `dst` is borrowed exclusively until the copy is done or its last use says
        // when it will be.
        unsafe { self.download(src.span(), to.cast(), dst.last_use(), bytes) }
    }

    /// Queues allocating a copy of a slice or a view, which may be on another GPU.
    pub fn clone_dtod<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the slice is returned only once a copy over all of it has been queued.
        let mut slice = unsafe { self.alloc(src.len())? };
        self.memcpy_dtod(src, &mut slice).map(|()| slice)
    }

    /// Queues a copy over the start of `dst`. Fails if that is too short. A copy between two GPUs goes through the
    /// host, and blocks.
    pub fn memcpy_dtod<T, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        let (bytes, src, dst) = (bytes_to_copy::<T>(src.len(), dst.len())?, src.span(), dst.span());
        if src.region.ordinal != dst.region.ordinal {
            let mut staged = vec![MaybeUninit::<u8>::uninit(); bytes];
            // SAFETY: all three hold `bytes`, and each copy of `staged` is done when its call returns.
            return unsafe {
                src.stream.download(src, staged.as_mut_ptr().cast(), None, bytes)?;
                dst.stream.upload(staged.as_ptr().cast(), None, dst, bytes)
            };
        }
        let ((from, _read), (to, _written)) = (src.lend(self)?, dst.lend(self)?);
        // SAFETY: both hold `bytes`, and are freed only after this use. They overlap only if both are views of
        // a module's variable, whose bytes are then unspecified.
        unsafe { self.stream.raw.copy(from, to, bytes) }.wrap()
    }

    fn allocate<T>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        let last_use = LastUse::new(&self.context)?;
        let buffer = self
            .context
            .pool
            .alloc_async(&self.stream, allocation_size::<T>(len).wrap()?)
            .wrap()?;
        // The memory exists only once the stream has come this far.
        drop(last_use.begin(self)?);
        Ok(CudaSlice {
            buffer: ManuallyDrop::new(buffer),
            len,
            stream: self.clone(),
            last_use,
            element: PhantomData,
        })
    }

    /// Queues a copy from the host, and waits for it unless that memory is `pinned`.
    ///
    /// # Safety
    ///
    /// Both sides must hold `bytes`, and nothing may write `from` until the copy is done.
    unsafe fn upload(
        &self,
        from: *const u8,
        pinned: Option<&LastUse>,
        to: Span,
        bytes: usize,
    ) -> Result<()> {
        let ((to, _use), pinned) =
            (to.lend(self)?, pinned.map(|last| last.begin(self)).transpose()?);
        // SAFETY: this function's contract is the same, and `to` is freed only after this use.
        unsafe { self.stream.raw.upload(from, to, bytes).wrap()? };
        pinned.map_or_else(|| self.stream.raw.finish_host_copy(), |_| Ok(())).wrap()
    }

    /// Queues a copy to the host, and waits for it unless that memory is `pinned`.
    ///
    /// # Safety
    ///
    /// Both sides must hold `bytes`, and nothing may touch `to` until the copy is done.
    unsafe fn download(
        &self,
        from: Span,
        to: *mut u8,
        pinned: Option<&LastUse>,
        bytes: usize,
    ) -> Result<()> {
        let ((from, _use), pinned) =
            (from.lend(self)?, pinned.map(|last| last.begin(self)).transpose()?);
        // SAFETY: this function's contract is the same, and `from` is freed only after this use.
        unsafe { self.stream.raw.download(from, to, bytes).wrap()? };
        pinned.map_or_else(|| self.stream.raw.finish_host_copy(), |_| Ok(())).wrap()
    }
}

fn bytes_to_copy<T>(source_len: usize, destination_len: usize) -> Result<usize> {
    same_length(source_len, destination_len.min(source_len)).wrap()?;
    Ok(source_len * size_of::<T>())
}
