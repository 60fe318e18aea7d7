//! Finding NVRTC, NVIDIA's run-time compiler, which is optional and no part of the driver.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

/// A copy of NVRTC on this computer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The library.
    pub path: PathBuf,
    /// The major version in its name, such as 12.
    pub major: u32,
}

/// Every copy in [`folders`], in their order. It loads none of them.
pub fn locate() -> Vec<Location> {
    let in_folder = |folder: PathBuf| {
        let mut found: Vec<_> = entries(&folder)
            .filter_map(|path| Some(Location { major: major(&path)?, path }))
            .collect();
        found.dedup_by_key(|location| location.major);
        found
    };
    folders().into_iter().flat_map(in_folder).collect()
}

/// Where it is looked for: under `CUDA_PATH` and `CUDA_HOME`, on the library path, in the active
/// conda or Python environment with its pip packages, and in the usual toolkit folders.
pub fn folders() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let under = |prefix: PathBuf| {
        ["lib64", "lib", "bin", "bin/x64", "Library/bin"].map(|folder| prefix.join(folder))
    };
    let mut folders: Vec<PathBuf> = ["CUDA_PATH", "CUDA_HOME"]
        .into_iter()
        .filter_map(variable)
        .flat_map(|prefix| under(prefix.into()))
        .collect();
    folders.extend(
        variable(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" })
            .iter()
            .flat_map(env::split_paths),
    );
    for prefix in
        ["CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(variable).map(PathBuf::from)
    {
        let pythons = entries(&prefix.join("lib")).filter(|path| name(path).starts_with("python3"));
        let packages =
            pythons.chain([prefix.join("Lib")]).map(|python| python.join("site-packages/nvidia"));
        let wheels: Vec<_> = packages
            .flat_map(|nvidia| ["cuda_nvrtc", "cu13"].map(|wheel| nvidia.join(wheel)))
            .collect();
        folders.extend([prefix].into_iter().chain(wheels).flat_map(under));
    }
    if cfg!(unix) {
        let system = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
        folders.extend(
            ["/usr/local/cuda/lib64", "/opt/cuda/lib64", "/usr/lib64", &system].map(PathBuf::from),
        );
    }
    folders
}

/// From `libnvrtc.so.12` or `nvrtc64_120_0.dll`.
fn major(path: &Path) -> Option<u32> {
    match name(path).strip_prefix("libnvrtc.so.") {
        Some(version) => version.split('.').next()?.parse().ok(),
        None => Some(
            name(path).strip_prefix("nvrtc64_")?.strip_suffix("_0.dll")?.parse::<u32>().ok()? / 10,
        ),
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// What a folder holds, in order, or nothing if it cannot be read.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}
