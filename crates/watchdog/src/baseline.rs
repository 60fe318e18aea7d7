//! Samples a GPU over a period, to tell what is normal for it.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;
use swarmboy_probe::{Gpu, Process, Sample};

use crate::policy::SAFE_CELSIUS;
use crate::{Band, Result, Summary};

/// A GPU whose utilization ever exceeds this percentage is not idle.
const IDLE_UTILIZATION: f64 = 5.0;
/// A GPU whose memory is ever fuller than this percentage is not idle.
const IDLE_FILL: f64 = 15.0;
/// The longest sleep between two calls of the callback of [`Baseline::measure`].
const CALLBACK_INTERVAL: Duration = Duration::from_millis(100);

/// A summary of a GPU's readings over a period, as stored in `gpu_baseline_metrics.json`. A reading
/// that the GPU does not report is `None`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Baseline {
    /// The version of the `gpu_baseline_metrics.json` format: 1.
    pub format: u32,
    /// When the measurement ended, in UTC, as RFC 3339 text.
    pub generated_utc: String,
    /// The GPU's product name.
    pub gpu_name: String,
    /// The GPU's UUID, as `nvidia-smi` prints it.
    pub uuid: String,
    /// The number of times that the GPU's readings were sampled during the period that this summary
    /// covers.
    pub samples: usize,
    /// How long the measurement took, in seconds.
    pub duration_seconds: f64,
    /// The statistics of the GPU's utilisation, which is the percentage of the time in which a
    /// kernel was running.
    pub gpu_utilization: Option<Summary>,
    /// How full the GPU's memory was, in percent.
    pub memory_utilization: Option<Summary>,
    /// The GPU's temperature, in degrees Celsius.
    pub temperature: Option<Temperature>,
    /// The power that the board drew, in watts.
    pub power: Option<Summary>,
    /// Whether the GPU was idle: no other process was seen on it, and no sample had more than 5%
    /// utilization or memory more than 15% full. `None` means that this could not be told.
    pub idle: Option<bool>,
    /// The other processes that were seen on the GPU in any sample.
    pub processes: Vec<Process>,
}

/// A GPU's temperatures during a [`Baseline`], with a rating of the highest.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Temperature {
    /// The statistics of the temperature readings, in degrees Celsius.
    #[serde(flatten)]
    pub summary: Summary,
    /// The verdict on the highest temperature: `SAFE` up to 85 C, `HOT` up to 95 C, and `CRITICAL`
    /// above that.
    pub status: &'static str,
    /// The rating band that the GPU's highest temperature falls in, over the period in which it was
    /// sampled.
    pub band: Band,
}

impl Baseline {
    /// Samples `gpu` at once and then every `interval`, blocking for up to `duration`, and
    /// summarizes the samples. Fails if the GPU is lost.
    ///
    /// Calls `go_on` with the elapsed time after each sample and ten times a second in between. The
    /// measurement ends early if `go_on` returns false.
    pub fn measure(
        gpu: &Gpu,
        duration: Duration,
        interval: Duration,
        mut go_on: impl FnMut(Duration) -> bool,
    ) -> Result<Self> {
        let (start, mut due) = (Instant::now(), Duration::ZERO);
        let (mut samples, mut processes) = (Vec::new(), Vec::<Process>::new());
        loop {
            samples.push(gpu.sample()?);
            for process in gpu.other_processes(false)?.unwrap_or_default() {
                if processes.iter().all(|seen| seen.pid != process.pid) {
                    processes.push(process);
                }
            }
            due = due.saturating_add(interval).max(start.elapsed());
            let mut goes_on = go_on(start.elapsed()) && due <= duration;
            while goes_on && start.elapsed() < due {
                std::thread::sleep(due.saturating_sub(start.elapsed()).min(CALLBACK_INTERVAL));
                goes_on = go_on(start.elapsed());
            }
            if !goes_on {
                return Ok(Self::of(gpu, &samples, start.elapsed(), processes));
            }
        }
    }

    fn of(gpu: &Gpu, samples: &[Sample], duration: Duration, processes: Vec<Process>) -> Self {
        let summary =
            |reading: fn(&Sample) -> Option<f64>| Summary::of(samples.iter().filter_map(reading));
        let gpu_utilization = summary(|sample| sample.utilization_percent.map(f64::from));
        let memory_utilization = summary(|sample| Some(100.0 * sample.memory?.fill()));
        let temperature =
            summary(|sample| sample.temperature_celsius.map(f64::from)).map(|summary| {
                let (celsius, band) = (summary.max as u32, Band::of(summary.max as u32));
                let status = if celsius <= SAFE_CELSIUS {
                    "SAFE"
                } else if band == Band::Hot {
                    "HOT"
                } else {
                    "CRITICAL"
                };
                Temperature { summary, status, band }
            });
        let is_held =
            !processes.is_empty() || memory_utilization.is_some_and(|fill| fill.max > IDLE_FILL);
        Self {
            format: 1,
            generated_utc: swarmboy_probe::now_utc(),
            gpu_name: gpu.info().name.clone(),
            uuid: gpu.uuid(),
            samples: samples.len(),
            duration_seconds: duration.as_secs_f64(),
            gpu_utilization,
            memory_utilization,
            temperature,
            power: summary(|sample| sample.power_watts),
            idle: if is_held {
                Some(false)
            } else {
                gpu_utilization.map(|busy| busy.max <= IDLE_UTILIZATION)
            },
            processes,
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: {} samples in {:.0} s",
            self.gpu_name, self.samples, self.duration_seconds
        )?;
        writeln!(
            f,
            "{:<18}{}",
            "",
            ["mean", "min", "max", "p50", "p95", "p99"].map(|name| format!("{name:>8}")).concat()
        )?;
        let temperature = self.temperature.map(|temperature| temperature.summary);
        let rows = [
            ("utilization, %", self.gpu_utilization),
            ("memory fill, %", self.memory_utilization),
            ("temperature, C", temperature),
            ("power, W", self.power),
        ];
        for (name, summary) in rows {
            let cells = summary.map(|s| {
                [s.mean, s.min, s.max, s.p50, s.p95, s.p99]
                    .map(|value| format!("{value:>8.1}"))
                    .concat()
            });
            writeln!(f, "{name:<18}{}", cells.as_deref().unwrap_or("    not reported"))?;
        }
        if let Some(Temperature { status, band, .. }) = self.temperature {
            writeln!(f, "temperature: {status} ({})", format!("{band:?}").to_lowercase())?;
        }
        let users: Vec<_> = self.processes.iter().map(ToString::to_string).collect();
        match self.idle {
            Some(true) => writeln!(f, "the GPU was idle"),
            Some(false) if users.is_empty() => {
                writeln!(f, "the GPU was NOT idle; who used it cannot be seen from here")
            }
            Some(false) => writeln!(f, "the GPU was NOT idle; it was used by {}", users.join(", ")),
            None => writeln!(f, "whether the GPU was idle cannot be told"),
        }
    }
}
