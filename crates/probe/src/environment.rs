//! The facts that a stored run keeps about where it ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use swarmboy_driver::Device;

use crate::{Gpu, Result, gpu, host};

/// The contents of a run's `environment.json`. What is unknown is `None`, with the reason in
/// `errors`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Environment {
    /// The version of this format: 1.
    pub format: u32,
    /// When it was captured.
    pub generated_utc: String,
    /// The GPU's product name.
    pub gpu_name: Option<String>,
    /// Its compute capability, such as `9.0`.
    pub compute_capability: Option<String>,
    /// NVIDIA's driver, such as `580.65.06`.
    pub driver_version: Option<String>,
    /// The newest CUDA that the driver supports, such as `13.0`.
    pub cuda_version: Option<String>,
    /// The variable `CUDA_VISIBLE_DEVICES`.
    pub cuda_visible_devices: Option<String>,
    /// The operating system and architecture.
    pub os: String,
    /// The processor's name.
    pub cpu_name: Option<String>,
    /// The cores that the process could use.
    pub cores: usize,
    /// The software that ran.
    pub provenance: Provenance,
    /// Why something is unknown.
    pub errors: Vec<String>,
}

/// The software that made a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Provenance {
    /// Swarmboy's version.
    pub version: String,
    /// The commit that it was built from.
    pub commit: Option<String>,
    /// The hash of the program, which also tells builds with uncommitted changes apart.
    pub executable_sha256: Option<String>,
    /// Whatever else the caller knows, such as a kernel's hash or a reference's version.
    #[serde(flatten)]
    pub other: BTreeMap<String, String>,
}

impl Environment {
    /// Looks at this computer and at the GPU with that CUDA ordinal. It never fails.
    pub fn capture(ordinal: u32) -> Self {
        let mut errors = Vec::new();
        let info = noting(&mut errors, Gpu::find(ordinal)).map(|gpu| gpu.info().clone());
        let cuda_version = noting(&mut errors, Device::driver_cuda_version().map_err(Into::into));
        let executable = std::env::current_exe().and_then(std::fs::read).ok();
        Self {
            format: 1,
            generated_utc: host::now_utc(),
            compute_capability: info.as_ref().map(|info| dotted(info.compute_capability)),
            gpu_name: info.map(|info| info.name),
            driver_version: noting(&mut errors, gpu::driver_version()),
            cuda_version: cuda_version.map(dotted),
            cuda_visible_devices: host::variable("CUDA_VISIBLE_DEVICES"),
            os: host::os(),
            cpu_name: host::cpu_name(),
            cores: host::cores(),
            provenance: Provenance {
                version: env!("CARGO_PKG_VERSION").into(),
                commit: option_env!("SWARMBOY_COMMIT").map(String::from),
                executable_sha256: executable.map(|bytes| format!("{:x}", Sha256::digest(bytes))),
                other: BTreeMap::new(),
            },
            errors,
        }
    }
}

/// The value, or nothing once its error is on the list.
pub(crate) fn noting<T>(errors: &mut Vec<String>, result: Result<T>) -> Option<T> {
    let error = result.as_ref().err().map(ToString::to_string);
    errors.extend(error.filter(|error| !errors.contains(error)));
    result.ok()
}

pub(crate) fn dotted((major, minor): (u32, u32)) -> String {
    format!("{major}.{minor}")
}
