//! `swarmboy doctor`.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use swarmboy::driver::Device;
use swarmboy_probe::{Diagnosis, Drift, Lock};

use crate::failure::{Failure, Result};
use crate::files;
use crate::output::Output;

/// Leaves a second to end the process within ten.
const HEALTH_DEADLINE: Duration = Duration::from_secs(9);

#[derive(clap::Args)]
pub struct Args {
    /// Also list what has drifted from this env.json, and fail if anything has
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Only launch a kernel, and exit with 0 or 1 within 10 s
    #[arg(long, conflicts_with = "lock")]
    health: bool,
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N")]
    device: u32,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    drift: Option<Vec<Drift>>,
}

pub fn run(args: Args, output: Output) -> Result {
    if args.health {
        return health(args.device, output);
    }
    let saved = args
        .lock
        .map(|path| Ok::<_, Failure>(Lock::from_json(&files::read_text(&path)?)?))
        .transpose()?;
    let drift = saved.as_ref().map(|saved| Lock::capture(args.device, "", false).drift_from(saved));
    let report = Report { diagnosis: Diagnosis::run(args.device), drift };
    let lines: String =
        report.drift.iter().flatten().map(|drift| format!("drift: {drift}\n")).collect();
    let ending = if report.drift.is_some() && lines.is_empty() {
        "nothing has drifted from the lock"
    } else {
        &lines
    };
    output.result_as(&report, format_args!("{}{ending}", report.diagnosis))?;
    // A lock of a computer without a GPU may be met by one, but not by one whose GPU is sick.
    let needs_gpu = saved.is_none_or(|saved| saved.gpu_name.is_some());
    let help = "follow the remedies above; the cpu backend works without it";
    Failure::unless(!needs_gpu || report.diagnosis.is_usable(), "the GPU cannot be used", help)?;
    // The commit depends on the current folder, and says nothing about the machine.
    let holds = report.drift.iter().flatten().all(|drift| drift.key.starts_with("git_"));
    Failure::unless(
        holds,
        "the environment has drifted",
        "undo the change, or save a new lock and baseline",
    )
}

fn health(ordinal: u32, output: Output) -> Result {
    let (sender, receiver) = mpsc::channel();
    // A sick driver may never return, so the thread is left behind if need be.
    thread::spawn(move || {
        sender.send(Device::open(ordinal).and_then(|device| device.warm_up().map(|()| device)))
    });
    let outcome = match receiver.recv_timeout(HEALTH_DEADLINE) {
        Ok(Ok(device)) => Ok(format!("{} ran a kernel", device.name())),
        Ok(Err(error)) => Err(swarmboy::Error::from(error).into()),
        Err(_) => Err(Failure::new(
            "the GPU did not answer in time",
            Some("run `swarmboy doctor`".into()),
            false,
        )),
    };
    let text = outcome.as_ref().map_or("unhealthy".into(), |detail| format!("healthy: {detail}"));
    output.result_as(&json!({ "healthy": outcome.is_ok() }), text)?;
    outcome.map(drop)
}
