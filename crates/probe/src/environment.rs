//! The facts that a stored run keeps about where it ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use swarmboy_driver::Device;

use crate::{Gpu, Result, gpu, host};

/// The hardware and software on which a job such as a benchmark or a verification ran, as stored in
/// `environment.json` with its results. An unknown fact is `None`, and for the GPU and its driver
/// the reason is in `errors`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Environment {
    /// The version of the `environment.json` format: 1.
    pub format: u32,
    /// When the facts about a run's hardware and software were captured, in UTC, as RFC 3339 text.
    pub generated_utc: String,
    /// The GPU's product name.
    pub gpu_name: Option<String>,
    /// The GPU's compute capability, such as `9.0`.
    pub compute_capability: Option<String>,
    /// The version of NVIDIA's driver, such as `580.65.06`.
    pub driver_version: Option<String>,
    /// The newest CUDA version that the driver supports, such as `13.0`.
    pub cuda_version: Option<String>,
    /// The value of the environment variable `CUDA_VISIBLE_DEVICES`, if it was set.
    pub cuda_visible_devices: Option<String>,
    /// The operating system, kernel version and architecture.
    pub os: String,
    /// The CPU's product name.
    pub cpu_name: Option<String>,
    /// The number of CPU cores that the process could use.
    pub cores: usize,
    /// The build of Swarmboy that produced the stored results, identified by its version, its
    /// commit and the hash of its executable.
    pub provenance: Provenance,
    /// The errors that left a fact about the GPU or its driver unknown.
    pub errors: Vec<String>,
}

/// Identifies the build of the software that produced a set of stored results, such as those of a
/// benchmark or a verification.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Provenance {
    /// Swarmboy's version.
    pub version: String,
    /// The git commit that Swarmboy was built from, if it was built in its own checkout.
    pub commit: Option<String>,
    /// The SHA-256 of the running executable, in hexadecimal. Unlike the commit, it tells apart
    /// builds with uncommitted changes.
    pub executable_sha256: Option<String>,
    /// Further facts that the caller adds about a run's software, such as a kernel's hash or a
    /// reference emulator's version. They are serialised beside the other fields.
    #[serde(flatten)]
    pub other: BTreeMap<String, String>,
}

impl Environment {
    /// Captures the facts of this computer and of the GPU with CUDA ordinal `ordinal`. Never fails:
    /// a fact that cannot be read is `None`.
    pub fn capture(ordinal: u32) -> Self {
        let mut errors = Vec::new();
        let info = ok_or_record(&mut errors, Gpu::find(ordinal)).map(|gpu| gpu.info().clone());
        let cuda_version =
            ok_or_record(&mut errors, Device::driver_cuda_version().map_err(Into::into));
        let executable = std::env::current_exe().and_then(std::fs::read).ok();
        Self {
            format: 1,
            generated_utc: host::now_utc(),
            compute_capability: info.as_ref().map(|info| dotted(info.compute_capability)),
            gpu_name: info.map(|info| info.name),
            driver_version: ok_or_record(&mut errors, gpu::driver_version()),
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

/// Returns the value of `result`, or adds its error to `errors`, without repeats, and returns
/// `None`.
pub(crate) fn ok_or_record<T>(errors: &mut Vec<String>, result: Result<T>) -> Option<T> {
    let error = result.as_ref().err().map(ToString::to_string);
    errors.extend(error.filter(|error| !errors.contains(error)));
    result.ok()
}

/// Formats a version as `major.minor`.
pub(crate) fn dotted((major, minor): (u32, u32)) -> String {
    format!("{major}.{minor}")
}
