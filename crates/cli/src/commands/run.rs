//! `swarmboy run`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swarmboy::files::Kind;
use swarmboy::image::Gif;
use swarmboy::{
    Activity, Addresses, Buttons, InitialRam, Region, Registers, Sound, StateFormat, Swarm,
};
use swarmboy_gym::{Autoreset, Game, Setting, VectorEnv};

use crate::args::{self, Envs, Hardware, Typed};
use crate::episodes::{Episodes, Summary};
use crate::failure::{Failure, Result};
use crate::game::{self, Opening, Overrides};
use crate::output::{Output, notice};
use crate::progress::Progress;
use crate::rollout::{MOSAIC_ENVS, Player, Policy, Presses, Rates};
use crate::{files, help};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    typed: Typed,
    /// A game file, a name from `games list`, a ROM, a zip that holds one, or a built-in name such as demo
    rom: PathBuf,
    /// Start from this state: ours, PyBoy's, stable-retro's, or BESS as SameBoy writes it. A script then counts its frames from the state
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    state: Option<PathBuf>,
    /// Put this battery save (.sav, or PyBoy's .ram) into the cartridge first
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    battery: Option<PathBuf>,
    /// What RAM holds at power-on: zeros, ff, or random, which depends on --seed [default: zeros]
    #[arg(long, value_name = "KIND", value_parser = args::parse::<InitialRam>, help_heading = help::START)]
    initial_ram: Option<InitialRam>,
    /// An RGBDS .sym file or a GBDK .noi file, whose names --read may then use
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    symbols: Option<PathBuf>,
    /// Link each even env to the next, which runs this ROM, or this game file with its own start. --envs is then 2 by default
    #[arg(long, value_name = "ROM", help_heading = help::START)]
    link: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// Game Boys to run, or max for as many as fit
    #[arg(long, default_value = "1", value_name = "N", value_parser = Envs::parse, help_heading = help::PLAY)]
    envs: Envs,
    /// Steps to take and time. A game file runs for its max_episode_steps, or 1000, unless this is given
    #[arg(long, default_value_t = 100, value_name = "N", help_heading = help::PLAY)]
    steps: u64,
    /// Steps to take before those, untimed
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::PLAY)]
    warmup: u64,
    /// Frames in a step. A game file has its own default
    #[arg(long, default_value_t = 24, value_name = "N", help_heading = help::PLAY)]
    frames_per_step: u32,
    /// Frames of a step for which its button is down. A game file has its own default
    #[arg(long, default_value_t = 8, value_name = "N", help_heading = help::PLAY)]
    hold: u32,
    /// How the buttons are chosen
    #[arg(long, value_enum, default_value_t = Policy::Random, help_heading = help::PLAY)]
    policy: Policy,
    /// Seed of the random policy, and of the starts of a game file's episodes
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::PLAY)]
    seed: u64,
    /// Write env 0's last screen, 160x144
    #[arg(long, value_name = "PNG", help_heading = help::OUTPUT)]
    screenshot: Option<PathBuf>,
    /// Write the last screens of the first 36 envs
    #[arg(long, value_name = "PNG", help_heading = help::OUTPUT)]
    mosaic: Option<PathBuf>,
    /// Write env 0's screen through the script and after each timed step, at the game's own speed
    #[arg(long, value_name = "GIF", help_heading = help::OUTPUT)]
    gif: Option<PathBuf>,
    /// Write env 0's sound during the timed steps
    #[arg(long, value_name = "WAV", help_heading = help::OUTPUT)]
    wav: Option<PathBuf>,
    /// Write env 0's timed steps as a recording, for `replay`
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    record: Option<PathBuf>,
    /// Write env 0's state at the end
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    save_state: Option<PathBuf>,
    /// The format of that state: swarmboy, bess for SameBoy and others, or pyboy
    #[arg(long, default_value = "swarmboy", value_name = "FORMAT", requires = "save_state")]
    #[arg(value_parser = args::parse::<StateFormat>, help_heading = help::OUTPUT)]
    state_format: StateFormat,
    /// Write env 0's battery save at the end
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    save_battery: Option<PathBuf>,
    /// Print env 0's memory at the end: C000:C100 (hexadecimal, end excluded), C0A0, a symbol or a variable. Repeatable
    #[arg(long, value_name = "REGION", help_heading = help::OUTPUT)]
    read: Vec<String>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(mut args: Args, output: Output) -> Result {
    let game = game::open_linked(&args.rom, args.link.as_deref(), args.overrides())?;
    if game.link.is_some() {
        args.envs = args.typed.get("envs", args.envs).unwrap_or(Envs::Count(2));
    }
    let reads = args.read.iter().map(|text| Ok((text.trim(), Read::parse(text, &game)?)));
    let reads = reads.collect::<Result<Vec<_>>>()?;
    args.check_outputs(&game)?;
    let has_rules = Game::is_named_by(&args.rom);
    let episode = game.max_episode_steps.unwrap_or(1000).into();
    let steps =
        args.typed.get("steps", args.steps).or(has_rules.then_some(episode)).unwrap_or(args.steps);
    let end = args
        .warmup
        .checked_add(steps)
        .ok_or_else(|| Failure::usage("there are too many steps", "take fewer"))?;
    let mut gif = args.gif.as_ref().map(|_| Film::default());
    let longest_step = game.longest_step();
    let mut player: Box<dyn Player> = match has_rules {
        true => Box::new(args.episodes(game)?),
        false => Box::new(args.presses(&game, &mut gif)?),
    };
    if args.save_battery.is_some() {
        // A cartridge that keeps nothing is refused before the run.
        player.look(|swarm| Ok(swarm.battery(0)?))?;
    }

    player.run(0..args.warmup, None)?;
    if args.record.is_some() {
        player.look(|swarm| Ok(swarm.start_recording(0)?))?;
    }
    let mut sound = Sound::default();
    if args.wav.is_some() {
        player.look(|swarm| Ok(swarm.listen([0], longest_step)?))?;
    }
    let is_watched = gif.is_some() || args.wav.is_some();
    let mut watch = |swarm: &mut Swarm| {
        swarm.take_sound()?.iter().for_each(|later| sound.append(later));
        Ok(gif.as_mut().map_or(Ok(()), |gif| gif.add(swarm))?)
    };
    let rates = player.run(args.warmup..end, is_watched.then_some(&mut watch))?;

    let saved = player.look(|swarm| save_files(&args, swarm, gif.unwrap_or_default(), &sound));
    let game = player.summary()?;
    output.result(&player.look(|swarm| Report::new(swarm, rates, game, &reads))?)?;
    saved
}

