//! `cargo xtask check` and `lint`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::kernels;

pub fn lint(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo fmt --manifest-path kernels/Cargo.toml --check").run()?;
    kernels::check_fresh(sh)?;
    for features in [None, Some("--no-default-features")] {
        cmd!(sh, "cargo clippy --workspace --all-targets --locked {features...} -- -D warnings")
            .run()?;
    }
    kernels::clippy(sh)?;
    cmd!(sh, "cargo doc --workspace --no-deps --locked")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    let _page = sh.push_dir("crates/workbench/page");
    cmd!(sh, "npm ci --no-audit --no-fund --loglevel=error").run()?;
    Ok(cmd!(sh, "npm run --silent check").run()?)
}

pub fn test(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo test --workspace --locked").run()?)
}
