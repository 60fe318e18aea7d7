//! Checks a machine's GPU, driver and tools, and suggests a remedy for each problem.

use std::fmt;

use serde::Serialize;
use swarmboy_driver::{Device, nvrtc};

use crate::environment::dotted;
use crate::{Error, Gpu, Sample, Surface, gpu, tools};

/// Above this fill level, Windows starts to page, and elsewhere allocations start to fail.
const NEAR_PAGING: f64 = 0.90;
const HOT_CELSIUS: u32 = 85;

/// A report on whether a machine's GPU can be used, with the result of each check. It displays as
/// the text of `swarmboy doctor`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The platform that the diagnosis ran on.
    pub surface: Surface,
    /// The results of the checks that the diagnosis could make. Most checks need a GPU, and are
    /// left out without one.
    pub checks: Vec<Check>,
}

/// The result of one check in a [`Diagnosis`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was checked, such as `driver` or `heat`.
    pub name: &'static str,
    /// The outcome of one check in a diagnosis of the GPU.
    pub status: Status,
    /// What the check found, as text for the user.
    pub detail: String,
    /// What the user can do, if the check found a problem that has a remedy.
    pub remedy: Option<String>,
}

/// The outcome of a [`Check`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The check found nothing wrong.
    Ok,
    /// The GPU does not report the reading that the check needs.
    Unknown,
    /// The GPU works, but something may be slow or unavailable.
    Warning,
    /// The GPU cannot be used.
    Failed,
}

/// A check's status, its detail, and the remedy if it found a problem.
type Finding = (Status, String, Option<String>);

fn passed(detail: impl ToString) -> Finding {
    (Status::Ok, detail.to_string(), None)
}

fn warning(detail: impl ToString, remedy: &str) -> Finding {
    (Status::Warning, detail.to_string(), Some(remedy.into()))
}

fn failed(error: &Error) -> Finding {
    (Status::Failed, error.to_string(), error.help())
}

fn unknown() -> Finding {
    (Status::Unknown, "the GPU does not report it".into(), None)
}

impl Diagnosis {
    /// Checks this computer and the GPU with CUDA ordinal `ordinal`. Changes no settings and never
    /// fails, but opens the GPU briefly to see that it can be used.
    pub fn run(ordinal: u32) -> Self {
        let gpu = Gpu::find(ordinal);
        let surface = Surface::detect(gpu.as_ref().ok());
        let cuda = Device::driver_cuda_version().ok();
        let mut findings =
            vec![("driver", gpu.as_ref().map_or_else(failed, |gpu| driver(gpu, cuda)))];
        if surface.container {
            let remedy =
                "start it with `--gpus all`, on a host with NVIDIA's container toolkit".into();
            let absent = (Status::Failed, "the container has no GPU".into(), Some(remedy));
            findings.push((
                "container",
                if Device::count().is_ok_and(|count| count > 0) {
                    passed("it has a GPU")
                } else {
                    absent
                },
            ));
        }
        findings.extend([("toolkit", toolkit(cuda)), ("nvrtc", compiler(cuda, gpu.as_ref().ok()))]);
        if let Ok(gpu) = &gpu {
            findings.push(("time-out", time_out(gpu, &surface)));
            match gpu.sample() {
                Ok(sample) => findings.extend([
                    ("memory", memory(&sample)),
                    ("heat", heat(&sample)),
                    ("processes", processes(gpu)),
                ]),
                Err(error) => findings.push(("gpu", failed(&error))),
            }
        }
        // This check comes last, since opening the GPU adds this process to the GPU's users.
        if let Ok(Err(error)) = gpu.as_ref().map(Gpu::device) {
            findings.push(("context", failed(&error)));
        }
        let checks = findings.into_iter().map(|(name, (status, detail, remedy))| Check {
            name,
            status,
            detail,
            remedy,
        });
        Self { surface, checks: checks.collect() }
    }

    /// Returns whether the GPU can be used, which means that no check failed. Warnings do not
    /// count.
    pub fn is_usable(&self) -> bool {
        self.checks.iter().all(|check| check.status != Status::Failed)
    }
}

