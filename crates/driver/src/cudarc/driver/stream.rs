//! A second stream, forked from a device's own.

use std::sync::Arc;

use super::{CudaDevice, Result};
use crate::{Event, Stream};

/// A stream for [`LaunchAsync::launch_on_stream`](super::LaunchAsync::launch_on_stream). Dropping
/// it makes the device's own stream wait for it.
#[derive(Debug)]
pub struct CudaStream {
    pub(super) stream: Stream,
    device: Arc<CudaDevice>,
}

impl CudaDevice {
    /// Makes a stream that starts after the work queued so far.
    pub fn fork_default_stream(self: &Arc<Self>) -> Result<CudaStream> {
        let fork = CudaStream { stream: self.as_device().stream()?, device: self.clone() };
        fork.wait_for_default()?;
        Ok(fork)
    }

    /// Holds back the device's own stream until the work now on `stream` is done. The host does not
    /// wait.
    pub fn wait_for(&self, stream: &CudaStream) -> Result<()> {
        Ok(self.stream.wait(&self.end_of(&stream.stream)?)?)
    }

    fn end_of(&self, stream: &Stream) -> Result<Event> {
        let event = self.as_device().event()?;
        stream.record(&event)?;
        Ok(event)
    }
}

impl CudaStream {
    /// Holds it back until the work now on the device's own stream is done.
    pub fn wait_for_default(&self) -> Result<()> {
        Ok(self.stream.wait(&self.device.end_of(&self.device.stream)?)?)
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        if self.device.wait_for(self).is_err() {
            let _ = self.stream.synchronize();
        }
    }
}
