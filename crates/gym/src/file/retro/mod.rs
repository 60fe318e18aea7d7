//! Turning an integration of stable-retro into a game file. docs/importing.md says what becomes of each part.

mod rules;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use sha1::{Digest, Sha1};
use swarmboy::{Cartridge, Model, State};

use self::rules::{Done, Reward};
use self::variables::{Data, Variables};
use super::{Draft, Setting, read_text};
use crate::{Error, Game, Result};

/// The buttons in the order of their bits in stable-retro, which the order of its actions follows.
const BUTTONS: [&str; 9] = ["B", "", "SELECT", "START", "UP", "DOWN", "LEFT", "RIGHT", "A"];
/// The groups of buttons of which an action takes one choice each, unless a scenario has its own.
const USUAL_ACTIONS: &str = r#"[[[], ["UP"], ["DOWN"]], [[], ["LEFT"], ["RIGHT"]],
    [[], ["A"], ["B"], ["SELECT"], ["A", "B"], ["A", "SELECT"], ["B", "SELECT"], ["A", "B", "SELECT"]]]"#;

/// The keys of a JSON object that nothing here reads.
type Others = BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scenario {
    reward: Option<Reward>,
    rewards: Vec<Reward>,
    done: Done,
    actions: Vec<Vec<Vec<String>>>,
    crop: [u32; 4],
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    default_state: Option<String>,
    default_player_state: Vec<String>,
}

/// The sentences that say what has not been converted.
#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    fn left_out(&mut self, what: impl std::fmt::Display, why: impl std::fmt::Display) {
        self.0.push(format!("{what} is not converted: {why}").replace(char::is_control, " "));
    }

    fn unknown(&mut self, place: &str, others: &Others) {
        for key in others.keys() {
            let why = if key.starts_with("script") {
                "Lua cannot run on a GPU"
            } else {
                "a game file has nothing like it"
            };
            self.left_out(format_args!("{key:?} in {place}"), why);
        }
    }
}

impl Draft {
    /// Converts the integration of stable-retro in `folder` to a game file that is to be saved at `path`.
    /// Returns it with a sentence for each thing that it lacks, which also stand in it as comments.
    ///
    /// The ROM is `rom`, or else the folder's own. Fails if a file is damaged, or if `rom.sha` names another ROM.
    pub fn from_retro(
        folder: &Path,
        rom: Option<&Path>,
        path: &Path,
    ) -> Result<(Self, Vec<String>)> {
        let data: Data = read_json(&folder.join("data.json"))?.ok_or_else(|| {
            Error::invalid(
                format!("{} has no data.json", folder.display()),
                "give the folder of one integration",
            )
        })?;
        let mut notes = Notes::default();
        let scenario = read_json(&folder.join("scenario.json"))?.unwrap_or_else(|| {
            notes.0.push("there is no scenario.json, so the game has no reward and no end".into());
            Scenario::default()
        });
        let own_rom = ["rom.gb", "rom.gbc"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|rom| rom.is_file());
        let (rom, state) = (rom.map(Into::into).or(own_rom), start_state(folder, &mut notes)?);
        let cartridge = rom.as_deref().map(|rom| open_rom(rom, folder)).transpose()?;
        let model = match &state {
            Some(state) => State::open(state)?.model(),
            None if cartridge.as_ref().is_some_and(Cartridge::has_color) => Model::Cgb,
            None => Model::Dmg,
        };
        let rom = rom.unwrap_or_else(|| {
            notes.0.push(
                "the folder has no ROM: put it there as rom.gb, or change the key rom".into(),
            );
            folder.join("rom.gb")
        });

        let variables = Variables::new(data, model, &mut notes);
        let mut rewards = scenario.reward.iter().chain(&scenario.rewards);
        let terms = rewards.next().map(|reward| reward.terms(&variables, &mut notes));
        if rewards.next().is_some() {
            notes.left_out("each reward after the first", "a Game Boy has one player");
        }
        let terminated = scenario.done.expression(&variables, &mut notes);
        if scenario.crop != [0; 4] {
            notes.left_out("\"crop\" in scenario.json", "an observation is the whole screen");
        }
        notes.unknown("scenario.json", &scenario.others);

        let comments = String::from_iter(notes.0.iter().map(|note| format!("# Note: {note}.\n")));
        let heading = "# Imported from stable-retro. As there, a step is one frame, and every episode starts alike.";
        let mut draft = Self::parse(&format!("{heading}\n{comments}format = 1\n"), path)?;
        let text = |text: &str| Setting::Text(text.into());
        for (key, setting) in [
            ("rom", Setting::Path(rom)),
            ("model", text(model.name())),
            (
                "states",
                state.map_or(Setting::Default, |state| Setting::List(vec![Setting::Path(state)])),
            ),
            // A reset of stable-retro runs one frame.
            ("start_frames", Setting::Whole(1)),
            ("idle_frames", Setting::Whole(0)),
            ("vary_div", Setting::Bool(false)),
            ("frames_per_step", Setting::Whole(1)),
            ("hold", Setting::Whole(1)),
            ("observation", text("full_rgb")),
            ("terminated", terminated.map_or(Setting::Default, Setting::Text)),
            ("actions", actions(scenario.actions)?),
        ] {
            draft.set(&[key], setting)?;
        }
        for (name, term) in terms.unwrap_or_default() {
            draft.set(&["reward", &name], Setting::Text(term))?;
        }
        for (name, variable) in variables.settings() {
            draft.set(&["variables", name], variable)?;
        }
        if cartridge.is_some() {
            // The paths lead out of the new file's folder, which must be there for that.
            swarmboy::files::create_folder(path.parent().unwrap_or(path))?;
            draft.game()?;
        }
        Ok((draft, notes.0))
    }
}

