//! Searching this computer for NVRTC.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

const OVERRIDE: &str = "SWARMBOY_NVRTC";
/// The folders of a toolkit, a conda environment or a pip package that may hold libraries.
const LIBRARY_FOLDERS: [&str; 2] =
    if cfg!(windows) { ["bin", "bin/x64"] } else { ["lib64", "lib"] };

/// A copy of NVRTC on this computer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The path of the NVRTC library.
    pub path: PathBuf,
    /// The major version in the NVRTC library's file name, such as 12, or 0 if the name has none.
    pub major: u32,
}

/// Returns every copy of NVRTC in [`folders`], in the folders' order, without loading any.
pub fn locate() -> Vec<Location> {
    folders().iter().flat_map(|folder| locate_in(folder)).collect()
}

/// Returns the copies of NVRTC in the folder `place`, newest first, or `place` itself if it is a
/// file.
pub(super) fn locate_in(place: &Path) -> Vec<Location> {
    if place.is_file() {
        return vec![Location { path: place.into(), major: major(place).unwrap_or(0) }];
    }
    let mut found: Vec<_> =
        entries(place).filter_map(|path| Some(Location { major: major(&path)?, path })).collect();
    found.dedup_by_key(|location| location.major);
    found.reverse();
    found
}

/// Returns the places where NVRTC is looked for, in order. If `SWARMBOY_NVRTC` names a library or a
/// folder, that is the only place. Otherwise the search goes under `CUDA_PATH` and `CUDA_HOME`,
/// along the library path, through the active conda or Python environment, the usual toolkit
/// folders, and the user's and the system's pip packages.
pub fn folders() -> Vec<PathBuf> {
    if let Some(place) = variable(OVERRIDE) {
        return vec![place.into()];
    }
    let prefixes =
        |names: &'static [&str]| names.iter().filter_map(|name| variable(name)).map(PathBuf::from);
    let mut folders: Vec<_> = prefixes(&["CUDA_PATH", "CUDA_HOME"]).flat_map(under).collect();
    let library_path = variable(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" });
    folders.extend(library_path.iter().flat_map(env::split_paths));
    for prefix in prefixes(&["CONDA_PREFIX", "VIRTUAL_ENV"]) {
        folders.extend(under(if cfg!(windows) { prefix.join("Library") } else { prefix.clone() }));
        folders.extend(cfg!(windows).then(|| prefix.join("bin")));
        folders.extend(pip_packages(&prefix));
    }
    if cfg!(windows) {
        let toolkits = prefixes(&["ProgramFiles"]).flat_map(|programs| {
            entries(&programs.join("NVIDIA GPU Computing Toolkit/CUDA")).rev()
        });
        folders.extend(toolkits.flat_map(under));
        let pythons = prefixes(&["APPDATA"]).map(|data| data.join("Python"));
        let pythons =
            pythons.chain(prefixes(&["LOCALAPPDATA"]).map(|data| data.join("Programs/Python")));
        folders.extend(
            pythons.flat_map(|folder| entries(&folder)).flat_map(|python| pip_packages(&python)),
        );
    } else {
        let versioned =
            entries(Path::new("/usr/local")).rev().filter(|path| name(path).starts_with("cuda-"));
        let toolkits =
            ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from).into_iter().chain(versioned);
        folders.extend(toolkits.map(|toolkit| toolkit.join("lib64")));
        folders.extend([
            "/usr/lib64".into(),
            format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into(),
        ]);
        let pythons = prefixes(&["HOME"]).map(|home| home.join(".local"));
        let pythons = pythons.chain(["/usr/local", "/usr"].map(PathBuf::from));
        folders.extend(pythons.flat_map(|prefix| pip_packages(&prefix)));
    }
    folders
}

/// Returns the libraries of built-in headers that lie beside a copy of NVRTC.
pub(super) fn builtins(library: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_builtins = |path: &PathBuf| {
        name(path).starts_with("libnvrtc-builtins.so.")
            || name(path).starts_with("nvrtc-builtins64_")
    };
    entries(library.parent().unwrap_or(library)).filter(is_builtins)
}

/// Returns an environment variable's value, unless it is unset or empty.
pub(super) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Returns the folders under `prefix` that may hold libraries.
fn under(prefix: PathBuf) -> [PathBuf; 2] {
    LIBRARY_FOLDERS.map(|folder| prefix.join(folder))
}

/// Returns the library folders of NVIDIA's pip packages, for each Python under `prefix` that has
/// any.
fn pip_packages(prefix: &Path) -> Vec<PathBuf> {
    let pythons = entries(&prefix.join("lib")).filter(|path| name(path).starts_with("python3"));
    let within = if cfg!(windows) {
        ["cuda_nvrtc/bin", "cu13/bin/x86_64"]
    } else {
        ["cuda_nvrtc/lib", "cu13/lib"]
    };
    pythons
        .chain([prefix.join("Lib"), prefix.into()])
        .flat_map(|python| {
            ["site-packages", "dist-packages"].map(|site| python.join(site).join("nvidia"))
        })
        .filter(|nvidia| nvidia.is_dir())
        .flat_map(|nvidia| within.map(|folder| nvidia.join(folder)))
        .collect()
}

/// Parses the major version from a file name such as `libnvrtc.so.12` or `nvrtc64_120_0.dll`.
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

/// Returns the sorted paths in a folder, or none if the folder cannot be read.
fn entries(folder: &Path) -> std::vec::IntoIter<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}
