//! Runs tests on the fake CUDA driver together with the fake NVML of `nvml.rs`.

#![allow(dead_code, reason = "each test file uses a part")]

#[path = "../../../driver/tests/fake/mod.rs"]
mod cuda;

use std::path::PathBuf;
use std::sync::LazyLock;

pub use cuda::Gpu;

/// Returns a fake GPU of 1,000 MiB with the fake NVML. `nvml.rs` lists the variables that configure
/// its readings.
pub fn with_nvml() -> Gpu {
    static NVML: LazyLock<PathBuf> =
        LazyLock::new(|| cuda::build("nvml", &[("nvml.rs", include_str!("nvml.rs"))]));
    Gpu::new().memory(1000 << 20).set("SWARMBOY_NVML", &*NVML)
}

/// Sets the MiB in use. Call this within [`Gpu::run`], on a GPU from [`with_changing_memory`].
pub fn set_used_mib(used: u64) {
    let path = PathBuf::from(std::env::var_os("FAKE_NVML_USED").unwrap());
    std::fs::write(path.with_extension("new"), used.to_string()).unwrap();
    std::fs::rename(path.with_extension("new"), path).unwrap();
}

/// Like [`with_nvml`], but [`set_used_mib`] can change the memory in use, through a file in
/// `folder`.
pub fn with_changing_memory(folder: &std::path::Path) -> Gpu {
    with_nvml().set("FAKE_NVML_USED", folder.join("used"))
}
