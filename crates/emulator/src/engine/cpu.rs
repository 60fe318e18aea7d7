//! The cpu and precise backends: envs in the host's memory, spread over threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use rayon::prelude::*;
use swarmboy_driver::size;
use swarmboy_machine::{Console, Episode, Limit, Screen, Watchpoints, fast, precise};

use super::{Batch, Env, MemoryBudget, Operations, Places, StateIndex, Transfer};
use crate::input::{Array, Selection};
use crate::interrupt::{Interrupt, POLL_INTERVAL};
use crate::{Buttons, Error, Result, Sha256, Step};

/// How far an env runs between two checks of whether its step has been interrupted.
const SLICE: Limit = Limit::frames(256);

/// The choice of which emulator runs a swarm's envs on the CPU: the fast one, or the slow, precise
/// one that serves as the reference.
#[derive(Clone, Copy)]
pub enum Executor {
    Fast,
    Precise,
}

impl Executor {
    fn run<'a>(
        self,
        console: Console<'a>,
        screen: Option<Screen<'a>>,
        limit: Limit,
        watchpoints: &Watchpoints,
        diverted: &[bool],
    ) {
        match self {
            Self::Fast => fast::run(console, screen, limit, watchpoints, diverted),
            Self::Precise => precise::run(console, screen, limit, watchpoints),
        }
    }
}

pub struct Cpu {
    pub batch: Batch,
    executor: Executor,
    /// For each offset in the ROM, whether a watchpoint diverts it to the precise executor. Empty
    /// if there are no watchpoints.
    diverted: Vec<bool>,
    starts: Vec<Env>,
    slots: Vec<Env>,
    workers: WorkerPool,
}

/// The envs, and the threads that work on them.
struct WorkerPool {
    /// The pool, or `None` if the calling thread does all the work.
    threads: Option<rayon::ThreadPool>,
    entries: Vec<Entry>,
    observations: Vec<u8>,
}

/// An env, with the seed and the watchpoint results that stay when its state is replaced.
#[derive(Clone)]
struct Entry {
    env: Env,
    seed: u64,
    hits: Vec<u32>,
    captures: Vec<u8>,
}

/// What a thread is given to work on one env.
struct Job<'a> {
    index: usize,
    entry: &'a mut Entry,
    observation: &'a mut [u8],
}

impl Cpu {
    pub fn new(batch: Batch, starts: &[Env], executor: Executor, threads: usize) -> Result<Self> {
        if let Some(budget) = memory_budget(&batch, starts) {
            batch.check_fit(&budget)?;
        }
        let threads =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let threads =
            threads.transpose().map_err(|cause| Error::Threads { cause: cause.to_string() })?;
        let (watchlist, cartridge) = (&batch.watchlist, &batch.game.cartridge);
        let mut diverted =
            vec![false; if watchlist.points.is_empty() { 0 } else { cartridge.rom().len() }];
        watchlist.diverted_offsets(cartridge).for_each(|offset| diverted[offset] = true);
        let (hits, captures) = (vec![0; watchlist.points.len()], vec![0; watchlist.captured.len()]);
        let entries = vec![Entry { env: starts[0].clone(), seed: 0, hits, captures }; batch.envs];
        let observations = vec![0; batch.envs * batch.observation.bytes()];
        let workers = WorkerPool { threads, entries, observations };
        let slots = vec![starts[0].clone(); batch.slots];
        Ok(Self { batch, executor, diverted, starts: starts.into(), slots, workers })
    }

    fn console(&mut self, env: usize) -> Console<'_> {
        self.batch.game.console(&mut self.workers.entries[env].env)
    }
}

impl WorkerPool {
    /// Calls `act` for each env.
    fn for_each(&mut self, act: impl Fn(Job) + Sync) {
        self.for_each_until(&mut Interrupt::default(), |job, _| act(job));
    }