fn driver(gpu: &Gpu, cuda: Option<(u32, u32)>) -> Finding {
    let found = format!("{}, CUDA {}", gpu.info().name, cuda.map_or("unknown".into(), dotted));
    match gpu::driver_version() {
        Ok(version) => passed(format!("{found}, driver {version}")),
        Err(error) => (Status::Warning, format!("{found}, but {error}"), error.help()),
    }
}

fn toolkit(cuda: Option<(u32, u32)>) -> Finding {
    let Ok(version) = tools::toolkit_version() else { return passed("none, and none is needed") };
    let numbers = version
        .split_once('.')
        .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)));
    match numbers.zip(cuda) {
        Some((toolkit, driver)) if toolkit > driver => warning(
            format!(
                "{version} is newer than the driver's CUDA {}, which will refuse its PTX",
                dotted(driver)
            ),
            "upgrade the driver, or build your own kernels with an older toolkit",
        ),
        _ => passed(version),
    }
}

fn compiler(cuda: Option<(u32, u32)>, gpu: Option<&Gpu>) -> Finding {
    // CUDA 13 cannot compile for anything before Turing, and no driver takes a later CUDA's PTX.
    let is_old = gpu.is_some_and(|gpu| gpu.info().compute_capability < (7, 5));
    let usable = 12..=cuda.map_or(13, |(major, _)| major).min(if is_old { 12 } else { 13 });
    let all = nvrtc::locate();
    let remedy = "only kernels compiled at run time need it: \
                  `pip install nvidia-cuda-nvrtc-cu12`, or install NVRTC 12 and set CUDA_PATH to its folder";
    match (all.iter().find(|found| usable.contains(&found.major)), all.first()) {
        (Some(found), _) => passed(format!("{}, at {}", found.major, found.path.display())),
        (None, Some(found)) => warning(
            format!("{} is the wrong major version here ({})", found.major, found.path.display()),
            remedy,
        ),
        (None, None) => warning("not found", remedy),
    }
}

fn time_out(gpu: &Gpu, surface: &Surface) -> Finding {
    if gpu.info().has_kernel_timeout || surface.is_managed_by_windows() {
        let remedy = "use smaller batches, a GPU that drives no display, or on Windows TCC mode or a longer TdrDelay";
        return warning("the system resets the GPU if one kernel runs for about 2 s", remedy);
    }
    passed("kernels have no time limit")
}

fn memory(sample: &Sample) -> Finding {
    let Some(memory) = sample.memory else { return unknown() };
    let shared = if memory.source == crate::MemorySource::HostRam {
        " of the host's RAM, which it shares,"
    } else {
        ""
    };
    let detail = format!(
        "{:.0}% of {} MiB{shared} is taken",
        100.0 * memory.fill(),
        memory.total_bytes >> 20
    );
    let remedy =
        "free some: when it runs out, Windows pages and slows down, and Linux fails allocations";
    if memory.fill() > NEAR_PAGING { warning(detail, remedy) } else { passed(detail) }
}

fn heat(sample: &Sample) -> Finding {
    let remedy = "check the card's airflow, fans and power supply";
    match (sample.temperature_celsius, sample.throttled) {
        (Some(celsius), Some(true)) => warning(format!("{celsius} C, and throttled"), remedy),
        (None, Some(true)) => warning("throttled", remedy),
        (Some(celsius), _) if celsius > HOT_CELSIUS => warning(format!("{celsius} C"), remedy),
        (Some(celsius), _) => passed(format!("{celsius} C")),
        (None, _) => unknown(),
    }
}

fn processes(gpu: &Gpu) -> Finding {
    match gpu.other_processes(false) {
        Err(error) => failed(&error),
        Ok(None) => unknown(),
        Ok(Some(others)) if others.is_empty() => passed("no other is listed"),
        Ok(Some(others)) => {
            let names: Vec<_> = others.iter().map(ToString::to_string).collect();
            warning(names.join(", "), "end them before you measure, or choose another GPU")
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "run surface: {}", self.surface)?;
        for Check { name, status, detail, remedy } in &self.checks {
            writeln!(f, "{:<8} {name:<10} {detail}", format!("{status:?}").to_lowercase())?;
            if let Some(remedy) = remedy {
                writeln!(f, "{:<19} remedy: {remedy}", "")?;
            }
        }
        Ok(())
    }
}
