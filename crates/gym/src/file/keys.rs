//! The keys at the top level of a game file.

use std::path::PathBuf;

use swarmboy::{
    Battery, Buttons, Cartridge, Model, Observation, Sha256, State, Symbols, TileGrid, Wait,
};

use super::memory::{self, Scope};
use super::value::{Kind, Setting, Table, Value};
use crate::{Error, Game, Part, Result, catalogue};

const FORMAT: u32 = 1;
pub const KEYS: &[&str] = &[
    "format",
    "rom",
    "rom_sha256",
    "patches",
    "cheats",
    "model",
    "boot_rom",
    "battery",
    "initial_ram",
    "symbols",
    "states",
    "script",
    "start_frames",
    "idle_frames",
    "vary_div",
    "actions",
    "frames_per_step",
    "hold",
    "sticky_actions",
    "wait_while",
    "wait_tap",
    "max_wait_frames",
    "wait_across_steps",
    "variables",
    "hooks",
    "reward",
    "terminated",
    "truncated",
    "max_episode_steps",
    "visit_capacity",
    "observation",
    "observed_variables",
    "tile_grid",
    "ram",
    "frame_stack",
    "pool_frames",
    "link",
];
const ANY_COUNT: std::ops::RangeInclusive<u32> = 0..=u32::MAX;

pub fn game(table: Table) -> Result<Game> {
    table.read("format", |value| match value.count(1..=u32::MAX)? {
        ..=FORMAT => Ok(()),
        format => Err(Error::invalid(
            format!("the file has format {format}, and this release reads up to {FORMAT}"),
            "use a later release",
        )),
    })?;
    table.check_keys("key", KEYS)?;
    let mut game = read_files(&table)?;
    read_start(&table, &mut game)?;
    read_actions(&table, &mut game)?;
    let scope = memory::read_names(&table, &mut game)?;
    read_rules(&table, &scope, &mut game)?;
    read_observation(&table, &scope, &mut game)?;
    table.read("link", |link| super::link::read(&table, link, &mut game))?;
    Ok(game)
}

/// Reads the keys that name files, and returns a game that has those and the defaults.
fn read_files(table: &Table) -> Result<Game> {
    let mut files = Vec::new();
    let cartridge = table.read("rom", |value| rom(value, &mut files))?;
    let missing = || {
        Error::invalid(
            "the game has no rom",
            "name its ROM, as in rom = \"game.gb\", above any [table]",
        )
    };
    let mut game = Game::new(cartridge.ok_or_else(missing)?);
    table.read("rom_sha256", |value| {
        check_hash(value.text()?.trim(), &game.cartridge, files.first())
    })?;
    table.read("patches", |value| {
        value.each(|patch| {
            game.cartridge = match patch.path()? {
                Some(path) => game.cartridge.with_patch_file(files.push_mut(path))?,
                None => game.cartridge.with_patch(patch.bytes())?,
            };
            Ok(())
        })
    })?;
    table.read("cheats", |value| {
        value.each(|code| {
            game.cartridge = game.cartridge.with_cheat(code.text()?)?;
            Ok(())
        })
    })?;
    game.model = game.cartridge.usual_model();
    let open_boot_rom = |path: PathBuf| swarmboy::files::read(&path, 1 << 16);
    game.boot_rom = table.read("boot_rom", |value| {
        file(value, &mut files, open_boot_rom, |bytes| Ok(bytes.into()))
    })?;
    game.battery = table.read("battery", |value| {
        file(value, &mut files, Battery::open, |bytes| Ok(Battery::from_bytes(bytes)))
    })?;
    let symbols = table.read("symbols", |value| {
        file(value, &mut files, Symbols::open, |bytes| Symbols::from_bytes(bytes))
    })?;
    game.symbols = symbols.unwrap_or_default().into();
    let state =
        |value: &Value| file(value, &mut files, State::open, |bytes| State::from_bytes(bytes));
    game.states =
        table.read("states", |value| some(value, value.each(state)?))?.unwrap_or_default();
    let models = [Model::Dmg, Model::Cgb].map(|model| (model.name(), model));
    game.set_model(table.read("model", |value| value.choice("model", &models))?);

    let bytes = |bytes: &[u8]| Setting::Bytes(bytes.into());
    for (key, setting) in table.settings() {
        let embedded = match &*key {
            "rom" => bytes(game.cartridge.rom()),
            // The embedded ROM has been patched.
            "rom_sha256" | "patches" => continue,
            "cheats" => {
                Setting::List(game.cartridge.ram_cheats().into_iter().map(Setting::Text).collect())
            }
            "boot_rom" => bytes(game.boot_rom.as_deref().unwrap_or_default()),
            "battery" => bytes(game.battery.as_ref().map_or(&[], Battery::as_bytes)),
            "symbols" => bytes(game.symbols.to_string().as_bytes()),
            "states" => {
                Setting::List(game.states.iter().map(|state| bytes(state.as_bytes())).collect())
            }
            _ => setting,
        };
        game.settings.push((key, embedded));
    }
    Ok(Game { files, ..game })
}

