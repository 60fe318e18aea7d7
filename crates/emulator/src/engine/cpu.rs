//! The cpu and precise backends: envs in the host's memory, spread over threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use swarmboy_driver::size;
use swarmboy_machine::{
    Console, Episode, Location, Picture, Place, Plan, SerialOutput, Status, Watchpoints, fast,
    precise,
};

use super::{Batch, Engine, Env, Holder, Room, Transfer};
use crate::input::{Array, Selection};
use crate::{Buttons, Error, Result, Sha256, Step};

/// Which of the machine's executors runs the envs.
#[derive(Clone, Copy)]
pub enum Executor {
    Fast,
    Precise,
}

impl Executor {
    fn run(
        self,
        mut console: Console,
        buttons: Buttons,
        plan: Plan,
        watchpoints: &Watchpoints,
        claimed: &[bool],
    ) {
        match self {
            Self::Fast => fast::run(console, buttons.bits(), plan, watchpoints, claimed),
            Self::Precise => precise::run(&mut console, buttons.bits(), plan, watchpoints),
        }
    }
}

pub struct Cpu {
    batch: Batch,
    executor: Executor,
    /// For each offset in the ROM, whether a watchpoint claims it. Empty if there are none.
    claimed: Vec<bool>,
    starts: Vec<Env>,
    slots: Vec<Env>,
    crew: Crew,
}

/// The envs, and the threads that work on them.
struct Crew {
    /// None for a single thread, which is then the caller's.
    pool: Option<rayon::ThreadPool>,
    players: Vec<Player>,
    observations: Vec<u8>,
}

#[derive(Clone)]
struct Player {
    env: Env,
    seed: u64,
    hits: Vec<u32>,
    captures: Vec<u8>,
}

impl Cpu {
    pub fn new(batch: Batch, starts: &[Env], executor: Executor, threads: usize) -> Result<Self> {
        room(&batch, starts).iter().try_for_each(|room| batch.check_fit(room))?;
        let pool =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let pool = pool.transpose().map_err(|cause| Error::Threads { cause: cause.to_string() })?;
        let (watchlist, cartridge) = (&batch.watchlist, &batch.game.cartridge);
        let mut claimed =
            vec![false; if watchlist.points.is_empty() { 0 } else { cartridge.rom().len() }];
        watchlist.claims(cartridge).for_each(|offset| claimed[offset] = true);
        let (hits, captures) = (vec![0; watchlist.points.len()], vec![0; watchlist.captured.len()]);
        let players = vec![Player { env: starts[0].clone(), seed: 0, hits, captures }; batch.envs];
        let crew =
            Crew { pool, players, observations: vec![0; batch.envs * batch.observation.bytes()] };
        let slots = vec![starts[0].clone(); batch.slots];
        Ok(Self { batch, executor, claimed, starts: starts.into(), slots, crew })
    }

    fn console(&mut self, env: usize) -> Console<'_> {
        self.batch.game.console(&mut self.crew.players[env].env)
    }
}

impl Crew {
    /// Calls `act` with the number, the player and the observation of each env.
    fn for_each(&mut self, act: impl Fn(usize, &mut Player, &mut [u8]) + Sync) {
        let mut rest = &mut self.observations[..];
        let bytes = rest.len() / self.players.len();
        let jobs = self.players.iter_mut().enumerate().map(|(index, player)| {
            (index, player, rest.split_off_mut(..bytes).unwrap_or_default())
        });
        let act = |(index, player, observation)| act(index, player, observation);
        match &self.pool {
            // Envs differ widely in cost, so each is a job that an idle thread can take.
            Some(pool) => {
                let jobs = Vec::from_iter(jobs);
                pool.install(|| jobs.into_par_iter().with_max_len(1).for_each(act));
            }
            None => jobs.for_each(act),
        }
    }

    fn env(&self, env: usize) -> &Env {
        &self.players[env].env
    }
}

/// The RAM that this process can still get, where that is known.
pub fn room(batch: &Batch, starts: &[Env]) -> Option<Room> {
    let (_, available_bytes) = swarmboy_watchdog::host_memory()?;
    let description = format!("{} of RAM is available", size(available_bytes));
    Some(Room {
        available_bytes,
        shared_bytes: batch.shelved_bytes(starts.len()),
        description,
        is_vram: false,
    })
}

impl Engine for Cpu {
    fn step(&mut self, buttons: Array<Buttons>, frames: Selection, step: Step) -> Result<()> {
        let (Self { batch, executor, claimed, crew, .. }, buttons) = (self, buttons.on_host());
        crew.for_each(|index, Player { env, hits, captures, .. }, observation| {
            hits.fill(0);
            captures.fill(0);
            let watchpoints = Watchpoints {
                points: &batch.watchlist.points,
                reach_into_ram: batch.watchlist.reach_into_ram,
                captured: &batch.watchlist.captured,
                hits: Cell::from_mut(&mut hits[..]).as_slice_of_cells(),
                captures: Cell::from_mut(&mut captures[..]).as_slice_of_cells(),
            };
            let step = Step { frames: frames.get(index).unwrap_or(0), ..step };
            for plan in step.plans(Plan::MAX_FRAMES) {
                executor.run(batch.game.console(env), buttons[index], plan, &watchpoints, claimed);
            }
            if step.draw && step.frames > 0 {
                batch.observation.write(&env.machine, observation);
            }
        });
        Ok(())
    }

    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()> {
        self.executor.run(self.console(env), buttons, plan, &Watchpoints::default(), &[]);
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }

