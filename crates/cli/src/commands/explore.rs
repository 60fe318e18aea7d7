//! `swarmboy explore`.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;
use swarmboy::{Backend, State, Swarm};
use swarmboy_explore::{Cycle, Explorer, PlainPlay, Policy, Report, Stop};

use crate::args::{self, Hardware, Opening};
use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::output::{Output, Ticker, count, notice};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A ROM file, or a built-in name such as demo
    rom: PathBuf,
    /// A JSON file of the settings below. Flags override it
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// Start from this state, ours or PyBoy's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// Afterwards, count what plain random play finds in as many frames
    #[arg(long)]
    compare_random: bool,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
struct Flags {
    /// The artifact store that holds the archive. A search there is resumed [default: artifacts]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Stop after this many new states, or none [default: 25]
    #[arg(long, value_name = "N")]
    target_accepts: Option<Limit<u64>>,
    /// Stop after this long [default: 600]
    #[arg(long = "timebox", alias = "timebox-s", value_name = "SECONDS")]
    timebox_s: Option<f64>,
    /// Stop after this many cycles [default: none]
    #[arg(long, value_name = "N")]
    cycles_max: Option<Limit<u64>>,
    /// The least distance of a new state from every archived one, up to 1 [default: 0.04]
    #[arg(long, value_name = "DISTANCE")]
    novelty_min_distance: Option<f64>,
    /// Compare this memory, such as C000:C010, in place of the screen. Repeatable
    #[arg(long, value_name = "REGION")]
    novelty_ram: Option<Vec<String>>,
    /// The most generations from the start state [default: none]
    #[arg(long, value_name = "N")]
    recursion_depth_max: Option<Limit<u32>>,
    /// The largest share of the states that may descend from one of the first generation [default: none]
    #[arg(long, value_name = "SHARE")]
    redundancy_ceiling: Option<Limit<f64>>,
    /// Game Boys to run [default: 16,384 on a GPU, 128 on the CPU]
    #[arg(long, value_name = "N")]
    envs: Option<usize>,
    /// Seed of all its choices [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most states that one cycle accepts, the farthest first [default: 8]
    #[arg(long, value_name = "N")]
    accepts_per_cycle: Option<u32>,
    /// Steps in a cycle [default: 4]
    #[arg(long, value_name = "N")]
    cycle_steps: Option<u32>,
    /// Frames in a step [default: 24]
    #[arg(long, value_name = "N")]
    frames_per_step: Option<u32>,
    /// Frames of a step for which its buttons are down [default: 16]
    #[arg(long, value_name = "N")]
    hold: Option<u32>,
}

/// A number, or `none`.
#[derive(Clone, Copy)]
struct Limit<T>(Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (!text.eq_ignore_ascii_case("none")).then(|| text.parse()).transpose().map(Self)
    }
}

impl Flags {
    fn apply(self, policy: &mut Policy) {
        fn set<T>(key: &mut T, flag: Option<T>) {
            flag.into_iter().for_each(|value| *key = value);
        }
        set(&mut policy.out_dir, self.out_dir);
        set(&mut policy.target_accepts, self.target_accepts.map(|limit| limit.0));
        set(&mut policy.timebox_s, self.timebox_s);
        set(&mut policy.cycles_max, self.cycles_max.map(|limit| limit.0));
        set(&mut policy.novelty_min_distance, self.novelty_min_distance);
        set(&mut policy.novelty_ram, self.novelty_ram);
        set(&mut policy.recursion_depth_max, self.recursion_depth_max.map(|limit| limit.0));
        set(&mut policy.redundancy_ceiling, self.redundancy_ceiling.map(|limit| limit.0));
        set(&mut policy.envs, self.envs.map(Some));
        set(&mut policy.seed, self.seed);
        set(&mut policy.accepts_per_cycle, self.accepts_per_cycle);
        set(&mut policy.cycle_steps, self.cycle_steps);
        set(&mut policy.frames_per_step, self.frames_per_step);
        set(&mut policy.hold, self.hold);
    }
}

#[derive(Serialize)]
struct Outcome {
    backend: String,
    #[serde(flatten)]
    report: Report,
    plain_play: Option<PlainPlay>,
}

pub fn run(args: Args, output: Output) -> Result {
    let mut policy = match &args.policy {
        Some(path) => Policy::from_json(&args::read_text(path)?)
            .map_err(|error| Failure::from(error).in_file(path))?,
        None => Policy::default(),
    };
    args.flags.apply(&mut policy);
    policy.vram_backoff_threshold =
        args.hardware.vram.vram_backoff.unwrap_or(policy.vram_backoff_threshold);
    policy.check()?;

    let game = Swarm::builder(args::cartridge(&args.rom)?);
    let state = args.state.as_ref().map(State::open).transpose()?;
    let start = args.opening.play(
        state.into_iter().fold(game.clone(), |game, state| game.start_state(state)),
        Backend::Cpu,
    )?;
    let settings = args.hardware.apply(game.start_state(start))?;
    let explorer = Explorer::open(settings.clone(), policy.clone())?;
    introduce(&explorer);

    let (backend, mut envs) = (explorer.backend().to_string(), explorer.envs());
    let (is_interrupted, mut ticker) = (interrupt::watch(), Ticker::new());
    let report = explorer.run(|cycle| {
        if std::mem::replace(&mut envs, cycle.envs) != cycle.envs {
            notice(format_args!("VRAM is short: going on with {} envs", count(envs as f64)));
        }
        ticker.set(progress(cycle));
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    drop(ticker);

    let compares = args.compare_random && report.stopped != Stop::Interrupted;
    let plain = compares
        .then(|| Explorer::plain_play(settings, policy, &report, is_interrupted))
        .transpose();
    output.result(&Outcome {
        backend,
        report,
        plain_play: plain.as_ref().ok().copied().flatten(),
    })?;
    Ok(plain.map(drop)?)
}

fn introduce(explorer: &Explorer) {
    let envs = count(explorer.envs() as f64);
    notice(format_args!(
        "backend: {} ({}), {envs} envs",
        explorer.backend(),
        explorer.backend_reason()
    ));
    if explorer.archived() > 0 {
        notice(format_args!("resuming from {} states", explorer.archived()));
    }
    if explorer.passed_over() > 0 {
        notice(format_args!(
            "warning: {} finds in the folder are left aside: they are damaged, or of another ROM, start state, \
             novelty_ram or emulation revision",
            explorer.passed_over()
        ));
    }
}

fn progress(cycle: &Cycle) -> String {
    let stall = if cycle.zero_delta_stall { ", zero-delta stall" } else { "" };
    format!("{:.0} s, cycle {}: {} accepted{stall}", cycle.seconds, cycle.number, cycle.accepted)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.report)?;
        self.plain_play.iter().try_for_each(|plain| write!(f, "{plain}"))
    }
}
