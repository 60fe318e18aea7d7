//! The settings of a search.

use std::fmt::Display;
use std::ops::RangeBounds;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use swarmboy::Variable;

use crate::features::Features;
use crate::{Error, Result, Stop};

/// How long a cycle may play on after the time box has run out.
pub(crate) const OVERTIME: Duration = Duration::from_secs(1);
const YEAR_S: f64 = 365.0 * 86_400.0;

/// What a search accepts, how it plays and when it stops. The field names are the keys of a
/// policy's JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// The folder in which a search for new game states stores the states and lock-ups that it
    /// finds. The default is `artifacts`.
    pub out_dir: PathBuf,
    /// The number of states that one run of a search for new game states keeps before it stops, or
    /// `None` for no limit. The default is 25.
    pub target_accepts: Option<u64>,
    /// The time limit, in seconds, of one run of a search for new game states; the default is 600.
    /// The search begins no round of random play after the limit, and gives up a round that is
    /// still playing a second later.
    pub timebox_s: f64,
    /// The number of rounds of random play after which one run of a search for new game states
    /// stops. The default is no limit.
    pub cycles_max: Option<u64>,
    /// The least distance that a new state must have from every archived one. Distance is the root
    /// mean square difference of the shrunken screens, or of the `novelty_ram` bytes, scaled to
    /// 0..1. The default is 0.04.
    pub novelty_min_distance: f64,
    /// The regions of memory, such as `C000:C010`, by whose bytes a search compares states in place
    /// of the screen. They may have 16,384 bytes in all, and the default is none.
    pub novelty_ram: Vec<String>,
    /// The most generations between a search's start state and any state that it keeps, where a
    /// state is one generation after the state from which random play reached it. The default is no
    /// limit.
    pub recursion_depth_max: Option<u32>,
    /// The largest share of the states that a search keeps that may descend from any one state that
    /// it reached directly from its start state. The default is no limit.
    pub redundancy_ceiling: Option<f64>,
    /// The share of VRAM in use above which a search halves its number of envs at each round of
    /// random play, down to 256. The default is 0.75.
    pub vram_backoff_threshold: f64,
    /// The number of envs that a search plays at once. The default is 16,384 on a GPU, and 128 on
    /// the CPU.
    pub envs: Option<usize>,
    /// The seed of all the search's random choices. With `None`, the seed is 0 in a new archive,
    /// and is taken from the clock in a resumed one, so that a run that found nothing is not played
    /// again.
    pub seed: Option<u64>,
    /// The most new states that a search keeps from one round of random play, taking first those
    /// least like the states that it already has. The default is 8.
    pub accepts_per_cycle: u32,
    /// The number of steps, each with one choice of buttons, in a round of a search's random play.
    /// A round may have at most 1,440 frames, and the default is 4 steps.
    pub cycle_steps: u32,
    /// The number of frames in each step of a search's random play. The default is 24.
    pub frames_per_step: u32,
    /// The number of frames of a step for which the buttons are held down. In a shorter step, they
    /// are held throughout. The default is 16.
    pub hold: u32,
    /// The variables whose values make a state's cell, each as `name` or as `name//size`. With cells,
    /// a search keeps one state for each, and compares no screens. The default is none.
    pub cells: Vec<String>,
    /// The number of frames, summed over all envs, after which one run of a search stops at the end
    /// of its cycle. The default is no limit.
    pub frames_max: Option<u64>,
    /// The variables that `cells` may name. They come from a game file, and are no key of the JSON.
    #[serde(skip)]
    pub variables: Vec<(String, Variable)>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            out_dir: "artifacts".into(),
            target_accepts: Some(25),
            timebox_s: 600.0,
            cycles_max: None,
            novelty_min_distance: 0.04,
            novelty_ram: Vec::new(),
            recursion_depth_max: None,
            redundancy_ceiling: None,
            vram_backoff_threshold: 0.75,
            envs: None,
            seed: None,
            accepts_per_cycle: 8,
            cycle_steps: 4,
            frames_per_step: 24,
            hold: 16,
            cells: Vec::new(),
            frames_max: None,
            variables: Vec::new(),
        }
    }
}

