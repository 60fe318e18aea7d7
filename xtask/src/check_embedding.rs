//! `cargo xtask check-embedding`: follows the README as a new user of the library would.
//!
//! It works on the last commit, which is what a git URL gives.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// What stands for the repository's URL in the README.
const PLACEHOLDER: &str = "<URL>";
const PACKAGE: &str = "[package]\nname = \"embedder\"\nversion = \"0.0.0\"\nedition = \"2024\"\n\n";

#[derive(clap::Args)]
pub struct Args {
    /// Also install the command by git URL, and run its demo outside the checkout
    #[arg(long)]
    install: bool,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let url = format!(
        "file:///{}",
        crate::root().to_string_lossy().replace('\\', "/").trim_start_matches('/')
    );
    let readme = sh.read_file("README.md")?.replace(PLACEHOLDER, &url);
    let program = blocks(&readme, "rust").next().context("the README has no Rust example")?;
    let manifests: Vec<_> = blocks(&readme, "toml").collect();
    ensure!(manifests.len() == 2, "the README must show two manifests: with CUDA and without");

    let folder = tempfile::tempdir()?;
    let game = folder.path().join("game.gb");
    cmd!(sh, "cargo run --quiet --package swarmboy-roms --example assemble crates/roms/asm/mem_rwb.asm {game}").run()?;
    let _in_folder = sh.push_dir(folder.path());
    let _target = sh.push_env("CARGO_TARGET_DIR", crate::root().join("target/embedding"));
    sh.write_file("src/main.rs", program)?;
    for manifest in manifests {
        sh.write_file("Cargo.toml", format!("{PACKAGE}{manifest}"))?;
        sh.remove_path("Cargo.lock")?;
        // A debug build, as a newcomer's first is.
        cmd!(sh, "cargo run").run()?;
        let uses_cust = cmd!(sh, "cargo tree").read()?.contains(" cust ");
        ensure!(
            uses_cust == manifest.contains("[patch"),
            "only the manifest with the patch may depend on cust"
        );
    }
    check_lower_crates_stand_alone(sh)?;
    if args.install {
        cmd!(sh, "cargo install --locked --root . --git {url} swarmboy-cli").run()?;
        let installed = folder.path().join(Path::new("bin/swarmboy"));
        cmd!(sh, "{installed} demo").run()?;
        ensure!(sh.path_exists("swarmboy-demo.png"), "the demo wrote no mosaic");
    }
    Ok(())
}

fn check_lower_crates_stand_alone(sh: &Shell) -> Result<()> {
    let _in_checkout = sh.push_dir(crate::root());
    let tree =
        cmd!(sh, "cargo tree --package swarmboy-blas --edges normal --prefix none").read()?;
    let is_foreign = |name: &&str| {
        ["swarmboy", "clap", "plotters"].iter().any(|prefix| name.starts_with(prefix))
            && !["swarmboy-blas", "swarmboy-driver"].contains(name)
    };
    let foreign: Vec<_> =
        tree.lines().filter_map(|line| line.split(' ').next()).filter(is_foreign).collect();
    ensure!(foreign.is_empty(), "blas or driver depends on {foreign:?}");
    Ok(())
}

/// The fenced code blocks of one language.
fn blocks<'a>(markdown: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    markdown.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}
