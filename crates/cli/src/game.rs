//! The game that a command is given: a ROM, a game file or a name in the catalogue.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use swarmboy::{Battery, Cartridge, InitialRam, Model, Script, State, Symbols};
use swarmboy_gym::{Draft, Game, Setting};
use swarmboy_roms::Builtin;

use crate::failure::{Failure, Result};
use crate::output::notice;
use crate::{args, help};

/// The command-line flags that set a game's opening: its model, its patches, a script of button presses, and the
/// number of frames to play before the first step.
#[derive(Clone, Default, clap::Args)]
pub struct Opening {
    /// dmg or cgb, the Game Boy Color [default: a start state's, if there is one, or cgb if the game runs only on that]
    #[arg(long, value_parser = args::parse::<Model>, help_heading = help::START)]
    pub model: Option<Model>,
    /// An IPS or BPS patch to apply to the ROM. Repeatable
    #[arg(long = "patch", value_name = "FILE", help_heading = help::START)]
    patches: Vec<PathBuf>,
    /// A Game Genie code such as 00A-17B-C49, or a GameShark code such as 010238CD. Repeatable
    #[arg(long = "cheat", value_name = "CODE", help_heading = help::START)]
    cheats: Vec<String>,
    /// Presses as frame:button:frames-held, such as "300:start:8 420:a:8"
    #[arg(long, value_parser = args::parse::<Script>, help_heading = help::START)]
    script: Option<Script>,
    /// Frames to play before the first step [default: up to the script's last release]
    #[arg(long, value_name = "N", help_heading = help::START)]
    start_frames: Option<u32>,
}

/// What a command's flags say of its game. Each takes the place of a game file's key.
#[derive(Clone, Default)]
pub struct Overrides<'a> {
    pub state: Option<&'a Path>,
    pub battery: Option<&'a Path>,
    pub initial_ram: Option<InitialRam>,
    pub symbols: Option<&'a Path>,
    pub opening: Opening,
    pub frames_per_step: Option<u32>,
    pub hold: Option<u32>,
}

/// Opens a game file, a game of the catalogue, a ROM file or a built-in ROM, and prints its warnings
/// to stderr. A ROM gives a game with no rules.
pub fn open_with_warnings(name: &Path, flags: Overrides) -> Result<Game> {
    let game = match Game::is_named_by(name) {
        true => Game::open_with(Some(name), flags.into_options())?,
        false => flags.into_game(name)?,
    };
    let of_cartridge = game.cartridge.warnings().iter().map(ToString::to_string);
    for warning in of_cartridge.chain(game.warnings.iter().cloned()) {
        notice(format_args!("warning: {warning}"));
    }
    Ok(game)
}

/// Like [`open_linked`], for a command that runs no link cable.
pub fn open(name: &Path, flags: Overrides) -> Result<Game> {
    let game = open_linked(name, None, flags)?;
    game.check_unlinked("be used by this command")?;
    Ok(game)
}

/// Like [`open_with_warnings`], and links the game to a `second` if one is named. A ROM as the second plays by the
/// first's game file, if there is one. This says if the game could have run in colour.
pub fn open_linked(name: &Path, second: Option<&Path>, flags: Overrides) -> Result<Game> {
    let is_left_open = flags.opening.model.is_none();
    let (frames_per_step, hold, has_state) =
        (flags.frames_per_step, flags.hold, flags.state.is_some());
    let mut game = open_with_warnings(name, flags)?;
    if let Some(second) = second {
        // The flags that describe a start are the first player's, but a script cannot lead on from a state.
        let script = has_state.then(Script::default);
        let opening = Opening { model: Some(game.model), script, ..Opening::default() };
        let shared = Overrides { opening, frames_per_step, hold, ..Overrides::default() };
        let second = match Game::is_named_by(name) && !Game::is_named_by(second) {
            true => {
                let link = ("link".into(), Setting::Table(vec![("rom".into(), named_rom(second))]));
                let options = [shared.into_options(), vec![link]].concat();
                *Game::open_with(Some(name), options)?.link.expect("it has been given one")
            }
            false => open_with_warnings(second, shared)?,
        };
        second.check_unlinked("be the second player of another")?;
        game.files.extend(second.files.clone());
        game.link = Some(second.into());
    }
    let is_chosen =
        !game.states.is_empty() || game.settings().iter().any(|(key, _)| key == "model");
    if is_left_open && !is_chosen && game.model == Model::Dmg && game.cartridge.has_color() {
        notice(format_args!("note: this game can also run in colour, with --model cgb"));
    }
    Ok(game)
}

