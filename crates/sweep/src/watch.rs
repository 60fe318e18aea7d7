//! Watches the GPU during a timed window.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use swarmboy_watchdog::{Gpu, Sample, Summary};

const INTERVAL: Duration = Duration::from_millis(50);
/// NVML's utilisation looks back at least this far, so earlier readings are not of the window.
const SETTLING: Duration = Duration::from_millis(250);
/// A GPU clock below this share of the highest seen counts as having dropped.
const CLOCK_DROP: f64 = 0.85;

/// The GPU's median utilisation during a benchmark's timed steps, and any signs that the GPU was
/// slowed.
pub struct GpuSummary {
    pub utilization_percent: Option<f64>,
    pub warnings: Vec<String>,
}

/// Calls `window` while another thread samples the GPU, and returns its result with a summary of
/// the samples.
pub fn during<T>(gpu: &Gpu, window: impl FnOnce() -> T) -> (T, GpuSummary) {
    let ((running, ended), start) = (mpsc::channel::<()>(), Instant::now());
    let (result, samples) = thread::scope(|scope| {
        let sampler = scope.spawn(move || {
            let ticks = std::iter::from_fn(|| {
                (ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout)).then_some(())
            });
            ticks
                .filter(|()| start.elapsed() > SETTLING)
                .filter_map(|()| gpu.sample().ok())
                .collect::<Vec<_>>()
        });
        let result = window();
        drop(running);
        (result, sampler.join().expect("sampling does not panic"))
    });
    let mut gpu_summary = summarise(&samples);
    let others = gpu.other_processes(true).ok().flatten().unwrap_or_default();
    gpu_summary
        .warnings
        .extend(others.iter().map(|process| format!("contention: {process} is on the GPU too")));
    (result, gpu_summary)
}

fn summarise(samples: &[Sample]) -> GpuSummary {
    let summary = |reading: fn(&Sample) -> Option<u32>| {
        Summary::of(samples.iter().filter_map(reading).map(f64::from))
    };
    let dropped =
        summary(|sample| sample.sm_clock_mhz).filter(|clock| clock.min < CLOCK_DROP * clock.max);
    let mut warnings = Vec::from_iter(
        dropped
            .map(|clock| format!("clocks dropping: between {} and {} MHz", clock.max, clock.min)),
    );
    if samples.iter().any(|sample| sample.throttled == Some(true)) {
        warnings.push("clocks dropping: the GPU was throttled by heat or a hardware brake".into());
    }
    GpuSummary {
        utilization_percent: summary(|sample| sample.utilization_percent).map(|busy| busy.p50),
        warnings,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_drops_is_a_warning() {
        let warnings = |clocks: [u32; 2]| {
            let samples = clocks.map(|clock| {
                let mut sample = Sample::default();
                sample.sm_clock_mhz = Some(clock);
                sample
            });
            summarise(&samples).warnings
        };
        assert_eq!(warnings([1980, 1750]), [""; 0]);
        assert_eq!(warnings([1980, 1200]), ["clocks dropping: between 1980 and 1200 MHz"]);
    }
}
