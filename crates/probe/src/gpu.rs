//! One GPU, as CUDA and NVML see it together.

use std::sync::{Arc, LazyLock, OnceLock};

use nvml_wrapper::Nvml;
use nvml_wrapper::error::NvmlError;
use swarmboy_driver::{Device, DeviceInfo};

use crate::{Error, Result};

/// A GPU that CUDA can see. Finding one takes no memory on it.
///
/// NVML numbers GPUs differently and ignores `CUDA_VISIBLE_DEVICES`, so the two are joined by UUID.
#[derive(Clone, Debug)]
pub struct Gpu {
    info: DeviceInfo,
    /// Opened only if something can be learnt in no other way.
    device: Arc<OnceLock<Device>>,
}

impl Gpu {
    /// Every GPU that CUDA can see.
    pub fn all() -> Result<Vec<Self>> {
        Ok(Device::list()?.into_iter().map(Self::new).collect())
    }

    /// The GPU with this CUDA ordinal.
    pub fn find(ordinal: u32) -> Result<Self> {
        Ok(Self::new(Device::describe(ordinal)?))
    }

    /// What CUDA says about it.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Its UUID as `nvidia-smi` prints it.
    pub fn uuid(&self) -> String {
        format!("GPU-{}", self.info.uuid)
    }

    fn new(info: DeviceInfo) -> Self {
        Self { info, device: Arc::default() }
    }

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

/// The version of the driver, such as `580.65.06`.
pub(crate) fn driver_version() -> Result<String> {
    nvml()?.sys_driver_version().map_err(nvml_error)
}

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

/// Not a `From`, which would make NVML's wrapper a part of this crate's API.
pub(crate) fn nvml_error(error: NvmlError) -> Error {
    match error {
        NvmlError::GpuLost => Error::GpuLost,
        other => Error::Nvml { cause: other.to_string() },
    }
}
