//! The parts of a game file that name bytes of memory: variables, hooks, lists and expressions.

use std::sync::Arc;

use swarmboy::layer::AddressSpace;
use swarmboy::{Address, Addresses, Expression, Names, Register, Symbols, Variable, Watchpoint};

use super::keys::KEYS;
use super::value::{Kind, Setting, Table, Value};
use crate::env::Memory;
use crate::{Error, Game, Result};

type MakeTyped = fn(Variable) -> Variable;
const TYPES: [(&str, MakeTyped); 5] = [
    ("unsigned", |variable| variable),
    ("signed", Variable::signed),
    ("bcd", Variable::bcd),
    ("digits", Variable::digits),
    ("bit_count", Variable::bit_count),
];

/// The names that a game file has defined.
pub struct Scope {
    pub symbols: Arc<Symbols>,
    pub names: Names,
    pub variables: Vec<(String, Variable)>,
}

/// Reads the game's variables and hooks, and returns their names.
pub fn read_names(table: &Table, game: &mut Game) -> Result<Scope> {
    let entries = |key| {
        Ok::<_, Error>(Vec::from_iter(
            table.get(key).map(Value::table).transpose()?.into_iter().flat_map(Table::values),
        ))
    };
    let scope = Scope::new(game);
    for value in entries("variables")? {
        let (name, variable) =
            (name(value, "variables")?, scope.variable_in(value, game.address_space())?);
        game.variables.push((name, variable));
    }
    let mut scope = Scope::new(game);
    for value in entries("hooks")? {
        let (name, (hook, warning)) = (name(value, "hooks")?, scope.hook(value.clone())?);
        hook.check(&game.cartridge, game.model).map_err(|error| value.blame(error))?;
        game.warnings.extend(warning.map(|warning| value.warn(&warning)));
        scope.names = scope.names.hook(&name);
        game.hooks.push((name, hook));
    }
    Ok(scope)
}

/// Returns the key of an entry of the table called `table`. Fails unless an expression could name it.
pub fn name(value: &Value, table: &str) -> Result<String> {
    let name = &value.key;
    // In TOML, every key below a table's heading is in that table.
    let is_an_entry =
        matches!(value.kind, Kind::Table(_)) || (table, &**name) == ("reward", "reward");
    if KEYS.contains(&&**name) && !is_an_entry {
        let problem =
            format!("{name} is a key of the game file, but here it is an entry of [{table}]");
        return Err(value.blame(Error::invalid(
            problem,
            "move it above the file's first [table], or give the entry another name",
        )));
    }
    let is_word = name.starts_with(|first: char| first.is_alphabetic())
        && name.chars().all(|next| next.is_alphanumeric() || next == '_');
    match is_word && !["and", "or", "not"].contains(&&**name) {
        true => Ok(name.clone()),
        false => Err(value.blame(Error::invalid(
            format!("{name:?} cannot be a name"),
            "start with a letter, and go on with letters, digits and _",
        ))),
    }
}

impl Scope {
    pub fn new(game: &Game) -> Self {
        let names = Names::new().symbols(game.symbols.clone());
        let names = game
            .variables
            .iter()
            .fold(names, |names, (name, variable)| names.variable(name, *variable));
        Self { symbols: game.symbols.clone(), names, variables: game.variables.clone() }
    }

    /// Reads an expression of a reward, an end or a wait, and checks it against the game's banks.
    pub fn rule(&self, value: &Value, space: AddressSpace) -> Result<Expression> {
        let expression = self.expression(value)?;
        expression
            .compile(space, Some(&mut Memory::default()))
            .map_err(|error| value.blame(error))?;
        Ok(expression)
    }

    pub fn expression(&self, value: &Value) -> Result<Expression> {
        let text = match &value.kind {
            Kind::Single(Setting::Text(text)) => text.clone(),
            Kind::Single(Setting::Whole(number)) => return Ok((*number).into()),
            Kind::Single(Setting::Bool(flag)) => return Ok(i64::from(*flag).into()),
            Kind::Single(Setting::Real(number)) if number.is_finite() => format!("{number:?}"),
            _ => return Err(value.is_not("an expression between quotes")),
        };
        Expression::parse(&text, &self.names).map_err(|error| value.blame(error))
    }

