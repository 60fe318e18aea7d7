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
/// It remembers its last transfer. Reading it, writing it and dropping it wait for that to end.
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
    /// It ends at the buffer's event.
    Recorded,
    /// It may have been queued, but a call failed before its end was recorded.
    Unrecorded,
}

impl<T> PinnedBuffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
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
    /// `memory` must be initialised, aligned for `T` and have room for `len` elements.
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

    /// Waits for the last transfer, then lends the elements for reading.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait()?;
        // SAFETY: the memory is as `new` requires, and any bytes are a valid `T`. No transfer is
        // running, and starting one takes `&mut self`.
        Ok(unsafe { slice::from_raw_parts(self.memory.as_ptr().cast(), self.len) })
    }

    /// Waits for the last transfer, then lends the elements for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait()?;
        self.transfer = Transfer::Done;
        // SAFETY: as in `as_slice`, and the borrow is exclusive.
        Ok(unsafe { slice::from_raw_parts_mut(self.memory.as_ptr().cast(), self.len) })
    }

    /// Has `queue` put a copy to or from the buffer's address on `stream`, and remembers it.
    ///
    /// The copy runs after the previous one, even if that is on another stream, so waiting for
    /// the last is waiting for all.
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
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.memory) };
        }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedBuffer").field("len", &self.len).finish_non_exhaustive()
    }
}
