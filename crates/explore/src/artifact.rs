//! A find as a run in the artifact store.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use swarmboy::{Backend, EMULATION_REVISION, Model, Recording, Script, Sha256, State};
use swarmboy_artifacts::{Run, StoredRun};
use swarmboy_probe::Environment;

use crate::archive::{Node, Way};
use crate::search::{Find, Reason};
use crate::setup::Setup;
use crate::{Result, Site};

/// The name of the saved state in the folder of each accepted state and lock-up.
pub const STATE_FILE: &str = "game.state";
/// The name of the PNG of the screen in the folder of each accepted state and lock-up.
pub const SCREENSHOT_FILE: &str = "screenshot.png";
/// The name of the [`Recording`] in the folder of each accepted state and lock-up. The recording
/// leads there from the start state.
pub const RECORDING_FILE: &str = Recording::FILE_NAME;
const FEATURES_FILE: &str = "features.bin";

pub const KIND: &str = "explore";
pub const FORMAT: u64 = 1;

/// What identifies a search: its ROM, its start state, the bytes by which it compares states, and
/// the emulation revision.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub rom_sha256: String,
    /// Version 1 of the state hash, which outlasts any change of the state format.
    start_sha256: String,
    features: String,
    emulation_revision: u32,
    /// The start state's count of frames, which a new revision does not change. Where it is missing,
    /// the find's recording begins with the start state.
    #[serde(default)]
    start_frames: Option<u64>,
}

impl Identity {
    pub fn of(setup: &Setup) -> Result<Self> {
        let mut swarm = setup.single(Backend::Cpu, &setup.start)?;
        Ok(Self {
            rom_sha256: swarm.cartridge().sha256().to_string(),
            start_sha256: swarm.env_sha256(0)?.to_string(),
            features: setup.features.name(),
            emulation_revision: EMULATION_REVISION,
            start_frames: Some(swarm.status(0)?.frames),
        })
    }

    /// Returns whether this search builds on a stored find, whose own search is `other`.
    ///
    /// A new emulation revision can change the start state that a script leads to. So a find from an
    /// earlier revision also counts if its start state has this search's model and number of frames.
    pub fn builds_on(&self, other: &Self, stored: &StoredRun, setup: &Setup) -> bool {
        if (&self.rom_sha256, &self.features) != (&other.rom_sha256, &other.features) {
            return false;
        }
        let start_of_other = || -> Option<(Model, Option<u64>)> {
            let start = recording(stored)?.start().clone();
            let frames = || Some(setup.single(Backend::Cpu, &start).ok()?.status(0).ok()?.frames);
            Some((start.model(), other.start_frames.or_else(frames)))
        };
        let is_same_start = self.start_sha256 == other.start_sha256;
        match other.emulation_revision.cmp(&self.emulation_revision) {
            Ordering::Less => {
                is_same_start || start_of_other() == Some((setup.start.model(), self.start_frames))
            }
            Ordering::Equal => is_same_start,
            Ordering::Greater => false,
        }
    }

    /// Returns eight hexadecimal digits that tell this search from others.
    pub fn tag(&self) -> String {
        let Self { rom_sha256, start_sha256, features, emulation_revision, .. } = self;
        let all = format!("{rom_sha256} {start_sha256} {features} {emulation_revision}");
        format!("{:.8}", Sha256::of(all.as_bytes()))
    }
}

/// The contents of the `entity.json` that is stored with a new state or lock-up: the search that
/// found it, its lineage and its buttons.
#[derive(Serialize, Deserialize)]
pub struct Entity {
    kind: String,
    format: u64,
    pub search: Identity,
    pub number: usize,
    id: String,
    /// The id of the parent, or `None` if the parent is the start state.
    parent: Option<String>,
    family: Option<String>,
    pub depth: u32,
    pub lock_up: Option<Site>,
    #[serde(default)]
    pub is_endless_loop: bool,
    frames: u64,
    /// The buttons of the recording, as a script.
    buttons: String,
}

/// A new state or lock-up that a search has found, with the result of replaying its buttons to
/// check it. It is ready to store.
pub struct Checked {
    pub run: Run,
    pub reproduced: bool,
}

/// Checks a new state or lock-up that a search has found by replaying its buttons from its parent
/// state on the precise executor, and builds the files to store for it. The parent was replayed in
/// its turn, so the whole way from the start state has been checked.
pub fn check(
    find: &Find,
    setup: &Setup,
    search: &Identity,
    environment: &Environment,
) -> Result<Checked> {
    let Find { node, parent, number, reason } = find;
    let mut precise = setup.single(Backend::Precise, &parent.state)?;
    for &(buttons, step) in &node.way.steps[parent.way.steps.len()..] {
        precise.step_with(&[buttons], step)?;
    }
    let (distance, row, lock_up) = match reason {
        Reason::Novel { distance, row } => (Some(distance), Some(row), None),
        Reason::LockedUp { site, .. } => (None, None, Some(*site)),
    };
    let precise_row = setup.features.read(&mut precise)?;
    let reproduced =
        precise.save_state(0)? == node.state && row.is_none_or(|row| *row == precise_row);

    let mut found = setup.single(Backend::Cpu, &node.state)?;
    let recording =
        Recording::between(State::clone(&node.way.start), node.way.steps.clone(), &node.state)?;
    let entity = Entity {
        kind: KIND.into(),
        format: FORMAT,
        search: search.clone(),
        number: *number,
        id: node.id().into(),
        parent: (parent.depth > 0).then(|| parent.id().into()),
        family: node.family.clone(),
        depth: node.depth,
        lock_up,
        is_endless_loop: matches!(reason, Reason::LockedUp { is_endless_loop: true, .. }),
        frames: recording.frames(),
        buttons: Script::from_iter(node.way.steps.iter().copied()).to_string(),
    };
    let validation = json!({
        "distance": distance,
        "novelty_min_distance": setup.least_distance(),
        "reproduced_on_precise": reproduced,
    });
    let mut run = Run::new(&entity, &validation, environment)?;
    run.add(STATE_FILE, node.state.as_bytes())?;
    run.add(SCREENSHOT_FILE, found.screen(0)?.to_png())?;
    run.add(RECORDING_FILE, recording.to_bytes())?;
    run.add(FEATURES_FILE, precise_row)?;
    Ok(Checked { run, reproduced })
}

/// Loads a state that an earlier search stored, with the features that its novelty is judged by.
/// Returns `None` if a file is damaged or the replay did not reproduce the state.
///
/// `start` is the search's start state, which the nodes share rather than each keeping a copy.
pub fn load(stored: &StoredRun, entity: Entity, start: &Arc<State>) -> Option<(Node, Vec<u8>)> {
    let validation: serde_json::Value = stored.json("validation.json").ok()?;
    let (state, recording) =
        (State::from_bytes(stored.read(STATE_FILE).ok()?).ok()?, recording(stored)?);
    let way = match recording.start() {
        _ if entity.search.emulation_revision < EMULATION_REVISION => Way::at(&state),
        own if own == &**start => Way { start: start.clone(), steps: recording.steps().into() },
        own => Way { steps: recording.steps().into(), ..Way::at(own) },
    };
    let node = Node::new(state, entity.depth, entity.family, way);
    (validation["reproduced_on_precise"] == true)
        .then_some((node, stored.read(FEATURES_FILE).ok()?))
}

fn recording(stored: &StoredRun) -> Option<Recording> {
    Recording::from_bytes(&stored.read(RECORDING_FILE).ok()?).ok()
}
