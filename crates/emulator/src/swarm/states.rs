//! Resets, state files, the pool of slots, and battery saves.

use crate::engine::{Env, StateIndex, Transfer};
use crate::input::{Array, Selection};
use crate::{Battery, Error, Input, Result, State, StateFormat, Swarm, Variation};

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

    /// Begins an episode of some envs from the [slots](crate::SwarmBuilder::slots), varied by each
    /// env's seed as `variation` says. `slots` has an element for each env: the slot to start it
    /// from, or a negative number to leave the env as it is.
    ///
    /// Idle frames are run there and then, without watchpoints, so they take as long as a step.
    pub fn reset_from<'a>(
        &mut self,
        slots: impl Into<Input<'a, i32>>,
        variation: Variation,
    ) -> Result<()> {
        let slots = self.one_per_env("indices", slots.into())?;
        check_indices(slots, |slot| self.check_slot(slot))?;
        variation.check(1)?;
        self.before_change(Selection::Each(slots), self.slots())?;
        self.engine.reset_from(Selection::Each(slots), variation)
    }

    /// Gives env `n` the seed `seed + n`, as Gymnasium does, without resetting it. The starts of an
    /// env's later episodes follow from its own seed alone.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        let seeds = Vec::from_iter((0..self.envs() as u64).map(|env| seed.wrapping_add(env)));
        self.engine.set_seeds(&seeds)
    }

    /// Gives each env its own seed from `seeds`, without resetting it. An env whose element is
    /// `None` keeps its seed.
    pub fn seed_each(&mut self, seeds: &[Option<u64>]) -> Result<()> {
        self.check_one_per_env("seeds", seeds.len())?;
        let old = self.engine.seeds()?;
        self.engine
            .set_seeds(&Vec::from_iter(seeds.iter().zip(old).map(|(new, old)| new.unwrap_or(old))))
    }

    /// Sets the state that a reset returns an env to, without resetting any env.
    pub fn set_start_state(&mut self, state: &State) -> Result<()> {
        self.set_start_states([state])
    }

    /// Sets several start states, of which each reset picks one by the env's seed, without
    /// resetting any env. Fails if `states` is empty.
    ///
    /// In a swarm of several games, a state is for the game whose ROM it names, and a game that is
    /// given no state keeps those that it has. In a linked swarm, a state is for both sides.
    pub fn set_start_states<'a>(
        &mut self,
        states: impl IntoIterator<Item = &'a State>,
    ) -> Result<()> {
        let (batch, mut all) = (self.engine.batch(), Vec::new());
        let states = Vec::from_iter(states);
        let given = (0..batch.group()).flat_map(|side| {
            states.iter().map(move |state| match batch.is_linked() {
                true => Ok(state.decode(&batch.games[side])?),
                false => batch.decode(state, 0),
            })
        });
        let given = given.collect::<Result<Vec<_>>>()?;
        batch.variation.check(given.len())?;
        for game in &batch.games {
            let is_own = |state: &&Env| state.machine.game == game.index;
            let source =
                if given.iter().any(|state| is_own(&state)) { &given } else { &self.start_states };
            all.extend(source.iter().filter(is_own).cloned());
        }
        self.replace_start_states(all)
    }

    /// Returns the start states of the first game, or of the pairs.
    pub(crate) fn first_starts(&self) -> Vec<State> {
        let (batch, starts) = (self.engine.batch(), &self.start_states);
        let each = starts.partition_point(|env| env.machine.game == 0);
        let sides = |index| {
            Vec::from_iter(starts.iter().skip(index).step_by(each).take(batch.group()).cloned())
        };
        (0..each).map(|index| batch.encode(&sides(index))).collect()
    }

    pub(super) fn replace_start_states(&mut self, states: Vec<Env>) -> Result<()> {
        let batch = self.engine.batch();
        let starts = batch.variation.starts(&batch.games, &states)?;
        self.engine.set_starts(&starts)?;
        self.start_states = states;
        Ok(())
    }

    fn begin_episodes(&mut self, envs: Selection) -> Result<()> {
        self.before_change(envs, 1)?;
        self.engine.reset(envs)
    }
}

