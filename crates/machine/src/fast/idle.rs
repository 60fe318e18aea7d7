//! Skips the passes of a loop that only waits.
//!
//! If a backward jump finds the registers as they were at its last pass, and nothing has been
//! written and no event has run in between, then each further pass is the same, until an event or
//! a change in something that the loop reads.

use super::registers::RegisterFile;
use crate::machine::LoopPass;
use crate::time::Time;

/// Tells whether the pass through a loop that has just ended can be repeated without running it.
pub(super) struct IdleDetector {
    /// The instant until which all that has been read since the last backward jump stays as it was.
    steady_until: Time,
}

impl IdleDetector {
    /// Returns a detector that knows of no pass before `now`.
    #[inline(always)]
    pub fn new(now: Time) -> Self {
        Self { steady_until: now }
    }

    /// Tells the detector of idle loops that something other than the registers and the clock has
    /// changed by `now`, so the next pass through the loop may differ and cannot be skipped.
    #[inline(always)]
    pub fn invalidate(&mut self, now: Time) {
        self.steady_until = now;
    }

    /// Like [`Self::invalidate`], but only if `changed`, and without a branch.
    #[inline(always)]
    pub fn invalidate_if(&mut self, changed: bool, now: Time) {
        self.steady_until = if changed { now } else { self.steady_until };
    }

    /// Tells the detector of idle loops that the loop may read something that changes at `instant`.
    #[inline(always)]
    pub fn note_change(&mut self, instant: Time) {
        self.steady_until = self.steady_until.min(instant);
    }

    /// Tells the detector of idle loops that a backward jump ended at `now`, and returns the instant
    /// to skip to. That is the end of the last pass that is sure to be like the one just made.
    /// `last` is the pass before, and becomes this one. No pass after it may cross `deadline`.
    #[inline(always)]
    pub fn pass(
        &mut self,
        regs: RegisterFile,
        last: &mut LoopPass,
        mut now: Time,
        deadline: Time,
    ) -> Time {
        let spare = now.until(self.steady_until);
        if spare > 0 && regs == bytemuck::must_cast(last.registers) {
            now += spare - spare.checked_rem(now.since(last.end)).unwrap_or(spare);
        }
        *last = LoopPass { registers: bytemuck::must_cast(regs), end: now };
        self.steady_until = deadline;
        now
    }
}