    fn address(&self, value: &Value) -> Result<Address> {
        match &value.kind {
            Kind::Single(Setting::Whole(address @ 0..=0xFFFF)) => Ok((*address as u16).into()),
            Kind::Single(Setting::Text(text)) => Ok(self.symbols.find(text)?),
            _ => Err(value.is_not("an address such as \"C0A0\", \"01:A000\" or a symbol")),
        }
    }

    /// Like [`Self::variable`], and checks the variable against the game's banks.
    pub fn variable_in(&self, value: &Value, space: AddressSpace) -> Result<Variable> {
        let variable = self.variable(value)?;
        Expression::from(variable).compile(space, None).map_err(|error| value.blame(error))?;
        Ok(variable)
    }

    /// Reads a variable, which is an address or a table.
    fn variable(&self, value: &Value) -> Result<Variable> {
        let Kind::Table(table) = &value.kind else {
            return self.address(value).map(Variable::from).map_err(|error| value.blame(error));
        };
        table.check_keys("key of a variable", &["address", "type", "bytes", "order", "bit"])?;
        let mut variable = Variable::from(required(value, "address", |value| self.address(value))?);
        if let Some(bytes) = table.read("bytes", |value| value.count(1..=0x1_0000))? {
            variable = variable.bytes(bytes);
        }
        if table
            .read("order", |value| value.choice("order", &[("little", false), ("big", true)]))?
            == Some(true)
        {
            variable = variable.big_endian();
        }
        let typed = table
            .read("type", |value| value.choice("type", &TYPES))?
            .map_or(variable, |apply| apply(variable));
        match table.read("bit", |value| value.count(0..=63))? {
            Some(bit) if typed == variable => Ok(variable.bit(bit as u8)),
            Some(_) => Err(value.blame(Error::invalid(
                format!("{} has both a bit and a type", value.key),
                "remove one of them",
            ))),
            None => Ok(typed),
        }
    }

    /// Reads a hook, which is an address or a table, and returns it with a warning if it deserves one.
    pub fn hook(&self, value: Value) -> Result<(Watchpoint, Option<String>)> {
        let warn = |hook: &Watchpoint| {
            hook.warning().map(|warning| {
            format!("{warning}; set `on` to \"read\" or \"write\" to watch data, or to \"run\" if code is meant")
        })
        };
        let Kind::Table(table) = &value.kind else {
            let hook = Watchpoint::at(self.address(&value).map_err(|error| value.blame(error))?);
            return Ok((hook.clone(), warn(&hook)));
        };
        table.check_keys(
            "key of a hook",
            &["address", "on", "bytes", "when", "capture", "keep", "set", "returns"],
        )?;
        let variable = table.get("address").and_then(|name| self.variable_named(name)?.memory());
        let (first, own_len) = match variable {
            Some(variable) => variable,
            None => (required(&value, "address", |value| self.address(value))?, 1),
        };
        let len = table
            .read("bytes", |value| value.count(1..=0x1_0000))?
            .map_or(own_len, |len| len as usize);
        let on = table.read("on", |value| {
            value.choice("kind of hook", &[("run", 'x'), ("read", 'r'), ("write", 'w')])
        })?;
        let mut hook = match (on, table.get("bytes")) {
            (Some('r'), _) => Watchpoint::on_read(first, len),
            (Some('w'), _) => Watchpoint::on_write(first, len),
            (_, Some(bytes)) if len > 1 => {
                return Err(bytes.is_not("1 unless the hook is on \"read\" or \"write\""));
            }
            _ => Watchpoint::at(first),
        };
        if let Some(condition) = table.read("when", |value| self.expression(value))? {
            hook = hook.when(condition);
        }
        hook = hook.capture(
            table.read("capture", |value| self.addresses(value.clone()))?.unwrap_or_default(),
        );
        hook = hook.keep(table.read("keep", |value| value.count(1..=0x1_0000))?.unwrap_or(0));
        for value in
            table.get("set").map(Value::table).transpose()?.into_iter().flat_map(Table::values)
        {
            let target = self.names.get(&value.key).map_or_else(|| self.target(&value.key), Ok);
            hook = hook.set(target.map_err(|error| value.blame(error))?, self.expression(value)?);
        }
        if table.read("returns", Value::flag)? == Some(true) {
            hook = hook.returning();
        }
        let warning = warn(&hook).filter(|_| on.is_none());
        Ok((hook, warning))
    }

