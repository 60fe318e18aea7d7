//! The best episode of a search, and that episode as a run in the artifact store.

use serde::{Deserialize, Serialize};
use serde_json::json;
use swarmboy::{Backend, EMULATION_REVISION, Sha256, SwarmBuilder};
use swarmboy_artifacts::{Run, Store};
use swarmboy_gym::{Game, VectorEnv};
use swarmboy_probe::Environment;

use super::frontier::{Actions, Entry};
use crate::{Error, RECORDING_FILE, Result, SCREENSHOT_FILE, STATE_FILE};

pub const KIND: &str = "explore-return";
const FORMAT: u64 = 1;

/// The best episode that has ended, and the best that has not.
#[derive(Default)]
pub struct Best {
    ended: Option<Entry>,
    unfinished: Option<Entry>,
    /// Whether any step has had a negative reward.
    pub has_costs: bool,
}

impl Best {
    pub fn offer(&mut self, entry: &Entry, has_ended: bool) {
        let best = if has_ended { &mut self.ended } else { &mut self.unfinished };
        if best.as_ref().is_none_or(|best| entry.beats(best)) {
            *best = Some(entry.clone());
        }
    }

    /// Returns the better of the two. The first few steps of an episode may be ahead only because they
    /// have not paid its costs yet.
    pub fn get(&self) -> Option<&Entry> {
        let wins = |own: &&Entry| {
            let beats =
                |ended: &Entry| own.beats(ended) && !(self.has_costs && own.steps < ended.steps);
            self.ended.as_ref().is_none_or(beats)
        };
        self.unfinished.as_ref().filter(wins).or(self.ended.as_ref())
    }
}

/// The contents of the `entity.json` that is stored with a best episode.
#[derive(Serialize, Deserialize)]
struct Entity {
    kind: String,
    format: u64,
    rom_sha256: String,
    /// A hash of the start, the actions and the reward, by which a later search knows its own episodes.
    rules_sha256: String,
    emulation_revision: u32,
    #[serde(rename = "return")]
    reward_sum: f32,
    /// The index of each step's action.
    actions: Vec<u16>,
}

fn rules_sha256(game: &Game) -> String {
    let Game { cartridge, script, start_frames, frames_per_step, hold, .. } = game;
    let start = game.states.first().map(|state| Sha256::of(state.as_bytes()).to_string());
    let mut all =
        vec![format!("{} {script} {start_frames} {frames_per_step} {hold}", cartridge.sha256())];
    all.extend(start.into_iter().chain(game.reward.iter().map(|(_, term)| term.to_string())));
    all.extend(
        game.actions
            .iter()
            .map(|presses| presses.iter().map(|press| format!("{press} ")).collect()),
    );
    Sha256::of(all.join("\n").as_bytes()).to_string()
}

/// Returns the actions of the best stored episode of this game, which are none if there is none.
pub fn load(store: &Store, game: &Game) -> Result<Vec<u16>> {
    let (rules, mut found) = (rules_sha256(game), Vec::new());
    for stored in store.runs()? {
        let entity = stored.json::<serde_json::Value>("entity.json").unwrap_or_default();
        let version = entity["format"].as_u64().unwrap_or_default();
        if entity["kind"] == KIND && version > FORMAT {
            return Err(Error::NewerFormat { path: stored.path().into(), version });
        }
        found.extend(
            serde_json::from_value::<Entity>(entity).ok().filter(|own| own.rules_sha256 == rules),
        );
    }
    let best = found.into_iter().max_by(|left, right| left.reward_sum.total_cmp(&right.reward_sum));
    Ok(best.map_or_else(Vec::new, |entity| entity.actions))
}

/// Returns what some actions earn, which may have changed with the game file or with the emulation.
pub fn entry_of(game: &Game, actions: &[u16]) -> Result<Entry> {
    let mut env = super::builder(game).build(|swarm| swarm.backend(Backend::Cpu).envs(1))?;
    let (reward_sum, steps) = play(&mut env, actions)?;
    let actions = Actions::default().followed_by(actions[..steps as usize].into());
    Ok(Entry { reward_sum, steps, actions, ..Entry::default() })
}

/// Takes some actions in an env of one, and returns the return and the length of its episode.
fn play(env: &mut VectorEnv, actions: &[u16]) -> Result<(f32, u32)> {
    actions.iter().try_for_each(|&action| env.step(&[i32::from(action)]))?;
    let results = env.results()?;
    Ok((results.returns()[0], results.lengths()[0] as u32))
}

/// Plays an episode again on the precise executor, and returns the run to store for it and whether it
/// came to `reward_sum`. The run has a recording unless a hook changes what the game does.
pub fn check(
    game: &Game,
    actions: Vec<u16>,
    reward_sum: f32,
    environment: &Environment,
) -> Result<(Run, bool)> {
    let single = |swarm: SwarmBuilder| swarm.backend(Backend::Precise).envs(1);
    let mut env = super::builder(game).build(single)?;
    let is_recorded = env.with_swarm(|swarm| swarm.start_recording(0)).is_ok();
    let reproduced = play(&mut env, &actions)?.0 == reward_sum;
    let entity = Entity {
        kind: KIND.into(),
        format: FORMAT,
        rom_sha256: game.cartridge.sha256().to_string(),
        rules_sha256: rules_sha256(game),
        emulation_revision: EMULATION_REVISION,
        reward_sum,
        actions,
    };
    let mut run = Run::new(&entity, &json!({ "reproduced_on_precise": reproduced }), environment)?;
    run.add(STATE_FILE, env.with_swarm(|swarm| swarm.save_state(0))?.as_bytes())?;
    run.add(SCREENSHOT_FILE, env.with_swarm(|swarm| swarm.screen(0))?.to_png())?;
    if is_recorded {
        run.add(RECORDING_FILE, env.with_swarm(|swarm| swarm.stop_recording(0))?.to_bytes())?;
    }
    Ok((run, reproduced))
}