/// Reads a JSON file, or returns `None` if there is none.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| {
            Error::invalid(format!("{} is not valid: {error}", path.display()), "")
        })
    };
    path.exists().then(|| read_text(path).and_then(parse)).transpose()
}

/// Opens a ROM, and fails if the folder's `rom.sha` does not list it.
fn open_rom(rom: &Path, folder: &Path) -> Result<Cartridge> {
    let (cartridge, list) = (Cartridge::open(rom)?, folder.join("rom.sha"));
    if !list.exists() {
        return Ok(cartridge);
    }
    let (wanted, file) = (read_text(&list)?.to_lowercase(), swarmboy::files::read(rom, 64 << 20)?);
    let hashes = [&file, cartridge.rom()].map(|bytes| format!("{:x}", Sha1::digest(bytes)));
    match hashes.iter().any(|hash| wanted.contains(hash)) {
        true => Ok(cartridge),
        false => Err(Error::invalid(
            format!(
                "{} has the SHA-1 {}, which is not in {}",
                rom.display(),
                hashes[0],
                list.display()
            ),
            "give the version of the game that the integration was made for",
        )),
    }
}

/// Returns the path of the state that stable-retro starts from, and notes the folder's others.
fn start_state(folder: &Path, notes: &mut Notes) -> Result<Option<PathBuf>> {
    let metadata: Metadata = read_json(&folder.join("metadata.json"))?.unwrap_or_default();
    let name = metadata.default_player_state.into_iter().chain(metadata.default_state).next();
    let name = name.map(|name| format!("{}.state", name.trim_end_matches(".state")));
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files =
        BTreeSet::from_iter(files.map(|file| file.file_name().to_string_lossy().into_owned()));
    let is_other = |file: &&String| Some(*file) != name.as_ref() && file.ends_with(".state");
    for file in files.iter().filter(is_other) {
        notes.0.push(format!(
            "{file:?} is not the default state: add it to the key states to start from it too"
        ));
    }
    for file in files.iter().filter(|file| file.ends_with(".json")) {
        if !["data.json", "scenario.json", "metadata.json"].contains(&&**file) {
            notes.left_out(
                format_args!("{file:?}"),
                "rename it to scenario.json to import it instead",
            );
        }
    }
    Ok(name.map(|name| folder.join(name)))
}

/// Returns the actions in the order of stable-retro's `Actions.DISCRETE`.
fn actions(mut groups: Vec<Vec<Vec<String>>>) -> Result<Setting> {
    if groups.is_empty() {
        groups = serde_json::from_str(USUAL_ACTIONS).expect("it is valid JSON");
    }
    let bit = |name: &String| {
        let index = BUTTONS.iter().position(|known| known == name && !name.is_empty());
        index
            .map(|index| 1_u16 << index)
            .ok_or_else(|| Error::unknown("button in scenario.json", name, BUTTONS))
    };
    let mut by_mask = BTreeMap::new();
    for group in groups {
        let press = |names: &Vec<String>| {
            names.iter().try_fold(0, |bits, name| bit(name).map(|bit| bits | bit))
        };
        let choices = group.iter().map(press).collect::<Result<BTreeSet<u16>>>()?;
        by_mask.entry(choices.iter().fold(0, |mask, bits| mask | bits)).or_insert(choices);
    }
    let mut actions = vec![0];
    for choices in by_mask.values() {
        actions = choices
            .iter()
            .flat_map(|bits| actions.iter().map(move |action| action | bits))
            .collect();
        if !Game::ACTIONS.contains(&(actions.len() as u32)) {
            return Err(Error::invalid("scenario.json must allow from 1 to 4,096 actions", ""));
        }
    }
    let name = |bits: u16| {
        let down = BUTTONS.iter().enumerate().filter(|(index, _)| bits >> index & 1 != 0);
        let names = Vec::from_iter(down.map(|(_, name)| name.to_lowercase())).join("+");
        Setting::Text(if bits == 0 { "none".into() } else { names })
    };
    Ok(Setting::List(actions.into_iter().map(name).collect()))
}