/// Opens a ROM: a file, or failing that a game of the catalogue or a built-in ROM.
fn rom(value: &Value, files: &mut Vec<PathBuf>) -> Result<Cartridge> {
    let name = value
        .text()
        .ok()
        .filter(|_| !value.path().is_ok_and(|path| path.is_some_and(|path| path.is_file())));
    if let Some(entry) = name.and_then(|name| catalogue::find(name).ok()) {
        return Ok(Cartridge::open(files.push_mut(entry.fetch()?))?);
    }
    let built_in = name
        .filter(|name| !std::path::Path::new(name).exists())
        .and_then(|name| Cartridge::find(name).ok());
    built_in.map_or_else(
        || file(value, files, Cartridge::find, |bytes| Cartridge::from_bytes(bytes)),
        Ok,
    )
}

/// Opens the file that a value names and adds it to `files`, or parses the bytes that it holds.
fn file<T>(
    value: &Value,
    files: &mut Vec<PathBuf>,
    open: fn(PathBuf) -> swarmboy::Result<T>,
    parse: fn(&[u8]) -> swarmboy::Result<T>,
) -> Result<T> {
    Ok(match value.path()? {
        Some(path) => open(files.push_mut(path).clone())?,
        None => parse(value.bytes())?,
    })
}

/// Fails unless `wanted` is the hash of the ROM as it runs, or of the file that it came from.
fn check_hash(wanted: &str, cartridge: &Cartridge, file: Option<&PathBuf>) -> Result<()> {
    let is_wanted = |hash: Sha256| hash.to_string().eq_ignore_ascii_case(wanted);
    let of_file = || file.and_then(|path| std::fs::read(path).ok()).map(|bytes| Sha256::of(&bytes));
    match is_wanted(cartridge.sha256()) || of_file().is_some_and(is_wanted) {
        true => Ok(()),
        false => Err(Error::invalid(
            format!(
                "this is another ROM than the game file is for: its SHA-256 is {}",
                cartridge.sha256()
            ),
            "give the version of the game that the file was written for, or remove rom_sha256",
        )),
    }
}

fn read_start(table: &Table, game: &mut Game) -> Result<()> {
    game.script = table.read("script", |value| Ok(value.text()?.parse()?))?.unwrap_or_default();
    let start_frames = table.read("start_frames", |value| value.count(0..=*Game::FRAMES.end()))?;
    game.start_frames = start_frames.unwrap_or(game.script.frames());
    if let Some(script) = table.get("script") {
        if game.start_frames > *Game::FRAMES.end() {
            return Err(script.is_not("at most 1,000,000 frames long"));
        } else if game.start_frames < game.script.frames() {
            game.warnings.push(
                script.warn(
                    "the script goes on after start_frames, and the rest of it is not played",
                ),
            );
        }
    }
    set(&mut game.initial_ram, table.read("initial_ram", |value| Ok(value.text()?.parse()?))?);
    set(&mut game.idle_frames, table.read("idle_frames", |value| value.count(ANY_COUNT))?);
    set(&mut game.vary_div, table.read("vary_div", Value::flag)?);
    Ok(())
}

