//! The cpu and precise backends: envs in the host's memory, spread over threads.

use std::ops::Range;

use rayon::prelude::*;
use swarmboy_machine::{Console, Picture, Plan, SerialOutput, Status, View, fast, precise};

use super::{Batch, Engine, Env, Game, Room};
use crate::error::Bytes;
use crate::{Buttons, Error, Result, Sha256, Step};

/// Which of the machine's executors runs the envs.
#[derive(Clone, Copy)]
pub enum Executor {
    Fast,
    Precise,
}

impl Executor {
    fn run(self, mut console: Console, buttons: Buttons, plan: Plan) {
        match self {
            Self::Fast => fast::run(console, buttons.bits(), plan),
            Self::Precise => precise::run(&mut console, buttons.bits(), plan),
        }
    }
}

pub struct Cpu {
    game: Game,
    view: View,
    executor: Executor,
    /// None for a single thread, which is then the caller's.
    pool: Option<rayon::ThreadPool>,
    start: Env,
    envs: Vec<Env>,
    observations: Vec<u8>,
}

impl Cpu {
    pub fn new(batch: Batch, start: &Env, executor: Executor, threads: usize) -> Result<Self> {
        room().iter().try_for_each(|room| batch.check_fit(room))?;
        let pool =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let mut cpu = Self {
            view: batch.observation.view(),
            executor,
            pool: pool.transpose().map_err(|cause| Error::Threads { cause: cause.to_string() })?,
            start: start.clone(),
            envs: vec![start.clone(); batch.envs],
            observations: vec![0; batch.envs * batch.observation.bytes()],
            game: batch.game,
        };
        cpu.reset(&vec![true; batch.envs])?;
        Ok(cpu)
    }

    fn console(&mut self, env: usize) -> Console<'_> {
        console(&self.game, &mut self.envs[env])
    }

    fn observation_of(&self, env: &Env) -> Vec<u8> {
        let mut observation = vec![0; 4 * self.view.quads()];
        self.view.observe(env.machine.picture(), &mut observation);
        observation
    }
}

/// Calls `act` with the number, the env and the observation of each env.
fn for_each_env(
    pool: Option<&rayon::ThreadPool>,
    envs: &mut [Env],
    observations: &mut [u8],
    act: impl Fn(usize, &mut Env, &mut [u8]) + Sync,
) {
    let bytes = observations.len() / envs.len();
    let act = |(index, (env, observation))| act(index, env, observation);
    match pool {
        // Envs differ widely in cost, so each is a job that an idle thread can take.
        Some(pool) => pool.install(|| {
            envs.par_iter_mut()
                .zip(observations.par_chunks_mut(bytes))
                .enumerate()
                .with_max_len(1)
                .for_each(act);
        }),
        None => envs.iter_mut().zip(observations.chunks_mut(bytes)).enumerate().for_each(act),
    }
}

fn console<'a>(game: &'a Game, env: &'a mut Env) -> Console<'a> {
    Console { machine: &mut env.machine, cartridge: game.with_ram(&mut env.ram) }
}

/// The RAM that this process can still get, where that is known.
pub fn room() -> Option<Room> {
    let (_, available_bytes) = swarmboy_watchdog::host_memory()?;
    let description = format!("{} of RAM is available", Bytes(available_bytes.into()));
    Some(Room { available_bytes, shared_bytes: 0, description, is_vram: false })
}

impl Engine for Cpu {
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()> {
        let Self { game, view, executor, pool, envs, observations, .. } = self;
        for_each_env(pool.as_ref(), envs, observations, |index, env, observation| {
            for plan in step.plans(Plan::MAX_FRAMES) {
                executor.run(console(game, env), buttons[index], plan);
            }
            if step.draw {
                view.observe(env.machine.picture(), observation);
            }
        });
        Ok(())
    }

    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()> {
        self.executor.run(self.console(env), buttons, plan);
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }

    fn set_start(&mut self, start: &Env) -> Result<()> {
        self.start.copy_from(start);
        Ok(())
    }

    fn reset(&mut self, mask: &[bool]) -> Result<()> {
        let (start, start_observation) = (&self.start, self.observation_of(&self.start));
        for_each_env(
            self.pool.as_ref(),
            &mut self.envs,
            &mut self.observations,
            |index, env, observation| {
                if mask[index] {
                    env.copy_from(start);
                    observation.copy_from_slice(&start_observation);
                }
            },
        );
        Ok(())
    }

    fn observations(&mut self) -> Result<&[u8]> {
        Ok(&self.observations)
    }

    fn get(&mut self, env: usize) -> Result<Env> {
        Ok(self.envs[env].clone())
    }

    fn set(&mut self, env: usize, value: &Env) -> Result<()> {
        self.envs[env].copy_from(value);
        let bytes = 4 * self.view.quads();
        self.view.observe(value.machine.picture(), &mut self.observations[env * bytes..][..bytes]);
        Ok(())
    }

    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()> {
        let Console { machine, cartridge } = self.console(env);
        for (address, byte) in (address..=u16::MAX).zip(bytes) {
            *byte = machine.peek(&cartridge, address);
        }
        Ok(())
    }

    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        self.console(env).poke(address, bytes);
        Ok(())
    }

    fn picture(&mut self, env: usize) -> Result<Picture> {
        Ok(*self.envs[env].machine.picture())
    }

    fn serial_output(&mut self, env: usize) -> Result<SerialOutput> {
        Ok(self.envs[env].machine.serial_output)
    }

    fn statuses(&mut self, envs: Range<usize>) -> Result<Vec<Status>> {
        Ok(self.envs[envs].iter().map(|env| env.machine.status).collect())
    }

    fn hashes(&mut self) -> Result<Vec<Sha256>> {
        let (envs, hash) = (&self.envs, |env: &Env| super::hash(&env.machine, &env.ram));
        Ok(match &self.pool {
            Some(pool) => pool.install(|| envs.par_iter().map(hash).collect()),
            None => envs.iter().map(hash).collect(),
        })
    }
}
