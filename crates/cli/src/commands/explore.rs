//! `swarmboy explore`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;
use swarmboy_explore::{BestReturn, Cycle, Explorer, Policy, Report, ReturnSearch};
use swarmboy_gym::Game;

use crate::args::{self, Hardware};
use crate::failure::{Failure, Result};
use crate::game::{self, Opening, Overrides};
use crate::output::{Output, count, notice};
use crate::progress::{Progress, Ticker};
use crate::{files, help, interrupt};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A ROM, a built-in name such as demo, or a game file or a name from `games list` to start as it does
    rom: PathBuf,
    /// Start from this state, ours or PyBoy's
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    state: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// A JSON file of the settings of the search. Flags override it
    #[arg(long, value_name = "FILE", help_heading = help::SEARCH)]
    settings: Option<PathBuf>,
    /// The first name of --settings, which scripts may still use
    #[arg(long, value_name = "FILE", hide = true, conflicts_with = "settings")]
    policy: Option<PathBuf>,
    /// What to search for
    #[arg(long, value_enum, default_value_t = Goal::States, help_heading = help::SEARCH)]
    goal: Goal,
    /// Never restore and store nothing: count what plain random play finds, as a yardstick
    #[arg(long, help_heading = help::SEARCH)]
    plain: bool,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Goal {
    /// States unlike any seen before, and lock-ups
    States,
    /// The episode with the highest return, by a game file's actions and reward
    Return,
}

#[derive(clap::Args)]
struct Flags {
    /// Keep a state for each value of these variables of the game file, such as level,x//16,y//16
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = help::SEARCH)]
    cells: Option<Vec<String>>,
    /// Stop after this many frames of all the envs together [default: none]
    #[arg(long, value_name = "N", help_heading = help::SEARCH)]
    frames_max: Option<Limit<u64>>,
    /// Stop after this many new states, or none [default: 25]
    #[arg(long, value_name = "N", help_heading = help::SEARCH)]
    target_accepts: Option<Limit<u64>>,
    /// Stop after this long, the opening frames included [default: 600]
    #[arg(long = "timebox", alias = "timebox-s", value_name = "SECONDS", help_heading = help::SEARCH)]
    timebox_s: Option<f64>,
    /// Stop after this many cycles [default: none]
    #[arg(long, value_name = "N", help_heading = help::SEARCH)]
    cycles_max: Option<Limit<u64>>,
    /// The least distance of a new state from every archived one, up to 1 [default: 0.04]
    #[arg(long, value_name = "DISTANCE", help_heading = help::SEARCH)]
    novelty_min_distance: Option<f64>,
    /// Compare this memory, such as C000:C010, in place of the screen, or none. Repeatable
    #[arg(long, value_name = "REGION", help_heading = help::SEARCH)]
    novelty_ram: Option<Vec<String>>,
    /// The most generations from the start state [default: none]
    #[arg(long, value_name = "N", help_heading = help::SEARCH)]
    recursion_depth_max: Option<Limit<u32>>,
    /// The largest share of the states that may descend from one of the first generation [default: none]
    #[arg(long, value_name = "SHARE", help_heading = help::SEARCH)]
    redundancy_ceiling: Option<Limit<f64>>,
    /// The most states that one cycle accepts, the farthest first [default: 8]
    #[arg(long, value_name = "N", help_heading = help::SEARCH)]
    accepts_per_cycle: Option<u32>,
    /// Game Boys to run [default: 16,384 on a GPU, 128 on the CPU]
    #[arg(long, value_name = "N", help_heading = help::PLAY)]
    envs: Option<usize>,
    /// Seed of all its choices [default: 0, or the clock when resuming]
    #[arg(long, value_name = "N", help_heading = help::PLAY)]
    seed: Option<u64>,
    /// Steps in a cycle [default: 4]
    #[arg(long, value_name = "N", help_heading = help::PLAY)]
    cycle_steps: Option<u32>,
    /// Frames in a step [default: 24]
    #[arg(long, value_name = "N", help_heading = help::PLAY)]
    frames_per_step: Option<u32>,
    /// Frames of a step for which its buttons are down [default: 16]
    #[arg(long, value_name = "N", help_heading = help::PLAY)]
    hold: Option<u32>,
    /// The artifact store that holds the archive. A search there is resumed [default: artifacts]
    #[arg(long, value_name = "DIR", help_heading = help::OUTPUT)]
    out_dir: Option<PathBuf>,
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
    /// Returns the first of the given flags that only a search for states uses.
    fn of_states(&self) -> Option<&'static str> {
        let given = [
            ("--target-accepts", self.target_accepts.is_some_and(|limit| limit.0.is_some())),
            ("--novelty-min-distance", self.novelty_min_distance.is_some()),
            ("--recursion-depth-max", self.recursion_depth_max.is_some()),
            ("--redundancy-ceiling", self.redundancy_ceiling.is_some()),
            ("--accepts-per-cycle", self.accepts_per_cycle.is_some()),
        ];
        given.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    fn apply(self, policy: &mut Policy) {
        fn set<T>(key: &mut T, flag: Option<T>) {
            if let Some(value) = flag {
                *key = value;
            }
        }
        set(&mut policy.out_dir, self.out_dir);
        set(&mut policy.target_accepts, self.target_accepts.map(|limit| limit.0));
        set(&mut policy.timebox_s, self.timebox_s);
        set(&mut policy.cycles_max, self.cycles_max.map(|limit| limit.0));
        set(&mut policy.novelty_min_distance, self.novelty_min_distance);
        let regions = |texts: Vec<String>| if texts == ["none"] { Vec::new() } else { texts };
        set(&mut policy.novelty_ram, self.novelty_ram.map(regions));
        set(&mut policy.cells, self.cells.map(regions));
        set(&mut policy.frames_max, self.frames_max.map(|limit| limit.0));
        set(&mut policy.recursion_depth_max, self.recursion_depth_max.map(|limit| limit.0));
        set(&mut policy.redundancy_ceiling, self.redundancy_ceiling.map(|limit| limit.0));
        set(&mut policy.envs, self.envs.map(Some));
        set(&mut policy.seed, self.seed.map(Some));
        set(&mut policy.accepts_per_cycle, self.accepts_per_cycle);
        set(&mut policy.cycle_steps, self.cycle_steps);
        set(&mut policy.frames_per_step, self.frames_per_step);
        set(&mut policy.hold, self.hold);
    }
}

