//! The run surface: the operating system, driver model and container between a program and the GPU.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::Gpu;
use crate::tools::Answer;

/// The platform that a program runs on: the operating system, its GPU driver model and any
/// container. Figures measured on one platform say nothing about another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Surface {
    /// The operating system: `Linux`, `WSL2`, `Windows WDDM`, `Windows TCC`, `Windows` if the
    /// driver model is unknown, or another system's name.
    pub system: String,
    /// Whether the program runs in a container.
    pub container: bool,
}

impl Surface {
    /// Detects the surface that this process runs on. On Windows, `gpu` supplies the driver model.
    pub(crate) fn detect(gpu: Option<&Gpu>) -> Self {
        let kernel = sysinfo::System::kernel_version().unwrap_or_default().to_ascii_lowercase();
        let system = match std::env::consts::OS {
            "linux" if kernel.contains("microsoft") => "WSL2".into(),
            "linux" => "Linux".into(),
            "windows" => gpu
                .and_then(|gpu| driver_model(gpu).ok())
                .map_or("Windows".into(), |model| format!("Windows {model}")),
            other => other.into(),
        };
        let groups = std::fs::read_to_string("/proc/1/cgroup").unwrap_or_default();
        let container = ["/.dockerenv", "/run/.containerenv"]
            .iter()
            .any(|marker| Path::new(marker).exists())
            || ["container", "KUBERNETES_SERVICE_HOST"]
                .iter()
                .any(|name| std::env::var_os(name).is_some())
            || ["docker", "kubepods", "containerd", "lxc"].iter().any(|name| groups.contains(name));
        Self { system, container }
    }

    /// Returns whether Windows schedules the GPU, and so may reset it or page its memory.
    pub(crate) fn is_managed_by_windows(&self) -> bool {
        matches!(&*self.system, "WSL2" | "Windows WDDM" | "Windows")
    }
}

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.system, if self.container { ", in a container" } else { "" })
    }
}

/// Returns the GPU's Windows driver model: `WDDM` or `TCC`.
#[cfg(windows)]
pub fn driver_model(gpu: &Gpu) -> Answer {
    use nvml_wrapper::enum_wrappers::device::DriverModel;
    match gpu.query_nvml(|device| device.driver_model()).map_err(|error| error.to_string())? {
        Some(model) if model.current == DriverModel::WDDM => Ok("WDDM".into()),
        // NVML's name for TCC is WDM.
        Some(_) => Ok("TCC".into()),
        None => Err("NVML does not tell it".into()),
    }
}

#[cfg(not(windows))]
pub fn driver_model(_: &Gpu) -> Answer {
    Err("only Windows has driver models".into())
}
