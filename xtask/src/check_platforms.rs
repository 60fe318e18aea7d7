//! `cargo xtask check-platforms`: type-checks the workspace for Windows and macOS, on Linux.

use anyhow::Result;
use xshell::{Shell, cmd};

/// Each target, with a release of Rust for which conda-forge has its standard library.
const TARGETS: [(&str, &str); 2] =
    [("x86_64-pc-windows-msvc", "1.95"), ("aarch64-apple-darwin", "1.96")];
/// The build scripts of the library for TLS need the target's C compiler. These settings, which name them by
/// their `links` keys, take their place.
const WITHOUT_C: [&str; 2] = [
    "aws_lc_0_48_0.rustc-cfg=['universal','aws_lc_has_native_private_seed']",
    "aws_lc_rs_1_20_0_sys.rustc-cfg=[]",
];

pub fn run(sh: &Shell) -> Result<()> {
    for (target, version) in TARGETS {
        let prefix = crate::tools(sh).join(format!("rust-{version}-{target}"));
        if !prefix.join("bin/rustc").exists() {
            let parts =
                ["rust", "rust-std-x86_64-unknown-linux-gnu", &format!("rust-std-{target}")]
                    .map(|name| format!("{name}={version}"));
            cmd!(sh, "micromamba create --yes --quiet --no-deps --prefix {prefix} --channel conda-forge {parts...}").run()?;
        }
        let without_c = WITHOUT_C.map(|setting| format!("--config=target.{target}.{setting}"));
        cmd!(sh, "{prefix}/bin/cargo check --quiet --keep-going --workspace --all-targets --locked --target {target} --target-dir target/{target}-check {without_c...}")
            .env("RUSTC", prefix.join("bin/rustc"))
            // rustup puts its own compiler's libraries there.
            .env_remove("LD_LIBRARY_PATH")
            .env("RUSTFLAGS", "-D warnings")
            .env("PYO3_NO_PYTHON", "1")
            // This keeps the build scripts and the macros from being optimised.
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .run()?;
    }
    Ok(())
}
