//! Runs of a search: when they stop, and keeping what they find.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;
use std::{fmt, panic, thread};

use swarmboy::{Backend, SwarmBuilder};
use swarmboy_probe::Environment;

use crate::folder::Folder;
use crate::search::{Find, Reason, Search, Setup};
use crate::{Cycle, PlainPlay, Policy, Report, Result, Stop};

/// A search that is ready to run. It has its folder to itself.
pub struct Explorer {
    setup: Arc<Setup>,
    folder: Folder,
    search: Search,
    environment: Environment,
    backend: Backend,
    backend_reason: String,
    passed_over: usize,
}

impl Explorer {
    /// Checks the policy, builds the batch, and reads what earlier runs left in the policy's folder.
    ///
    /// `settings` gives the game, its start state and the hardware. The policy overrides its batch
    /// size, step, observation and backoff limit, though a watchdog that it is given keeps its own limits.
    pub fn open(settings: SwarmBuilder, policy: Policy) -> Result<Self> {
        let setup = Arc::new(Setup::new(settings, policy)?);
        let mut batch = setup.batch(setup.policy.envs)?;
        let folder = Folder::open(setup.clone())?;
        let (backend, backend_reason) =
            (batch.swarm.backend(), batch.swarm.backend_reason().into());
        let environment =
            Environment::capture(batch.swarm.device_io().map_or(0, |io| io.device.ordinal()));
        let mut search = Search::new(setup.clone(), batch);
        let passed_over = folder.resume(&mut search)?;
        Ok(Self { setup, folder, search, environment, backend, backend_reason, passed_over })
    }

    /// The backend that plays.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Why, for a person to read.
    pub fn backend_reason(&self) -> &str {
        &self.backend_reason
    }

    /// The batch size.
    pub fn envs(&self) -> usize {
        self.search.envs
    }

    /// The states that earlier runs accepted.
    pub fn archived(&self) -> usize {
        self.search.archive.nodes().len() - 1
    }

    /// The finds in the folder that it does not build on: damaged ones, and those of another ROM,
    /// start state, `novelty_ram` or emulation revision.
    pub fn passed_over(&self) -> usize {
        self.passed_over
    }

    /// Searches until the policy or `on_cycle` stops it. Everything that it accepts is stored by then.
    pub fn run(self, mut on_cycle: impl FnMut(&Cycle) -> ControlFlow<()>) -> Result<Report> {
        let Self { setup, folder, mut search, environment, .. } = self;
        let (policy, began, mut report) = (&setup.policy, Instant::now(), Report::default());
        let mut unstored: Vec<Find> = Vec::new();
        report.stopped = loop {
            if let Some(stop) = reason_to_stop(policy, &report, began) {
                break stop;
            }
            search.obey_watchdog();
            let room = policy.target_accepts.map_or(u64::MAX, |target| target - report.accepted);
            // The last cycle's finds are replayed and stored while this one plays.
            unstored = thread::scope(|scope| {
                let keeper = scope.spawn(|| folder.keep(&unstored, &environment, &mut report));
                let finds = search.cycle(true, room);
                keeper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)).and(finds)
            })?;

            report.cycles += 1;
            report.candidates += search.envs as u64;
            report.accepted +=
                unstored.iter().filter(|find| matches!(find.reason, Reason::Novel { .. })).count()
                    as u64;
            report.zero_delta_stalls += u64::from(unstored.is_empty());
            let cycle = Cycle {
                number: report.cycles,
                envs: search.envs,
                accepted: report.accepted,
                zero_delta_stall: unstored.is_empty(),
                seconds: began.elapsed().as_secs_f64(),
            };
            if on_cycle(&cycle).is_break() {
                break Stop::Interrupted;
            }
        };
        folder.keep(&unstored, &environment, &mut report)?;

        let nodes = &search.archive.nodes()[1..];
        Ok(Report {
            contact_sheet: folder.contact_sheet(nodes)?,
            seconds: began.elapsed().as_secs_f64(),
            envs: search.envs,
            frames: report.candidates * frames_per_cycle(policy),
            acceptance_rate: report.accepted as f64 / report.candidates.max(1) as f64,
            exact_comparisons: search.comparisons,
            archived: nodes.len(),
            depth: nodes.iter().map(|node| node.depth).max().unwrap_or(0),
            ..report
        })
    }

    /// The yardstick for a search: plays the same kind of buttons from the start state, with no
    /// restoring, for as many frames as `report`'s run or until `should_stop`. It counts by the same
    /// rule, and stores nothing.
    pub fn plain_play(
        settings: SwarmBuilder,
        policy: Policy,
        report: &Report,
        should_stop: impl Fn() -> bool,
    ) -> Result<PlainPlay> {
        let setup = Arc::new(Setup::new(settings, policy)?);
        let mut search = Search::new(setup.clone(), setup.batch(Some(report.envs))?);
        let mut frames = 0;
        while frames < report.frames && !should_stop() {
            search.cycle(false, u64::MAX)?;
            frames += search.envs as u64 * frames_per_cycle(&setup.policy);
        }
        Ok(PlainPlay {
            frames,
            accepted: search.archive.nodes().len() - 1,
            lock_ups: search.lock_ups.len(),
        })
    }
}

fn frames_per_cycle(policy: &Policy) -> u64 {
    u64::from(policy.cycle_steps) * u64::from(policy.frames_per_step)
}

fn reason_to_stop(policy: &Policy, report: &Report, began: Instant) -> Option<Stop> {
    let reasons = [
        (Some(report.accepted) == policy.target_accepts, Stop::Target),
        (Some(report.cycles) == policy.cycles_max, Stop::Cycles),
        (began.elapsed().as_secs_f64() >= policy.timebox_s, Stop::Timebox),
    ];
    reasons.into_iter().find_map(|(holds, stop)| holds.then_some(stop))
}

impl fmt::Debug for Explorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explorer")
            .field("policy", &self.setup.policy)
            .field("archived", &self.archived())
            .finish_non_exhaustive()
    }
}
