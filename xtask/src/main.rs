//! Swarmboy's builds and gates: `cargo xtask --help`.

mod bench_gpu;
mod check;
mod check_embedding;
mod check_gpu;
mod check_platforms;
mod check_python;
mod check_release;
mod gate;
mod kernels;
mod python;
mod roms;
mod sm83;
mod source;
mod verify_gpu;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use sha2::{Digest, Sha256};
use xshell::Shell;

/// Swarmboy's builds and gates.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check format, lints, the PTX's freshness and the tests. Needs no GPU
    Check,
    /// Check format, lints, docs and the PTX's freshness, without the tests
    Lint,
    /// Build a new project against the last commit, by git URL, with and without CUDA
    CheckEmbedding(check_embedding::Args),
    /// Type-check the workspace for Windows and macOS. Needs Linux and micromamba
    CheckPlatforms,
    /// Build the Python package, install it in a new environment, and run pytest, ruff and mypy
    CheckPython(check_python::Args),
    /// Check the library crates against the last release with cargo-semver-checks, and package them
    CheckRelease,
    /// Run the tests that need a GPU. Fails if there is none
    CheckGpu(gate::Args),
    /// Check the GPU against PyBoy, and run the test ROMs and the games on it. Needs roms/
    VerifyGpu(gate::Args),
    /// Run the headline benchmark and the default sweep on the GPU. Needs roms/
    BenchGpu(gate::Args),
    /// Install PyBoy, the reference, into .venv
    Pyboy,
    /// Install NVRTC into .venv, and print its folder
    Nvrtc,
    /// Build the committed PTX, and record each kernel's registers and spills. Needs rust-src and Python
    Kernels(kernels::Args),
    /// Copy the games and test ROMs out of their repositories, and check their hashes
    Roms(roms::Args),
    /// Gather the single-instruction cases of SingleStepTests/sm83 into one file
    Sm83(sm83::Args),
}

fn main() -> ExitCode {
    run(Task::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(task: Task) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    match task {
        Task::Check => check::lint(&sh).and_then(|()| check::test(&sh)),
        Task::Lint => check::lint(&sh),
        Task::CheckEmbedding(args) => check_embedding::run(&sh, &args),
        Task::CheckPlatforms => check_platforms::run(&sh),
        Task::CheckPython(args) => check_python::run(&sh, &args),
        Task::CheckRelease => check_release::run(&sh),
        Task::CheckGpu(args) => check_gpu::run(&sh, &args),
        Task::VerifyGpu(args) => verify_gpu::run(&sh, &args),
        Task::BenchGpu(args) => bench_gpu::run(&sh, &args),
        Task::Pyboy => python::install(&sh, &[python::PYBOY]).map(drop),
        Task::Nvrtc => kernels::install_nvrtc(&sh).map(|folder| println!("{}", folder.display())),
        Task::Kernels(args) => kernels::build(&sh, &args),
        Task::Roms(args) => roms::run(&sh, &args),
        Task::Sm83(args) => sm83::run(&sh, &args),
    }
}

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

/// Returns the folder into which tools are installed.
fn tools(sh: &Shell) -> PathBuf {
    sh.var_os("SWARMBOY_TOOLS").map_or_else(|| root().join("target/tools"), PathBuf::from)
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
