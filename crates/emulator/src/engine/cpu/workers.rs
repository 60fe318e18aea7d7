//! Spreading work on envs over threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use rayon::prelude::*;
use swarmboy_machine::Episode;

use crate::Variation;
use crate::engine::Env;
use crate::interrupt::{Interrupt, POLL_INTERVAL};

/// The envs, and the threads that work on them.
pub struct WorkerPool {
    /// The pool, or `None` if the calling thread does all the work.
    pub threads: Option<rayon::ThreadPool>,
    pub entries: Vec<Entry>,
    pub observations: Vec<u8>,
    /// How many consecutive envs a thread takes together.
    pub group: usize,
}

/// An env, with the seed and the watchpoint results that stay when its state is replaced.
#[derive(Clone)]
pub struct Entry {
    pub env: Env,
    pub seed: u64,
    pub hits: Vec<u32>,
    pub captures: Vec<u8>,
    /// The words of the env's speaker, or none.
    pub speaker: Vec<u32>,
}

impl Entry {
    /// Ends a reset of the env: varies what `variation` says, and moves the seed on.
    pub fn begin_episode(&mut self, variation: Variation) {
        let episode = Episode::of(self.seed);
        self.env.machine.vary(episode, variation.div, variation.ram);
        self.seed = episode.next_seed();
    }
}

/// What a thread is given to work on one env.
pub struct Job<'a> {
    pub index: usize,
    pub entry: &'a mut Entry,
    pub observation: &'a mut [u8],
}

impl WorkerPool {
    /// Calls `act` for each env by itself, or for each pair of linked envs.
    pub fn for_each(&mut self, act: impl Fn(&mut [Job]) + Sync) {
        self.for_each_until(&mut Interrupt::default(), |job, _| act(job));
    }

    /// Like [`Self::for_each`], but also passes a function that says whether to give up. Only the calling
    /// thread polls `interrupt`. Returns whether the work was interrupted.
    pub fn for_each_until(
        &mut self,
        interrupt: &mut Interrupt,
        act: impl Fn(&mut [Job], &mut dyn FnMut() -> bool) + Sync,
    ) -> bool {
        let mut rest = &mut self.observations[..];
        let bytes = rest.len() / self.entries.len();
        let jobs = self.entries.iter_mut().enumerate().map(|(index, entry)| Job {
            index,
            entry,
            observation: rest.split_off_mut(..bytes).unwrap_or_default(),
        });
        let (mut jobs, stop) = (Vec::from_iter(jobs), AtomicBool::new(false));
        let is_stopped = || stop.load(Ordering::Relaxed);
        let mut poll = || {
            stop.store(is_stopped() || interrupt.within_step(), Ordering::Relaxed);
            is_stopped()
        };
        let Some(threads) = &self.threads else {
            jobs.chunks_mut(self.group).for_each(|jobs| act(jobs, &mut poll));
            return is_stopped();
        };
        let (jobs, (running, ended)) = (jobs.par_chunks_mut(self.group), mpsc::channel::<()>());
        threads.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _running = running;
                // Envs differ widely in cost, so each is a job that an idle thread can take.
                jobs.with_max_len(1).for_each(|jobs| act(jobs, &mut { is_stopped }));
            });
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                poll();
            }
        });
        is_stopped()
    }

    pub fn env(&self, env: usize) -> &Env {
        &self.entries[env].env
    }
}
