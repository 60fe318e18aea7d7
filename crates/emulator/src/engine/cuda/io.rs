//! Results that never leave the GPU.

use std::sync::Arc;

use swarmboy_driver::{Device, DeviceBuffer, DeviceSlice, Stream};

use super::Cuda;

/// A swarm's GPU, its stream and its result buffers, borrowed from
/// [`Swarm::device_io`](crate::Swarm::device_io).
///
/// The buffers stay at their addresses for the life of the swarm, and every step reuses them.
/// Queue your work on `stream`, or order it with events.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeviceIo<'a> {
    /// The GPU that the swarm runs on.
    pub device: &'a Device,
    /// The stream that all the swarm's work runs on.
    pub stream: &'a Stream,
    /// Every env's observation, laid out as by [`Swarm::observations`](crate::Swarm::observations).
    /// A clone of the `Arc` keeps the buffer alive after the swarm.
    pub observations: &'a Arc<DeviceBuffer<u8>>,
    /// How often each env hit each watchpoint in the last step, laid out as by
    /// [`Swarm::hits`](crate::Swarm::hits).
    pub hits: DeviceSlice<'a, u32>,
    /// The bytes that the watchpoints captured in the last step, laid out as by
    /// [`Swarm::captures`](crate::Swarm::captures).
    pub captures: DeviceSlice<'a, u8>,
}

impl Cuda {
    pub fn io(&self) -> DeviceIo<'_> {
        DeviceIo {
            device: &self.device,
            stream: &self.kernels.stream,
            observations: &self.observations,
            hits: self.runner.hits.as_slice(),
            captures: self.runner.captures.as_slice(),
        }
    }
}
