//! `swarmboy run`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use swarmboy::image::Gif;
use swarmboy::{Activity, Battery, Region, Registers, State, Step, Swarm, SwarmBuilder};

use crate::args::{self, Envs, Hardware, Opening};
use crate::failure::{Failure, Result};
use crate::files;
use crate::output::{Output, notice};
use crate::rollout::{self, Policy, Rates, Rollout};

#[derive(clap::Args)]
pub struct Args {
    /// A ROM, a zip that holds one, or a built-in name such as demo, ALU_LOOP or MEM_RWB
    rom: PathBuf,
    #[command(flatten)]
    hardware: Hardware,
    /// Game Boys to run, or max for as many as fit
    #[arg(long, default_value = "1", value_name = "N", value_parser = Envs::parse)]
    envs: Envs,
    /// Steps to take and time
    #[arg(long, default_value_t = 100, value_name = "N")]
    steps: u64,
    /// Steps to take before those, untimed
    #[arg(long, default_value_t = 0, value_name = "N")]
    warmup: u64,
    /// Frames in a step
    #[arg(long, default_value_t = 24, value_name = "N")]
    frames_per_step: u32,
    /// Frames of a step for which its button is down
    #[arg(long, default_value_t = 8, value_name = "N")]
    hold: u32,
    /// How the buttons are chosen
    #[arg(long, value_enum, default_value_t = Policy::Random)]
    policy: Policy,
    /// Seed of the random policy
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    opening: Opening,
    /// Start from this state, ours or PyBoy's, not from 0100. A script then counts its frames from the state
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Write env 0's state at the end
    #[arg(long, value_name = "FILE")]
    save_state: Option<PathBuf>,
    /// Put this battery save (.sav, or PyBoy's .ram) into the cartridge first
    #[arg(long, value_name = "FILE")]
    battery: Option<PathBuf>,
    /// Write env 0's battery save at the end
    #[arg(long, value_name = "FILE")]
    save_battery: Option<PathBuf>,
    /// Write env 0's timed steps as a recording, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write env 0's last screen, 160x144
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// Write the last screens of the first 36 envs
    #[arg(long, value_name = "PNG")]
    mosaic: Option<PathBuf>,
    /// Write env 0's screen after each timed step, at the game's own speed
    #[arg(long, value_name = "GIF")]
    gif: Option<PathBuf>,
    /// Print env 0's memory at the end, such as C000:C100 (hexadecimal, end excluded). Repeatable
    #[arg(long, value_name = "REGION", value_parser = named_region)]
    read: Vec<(String, Region)>,
}

/// Keeps the user's spelling, which is the region's key in the result.
fn named_region(text: &str) -> Result<(String, Region)> {
    Ok((text.trim().into(), args::parse(text)?))
}

pub fn run(args: Args, output: Output) -> Result {
    let cartridge = args::cartridge(&args.rom)?;
    // A state or a battery save may replace the one that the run began with, and nothing else may.
    let (state, battery) =
        (Vec::from_iter(args.state.as_deref()), Vec::from_iter(args.battery.as_deref()));
    let new = [&args.screenshot, &args.mosaic, &args.gif, &args.record];
    files::check_outputs(&[&new[..], &[&args.save_battery]].concat(), &state)?;
    files::check_outputs(&[&new[..], &[&args.save_state]].concat(), &battery)?;
    files::check_outputs(
        &[&new[..], &[&args.save_state, &args.save_battery]].concat(),
        &[&args.rom],
    )?;
    let end = args
        .warmup
        .checked_add(args.steps)
        .ok_or_else(|| Failure::usage("there are too many steps", "take fewer"))?;
    let mut builder =
        Swarm::builder(cartridge).frames_per_step(args.frames_per_step).hold(args.hold);
    if let Some(path) = &args.state {
        builder = builder.start_state(State::open(path)?);
    }
    let first = args
        .battery
        .as_ref()
        .map(Battery::open)
        .transpose()?
        .into_iter()
        .fold(builder.clone(), SwarmBuilder::battery);
    let start = args.opening.play(first, args.hardware.backend)?;
    let mut swarm = args.hardware.build(args.envs.apply(builder.start_state(start)))?;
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
    let mut gif: Option<Gif> = None;
    let mut film = |swarm: &mut Swarm| {
        let screen = swarm.screen(0)?;
        match &mut gif {
            Some(gif) => gif.push(&screen),
            none => *none = Some(Gif::new(&screen, swarm.default_step().duration())),
        }
        Ok(())
    };
    let rates =
        rollout.run(&mut swarm, args.warmup..end, args.gif.is_some().then_some(&mut film))?;

    let saved = save_files(&args, &mut swarm, gif);
    output.result(&Report::new(&mut swarm, rates, &args.read)?)?;
    saved
}

/// Writes every file that it can, and returns the first failure.
fn save_files(args: &Args, swarm: &mut Swarm, gif: Option<Gif>) -> Result {
    let screen = swarm.screen(0)?;
    let state = swarm.save_state(0)?;
    let gif = || gif.unwrap_or_else(|| Gif::new(&screen, Step::frames(1).duration()));
    let results = [
        args.save_state.as_ref().map(|path| Ok(state.save(path)?)),
        args.save_battery.as_ref().map(|path| Ok(swarm.battery(0)?.save(path)?)),
        args.record.as_ref().map(|path| Ok(swarm.stop_recording(0)?.save(path)?)),
        args.screenshot.as_ref().map(|path| Ok(screen.save_png(path)?)),
        args.mosaic.as_ref().map(|path| rollout::save_mosaic(swarm, path)),
        args.gif.as_ref().map(|path| Ok(gif().save(path)?)),
    ];
    results.into_iter().flatten().collect()
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    rates: Rates,
    rom_sha256: String,
    state_sha256: String,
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
        Ok(Self { rates, rom_sha256, state_sha256, locked_up_envs, env0 })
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
