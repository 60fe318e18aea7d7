//! The cycle of a search, in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use swarmboy::{Backend, Step, Swarm, SwarmBuilder, Variation};

use crate::archive::{Archive, Node};
use crate::batch::Batch;
use crate::features::{self, Features};
use crate::novelty::Queue;
use crate::player::Dice;
use crate::{Policy, Result};

const GPU_ENVS: usize = 16_384;
const CPU_ENVS: usize = 128;
/// A smaller batch would free next to nothing.
const FEWEST_ENVS: usize = 256;

/// What all the cycles of a search have in common.
pub struct Setup {
    pub policy: Policy,
    pub features: Features,
    /// Every env of a swarm with these begins in `start`.
    pub settings: SwarmBuilder,
    pub start: swarmboy::State,
    start_row: Vec<u8>,
}

impl Setup {
    pub fn new(settings: SwarmBuilder, policy: Policy) -> Result<Self> {
        policy.check()?;
        let features = Features::new(&policy.novelty_ram)?;
        let settings =
            settings.observation(features::OBSERVATION).vram_backoff(policy.vram_backoff_threshold);
        let mut single = settings.clone().backend(Backend::Cpu).envs(1).build()?;
        let (start, start_row) = (single.save_state(0)?, features.read(&mut single)?);
        let settings = settings.start_state(start.clone()).variation(Variation::default());
        Ok(Self { policy, features, settings, start, start_row })
    }

    pub fn step(&self) -> Step {
        Step::frames(self.policy.frames_per_step)
            .hold(self.policy.hold.min(self.policy.frames_per_step))
    }

    /// A swarm of one env on the CPU, in that state.
    pub fn single(&self, backend: Backend, state: &swarmboy::State) -> Result<Swarm> {
        let mut swarm = self.settings.clone().backend(backend).envs(1).threads(1).build()?;
        swarm.load_state(0, state)?;
        Ok(swarm)
    }

    /// Without a size, it takes one that suits the backend.
    pub fn batch(&self, envs: Option<usize>) -> Result<Batch> {
        let settings = self.settings.clone();
        let settings = match envs {
            Some(envs) => settings.envs(envs),
            None if settings.would_use_gpu() => settings.envs(GPU_ENVS),
            None => settings.envs(CPU_ENVS),
        };
        Batch::new(settings, self.features.clone())
    }
}

pub enum Reason {
    Novel { distance: f64, row: Vec<u8> },
    LockedUp { pc: u16 },
}

/// A state to keep.
pub struct Find {
    pub node: Arc<Node>,
    pub parent: Arc<Node>,
    /// How many states were accepted before it.
    pub number: usize,
    pub reason: Reason,
}

pub struct Search {
    setup: Arc<Setup>,
    pub archive: Archive,
    /// The addresses of those found so far.
    pub lock_ups: BTreeSet<u16>,
    /// None from when it is dropped to free VRAM until the next cycle.
    batch: Option<Batch>,
    pub envs: usize,
    pub comparisons: u64,
    cycles: u64,
    dice: Option<Dice>,
}

impl Search {
    pub fn new(setup: Arc<Setup>, batch: Batch) -> Self {
        Self {
            archive: Archive::new(setup.start.clone(), &setup.start_row, &setup.policy),
            setup,
            lock_ups: BTreeSet::new(),
            envs: batch.players.len(),
            batch: Some(batch),
            comparisons: 0,
            cycles: 0,
            dice: None,
        }
    }

    /// Halves the batch if the watchdog is backing off.
    pub fn obey_watchdog(&mut self) {
        if self.envs > FEWEST_ENVS && self.batch.take_if(Batch::is_short_of_vram).is_some() {
            self.envs = (self.envs / 2).max(FEWEST_ENVS);
        }
    }

    /// Restores, unless it is plain play, then plays, and accepts at most `room` states.
    pub fn cycle(&mut self, restores: bool, room: u64) -> Result<Vec<Find>> {
        let mut batch = self.batch.take().map_or_else(|| self.setup.batch(Some(self.envs)), Ok)?;
        let policy = &self.setup.policy;
        // A resumed search must not play its first run again.
        let dice = self
            .dice
            .get_or_insert_with(|| Dice::new(policy.seed, self.archive.nodes().len() as u64));
        if restores {
            batch.restore(&mut self.archive, self.cycles, dice)?;
        }
        batch.play(policy.cycle_steps, self.setup.step(), dice)?;
        self.cycles += 1;

        let (most, lock_ups) = (u64::from(policy.accepts_per_cycle), batch.lock_ups()?);
        let mut finds = self.note_lock_ups(&mut batch, &lock_ups, most)?;
        finds.extend(self.accept(&mut batch, &lock_ups, most.min(room))?);
        self.batch = Some(batch);
        Ok(finds)
    }

    /// Keeps the shortest way to each new address.
    fn note_lock_ups(
        &mut self,
        batch: &mut Batch,
        pcs: &[Option<u16>],
        most: u64,
    ) -> Result<Vec<Find>> {
        let mut locked = Vec::new();
        for (env, (player, pc)) in batch.players.iter_mut().zip(pcs).enumerate() {
            if let Some(pc) = *pc {
                player.is_done = true;
                locked.push((
                    self.archive.nodes()[player.parent].steps.len() + player.trail.len(),
                    env,
                    pc,
                ));
            }
        }
        locked.sort_unstable();
        let new = Vec::from_iter(
            locked.into_iter().filter(|&(.., pc)| self.lock_ups.insert(pc)).take(most as usize),
        );
        new.into_iter().map(|(_, env, pc)| self.find(batch, env, Reason::LockedUp { pc })).collect()
    }

    fn accept(
        &mut self,
        batch: &mut Batch,
        lock_ups: &[Option<u16>],
        most: u64,
    ) -> Result<Vec<Find>> {
        let arrivals = batch.arrivals(self.archive.rows())?;
        let least = self.setup.policy.novelty_min_distance;
        let mut queue =
            Queue::new(&arrivals, self.archive.rows(), self.setup.features.len(), least);
        let mut finds = Vec::new();
        for _ in 0..most {
            queue.retain(|env| {
                lock_ups[env].is_none() && self.archive.may_have_child(batch.players[env].parent)
            });
            let Some((env, distance)) = queue.pop_farthest(self.archive.rows()) else { break };
            let find =
                self.find(batch, env, Reason::Novel { distance, row: queue.row(env).into() })?;
            self.archive.push(find.node.clone(), queue.row(env));
            batch.players[env].is_done = true;
            finds.push(find);
        }
        self.comparisons += queue.comparisons;
        Ok(finds)
    }

    fn find(&self, batch: &mut Batch, env: usize, reason: Reason) -> Result<Find> {
        let (player, nodes) = (&batch.players[env], self.archive.nodes());
        let parent = nodes[player.parent].clone();
        let node = parent.child(batch.swarm.save_state(env)?, &player.trail, self.setup.step());
        Ok(Find { node: Arc::new(node), parent, number: nodes.len() - 1, reason })
    }
}
