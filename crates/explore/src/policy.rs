//! The settings of a search.

use std::fmt::Display;
use std::ops::RangeBounds;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::features::Features;
use crate::{Error, Result};

const YEAR_S: f64 = 365.0 * 86_400.0;

/// What a search accepts, how it plays and when it stops. The fields are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// The artifact store that holds the archive. The default is `artifacts`.
    pub out_dir: PathBuf,
    /// A run stops when it has accepted this many more states. The default is 25.
    pub target_accepts: Option<u64>,
    /// A run begins no cycle after this many seconds, and gives up one that lasts a second longer.
    /// The default is 600.
    pub timebox_s: f64,
    /// A run stops after this many cycles.
    pub cycles_max: Option<u64>,
    /// The least distance of a new state from every archived one. The default is 0.04.
    pub novelty_min_distance: f64,
    /// Regions such as `C000:C010`, whose bytes are compared in place of the screen.
    pub novelty_ram: Vec<String>,
    /// The most generations from the start state.
    pub recursion_depth_max: Option<u32>,
    /// The largest share of the accepted states that may descend from one of the first generation.
    pub redundancy_ceiling: Option<f64>,
    /// Above this share of VRAM, the batch is halved. The default is 0.75.
    pub vram_backoff_threshold: f64,
    /// The batch size. The default is 16,384 on a GPU, and 128 on the CPU.
    pub envs: Option<usize>,
    /// The seed of all its choices. Without one, it is 0 in a new archive, and taken from the clock in a
    /// resumed one, so that a run that found nothing is not played again.
    pub seed: Option<u64>,
    /// The most states that one cycle accepts, the farthest first. The default is 8.
    pub accepts_per_cycle: u32,
    /// The steps of a cycle. The default is 4.
    pub cycle_steps: u32,
    /// The frames of a step. The default is 24.
    pub frames_per_step: u32,
    /// The frames of a step for which its buttons are down, or all if it has fewer. The default is 16.
    pub hold: u32,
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
        }
    }
}

impl Policy {
    /// Reads and checks a JSON object. A key that it leaves out keeps its default, and `null` lifts a limit.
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

    /// Fails, naming the key, unless every value is in its range.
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
        Features::new(&self.novelty_ram).map(drop)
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
