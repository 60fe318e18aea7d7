//! Ordering the uses of one allocation on several streams.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{CudaContext, CudaStream, Result, Wrap};
use crate::device::same_device;
use crate::{Event, Stream};

/// The end of the latest work that uses an allocation. Each use waits for the one before, so this covers them all.
#[derive(Debug)]
pub struct LastUse {
    end: Event,
    /// The stream on which `end` was last recorded.
    stream: Mutex<Option<Stream>>,
}

/// Marks the end of a use of some memory when it is dropped. Keep it until that work has been queued.
#[derive(Debug)]
#[must_use]
pub struct SyncOnDrop<'a> {
    last: &'a LastUse,
    stream: &'a CudaStream,
}

impl LastUse {
    pub fn new(context: &CudaContext) -> Result<Self> {
        Ok(Self { end: context.device.event().wrap()?, stream: Mutex::new(None) })
    }

    /// Makes a stream's later work wait for the last use, and returns the mark of the next.
    pub fn begin<'a>(&'a self, stream: &'a CudaStream) -> Result<SyncOnDrop<'a>> {
        same_device(stream.stream.ordinal, self.end.ordinal).wrap()?;
        self.hold_up(&stream.stream).map(|_| SyncOnDrop { last: self, stream })
    }

    /// Blocks until the last use is done.
    pub fn synchronize(&self) -> Result<()> {
        self.end.synchronize().wrap()
    }

    /// Makes a stream's later work wait for the last use, unless that was its own.
    pub fn hold_up(&self, stream: &Stream) -> Result<MutexGuard<'_, Option<Stream>>> {
        let last = self.stream.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_some_and(|last| last.as_raw() != stream.as_raw()) {
            stream.wait(&self.end).wrap()?;
        }
        Ok(last)
    }
}

impl Drop for SyncOnDrop<'_> {
    fn drop(&mut self) {
        // Another thread may have used the memory since this use began, and the event must cover that too.
        let stream = &self.stream.stream;
        let recorded = self.last.hold_up(stream).and_then(|mut last| {
            stream.record(&self.last.end).wrap()?;
            *last = Some(stream.clone());
            Ok(())
        });
        if recorded.is_err() {
            let _ = self.stream.context.synchronize();
        }
    }
}