/// What an argument of `--read` stands for.
enum Read {
    Region(Region),
    Named(Addresses),
}

impl Read {
    fn parse(text: &str, game: &Game) -> Result<Self> {
        let read = match text.contains(':') {
            true => args::parse(text).map(Self::Region),
            false => Setting::Text(text.into())
                .into_addresses(game)
                .map(Self::Named)
                .map_err(Failure::from),
        };
        let read = read.map_err(|failure| failure.about(format_args!("--read {text}")))?;
        if text
            .split_once(':')
            .is_some_and(|(start, end)| start.trim().len() <= 2 && end.trim().len() == 4)
        {
            notice(format_args!(
                "warning: --read {text} is a region from one address to another; \
                 to read a bank, give a label from --symbols or a game file's variable"
            ));
        }
        Ok(read)
    }

    /// Returns the bytes of env 0 in hexadecimal.
    fn of(&self, swarm: &mut Swarm) -> Result<String> {
        let bytes = match self {
            Self::Region(region) => swarm.read_memory(0, *region)?,
            Self::Named(addresses) => swarm.gather(addresses)?[..addresses.len()].into(),
        };
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

impl Args {
    fn overrides(&self) -> Overrides<'_> {
        Overrides {
            state: self.state.as_deref(),
            battery: self.battery.as_deref(),
            initial_ram: self.initial_ram,
            symbols: self.symbols.as_deref(),
            opening: self.opening.clone(),
            frames_per_step: self.typed.get("frames_per_step", self.frames_per_step),
            hold: self.typed.get("hold", self.hold),
        }
    }

    fn check_outputs(&self, game: &Game) -> Result {
        let outputs = [
            (self.screenshot.as_deref(), Kind::Png),
            (self.mosaic.as_deref(), Kind::Png),
            (self.gif.as_deref(), Kind::Gif),
            (self.wav.as_deref(), Kind::Wav),
            (self.record.as_deref(), Kind::Recording),
            (self.save_state.as_deref(), Kind::State),
            (self.save_battery.as_deref(), Kind::Battery),
        ];
        let flags = [
            (self.state.as_deref(), Kind::State),
            (self.battery.as_deref(), Kind::Battery),
            (self.symbols.as_deref(), Kind::Other),
        ];
        let others = game.files.iter().map(|path| (Some(&**path), Kind::Other));
        let others = others.filter(|(path, _)| flags.iter().all(|(flag, _)| flag != path));
        files::check(&outputs, &Vec::from_iter(others.chain(flags)))
    }

    /// Builds the swarm of a bare ROM, and adds its opening to `gif`.
    fn presses(&self, game: &Game, gif: &mut Option<Film>) -> Result<Presses> {
        let progress = Progress::new(game.opening_frames().into(), "start frames");
        let settings =
            self.hardware.applier()?(self.envs.apply(game.swarm_before_script().seed(self.seed)));
        let opened = game.play_scripts(settings, |single, played| {
            progress.set(played.into());
            gif.as_mut().map_or(Ok(()), |gif| gif.add(single))
        })?;
        drop(progress);
        let swarm = opened.build()?;
        args::introduce(&swarm);
        Ok(Presses { swarm, policy: self.policy, seed: self.seed })
    }

    fn episodes(&self, mut game: Game) -> Result<Episodes> {
        if let Policy::None = self.policy {
            game.actions = vec![vec![Buttons::NONE]];
            game.link.iter_mut().for_each(|second| second.actions = game.actions.clone());
        }
        let place = self.hardware.applier()?;
        let env =
            VectorEnv::builder(game).autoreset(Autoreset::SameStep).draw_first(MOSAIC_ENVS.into());
        let env = env.build(|swarm| place(self.envs.apply(swarm.seed(self.seed))))?;
        args::introduce(env.swarm());
        Ok(Episodes::new(env, self.seed))
    }
}

/// The screens of env 0, each shown for the length of a step.
#[derive(Default)]
struct Film(Option<Gif>);

impl Film {
    fn add(&mut self, swarm: &mut Swarm) -> swarmboy::Result<()> {
        let screen = swarm.screen(0)?;
        match &mut self.0 {
            Some(gif) => gif.push(&screen),
            none => *none = Some(Gif::new(&screen, swarm.default_step().duration())),
        }
        Ok(())
    }

