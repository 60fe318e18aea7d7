//! The reference for how the LCD passes time: one dot after another, with no formula for the length
//! of a line and no event. The precise executor uses it.

use super::beam::{CERTAIN_HBLANK, FRAME, LINE, VISIBLE_LINES};
use super::pipeline::{Action, Pipeline};
use super::registers::Registers;
use super::sprites::Oam;
use super::{Lcd, Moment, NO_LINE};
use crate::devices::interrupts::Interrupts;

impl Lcd {
    /// Changes between ticking and the fast executor's way, at `now`. The caller must schedule the
    /// LCD's events again.
    pub fn set_ticked(&mut self, is_ticked: bool, now: Moment) {
        (self.is_ticked, self.measured_line) = (is_ticked, NO_LINE);
        self.aim_window(now);
    }

    /// Runs the dot at `now` of an LCD that is on, and calls `act` with what that does to pixels.
    /// Returns the interrupts that it requests.
    #[inline]
    pub fn tick(
        &mut self,
        oam: &Oam,
        now: Moment,
        act: impl FnMut(Action, &Pipeline, &Registers),
    ) -> Interrupts {
        self.compare_window_line(now);
        self.continue_line(oam, now, act);
        if self.starts_vblank(now) || !self.registers.sources().is_empty() {
            self.run_event(oam, now)
        } else {
            Interrupts::empty()
        }
    }

    /// Runs the beam's line up to and including the dot at `now`, from its start if need be.
    #[inline]
    pub fn continue_line(
        &mut self,
        oam: &Oam,
        now: Moment,
        mut act: impl FnMut(Action, &Pipeline, &Registers),
    ) {
        let beam = self.beam(now);
        if !beam.is_visible() || now.dot.since(self.origin) >= FRAME {
            return;
        }
        if u32::from(self.pipeline.line) != beam.line {
            self.pipeline = self.new_pipeline(beam.line, now.timing);
        }
        let Self { pipeline, registers, carry_line, carries_window, .. } = self;
        pipeline.run(beam.dot + 1, registers, oam, |action, pipeline| {
            if let Action::End { carries_window: carries } = action {
                (*carry_line, *carries_window) = (pipeline.line + 1, carries);
            }
            act(action, pipeline, registers);
        });
        let end = if pipeline.is_done { pipeline.dot } else { CERTAIN_HBLANK as u16 };
        (self.measured_line, self.hblank_start) = (pipeline.line, end);
    }

    /// Returns how many lines of this frame lie wholly before `now`.
    pub fn lines_before(&self, now: Moment) -> u32 {
        (self.origin.until(now.dot) / LINE).min(VISIBLE_LINES)
    }
}
