//! The emulator's PTX, from Rust.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use xshell::{Cmd, Shell, cmd};

const TARGET: &str = "nvptx64-nvidia-cuda";
/// Everything that the PTX is made from, this recipe included.
pub const SOURCES: &[&str] = &[
    "crates/machine/src",
    "crates/machine/Cargo.toml",
    "kernels/src",
    "kernels/Cargo.toml",
    "kernels/Cargo.lock",
    "xtask/src/kernels/emulator.rs",
];
/// There is no link step, so the body of every function must reach the kernel crate.
const RUSTFLAGS: &str = "-Ctarget-cpu=sm_61 -Ctarget-feature=+ptx62 -Zcross-crate-inline-threshold=always \
    -Cllvm-args=-min-jump-table-entries=999";
/// Rust cannot give a kernel launch bounds, so this goes into the text of `run`. The code that
/// draws would otherwise set the number of registers, and leave room for too few warps.
const RUN_DIRECTIVE: &str = ".maxnreg 128";

pub fn build(sh: &Shell) -> Result<String> {
    ensure!(
        has_rust_src(sh)?,
        "building the kernels needs rust-src\nhelp: rustup component add rust-src"
    );
    let output = sh.current_dir().join("kernels/target/emulator.s");
    // Cargo does not know of the output, so only a fresh compilation writes it.
    for_gpu(sh, "clean").args(["--quiet", "--package", "swarmboy-kernels"]).run()?;
    for_gpu(sh, "rustc")
        .args(["--lib", "--"])
        .arg(format!("--emit=asm={}", output.display()))
        .run()?;
    let ptx = sh.read_file(output)?;

    let missing: Vec<_> = ptx.lines().filter(|line| line.starts_with(".extern")).collect();
    if !missing.is_empty() {
        bail!(
            "the PTX would not load, since it needs symbols that it does not hold:\n{}\n\
             help: remove whatever can panic (an index, a division) or is a static",
            missing.join("\n")
        );
    }
    let entry = ptx.find(".entry run(").context("the PTX has no kernel called run")?;
    let (head, body) = ptx.split_at(entry + ptx[entry..].find('{').context("run has no body")?);
    Ok(format!("{head}{RUN_DIRECTIVE}\n{body}"))
}

pub fn clippy(sh: &Shell) -> Result<()> {
    if !has_rust_src(sh)? {
        eprintln!("SKIPPED: clippy on kernels/, which needs `rustup component add rust-src`");
        return Ok(());
    }
    Ok(for_gpu(sh, "clippy").args(["--", "-D", "warnings"]).run()?)
}

fn for_gpu<'a>(sh: &'a Shell, subcommand: &str) -> Cmd<'a> {
    cmd!(sh, "cargo {subcommand} --manifest-path kernels/Cargo.toml --target-dir kernels/target")
        .args(["--release", "-Zbuild-std=core", "--target", TARGET])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", RUSTFLAGS)
}

fn has_rust_src(sh: &Shell) -> Result<bool> {
    let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
    Ok(Path::new(&sysroot).join("lib/rustlib/src/rust/library/core").is_dir())
}
