//! `swarmboy artifacts`.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use swarmboy_artifacts::{Audit, Problem, Store, StoredRun};

use crate::failure::{Failure, Result};
use crate::output::{Output, notice};

#[derive(clap::Subcommand)]
pub enum Args {
    /// List the stored runs, and mark any that are damaged
    List(Folder),
    /// Find changed, missing and extra files, and fail if there are any
    Verify(Folder),
}

#[derive(clap::Args)]
pub struct Folder {
    /// An artifact store, or one run's folder
    #[arg(default_value = "artifacts")]
    dir: PathBuf,
}

#[derive(Serialize)]
struct Listing {
    runs: Vec<Entry>,
    damaged: usize,
    /// Whether the text leaves out the runs that are intact.
    #[serde(skip)]
    only_damage: bool,
}

#[derive(Serialize)]
struct Entry {
    path: String,
    kind: Option<String>,
    problems: Vec<Problem>,
}

pub fn run(args: Args, output: Output) -> Result {
    let (Args::List(folder) | Args::Verify(folder)) = &args;
    let runs: Vec<_> = Store::new(&folder.dir).verify()?.into_iter().map(Entry::new).collect();
    if runs.is_empty() {
        notice(format_args!("warning: {} holds no run", folder.dir.display()));
    }
    let damaged = runs.iter().filter(|run| !run.problems.is_empty()).count();
    let is_check = matches!(args, Args::Verify(_));
    output.result(&Listing { runs, damaged, only_damage: is_check })?;
    Failure::unless(
        !is_check || damaged == 0,
        "the store is damaged",
        "restore those runs from a copy, or delete their folders",
    )
}

impl Entry {
    fn new(audit: Audit) -> Self {
        let entity = StoredRun::open(&audit.path)
            .and_then(|run| run.json::<Value>("entity.json"))
            .unwrap_or_default();
        Self {
            path: audit.path.display().to_string(),
            kind: entity["kind"].as_str().map(String::from),
            problems: audit.problems,
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.runs.iter().filter(|run| !self.only_damage || !run.problems.is_empty()) {
            writeln!(f, "{}  {}", run.path, run.kind.as_deref().unwrap_or("?"))?;
            run.problems.iter().try_for_each(|problem| writeln!(f, "  {problem}"))?;
        }
        writeln!(f, "runs: {}, damaged: {}", self.runs.len(), self.damaged)
    }
}