    /// Calls `act` for each env, with a function that says whether to give up. Only the calling
    /// thread polls `interrupt`. Returns whether the work was interrupted.
    fn for_each_until(
        &mut self,
        interrupt: &mut Interrupt,
        act: impl Fn(Job, &mut dyn FnMut() -> bool) + Sync,
    ) -> bool {
        let mut rest = &mut self.observations[..];
        let bytes = rest.len() / self.entries.len();
        let jobs = self.entries.iter_mut().enumerate().map(|(index, entry)| Job {
            index,
            entry,
            observation: rest.split_off_mut(..bytes).unwrap_or_default(),
        });
        let stop = AtomicBool::new(false);
        let is_stopped = || stop.load(Ordering::Relaxed);
        let mut poll = || {
            stop.store(is_stopped() || interrupt.within_step(), Ordering::Relaxed);
            is_stopped()
        };
        let Some(threads) = &self.threads else {
            jobs.for_each(|job| act(job, &mut poll));
            return is_stopped();
        };
        let (jobs, (running, ended)) = (Vec::from_iter(jobs), mpsc::channel::<()>());
        threads.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _running = running;
                // Envs differ widely in cost, so each is a job that an idle thread can take.
                jobs.into_par_iter().with_max_len(1).for_each(|job| act(job, &mut { is_stopped }));
            });
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                poll();
            }
        });
        is_stopped()
    }

    fn env(&self, env: usize) -> &Env {
        &self.entries[env].env
    }
}

/// Returns the memory budget for a batch of envs on the CPU, from the RAM that this process can
/// still get. Returns `None` if that amount is unknown.
pub fn memory_budget(batch: &Batch, starts: &[Env]) -> Option<MemoryBudget> {
    let (_, available_bytes) = swarmboy_watchdog::host_memory()?;
    let description = format!("{} of RAM is available", size(available_bytes));
    Some(MemoryBudget {
        available_bytes,
        shared_bytes: batch.stored_bytes(starts.len()),
        description,
        is_vram: false,
    })
}

