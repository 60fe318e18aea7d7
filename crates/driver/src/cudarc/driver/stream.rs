//! A second stream, forked from a device's own.

use std::sync::Arc;

use super::{CudaDevice, Result};
use crate::{Event, Stream};

/// A stream forked from a device's own, for
/// [`LaunchAsync::launch_on_stream`](super::LaunchAsync::launch_on_stream). Dropping the fork makes
/// the device's own stream wait for the fork's work.
#[derive(Debug)]
pub struct CudaStream {
    pub(super) stream: Stream,
    device: Arc<CudaDevice>,
}

impl CudaDevice {
    /// Creates a stream whose work starts after the work queued so far on the device's own stream.
    pub fn fork_default_stream(self: &Arc<Self>) -> Result<CudaStream> {
        let fork = CudaStream { stream: self.as_device().stream()?, device: self.clone() };
        fork.wait_for_default()?;
        Ok(fork)
    }

    /// Makes the device's own stream wait until the work now on `stream` is done. The host does not
    /// block.
    pub fn wait_for(&self, stream: &CudaStream) -> Result<()> {
        Ok(self.stream.wait(&self.record_event(&stream.stream)?)?)
    }

    /// Returns a new event, recorded at the end of the work now on `stream`.
    fn record_event(&self, stream: &Stream) -> Result<Event> {
        let event = self.as_device().event()?;
        stream.record(&event)?;
        Ok(event)
    }
}

impl CudaStream {
    /// Makes this stream wait until the work now on the device's own stream is done. The host does
    /// not block.
    pub fn wait_for_default(&self) -> Result<()> {
        Ok(self.stream.wait(&self.device.record_event(&self.device.stream)?)?)
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        if self.device.wait_for(self).is_err() {
            let _ = self.stream.synchronize();
        }
    }
}
