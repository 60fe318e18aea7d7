//! `cargo xtask check-gpu`.

use anyhow::Result;
use xshell::Shell;

use crate::gate::{Args, Binary, Gate};

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let mut gate = Gate::new("check-gpu");
    // This comes first because, where there is no GPU, it says why.
    gate.step(
        &Binary::cli(sh)?,
        &["run", "demo", "--backend", "cuda", "--envs", "4096", "--steps", "8"],
    );
    for package in ["swarmboy-driver", "swarmboy"] {
        gate.step(&Binary::gpu_tests(sh, package)?, &["--ignored", "--test-threads=1"]);
    }
    gate.finish(sh, args)
}
