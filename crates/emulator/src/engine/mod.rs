//! The engines under a swarm, and the operations that each of them has.
//!
//! `Swarm` checks every argument first, so an engine is given only envs and ranges that exist,
//! and only the cuda engine is given arrays on a device.

mod batch;
pub mod cpu;
pub mod cuda;
mod env;

use std::ops::{Deref, DerefMut, Range};

use swarmboy_machine::{Limit, Location, Place};

pub use self::batch::{Batch, Room};
pub use self::env::{Env, Game};
use crate::input::{Array, Selection};
use crate::interrupt::Interrupt;
use crate::{Buttons, Result, Sha256, Step};

/// The envs of a swarm, where they are kept and run. What only a GPU has is reached by matching.
pub enum Engine {
    Cpu(Box<cpu::Cpu>),
    Cuda(Box<cuda::Cuda>),
}

impl Engine {
    pub fn batch(&self) -> &Batch {
        match self {
            Self::Cpu(cpu) => &cpu.batch,
            Self::Cuda(cuda) => &cuda.batch,
        }
    }

    /// Gives each env a screen of its own, unless it has one.
    pub fn add_screens(&mut self) -> Result<()> {
        match self {
            // On the host, an env's first drawing copies the picture that it shared.
            Self::Cpu(cpu) => cpu.batch.has_screens = true,
            Self::Cuda(cuda) => cuda.add_screens()?,
        }
        Ok(())
    }
}

impl Deref for Engine {
    type Target = dyn Operations;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Cpu(cpu) => &**cpu,
            Self::Cuda(cuda) => &**cuda,
        }
    }
}

impl DerefMut for Engine {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Cpu(cpu) => &mut **cpu,
            Self::Cuda(cuda) => &mut **cuda,
        }
    }
}

/// What every engine can do.
///
/// Whatever changes an env's picture also renews its observation. Any call may return before its work
/// is done, and every later call sees its effect.
pub trait Operations {
    /// Runs in each env that `frames` selects that many frames of the step, and in the others none.
    /// After an interruption, each machine's `frames_left` says what it did not run.
    fn step(
        &mut self,
        buttons: Array<Buttons>,
        frames: Selection,
        step: Step,
        interrupt: &mut Interrupt,
    ) -> Result<()>;
    /// Lets one env go on with its machine's plan, unwatched and without drawing.
    fn resume(&mut self, env: usize, limit: Limit) -> Result<()>;
    fn observations(&mut self) -> Result<&[u8]>;
    /// Returns the hits and the captures of the last step.
    fn watch_results(&mut self) -> Result<(Vec<u32>, Vec<u8>)>;

    fn set_starts(&mut self, starts: &[Env]) -> Result<()>;
    /// Replaces the seed of each env that has one in `seeds`.
    fn set_seeds(&mut self, seeds: &[Option<u64>]) -> Result<()>;
    /// Begins the next episode of each selected env.
    fn reset(&mut self, envs: Selection) -> Result<()>;
    fn transfer(&mut self, transfer: Transfer, selection: Selection) -> Result<()>;
    fn get(&mut self, at: StateIndex) -> Result<Env>;
    fn set(&mut self, at: StateIndex, value: &Env) -> Result<()>;
    /// Returns `hash` of every env.
    fn hashes(&mut self, hash: fn(&Env) -> Sha256) -> Result<Vec<Sha256>>;

    /// Fills a row for each of some envs. There is at least one place.
    fn gather(&mut self, envs: Range<usize>, places: Places, rows: &mut [u8]) -> Result<()>;
    /// Writes a row to those of some envs that are selected, counting from the first. `rows` is a row
    /// for each of the envs, or one for all.
    fn scatter(
        &mut self,
        envs: Range<usize>,
        places: Places,
        rows: Array<u8>,
        selection: Selection,
    ) -> Result<()>;
}

/// Where a state is kept.
#[derive(Clone, Copy)]
pub enum StateIndex {
    Env(usize),
    Slot(usize),
}

/// A copy of states. Its selection has a row for each destination, whose number is the source.
#[derive(Clone, Copy)]
pub enum Transfer {
    SlotsToEnvs,
    EnvsToSlots,
    /// Every source is read before any destination is written.
    EnvsToEnvs,
}

/// The bytes to read or write in an env.
#[derive(Clone, Copy)]
pub enum Places<'a> {
    /// Consecutive addresses on the bus.
    Bus {
        first: u16,
        len: usize,
    },
    List(&'a [Location]),
}

impl Places<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Bus { len, .. } => len,
            Self::List(locations) => locations.len(),
        }
    }

    pub fn get(self, index: usize) -> Place {
        match self {
            Self::Bus { first, .. } => Place::Bus(first + index as u16),
            Self::List(locations) => locations[index].place(),
        }
    }

    /// Returns the distance between the rows of an array of `bytes` bytes, or 0 if it is one row.
    pub fn stride(self, bytes: usize) -> usize {
        if bytes == self.len() { 0 } else { self.len() }
    }
}
