//! Saving a whole swarm, and bringing it back.

use rayon::prelude::*;
use swarmboy_machine::Tag;

use crate::checkpoint::{Part, invalid, not_valid, put_counted, take, take_counted};
use crate::engine::{Batch, Env, StateIndex};
use crate::input::Selection;
use crate::{Checkpoint, Result, State, Swarm};

/// The part with the numbers of envs, slots and annex words, and the hash of each game's ROM.
const SHAPE: Tag = *b"SHAP";
/// The empty part that says that the envs are linked in pairs.
const LINKED: Tag = *b"LINK";
const SEEDS: Tag = *b"SEED";
const STARTS: Tag = *b"STRT";
const ENVS: Tag = *b"ENVS";
const SLOTS: Tag = *b"SLOT";
/// How many states are compressed together, by one thread.
const STATES_PER_PART: usize = 64;
/// How many parts are on the host at a time without their compression.
const PARTS_AT_ONCE: usize = 64;

/// Checkpoints.
impl Swarm {
    /// Returns a checkpoint of every env, slot, start state and seed of the swarm.
    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        let seeds = Vec::from_iter(self.engine.seeds()?.into_iter().flat_map(u64::to_le_bytes));
        let batch = self.engine.batch();
        let counts =
            [batch.envs, batch.slots, batch.annex_words].map(|count| (count as u64).to_le_bytes());
        let hashes = batch.games.iter().flat_map(|game| game.cartridge.sha256().0);
        let shape = Vec::from_iter(counts.into_iter().flatten().chain(hashes));
        let mut parts = vec![
            Part::new(SHAPE, &shape),
            Part::new(SEEDS, &seeds),
            encode(batch, STARTS, &self.start_states),
        ];
        parts.extend(batch.is_linked().then(|| Part::new(LINKED, &[])));
        for (tag, count, index) in self.stores() {
            for first in (0..count).step_by(PARTS_AT_ONCE * STATES_PER_PART) {
                let states = self
                    .engine
                    .get(index(first), (count - first).min(PARTS_AT_ONCE * STATES_PER_PART))?;
                let batch = self.engine.batch();
                parts.extend(map_all(
                    batch,
                    &Vec::from_iter(states.chunks(STATES_PER_PART)),
                    |states| encode(batch, tag, states),
                ));
            }
        }
        Ok(Checkpoint::new(parts))
    }

    /// Replaces every env, slot, start state and seed with those of a checkpoint. A swarm with the
    /// settings of the one that was saved then has the same future, on any backend.
    ///
    /// Fails, and changes nothing, unless the checkpoint is valid and was made by a swarm with the
    /// same games and the same numbers of envs and slots.
    pub fn load_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let (batch, part) =
            (self.engine.batch(), |tag| checkpoint.attachment(tag)?.ok_or_else(not_valid));
        match (checkpoint.attachment(LINKED)?.is_some(), batch.is_linked()) {
            (true, false) => return Err(invalid("is of linked envs, and the swarm's are not")),
            (false, true) => {
                return Err(invalid("is of envs that are not linked, and the swarm's are"));
            }
            _ => check_shape(batch, &part(SHAPE)?)?,
        }
        let seeds =
            Vec::from_iter(part(SEEDS)?.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        let starts = decode(batch, &part(STARTS)?)?;
        let spans = batch.start_spans(&starts);
        let has_starts = starts.is_sorted_by_key(|env| env.machine.game)
            && spans
                .iter()
                .all(|span| span.len > 0 && (span.len == spans[0].len || !batch.is_linked()));
        let mut is_whole = has_starts && seeds.len() == batch.envs;
        for (tag, count, _) in self.stores() {
            let counts = map_all(batch, &checkpoint.parts(tag), |part| {
                Ok(decode(batch, &part.bytes()?)?.len())
            });
            is_whole &= counts.into_iter().sum::<Result<usize>>()? == count;
        }
        if !is_whole {
            return Err(not_valid());
        }

        self.replace_start_states(starts)?;
        self.before_change(Selection::All(0), 1)?;
        for (tag, _, index) in self.stores() {
            let mut first = 0;
            for parts in checkpoint.parts(tag).chunks(PARTS_AT_ONCE) {
                let batch = self.engine.batch();
                for states in map_all(batch, parts, |part| decode(batch, &part.bytes()?)) {
                    let states = states?;
                    self.engine.set(index(first), &states)?;
                    first += states.len();
                }
            }
        }
        self.engine.set_seeds(&seeds)
    }

    /// Returns the name, the number and the indices of the envs' states, and then of the slots'.
    fn stores(&self) -> [(Tag, usize, Indexer); 2] {
        [(ENVS, self.envs(), StateIndex::Env), (SLOTS, self.slots(), StateIndex::Slot)]
    }
}

type Indexer = fn(usize) -> StateIndex;

/// Maps some items on every core. A small batch starts no threads, which a fork would lose.
fn map_all<T: Sync, U: Send>(
    batch: &Batch,
    items: &[T],
    map: impl Fn(&T) -> U + Send + Sync,
) -> Vec<U> {
    match batch.envs + batch.slots > 16 * STATES_PER_PART {
        true => items.par_iter().map(map).collect(),
        false => items.iter().map(map).collect(),
    }
}

fn check_shape(batch: &Batch, mut shape: &[u8]) -> Result<()> {
    let mut count = || take(&mut shape).map(u64::from_le_bytes);
    let (envs, slots, annex_words) = (count()?, count()?, count()?);
    if !shape.iter().copied().eq(batch.games.iter().flat_map(|game| game.cartridge.sha256().0)) {
        return Err(invalid("was made with another ROM"));
    }
    for (what, saved, own) in [("envs", envs, batch.envs), ("slots", slots, batch.slots)] {
        if saved != own as u64 {
            return Err(invalid(format!("has {saved} {what}, and the swarm has {own}")));
        }
    }
    // A plain swarm has no use for the annexes of an env's checkpoint, and leaves them out.
    match batch.annex_words == 0 || annex_words == batch.annex_words as u64 {
        true => Ok(()),
        false => Err(invalid("was not made by an env with these settings")),
    }
}

fn encode(batch: &Batch, tag: Tag, states: &[Env]) -> Part {
    let mut bytes = Vec::new();
    for env in states {
        bytes.extend(env.machine.game.to_le_bytes());
        put_counted(&mut bytes, State::encode(env, batch.game_of(env)).as_bytes());
        let used = env.annex.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        put_counted(
            &mut bytes,
            &Vec::from_iter(env.annex[..used].iter().flat_map(|word| word.to_le_bytes())),
        );
    }
    Part::new(tag, &bytes)
}

fn decode(batch: &Batch, mut input: &[u8]) -> Result<Vec<Env>> {
    let mut states = Vec::new();
    while !input.is_empty() {
        let game = batch
            .games
            .get(u32::from_le_bytes(take(&mut input)?) as usize)
            .ok_or_else(not_valid)?;
        let env = State::from_bytes(take_counted(&mut input)?)?.decode(game)?;
        let words = take_counted(&mut input)?.as_chunks().0.iter().take(batch.annex_words);
        states.push(Env { annex: words.copied().map(u64::from_le_bytes).collect(), ..env });
    }
    Ok(states)
}
