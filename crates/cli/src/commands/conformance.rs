//! `swarmboy conformance`.

use std::path::{Path, PathBuf};

use swarmboy_artifacts::Store;
use swarmboy_verify::Environment;
use swarmboy_verify::conformance::Suite;

use crate::backends::Backends;
use crate::failure::{Failure, Result};
use crate::files;
use crate::output::{Output, notice};
use crate::progress::Progress;
use crate::store;

const DEFAULT_FOLDER: &str = "roms";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that `cargo xtask roms` filled [default: roms, if it exists]
    #[arg(long, value_name = "DIR")]
    roms: Option<PathBuf>,
    /// pyboy_single, precise, cpu or cuda
    #[arg(long, default_value = "cpu")]
    backend: String,
    /// Run only this list of ROMs, with the columns group, path, signal and reference
    #[arg(long, value_name = "TSV", requires = "roms")]
    list: Option<PathBuf>,
    /// Run only the tests whose group or path contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Keep the results in this artifact store
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    backends: Backends,
}

pub fn run(args: Args, output: Output) -> Result {
    let backend = args.backends.named(&args.backend)?;
    let folder =
        args.roms.as_deref().or(Some(Path::new(DEFAULT_FOLDER))
            .filter(|folder| folder.join("conformance.tsv").exists()));
    let suite = match (folder, &args.list) {
        (Some(folder), Some(list)) => Suite::from_list(&files::read_text(list)?, folder)?,
        (Some(folder), None) => Suite::built_in().and(Suite::from_list(Suite::LIST, folder)?),
        (None, _) => {
            notice(
                "SKIPPED: the outside test ROMs; fetch them with `cargo xtask roms`, and give --roms",
            );
            Suite::built_in()
        }
    };
    let suite = suite.matching(args.filter.as_deref().unwrap_or(""));
    let store = args.out_dir.map(Store::new);
    store.iter().try_for_each(Store::prepare)?;

    let progress = Progress::new(suite.count() as u64, "ROMs");
    let report = suite.run(&*backend, || progress.advance())?;
    drop(progress);
    match store {
        Some(store) => store::publish(
            &store,
            &report.to_run(Environment::capture(args.backends.device))?,
            &report,
            output,
        )?,
        None => output.result(&report)?,
    }
    let help = "fix the emulator, or update crates/verify/lists/known-failures.tsv";
    Failure::unless(report.is_as_expected(), "some results are not the expected ones", help)
}