/// Like [`open`], for a command that starts every machine from power-on with an empty cartridge.
pub fn open_from_power_on(name: &Path, flags: Overrides) -> Result<Game> {
    let game = open(name, flags)?;
    let others = [
        ("states", !game.states.is_empty()),
        ("battery", game.battery.is_some()),
        ("initial_ram", game.initial_ram != InitialRam::default()),
        ("boot_rom", game.boot_rom.is_some()),
    ];
    match others.into_iter().find(|&(_, is_set)| is_set) {
        Some((key, _)) => Err(Failure::usage(
            format!(
                "{} has the key {key}, and this command starts only from a plain power-on, with zeros in all RAM",
                name.display()
            ),
            "give the game's ROM, with --script",
        )),
        None => Ok(game),
    }
}

/// Begins a game file that is to be saved at `path`, from the game that a user has named and the
/// flags. Prints the game's warnings, as [`open`] does.
pub fn draft(name: &Path, flags: Overrides, path: &Path) -> Result<Draft> {
    open(name, flags.clone())?;
    let mut draft = Draft::new(name, path)?;
    draft.set_options(flags.into_options())?;
    Ok(draft)
}

/// Returns a name for the files that are made from a game.
pub fn stem(name: &Path) -> String {
    name.file_stem().unwrap_or("game".as_ref()).to_string_lossy().into()
}

impl Overrides<'_> {
    pub fn into_options(self) -> Vec<(String, Setting)> {
        let path = |path: Option<&Path>| path.map(|path| Setting::Path(path.into()));
        let count = |count: Option<u32>| count.map(|count| Setting::Whole(count.into()));
        let list = |list: Vec<Setting>| (!list.is_empty()).then_some(Setting::List(list));
        let options = [
            ("patches", list(self.opening.patches.into_iter().map(Setting::Path).collect())),
            ("cheats", list(self.opening.cheats.into_iter().map(Setting::Text).collect())),
            ("model", self.opening.model.map(|model| Setting::Text(model.name().into()))),
            ("states", path(self.state)),
            ("battery", path(self.battery)),
            ("initial_ram", self.initial_ram.map(|ram| Setting::Text(ram.name().into()))),
            ("symbols", path(self.symbols)),
            ("script", self.opening.script.map(|script| Setting::Text(script.to_string()))),
            ("start_frames", count(self.opening.start_frames)),
            ("frames_per_step", count(self.frames_per_step)),
            ("hold", count(self.hold)),
        ];
        options.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
    }

    /// Returns the game of a bare ROM, to which the limits and the default hold of a game file do not apply.
    fn into_game(self, rom: &Path) -> Result<Game> {
        let Opening { patches, cheats, .. } = &self.opening;
        let patched =
            patches.iter().try_fold(cartridge(rom)?, |rom, path| rom.with_patch_file(path))?;
        let mut game =
            Game::new(cheats.iter().try_fold(patched, |rom, code| rom.with_cheat(code))?);
        game.name = stem(rom);
        game.files.push(rom.into());
        game.files.extend(patches.iter().cloned());
        game.states.extend(self.state.map(State::open).transpose()?);
        game.set_model(self.opening.model);
        game.battery = self.battery.map(Battery::open).transpose()?;
        game.initial_ram = self.initial_ram.unwrap_or_default();
        game.symbols = self.symbols.map(Symbols::open).transpose()?.unwrap_or_default().into();
        game.script = self.opening.script.unwrap_or_default();
        let (all, played) = (game.script.frames(), self.opening.start_frames);
        game.start_frames = played.unwrap_or(all);
        if let Some(played) = played.filter(|&played| played < all) {
            game.warnings
                .push(format!("the script has {all} frames, and only {played} are played"));
        }
        game.frames_per_step = self.frames_per_step.unwrap_or(game.frames_per_step);
        game.hold = self.hold.unwrap_or(game.hold);
        Ok(game)
    }
}

/// Returns the setting for a ROM's file, or failing that for a built-in name.
fn named_rom(rom: &Path) -> Setting {
    if rom.is_file() {
        Setting::Path(rom.into())
    } else {
        Setting::Text(rom.to_string_lossy().into())
    }
}

fn cartridge(rom: &Path) -> Result<Cartridge> {
    Cartridge::find(rom).map_err(|error| match error {
        swarmboy::Error::Read { cause, .. } if cause.kind() == ErrorKind::NotFound => {
            let names = Vec::from_iter(Builtin::ALL.iter().map(|builtin| builtin.name())).join(", ");
            let near = swarmboy_gym::catalogue::find(&rom.to_string_lossy()).err().and_then(|error| error.help());
            let help = near.filter(|help| help.ends_with('?')).unwrap_or_else(|| {
                format!("give the path of a ROM or a game file, a name from `swarmboy games list`, or one of {names}")
            });
            Failure::usage(format!("there is no file or built-in ROM {}", rom.display()), help)
        }
        error => error.into(),
    })
}