fn read_actions(table: &Table, game: &mut Game) -> Result<()> {
    let actions = |value: &Value| match &value.kind {
        Kind::List(list) if Game::ACTIONS.contains(&(list.len() as u32)) => value.each(action),
        _ => Err(value.is_not("a list of 1 to 4,096 actions")),
    };
    set(&mut game.actions, table.read("actions", actions)?);
    set(
        &mut game.frames_per_step,
        table.read("frames_per_step", |value| value.count(Game::FRAMES))?,
    );
    // By default the buttons come up within the step, so that the game sees the next press.
    game.hold = game.hold.min(game.frames_per_step.div_ceil(2));
    set(&mut game.hold, table.read("hold", |value| value.count(ANY_COUNT))?);
    if game.frames_per_step == 1 && table.get("hold").is_none() {
        let warning = "a step of one frame cannot release its buttons, so the game misses a second press; set hold = 1 if that is meant";
        game.warnings.extend(table.get("frames_per_step").map(|value| value.warn(warning)));
    }
    let chance = |value: &Value| match value.kind {
        Kind::Single(Setting::Whole(chance @ 0..=1)) => Ok(chance as f64),
        Kind::Single(Setting::Real(chance @ 0.0..=1.0)) => Ok(chance),
        _ => Err(value.is_not("a chance from 0 to 1")),
    };
    set(&mut game.sticky_actions, table.read("sticky_actions", chance)?);
    Ok(())
}

/// Reads an action: presses with spaces between them, a set of buttons as its bits, or a list of those.
fn action(value: &Value) -> Result<Vec<Buttons>> {
    let presses = value
        .each(|press| match &press.kind {
            Kind::Single(Setting::Text(text)) => {
                let joined = Vec::from_iter(text.split('+').map(str::trim)).join("+");
                joined.split_whitespace().map(buttons).collect()
            }
            Kind::Single(Setting::Whole(bits @ 0..=255)) => {
                Ok(vec![Buttons::from_bits(*bits as u8)])
            }
            _ => Err(press.is_not("buttons such as \"a+right\"")),
        })?
        .concat();
    match Game::PRESSES.contains(&(presses.len() as u32)) {
        true => Ok(presses),
        false => Err(value.is_not("from 1 to 64 presses, where \"none\" presses nothing")),
    }
}

fn buttons(names: &str) -> Result<Buttons> {
    let known = ["none", "right", "left", "up", "down", "a", "b", "select", "start"];
    let button =
        |name: &str| name.parse::<Buttons>().map_err(|_| Error::unknown("button", name, known));
    names.split('+').try_fold(Buttons::NONE, |all, name| Ok(all | button(name)?))
}

fn read_rules(table: &Table, scope: &Scope, game: &mut Game) -> Result<()> {
    let expression = |value: &Value| scope.rule(value, game.address_space());
    let reward = table.read("reward", |value| match &value.kind {
        Kind::Table(terms) => terms
            .values()
            .map(|term| Ok((memory::name(term, "reward")?, expression(term)?)))
            .collect(),
        _ => Ok(vec![("reward".into(), expression(value)?)]),
    })?;
    let (terminated, truncated) =
        (table.read("terminated", expression)?, table.read("truncated", expression)?);
    let tap = table.read("wait_tap", |value| match action(value)?[..] {
        [buttons] => Ok(buttons),
        _ => Err(value.is_not("one press of buttons")),
    })?;
    let limit = table.read("max_wait_frames", |value| value.count(0..=100_000))?;
    let wait = table
        .read("wait_while", expression)?
        .map(|condition| Wait::new(condition).tap(tap.unwrap_or_default()));
    game.wait = wait.map(|wait| limit.into_iter().fold(wait, Wait::max_frames));
    (game.reward, game.terminated, game.truncated) =
        (reward.unwrap_or_default(), terminated, truncated);
    set(&mut game.wait_across_steps, table.read("wait_across_steps", Value::flag)?);
    game.max_episode_steps = max_episode_steps(table)?;
    set(&mut game.visit_capacity, table.read("visit_capacity", |value| value.count(Game::VISITS))?);
    Ok(())
}

