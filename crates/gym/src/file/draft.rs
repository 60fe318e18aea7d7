//! Writing game files.

use std::path::{Component, Path, PathBuf};

use swarmboy::{Script, files};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::{Named, Setting};
use crate::{Error, Game, Result};

/// A game file that is being edited. All that is not changed stays as it was, comments included.
#[derive(Clone, Debug)]
pub struct Draft {
    document: DocumentMut,
    /// Where the file is to be saved. The paths in it start from that folder.
    path: PathBuf,
    has_carriage_returns: bool,
}

impl Draft {
    /// Begins a file that is to be saved at `path`, for the game that [`Game::is_named_by`] `name`,
    /// or else for the ROM of that name.
    pub fn new(name: &Path, path: &Path) -> Result<Self> {
        if !super::is_game(name) {
            let (mut draft, is_file) = (Self::parse("format = 1\n", path)?, name.is_file());
            let built_in = Setting::Text(name.to_string_lossy().into());
            draft.set(&["rom"], if is_file { Setting::Path(name.into()) } else { built_in })?;
            return Ok(draft);
        }
        // This reports a mistake with the file's own name and line.
        Game::open(name)?;
        let (Named::Text { text, folder, .. }, _) = super::look_up(name)? else {
            unreachable!("the name is that of a game file")
        };
        let mut draft = Self::parse(&text, path)?;
        if absolute(folder) != absolute(draft.folder()) {
            for key in ["rom", "patches", "boot_rom", "battery", "symbols", "states"] {
                for keys in [&[key][..], &["link", key]] {
                    match draft.get(keys) {
                        Setting::Default => {}
                        paths => draft.set(keys, files_in(paths, folder))?,
                    }
                }
            }
        }
        Ok(draft)
    }

