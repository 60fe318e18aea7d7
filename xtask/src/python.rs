//! Python packages, in the ignored folder `.venv`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const PYBOY: &str = "pyboy==2.8.1";

/// Installs packages unless they are there, and returns the interpreter.
pub fn install(sh: &Shell, packages: &[&str]) -> Result<PathBuf> {
    let python = environment(sh, crate::root().join(".venv"))?;
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check {packages...}").run()?;
    Ok(python)
}

/// Installs a package for the programs or libraries in it, and returns the folder of all packages.
pub fn install_files(sh: &Shell, package: &str) -> Result<PathBuf> {
    let python = install(sh, &[package])?;
    let script = "import sysconfig; print(sysconfig.get_path('platlib'))";
    Ok(cmd!(sh, "{python} -c {script}").quiet().read()?.into())
}

/// Makes a virtual environment unless it is there, and returns its interpreter.
pub fn environment(sh: &Shell, folder: PathBuf) -> Result<PathBuf> {
    let (system, within) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let python = folder.join(within);
    if !python.exists() {
        cmd!(sh, "{system} -m venv {folder}")
            .run()
            .context("this needs Python 3.10 or later, with venv")?;
    }
    Ok(python)
}

/// Installs PyBoy, unless the user has named an interpreter.
pub fn ensure_pyboy(sh: &Shell) -> Result<()> {
    if sh.var_os("SWARMBOY_PYTHON").is_none() {
        install(sh, &[PYBOY])?;
    }
    Ok(())
}