    fn observations(&mut self) -> Result<&[u8]> {
        Ok(&self.crew.observations)
    }

    fn hits(&mut self) -> Result<Vec<u32>> {
        Ok(self.crew.players.iter().flat_map(|player| &player.hits).copied().collect())
    }

    fn captures(&mut self) -> Result<Vec<u8>> {
        Ok(self.crew.players.iter().flat_map(|player| &player.captures).copied().collect())
    }

    fn set_starts(&mut self, starts: &[Env]) -> Result<()> {
        self.starts = starts.into();
        Ok(())
    }

    fn seeds(&mut self) -> Result<Vec<u64>> {
        Ok(self.crew.players.iter().map(|player| player.seed).collect())
    }

    fn set_seeds(&mut self, seeds: &[u64]) -> Result<()> {
        self.crew.players.iter_mut().zip(seeds).for_each(|(player, &seed)| player.seed = seed);
        Ok(())
    }

    fn reset(&mut self, envs: Selection) -> Result<()> {
        let Self { batch, starts, crew, .. } = self;
        crew.for_each(|index, Player { env, seed, .. }, observation| {
            if envs.get(index).is_some() {
                let episode = Episode::of(*seed);
                env.copy_from(&starts[episode.start(starts.len() as u32) as usize]);
                if batch.variation.div {
                    env.machine.set_div(episode.div());
                }
                *seed = episode.next_seed();
                batch.observation.write(&env.machine, observation);
            }
        });
        Ok(())
    }

    fn transfer(&mut self, transfer: Transfer, selection: Selection) -> Result<()> {
        let Self { batch, slots, crew, .. } = self;
        let source = |row| selection.get(row).map(|source| source as usize);
        let mut copies = BTreeMap::new();
        match transfer {
            Transfer::SlotsToEnvs => {}
            Transfer::EnvsToEnvs => {
                for env in (0..batch.envs).filter_map(source) {
                    copies.entry(env).or_insert_with(|| crew.env(env).clone());
                }
            }
            Transfer::EnvsToSlots => {
                let pairs = slots
                    .iter_mut()
                    .enumerate()
                    .filter_map(|(index, slot)| Some((slot, source(index)?)));
                pairs.for_each(|(slot, env)| slot.copy_from(crew.env(env)));
                return Ok(());
            }
        }
        crew.for_each(|index, Player { env, .. }, observation| {
            if let Some(source) = source(index) {
                env.copy_from(copies.get(&source).unwrap_or_else(|| &slots[source]));
                batch.observation.write(&env.machine, observation);
            }
        });
        Ok(())
    }

    fn get(&mut self, holder: Holder) -> Result<Env> {
        Ok(match holder {
            Holder::Env(env) => self.crew.env(env).clone(),
            Holder::Slot(slot) => self.slots[slot].clone(),
        })
    }

    fn set(&mut self, holder: Holder, value: &Env) -> Result<()> {
        match holder {
            Holder::Env(env) => {
                let (observation, crew) = (self.batch.observation, &mut self.crew);
                crew.players[env].env.copy_from(value);
                observation.write(
                    &value.machine,
                    &mut crew.observations[env * observation.bytes()..][..observation.bytes()],
                );
            }
            Holder::Slot(slot) => self.slots[slot].copy_from(value),
        }
        Ok(())
    }

    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()> {
        let Console { machine, cartridge } = self.console(env);
        for (address, byte) in (address..=u16::MAX).zip(bytes) {
            *byte = machine.peek(&cartridge, Place::Bus(address));
        }
        Ok(())
    }

    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        let mut console = self.console(env);
        (address..=u16::MAX)
            .zip(bytes)
            .for_each(|(address, &byte)| console.poke(Place::Bus(address), byte));
        Ok(())
    }

    fn gather(&mut self, locations: &[Location], rows: &mut [u8]) -> Result<()> {
        for (env, row) in rows.chunks_mut(locations.len()).enumerate() {
            let Console { machine, cartridge } = self.console(env);
            row.iter_mut()
                .zip(locations)
                .for_each(|(byte, location)| *byte = machine.peek(&cartridge, location.place()));
        }
        Ok(())
    }

    fn scatter(
        &mut self,
        locations: &[Location],
        rows: Array<u8>,
        stride: usize,
        envs: Selection,
    ) -> Result<()> {
        for env in (0..self.batch.envs).filter(|&env| envs.get(env).is_some()) {
            let (mut console, row) = (self.console(env), &rows.on_host()[env * stride..]);
            locations
                .iter()
                .zip(row)
                .for_each(|(location, &byte)| console.poke(location.place(), byte));
        }
        Ok(())
    }

    fn picture(&mut self, env: usize) -> Result<Picture> {
        Ok(*self.crew.env(env).machine.picture())
    }

    fn serial_output(&mut self, env: usize) -> Result<SerialOutput> {
        Ok(self.crew.env(env).machine.serial_output)
    }

    fn statuses(&mut self, envs: Range<usize>) -> Result<Vec<Status>> {
        Ok(envs.map(|env| self.crew.env(env).machine.status).collect())
    }

    fn hashes(&mut self) -> Result<Vec<Sha256>> {
        let hash = |Player { env, .. }: &Player| super::hash(&env.machine, &env.ram);
        Ok(match &self.crew.pool {
            Some(pool) => pool.install(|| self.crew.players.par_iter().map(hash).collect()),
            None => self.crew.players.iter().map(hash).collect(),
        })
    }
}
