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
        Self::build(sh, "swarmboy", "crates/cli/src/main.rs")
    }

    /// The tests/gpu.rs of the crate in that folder.
    pub fn gpu_tests(sh: &Shell, folder: &str) -> Result<Self> {
        Self::build(sh, &format!("{folder}-gpu-tests"), &format!("crates/{folder}/tests/gpu.rs"))
    }

    pub fn gpu_benchmarks(sh: &Shell) -> Result<Self> {
        Self::build(sh, "gpu-benchmarks", "benches/benches/gpu.rs")
    }

    /// One command builds them all, since each other choice of targets would change the features
    /// of the dependencies and build those again.
    fn build(sh: &Shell, name: &str, source: &str) -> Result<Self> {
        let build =
            cmd!(sh, "cargo build --release --workspace --bin swarmboy --test gpu --bench gpu");
        let messages = build.arg("--message-format=json-render-diagnostics").quiet().read()?;
        let mut artifacts =
            messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let is_wanted = |artifact: &Value| {
            artifact["target"]["src_path"]
                .as_str()
                .is_some_and(|path| Path::new(path).ends_with(source))
        };
        let path = artifacts.find_map(|artifact| {
            Some(Some(&artifact).filter(|found| is_wanted(found))?["executable"].as_str()?.into())
        });
        Ok(Self {
            path: path.with_context(|| format!("cargo built nothing from {source}"))?,
            name: name.into(),
        })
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
            crate::python::ensure_pyboy(sh)?;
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
