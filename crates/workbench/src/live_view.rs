//! The page on which a running training job is watched.

use std::time::Instant;

use serde_json::json;
use swarmboy_gym::VectorEnv;

use crate::Result;
use crate::episodes::{Episodes, PERIOD};
use crate::server::Server;

/// The most points of the curve of returns. A curve that has so many loses every second one.
const MOST_POINTS: usize = 400;
/// The fewest episodes that a point of the curve is the mean of.
const EPISODES_PER_POINT: usize = 16;

/// A page that shows an env's screens and returns while something else steps it. It is served until this
/// is dropped.
pub struct LiveView {
    server: Server,
    drawn_envs: usize,
    steps: u64,
    episodes: Episodes,
    /// The number of steps taken and the mean return, at some of the times when a page was open.
    curve: Vec<(u64, f64)>,
    /// How many episodes had been seen at the curve's last point.
    plotted_episodes: usize,
    next_view: Instant,
}

impl LiveView {
    /// Serves the page on a port of loopback, or with 0 on any that is free. `drawn_envs` says how many
    /// of the first envs draw their screens.
    pub fn start(port: u16, drawn_envs: usize) -> Result<Self> {
        let (server, _) = Server::start(port, "watch.html")?;
        let (steps, episodes, curve, plotted_episodes) = Default::default();
        let next_view = Instant::now();
        Ok(Self { server, drawn_envs, steps, episodes, curve, plotted_episodes, next_view })
    }

    /// Returns the page's address, with its token.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Counts a step that `env` has finished. If a page is open, this also waits for the step's results.
    pub fn after_step(&mut self, env: &mut VectorEnv) -> Result {
        self.steps += env.envs() as u64;
        if !self.server.publisher.has_viewers() {
            return Ok(());
        }
        self.episodes.add_ended(env)?;
        if Instant::now() >= self.next_view {
            self.extend_curve();
            let episodes = self.episodes.view(env, self.drawn_envs)?;
            let (game, steps, curve) = (&env.games()[0].name, self.steps, &self.curve);
            let training =
                json!({ "game": game, "steps": steps, "curve": curve, "episodes": episodes });
            self.server.publisher.publish("training", training);
            self.next_view = Instant::now() + PERIOD;
        }
        Ok(())
    }

    fn extend_curve(&mut self) {
        let new = self.episodes.count - self.plotted_episodes;
        // The points are spaced more widely as the job goes on, to match those that have been thinned.
        let gap = self.steps / MOST_POINTS as u64;
        let is_due = self.curve.last().is_none_or(|&(steps, _)| self.steps - steps >= gap);
        if is_due && new >= EPISODES_PER_POINT {
            if self.curve.len() == MOST_POINTS {
                self.curve = self.curve.iter().copied().step_by(2).collect();
            }
            self.curve.push((self.steps, self.episodes.mean_return(new)));
            self.plotted_episodes = self.episodes.count;
        }
    }
}
