//! What a run does, frame by frame.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::machine::Machine;
use crate::time::{CYCLE, Time};

/// The shape of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Plan {
    frames: u16,
    hold: u16,
    draw: bool,
    _padding: [u8; 3],
    clock_limit: u32,
}

impl Plan {
    /// The most frames in one run, which keeps all its instants comparable in 32 bits.
    pub const MAX_FRAMES: u32 = 4096;
    /// More clocks than any run has.
    const NO_LIMIT: u32 = 1 << 29;

    /// A run of `frames` frames, from 1 to [`Self::MAX_FRAMES`], with the buttons down for the
    /// first `hold`. If they are down to the end, they stay down until the next run changes them.
    /// With `draw`, the last frame is drawn.
    pub fn new(frames: u32, hold: u32, draw: bool) -> Self {
        assert!((1..=Self::MAX_FRAMES).contains(&frames), "a run cannot have {frames} frames");
        Self {
            frames: frames as u16,
            hold: hold.min(frames) as u16,
            draw,
            _padding: [0; 3],
            clock_limit: Self::NO_LIMIT,
        }
    }

    /// The run of a machine that has only `frames` frames left of its step, at least one. `draw` says
    /// whether that step draws its last frame.
    #[inline(always)]
    pub fn with_frames_left(self, frames: u32, draw: bool) -> Self {
        match u16::try_from(frames) {
            Ok(frames) if frames <= self.frames => {
                Self { frames, hold: self.hold.min(frames), draw, ..self }
            }
            _ => self,
        }
    }

    /// Cuts the run short at the first instruction boundary that is `clocks` or more into it.
    ///
    /// That leaves the machine within a frame. It can be inspected there, but neither saved nor
    /// run on.
    pub fn stop_after(self, clocks: u64) -> Self {
        Self {
            clock_limit: clocks.next_multiple_of(CYCLE.into()).min(Self::NO_LIMIT.into()) as u32,
            ..self
        }
    }
}

/// What is left of a plan. It is one word, since a GPU keeps it in a register throughout the run.
#[derive(Clone, Copy)]
pub(crate) struct Progress(u32);

impl Progress {
    /// The field with the frames after the current one.
    const LATER_FRAMES: u32 = Plan::MAX_FRAMES - 1;
    const DRAW: u32 = Plan::MAX_FRAMES;
    /// The top bits count the frames until the buttons are let go, and then wrap.
    const HELD_FRAME: u32 = 1 << 16;

    #[inline(always)]
    pub fn start(plan: Plan, buttons: u8, machine: &mut Machine) -> Self {
        let draw = if plan.draw { Self::DRAW } else { 0 };
        let progress =
            Self((u32::from(plan.hold) * Self::HELD_FRAME) | draw | (u32::from(plan.frames) - 1));
        machine.run_end = machine.now() + plan.clock_limit;
        machine.status.frames += u64::from(plan.frames);
        machine.interrupts.requested |=
            machine.joypad.hold(if plan.hold > 0 { buttons } else { 0 });
        machine.pen.start_frame(progress.draws_this_frame());
        progress
    }

    /// At [`Machine::next_pause`], whether the run ends there.
    #[inline(always)]
    pub fn is_over(self, machine: &Machine, now: Time) -> bool {
        self.0 & Self::LATER_FRAMES == 0 || now.reached(machine.run_end)
    }

    #[inline(always)]
    fn draws_this_frame(self) -> bool {
        self.0 & (Self::DRAW | Self::LATER_FRAMES) == Self::DRAW
    }

    /// Passes from a frame that is not the last to the next.
    #[inline(always)]
    pub fn next_frame(&mut self, machine: &mut Machine) {
        self.0 = self.0.wrapping_sub(Self::HELD_FRAME + 1);
        machine.lcd.start_next_frame();
        if self.0 < Self::HELD_FRAME {
            machine.joypad.hold(0);
        }
        if self.draws_this_frame() {
            machine.pen.start_frame(true);
        }
    }

    /// Ends the last frame, which has been drawn if it is wanted.
    #[inline(always)]
    pub fn finish(machine: &mut Machine, now: Time) {
        // A run that was cut short stays within its frame.
        if now.reached(machine.lcd.frame_end) {
            machine.lcd.start_next_frame();
        }
        machine.pen.start_frame(false);
    }
}