    /// Returns the byte at an address that is written as text, or suggests the name that was meant.
    fn target(&self, text: &str) -> Result<Variable> {
        self.symbols.find(text).map(Variable::from).map_err(|error| match error {
            swarmboy::Error::NoSuchSymbol { .. } => {
                Error::unknown("variable, symbol or register", text, self.names.nearest(text))
            }
            error => error.into(),
        })
    }

    fn variable_named(&self, value: &Value) -> Option<Variable> {
        let name = value.text().ok()?.trim();
        self.variables.iter().find(|(known, _)| known == name).map(|&(_, variable)| variable)
    }

    /// Reads a list of bytes, whose items are names, addresses, or tables of an address and a length.
    pub fn addresses(&self, value: Value) -> Result<Addresses> {
        let mut list = Addresses::new();
        value.each(|item| {
            let (earlier, name) =
                (std::mem::take(&mut list), item.text().unwrap_or_default().trim());
            list = match (&item.kind, name) {
                (Kind::Table(table), _) => {
                    table.check_keys("key of a range", &["address", "bytes"])?;
                    let len = table.read("bytes", |value| value.count(0..=0x1_0000))?.unwrap_or(1);
                    earlier.range(
                        required(item, "address", |value| self.address(value))?,
                        len as usize,
                    )
                }
                (_, "LOCKED_UP") => earlier.register(Register::LockedUp),
                (_, "PC_BANK") => earlier.register(Register::PcBank),
                (Kind::Single(Setting::Text(_)), _) => {
                    earlier.variable(self.names.get(name).map_or_else(|| self.target(name), Ok)?)
                }
                _ => earlier.byte(self.address(item)?),
            };
            Ok(())
        })?;
        Ok(list)
    }

    /// Like [`Self::addresses`], and checks the list against the game's banks.
    pub fn addresses_in(&self, value: &Value, space: AddressSpace) -> Result<Addresses> {
        let list = self.addresses(value.clone())?;
        if list.len() > 1 << 20 {
            return Err(value.is_not("a list of at most 1 MiB"));
        }
        list.locate(space)?;
        Ok(list)
    }
}

/// Returns the shortest table that [`Scope::variable`] reads as this variable.
pub fn variable_setting(variable: Variable) -> Setting {
    let (form, text) = (variable.form(), |text: &str| Setting::Text(text.into()));
    let kind = TYPES[1..].iter().find(|(_, typed)| typed(variable) == variable);
    let keys = [
        ("address", variable.memory().map(|(first, _)| text(&first.to_string()))),
        ("type", kind.map(|(name, _)| text(name))),
        ("bytes", (form.bytes > 1).then_some(Setting::Whole(form.bytes.into()))),
        ("order", (form.is_big_endian && form.bytes > 1).then(|| text("big"))),
        ("bit", (variable.bit(form.bit) == variable).then_some(Setting::Whole(form.bit.into()))),
    ];
    Setting::Table(keys.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

/// Converts a key that the table `entry` must have.
fn required<T>(entry: &Value, key: &str, convert: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
    let missing = || entry.blame(Error::invalid(format!("{} has no {key}", entry.key), ""));
    entry.table()?.read(key, convert)?.ok_or_else(missing)
}