impl Policy {
    /// Parses a policy from a JSON object, and [checks](Self::check) it. A key that is left out
    /// keeps its default, and `null` lifts a limit.
    pub fn from_json(text: &str) -> Result<Self> {
        let invalid = |problem: &dyn Display| Error::Policy { problem: problem.to_string() };
        let text = text.trim_start_matches('\u{FEFF}');
        if !text.trim_start().starts_with('{') {
            return Err(invalid(&"it is not a JSON object"));
        }
        let mut json = serde_json::Deserializer::from_str(text);
        let policy: Self = serde_path_to_error::deserialize(&mut json).map_err(|error| {
            if error.inner().is_data() { invalid(&error) } else { invalid(error.inner()) }
        })?;
        json.end().map_err(|error| invalid(&error))?;
        policy.check().map(|()| policy)
    }

    /// Checks that every value of the policy is in its range. Fails with [`Error::OutOfRange`],
    /// which names the key, if one is not.
    pub fn check(&self) -> Result<()> {
        const SHARE: &str = "a number above 0 and at most 1";
        const LIMIT: &str = "1 or more, or no limit: null in JSON, none in a flag";
        let share = f64::MIN_POSITIVE..=1.0;
        within("target_accepts", self.target_accepts, 1.., LIMIT)?;
        within(
            "timebox_s",
            Some(self.timebox_s),
            f64::MIN_POSITIVE..=YEAR_S,
            "seconds above 0, up to a year",
        )?;
        within("cycles_max", self.cycles_max, 1.., LIMIT)?;
        within("frames_max", self.frames_max, 1.., LIMIT)?;
        within("novelty_min_distance", Some(self.novelty_min_distance), share.clone(), SHARE)?;
        within("recursion_depth_max", self.recursion_depth_max, 1.., LIMIT)?;
        within("redundancy_ceiling", self.redundancy_ceiling, share.clone(), SHARE)?;
        within("vram_backoff_threshold", Some(self.vram_backoff_threshold), share, SHARE)?;
        within("envs", self.envs, 1.., "1 or more")?;
        within("accepts_per_cycle", Some(self.accepts_per_cycle), 1.., "1 or more")?;
        within("cycle_steps", Some(self.cycle_steps), 1.., "1 or more")?;
        within("frames_per_step", Some(self.frames_per_step), 1.., "1 or more")?;
        within("hold", Some(self.hold), 1.., "1 or more")?;
        // Each find is replayed on the precise executor, and that is never broken off.
        let frames = Some(self.frames_per_cycle());
        within(
            "cycle_steps times frames_per_step",
            frames,
            ..=1440,
            "at most 1,440 frames to a cycle",
        )?;
        if !self.cells.is_empty() && !self.novelty_ram.is_empty() {
            let (value, allowed) = ("given beside novelty_ram".into(), "only one of the two");
            return Err(Error::OutOfRange { key: "cells", value, allowed });
        }
        Features::of_ram(&self.novelty_ram).map(drop)
    }

    /// Returns the limit, other than on accepted states, that a run has reached, if any.
    pub(crate) fn limit_reached(&self, cycles: u64, frames: u64, began: Instant) -> Option<Stop> {
        let limits = [
            (Some(cycles) == self.cycles_max, Stop::Cycles),
            (self.frames_max.is_some_and(|most| frames >= most), Stop::Frames),
            (began.elapsed().as_secs_f64() >= self.timebox_s, Stop::Timebox),
        ];
        limits.into_iter().find_map(|(holds, stop)| holds.then_some(stop))
    }

    /// Returns when a run gives up a cycle that is still playing.
    pub(crate) fn deadline(&self, began: Instant) -> Option<Instant> {
        let timebox = Duration::try_from_secs_f64(self.timebox_s).ok()?;
        began.checked_add(timebox.saturating_add(OVERTIME))
    }

    pub(crate) fn frames_per_cycle(&self) -> u64 {
        u64::from(self.cycle_steps) * u64::from(self.frames_per_step)
    }
}

fn within<T: PartialOrd + Display>(
    key: &'static str,
    value: Option<T>,
    range: impl RangeBounds<T>,
    allowed: &'static str,
) -> Result<()> {
    match value.filter(|value| !range.contains(value)) {
        Some(value) => Err(Error::OutOfRange { key, value: value.to_string(), allowed }),
        None => Ok(()),
    }
}