/// States on the host.
impl Swarm {
    /// Returns a copy of one env's state, with its picture and its cartridge's RAM. If the env is linked, the
    /// state holds its whole pair.
    pub fn save_state(&mut self, env: usize) -> Result<State> {
        self.check_env(env)?;
        self.state_at(StateIndex::Env, env)
    }

    /// Like [`Self::save_state`], but in a format that another emulator may load. Such a state holds one env
    /// even if that is linked. It has the processor, the memories and the registers, but not how far a note,
    /// a DMA or a line has come.
    pub fn export_state(&mut self, env: usize, format: StateFormat) -> Result<State> {
        if format == StateFormat::Swarmboy {
            return self.save_state(env);
        }
        let env = self.env(env)?;
        let game = self.engine.batch().game_of(&env);
        Ok(State::export(env, game, format)?)
    }

    /// Replaces one env's state, and with it the env's picture and observation. The state of a pair replaces
    /// both envs of a linked pair. Fails if the state is not valid for any of the swarm's cartridges.
    pub fn load_state(&mut self, env: usize, state: &State) -> Result<()> {
        self.check_env(env)?;
        let own_game = if self.cartridges().len() > 1 { self.game(env)? } else { 0 };
        let (first, states) = self.engine.batch().decode_for(state, env, own_game as u32)?;
        self.before_change_of(env)?;
        self.engine.set(StateIndex::Env(first), &states)
    }

    /// Returns the state of an env or a slot, or of its pair.
    fn state_at(&mut self, index: fn(usize) -> StateIndex, row: usize) -> Result<State> {
        let rows = self.engine.batch().group_of(row);
        let envs = self.engine.get(index(rows.start), rows.len())?;
        Ok(self.engine.batch().encode(&envs))
    }

    /// Returns the battery-backed RAM of one env's cartridge, with its clock if it has one. Fails
    /// with [`Error::NoBattery`] if the cartridge has neither.
    pub fn battery(&mut self, env: usize) -> Result<Battery> {
        let env = self.env(env)?;
        Battery::of(&env, &self.engine.batch().game_of(&env).cartridge)
    }

    /// Replaces the battery-backed RAM and clock of one env. Fails if the save does not fit the
    /// cartridge. Most games read their save only at power-on: see
    /// [`SwarmBuilder::battery`](crate::SwarmBuilder::battery).
    pub fn load_battery(&mut self, env: usize, battery: &Battery) -> Result<()> {
        let mut state = self.env(env)?;
        let cartridge = &self.engine.batch().game_of(&state).cartridge;
        battery.load(&mut state, cartridge)?;
        state.machine.was_written = true;
        self.before_change_of(env)?;
        self.engine.set(StateIndex::Env(env), &[state])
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
        self.before_change(Selection::Each(slots), self.slots())?;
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
        self.before_change(selection, self.slots())?;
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
        self.before_change(Selection::Each(sources), self.envs())?;
        self.engine.transfer(Transfer::EnvsToEnvs, Selection::Each(sources))
    }

    /// Returns a copy of the state in one of the swarm's slots, which hold saved states.
    pub fn slot(&mut self, slot: usize) -> Result<State> {
        self.check_slot(slot)?;
        self.state_at(StateIndex::Slot, slot)
    }

    /// Puts a state into one of the swarm's slots, from which envs can be restored. Fails if the
    /// state is not valid for the swarm's cartridge.
    pub fn set_slot(&mut self, slot: usize, state: &State) -> Result<()> {
        self.check_slot(slot)?;
        let (first, states) = self.engine.batch().decode_for(state, slot, 0)?;
        self.engine.set(StateIndex::Slot(first), &states)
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
