//! Resets, state files, the pool of slots, and battery saves.

use crate::engine::{StateIndex, Transfer};
use crate::input::{Array, Selection};
use crate::{Battery, Error, Input, Result, State, Swarm};

/// Episodes.
impl Swarm {
    /// Begins the next episode of every env from a start state, [varied](crate::Variation) by the
    /// env's seed.
    pub fn reset(&mut self) -> Result<()> {
        self.begin_episodes(Selection::All(0))
    }

    /// Like [`Self::reset`], but resets only the envs whose element of `mask` is true.
    pub fn reset_where<'a>(&mut self, mask: impl Into<Input<'a, bool>>) -> Result<()> {
        let mask = self.one_per_env("mask elements", mask.into())?;
        self.begin_episodes(Selection::Masked(mask, 0))
    }

    /// Gives env `n` the seed `seed + n`, as Gymnasium does, without resetting it. The starts of an
    /// env's later episodes follow from its own seed alone.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        let seeds = Vec::from_iter((0..self.envs() as u64).map(|env| Some(seed.wrapping_add(env))));
        self.engine.set_seeds(&seeds)
    }

    /// Gives each env its own seed from `seeds`, without resetting it. An env whose element is
    /// `None` keeps its seed.
    pub fn seed_each(&mut self, seeds: &[Option<u64>]) -> Result<()> {
        self.check_one_per_env("seeds", seeds.len())?;
        self.engine.set_seeds(seeds)
    }

    /// Sets the state that a reset returns an env to, without resetting any env.
    pub fn set_start_state(&mut self, state: &State) -> Result<()> {
        self.set_start_states([state])
    }

    /// Sets several start states, of which each reset picks one by the env's seed, without
    /// resetting any env. Fails if `states` is empty.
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
    /// Returns a copy of one env's state, with its picture and its cartridge's RAM.
    pub fn save_state(&mut self, env: usize) -> Result<State> {
        Ok(State::encode(&self.env(env)?, &self.engine.batch().game))
    }

    /// Replaces one env's state, and with it the env's picture and observation. Fails if the state
    /// is not valid for the swarm's cartridge.
    pub fn load_state(&mut self, env: usize, state: &State) -> Result<()> {
        self.check_env(env)?;
        let state = state.decode(&self.engine.batch().game)?;
        self.end_recording_of(env)?;
        self.engine.set(StateIndex::Env(env), &state)
    }

    /// Returns the battery-backed RAM of one env's cartridge, with its clock if it has one. Fails
    /// with [`Error::NoBattery`] if the cartridge has neither.
    pub fn battery(&mut self, env: usize) -> Result<Battery> {
        Battery::of(&self.env(env)?, self.cartridge())
    }

    /// Replaces the battery-backed RAM and clock of one env. Fails if the save does not fit the
    /// cartridge. Most games read their save only at power-on: see
    /// [`SwarmBuilder::battery`](crate::SwarmBuilder::battery).
    pub fn load_battery(&mut self, env: usize, battery: &Battery) -> Result<()> {
        let mut state = self.env(env)?;
        battery.load(&mut state, self.cartridge())?;
        self.end_recording_of(env)?;
        self.engine.set(StateIndex::Env(env), &state)
    }
}

/// The pool of slots, which keeps states in the same memory as the envs.
impl Swarm {
    /// Returns the number of [slots](crate::SwarmBuilder::slots) in the swarm's pool of states.
    pub fn slots(&self) -> usize {
        self.engine.batch().slots
    }

    /// Saves envs into the pool of states. `envs` has an element for each slot: the env to save
    /// there, or a negative number to leave the slot as it is.
    pub fn save_slots<'a>(&mut self, envs: impl Into<Input<'a, i32>>) -> Result<()> {
        let (envs, slots) = (self.readable_array(envs.into())?, self.slots());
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

    /// Restores envs from the pool of states. `slots` has an element for each env: the slot to
    /// restore it from, or a negative number to leave the env as it is.
    pub fn restore<'a>(&mut self, slots: impl Into<Input<'a, i32>>) -> Result<()> {
        let slots = self.one_per_env("indices", slots.into())?;
        check_indices(slots, |slot| self.check_slot(slot))?;
        self.end_recordings(Selection::Each(slots), self.slots())?;
        self.engine.transfer(Transfer::SlotsToEnvs, Selection::Each(slots))
    }

    /// Restores the Game Boy state that is saved in one of the swarm's slots to each env whose
    /// element of `mask` is true.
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

    /// Copies envs over each other. `sources` has an element for each env: the env to copy into it,
    /// or a negative number to leave it as it is.
    ///
    /// All the sources are read before any env is written, so two envs can change places. Each env
    /// keeps its own seed.
    pub fn copy_envs<'a>(&mut self, sources: impl Into<Input<'a, i32>>) -> Result<()> {
        let sources = self.one_per_env("indices", sources.into())?;
        check_indices(sources, |env| self.check_env(env))?;
        self.end_recordings(Selection::Each(sources), self.envs())?;
        self.engine.transfer(Transfer::EnvsToEnvs, Selection::Each(sources))
    }

    /// Returns a copy of the state in one of the swarm's slots, which hold saved states.
    pub fn slot(&mut self, slot: usize) -> Result<State> {
        self.check_slot(slot)?;
        Ok(State::encode(&self.engine.get(StateIndex::Slot(slot))?, &self.engine.batch().game))
    }

    /// Puts a state into one of the swarm's slots, from which envs can be restored. Fails if the
    /// state is not valid for the swarm's cartridge.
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
