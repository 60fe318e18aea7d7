//! Timed steps under a simple policy.

use std::fmt;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use swarmboy::{Buttons, Swarm};

use crate::failure::Result;
use crate::output::count;
use crate::progress::Progress;

/// The most envs whose screens appear in the mosaic image that the `demo` and `run` commands save.
pub const MOSAIC_ENVS: u16 = 36;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Policy {
    /// Each env and step has its own button out of up, down, left, right, A and B
    Random,
    /// No button
    None,
}

pub struct Rollout {
    pub policy: Policy,
    pub seed: u64,
    pub frames_per_step: u32,
}

/// A callback that a rollout calls with the swarm after each step. The time that it takes is left
/// out of the measured rates.
pub type Watcher<'a> = &'a mut dyn FnMut(&mut Swarm) -> Result;

impl Rollout {
    /// Steps every env of `swarm` with random buttons or none, as configured, once for each step
    /// number in `steps`, and returns how fast it ran. The timing lasts until the final step has
    /// finished.
    pub fn run(
        &self,
        swarm: &mut Swarm,
        steps: Range<u64>,
        mut watcher: Option<Watcher>,
    ) -> Result<Rates> {
        let progress = Progress::new(steps.end - steps.start, "steps");
        let mut buttons = vec![Buttons::NONE; swarm.envs()];
        swarm.synchronize()?;
        let (mut elapsed, mut since) = (Duration::ZERO, Instant::now());
        for step in steps.clone() {
            if let Policy::Random = self.policy {
                for (env, buttons) in buttons.iter_mut().enumerate() {
                    *buttons = Buttons::random(self.seed, env, step);
                }
            }
            swarm.step(&buttons)?;
            if let Some(watcher) = &mut watcher {
                swarm.synchronize()?;
                elapsed += since.elapsed();
                watcher(swarm)?;
                since = Instant::now();
            }
            progress.set(step - steps.start + 1);
        }
        swarm.synchronize()?;
        let (steps, seconds) = (steps.end - steps.start, (elapsed + since.elapsed()).as_secs_f64());
        let steps_per_second =
            if steps == 0 { 0.0 } else { steps as f64 * swarm.envs() as f64 / seconds };
        Ok(Rates {
            backend: swarm.backend().name(),
            backend_reason: swarm.backend_reason().into(),
            envs: swarm.envs(),
            bytes_per_env: swarm.bytes_per_env(),
            steps,
            frames_per_step: self.frames_per_step,
            seconds,
            steps_per_second,
            frames_per_second: steps_per_second * f64::from(self.frames_per_step),
        })
    }
}

/// The measured speed of stepping a set of envs. The rates are totals over all envs.
#[derive(Serialize)]
pub struct Rates {
    backend: &'static str,
    backend_reason: String,
    envs: usize,
    bytes_per_env: usize,
    steps: u64,
    frames_per_step: u32,
    seconds: f64,
    steps_per_second: f64,
    frames_per_second: f64,
}

impl fmt::Display for Rates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { backend, frames_per_step, seconds, .. } = self;
        let (envs, steps) = (count(self.envs as f64), count(self.steps as f64));
        writeln!(
            f,
            "{envs} envs x {steps} steps x {frames_per_step} frames on {backend} in {seconds:.2} s"
        )?;
        writeln!(
            f,
            "{} steps per second, {} frames per second",
            count(self.steps_per_second),
            count(self.frames_per_second)
        )
    }
}
