//! The states that a person can go to: those that they have saved, and those of an archive.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use swarmboy::{State, files};
use swarmboy_explore::{Archived, STATE_FILE};
use swarmboy_gym::Game;

use super::player::single;
use crate::server::png_url;
use crate::{Error, Result};

const MOST_NAME_CHARACTERS: usize = 48;
/// How many of an archive's states are shown at a time.
const PAGE: usize = 24;

/// The files in the workbench's folder of states.
pub struct SavedStates {
    folder: PathBuf,
    /// What the page shows of each, by its name. The page can name no other file.
    views: BTreeMap<String, Value>,
}

impl SavedStates {
    pub fn open(folder: PathBuf, game: &Game) -> Self {
        let paths = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let views = paths.filter_map(|path| {
            let name = path.file_name()?.to_str()?.strip_suffix(".state")?;
            Some((name.into(), card(name, &path, game)))
        });
        Self { views: views.collect(), folder }
    }

    /// Saves a state under a name that a person has typed, which no state may have yet. Without a name,
    /// it gets the first free number.
    pub fn save_new(&mut self, name: &str, state: &State, game: &Game) -> Result {
        let name = if name.is_empty() { &self.free_name("state") } else { name };
        let is_plain = name.chars().all(|next| next.is_alphanumeric() || " -_".contains(next));
        if !is_plain || name.chars().count() > MOST_NAME_CHARACTERS {
            let remedy = "use up to 48 letters, digits, spaces, - and _";
            return Err(Error::refused(format!("{name:?} cannot be the name of a state"), remedy));
        }
        if self.file(name).exists() {
            let problem = format!("there is a state called {name:?} already");
            return Err(Error::refused(problem, "choose another name, or delete that state"));
        }
        self.save(name, state, game).map(drop)
    }

    /// Returns a word followed by the first number that makes a name which no state has.
    pub fn free_name(&self, word: &str) -> String {
        let mut names = (1..).map(|number| format!("{word} {number}"));
        names.find(|name| !self.file(name).exists()).expect("the numbers do not end")
    }

    /// Saves a state in place of any that has its name, and returns its file.
    pub fn save(&mut self, name: &str, state: &State, game: &Game) -> Result<PathBuf> {
        let path = self.file(name);
        files::create_folder(&self.folder)?;
        state.save(&path)?;
        self.views.insert(name.into(), card(name, &path, game));
        Ok(path)
    }

    pub fn load(&self, name: &str) -> Result<State> {
        Ok(State::open(self.listed_file(name)?)?)
    }

    /// Deletes a state's file, unless the episodes of one of `games` begin there.
    pub fn delete(&mut self, name: &str, games: &[&Game]) -> Result {
        let path = self.listed_file(name)?;
        let is_it = |file: &PathBuf| file.canonicalize().ok() == path.canonicalize().ok();
        if games.iter().flat_map(|game| &game.files).any(is_it) {
            let problem = format!("the game file starts from {name:?}");
            return Err(Error::refused(problem, "choose another start, and save the file"));
        }
        fs::remove_file(&path)
            .map_err(|cause| Error::refused(format!("cannot delete {name:?}: {cause}"), ""))?;
        self.views.remove(name);
        Ok(())
    }

    /// Returns a `StateCard` of the page for each state.
    pub fn view(&self) -> Value {
        self.views.values().cloned().collect()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.state"))
    }

    fn listed_file(&self, name: &str) -> Result<PathBuf> {
        let missing = || Error::refused(format!("there is no state called {name:?}"), "");
        self.views.contains_key(name).then(|| self.file(name)).ok_or_else(missing)
    }
}

/// What `explore` has stored of the game in a folder.
pub struct Archive {
    folder: PathBuf,
    all: Vec<Archived>,
}

impl Archive {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, all: Vec::new() }
    }

    /// Lists the folder again, since a search may be adding to it, and returns the page's `Archive`.
    pub fn view(&mut self, page: usize, game: &Game) -> Result<Value> {
        self.all = swarmboy_explore::archived(&self.folder, &game.cartridge)?;
        let pages = self.all.len().div_ceil(PAGE).max(1);
        let page = page.min(pages - 1);
        let cards = self.all.iter().skip(page * PAGE).take(PAGE).map(|found| {
            let caption = match (found.best_return, found.lock_up) {
                (Some(best), _) => format!("Best return: {best}"),
                (_, Some(site)) => format!("Hung at {site}"),
                _ => format!("Depth {}", found.depth.unwrap_or_default()),
            };
            let mut card = card(&name_of(found), &found.path.join(STATE_FILE), game);
            card["caption"] = caption.into();
            card
        });
        let (folder, cards) = (self.folder.to_string_lossy(), Vec::from_iter(cards));
        Ok(
            json!({ "folder": folder, "count": self.all.len(), "page": page, "pages": pages, "cards": cards }),
        )
    }

    pub fn load(&self, name: &str) -> Result<State> {
        let found = self.all.iter().find(|found| name_of(found) == name);
        let found = found.ok_or_else(|| Error::refused("the archive has no such state", ""))?;
        Ok(State::open(found.path.join(STATE_FILE))?)
    }
}

fn name_of(found: &Archived) -> String {
    found.path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Returns the page's `StateCard` of a state's file: its picture, or why it cannot be loaded.
fn card(name: &str, path: &Path, game: &Game) -> Value {
    let screen = |state| single(game.swarm_before_script()).start_state(state).build()?.screen(0);
    match State::open(path).and_then(screen) {
        Ok(screen) => {
            json!({ "name": name, "caption": name, "picture": png_url(&screen.to_png()) })
        }
        Err(error) => json!({ "name": name, "caption": name, "error": error.to_string() }),
    }
}
