//! `cargo xtask bench-gpu`, which runs the commands behind the main figures of docs/performance.md.

use anyhow::Result;
use xshell::Shell;

use crate::gate::{Args, Binary, Gate};

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (mut gate, cli) = (Gate::new("bench-gpu"), Binary::cli(sh)?);
    gate.needs_pyboy();
    gate.step(&cli, &["env", "--out-dir", "artifacts"]);
    let bench = |games, more: &[&'static str]| {
        [&["bench", "--games", games, "--backend", "cuda"], more].concat()
    };
    let headline = ["--steps", "16", "--env-counts", "512,4096,65536"];
    gate.step(&cli, &bench("roms/games.tsv", &headline));
    let colour = ["--env-counts", "65536", "--steps", "8", "--warmup", "29"];
    gate.step(&cli, &bench("roms/colour-games.tsv", &colour));
    gate.step(&cli, &["bench", "demo", "--backend", "cuda", "--timebox", "120"]);
    gate.step(&Binary::gpu_benchmarks(sh)?, &["--bench"]);
    gate.step(&cli, &["bench-runtime"]);
    gate.finish(sh, args)
}
