//! Page-locked host memory.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::{fmt, slice};

use bytemuck::Pod;

use crate::device::same_device;
use crate::{Device, Event, Result, Stream, sys};

/// An array in page-locked host memory, made by [`Device::alloc_pinned`]. The device copies to
/// and from it at full speed while the host does something else.
///
/// The buffer tracks its last transfer. Reading, writing or dropping the buffer blocks until that
/// transfer has ended.
pub struct PinnedBuffer<T> {
    device: Device,
    memory: ManuallyDrop<sys::HostMemory>,
    len: usize,
    transfer: Transfer,
    transfer_end: Event,
    element: PhantomData<T>,
}

/// What is known of the buffer's last transfer.
#[derive(Clone, Copy)]
enum Transfer {
    Done,
    /// The transfer ends at the event `transfer_end`.
    Recorded,
    /// The transfer may have been queued, but a call failed before its end was recorded.
    Unrecorded,
}

impl<T> PinnedBuffer<T> {
    /// Returns the number of elements in the buffer.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the buffer has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn wait(&self) -> Result<()> {
        match self.transfer {
            Transfer::Done => Ok(()),
            Transfer::Recorded => self.transfer_end.synchronize(),
            Transfer::Unrecorded => self.device.synchronize(),
        }
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// Wraps `memory`, which must be initialised, aligned for `T` and have room for `len` elements.
    pub(crate) fn new(device: Device, memory: sys::HostMemory, len: usize, event: Event) -> Self {
        Self {
            device,
            memory: ManuallyDrop::new(memory),
            len,
            transfer: Transfer::Done,
            transfer_end: event,
            element: PhantomData,
        }
    }

    /// Blocks until the buffer's last transfer has ended, then borrows the elements for reading.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait()?;
        // SAFETY: `new` requires `len` initialised and aligned elements, and any bytes are a valid
        // `T`, which is `Pod`. The last transfer has ended, and starting another takes `&mut self`,
        // so nothing writes the memory during the borrow.
        Ok(unsafe { slice::from_raw_parts(self.memory.as_ptr().cast(), self.len) })
    }

    /// Blocks until the buffer's last transfer has ended, then borrows the elements for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait()?;
        self.transfer = Transfer::Done;
        // SAFETY: `new` requires `len` initialised and aligned elements, and any bytes are a valid
        // `T`, which is `Pod`. The last transfer has ended, and `&mut self` excludes every other
        // use of the memory during the borrow.
        Ok(unsafe { slice::from_raw_parts_mut(self.memory.as_ptr().cast(), self.len) })
    }

    /// Calls `queue` with the buffer's address to put a copy on `stream`, and records where that
    /// copy ends.
    ///
    /// The copy runs after the buffer's previous one, even if that is on another stream, so waiting
    /// for the last copy waits for all of them.
    pub(crate) fn transfer(
        &mut self,
        stream: &Stream,
        queue: impl FnOnce(*mut u8) -> Result<()>,
    ) -> Result<()> {
        same_device(stream.ordinal, self.device.ordinal())?;
        match self.transfer {
            Transfer::Recorded => stream.wait(&self.transfer_end)?,
            Transfer::Done | Transfer::Unrecorded => self.wait()?,
        }
        self.transfer = Transfer::Unrecorded;
        queue(self.memory.as_ptr())?;
        stream.record(&self.transfer_end)?;
        self.transfer = Transfer::Recorded;
        Ok(())
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        // If the wait fails, the device may still be copying, so the memory is leaked.
        if self.wait().is_ok() {
            // SAFETY: `memory` is dropped only here, and is not used after `drop` returns.
            unsafe { ManuallyDrop::drop(&mut self.memory) };
        }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedBuffer").field("len", &self.len).finish_non_exhaustive()
    }
}
