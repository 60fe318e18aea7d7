//! The game file that is being edited, of which no change is lost or overwritten in silence.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use swarmboy::Sha256;
use swarmboy::files::{self, Kind};
use swarmboy_gym::{Draft, Game, Setting};

use crate::{Error, Result};

/// The keys that the page has a field for. No key that names a file is among them.
const KEYS: [&str; 7] = [
    "terminated",
    "truncated",
    "max_episode_steps",
    "actions",
    "frames_per_step",
    "hold",
    "wait_while",
];

/// One of the page's fields.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    /// One of [`KEYS`].
    Key(String),
    /// A term of the reward. One that is the whole reward is called `reward`.
    Term(String),
}

/// What has been typed into each field and could not be taken, with the reason.
type Mistakes = BTreeMap<Field, (String, String)>;

pub struct Document {
    pub draft: Draft,
    /// The draft as it was when it was opened or last saved.
    base: Draft,
    /// The bytes that its file had then, if there was a file.
    on_disk: Option<Vec<u8>>,
    mistakes: Mistakes,
    /// The field that is being typed into, with the draft and the mistakes from before its first keystroke.
    /// Each keystroke starts again from those, so that no text on the way to the last leaves a trace.
    typing: Option<(Field, Draft, Mistakes)>,
    /// What the command's flags have set.
    flags: String,
    /// The workbench's own folder.
    folder: PathBuf,
}

impl Document {
    /// Opens a draft, with the changes that an earlier run has made to the same text and not saved.
    pub fn open(base: Draft, flags: String, folder: &Path) -> Self {
        let (draft, on_disk) = (base.clone(), fs::read(base.path()).ok());
        let mut document = Self {
            draft,
            base,
            on_disk,
            mistakes: Mistakes::new(),
            typing: None,
            flags,
            folder: folder.into(),
        };
        let kept = Draft::read(&document.backup_path(), document.base.path()).ok();
        document.draft = kept.filter(|kept| kept.game().is_ok()).unwrap_or(document.draft);
        document
    }

    /// Returns the file in which changes are kept until they are saved. It is named after the text and the
    /// flags that they began from, so that they never take the place of a later version of the game file.
    pub fn backup_path(&self) -> PathBuf {
        let text = self.on_disk.clone().unwrap_or_else(|| self.base.text().into());
        let hash = Sha256::of(&[&text, self.flags.as_bytes()].concat());
        self.folder.join(format!("unsaved-{hash:.8}.txt"))
    }

    /// Returns whether there is a game file, and saving would change more in it than a byte order mark or
    /// its last line ending.
    pub fn differs_from_its_file(&self) -> bool {
        let old = self.on_disk.as_deref().map(String::from_utf8_lossy);
        old.is_some_and(|old| old.trim_start_matches('\u{FEFF}').trim() != self.draft.text().trim())
    }

    pub fn has_changes(&self) -> bool {
        self.draft.text() != self.base.text()
    }

    /// Returns the text of each field that is not in the file because it has a mistake.
    pub fn mistaken_texts(&self) -> impl Iterator<Item = &str> {
        self.mistakes.values().map(|(text, _)| text.as_str())
    }

    /// Makes a change, unless it would leave the file invalid, and returns the game that results.
    pub fn change(
        &mut self,
        change: impl FnOnce(&mut Draft) -> swarmboy_gym::Result<()>,
    ) -> Result<Game> {
        let mut draft = self.draft.clone();
        change(&mut draft)?;
        let mut game = draft.game()?;
        (self.draft, self.typing) = (draft, None);
        // The change may be what another field was waiting for, such as a variable that it names.
        for (field, (text, _)) in std::mem::take(&mut self.mistakes) {
            game = self.try_text(field, text).unwrap_or(game);
        }
        Ok(game)
    }

    /// Takes what has been typed into a field, unless it has a mistake, and returns the game that results.
    pub fn edit(&mut self, field: Field, text: String) -> Result<Game> {
        if matches!(&field, Field::Key(key) if !KEYS.contains(&key.as_str())) {
            return Err(Error::refused("the page cannot change that key", ""));
        }
        if let Some((_, draft, mistakes)) = self.typing.take().filter(|(own, ..)| *own == field) {
            (self.draft, self.mistakes) = (draft, mistakes);
        }
        let before = (field.clone(), self.draft.clone(), self.mistakes.clone());
        self.mistakes.remove(&field);
        self.try_text(field, text);
        let game = self.change(|_| Ok(()));
        self.typing = Some(before);
        game
    }

    fn try_text(&mut self, field: Field, text: String) -> Option<Game> {
        let mut draft = self.draft.clone();
        match set_field(&mut draft, &field, text.trim()).and_then(|()| draft.game()) {
            Ok(game) => {
                self.draft = draft;
                Some(game)
            }
            Err(error) => {
                self.mistakes.insert(field, (text, Error::from(error).for_page()));
                None
            }
        }
    }

