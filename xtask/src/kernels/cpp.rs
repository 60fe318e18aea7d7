//! PTX from CUDA C++.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use swarmboy_driver::nvrtc::{Nvrtc, Program};
use xshell::Shell;

/// The crate and the name of each source, with the oldest architecture that it runs on. The source is
/// under `kernels`, in a folder named as its crate's is.
pub const TARGETS: [(&str, &str, &str); 5] = [
    ("blas", "basic", "compute_61"),
    ("blas", "sgemm", "compute_61"),
    ("blas", "mma", "compute_80"),
    ("blas", "wgmma", "compute_90a"),
    ("explore", "nearest", "compute_61"),
];
/// What the PTX is made from, besides its folder.
pub const RECIPE: &str = "xtask/src/kernels/cpp.rs";
/// The first that knows Hopper. A driver refuses the PTX of a later CUDA than its own.
const NVRTC: &str = "nvidia-cuda-nvrtc-cu12==12.0.140";

pub fn build(sh: &Shell, name: &str) -> Result<String> {
    let (owner, _, architecture) =
        TARGETS.iter().find(|(_, known, _)| *known == name).context("no such source")?;
    let folder = format!("kernels/{owner}");
    let program = Program::new(sh.read_file(format!("{folder}/{name}.cu"))?)
        .name(format!("{name}.cu"))
        .include(sh.current_dir().join(folder))
        .architecture(architecture)
        .option("--std=c++17")
        .cache(false);
    let compiled = Nvrtc::open(install_nvrtc(sh)?)?.compile(&program)?;
    ensure!(compiled.log().is_empty(), "{name}.cu has warnings:\n{}", compiled.log());
    // This NVRTC adds constants that nothing uses, with its process's number in their names.
    let is_wanted = |line: &&str| !(line.starts_with(".global") && line.contains("_INTERNAL_"));
    Ok(compiled.ptx().split_inclusive('\n').filter(is_wanted).collect())
}

/// Installs NVIDIA's package into `.venv` unless it is there, and returns the library's folder.
pub fn install_nvrtc(sh: &Shell) -> Result<PathBuf> {
    let packages = crate::python::install_files(sh, NVRTC)?;
    Ok(packages.join("nvidia/cuda_nvrtc").join(if cfg!(windows) { "bin" } else { "lib" }))
}
