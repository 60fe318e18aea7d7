//! The progress and the results of a search.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use thousands::Separable;

/// The progress of a search for new game states, given to its callback at the end of each round of
/// random play.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cycle {
    /// The number of this round of a search, counted from 1 in each run.
    pub number: u64,
    /// The number of envs in this round of a search's random play, which shrinks when VRAM is
    /// short.
    pub envs: usize,
    /// The number of new game states that this run of a search has kept so far.
    pub accepted: u64,
    /// Whether this round of a search's random play found nothing new, neither a state nor a
    /// lock-up, and so writes nothing.
    pub zero_delta_stall: bool,
    /// The time since this run of a search for new game states began, in seconds.
    pub seconds: f64,
}

/// Why a run of a search ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The run had accepted [`target_accepts`](crate::Policy::target_accepts) states.
    Target,
    /// The run had lasted [`timebox_s`](crate::Policy::timebox_s) seconds.
    Timebox,
    /// The run had completed [`cycles_max`](crate::Policy::cycles_max) cycles.
    Cycles,
    /// The caller stopped the run, through its callback or the swarm's interrupt hook.
    #[default]
    Interrupted,
    /// The run had played [`frames_max`](crate::Policy::frames_max) frames.
    Frames,
}

impl Stop {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Target => "reached the target",
            Self::Timebox => "reached the timebox",
            Self::Cycles => "reached the limit on cycles",
            Self::Frames => "reached the limit on frames",
            Self::Interrupted => "interrupted",
        }
    }
}

/// The bank and address of an instruction. A site prints as in a `.sym` file: `01:4A2F`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The ROM bank that holds the instruction, or 0 outside the ROM.
    pub bank: u16,
    /// The address of the instruction at this site, as the program counter holds it.
    pub pc: u16,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02X}:{:04X}", self.bank, self.pc)
    }
}

/// A place where the game hangs: on an illegal opcode, or in an endless loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LockUp {
    /// The bank and address at which the processor locked up.
    #[serde(flatten)]
    pub site: Site,
    /// Whether this run of the search found the lock-up first, rather than loading it from the
    /// results of an earlier run.
    pub is_new: bool,
    /// The folder of the stored artifact, which has the buttons that lead to the lock-up.
    #[serde(serialize_with = "lossy::one")]
    pub path: PathBuf,
    /// Whether the processor goes on running, in a loop that no button gets it out of. The site is
    /// then an instruction of that loop.
    pub is_endless_loop: bool,
}

/// What one run of a search did and found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Why this run of the search for new game states ended.
    pub stopped: Stop,
    /// The seed of the random choices in this run of the search for new game states.
    pub seed: u64,
    /// The duration of this run of the search for new game states, in seconds.
    pub seconds: f64,
    /// The number of envs at the end of this run of the search for new game states. A shortage of
    /// VRAM may have made it fewer than at the start.
    pub envs: usize,
    /// The number of cycles, or rounds of restoring and playing the envs, that the search
    /// completed.
    pub cycles: u64,
    /// The number of a search's rounds of random play that found nothing new, neither a state nor a
    /// lock-up.
    pub zero_delta_stalls: u64,
    /// The number of frames that this run of the search played, summed over all envs.
    pub frames: u64,
    /// The number of game states that this run of a search considered keeping: one for each env in
    /// each round of random play.
    pub candidates: u64,
    /// The number of game states that this run of a search judged to be new, and kept.
    pub accepted: u64,
    /// The share, from 0 to 1, of the game states considered by this run of a search that it judged
    /// to be new, and kept.
    pub acceptance_rate: f64,
    /// The number of exact distances between states that the run computed, beyond one for each
    /// candidate. It is for this crate's tests only.
    #[doc(hidden)]
    #[serde(skip)]
    pub exact_comparisons: u64,
    /// The number of new game states that the search has kept, including those of its earlier runs.
    pub archived: usize,
    /// The most generations between a search's start state and any state that it has kept. A state
    /// is one generation after the state from which random play reached it.
    pub depth: u32,
    /// The folders of the new game states that this run of a search kept, in the order in which it
    /// found them.
    #[serde(serialize_with = "lossy::each")]
    pub states: Vec<PathBuf>,
    /// The lock-ups found, including those of earlier runs.
    pub lock_ups: Vec<LockUp>,
    /// The path of a PNG that shows up to 100 archived states with their numbers, or `None` if the
    /// archive is empty. A file of the same name that ends in `.txt` has each number's state file.
    #[serde(serialize_with = "lossy::any")]
    pub contact_sheet: Option<PathBuf>,
}

/// What [plain random play](crate::Explorer::plain_play) found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlainPlay {
    /// The number of frames of plain random play, summed over all envs.
    pub frames: u64,
    /// The number of states reached that a search would have accepted.
    pub accepted: usize,
    /// The number of different places in the game's code at which an env locked up.
    pub lock_ups: usize,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, cycles, frames, candidates, accepted, archived, depth, seed, .. } =
            self;
        let [cycles, frames, candidates, accepted] =
            [cycles, frames, candidates, accepted].map(Separable::separate_with_commas);
        let stopped = self.stopped.words();
        writeln!(
            f,
            "{stopped} after {seconds:.1} s (cycles: {cycles}, frames: {frames}, seed: {seed})"
        )?;
        writeln!(f, "accepted {accepted} of {candidates} ({:.3}%)", 100.0 * self.acceptance_rate)?;
        if self.zero_delta_stalls > 0 {
            writeln!(f, "cycles that found nothing new: {}", self.zero_delta_stalls)?;
        }
        writeln!(f, "states in the archive: {archived}, to a depth of {depth}")?;
        for LockUp { site, is_new, path, is_endless_loop } in &self.lock_ups {
            let age = if *is_new { "new" } else { "known" };
            let kind = if *is_endless_loop { "endless loop" } else { "lock-up" };
            writeln!(f, "{age} {kind} at {site}: {}", path.display())?;
        }
        if let Some(path) = &self.contact_sheet {
            writeln!(f, "contact sheet: {}", path.display())?;
            let list = crate::sheet::list_path(path);
            writeln!(f, "the file to give to --state for each of its numbers: {}", list.display())?;
        }
        Ok(())
    }
}

impl fmt::Display for PlainPlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frames, accepted, lock_ups } = self;
        let frames = frames.separate_with_commas();
        writeln!(
            f,
            "plain random play (frames: {frames}, states: {accepted}, lock-ups: {lock_ups})"
        )
    }
}

/// Serialises paths as text, even those that are not Unicode.
pub(crate) mod lossy {
    use std::path::{Path, PathBuf};

    use serde::{Serialize, Serializer};

    pub fn one<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.to_string_lossy().serialize(to)
    }

    pub fn any<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
        path.as_deref().map(Path::to_string_lossy).serialize(to)
    }

    pub fn each<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
    }
}
