//! The matrix products' PTX, from CUDA C++.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use swarmboy_driver::nvrtc::{Nvrtc, Program};
use xshell::{Shell, cmd};

/// Each source in `kernels/blas`, with the oldest architecture that it runs on.
pub const TARGETS: [(&str, &str); 4] = [
    ("basic", "compute_61"),
    ("sgemm", "compute_61"),
    ("mma", "compute_80"),
    ("wgmma", "compute_90a"),
];
/// Everything that the PTX is made from, this recipe included.
pub const SOURCES: &[&str] = &["kernels/blas", "xtask/src/kernels/blas.rs"];
/// The first that knows Hopper. A driver refuses the PTX of a later CUDA than its own.
const NVRTC: &str = "nvidia-cuda-nvrtc-cu12==12.0.140";

pub fn build(sh: &Shell, name: &str) -> Result<String> {
    let (_, architecture) =
        TARGETS.iter().find(|(known, _)| *known == name).context("no such source")?;
    let program = Program::new(sh.read_file(format!("kernels/blas/{name}.cu"))?)
        .name(format!("{name}.cu"))
        .include(sh.current_dir().join("kernels/blas"))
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
    let python = crate::python::install(sh, &[NVRTC])?;
    let script = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let packages = PathBuf::from(cmd!(sh, "{python} -c {script}").quiet().read()?);
    Ok(packages.join("nvidia/cuda_nvrtc").join(if cfg!(windows) { "bin" } else { "lib" }))
}