    /// A run of no frames has its one screen.
    fn save(mut self, swarm: &mut Swarm, path: &Path) -> swarmboy::Result<()> {
        if self.0.is_none() {
            self.add(swarm)?;
        }
        self.0.map_or(Ok(()), |gif| gif.save(path))
    }
}

/// Writes every file that it can, and returns the first failure.
fn save_files(args: &Args, swarm: &mut Swarm, film: Film, sound: &Sound) -> Result {
    if args.record.is_some() && swarm.recorded_envs().is_empty() {
        notice(format_args!("the recording ends with env 0's episode, before the run does"));
    }
    let results = [
        args.save_state.as_ref().map(|path| swarm.export_state(0, args.state_format)?.save(path)),
        args.save_battery.as_ref().map(|path| swarm.battery(0)?.save(path)),
        args.record.as_ref().map(|path| swarm.stop_recording(0)?.save(path)),
        args.screenshot.as_ref().map(|path| swarm.screen(0)?.save_png(path)),
        args.mosaic.as_ref().map(|path| swarm.mosaic(MOSAIC_ENVS)?.save_png(path)),
        args.wav.as_ref().map(|path| sound.save_wav(path)),
        args.gif.as_ref().map(|path| film.save(swarm, path)),
    ];
    Ok(results.into_iter().flatten().collect::<swarmboy::Result<()>>()?)
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    rates: Rates,
    model: &'static str,
    rom_sha256: String,
    state_sha256: String,
    all_sections_sha256: String,
    locked_up_envs: usize,
    env0: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    game: Option<Summary>,
}

#[derive(Serialize)]
struct Env {
    #[serde(with = "RegistersAsJson")]
    registers: Registers,
    clocks: u64,
    frames: u64,
    locked_up: bool,
    serial: String,
    memory: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(remote = "Registers")]
struct RegistersAsJson {
    a: u8,
    f: u8,
    b: u8,
    c: u8,
    d: u8,
    e: u8,
    h: u8,
    l: u8,
    sp: u16,
    pc: u16,
}

impl Report {
    fn new(
        swarm: &mut Swarm,
        rates: Rates,
        game: Option<Summary>,
        reads: &[(&str, Read)],
    ) -> Result<Self> {
        let statuses = swarm.statuses()?;
        let locked_up = || {
            statuses.iter().enumerate().filter(|(_, status)| status.activity == Activity::LockedUp)
        };
        let locked_up_envs = locked_up().count();
        if let Some((env, status)) = locked_up().next() {
            let (envs, pc) = (statuses.len(), status.registers.pc);
            notice(format_args!(
                "warning: {locked_up_envs} of {envs} envs locked up on an illegal opcode, env {env} at {pc:04X}"
            ));
        }
        let memory = reads.iter().map(|(name, read)| Ok((name.to_string(), read.of(swarm)?)));
        let memory = memory.collect::<Result<_>>()?;
        let env0 = Env {
            registers: statuses[0].registers,
            clocks: statuses[0].clocks,
            frames: statuses[0].frames,
            locked_up: statuses[0].activity == Activity::LockedUp,
            serial: swarm.serial_output(0)?.into_iter().map(char::from).collect(),
            memory,
        };
        let (rom_sha256, state_sha256) =
            (swarm.cartridge().sha256().to_string(), swarm.state_sha256()?.to_string());
        let all_sections_sha256 = swarm.all_sections_sha256()?.to_string();
        Ok(Self {
            rates,
            model: swarm.model().name(),
            rom_sha256,
            state_sha256,
            all_sections_sha256,
            locked_up_envs,
            env0,
            game,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rates.fmt(f)?;
        self.game.iter().try_for_each(|game| game.fmt(f))?;
        writeln!(f, "state_sha256 {}", self.state_sha256)?;
        writeln!(f, "env 0: {}", self.env0.registers)?;
        if !self.env0.serial.is_empty() {
            writeln!(f, "serial: {:?}", self.env0.serial)?;
        }
        self.env0.memory.iter().try_for_each(|(region, bytes)| writeln!(f, "{region} {bytes}"))
    }
}
