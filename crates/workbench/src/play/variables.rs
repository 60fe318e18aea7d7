//! Variables as the page gives and shows them, with the game's labels.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use swarmboy::{Address, Addresses, Symbols, Variable};
use swarmboy_gym::{Game, Setting};

use super::player::Player;
use crate::Result;

/// How many bytes the view of memory shows.
const MEMORY_BYTES: u16 = 256;

/// A variable in the form of a game file's table, such as `{"address": "C000", "type": "bcd"}`.
#[derive(Deserialize)]
pub struct Table(BTreeMap<String, Scalar>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Scalar {
    Whole(i64),
    Text(String),
}

impl Table {
    pub fn into_variable(self, game: &Game) -> Result<Variable> {
        let entries = self.0.into_iter().map(|(key, value)| match value {
            Scalar::Whole(number) => (key, Setting::Whole(number)),
            Scalar::Text(text) => (key, Setting::Text(text)),
        });
        Ok(Setting::Table(entries.collect()).into_variable(game)?)
    }
}

/// Returns a variable in the form that [`Table`] reads.
pub fn table_of(variable: Variable) -> Value {
    let Setting::Table(entries) = Setting::of_variable(variable) else { return Value::Null };
    let entries = entries.into_iter().filter_map(|(key, setting)| match setting {
        Setting::Whole(number) => Some((key, number.into())),
        Setting::Text(text) => Some((key, text.into())),
        _ => None,
    });
    Map::from_iter(entries).into()
}

/// A game's symbols, by their banks and addresses.
pub struct Labels(BTreeMap<(u16, u16), String>);

impl Labels {
    pub fn new(symbols: &Symbols) -> Self {
        Self(symbols.iter().map(|(name, address)| (place(address), name.into())).collect())
    }

    pub fn at(&self, address: Address) -> Option<&str> {
        self.0.get(&place(address)).map(String::as_str)
    }

    /// Returns an address as the nearest label before it in the same memory, such as `wScore+1`.
    pub fn near(&self, address: Address) -> Option<String> {
        let (bank, address) = place(address);
        let first = [0xFF80, 0xFE00, 0xD000, 0xC000, 0xA000, 0x8000, 0x4000, 0];
        let first = first.into_iter().find(|&first| first <= address)?;
        let (&(_, own), name) = self.0.range((bank, first)..=(bank, address)).next_back()?;
        Some(if own == address { name.clone() } else { format!("{name}+{}", address - own) })
    }
}

/// Returns a bank and an address that are the same for each way of writing one place.
fn place(address: Address) -> (u16, u16) {
    let (bank, address) = (address.bank().unwrap_or(0), address.address());
    (if matches!(address, 0x4000..0x8000 | 0xD000..0xE000) { bank.max(1) } else { bank }, address)
}

/// Returns the page's `Reading` of a variable that has a value. The value is text, since JavaScript has no
/// numbers of 64 bits.
pub fn reading(variable: Variable, value: i64, labels: &Labels) -> Value {
    let label = variable.memory().and_then(|(first, _)| labels.near(first));
    json!({ "variable": table_of(variable), "label": label, "value": value.to_string() })
}

/// Returns the page's `Variables`: the named ones, the selected one and the frozen ones.
pub fn view(player: &mut Player, labels: &Labels) -> Result<Value> {
    let watched = player.watched();
    let values = watched.iter().zip(player.values(&watched)?);
    let mut readings = values.map(|(&variable, value)| reading(variable, value, labels));
    let names = player.game.variables.iter().map(|(name, _)| name);
    let named =
        names.zip(&mut readings).map(|(name, reading)| json!({ "name": name, "reading": reading }));
    let writers = player.history.writers().map(|(address, count)| {
        json!({ "address": address.to_string(), "label": labels.near(address), "count": count })
    });
    let frozen = player.frozen.iter().map(|&(variable, value)| reading(variable, value, labels));
    Ok(json!({
        "named": Vec::from_iter(named),
        "selected": readings.next(),
        "writers": Vec::from_iter(writers),
        "frozen": Vec::from_iter(frozen),
    }))
}

/// Returns the page's `Memory`: the bytes around an address, with the names that any of them have.
pub fn memory_view(player: &mut Player, around: Address, labels: &Labels) -> Result<Value> {
    let first = around.address() / MEMORY_BYTES * MEMORY_BYTES;
    let at = |offset: u16| match around.bank() {
        Some(bank) => Address::banked(bank, first + offset),
        None => (first + offset).into(),
    };
    let bytes = player
        .with_swarm(|swarm| swarm.gather(&Addresses::new().range(at(0), MEMORY_BYTES.into())))?;
    let names = (0..MEMORY_BYTES).flat_map(|offset| {
        let is_here = move |variable: Variable| {
            variable.memory().is_some_and(|(first, _)| place(first) == place(at(offset)))
        };
        let named = player.game.variables.iter().filter(move |&&(_, variable)| is_here(variable));
        let names = named.map(|(name, _)| name.as_str()).chain(labels.at(at(offset)));
        names.map(move |name| json!({ "offset": offset, "name": name }))
    });
    Ok(
        json!({ "bank": around.bank(), "first": first, "bytes": bytes, "names": Vec::from_iter(names) }),
    )
}
