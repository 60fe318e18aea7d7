//! What a page shows of many envs at play: some screens, and the spread of the returns.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::{Value, json};
use swarmboy_gym::VectorEnv;

use crate::Result;
use crate::server::png_url;

/// The time from one view of the envs to the next.
pub const PERIOD: Duration = Duration::from_millis(200);
const MOST_SCREENS: usize = 16;
const MOST_BARS: usize = 20;
/// How many of the latest episodes are kept.
const MOST_EPISODES: usize = 4096;

struct Episode {
    reward_sum: f64,
    steps: i32,
    is_terminated: bool,
}

/// The episodes that have been seen to end.
#[derive(Default)]
pub struct Episodes {
    latest: VecDeque<Episode>,
    pub count: usize,
}

impl Episodes {
    /// Adds the episodes that the env's last step has ended.
    pub fn add_ended(&mut self, env: &mut VectorEnv) -> Result {
        let results = env.results()?;
        for (env, &is_terminated) in results.terminated().iter().enumerate() {
            if results.active()[env] && (is_terminated || results.truncated()[env]) {
                let (reward_sum, steps) = (results.returns()[env].into(), results.lengths()[env]);
                self.latest.push_back(Episode { reward_sum, steps, is_terminated });
                self.count += 1;
            }
        }
        self.latest.drain(..self.latest.len().saturating_sub(MOST_EPISODES));
        Ok(())
    }

    /// Returns the mean return of the latest `count` episodes, which is NaN if there are none.
    pub fn mean_return(&self, count: usize) -> f64 {
        let latest = self.latest.iter().rev().take(count);
        latest.clone().map(|episode| episode.reward_sum).sum::<f64>() / latest.len() as f64
    }

    /// Returns the page's `Episodes`, with the screens of the first `drawn_envs` envs.
    pub fn view(&self, env: &mut VectorEnv, drawn_envs: usize) -> Result<Value> {
        let shown = 0..env.envs().min(drawn_envs).min(MOST_SCREENS);
        let screens: Vec<_> =
            env.with_swarm(|swarm| shown.map(|env| swarm.screen(env)).collect())?;
        let (envs, backend, results) = (env.envs(), env.swarm().backend(), env.results()?);
        let tiles = screens.iter().enumerate().map(|(env, screen)| {
            json!({
                "picture": png_url(&screen.to_png()),
                "return": results.returns()[env],
                "has_ended": results.terminated()[env] || results.truncated()[env],
            })
        });
        let steps = self.latest.iter().map(|episode| f64::from(episode.steps)).sum::<f64>();
        Ok(json!({
            "envs": envs,
            "backend": backend.to_string(),
            "tiles": Vec::from_iter(tiles),
            "episodes": self.latest.len(),
            "terminated": self.latest.iter().filter(|episode| episode.is_terminated).count(),
            "mean_return": self.mean_return(MOST_EPISODES),
            "mean_steps": steps / self.latest.len() as f64,
            "histogram": histogram(self.latest.iter().map(|episode| episode.reward_sum).collect()),
        }))
    }
}

/// Counts values in bars of equal width, of which the first is centred on the least value and the last on
/// the greatest. Whole numbers that lie close together get a bar each.
fn histogram(mut values: Vec<f64>) -> Option<Value> {
    values.retain(|value| value.is_finite());
    values.sort_by(f64::total_cmp);
    let (least, greatest) = (*values.first()?, *values.last()?);
    let span = greatest - least;
    let has_own_bars = span == 0.0 || values.iter().all(|value| value.fract() == 0.0);
    let last = if has_own_bars { (span as usize).min(MOST_BARS - 1) } else { MOST_BARS - 1 };
    let mut counts = vec![0; last + 1];
    for value in values {
        counts[((value - least) / span.max(f64::MIN_POSITIVE) * last as f64).round() as usize] += 1;
    }
    Some(json!({ "least": least, "greatest": greatest, "counts": counts }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_histogram_counts_every_finite_value_once() {
        let counts = |values: &[f64]| histogram(values.into()).map(|bars| bars["counts"].clone());
        assert_eq!(counts(&[]), None);
        assert_eq!(counts(&[0.5, 0.5, f64::NAN]), Some(json!([2])));
        assert_eq!(counts(&[2.0, -1.0, 2.0, 0.0]), Some(json!([1, 1, 0, 2])));
        let mut wide = [0; MOST_BARS];
        (wide[0], wide[MOST_BARS - 1]) = (2, 1);
        assert_eq!(counts(&[0.0, 1.0, 1e30, f64::INFINITY]), Some(json!(wide)));
    }
}
