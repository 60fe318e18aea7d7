//! `swarmboy scan`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use swarmboy::files::{self, Kind};
use swarmboy_explore::{Candidate, Scan};

use crate::args::Hardware;
use crate::failure::{Failure, Result};
use crate::game::{self, Opening, Overrides};
use crate::help;
use crate::output::Output;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// A ROM, a built-in name such as demo, or a game file or a name from `games list` to start as it does
    rom: PathBuf,
    /// Start from this state, ours or PyBoy's
    #[arg(long, value_name = "FILE", help_heading = help::START)]
    state: Option<PathBuf>,
    #[command(flatten)]
    opening: Opening,
    /// Game Boys to run, from 16 to 1,024. More of them see rarer events
    #[arg(long, default_value_t = 64, value_name = "N", help_heading = help::PLAY)]
    envs: usize,
    /// Seed of the random buttons
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::PLAY)]
    seed: u64,
    /// A new game file to write [default: NAME-draft.toml, or the next name that is free]
    #[arg(long, value_name = "FILE", help_heading = help::OUTPUT)]
    out: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: Args, output: Output) -> Result {
    let path = args.out.unwrap_or_else(|| free_name(&args.rom));
    if path.is_file() {
        let problem = format!("{} exists, and a draft replaces no file", path.display());
        return Err(Failure::usage(problem, "give --out another name, or remove that file"));
    }
    let flags =
        Overrides { state: args.state.as_deref(), opening: args.opening, ..Overrides::default() };
    let mut draft = game::draft(&args.rom, flags, &path)?;
    let game = draft.game()?;
    let inputs = game.files.iter().chain([&args.rom]).map(|file| (&**file, Kind::Other));
    files::check(&[(&path, Kind::Other)], &Vec::from_iter(inputs))?;

    let settings =
        game.swarm_before_script().play_opening(&game.script, game.start_frames, |_, _| Ok(()))?;
    let progress = Progress::new(100, "% of the scan");
    let scan = Scan::run(args.hardware.applier()?(settings), args.envs, args.seed, |share| {
        progress.set((100.0 * share) as u64)
    })?;
    drop(progress);
    scan.add_to(&mut draft)?;
    draft.save()?;

    let candidates = Vec::from_iter(scan.candidates.iter().map(describe));
    let (game, file) = (draft.game()?, path.to_string_lossy());
    let (script, start_frames) = (game.script.to_string(), game.start_frames);
    let result = json!({ "candidates": candidates, "script": script, "start_frames": start_frames, "game_file": file });
    let words = format!(
        "{scan}\nwrote {file}, in which play begins at frame {start_frames}. Check it with `swarmboy play`"
    );
    output.result_as(&result, words)
}

fn describe(candidate: &Candidate) -> Value {
    let Candidate { role, name, variable, ends_at, weight, evidence, .. } = candidate;
    let (address, bytes) = variable.memory().expect("a candidate is in RAM");
    json!({
        "role": role.name(),
        "name": name,
        "address": address.to_string(),
        "bytes": bytes,
        "variable": variable.to_string(),
        "ends_at": ends_at,
        "weight": weight,
        "evidence": evidence,
    })
}

/// Returns a name for the draft that no file has, since an earlier draft may have been edited.
fn free_name(game: &Path) -> PathBuf {
    let stem = game::stem(game);
    let later = (2..).map(|number| format!("{stem}-draft-{number}.toml"));
    let mut names = [format!("{stem}-draft.toml")].into_iter().chain(later).map(PathBuf::from);
    names.find(|name| name.symlink_metadata().is_err()).expect("the numbers do not end")
}
