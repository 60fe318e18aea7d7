//! The run surface: what lies between this program and the GPU.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::Gpu;
use crate::tools::Answer;

/// Where a program runs. Figures from one surface say nothing about another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Surface {
    /// `Linux`, `WSL2`, `Windows WDDM`, `Windows TCC`, `Windows`, or another system's name.
    pub system: String,
    /// It runs in a container.
    pub container: bool,
}

impl Surface {
    /// The surface that this process runs on, with this GPU.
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

    /// Whether Windows schedules the GPU, and so may reset it or page its memory.
    pub(crate) fn is_managed_by_windows(&self) -> bool {
        matches!(&*self.system, "WSL2" | "Windows WDDM" | "Windows")
    }
}

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.system, if self.container { ", in a container" } else { "" })
    }
}

/// `WDDM` or `TCC`.
#[cfg(windows)]
pub fn driver_model(gpu: &Gpu) -> Answer {
    use nvml_wrapper::enum_wrappers::device::DriverModel;
    match gpu.ask(|device| device.driver_model()).map_err(|error| error.to_string())? {
        Some(model) if model.current == DriverModel::WDDM => Ok("WDDM".into()),
        // NVML calls it WDM.
        Some(_) => Ok("TCC".into()),
        None => Err("NVML does not tell it".into()),
    }
}

#[cfg(not(windows))]
pub fn driver_model(_: &Gpu) -> Answer {
    Err("only Windows has driver models".into())
}
