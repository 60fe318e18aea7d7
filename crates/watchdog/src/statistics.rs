//! The summary of a series of readings.

use serde::Serialize;

/// The mean, extremes and percentiles of some values. Percentiles interpolate linearly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The arithmetic mean of the values.
    pub mean: f64,
    /// The smallest value.
    pub min: f64,
    /// The largest value.
    pub max: f64,
    /// The median, or 50th percentile, of the values.
    pub p50: f64,
    /// The 95th percentile of the values.
    pub p95: f64,
    /// The 99th percentile of the values.
    pub p99: f64,
}

impl Summary {
    /// Summarizes `values`, or returns `None` if there are none.
    ///
    /// ```
    /// let summary = swarmboy_watchdog::Summary::of([40.0, 10.0, 20.0, 30.0, 0.0]).unwrap();
    /// assert_eq!((summary.mean, summary.p50, summary.p95, summary.max), (20.0, 20.0, 38.0, 40.0));
    /// ```
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        let [min, p50, p95, p99, max] = [0, 50, 95, 99, 100].map(|percent| {
            let (index, between) = (last * percent / 100, (last * percent % 100) as f64);
            sorted[index] + (sorted[last.min(index + 1)] - sorted[index]) * between / 100.0
        });
        Some(Self {
            mean: sorted.iter().sum::<f64>() / sorted.len() as f64,
            min,
            max,
            p50,
            p95,
            p99,
        })
    }
}
