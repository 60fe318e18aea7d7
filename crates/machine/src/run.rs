//! Runs: what a machine has been asked to do, and how much of that is left.
//!
//! [`Machine::begin`](crate::Machine::begin) gives a machine a [`Plan`]. An executor then carries
//! it out up to a [`Limit`], and can be called again to go on. Where it stops changes no result.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::lcd::beam::FRAME;
use crate::time::{DOTS_PER_CYCLE, NEVER};

/// The frames that a machine is to run, and the buttons that it holds meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Plan {
    pub(crate) frames: u32,
    pub(crate) hold: u32,
    pub(crate) buttons: u8,
    pub(crate) draw: bool,
    _padding: [u8; 2],
}

impl Plan {
    /// Returns a plan for a machine to run `frames` frames with no button down. With `draw`, the
    /// last frame is drawn.
    pub fn new(frames: u32, draw: bool) -> Self {
        Self { frames, draw, ..Self::default() }
    }

    /// Returns this plan with `buttons` held for its first `frames` frames. Buttons that are held
    /// to the end of the plan stay down until the next plan changes them.
    #[inline(always)]
    pub fn holding(self, buttons: u8, frames: u32) -> Self {
        Self { buttons, hold: frames, ..self }
    }

    /// Returns the plan of one env of a batch, which has buttons of its own and may run fewer
    /// frames.
    #[inline(always)]
    pub fn for_env(self, buttons: u8, frames: u32) -> Self {
        Self { buttons, frames: self.frames.min(frames), ..self }
    }
}

/// How far one call of an executor goes: it stops at the end of the plan, after a number of frames,
/// or after a number of dots, whichever comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Limit {
    pub(crate) frames: u32,
    pub(crate) dots: u32,
}

// Even at two clocks to a dot, a call ends before the instants that stand for "never".
const _: () = assert!(2 * Limit::MAX_DOTS < NEVER);

impl Limit {
    /// The most frames in one call of an executor, which keeps all instants comparable in 32 bits.
    pub const MAX_FRAMES: u32 = 4096;
    /// More dots than [`Self::MAX_FRAMES`] frames can have. The first frame of an imported state
    /// may be a long one.
    const MAX_DOTS: u32 = (Self::MAX_FRAMES + 8) * FRAME;

    /// Returns a limit that stops a call of an executor when `frames` frames have ended. The count
    /// is from 1 to [`Self::MAX_FRAMES`].
    pub const fn frames(frames: u32) -> Self {
        assert!(1 <= frames && frames <= Self::MAX_FRAMES, "the limit is out of range");
        Self { frames, dots: Self::MAX_DOTS }
    }

    /// Returns a limit that also stops a call of an executor at the first instruction boundary that
    /// is `dots` or more into the call.
    ///
    /// Such a stop may leave the machine within a frame, where it can be inspected and run on, but
    /// not saved.
    pub fn or_dots(self, dots: u64) -> Self {
        let dots = dots.min(self.dots.into()) as u32;
        Self { dots: dots.next_multiple_of(DOTS_PER_CYCLE), ..self }
    }
}

/// A plan in progress.
#[derive(Clone, Copy, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Run {
    /// The part of a machine's plan that is still to run, the current frame included.
    pub left: Plan,
    /// How many more frames the current call of an executor may finish before it must stop.
    pub frames_in_call: u16,
    /// Whether the current frame has been given its buttons.
    pub frame_has_begun: bool,
    _padding: u8,
}
