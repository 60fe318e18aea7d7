//! Metrics for Prometheus.

use std::net::SocketAddr;
use std::time::Duration;

use prometheus::{GaugeVec, Histogram, HistogramOpts, IntCounter, Opts, Registry, TextEncoder};
use swarmboy_probe::{Gpu, Sample};

use crate::{Error, MetricsServer, Result};

/// A gauge's name, its help text, and a function that gives its value if the GPU reports it.
type Gauge = (&'static str, &'static str, fn(&Sample) -> Option<f64>);

const GAUGES: [Gauge; 9] = [
    ("gpu_utilization_percent", "Share of the time in which a kernel ran.", |s| {
        s.utilization_percent.map(f64::from)
    }),
    ("gpu_memory_busy_percent", "Share of the time in which memory was accessed.", |s| {
        s.memory_busy_percent.map(f64::from)
    }),
    ("gpu_memory_used_bytes", "Memory that processes hold.", |s| Some(s.memory?.used_bytes as f64)),
    ("gpu_memory_free_bytes", "Memory that can be allocated.", |s| {
        Some(s.memory?.free_bytes as f64)
    }),
    ("gpu_memory_total_bytes", "All the memory.", |s| Some(s.memory?.total_bytes as f64)),
    ("gpu_temperature_celsius", "Temperature of the die.", |s| {
        s.temperature_celsius.map(f64::from)
    }),
    ("gpu_power_watts", "Power that the board draws.", |s| s.power_watts),
    ("gpu_sm_clock_hertz", "Clock of the multiprocessors.", |s| {
        Some(1e6 * f64::from(s.sm_clock_mhz?))
    }),
    ("gpu_throttled", "Whether heat or a hardware brake slows it.", |s| s.throttled.map(f64::from)),
];
const COUNTERS: [(&str, &str); 3] = [
    ("env_steps_total", "Steps that all the envs have taken."),
    ("episodes_total", "Episodes that have ended."),
    ("lock_ups_total", "Episodes that have ended on an illegal opcode."),
];
/// The upper bounds of the step histogram's buckets, in seconds. One of them is 5 s, the threshold
/// of the alert in `prometheus/alerts.yml`.
const STEP_BUCKETS: [f64; 14] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];

/// Prometheus metrics: the readings of some GPUs, and the step times and the counts of a training run.
/// Clones share those.
///
/// ```
/// use swarmboy_watchdog::{Gpu, Metrics};
///
/// let metrics = Metrics::new(Gpu::all().unwrap_or_default());
/// let server = metrics.serve("127.0.0.1:0".parse().unwrap())?;
/// println!("scrape http://{}/metrics", server.address());
/// metrics.observe_step(std::time::Duration::from_millis(40));
/// assert!(metrics.render().contains("step_duration_seconds_count 1"));
/// # Ok::<(), swarmboy_watchdog::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Metrics {
    gpus: Vec<Gpu>,
    steps: Histogram,
    counters: [IntCounter; 3],
}

impl Metrics {
    /// Creates the metrics of `gpus`, with an empty histogram of step times.
    pub fn new(gpus: Vec<Gpu>) -> Self {
        let options = HistogramOpts::new("step_duration_seconds", "Time that a step took.")
            .buckets(STEP_BUCKETS.into());
        let counters =
            COUNTERS.map(|(name, help)| IntCounter::new(name, help).expect("the names are valid"));
        Self { gpus, steps: Histogram::with_opts(options).expect("the buckets rise"), counters }
    }

    /// Records the duration of one step in the histogram `step_duration_seconds`.
    pub fn observe_step(&self, duration: Duration) {
        self.steps.observe(duration.as_secs_f64());
    }

    /// Adds to the counters `env_steps_total`, `episodes_total` and `lock_ups_total` of a training run.
    pub fn count(&self, env_steps: u64, episodes: u64, lock_ups: u64) {
        self.counters
            .iter()
            .zip([env_steps, episodes, lock_ups])
            .for_each(|(counter, more)| counter.inc_by(more));
    }

    /// Samples the GPUs now, and returns all the metrics in Prometheus's text format. A reading
    /// that a GPU does not report is left out.
    pub fn render(&self) -> String {
        let registry = Registry::new();
        let samples: Vec<_> = self.gpus.iter().map(|gpu| gpu.sample().ok()).collect();
        let add = |name: &str, help: &str, value: &dyn Fn(Option<&Sample>) -> Option<f64>| {
            let gauge = GaugeVec::new(Opts::new(name, help), &["gpu_id", "uuid"])
                .expect("the names are valid");
            for (gpu, sample) in self.gpus.iter().zip(&samples) {
                if let Some(value) = value(sample.as_ref()) {
                    gauge
                        .with_label_values(&[gpu.info().ordinal.to_string(), gpu.uuid()])
                        .set(value);
                }
            }
            registry.register(Box::new(gauge)).expect("the names differ");
        };
        add("gpu_up", "Whether the GPU answers.", &|sample| Some(sample.is_some().into()));
        GAUGES.iter().for_each(|(name, help, value)| add(name, help, &|sample| value(sample?)));
        registry.register(Box::new(self.steps.clone())).expect("the names differ");
        for counter in &self.counters {
            registry.register(Box::new(counter.clone())).expect("the names differ");
        }
        TextEncoder::new().encode_to_string(&registry.gather()).expect("no family is empty")
    }

    /// Starts serving the metrics over HTTP at `/metrics`, from a background thread and with no
    /// authentication. Fails with [`Error::Listen`] if `address` cannot be bound.
    pub fn serve(&self, address: SocketAddr) -> Result<MetricsServer> {
        MetricsServer::start(self.clone(), address)
            .map_err(|cause| Error::Listen { address, cause: cause.to_string() })
    }
}
