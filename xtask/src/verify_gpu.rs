//! `cargo xtask verify-gpu`.

use anyhow::Result;
use xshell::Shell;

use crate::gate::{Args, Binary, Gate};

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (mut gate, cli) = (Gate::new("verify-gpu"), Binary::cli(sh)?);
    add_lockstep(&mut gate, &cli, "1024");
    // These take the outside ROMs from roms/, and say so if there are none.
    gate.step(&cli, &["conformance", "--backend", "cuda", "--out-dir", "artifacts"]);
    gate.step(&Binary::gpu_tests(sh, "verify")?, &["--ignored", "--nocapture"]);
    gate.finish(sh, args)
}

/// Both micro-ROMs on the GPU against PyBoy, frame by frame.
pub fn add_lockstep(gate: &mut Gate, cli: &Binary, steps: &str) {
    let backends = ["--ref-backend", "pyboy_single", "--dut-backend", "cuda"];
    let pace = ["--frames-per-step", "1", "--steps", steps, "--compare-every", "1"];
    gate.needs_pyboy();
    gate.step(cli, &[&["verify", "ALU_LOOP"][..], &backends, &pace].concat());
    gate.step(
        cli,
        &[&["verify", "MEM_RWB", "--mem-region", "C000:C100"][..], &backends, &pace].concat(),
    );
}
