//! One GPU, as CUDA and NVML see it together.

use std::sync::{Arc, LazyLock, OnceLock};

use nvml_wrapper::Nvml;
use nvml_wrapper::error::NvmlError;
use swarmboy_driver::{Device, DeviceInfo};

use crate::{Error, Result};

/// A handle for reading the state of a GPU that CUDA can see. Creating the handle takes no memory
/// on the GPU.
///
/// NVML numbers GPUs differently from CUDA and ignores `CUDA_VISIBLE_DEVICES`, so the two
/// libraries' GPUs are matched by UUID.
#[derive(Clone, Debug)]
pub struct Gpu {
    info: DeviceInfo,
    /// The CUDA device, which is opened only when something can be learnt in no other way.
    device: Arc<OnceLock<Device>>,
}

impl Gpu {
    /// Returns every GPU that CUDA can see, in order of CUDA ordinal. Fails if the CUDA driver
    /// cannot be used.
    pub fn all() -> Result<Vec<Self>> {
        Ok(Device::list()?.into_iter().map(Self::new).collect())
    }

    /// Returns the GPU with CUDA ordinal `ordinal`. Fails if there is no such GPU, or if the CUDA
    /// driver cannot be used.
    pub fn find(ordinal: u32) -> Result<Self> {
        Ok(Self::new(Device::describe(ordinal)?))
    }

    /// Returns CUDA's description of the GPU, such as its name and compute capability.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Returns the GPU's UUID as `nvidia-smi` prints it, with the prefix `GPU-`.
    pub fn uuid(&self) -> String {
        format!("GPU-{}", self.info.uuid)
    }

    fn new(info: DeviceInfo) -> Self {
        Self { info, device: Arc::default() }
    }

    /// Returns the CUDA device, and opens it on the first call, which takes memory on the GPU.
    pub(crate) fn device(&self) -> Result<&Device> {
        if let Some(device) = self.device.get() {
            return Ok(device);
        }
        let device = Device::open(self.info.ordinal)?;
        Ok(self.device.get_or_init(|| device))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.device.get().is_some()
    }
}

/// Returns the version of NVIDIA's driver, such as `580.65.06`.
pub(crate) fn driver_version() -> Result<String> {
    nvml()?.sys_driver_version().map_err(nvml_error)
}

/// Returns NVML, which the first call loads. A failure to load it is not retried.
pub(crate) fn nvml() -> Result<&'static Nvml> {
    static NVML: LazyLock<Result<Nvml, String>> = LazyLock::new(|| {
        let opened = match std::env::var_os("SWARMBOY_NVML") {
            Some(path) => Nvml::builder().lib_path(&path).init(),
            None => Nvml::init(),
        };
        opened.map_err(|error| error.to_string())
    });
    NVML.as_ref().map_err(|cause| Error::Nvml { cause: cause.clone() })
}

/// Converts an NVML error. A `From` impl would make `nvml_wrapper` a part of this crate's API.
pub(crate) fn nvml_error(error: NvmlError) -> Error {
    match error {
        NvmlError::GpuLost => Error::GpuLost,
        other => Error::Nvml { cause: other.to_string() },
    }
}