pub fn max_episode_steps(table: &Table) -> Result<Option<u32>> {
    table.read("max_episode_steps", |value| value.count(1..=i32::MAX as u32))
}

fn read_observation(table: &Table, scope: &Scope, game: &mut Game) -> Result<()> {
    let parts = [
        ("half_mean", Part::Screen(Observation::HalfMean)),
        ("half", Part::Screen(Observation::Half)),
        ("half_packed", Part::Screen(Observation::HalfPacked)),
        ("full", Part::Screen(Observation::Full)),
        ("full_rgb", Part::Screen(Observation::FullRgb)),
        ("half_mean_rgb", Part::Screen(Observation::HalfMeanRgb)),
        ("screen", Part::Screen(Observation::default())),
        ("tiles", Part::Tiles),
        ("variables", Part::Variables),
        ("ram", Part::Ram),
        ("sound", Part::Sound),
        ("none", Part::Ram),
    ];
    game.ram = table
        .read("ram", |value| scope.addresses_in(value, game.address_space()))?
        .unwrap_or_default();
    let observed = table.read("observation", |value| {
        let observed = some(value, value.each(|part| part.choice("observation", &parts))?)?;
        let is_like = |left: &Part, right: &Part| {
            std::mem::discriminant(left) == std::mem::discriminant(right)
        };
        if observed
            .iter()
            .enumerate()
            .any(|(index, part)| observed[..index].iter().any(|earlier| is_like(earlier, part)))
        {
            return Err(value.is_not("a list with at most one screen, and nothing twice"));
        }
        game.observes_table = matches!(value.kind, Kind::List(_));
        let is_none = value.text().is_ok_and(|name| name.trim().eq_ignore_ascii_case("none"));
        for (part, key, is_empty) in [
            (Part::Ram, "ram", game.ram.is_empty() && !is_none),
            (Part::Variables, "variables", game.variables.is_empty()),
        ] {
            if is_empty && observed.contains(&part) {
                return Err(Error::invalid(
                    format!("the observation shows {key}, and the game lists none"),
                    format!("add the key {key}"),
                ));
            }
        }
        Ok(observed)
    })?;
    set(&mut game.observed, observed);
    let known = Vec::from_iter(game.variables.iter().map(|(name, _)| (name.as_str(), name)));
    let variable = |value: &Value| value.choice("variable", &known).cloned();
    game.observed_variables =
        table.read("observed_variables", |value| some(value, value.each(variable)?))?;
    set(&mut game.tile_grid, table.read("tile_grid", tile_grid)?);
    let frame_stack = |value: &Value| match value.count(Game::FRAME_STACK)? {
        2.. if game.swarm_observation() == Observation::None => {
            Err(value.is_not("1 unless the observation has a screen or tiles"))
        }
        count => Ok(count),
    };
    game.frame_stack = table.read("frame_stack", frame_stack)?.unwrap_or(1);
    set(&mut game.pool_frames, table.read("pool_frames", Value::flag)?);
    Ok(())
}

fn tile_grid(value: &Value) -> Result<TileGrid> {
    let table = value.table()?;
    table.check_keys(
        "key of a tile grid",
        &["x", "y", "width", "height", "follow_scroll", "sprites", "prefer_window", "attributes"],
    )?;
    let tiles = |key, default| {
        Ok::<_, Error>(table.read(key, |value| value.count(0..=255))?.unwrap_or(default) as u8)
    };
    let flag = |key, default| Ok::<_, Error>(table.read(key, Value::flag)?.unwrap_or(default));
    Ok(TileGrid::new(tiles("x", 0)?, tiles("y", 0)?, tiles("width", 20)?, tiles("height", 18)?)?
        .follow_scroll(flag("follow_scroll", true)?)
        .sprites(flag("sprites", true)?)
        .prefer_window(flag("prefer_window", false)?)
        .attributes(flag("attributes", false)?))
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}

/// Returns the items of a list, and fails if there are none.
fn some<T>(list: &Value, items: Vec<T>) -> Result<Vec<T>> {
    if items.is_empty() { Err(list.is_not("a list of at least one")) } else { Ok(items) }
}
