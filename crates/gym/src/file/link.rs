//! The `[link]` table of a game file, which describes the second player.

use super::keys;
use super::value::{Kind, Setting, Table, Value};
use crate::{Error, Game, Result};

/// The keys that belong to one ROM, and so do not pass to a second player with another.
const OF_ROM: [&str; 7] =
    ["rom", "rom_sha256", "patches", "cheats", "symbols", "battery", "states"];

/// Reads the second player's game, which is the file's with the keys of `link` in place of its own.
pub fn read(file: &Table, link: &Value, first: &mut Game) -> Result<()> {
    let own = match &link.kind {
        Kind::Single(Setting::Bool(false)) => return Ok(()),
        Kind::Single(Setting::Bool(true)) => &Table::default(),
        Kind::Table(own) => own,
        _ => return Err(link.is_not("true, or a table of the second player's own keys")),
    };
    if let Some(nested) = own.get("link") {
        return Err(nested.blame(Error::invalid("a link joins two players, and no more", "")));
    }
    let (mut table, has_own_rom) = (file.clone(), own.get("rom").is_some());
    table.0.retain(|value| value.key != "link" && !(has_own_rom && OF_ROM.contains(&&*value.key)));
    own.0.iter().for_each(|value| table.set(value.clone(), super::MERGED.contains(&&*value.key)));
    let mut second = keys::game(table)?;
    if own.get("model").is_none() {
        second.model = first.model;
    }

    // The stored settings hold each file's bytes, and patches are part of the ROM's.
    let is_stored = |key: &str| OF_ROM.contains(&key) || own.get(key).is_some();
    let stored = second.settings.iter().filter(|(key, _)| is_stored(key)).cloned();
    let cleared = own.0.iter().filter(|value| own.get(&value.key).is_none());
    let stored = stored.chain(cleared.map(|value| (value.key.clone(), Setting::Default)));
    first.settings.retain(|(key, _)| key != "link");
    first.settings.push(("link".into(), Setting::Table(stored.collect())));

    second.warnings.retain(|warning| !first.warnings.contains(warning));
    first.warnings.append(&mut second.warnings);
    first.files.extend(second.files.clone());
    first.link = Some(second.into());
    first.check_link()
}
