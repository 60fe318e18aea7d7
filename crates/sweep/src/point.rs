//! One backend on one game at one batch size.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swarmboy_watchdog::Summary;

/// A step counts as a stall if it takes over `STALL_FACTOR` times the median and over `STALL_MS`.
const STALL_FACTOR: f64 = 10.0;
const STALL_MS: f64 = 100.0;

/// One point of a benchmark sweep: one backend on one game at one batch size. A point is measured
/// or skipped, and never estimated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Point {
    /// The name of the game that this point of a benchmark measures.
    pub game: String,
    /// The name of the backend that was asked for at this point of a benchmark.
    /// [`Measurement::ran_on`] names the one that ran.
    pub backend: String,
    /// Whether this backend was measured as the baseline that a benchmark's speed-ups are relative
    /// to.
    pub is_baseline: bool,
    /// The batch size, in envs.
    pub envs: usize,
    /// The reason why the benchmark skipped this combination of backend, game and batch size, or
    /// `None` if it measured its speed.
    pub skipped: Option<String>,
    /// The throughput and step times measured for this combination of backend, game and batch size,
    /// or `None` if the benchmark skipped it.
    #[serde(flatten)]
    pub measurement: Option<Measurement>,
}

/// The throughput and step times of one backend on one game at one batch size. They are measured
/// over a timed window of steps, which ends when its last step has finished running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The name of the backend that ran. For `auto`, this is the backend that it chose.
    pub ran_on: String,
    /// The number of steps between the host's waits for the backend. 0 means that the host waited
    /// only at the end.
    pub sync_every: u64,
    /// The time that the timed steps of one benchmark measurement took in all, in seconds.
    pub seconds: f64,
    /// The steps taken per second, summed over all envs.
    pub steps_per_second: f64,
    /// The steps that each env took per second.
    pub steps_per_second_per_env: f64,
    /// The frames emulated per second, summed over all envs.
    pub frames_per_second: f64,
    /// The median time of a step of the whole batch, in milliseconds. A GPU's steps are timed on
    /// the GPU itself.
    pub median_step_ms: f64,
    /// The 95th percentile of the time of a step of the whole batch, in milliseconds.
    pub p95_step_ms: f64,
    /// The GPU memory that the batch took, in bytes, or `None` if it did not run on a GPU.
    pub vram_bytes: Option<u64>,
    /// The median of NVML's readings of GPU utilisation, in percent. Absent without a GPU or NVML,
    /// or if the window was too short for a reading.
    pub gpu_utilization_percent: Option<f64>,
    /// Signs that something slowed the run: a very slow step, dropping clocks, or another process
    /// on the GPU.
    pub warnings: Vec<String>,
}

impl Measurement {
    pub(crate) fn new(
        ran_on: &str,
        envs: usize,
        frames_per_step: u32,
        elapsed: Duration,
        steps: &[Duration],
    ) -> Self {
        let times = Summary::of(steps.iter().map(|time| 1e3 * time.as_secs_f64()))
            .expect("a window has a step");
        let per_env = steps.len() as f64 / elapsed.as_secs_f64();
        let exploded = times.max > (STALL_FACTOR * times.p50).max(STALL_MS);
        let warning =
            format!("step time exploded: {:.0} ms against a median of {:.1}", times.max, times.p50);
        Self {
            ran_on: ran_on.into(),
            sync_every: 0,
            seconds: elapsed.as_secs_f64(),
            steps_per_second: per_env * envs as f64,
            steps_per_second_per_env: per_env,
            frames_per_second: per_env * envs as f64 * f64::from(frames_per_step),
            median_step_ms: times.p50,
            p95_step_ms: times.p95,
            vram_bytes: None,
            gpu_utilization_percent: None,
            warnings: Vec::from_iter(exploded.then_some(warning)),
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on {}, {} envs: ",
            self.game,
            self.backend,
            crate::text::grouped(self.envs as f64)
        )?;
        match &self.measurement {
            Some(measured) => {
                write!(f, "{} frames per second", crate::text::grouped(measured.frames_per_second))
            }
            None => write!(f, "skipped ({})", self.skipped.as_deref().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_follow_from_the_window_and_one_slow_step_is_a_warning() {
        let window = |slowest| {
            let steps = [20, 20, 20, slowest].map(Duration::from_millis);
            Measurement::new("cpu", 10, 24, Duration::from_secs(2), &steps)
        };
        let calm = window(199);
        assert_eq!(
            (calm.steps_per_second_per_env, calm.steps_per_second, calm.frames_per_second),
            (2.0, 20.0, 480.0)
        );
        assert_eq!((calm.median_step_ms, calm.warnings.len()), (20.0, 0));
        assert_eq!(window(900).warnings, ["step time exploded: 900 ms against a median of 20.0"]);
    }
}
