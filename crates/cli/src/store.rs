//! Keeping a command's run in the artifact store.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use swarmboy_artifacts::{Run, Store};

use crate::failure::Result;
use crate::help;
use crate::output::Output;

#[derive(clap::Args)]
pub struct OutDir {
    /// The artifact store that the run goes to
    #[arg(long, default_value = "artifacts", value_name = "DIR", help_heading = help::OUTPUT)]
    out_dir: PathBuf,
}

impl OutDir {
    /// Opens the artifact store that `--out-dir` names and checks that it can be written, so that a
    /// command can fail before it does any work.
    pub fn open(&self) -> Result<Store> {
        let store = Store::new(&self.out_dir);
        store.prepare()?;
        Ok(store)
    }
}

#[derive(Serialize)]
struct Stored<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    run_dir: Option<String>,
    zero_delta_stall: bool,
}

/// Writes `run`, the files that record a command's results, to the store on disk, and prints the
/// command's result with the folder that holds them. The result is printed even if storing fails.
pub fn publish(
    store: &Store,
    run: &Run,
    result: &(impl fmt::Display + Serialize),
    output: Output,
) -> Result {
    let published = store.publish(run);
    let run_dir = published.as_ref().ok().map(|published| published.path.display().to_string());
    let zero_delta_stall = published.as_ref().is_ok_and(|published| published.zero_delta_stall);
    output.result(&Stored { result, run_dir, zero_delta_stall })?;
    Ok(published.map(drop)?)
}

impl<T: fmt::Display> fmt::Display for Stored<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.result)?;
        match &self.run_dir {
            Some(path) if self.zero_delta_stall => {
                writeln!(f, "zero-delta stall: the same run is already stored in {path}")
            }
            Some(path) => writeln!(f, "stored in {path}"),
            None => Ok(()),
        }
    }
}
