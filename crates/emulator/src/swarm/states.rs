//! Resets, state files, the pool of slots, and battery saves.

use crate::engine::{StateIndex, Transfer};
use crate::input::{Array, Selection};
use crate::{Battery, Error, Input, Result, State, Swarm};

/// Episodes.
impl Swarm {
    /// Begins the next episode of every env: from a start state, [varied](crate::Variation) by the
    /// env's seed.
    pub fn reset(&mut self) -> Result<()> {
        self.begin_episodes(Selection::All(0))
    }

    /// The same for each env whose element of `mask` is true.
    pub fn reset_where<'a>(&mut self, mask: impl Into<Input<'a, bool>>) -> Result<()> {
        let mask = self.one_per_env("mask elements", mask.into())?;
        self.begin_episodes(Selection::Masked(mask, 0))
    }

    /// Gives env `n` the seed `seed + n`, as Gymnasium does. The starts of an env's episodes from now
    /// on follow from its own seed alone. It resets nothing itself.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        let seeds = Vec::from_iter((0..self.envs() as u64).map(|env| Some(seed.wrapping_add(env))));
        self.engine.set_seeds(&seeds)
    }

    /// Gives a seed to each env that has one in `seeds`.
    pub fn seed_each(&mut self, seeds: &[Option<u64>]) -> Result<()> {
        self.check_one_per_env("seeds", seeds.len())?;
        self.engine.set_seeds(seeds)
    }

    /// Changes the state that a reset returns to. It resets nothing itself.
    pub fn set_start_state(&mut self, state: &State) -> Result<()> {
        self.set_start_states([state])
    }

    /// The same with several, of which each reset takes one by the env's seed.
    pub fn set_start_states<'a>(
        &mut self,
        states: impl IntoIterator<Item = &'a State>,
    ) -> Result<()> {
        let game = &self.engine.batch().game;
        let states =
            states.into_iter().map(|state| state.decode(game)).collect::<Result<_, _>>()?;
        let starts = self.engine.batch().variation.starts(game, states)?;
        self.engine.set_starts(&starts)
    }

    fn begin_episodes(&mut self, envs: Selection) -> Result<()> {
        self.end_recordings(envs, 1)?;
        self.engine.reset(envs)
    }
}

/// States on the host.
impl Swarm {
    /// Saves an env.
    pub fn save_state(&mut self, env: usize) -> Result<State> {
        Ok(State::encode(&self.env(env)?, &self.engine.batch().game))
    }

    /// Replaces an env, with its picture and its observation.
    pub fn load_state(&mut self, env: usize, state: &State) -> Result<()> {
        self.check_env(env)?;
        let state = state.decode(&self.engine.batch().game)?;
        self.end_recording_of(env)?;
        self.engine.set(StateIndex::Env(env), &state)
    }

    /// What the battery of an env's cartridge keeps.
    pub fn battery(&mut self, env: usize) -> Result<Battery> {
        Battery::of(&self.env(env)?, self.cartridge())
    }

    /// Replaces that. Most games read it only at power-on: see
    /// [`SwarmBuilder::battery`](crate::SwarmBuilder::battery).
    pub fn load_battery(&mut self, env: usize, battery: &Battery) -> Result<()> {
        let mut state = self.env(env)?;
        battery.load(&mut state, self.cartridge())?;
        self.end_recording_of(env)?;
        self.engine.set(StateIndex::Env(env), &state)
    }
}

/// The pool of states, which lies where the envs do. In each list of indices, a negative one means
/// "leave it as it is".
impl Swarm {
    /// How many [slots](crate::SwarmBuilder::slots) the pool has.
    pub fn slots(&self) -> usize {
        self.engine.batch().slots
    }

    /// Saves envs into the pool, given for each slot the env to take.
    pub fn save_slots<'a>(&mut self, envs: impl Into<Input<'a, i32>>) -> Result<()> {
        let (envs, slots) = (self.reachable(envs.into())?, self.slots());
        if envs.len() != slots {
            return Err(Error::Length {
                what: "indices",
                given: envs.len(),
                needed: format!("{slots}, one for each slot,"),
            });
        }
        check_indices(envs, |env| self.check_env(env))?;
        self.engine.transfer(Transfer::EnvsToSlots, Selection::Each(envs))
    }

    /// Restores envs from the pool, given for each env the slot to take.
    pub fn restore<'a>(&mut self, slots: impl Into<Input<'a, i32>>) -> Result<()> {
        let slots = self.one_per_env("indices", slots.into())?;
        check_indices(slots, |slot| self.check_slot(slot))?;
        self.end_recordings(Selection::Each(slots), self.slots())?;
        self.engine.transfer(Transfer::SlotsToEnvs, Selection::Each(slots))
    }

    /// Restores from one slot each env whose element of `mask` is true.
    pub fn restore_where<'a>(
        &mut self,
        slot: usize,
        mask: impl Into<Input<'a, bool>>,
    ) -> Result<()> {
        self.check_slot(slot)?;
        let selection =
            Selection::Masked(self.one_per_env("mask elements", mask.into())?, slot as u32);
        self.end_recordings(selection, self.slots())?;
        self.engine.transfer(Transfer::SlotsToEnvs, selection)
    }

    /// Copies envs over each other, given for each env the one to become. All are read before any is
    /// written, so two can change places. Each keeps its own seed.
    pub fn copy_envs<'a>(&mut self, sources: impl Into<Input<'a, i32>>) -> Result<()> {
        let sources = self.one_per_env("indices", sources.into())?;
        check_indices(sources, |env| self.check_env(env))?;
        self.end_recordings(Selection::Each(sources), self.envs())?;
        self.engine.transfer(Transfer::EnvsToEnvs, Selection::Each(sources))
    }

    /// The state in a slot.
    pub fn slot(&mut self, slot: usize) -> Result<State> {
        self.check_slot(slot)?;
        Ok(State::encode(&self.engine.get(StateIndex::Slot(slot))?, &self.engine.batch().game))
    }

    /// Puts a state into a slot.
    pub fn set_slot(&mut self, slot: usize, state: &State) -> Result<()> {
        self.check_slot(slot)?;
        let state = state.decode(&self.engine.batch().game)?;
        self.engine.set(StateIndex::Slot(slot), &state)
    }

    fn check_slot(&self, slot: usize) -> Result<()> {
        let slots = self.slots();
        if slot < slots { Ok(()) } else { Err(Error::NoSuchSlot { slot, slots }) }
    }
}

fn check_indices(indices: Array<i32>, check: impl Fn(usize) -> Result<()>) -> Result<()> {
    match indices {
        Array::Host(indices) => {
            indices.iter().filter_map(|&index| index.try_into().ok()).try_for_each(check)
        }
        Array::Device(_) => Ok(()),
    }
}
