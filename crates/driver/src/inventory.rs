//! Queries about the driver and its GPUs that need no context, and so take no GPU memory.

use crate::{Device, Error, Result, sys};

/// The fixed properties of a GPU as CUDA sees it, from [`Device::list`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The GPU's index among those that CUDA can see, to give to [`Device::open`].
    pub ordinal: u32,
    /// The GPU's product name, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// The GPU's UUID in lower case with hyphens, without the `GPU-` that NVML puts before it.
    pub uuid: String,
    /// The GPU's compute capability, as major and minor version.
    pub compute_capability: (u32, u32),
    /// The GPU's number of streaming multiprocessors.
    pub multiprocessors: u32,
    /// The bytes of GPU memory that CUDA can allocate from.
    pub total_bytes: u64,
    /// Whether the GPU shares the host's memory, as a Jetson does.
    pub is_integrated: bool,
    /// Whether the driver ends kernels that run for more than a few seconds, as it does on a GPU
    /// that drives a display.
    pub has_kernel_timeout: bool,
}

impl Device {
    /// Returns the properties of every GPU that CUDA can see, without opening any.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        (0..Self::count()?).map(sys::device_info).collect()
    }

    /// Returns the properties of one GPU without opening it. Fails if no GPU has that ordinal.
    pub fn describe(ordinal: u32) -> Result<DeviceInfo> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoSuchDevice { ordinal, count });
        }
        sys::device_info(ordinal)
    }

    /// Returns the newest CUDA version that the driver supports, as major and minor.
    pub fn driver_cuda_version() -> Result<(u32, u32)> {
        sys::driver_version().map(|version| (version / 1000, version % 1000 / 10))
    }
}
