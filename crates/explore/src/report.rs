//! What a search tells of itself.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use thousands::Separable;

/// A cycle that has just ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cycle {
    /// Counted from 1 in each run.
    pub number: u64,
    /// Its batch size, which shrinks when VRAM is short.
    pub envs: usize,
    /// The states that this run has accepted so far.
    pub accepted: u64,
    /// Whether it found nothing, and so writes nothing.
    pub zero_delta_stall: bool,
    /// Since the run began.
    pub seconds: f64,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It had accepted `target_accepts` states.
    Target,
    /// `timebox_s` had passed.
    Timebox,
    /// It had run `cycles_max` cycles.
    Cycles,
    /// The caller broke it off.
    #[default]
    Interrupted,
}

/// Where the processor is. It prints as a `.sym` file has it: `01:4A2F`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The ROM bank, or 0 outside the ROM.
    pub bank: u16,
    /// The address.
    pub pc: u16,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02X}:{:04X}", self.bank, self.pc)
    }
}

/// An illegal opcode that hangs the game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LockUp {
    /// Where it is.
    #[serde(flatten)]
    pub site: Site,
    /// Whether this run was the first to find it.
    pub is_new: bool,
    /// The artifact with the buttons that lead to it.
    #[serde(serialize_with = "lossy::one")]
    pub path: PathBuf,
}

/// What one run did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Why it ended.
    pub stopped: Stop,
    /// The seed that it used.
    pub seed: u64,
    /// How long it ran.
    pub seconds: f64,
    /// The batch size at its end.
    pub envs: usize,
    /// Its cycles.
    pub cycles: u64,
    /// Those of them that found nothing.
    pub zero_delta_stalls: u64,
    /// The frames of all its envs.
    pub frames: u64,
    /// The arrivals that it considered.
    pub candidates: u64,
    /// The states that it accepted.
    pub accepted: u64,
    /// Their share of the candidates.
    pub acceptance_rate: f64,
    /// The distances that the exact decisions took, beyond one for each candidate. For this crate's tests only.
    #[doc(hidden)]
    #[serde(skip)]
    pub exact_comparisons: u64,
    /// The states in the archive, with those of earlier runs.
    pub archived: usize,
    /// The most generations of any of them.
    pub depth: u32,
    /// The folders of the states that it accepted, in order.
    #[serde(serialize_with = "lossy::each")]
    pub states: Vec<PathBuf>,
    /// The lock-ups, with those of earlier runs.
    pub lock_ups: Vec<LockUp>,
    /// A picture of the archive, unless that is empty.
    #[serde(serialize_with = "lossy::any")]
    pub contact_sheet: Option<PathBuf>,
}

/// What [plain random play](crate::Explorer::plain_play) found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlainPlay {
    /// The frames of all its envs.
    pub frames: u64,
    /// The states that a search would have accepted from it.
    pub accepted: usize,
    /// The sites at which it locked up.
    pub lock_ups: usize,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, cycles, frames, candidates, accepted, archived, depth, seed, .. } =
            self;
        let [cycles, frames, candidates, accepted] =
            [cycles, frames, candidates, accepted].map(Separable::separate_with_commas);
        let stopped = match self.stopped {
            Stop::Target => "reached the target",
            Stop::Timebox => "reached the timebox",
            Stop::Cycles => "reached the limit on cycles",
            Stop::Interrupted => "interrupted",
        };
        writeln!(
            f,
            "{stopped} after {seconds:.1} s (cycles: {cycles}, frames: {frames}, seed: {seed})"
        )?;
        writeln!(f, "accepted {accepted} of {candidates} ({:.3}%)", 100.0 * self.acceptance_rate)?;
        if self.zero_delta_stalls > 0 {
            writeln!(f, "zero-delta stall in {} of the cycles", self.zero_delta_stalls)?;
        }
        writeln!(f, "states in the archive: {archived}, to a depth of {depth}")?;
        for LockUp { site, is_new, path } in &self.lock_ups {
            let age = if *is_new { "new" } else { "known" };
            writeln!(f, "{age} lock-up at {site}: {}", path.display())?;
        }
        self.contact_sheet
            .iter()
            .try_for_each(|path| writeln!(f, "contact sheet: {}", path.display()))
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

/// Paths as text, even those that are not Unicode.
mod lossy {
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
