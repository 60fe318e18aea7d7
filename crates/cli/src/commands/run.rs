//! `swarmboy run`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swarmboy::files::Kind;
use swarmboy::image::Gif;
use swarmboy::{Activity, Battery, Cartridge, Region, Registers, State, Swarm, SwarmBuilder};

use crate::args::{self, Envs, Hardware, Opening};
use crate::failure::{Failure, Result};
use crate::output::{Output, notice};
use crate::progress::Progress;
use crate::rollout::{MOSAIC_ENVS, Policy, Rates, Rollout};
use crate::{files, help};

#[derive(clap::Args)]
pub struct Args {
    /// A ROM, a zip that holds one, or a built-in name such as demo, ALU_LOOP or MEM_RWB
    rom: PathBuf,
    /// Start from this state, ours or PyBoy's, not from 0100. A script then counts its frames from the state
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    state: Option<PathBuf>,
    /// Put this battery save (.sav, or PyBoy's .ram) into the cartridge first
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    battery: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// Game Boys to run, or max for as many as fit
    #[arg(long, default_value = "1", value_name = "N", value_parser = Envs::parse, help_heading = help::PLAY)]
    envs: Envs,
    /// Steps to take and time
    #[arg(long, default_value_t = 100, value_name = "N", help_heading = help::PLAY)]
    steps: u64,
    /// Steps to take before those, untimed
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::PLAY)]
    warmup: u64,
    /// Frames in a step
    #[arg(long, default_value_t = 24, value_name = "N", help_heading = help::PLAY)]
    frames_per_step: u32,
    /// Frames of a step for which its button is down
    #[arg(long, default_value_t = 8, value_name = "N", help_heading = help::PLAY)]
    hold: u32,
    /// How the buttons are chosen
    #[arg(long, value_enum, default_value_t = Policy::Random, help_heading = help::PLAY)]
    policy: Policy,
    /// Seed of the random policy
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
    /// Write env 0's timed steps as a recording, for `replay`
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    record: Option<PathBuf>,
    /// Write env 0's state at the end
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    save_state: Option<PathBuf>,
    /// Write env 0's battery save at the end
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    save_battery: Option<PathBuf>,
    /// Print env 0's memory at the end, such as C000:C100 (hexadecimal, end excluded). Repeatable
    #[arg(long, value_name = "REGION", value_parser = named_region, help_heading = help::OUTPUT)]
    read: Vec<(String, Region)>,
    #[command(flatten)]
    hardware: Hardware,
}

/// Keeps the user's spelling, which is the region's key in the result.
fn named_region(text: &str) -> Result<(String, Region)> {
    Ok((text.trim().into(), args::parse(text)?))
}

pub fn run(args: Args, output: Output) -> Result {
    let cartridge = args::cartridge(&args.rom)?;
    args.check_outputs()?;
    let end = args
        .warmup
        .checked_add(args.steps)
        .ok_or_else(|| Failure::usage("there are too many steps", "take fewer"))?;
    let mut gif = args.gif.as_ref().map(|_| Film::default());
    let (script, frames) = args.opening.script();
    let progress = Progress::new(frames.into(), "start frames");
    let opened = args.settings(cartridge)?.play_opening(&script, frames, |single, played| {
        progress.set(played.into());
        gif.as_mut().map_or(Ok(()), |gif| gif.add(single))
    })?;
    drop(progress);
    let mut swarm = args::build(opened)?;
    if args.save_battery.is_some() {
        // A cartridge that keeps nothing is refused before the run.
        swarm.battery(0)?;
    }

    let rollout =
        Rollout { policy: args.policy, seed: args.seed, frames_per_step: args.frames_per_step };
    rollout.run(&mut swarm, 0..args.warmup, None)?;
    if args.record.is_some() {
        swarm.start_recording(0)?;
    }
    let mut film = gif.as_mut().map(|gif| |swarm: &mut Swarm| Ok(gif.add(swarm)?));
    let rates = rollout.run(&mut swarm, args.warmup..end, film.as_mut().map(|film| film as _))?;

    let saved = save_files(&args, &mut swarm, gif.unwrap_or_default());
    output.result(&Report::new(&mut swarm, rates, &args.read)?)?;
    saved
}

impl Args {
    fn check_outputs(&self) -> Result {
        let outputs = [
            (self.screenshot.as_deref(), Kind::Png),
            (self.mosaic.as_deref(), Kind::Png),
            (self.gif.as_deref(), Kind::Gif),
            (self.record.as_deref(), Kind::Recording),
            (self.save_state.as_deref(), Kind::State),
            (self.save_battery.as_deref(), Kind::Battery),
        ];
        let inputs = [
            (Some(&*self.rom), Kind::Other),
            (self.state.as_deref(), Kind::State),
            (self.battery.as_deref(), Kind::Battery),
        ];
        files::check(&outputs, &inputs)
    }

    fn settings(&self, cartridge: Cartridge) -> Result<SwarmBuilder> {
        let mut builder =
            Swarm::builder(cartridge).frames_per_step(self.frames_per_step).hold(self.hold);
        if let Some(path) = &self.state {
            builder = builder.start_state(State::open(path)?);
        }
        if let Some(path) = &self.battery {
            builder = builder.battery(Battery::open(path)?);
        }
        self.hardware.apply(self.envs.apply(builder))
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
fn save_files(args: &Args, swarm: &mut Swarm, film: Film) -> Result {
    let results = [
        args.save_state.as_ref().map(|path| swarm.save_state(0)?.save(path)),
        args.save_battery.as_ref().map(|path| swarm.battery(0)?.save(path)),
        args.record.as_ref().map(|path| swarm.stop_recording(0)?.save(path)),
        args.screenshot.as_ref().map(|path| swarm.screen(0)?.save_png(path)),
        args.mosaic.as_ref().map(|path| swarm.mosaic(MOSAIC_ENVS)?.save_png(path)),
        args.gif.as_ref().map(|path| film.save(swarm, path)),
    ];
    Ok(results.into_iter().flatten().collect::<swarmboy::Result<()>>()?)
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    rates: Rates,
    rom_sha256: String,
    state_sha256: String,
    all_sections_sha256: String,
    locked_up_envs: usize,
    env0: Env,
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
    fn new(swarm: &mut Swarm, rates: Rates, regions: &[(String, Region)]) -> Result<Self> {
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
        let mut memory = BTreeMap::new();
        for (name, region) in regions {
            let bytes = swarm.read_memory(0, *region)?;
            memory.insert(name.clone(), bytes.iter().map(|byte| format!("{byte:02x}")).collect());
        }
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
        Ok(Self { rates, rom_sha256, state_sha256, all_sections_sha256, locked_up_envs, env0 })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}state_sha256 {}", self.rates, self.state_sha256)?;
        writeln!(f, "env 0: {}", self.env0.registers)?;
        if !self.env0.serial.is_empty() {
            writeln!(f, "serial: {:?}", self.env0.serial)?;
        }
        self.env0.memory.iter().try_for_each(|(region, bytes)| writeln!(f, "{region} {bytes}"))
    }
}
