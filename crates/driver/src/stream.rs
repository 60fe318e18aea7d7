//! Queues of copies and launches.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;

use crate::device::same_device;
use crate::{
    DeviceSlice, DeviceSliceMut, Error, Event, Function, KernelArgs, LaunchConfig, PinnedBuffer,
    Result, sys,
};

/// A queue of work that a device does in order, made by [`Device::stream`](crate::Device::stream).
///
/// The two sides of a copy must be equally long. Work still queued when the stream is dropped
/// runs to its end. Clones are the same stream.
#[derive(Clone, Debug)]
pub struct Stream {
    pub(crate) raw: Arc<sys::Stream>,
    pub(crate) ordinal: u32,
}

impl Stream {
    pub(crate) fn new(context: &Arc<sys::Context>, ordinal: u32) -> Result<Self> {
        Ok(Self { raw: Arc::new(sys::Stream::new(context)?), ordinal })
    }

    /// The `CUstream`, for another library to queue work on. It is valid until the last clone is dropped.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.as_raw()
    }

    /// Waits for all the work queued so far.
    pub fn synchronize(&self) -> Result<()> {
        self.raw.synchronize()
    }

    /// Moves `event` to the end of the work queued so far.
    pub fn record(&self, event: &Event) -> Result<()> {
        same_device(self.ordinal, event.ordinal)?;
        self.raw.record(&event.raw)
    }

    /// Holds back the work queued from now on until `event`, as last recorded, is done. The host
    /// does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        same_device(self.ordinal, event.ordinal)?;
        self.raw.wait(&event.raw)
    }

    /// Copies from the host after the work queued so far, and waits until it is done.
    pub fn upload<T: Pod>(&self, source: &[T], destination: DeviceSliceMut<'_, T>) -> Result<()> {
        same_length(source.len(), destination.len())?;
        let (address, bytes) = self.extent(destination.as_slice())?;
        // SAFETY: both sides hold `bytes`, and stay borrowed until the copy has ended.
        unsafe { self.raw.upload(source.as_ptr().cast(), address, bytes)? };
        self.raw.finish_host_copy()
    }

    /// Copies to the host after the work queued so far, and waits until it is done.
    pub fn download<T: Pod>(
        &self,
        source: DeviceSlice<'_, T>,
        destination: &mut [T],
    ) -> Result<()> {
        same_length(source.len(), destination.len())?;
        let (address, bytes) = self.extent(source)?;
        // SAFETY: both sides hold `bytes`, and stay borrowed until the copy has ended. Any bytes
        // are a valid `T`.
        unsafe { self.raw.download(address, destination.as_mut_ptr().cast(), bytes)? };
        self.raw.finish_host_copy()
    }

    /// Queues a copy from pinned memory.
    pub fn upload_pinned_async<T: Pod>(
        &self,
        source: &mut PinnedBuffer<T>,
        destination: DeviceSliceMut<'_, T>,
    ) -> Result<()> {
        same_length(source.len(), destination.len())?;
        let (address, bytes) = self.extent(destination.as_slice())?;
        // SAFETY: both sides hold `bytes`. Neither is freed, nor the pinned side lent to the host,
        // before the copy is done.
        source.transfer(self, |host| unsafe { self.raw.upload(host, address, bytes) })
    }

    /// Queues a copy to pinned memory.
    pub fn download_pinned_async<T: Pod>(
        &self,
        source: DeviceSlice<'_, T>,
        destination: &mut PinnedBuffer<T>,
    ) -> Result<()> {
        same_length(source.len(), destination.len())?;
        let (address, bytes) = self.extent(source)?;
        // SAFETY: as in `upload_pinned_async`, and any bytes are a valid `T`.
        destination.transfer(self, |host| unsafe { self.raw.download(address, host, bytes) })
    }

    /// Queues a copy within the device.
    pub fn copy_async<T: Pod>(
        &self,
        source: DeviceSlice<'_, T>,
        destination: DeviceSliceMut<'_, T>,
    ) -> Result<()> {
        same_length(source.len(), destination.len())?;
        let (from, bytes) = self.extent(source)?;
        let (to, _) = self.extent(destination.as_slice())?;
        // SAFETY: both sides hold `bytes`, the borrows keep them from overlapping, and neither is
        // freed before the copy is done.
        unsafe { self.raw.copy(from, to, bytes) }
    }

    /// Queues filling `destination` with zeros.
    pub fn zero_async<T: Pod>(&self, destination: DeviceSliceMut<'_, T>) -> Result<()> {
        let (address, bytes) = self.extent(destination.as_slice())?;
        // SAFETY: the slice holds `bytes`, and is not freed before the fill is done.
        unsafe { self.raw.zero(address, bytes) }
    }

    /// Queues a kernel. `args` is a tuple of [`KernelArg`](crate::KernelArg)s, such as
    /// `(&buffer, 2.0_f32, len as u32)`. A grid of no blocks does nothing.
    ///
    /// The function and the buffers may be dropped straight afterwards. A fault in the kernel is
    /// reported by a later call.
    ///
    /// # Safety
    ///
    /// `args` must match the kernel's parameters in number, order and layout. With those arguments
    /// and `config`, the kernel must stay within the memory that it is given.
    pub unsafe fn launch(
        &self,
        function: &Function,
        config: LaunchConfig,
        args: impl KernelArgs,
    ) -> Result<()> {
        let parameters = args.parameters(self)?;
        // SAFETY: the parameters point into `args`, which outlives the call. The caller vouches for
        // the rest.
        unsafe { self.launch_raw(function, config, parameters.as_ref()) }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`], given the address of each argument.
    #[inline]
    pub(crate) unsafe fn launch_raw(
        &self,
        function: &Function,
        config: LaunchConfig,
        parameters: &[*const c_void],
    ) -> Result<()> {
        same_device(self.ordinal, function.ordinal)?;
        if config.grid.contains(&0) {
            return Ok(());
        }
        let LaunchConfig { grid, block, shared_bytes } = config;
        // SAFETY: the caller vouches for it.
        unsafe { self.raw.launch(&function.raw, grid, block, shared_bytes, parameters) }
    }

    /// The address of a slice that work on this stream is to use by some other way than as an
    /// argument: through a struct, say, or another library. Like a launch, it checks the device, and
    /// keeps memory from a [`Pool`](crate::Pool) from being reused before that work has run.
    #[inline]
    pub fn address_of<T>(&self, slice: DeviceSlice<'_, T>) -> Result<u64> {
        same_device(self.ordinal, slice.region.ordinal)?;
        slice.loan().map_or(Ok(()), |loan| loan.admit(self))?;
        Ok(slice.device_ptr())
    }

    /// The address of a slice, and its size in bytes.
    pub(crate) fn extent<T>(&self, slice: DeviceSlice<'_, T>) -> Result<(u64, usize)> {
        Ok((self.address_of(slice)?, slice.len() * size_of::<T>()))
    }
}

pub(crate) fn same_length(source_len: usize, destination_len: usize) -> Result<()> {
    if source_len == destination_len {
        Ok(())
    } else {
        Err(Error::LengthMismatch { source_len, destination_len })
    }
}
