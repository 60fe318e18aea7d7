//! Allocations of device memory and of pinned host memory. The driver refuses to allocate zero
//! bytes, so an empty allocation never calls it.

use std::ptr;
use std::sync::Arc;

use cust::memory::{DevicePointer, cuda_free, cuda_free_locked, cuda_malloc, cuda_malloc_locked};

use super::status::through_cust;
use super::{Context, Handle};
use crate::Result;
use crate::sys::ALIGNMENT;

/// An allocation of device memory. Dropping it waits for the device.
pub struct DeviceMemory {
    context: Arc<Context>,
    /// The device address, or zero if the allocation is empty.
    address: u64,
}

impl DeviceMemory {
    /// Allocates `bytes` of device memory with unspecified contents.
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        if bytes > 0 {
            let _current = context.enter()?;
            // SAFETY: `cuda_malloc` leaves the memory uninitialised. The host never dereferences
            // it, and whatever a copy reads from it is valid as bytes.
            address = through_cust(|| unsafe { cuda_malloc::<u8>(bytes) })?.as_raw();
        }
        Ok(Self { context: context.clone(), address })
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // `cuMemFree` is not promised to wait for queued work. If the wait fails, that work may
        // still be running, so the memory is left to go with the context.
        if self.address != 0
            && let Ok(_current) = self.context.enter()
            && self.context.synchronize().is_ok()
        {
            // SAFETY: the address came from `cuda_malloc` in `new`, and is freed only here. The
            // device has just finished all the work that could use it.
            let _ = unsafe { cuda_free(DevicePointer::<u8>::from_raw(self.address)) };
        }
    }
}

/// Page-locked host memory. Whoever queues a copy of it must wait for that before dropping it.
pub struct HostMemory {
    context: Arc<Context>,
    start: Handle,
    bytes: usize,
}

impl HostMemory {
    pub fn zeroed(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut start = ptr::without_provenance_mut(ALIGNMENT);
        if bytes > 0 {
            let _current = context.enter()?;
            // SAFETY: `cuda_malloc_locked` leaves the memory uninitialised, and the next statement
            // fills it before anything can read it.
            start = through_cust(|| unsafe { cuda_malloc_locked::<u8>(bytes) })?;
            // SAFETY: `start` points at the `bytes` bytes just allocated, which nothing else uses
            // yet.
            unsafe { start.write_bytes(0, bytes) };
        }
        Ok(Self { context: context.clone(), start: Handle(start.cast()), bytes })
    }

    /// Returns the address of this page-locked host memory, which is aligned to [`ALIGNMENT`] and
    /// never null, even if the allocation is empty.
    pub fn as_ptr(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if self.bytes > 0
            && let Ok(_current) = self.context.enter()
        {
            // SAFETY: the pointer came from `cuda_malloc_locked` in `zeroed`, and is freed only
            // here. `PinnedBuffer`, the only owner, drops this only after waiting for its copies.
            let _ = unsafe { cuda_free_locked(self.as_ptr()) };
        }
    }
}
