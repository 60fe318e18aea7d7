//! What a lockstep run does, as it is stored in `entity.json`.

use serde::{Deserialize, Serialize};
use swarmboy::{Buttons, Region, Script, Step};

use crate::text::Text;
use crate::{Aspect, Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub envs: usize,
    /// The envs that are compared. If none are given, a few are spread over the batch.
    pub sample: Vec<usize>,
    pub script: Text<Script>,
    pub start_frames: u32,
    pub steps: u64,
    pub frames_per_step: u32,
    pub hold: u32,
    /// The seed of the random buttons that are pressed while two emulators are compared, or `None`
    /// if no buttons are pressed.
    pub seed: Option<u64>,
    pub compare_every: u64,
    /// The parts of the emulators' state that a lockstep run compares. If none are given, it
    /// compares the registers, the cycle count, and memory if there are regions.
    pub compare: Vec<Aspect>,
    pub regions: Vec<Text<Region>>,
}

/// How many envs of a batch are compared unless they are named.
const DEFAULT_SAMPLE: usize = 4;
/// The number of frames that the lockstep boot ROM takes.
const BOOT_FRAMES: u32 = 3;

impl Default for Settings {
    fn default() -> Self {
        Self {
            envs: 1,
            sample: Vec::new(),
            script: Text::default(),
            start_frames: 0,
            steps: 1024,
            frames_per_step: 1,
            hold: 8,
            seed: Some(0),
            compare_every: 1,
            compare: Vec::new(),
            regions: Vec::new(),
        }
    }
}

impl Settings {
    /// Checks a lockstep run's settings, and returns them with the defaults filled in for which
    /// envs and which parts of their state to compare.
    pub fn resolved(mut self) -> Result<Self> {
        let refuse = |problem: String, help| Err(Error::Settings { problem, help });
        let counts = [
            ("envs", self.envs as u64),
            ("steps", self.steps),
            ("frames per step", self.frames_per_step.into()),
            ("the steps between comparisons", self.compare_every),
        ];
        if let Some((name, _)) = counts.into_iter().find(|&(_, count)| count == 0) {
            return refuse(
                format!("{name} must be at least 1"),
                "a run that compares nothing proves nothing",
            );
        }
        if let Some(env) = self.sample.iter().find(|&&env| env >= self.envs) {
            return refuse(
                format!("the sample has env {env}, and there are {} envs", self.envs),
                "envs are numbered from 0",
            );
        }
        if self.sample.is_empty() {
            let last = self.envs as u128 - 1;
            let spread = (0..DEFAULT_SAMPLE as u128)
                .map(|index| index * last / (DEFAULT_SAMPLE as u128 - 1));
            self.sample = spread.map(|env| env as usize).collect();
        }
        if self.compare.is_empty() {
            self.compare = vec![Aspect::Registers, Aspect::Cycles];
            self.compare.extend(self.regions.first().map(|_| Aspect::Memory));
        }
        self.sample.sort_unstable();
        self.sample.dedup();
        self.compare.sort_unstable();
        self.compare.dedup();
        match (self.compare.contains(&Aspect::Memory), self.regions.is_empty()) {
            (true, true) => refuse(
                "memory is to be compared, but no region is given".into(),
                "add one, such as C000:E000",
            ),
            (false, false) => refuse(
                "regions are given, but memory is not compared".into(),
                "add memory to what is compared",
            ),
            _ => Ok(self),
        }
    }

    /// Returns the stretches of consecutive frames, each run in one call, that make up one step of
    /// a comparison of two emulators. Step 0 is the boot ROM and the opening button script.
    pub fn segments(&self, step: u64) -> Vec<Segment> {
        if step > 0 {
            let shape = Step::frames(self.frames_per_step).hold(self.hold);
            return vec![Segment { scripted: None, shape: shape.draw(self.is_compared(step)) }];
        }
        let segments = opening(&self.script.0, self.start_frames);
        segments.map(|(buttons, shape)| Segment { scripted: Some(buttons), shape }).collect()
    }

    pub fn is_compared(&self, step: u64) -> bool {
        step.is_multiple_of(self.compare_every) || step == self.steps
    }

    /// Returns an env's random buttons in a step, counted from 1. They match those of
    /// `swarmboy run`.
    pub fn buttons(&self, env: usize, step: u64) -> Buttons {
        self.seed.map_or(Buttons::NONE, |seed| Buttons::random(seed, env, step - 1))
    }
}

/// Returns the buttons and steps that lead from power-on through the boot ROM and the first
/// `frames` frames of `script`.
pub fn opening(script: &Script, frames: u32) -> impl Iterator<Item = (Buttons, Step)> {
    [(Buttons::NONE, Step::frames(BOOT_FRAMES))].into_iter().chain(script.steps(0..frames))
}

/// A part of a lockstep run's step: consecutive frames that an emulator runs in one call, with one
/// set of buttons for each env.
pub struct Segment {
    /// The buttons that every env holds during these frames, if they belong to the boot ROM or the
    /// button script that opens a comparison of two emulators. It is `None` for later frames, in
    /// which each env has its own buttons.
    pub scripted: Option<Buttons>,
    pub shape: Step,
}
