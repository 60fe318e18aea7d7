//! Runs: what a machine has been asked to do, and how much of that is left.
//!
//! [`Machine::begin`](crate::Machine::begin) gives a machine a [`Plan`]. An executor then carries
//! it out up to a [`Limit`], and can be called again to go on. Where it stops changes no result.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::lcd::beam::FRAME;
use crate::span::Span;
use crate::time::{DOTS_PER_CYCLE, NEVER_DOTS};

/// The frames that a machine is to run, and the buttons that it holds meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Plan {
    pub(crate) frames: u32,
    pub(crate) hold: u32,
    pub(crate) buttons: u8,
    /// How many of the last frames are drawn.
    pub(crate) drawn_frames: u8,
    pub(crate) _padding: [u8; 2],
}

impl Plan {
    /// Returns a plan for a machine to run `frames` frames with no button down. With `draw`, the
    /// last frame is drawn.
    pub fn new(frames: u32, draw: bool) -> Self {
        Self { frames, drawn_frames: draw.into(), ..Self::default() }
    }

    /// Returns this request to run frames, changed to draw its last `frames` frames.
    #[inline(always)]
    pub fn drawing(self, frames: u8) -> Self {
        Self { drawn_frames: frames, ..self }
    }

    /// Returns the buttons of this request to run frames, its number of frames, and for how many of
    /// them the buttons are held.
    pub fn parts(self) -> (u8, u32, u32) {
        (self.buttons, self.frames, self.hold)
    }

    /// Returns this request to run frames, with `buttons` held for the first `frames` of them.
    /// Buttons that are held to the end of its last frame stay down until the next request changes
    /// them.
    #[inline(always)]
    pub fn holding(self, buttons: u8, frames: u32) -> Self {
        Self { buttons, hold: frames, ..self }
    }

    /// Returns one env's copy of this request to run frames, which a whole batch shares. The copy
    /// holds the env's own `buttons` and runs at most `frames` frames.
    #[inline(always)]
    pub fn for_env(self, buttons: u8, frames: u32) -> Self {
        Self { buttons, frames: self.frames.min(frames), ..self }
    }
}

/// A limit on how much one call emulates: the call stops after a number of frames, after a number
/// of dots, or when the machine has no frames left to run, whichever comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Limit {
    pub(crate) frames: u32,
    pub(crate) dots: u32,
}

// A call ends before the instants that stand for "never".
const _: () = assert!(Limit::MAX_DOTS < NEVER_DOTS);

impl Limit {
    /// The most frames that a machine may be emulated for in one call, which keeps all timestamps
    /// comparable in 32 bits.
    pub const MAX_FRAMES: u32 = 4096;
    /// More dots than [`Self::MAX_FRAMES`] frames can have. The first frame of an imported state
    /// may be a long one.
    const MAX_DOTS: u32 = (Self::MAX_FRAMES + 8) * FRAME;

    /// Returns a limit that makes a call that emulates a machine return once `frames` frames have
    /// ended. The count is from 1 to [`Self::MAX_FRAMES`].
    pub const fn frames(frames: u32) -> Self {
        assert!(1 <= frames && frames <= Self::MAX_FRAMES, "the limit is out of range");
        Self { frames, dots: Self::MAX_DOTS }
    }

    /// Returns the most frames that this limit lets a call run.
    #[inline(always)]
    pub const fn frame_count(self) -> u32 {
        self.frames
    }

    /// Returns the limit of a linked machine's turn, which ends after `dots` or with the LCD's frame.
    #[inline(always)]
    pub const fn turn(dots: u32) -> Self {
        Self { frames: 1, dots }
    }

    /// Returns this limit on how much one call emulates, tightened so that the call also stops at
    /// the first instruction boundary that is `dots` or more into it.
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
    /// The frames that the machine still has to run, the current frame included, and the buttons
    /// that it holds meanwhile.
    pub left: Plan,
    /// How many more frames the machine may finish before the call that is emulating it must
    /// return.
    pub frames_in_call: u16,
    /// Whether the current frame has been given its buttons.
    pub frame_has_begun: bool,
    _padding: u8,
}

/// How far a step with a [`Course`](crate::Course) has come. It is no part of a saved state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Progress {
    /// The presses of buttons that are still to come after the current one.
    pub presses: Span,
    /// How many frames the step's wait has lasted.
    pub waited: u32,
    /// The value of `waited` at which the step ends even if its wait is not over.
    pub pauses_at: u32,
    /// Whether the course's condition for an end has held after some frame.
    pub has_ended: bool,
    /// Whether the step's wait is not over.
    pub is_waiting: bool,
    /// Whether the step's wait has been given up, at its limit.
    pub has_timed_out: bool,
    /// Whether the condition for an end is known not to hold while its inputs are `end_inputs`.
    pub(crate) is_end_ruled_out: bool,
    pub(crate) end_inputs: [u32; 2],
}

impl Progress {
    /// The progress of a step that has one press of buttons, and waits for as long as it must.
    pub(crate) const BEGUN: Self = Self {
        presses: Span { first: 0, len: 0 },
        waited: 0,
        pauses_at: u32::MAX,
        has_ended: false,
        is_waiting: false,
        has_timed_out: false,
        is_end_ruled_out: false,
        end_inputs: [0; 2],
    };
}

/// Does some work by a call through a pointer. The work must make no other such call, or a GPU's
/// assembler cannot tell how deep the stack gets.
///
/// The assembler shares one set of registers among a chain of direct calls, and a deep chain makes
/// the instruction loop spill. A function that is called through a pointer saves its own. Make `work`
/// a `move` closure, since whatever it borrows must live in memory.
#[inline(always)]
pub(crate) fn through_pointer<Work: FnOnce() -> T, T>(work: Work) -> T {
    core::hint::black_box::<fn(Work) -> T>(|work| work())(work)
}
