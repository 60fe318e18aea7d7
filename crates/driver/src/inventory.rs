//! What the driver can tell without a context, and so without taking any memory on a GPU.

use crate::{Device, Error, Result, sys};

/// A GPU as CUDA sees it, from [`Device::list`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What to give to [`Device::open`].
    pub ordinal: u32,
    /// The product name.
    pub name: String,
    /// Its UUID in lower case with hyphens, without the `GPU-` that NVML puts before it.
    pub uuid: String,
    /// The compute capability, as major and minor version.
    pub compute_capability: (u32, u32),
    /// The number of streaming multiprocessors.
    pub multiprocessors: u32,
    /// The memory that CUDA can allocate from.
    pub total_bytes: u64,
    /// It shares the host's memory, as a Jetson does.
    pub is_integrated: bool,
    /// A watchdog ends its kernels after a few seconds, as it does on a GPU that drives a display.
    pub has_kernel_timeout: bool,
}

impl Device {
    /// The GPUs that CUDA can see. It opens none of them.
    pub fn list() -> Result<Vec<DeviceInfo>> {
        (0..Self::count()?).map(sys::device_info).collect()
    }

    /// One of the GPUs that CUDA can see, without opening it.
    pub fn describe(ordinal: u32) -> Result<DeviceInfo> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoSuchDevice { ordinal, count });
        }
        sys::device_info(ordinal)
    }

    /// The newest CUDA version that the driver supports, as major and minor.
    pub fn driver_cuda_version() -> Result<(u32, u32)> {
        sys::driver_version().map(|version| (version / 1000, version % 1000 / 10))
    }
}
