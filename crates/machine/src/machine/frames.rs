//! The course of a run from frame to frame, which both executors follow.

use super::{Core, Machine};
use crate::memories::Memories;
use crate::run::{Limit, Plan};
use crate::screen::{DrawCursor, Window};
use crate::time::Time;

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns the start of the first machine cycle by which the frame has ended, or the call if
    /// that is sooner.
    #[inline(always)]
    pub(crate) fn next_pause(&self) -> Time {
        let pause = self.speed().time(self.core.lcd.frame_end.min(self.core.stop_at));
        if self.is_cgb() { pause.next_cycle() } else { pause }
    }

    /// Returns the first instant after `now` at which a VBlank starts, or would if the LCD were on.
    #[inline(always)]
    pub(crate) fn next_vblank(&self, now: Time) -> Time {
        self.speed().time(self.core.lcd.next_vblank(self.moment(now)))
    }

    #[inline(always)]
    pub(crate) fn frame_is_over(&self, now: Time) -> bool {
        self.speed().dots(now).reached(self.core.lcd.frame_end)
    }

    /// Returns whether the waiting lines should be drawn before the next instruction. Once they
    /// are drawn at the start of VBlank, the many writes that games make there need no log.
    #[inline(always)]
    pub(crate) fn is_time_to_draw(&self, now: Time) -> bool {
        let Core { cursor, lcd, .. } = &self.core;
        let is_complete = || lcd.shows_picture() && lcd.has_ended_picture(self.speed().dots(now));
        cursor.log_is_full() || (cursor.has_lines_left() && is_complete())
    }

    /// At [`Self::next_pause`], goes on to the next frame. Returns false instead if the call ends.
    #[inline(always)]
    pub(crate) fn pass_pause(&mut self, now: Time) -> bool {
        let (dot, core) = (self.speed().dots(now), &mut self.core);
        let frames = core.run.left.frames.min(core.run.frames_in_call.into());
        let goes_on = frames > 1 && !dot.reached(core.stop_at);
        if goes_on {
            core.end_frame();
            core.begin_frame();
        }
        goes_on
    }

    /// Ends a call of an executor, once the lines up to `now` have been drawn.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, now: Time) {
        if self.frame_is_over(now) {
            self.core.end_frame();
            self.core.cursor = DrawCursor::new(false, Window::default());
            self.core.run.frame_has_begun = false;
        }
    }
}

impl Core {
    /// Begins a call of an executor. The plan must have a frame left.
    #[inline(always)]
    pub(crate) fn resume(&mut self, limit: Limit) {
        self.stop_at = self.dot() + limit.dots;
        self.run.frames_in_call = limit.frames as u16;
        if !self.run.frame_has_begun && !self.is_linked {
            self.begin_frame();
        }
    }

    /// Returns what is left of the machine's plan, the current frame included.
    #[inline(always)]
    pub fn plan_left(&self) -> Plan {
        self.run.left
    }

    /// Makes `next` follow the current frame, which has ended and not been passed yet.
    #[inline(always)]
    pub(crate) fn follow_with(&mut self, next: Plan) {
        self.run.left = Plan { frames: next.frames + 1, hold: next.hold.saturating_add(1), ..next };
    }

    #[inline(always)]
    fn begin_frame(&mut self) {
        self.press_buttons();
        let Plan { frames, drawn_frames, .. } = self.run.left;
        let window = Window::new(self.lcd.is_carried_into(0));
        self.cursor = DrawCursor::new(frames <= drawn_frames.into(), window);
        self.begin_picture();
    }

    /// Holds the buttons that the plan has for its current frame.
    #[inline(always)]
    pub(crate) fn press_buttons(&mut self) {
        let Plan { hold, buttons, .. } = self.run.left;
        self.interrupts.requested |= self.joypad.hold(if hold > 0 { buttons } else { 0 });
    }

    /// Notes that the cursor has been set for the LCD's frame, and returns whether it had been before.
    #[inline(always)]
    pub(crate) fn begin_picture(&mut self) -> bool {
        core::mem::replace(&mut self.run.frame_has_begun, true)
    }

    /// Ends the LCD's frame. That is a frame of the plan too, unless the machine is one of a pair.
    #[inline(always)]
    fn end_frame(&mut self) {
        if !self.is_linked {
            self.count_frame();
        }
        self.run.frames_in_call -= 1;
        self.lcd.start_next_frame();
    }

    /// Ends the plan's current frame.
    #[inline(always)]
    pub(crate) fn count_frame(&mut self) {
        self.status.frames += 1;
        self.run.left.frames -= 1;
        self.run.left.hold = self.run.left.hold.saturating_sub(1);
    }
}
