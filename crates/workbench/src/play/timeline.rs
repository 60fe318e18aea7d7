//! All that has been played since a state was loaded, from which any moment of it can be had again.

use std::collections::BTreeMap;
use std::ops::Range;

use swarmboy::{Addresses, Buttons, State, Step, Swarm, Variable};

/// The frames from one kept state to the next, and so the most that a seek replays.
const KEYFRAME_GAP: u32 = 300;

pub struct Timeline {
    /// The presses that led to frame 0, if they are known.
    pub lead: Vec<(Buttons, Step)>,
    /// The number of frames up to the present moment. Those after it have been rewound.
    pub position: u32,
    /// The buttons of each frame.
    pub inputs: Vec<Buttons>,
    /// The values that were set by hand just before each frame.
    writes: BTreeMap<u32, Vec<(Variable, i64)>>,
    /// The state before some of the frames, and before their writes.
    keyframes: BTreeMap<u32, State>,
}

impl Timeline {
    pub fn new(origin: State, lead: Vec<(Buttons, Step)>) -> Self {
        let (position, inputs, writes) = Default::default();
        Self { lead, position, inputs, writes, keyframes: [(0, origin)].into() }
    }

    /// Forgets what has been rewound, so that play can go another way.
    pub fn drop_future(&mut self) {
        self.inputs.truncate(self.position as usize);
        self.writes.split_off(&(self.position + 1));
        self.keyframes.split_off(&(self.position + 1));
    }

    /// Sets a variable in `swarm`, which stands at the present moment.
    pub fn write(
        &mut self,
        swarm: &mut Swarm,
        variable: Variable,
        value: i64,
    ) -> swarmboy::Result<()> {
        if set(swarm, variable, value)? {
            self.drop_future();
            self.writes.entry(self.position).or_default().push((variable, value));
        }
        Ok(())
    }

    /// Moves the present on by the frame that `swarm` has just run.
    pub fn pass_frame(&mut self, swarm: &mut Swarm) -> swarmboy::Result<()> {
        self.position += 1;
        if self.position.is_multiple_of(KEYFRAME_GAP)
            && !self.keyframes.contains_key(&self.position)
        {
            self.keyframes.insert(self.position, swarm.save_state(0)?);
        }
        self.repeat_writes(swarm)
    }

    /// Puts `swarm` at a frame, with its picture, and makes that the present.
    pub fn seek(&mut self, swarm: &mut Swarm, frame: u32) -> swarmboy::Result<()> {
        let frame = frame.min(self.inputs.len() as u32);
        // A keyframe's own picture may be stale, so at least one frame is run.
        let (&first, state) = self.keyframes.range(..frame.max(1)).next_back().expect("0 is kept");
        swarm.load_state(0, state)?;
        self.position = first;
        self.repeat_writes(swarm)?;
        while self.position < frame {
            let step = Step::frames(1).draw(self.position + 1 == frame);
            swarm.step_with(&[self.inputs[self.position as usize]], step)?;
            self.pass_frame(swarm)?;
        }
        Ok(())
    }

    /// Returns the last frame up to the present before which a value was set by hand, or else 0.
    pub fn last_write(&self) -> u32 {
        self.writes.range(..=self.position).next_back().map_or(0, |(&frame, _)| frame)
    }

    /// Returns some frames as steps of unchanging buttons.
    pub fn steps(&self, frames: Range<u32>) -> impl Iterator<Item = (Buttons, Step)> {
        let runs = self.inputs[frames.start as usize..frames.end as usize].chunk_by(Buttons::eq);
        runs.map(|run| (run[0], Step::frames(run.len() as u32)))
    }

    fn repeat_writes(&self, swarm: &mut Swarm) -> swarmboy::Result<()> {
        let mut writes = self.writes.get(&self.position).into_iter().flatten();
        writes.try_for_each(|&(variable, value)| set(swarm, variable, value).map(drop))
    }
}

/// Gives a variable a value, and returns whether that changed any byte.
fn set(swarm: &mut Swarm, variable: Variable, value: i64) -> swarmboy::Result<bool> {
    let addresses = Addresses::new().variable(variable);
    let old = swarm.gather(&addresses)?;
    let mut new = old.clone();
    variable.encode(value, &mut new);
    if new != old {
        swarm.scatter(&addresses, &new)?;
    }
    Ok(new != old)
}