impl Operations for Cpu {
    fn step(
        &mut self,
        buttons: Array<Buttons>,
        frames: Selection,
        step: Step,
        interrupt: &mut Interrupt,
    ) -> Result<()> {
        let (Self { batch, executor, diverted, workers, .. }, buttons) = (self, buttons.on_host());
        let was_interrupted = workers.for_each_until(interrupt, |job, is_interrupted| {
            let Entry { env, hits, captures, .. } = job.entry;
            hits.fill(0);
            captures.fill(0);
            let watchpoints = Watchpoints {
                points: &batch.watchlist.points,
                reach_into_ram: batch.watchlist.reach_into_ram,
                captured: &batch.watchlist.captured,
                hits: Cell::from_mut(&mut hits[..]).as_slice_of_cells(),
                captures: Cell::from_mut(&mut captures[..]).as_slice_of_cells(),
            };
            let frames = frames.get(job.index).unwrap_or(0);
            env.machine.begin(step.plan().for_env(buttons[job.index].bits(), frames));
            while env.machine.frames_left() > 0 {
                if is_interrupted() {
                    return;
                }
                batch.game.with_console(env, step.draw, |console, screen| {
                    executor.run(console, screen, SLICE, &watchpoints, diverted);
                });
            }
            if step.draw && frames > 0 {
                batch.observation.write(env, job.observation);
            }
        });
        if was_interrupted { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn resume(&mut self, env: usize, limit: Limit) -> Result<()> {
        self.executor.run(self.console(env), None, limit, &Watchpoints::default(), &[]);
        Ok(())
    }

    fn observations(&mut self) -> Result<&[u8]> {
        Ok(&self.workers.observations)
    }

    fn watch_results(&mut self) -> Result<(Vec<u32>, Vec<u8>)> {
        let entries = self.workers.entries.iter();
        let hits = entries.clone().flat_map(|entry| &entry.hits).copied().collect();
        Ok((hits, entries.flat_map(|entry| &entry.captures).copied().collect()))
    }

    fn set_starts(&mut self, starts: &[Env]) -> Result<()> {
        self.starts = starts.into();
        Ok(())
    }

    fn set_seeds(&mut self, seeds: &[Option<u64>]) -> Result<()> {
        for (entry, seed) in self.workers.entries.iter_mut().zip(seeds) {
            entry.seed = seed.unwrap_or(entry.seed);
        }
        Ok(())
    }

    fn reset(&mut self, envs: Selection) -> Result<()> {
        let Self { batch, starts, workers, .. } = self;
        workers.for_each(|Job { index, entry: Entry { env, seed, .. }, observation }| {
            if envs.get(index).is_some() {
                let episode = Episode::of(*seed);
                env.copy_from(&starts[episode.start(starts.len() as u32) as usize]);
                if batch.variation.div {
                    env.machine.set_div(episode.div());
                }
                *seed = episode.next_seed();
                batch.observation.write(env, observation);
            }
        });
        Ok(())
    }

    fn transfer(&mut self, transfer: Transfer, selection: Selection) -> Result<()> {
        let Self { batch, slots, workers, .. } = self;
        let source = |row| selection.get(row).map(|source| source as usize);
        let mut copies = BTreeMap::new();
        match transfer {
            Transfer::SlotsToEnvs => {}
            Transfer::EnvsToEnvs => {
                for env in (0..batch.envs).filter_map(source) {
                    copies.entry(env).or_insert_with(|| workers.env(env).clone());
                }
            }
            Transfer::EnvsToSlots => {
                for (index, slot) in slots.iter_mut().enumerate() {
                    if let Some(env) = source(index) {
                        slot.copy_from(workers.env(env));
                    }
                }
                return Ok(());
            }
        }
        workers.for_each(|Job { index, entry: Entry { env, .. }, observation }| {
            if let Some(source) = source(index) {
                env.copy_from(copies.get(&source).unwrap_or_else(|| &slots[source]));
                batch.observation.write(env, observation);
            }
        });
        Ok(())
    }

    fn get(&mut self, at: StateIndex) -> Result<Env> {
        Ok(match at {
            StateIndex::Env(env) => self.workers.env(env).clone(),
            StateIndex::Slot(slot) => self.slots[slot].clone(),
        })
    }

    fn set(&mut self, at: StateIndex, value: &Env) -> Result<()> {
        match at {
            StateIndex::Env(env) => {
                let (observation, bytes) = (self.batch.observation, self.batch.observation.bytes());
                self.workers.entries[env].env.copy_from(value);
                observation.write(value, &mut self.workers.observations[env * bytes..][..bytes]);
            }
            StateIndex::Slot(slot) => self.slots[slot].copy_from(value),
        }
        Ok(())
    }

    fn hashes(&mut self, hash: fn(&Env) -> Sha256) -> Result<Vec<Sha256>> {
        let (entries, hash) = (&self.workers.entries, |entry: &Entry| hash(&entry.env));
        Ok(match &self.workers.threads {
            Some(threads) => threads.install(|| entries.par_iter().map(hash).collect()),
            None => entries.iter().map(hash).collect(),
        })
    }

    fn gather(&mut self, envs: Range<usize>, places: Places, rows: &mut [u8]) -> Result<()> {
        for (env, row) in envs.zip(rows.chunks_mut(places.len())) {
            let Console { machine, cartridge, .. } = self.console(env);
            for (index, byte) in row.iter_mut().enumerate() {
                *byte = machine.peek(&cartridge, places.get(index));
            }
        }
        Ok(())
    }

    fn scatter(
        &mut self,
        envs: Range<usize>,
        places: Places,
        rows: Array<u8>,
        selection: Selection,
    ) -> Result<()> {
        let (rows, stride) = (rows.on_host(), places.stride(rows.len()));
        for (row, env) in envs.enumerate().filter(|&(row, _)| selection.get(row).is_some()) {
            let mut console = self.console(env);
            for (index, &byte) in rows[row * stride..][..places.len()].iter().enumerate() {
                console.poke(places.get(index), byte);
            }
        }
        Ok(())
    }
}
