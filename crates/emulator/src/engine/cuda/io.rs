//! Results that never leave the GPU.

use std::sync::Arc;

use swarmboy_driver::{Device, DeviceBuffer, DeviceSlice, Stream};

use super::Cuda;

/// A swarm's GPU and its results there, lent by [`Swarm::device_io`](crate::Swarm::device_io).
///
/// The buffers stay at their addresses for the life of the swarm, and every step reuses them.
/// Queue your work on `stream`, or order it with events.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeviceIo<'a> {
    /// The GPU.
    pub device: &'a Device,
    /// The stream that all the swarm's work runs on.
    pub stream: &'a Stream,
    /// As [`Swarm::observations`](crate::Swarm::observations) has them. A clone outlives the swarm.
    pub observations: &'a Arc<DeviceBuffer<u8>>,
    /// As [`Swarm::hits`](crate::Swarm::hits) has them.
    pub hits: DeviceSlice<'a, u32>,
    /// As [`Swarm::captures`](crate::Swarm::captures) has them.
    pub captures: DeviceSlice<'a, u8>,
}

impl Cuda {
    pub fn io(&self) -> DeviceIo<'_> {
        DeviceIo {
            device: &self.device,
            stream: &self.stream,
            observations: &self.observations,
            hits: self.runner.hits.as_slice(),
            captures: self.runner.captures.as_slice(),
        }
    }
}