    /// Writes the changes to the workbench's own folder, or removes them from there if there are none.
    pub fn back_up(&self) -> Result {
        if !self.has_changes() {
            let _ = fs::remove_file(self.backup_path());
            return Ok(());
        }
        files::create_folder(&self.folder)?;
        Ok(files::write(self.backup_path(), Kind::Other, self.draft.text().as_bytes())?)
    }

    pub fn save(&mut self) -> Result {
        if let Some((Field::Key(name) | Field::Term(name), _)) = self.mistakes.first_key_value() {
            return Err(Error::refused(
                format!("{name} has a mistake"),
                "correct it, or empty its field",
            ));
        }
        if self.is_changed_on_disk() {
            let (path, backup) = (self.draft.path().display(), self.backup_path());
            let problem = format!(
                "another program has changed {path}, and your changes are in {}",
                backup.display()
            );
            return Err(Error::refused(
                problem,
                "copy what you need, and then discard them to load the file",
            ));
        }
        self.draft.save()?;
        self.rebase(self.draft.clone());
        Ok(())
    }

    /// Drops the changes, loads the file again if another program has changed it, and returns the game.
    pub fn discard(&mut self) -> Result<Game> {
        let path = self.base.path();
        let draft =
            if self.is_changed_on_disk() { Draft::new(path, path)? } else { self.base.clone() };
        let game = draft.game()?;
        self.rebase(draft);
        Ok(game)
    }

    fn rebase(&mut self, draft: Draft) {
        let _ = fs::remove_file(self.backup_path());
        (self.mistakes, self.typing) = Default::default();
        (self.on_disk, self.base, self.draft) = (fs::read(draft.path()).ok(), draft.clone(), draft);
    }

    fn is_changed_on_disk(&self) -> bool {
        fs::read(self.base.path()).is_ok_and(|now| Some(now) != self.on_disk)
    }

    /// Returns the page's `GameFile`.
    pub fn view(&self, game: &Game) -> Value {
        let describe = |name: &str, field: Field, setting: Setting| match self.mistakes.get(&field)
        {
            Some((text, error)) => json!({ "name": name, "text": text, "error": error }),
            None => json!({ "name": name, "text": text_of(&setting), "error": null }),
        };
        let keys = KEYS.map(|key| describe(key, Field::Key(key.into()), self.draft.get(&[key])));
        let mut terms = terms(&self.draft);
        for field in self.mistakes.keys() {
            if let Field::Term(name) = field
                && !terms.iter().any(|(own, _)| own == name)
            {
                terms.push((name.clone(), Setting::Default));
            }
        }
        let terms =
            terms.into_iter().map(|(name, term)| describe(&name, Field::Term(name.clone()), term));
        json!({
            "path": self.draft.path().to_string_lossy(),
            "is_saved": self.on_disk.is_some() && !self.differs_from_its_file() && self.mistakes.is_empty(),
            "has_changes": self.has_changes() || !self.mistakes.is_empty(),
            "text": self.draft.text(),
            "keys": keys,
            "terms": Vec::from_iter(terms),
            "plotted_terms": Vec::from_iter(game.reward.iter().map(|(name, _)| name)),
            "start": { "states": game.states.len(), "frames": game.start_frames },
            "warnings": game.warnings,
        })
    }
}

fn terms(draft: &Draft) -> Vec<(String, Setting)> {
    match draft.get(&["reward"]) {
        Setting::Default => Vec::new(),
        Setting::Table(terms) => terms,
        whole => vec![("reward".into(), whole)],
    }
}

fn set_field(draft: &mut Draft, field: &Field, text: &str) -> swarmboy_gym::Result<()> {
    let setting = match field {
        _ if text.is_empty() => Setting::Default,
        Field::Key(key) if key == "actions" => {
            let actions = text.split(',').map(str::trim).filter(|action| !action.is_empty());
            Setting::List(actions.map(|action| Setting::Text(action.into())).collect())
        }
        _ => text.parse().map_or_else(|_| Setting::Text(text.into()), Setting::Whole),
    };
    match (field, draft.get(&["reward"])) {
        (Field::Key(key), _) => draft.set(&[key], setting),
        (Field::Term(name), Setting::Table(_)) => draft.set(&["reward", name], setting),
        (Field::Term(name), _) if name == "reward" => draft.set(&["reward"], setting),
        (Field::Term(_), _) if text.is_empty() => Ok(()),
        (Field::Term(name), whole) => {
            draft.set(&["reward"], Setting::Default)?;
            draft.set(&["reward", "reward"], whole)?;
            draft.set(&["reward", name], setting)
        }
    }
}

/// Returns a value of a game file as it is typed into a field.
fn text_of(setting: &Setting) -> String {
    match setting {
        Setting::Text(text) => text.clone(),
        Setting::Whole(number) => number.to_string(),
        Setting::Real(number) => format!("{number:?}"),
        Setting::Bool(flag) => u8::from(*flag).to_string(),
        Setting::List(items) => Vec::from_iter(items.iter().map(text_of)).join(", "),
        _ => String::new(),
    }
}
