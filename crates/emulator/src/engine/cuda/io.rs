//! Buttons and observations that never leave the GPU.

use swarmboy_driver::{Device, DeviceSlice, DeviceSliceMut, Stream};

use super::Cuda;

/// A swarm's input and output on its GPU, lent by [`Swarm::device_io`](crate::Swarm::device_io).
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
    /// The [`Buttons`](crate::Buttons) of each env, for
    /// [`Swarm::step_on_device`](crate::Swarm::step_on_device).
    pub buttons: DeviceSliceMut<'a, u8>,
    /// The observation of each env, as [`Swarm::observations`](crate::Swarm::observations) has it.
    pub observations: DeviceSlice<'a, u8>,
}

impl Cuda {
    pub fn io(&mut self) -> DeviceIo<'_> {
        DeviceIo {
            device: &self.device,
            stream: &self.kernels.stream,
            buttons: self.kernels.buttons.as_mut_slice(),
            observations: self.kernels.observations.as_slice(),
        }
    }
}
