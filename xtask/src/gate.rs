//! A GPU gate: a list of steps that runs here, or is packed for a host that has no Rust.

use std::fmt::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Args {
    /// Run nothing: write the binaries to DIR, with a script that runs the same steps elsewhere
    #[arg(long, value_name = "DIR")]
    pack: Option<PathBuf>,
}

pub struct Gate {
    name: &'static str,
    /// A program, its name in a pack, and its arguments.
    steps: Vec<(Binary, Vec<String>)>,
    needs_pyboy: bool,
}

#[derive(Clone)]
pub struct Binary {
    path: PathBuf,
    name: String,
}

impl Binary {
    /// The `swarmboy` command.
    pub fn cli(sh: &Shell) -> Result<Self> {
        Self::build(sh, "swarmboy", &["build", "--package", "swarmboy-cli"])
    }

    /// A package's tests/gpu.rs.
    pub fn gpu_tests(sh: &Shell, package: &str) -> Result<Self> {
        Self::build(
            sh,
            &format!("{package}-gpu-tests"),
            &["test", "--no-run", "--package", package, "--test", "gpu"],
        )
    }

    fn build(sh: &Shell, name: &str, args: &[&str]) -> Result<Self> {
        let messages =
            cmd!(sh, "cargo {args...} --release --message-format=json-render-diagnostics")
                .read()?;
        let executable =
            |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
        let path =
            messages.lines().rev().find_map(executable).context("cargo built no executable")?;
        Ok(Self { path, name: name.into() })
    }
}

impl Gate {
    pub fn new(name: &'static str) -> Self {
        Self { name, steps: Vec::new(), needs_pyboy: false }
    }

    pub fn needs_pyboy(&mut self) {
        self.needs_pyboy = true;
    }

    /// Adds a step. It fails the gate by exiting with anything but 0.
    pub fn step(&mut self, program: &Binary, args: &[&str]) {
        self.steps.push((program.clone(), args.iter().map(|&arg| arg.into()).collect()));
    }

    pub fn finish(self, sh: &Shell, args: &Args) -> Result<()> {
        if let Some(folder) = &args.pack {
            return self.pack(sh, &path::absolute(folder)?);
        }
        if self.needs_pyboy {
            crate::pyboy::ensure(sh)?;
        }
        for (Binary { path, .. }, args) in &self.steps {
            cmd!(sh, "{path} {args...}").run()?;
        }
        eprintln!("{} passed", self.name);
        Ok(())
    }

    fn pack(&self, sh: &Shell, folder: &Path) -> Result<()> {
        sh.create_dir(folder)?;
        let mut script = String::from(include_str!("gate.sh"));
        for (Binary { path, name }, args) in &self.steps {
            sh.copy_file(path, folder.join(name))?;
            let quoted = args.iter().map(|arg| format!(" '{}'", arg.replace('\'', r"'\''")));
            writeln!(script, "\"$pack/{name}\"{}", quoted.collect::<String>())?;
        }
        writeln!(script, "echo '{} passed'", self.name)?;
        let path = folder.join(format!("{}.sh", self.name));
        sh.write_file(&path, script)?;
        #[cfg(unix)]
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        eprintln!("copy {} to the GPU's host, and run {}.sh there", folder.display(), self.name);
        Ok(())
    }
}
