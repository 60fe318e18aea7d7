//! Reading game files. docs/game-files.md describes them.

mod draft;
mod keys;
mod link;
mod memory;
mod retro;
mod value;

use std::path::Path;

use swarmboy::{Addresses, Cartridge, Expression, Variable, Watchpoint};

pub use self::draft::Draft;
use self::memory::Scope;
pub use self::value::Setting;
use self::value::{Kind, Table, Value};
use crate::{Error, Game, Result, catalogue};

const MAX_BYTES: usize = 1 << 20;
/// The name, the id and the game file of each built-in game.
const BUILT_IN: [(&str, &str, &str); 2] = [
    ("Demo", "swarmboy/Demo-v0", include_str!("../../games/Demo.toml")),
    ("Duel", "swarmboy/Duel-v0", include_str!("../../games/Duel.toml")),
];
/// The keys whose entries an option adds to those of the file, instead of replacing them all.
const MERGED: [&str; 3] = ["variables", "hooks", "link"];

pub fn is_game(name: &Path) -> bool {
    let is_known =
        |name: &str| BUILT_IN.iter().any(|&(_, id, _)| id == name) || catalogue::find(name).is_ok();
    is_toml(name) || (!name.is_file() && name.to_str().is_some_and(is_known))
}

pub fn open(name: Option<&Path>, options: Vec<(String, Setting)>) -> Result<Game> {
    let (mut table, title) = match name {
        Some(name) => read(name)?,
        None => (Table::default(), None),
    };
    let outdated = outdated_by(&options);
    let is_kept = |value: &Value| !outdated.contains(&&*value.key);
    table.0.retain(is_kept);
    for value in table.0.iter_mut().filter(|value| value.key == "link") {
        if let Kind::Table(link) = &mut value.kind {
            link.0.retain(|value| is_kept(value) || !outdated.contains(&"script"));
        }
    }
    // A file that releases its buttons goes on doing so in a shorter step.
    let frames =
        |key| table.read(key, |value| value.count(0..=u32::MAX)).ok().flatten().map(i64::from);
    if let Some(hold) =
        frames("hold").filter(|&hold| hold < frames("frames_per_step").unwrap_or(24))
        && options.iter().any(|(key, setting)| {
            key == "frames_per_step" && matches!(setting, &Setting::Whole(frames) if frames <= hold)
        })
    {
        table.0.retain(|value| value.key != "hold");
    }
    for (key, setting) in options {
        // A link with no keys of its own keeps those of the file's.
        let is_plain_link = key == "link" && setting == Setting::Bool(true);
        let value = Value::of_option(
            &key,
            if is_plain_link { Setting::Table(Vec::new()) } else { setting },
        );
        table.set(value, MERGED.contains(&&*key));
    }
    let mut game = keys::game(table)?;
    game.name = title.unwrap_or(game.name);
    game.files.extend(name.filter(|name| is_toml(name)).map(Into::into));
    Ok(game)
}

/// Returns the keys of a file that some options make wrong. Its script leads on from its own start,
/// and would be wrong from any other.
fn outdated_by(options: &[(String, Setting)]) -> &'static [&'static str] {
    if options.iter().any(|(key, setting)| key == "states" && *setting != Setting::Default) {
        &["script", "start_frames"]
    } else if options.iter().any(|(key, _)| key == "script") {
        &["start_frames"]
    } else {
        &[]
    }
}

pub fn from_text(text: &str, folder: &Path) -> Result<Game> {
    keys::game(Table::parse(text, "the game file", folder)?)
}

pub fn max_episode_steps(text: &str) -> Option<u32> {
    keys::max_episode_steps(&Table::parse(text, "", Path::new("")).ok()?).ok()?
}

/// What a name that a user has given stands for.
enum Named<'a> {
    /// The text of a game file, with what errors call it and the folder that its paths start from.
    Text {
        text: String,
        shown: String,
        folder: &'a Path,
    },
    Rom,
}

/// Returns the keys of the game that a user has named, with the game's name.
fn read(name: &Path) -> Result<(Table, Option<String>)> {
    let (named, title) = look_up(name)?;
    let mut table = Table::default();
    match named {
        Named::Text { text, shown, folder } => table = Table::parse(&text, &shown, folder)?,
        Named::Rom => {
            table.set(Value::of_option("rom", Setting::Path(name.into())).without_place(), false)
        }
    }
    Ok((table, title))
}

/// Returns what a name stands for, and the name of its game.
fn look_up(name: &Path) -> Result<(Named<'_>, Option<String>)> {
    let stem = name.file_stem().map(|stem| stem.to_string_lossy().into_owned());
    let (shown, here) = (name.display().to_string(), Path::new(""));
    let built_in = |text: &str, title: &str| {
        let named = Named::Text { text: text.into(), shown: title.into(), folder: here };
        Ok((named, Some(title.into())))
    };
    if is_toml(name) {
        let folder = name.parent().unwrap_or(here);
        return Ok((Named::Text { text: read_text(name)?, shown, folder }, stem));
    }
    let own =
        BUILT_IN.iter().find(|(title, id, _)| shown.eq_ignore_ascii_case(title) || shown == *id);
    if let Some((title, _, text)) = own.filter(|_| !name.is_file()) {
        return built_in(text, title);
    }
    match catalogue::find(&shown) {
        Ok(entry) if !name.is_file() => built_in(entry.text, entry.name),
        Err(error) if is_bare_name(name) && !name.exists() && Cartridge::find(name).is_err() => {
            Err(error)
        }
        _ => Ok((Named::Rom, stem)),
    }
}

fn read_text(path: &Path) -> Result<String> {
    let (bytes, shown) = (swarmboy::files::read(path, MAX_BYTES)?, path.display());
    if bytes.len() > MAX_BYTES {
        let problem = format!("{shown} is larger than 1 MiB, which is the limit");
        return Err(Error::invalid(problem, ""));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        Error::invalid(
            format!("{shown}, line {line}: the text is not in the UTF-8 encoding"),
            "save the file as UTF-8",
        )
    })
}

fn is_toml(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Returns whether a name has neither a folder nor an extension, and so is unlikely to mean a file.
fn is_bare_name(name: &Path) -> bool {
    name.extension().is_none() && name.components().count() == 1
}

/// The parts of a game file that a front end also reads by themselves. Each may name the variables and
/// the symbols of `game`.
#[doc(hidden)]
impl Setting {
    /// The keys at the top level of a game file.
    pub const KEYS: &[&str] = keys::KEYS;

    /// Reads the setting as a hook, and returns it with a warning if it deserves one.
    pub fn into_watchpoint(self, game: &Game) -> Result<(Watchpoint, Option<String>)> {
        Scope::new(game).hook(Value::of_option("watchpoints", self))
    }

    /// Reads the setting as a condition to wait on.
    pub fn into_condition(self, game: &Game) -> Result<Expression> {
        Scope::new(game).expression(&Value::of_option("wait_while", self))
    }

    /// Reads the setting as a variable, and checks it against the game's banks.
    pub fn into_variable(self, game: &Game) -> Result<Variable> {
        let value = Value::of_option("variable", self).without_place();
        Scope::new(game).variable_in(&value, game.address_space())
    }

    /// Returns the setting that a game file gives a variable in memory by.
    pub fn of_variable(variable: Variable) -> Self {
        memory::variable_setting(variable)
    }

    /// Reads the setting as a list of bytes.
    pub fn into_addresses(self, game: &Game) -> Result<Addresses> {
        Scope::new(game)
            .addresses_in(&Value::of_option("read", self).without_place(), game.address_space())
    }
}
