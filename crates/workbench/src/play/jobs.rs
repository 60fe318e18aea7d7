//! The work that runs on a swarm beside the game: a trial of random players, and a scan.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use serde_json::{Value, json};
use swarmboy::{State, SwarmBuilder};
use swarmboy_explore::Scan;
use swarmboy_gym::{Autoreset, Game, VectorEnv};

use super::variables::table_of;
use crate::episodes::{Episodes, PERIOD};
use crate::server::Publisher;
use crate::{Error, Result};

const TRIAL_ENVS_ON_GPU: usize = 4096;
const TRIAL_ENVS_ON_CPU: usize = 64;
/// The length of a trial's episodes in a game that sets no limit.
const TRIAL_STEPS: u32 = 1000;
const DRAWN_ENVS: u32 = 16;
const SCAN_ENVS: usize = 64;

/// A function that sets a swarm's backend and the like.
pub type Hardware = Arc<dyn Fn(SwarmBuilder) -> SwarmBuilder + Send + Sync>;

/// A thread that publishes the page's `Job` under a topic, and is stopped when this is dropped.
pub struct Job {
    stops: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    publisher: Publisher,
    topic: &'static str,
}

/// What a job's thread works with.
struct Worker {
    hardware: Hardware,
    stops: Arc<AtomicBool>,
    publisher: Publisher,
    topic: &'static str,
    /// The latest result, which stays on the page if the job is stopped or fails.
    result: Value,
}

impl Job {
    /// Plays one episode of a game with random actions in each of many envs.
    pub fn trial(mut game: Game, hardware: Hardware, publisher: Publisher) -> Self {
        let limit = *game.max_episode_steps.get_or_insert(TRIAL_STEPS);
        Self::spawn("trial", hardware, publisher, move |worker| {
            let builder =
                VectorEnv::builder(game).autoreset(Autoreset::Disabled).draw_first(DRAWN_ENVS);
            let mut env = builder.build(|swarm| {
                let swarm = worker.configure(swarm).seed(fastrand::u64(..));
                swarm.envs_by_backend(TRIAL_ENVS_ON_GPU, TRIAL_ENVS_ON_CPU)
            })?;
            let (mut episodes, mut next_view) = (Episodes::default(), Instant::now());
            let (envs, actions) = (env.envs(), env.actions() as i32);
            for step in 1.. {
                env.step(&Vec::from_iter((0..envs).map(|_| fastrand::i32(0..actions))))?;
                episodes.add_ended(&mut env)?;
                let has_ended = episodes.count >= envs;
                if has_ended || Instant::now() >= next_view {
                    worker.result = episodes.view(&mut env, DRAWN_ENVS as usize)?;
                    let by_steps = f64::from(step) / f64::from(limit);
                    worker.report(by_steps.max(episodes.count as f64 / envs as f64));
                    next_view = Instant::now() + PERIOD;
                }
                if has_ended {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Scans a game from a state.
    pub fn scan(game: &Game, state: State, hardware: Hardware, publisher: Publisher) -> Self {
        let mut game = game.clone();
        (game.states, game.battery) = (vec![state], None);
        Self::spawn("scan", hardware, publisher, move |worker| {
            let settings = worker.configure(game.swarm_before_script());
            let scan = Scan::run(settings, SCAN_ENVS, 0, |share| worker.report(share))?;
            let candidates = scan.candidates.iter().map(|candidate| {
                json!({
                    "role": candidate.role.name(),
                    "name": candidate.name,
                    "variable": table_of(candidate.variable),
                    "weight": candidate.weight,
                    "evidence": candidate.evidence,
                })
            });
            worker.result = candidates.collect();
            Ok(())
        })
    }

    fn spawn(
        topic: &'static str,
        hardware: Hardware,
        publisher: Publisher,
        work: impl FnOnce(&mut Worker) -> Result + Send + 'static,
    ) -> Self {
        let stops = Arc::new(AtomicBool::new(false));
        let mut worker = Worker {
            hardware,
            stops: stops.clone(),
            publisher: publisher.clone(),
            topic,
            result: Value::Null,
        };
        worker.report(0.0);
        let thread = std::thread::spawn(move || {
            let error = work(&mut worker).err().filter(|_| !worker.stops.load(Ordering::Relaxed));
            let error = error.as_ref().map(Error::for_page);
            worker.publisher.publish(
                topic,
                json!({ "progress": null, "result": worker.result, "error": error }),
            );
        });
        Self { stops, thread: Some(thread), publisher, topic }
    }

    /// Ends the work, and leaves on the page what it has found so far.
    pub fn stop(&mut self) {
        self.stops.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }

    /// Ends the work, and takes its result off the page.
    pub fn withdraw(mut self) {
        self.stop();
        self.publisher
            .publish(self.topic, json!({ "progress": null, "result": null, "error": null }));
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Worker {
    /// Returns the settings of a swarm whose steps fail once the job is to stop.
    fn configure(&self, swarm: SwarmBuilder) -> SwarmBuilder {
        let stops = self.stops.clone();
        (self.hardware)(swarm).interrupt_when(move || stops.load(Ordering::Relaxed))
    }

    fn report(&self, progress: f64) {
        self.publisher.publish(
            self.topic,
            json!({ "progress": progress, "result": self.result, "error": null }),
        );
    }
}
