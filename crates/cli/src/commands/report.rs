//! `swarmboy report`.

use std::path::PathBuf;

use swarmboy_sweep::{Report, Results};

use crate::failure::Result;
use crate::files;
use crate::output::{Output, notice};

#[derive(clap::Args)]
pub struct Args {
    /// An artifact store with runs of bench, or one run's folder
    #[arg(default_value = "artifacts")]
    dir: PathBuf,
    /// Where to write the plots [default: DIR if it is a store, or else the current folder]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result {
    let report = Report::of(&Results::load_all(&args.dir)?);
    output.result(&report)?;
    let store = swarmboy_artifacts::Store::new(&args.dir);
    for audit in store.verify()?.iter().filter(|audit| !audit.problems.is_empty()) {
        notice(format_args!("warning: {} is damaged, and may be left out", audit.path.display()));
    }
    // A stored run must stay as it is, so only the top of a store takes the plots.
    let runs = store.runs()?;
    let is_store = runs.iter().all(|run| run.path().ancestors().nth(2) == Some(&args.dir));
    let folder = args.out_dir.unwrap_or(if is_store { args.dir } else { ".".into() });
    for plot in report.plots() {
        let path = files::prepare(&folder, &plot.file_name)?;
        files::write_text(&path, &plot.svg)?;
        notice(format_args!("wrote {}", path.display()));
    }
    Ok(())
}
