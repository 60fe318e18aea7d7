//! `swarmboy baseline`.

use std::path::PathBuf;
use std::time::Duration;

use swarmboy_watchdog::{Baseline, Gpu};

use crate::failure::Result;
use crate::files;
use crate::output::{Output, notice};
use crate::progress::Progress;
use crate::{args, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// Seconds to sample for. Ctrl-C ends it early
    #[arg(long, default_value = "60", value_name = "SECONDS", value_parser = args::seconds)]
    duration: Duration,
    /// Seconds between samples
    #[arg(long, default_value = "2", value_name = "SECONDS", value_parser = args::seconds)]
    interval: Duration,
    /// The folder to write gpu_baseline_metrics.json to
    #[arg(long, default_value = ".", value_name = "DIR")]
    out_dir: PathBuf,
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N")]
    device: u32,
}

pub fn run(args: Args, output: Output) -> Result {
    let gpu = Gpu::find(args.device)?;
    let path = files::prepare(&args.out_dir, "gpu_baseline_metrics.json")?;
    notice(format_args!(
        "sampling {} for {:?}, every {:?}",
        gpu.info().name,
        args.duration,
        args.interval
    ));
    let (interrupted, progress) = (interrupt::watch(), Progress::new(args.duration.as_secs(), "s"));
    let baseline = Baseline::measure(&gpu, args.duration, args.interval, |elapsed| {
        progress.set(elapsed.as_secs());
        !interrupted()
    })?;
    drop(progress);
    output.result(&baseline)?;
    let json = serde_json::to_string_pretty(&baseline).expect("every key is a string");
    files::write_text(&path, &json)?;
    notice(format_args!("wrote {}", path.display()));
    Ok(())
}
