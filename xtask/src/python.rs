//! `cargo xtask pyboy`: installs the reference into the ignored folder `.venv`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// Installs it unless it is there, and returns the interpreter.
pub fn install(sh: &Shell) -> Result<PathBuf> {
    let (system, in_venv) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let python = crate::root().join(".venv").join(in_venv);
    if !python.exists() {
        cmd!(sh, "{system} -m venv .venv")
            .run()
            .context("PyBoy needs Python 3.10 or later, with venv")?;
    }
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check pyboy==2.8.1").run()?;
    Ok(python)
}

/// Installs it, unless the user has named an interpreter.
pub fn ensure(sh: &Shell) -> Result<()> {
    if sh.var_os("SWARMBOY_PYTHON").is_none() {
        install(sh)?;
    }
    Ok(())
}
