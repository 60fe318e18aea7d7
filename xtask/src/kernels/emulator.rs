//! The emulator's PTX, from Rust.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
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
const NEEDS_RUST_SRC: &str = "needs the source of Rust's standard library\n\
    help: run `rustup component add rust-src`, or name its `library` folder in SWARMBOY_RUST_SRC";

pub fn build(sh: &Shell) -> Result<String> {
    let library =
        rust_src(sh)?.with_context(|| format!("building the kernels {NEEDS_RUST_SRC}"))?;
    let output = sh.current_dir().join("kernels/target/emulator.s");
    // Cargo does not know of the output, so only a fresh compilation writes it.
    for_gpu(sh, &library, "clean").args(["--quiet", "--package", "swarmboy-kernels"]).run()?;
    for_gpu(sh, &library, "rustc")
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
    let Some(library) = rust_src(sh)? else {
        eprintln!("SKIPPED: clippy on kernels/, which {NEEDS_RUST_SRC}");
        return Ok(());
    };
    Ok(for_gpu(sh, &library, "clippy").args(["--", "-D", "warnings"]).run()?)
}

fn for_gpu<'a>(sh: &'a Shell, library: &Path, subcommand: &str) -> Cmd<'a> {
    cmd!(sh, "cargo {subcommand} --manifest-path kernels/Cargo.toml --target-dir kernels/target")
        .args(["--release", "-Zbuild-std=core", "--target", TARGET])
        .env("RUSTC_BOOTSTRAP", "1")
        // Cargo has no other way to be told of a source outside the toolchain's own folder.
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", library)
        .env("RUSTFLAGS", RUSTFLAGS)
}

/// Returns the folder of the standard library's source, if there is one.
fn rust_src(sh: &Shell) -> Result<Option<PathBuf>> {
    let library = match sh.var_os("SWARMBOY_RUST_SRC") {
        Some(folder) => folder.into(),
        None => Path::new(&cmd!(sh, "rustc --print sysroot").read()?)
            .join("lib/rustlib/src/rust/library"),
    };
    Ok(Some(library).filter(|library| library.join("core").is_dir()))
}