    /// Reads `file` as the text of a game file that is to be saved at `path`.
    pub fn read(file: &Path, path: &Path) -> Result<Self> {
        Self::parse(&super::read_text(file)?, path)
    }

    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            Error::invalid(format!("the game file is not valid TOML: {}", error.message()), "")
        })?;
        Ok(Self { document, path: path.into(), has_carriage_returns: text.contains("\r\n") })
    }

    /// Returns where the file is to be saved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the text of the file, with the line endings that it came with.
    pub fn text(&self) -> String {
        let text = self.document.to_string().replace("\r\n", "\n");
        if self.has_carriage_returns { text.replace('\n', "\r\n") } else { text }
    }

    /// Returns the game that the file describes, or the first mistake in it.
    pub fn game(&self) -> Result<Game> {
        Game::from_text(&self.text(), self.folder())
    }

    /// Writes the file by the rules of [`files`], and makes its folder if there is none.
    pub fn save(&self) -> Result<()> {
        files::create_folder(self.folder())?;
        Ok(files::write(&self.path, files::Kind::Other, self.text().as_bytes())?)
    }

    /// Returns the value of a key, given with the tables that hold it, or [`Setting::Default`].
    pub fn get(&self, keys: &[&str]) -> Setting {
        let item = keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key));
        item.and_then(|item| item.clone().into_value().ok()).map_or(Setting::Default, setting)
    }

    /// Sets a key, given with the tables that hold it. [`Setting::Default`] removes it, and a
    /// [`Setting::Path`] is made relative to the file.
    pub fn set(&mut self, keys: &[&str], setting: Setting) -> Result<()> {
        let (key, tables) = keys.split_last().expect("a key is given");
        let new = self.value(setting)?;
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for name in tables {
            let is_no_table = || Error::invalid(format!("{name} is not a table"), "");
            let inner = table.entry(name).or_insert(toml_edit::table());
            table = inner.as_table_like_mut().ok_or_else(is_no_table)?;
        }
        match (table.get_mut(key), new) {
            (Some(Item::Value(old)), Some(mut new)) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (_, Some(new)) => _ = table.insert(key, new.into()),
            (_, None) => self.remove(tables, key),
        }
        Ok(())
    }

    /// Sets keys of the top level, and removes those that they make wrong, as [`Game::open_with`] does.
    pub fn set_options(&mut self, options: Vec<(String, Setting)>) -> Result<()> {
        super::outdated_by(&options).iter().for_each(|key| self.remove(&[], key));
        options.into_iter().try_for_each(|(key, setting)| self.set(&[&key], setting))
    }

    /// Makes episodes begin after some frames of a script, from power-on or from the file's states.
    pub fn set_script(&mut self, script: &Script, frames: u32) -> Result<()> {
        let script = Some(script.to_string()).filter(|text| !text.is_empty());
        self.set(&["script"], script.map_or(Setting::Default, Setting::Text))?;
        let frames = Some(frames.into()).filter(|&frames| frames > 0);
        self.set(&["start_frames"], frames.map_or(Setting::Default, Setting::Whole))
    }

    /// Puts a comment of one line after the value of a key in a table.
    pub fn comment(&mut self, table: &str, key: &str, comment: &str) {
        let item = self.document.get_mut(table).and_then(|table| table.get_mut(key));
        if let Some(value) = item.and_then(Item::as_value_mut) {
            value.decor_mut().set_suffix(format!(" # {}", comment.replace(char::is_control, " ")));
        }
    }

    /// Removes a key. The lines of comment above it may be about more than that key, and so go to
    /// the next key, or failing that to the end of the file.
    fn remove(&mut self, tables: &[&str], key: &str) {
        let root = self.document.as_item_mut();
        let table = tables.iter().try_fold(root, |item, name| item.get_mut(name));
        let Some(table) = table.and_then(Item::as_table_like_mut) else { return };
        let above = |key: &toml_edit::Key| {
            key.leaf_decor().prefix().and_then(|text| text.as_str()).unwrap_or_default().to_owned()
        };
        let comments = table.key(key).map(above).filter(|above| above.contains('#'));
        let mut later = table.iter().skip_while(|&(name, _)| name != key).skip(1);
        let next = later.find(|(_, item)| item.is_value()).map(|(name, _)| name.to_owned());
        drop(later);
        table.remove(key);
        let Some(comments) = comments else { return };
        if let Some(mut next) = next.and_then(|name| table.key_mut(&name)) {
            let own = next.leaf_decor().prefix().and_then(|text| text.as_str()).unwrap_or_default();
            let joined = comments + own;
            next.leaf_decor_mut().set_prefix(joined);
        } else {
            let own = self.document.trailing().as_str().unwrap_or_default();
            self.document.set_trailing(comments + own);
        }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn value(&self, setting: Setting) -> Result<Option<Value>> {
        Ok(Some(match setting {
            Setting::Default | Setting::Bytes(_) => return Ok(None),
            Setting::Bool(flag) => flag.into(),
            Setting::Whole(number) => number.into(),
            Setting::Real(number) => number.into(),
            Setting::Text(text) => text.into(),
            Setting::Path(path) => self.relative(&path)?.into(),
            Setting::List(items) => {
                let items = items.into_iter().filter_map(|item| self.value(item).transpose());
                Value::Array(items.collect::<Result<_>>()?)
            }
            Setting::Table(entries) => {
                let entry = |(key, item)| Ok(self.value(item)?.map(|value| (key, value)));
                let entries = entries.into_iter().map(entry).filter_map(Result::transpose);
                Value::InlineTable(entries.collect::<Result<_>>()?)
            }
        }))
    }

    /// Returns the way from the game file to another file, as text that suits every system.
    fn relative(&self, file: &Path) -> Result<String> {
        let (file, folder) = (absolute(file), absolute(self.folder()));
        let way = pathdiff::diff_paths(&file, folder).unwrap_or(file);
        let text = way.to_str().ok_or_else(|| {
            let problem = format!("a game file cannot hold the path {}", way.display());
            Error::invalid(problem, "give the file and its folders names in Unicode")
        })?;
        Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
    }
}

/// Returns a path from the root, without symbolic links in as much of its folder as exists.
fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    path.components().fold(PathBuf::new(), |mut whole, part| {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
        if whole.is_dir() { whole.canonicalize().unwrap_or(whole) } else { whole }
    })
}

/// Turns each text that names a file in `folder` into that file's path.
fn files_in(setting: Setting, folder: &Path) -> Setting {
    match setting {
        Setting::Text(name) if folder.join(&name).is_file() => Setting::Path(folder.join(name)),
        Setting::List(all) => {
            Setting::List(all.into_iter().map(|one| files_in(one, folder)).collect())
        }
        other => other,
    }
}

fn setting(value: Value) -> Setting {
    match value {
        Value::String(text) => Setting::Text(text.into_value()),
        Value::Integer(number) => Setting::Whole(number.into_value()),
        Value::Float(number) => Setting::Real(number.into_value()),
        Value::Boolean(flag) => Setting::Bool(flag.into_value()),
        Value::Datetime(date) => Setting::Text(date.into_value().to_string()),
        Value::Array(items) => Setting::List(items.into_iter().map(setting).collect()),
        Value::InlineTable(table) => {
            Setting::Table(table.into_iter().map(|(key, value)| (key, setting(value))).collect())
        }
    }
}
