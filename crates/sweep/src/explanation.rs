//! Why a game is as slow as it is.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use serde::Serialize;
use swarmboy::layer::{Exit, Profile};
use swarmboy::{Buttons, Step, Swarm, SwarmBuilder};

use crate::Result;
use crate::sweep::Settings;
use crate::text::{grouped, write_table};

/// The most envs whose work is counted.
const PROFILED_ENVS: usize = 64;
/// How many of a game's causes of slow paths its row of the table names.
const LISTED_CAUSES: usize = 3;

/// What makes each of some games fast or slow, from [`Sweep::explain`](crate::Sweep::explain). It
/// prints as a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The figures of each game.
    pub games: Vec<GameWork>,
}

/// The work that one game gives a GPU. Each share is from 0 to 1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GameWork {
    /// The game's name.
    pub name: String,
    /// The instructions that a real Game Boy would run in a frame.
    pub instructions_per_frame: f64,
    /// The share of those that are skipped, or run in closed form.
    pub skipped: f64,
    /// The share of the others that need no pass of their own, since they are part of a bundle.
    pub bundled: f64,
    /// The slow paths that are attended to for each instruction that is not skipped.
    pub attended: f64,
    /// The share of a step's time that goes to drawing and observing, on the measured backend.
    pub drawn: f64,
    /// The work of the busiest env, as a multiple of the mean.
    pub busiest: f64,
    /// The slow paths in a frame, by their cause.
    pub slow_paths_per_frame: BTreeMap<String, f64>,
}

impl GameWork {
    /// Warms up a swarm from `builder`, and looks at the steps that follow.
    pub(crate) fn measure(
        name: &str,
        builder: SwarmBuilder,
        envs: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let mut swarm = builder.envs(envs).slots(envs).build()?;
        let buttons =
            |step| Vec::from_iter((0..envs).map(|env| Buttons::random(settings.seed, env, step)));
        (0..settings.warmup).try_for_each(|step| swarm.step(&buttons(step)))?;
        let profiles = swarm.profile(&buttons(settings.warmup)[..envs.min(PROFILED_ENVS)])?;

        let slots = Vec::from_iter(0..envs as i32);
        swarm.save_slots(&slots)?;
        let time = |swarm: &mut Swarm, draw| -> Result<f64> {
            let step = Step::frames(settings.frames_per_step).hold(settings.hold).draw(draw);
            swarm.restore(&slots)?;
            swarm.synchronize()?;
            let start = Instant::now();
            for number in settings.warmup..settings.warmup + settings.steps {
                swarm.step_with(&buttons(number), step)?;
            }
            swarm.synchronize()?;
            Ok(start.elapsed().as_secs_f64())
        };
        let drawn = 1.0 - time(&mut swarm, false)? / time(&mut swarm, true)?;
        Ok(Self::new(name, &profiles, settings.frames_per_step, drawn.max(0.0)))
    }

    fn new(name: &str, profiles: &[Profile], frames: u32, drawn: f64) -> Self {
        let envs = profiles.len() as f64;
        let per_frame = |count: u64| count as f64 / envs / f64::from(frames);
        let total = |count: fn(&Profile) -> u64| per_frame(profiles.iter().map(count).sum());
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let mut causes = BTreeMap::new();
        for (&exit, &count) in profiles.iter().flat_map(|profile| &profile.exits) {
            *causes.entry(cause(exit)).or_default() += per_frame(count);
        }
        let (all, sprinted) = (total(|env| env.instructions), total(|env| env.sprinted));
        let most = profiles.iter().map(|env| env.effort).max().unwrap_or(0);
        Self {
            name: name.into(),
            instructions_per_frame: all,
            skipped: share(all - sprinted, all),
            bundled: share(sprinted - total(|env| env.passes), sprinted).max(0.0),
            attended: share(causes.values().sum(), sprinted),
            drawn,
            busiest: share(per_frame(most) * envs, total(|env| env.effort)),
            slow_paths_per_frame: causes,
        }
    }
}

/// Names the reason for a slow path.
fn cause(exit: Exit) -> String {
    let place = |address: u16| match address {
        ..0x8000 => "the ROM".into(),
        0x8000..0xA000 => "VRAM".into(),
        0xA000..0xC000 => "cartridge RAM".into(),
        0xC000..0xFE00 => "work RAM".into(),
        0xFE00..0xFF00 => "OAM".into(),
        0xFF10..0xFF40 => "sound".into(),
        _ => format!("{address:04X}"),
    };
    match exit {
        Exit::Write(..0x8000) => "bank switches".into(),
        Exit::Read(address) => format!("reads of {}", place(address)),
        Exit::Write(address) => format!("writes to {}", place(address)),
        Exit::Event => "events".into(),
        Exit::CodeInRam => "code in RAM".into(),
        Exit::Loop => "loops".into(),
        Exit::RareInstruction => "rare instructions".into(),
        Exit::Precise => "the precise executor".into(),
        Exit::OtherLanes => "other lanes".into(),
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = ["game", "instructions", "skipped", "bundled", "attended", "drawn", "busiest"];
        let mut rows =
            vec![Vec::from_iter(header.into_iter().chain(["most slow paths"]).map(Into::into))];
        for game in &self.games {
            let mut causes = Vec::from_iter(&game.slow_paths_per_frame);
            causes.sort_by(|(_, one), (_, other)| other.total_cmp(one));
            let causes = causes.iter().take(LISTED_CAUSES);
            let causes =
                Vec::from_iter(causes.map(|(cause, count)| format!("{cause}: {count:.0}")));
            let shares = [game.skipped, game.bundled, game.attended, game.drawn];
            let mut row = vec![game.name.clone(), grouped(game.instructions_per_frame.round())];
            row.extend(shares.map(|share| format!("{:.1}%", 100.0 * share)));
            row.extend([format!("{:.1}x", game.busiest), causes.join(", ")]);
            rows.push(row);
        }
        write_table(f, &rows)?;
        writeln!(f, "Instructions and slow paths are counted for each frame.")
    }
}