#[derive(Serialize)]
struct Outcome<'a> {
    backend: String,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: Args, output: Output) -> Result {
    let mut policy = match args.settings.as_ref().or(args.policy.as_ref()) {
        Some(path) => Policy::from_json(&files::read_text(path)?)
            .map_err(|error| Failure::from(error).about(path.display()))?,
        None => Policy::default(),
    };
    let (frames_per_step, hold) = (args.flags.frames_per_step, args.flags.hold);
    if let Some(flag) = args.flags.of_states().filter(|_| args.goal == Goal::Return) {
        let help = "leave it out, and stop the search with --timebox or --frames-max";
        return Err(Failure::usage(format!("{flag} has no meaning with --goal return"), help));
    }
    args.flags.apply(&mut policy);
    policy.vram_backoff_threshold =
        args.hardware.vram.vram_backoff.unwrap_or(policy.vram_backoff_threshold);
    policy.check()?;

    let flags =
        Overrides { state: args.state.as_deref(), opening: args.opening, ..Overrides::default() };
    if args.goal == Goal::Return {
        let game = game::open(&args.rom, Overrides { frames_per_step, hold, ..flags })?;
        return search_for_return(&game, policy, &args.hardware, args.plain, output);
    }
    let game = game::open(&args.rom, flags)?;
    policy.variables = game.variables.clone();
    if !game.reward.is_empty() {
        notice("note: --goal return would search for this game's highest return");
    }
    let settings = game.swarm_before_script().interrupt_when(interrupt::watch());
    let progress = Progress::new(game.start_frames.into(), "start frames");
    let opened =
        Explorer::play_opening(settings, &mut policy, &game.script, game.start_frames, |played| {
            progress.set(played.into())
        })?;
    drop(progress);
    let settings = args.hardware.applier()?(opened);
    if args.plain {
        return output.result(&Explorer::plain_play(settings, policy, follow())?);
    }
    let compares_ram = !policy.novelty_ram.is_empty();
    let explorer = Explorer::open(settings, policy)?;
    introduce(&explorer);
    let backend = explorer.backend().to_string();
    let report = explorer.run(follow())?;
    if compares_ram && report.cycles > 0 && report.archived == 0 {
        notice(format_args!(
            "help: a change of 1 in one of n bytes is a distance of 1/(255 sqrt n), \
             so you may need to lower --novelty-min-distance"
        ));
    }
    output.result_as(&Outcome { backend, report: &report }, &report)
}

fn search_for_return(
    game: &Game,
    policy: Policy,
    hardware: &Hardware,
    is_plain: bool,
    output: Output,
) -> Result {
    let (apply, mut ticker, is_interrupted) =
        (hardware.applier()?, Ticker::new(), interrupt::watch());
    let search =
        ReturnSearch::open(game, policy, |swarm| apply(swarm).interrupt_when(interrupt::watch()))?;
    args::introduce(search.swarm());
    let follow = move |best: &BestReturn| {
        ticker.set(format!(
            "{:.0} s, cycle {}: best return {}",
            best.seconds, best.cycles, best.best_return
        ));
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    output.result(&if is_plain { search.plain_play(follow)? } else { search.run(follow)? })
}

fn introduce(explorer: &Explorer) {
    let envs = count(explorer.envs() as f64);
    notice(format_args!(
        "backend: {} ({}), {envs} envs",
        explorer.backend(),
        explorer.backend_reason()
    ));
    let counts = [
        ("resuming. States in the archive", explorer.archived()),
        (
            "left alone, as finds of another ROM, model, start state, novelty_ram or cells, or of a later release",
            explorer.of_other_searches(),
        ),
        ("warning: damaged runs, which `swarmboy artifacts verify` lists", explorer.damaged()),
    ];
    for (words, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        notice(format_args!("{words}: {count}"));
    }
}

/// Shows each cycle, and breaks off after Ctrl-C.
fn follow() -> impl FnMut(&Cycle) -> ControlFlow<()> {
    let (is_interrupted, mut ticker, mut envs) = (interrupt::watch(), Ticker::new(), None);
    move |cycle| {
        if envs.replace(cycle.envs).is_some_and(|envs| envs != cycle.envs) {
            notice(format_args!("VRAM is short: going on with {} envs", count(cycle.envs as f64)));
        }
        let stall = if cycle.zero_delta_stall { ", none in this cycle" } else { "" };
        ticker.set(format!(
            "{:.0} s, cycle {}: {} accepted{stall}",
            cycle.seconds, cycle.number, cycle.accepted
        ));
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
