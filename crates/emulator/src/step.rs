//! The shape of a step.

use std::time::Duration;

use swarmboy_machine::Plan;

/// The duration of one frame, which is 70,224 clocks.
const FRAME: Duration = Duration::from_nanos(16_742_706);

/// How long a step runs, how long it holds its buttons, and whether it draws its last frame.
///
/// ```
/// use swarmboy::Step;
///
/// assert_eq!(Step::default(), Step::frames(24).hold(8).draw(true));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Step {
    pub(crate) frames: u32,
    pub(crate) hold: u32,
    pub(crate) draw: bool,
}

impl Step {
    /// Returns a step of `frames` frames, which holds its buttons throughout and draws its last
    /// frame.
    pub const fn frames(frames: u32) -> Self {
        Self { frames, hold: frames, draw: true }
    }

    /// Sets the number of frames after which the step releases its buttons. Buttons held to the end
    /// of a step stay down, so that the next step can go on holding them.
    pub const fn hold(self, frames: u32) -> Self {
        Self { hold: frames, ..self }
    }

    /// Sets whether the step draws its last frame. If it does not, pictures and observations stay
    /// as they were.
    ///
    /// In a swarm with [`Observation::None`](crate::Observation::None), the first step that draws
    /// allocates about 10 KB more for each env.
    pub const fn draw(self, draw: bool) -> Self {
        Self { draw, ..self }
    }

    /// Returns the number of frames that the step runs.
    pub const fn frame_count(self) -> u32 {
        self.frames
    }

    /// Returns the number of frames for which the step holds its buttons down.
    pub fn held_frames(self) -> u32 {
        self.hold.min(self.frames)
    }

    /// Returns how long the step would last on a real Game Boy.
    pub fn duration(self) -> Duration {
        FRAME * self.frames
    }

    /// Returns whether the step draws its last frame.
    pub const fn draws(self) -> bool {
        self.draw
    }

    /// Returns the step as a machine's plan, which has no buttons yet.
    pub(crate) fn plan(self) -> Plan {
        Plan::new(self.frames, self.draw).holding(0, self.hold)
    }
}

impl Default for Step {
    fn default() -> Self {
        Self::frames(24).hold(8)
    }
}
