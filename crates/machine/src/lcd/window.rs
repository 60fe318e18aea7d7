//! When the window is armed, and the shape that it gives a line on which no register changes.

use super::beam::{FIRST_FETCH, FRAME, LINE, VBLANK_START, VISIBLE_LINES};
use super::pipeline::Start;
use super::registers::{Control, Registers, SCX, WINDOW_DOT, WINDOW_TOP, WX, WY};
use super::{Lcd, Moment, NO_LINE};
use crate::time::{ByTiming, Timing};

/// WX is this much more than the column at which the window starts.
pub const WX_OFFSET: i32 = 7;
/// The WX of the screen's last column. With it, a DMG starts the window as the line ends, so that
/// the window covers the next line.
pub const LAST_WX: u8 = 166;
/// The dots by which the window's start holds a line up (Pan Docs, "Mode 3 length").
const START_DOTS: u32 = 6;
/// The dots from a write until the window is armed by it (Gambatte's `late_wy_FFto2` tests).
const ARMING_DELAY: ByTiming = ByTiming(3, 6, 2);
/// The dot from which a write no longer makes LY meet WY on its line (Gambatte's
/// `late_enable_afterVblank` tests).
const MATCH_END: ByTiming = ByTiming(453, 452, 453);

/// Returns the dots from the start of line 0 until LY is compared with WY for a line. A CGB at
/// normal speed does that a machine cycle sooner, except for line 0 (Gambatte's `late_wy` tests).
#[inline(always)]
fn comparison(line: u8, timing: Timing) -> i32 {
    i32::from(line) * LINE as i32 + if timing == Timing::Cgb && line > 0 { -3 } else { 1 }
}

impl Registers {
    /// Returns whether LY has met WY, with the window switched on, by a dot of this frame.
    #[inline(always)]
    pub fn window_is_armed(&self, line: u32, dot: u32) -> bool {
        let top = u32::from(self.get(WINDOW_TOP));
        line > top || (line == top && dot >= FIRST_FETCH + u32::from(self.get(WINDOW_DOT)))
    }

    /// Returns whether a DMG that ends `line` with these registers starts the next in the window.
    #[inline(always)]
    pub fn carries_window_after(&self, line: u32) -> bool {
        self.get(WX) == LAST_WX && self.has(Control::WINDOW) && self.window_is_armed(line, LINE)
    }
}

/// What the window does to a line on which no register changes. This is the closed form of what
/// [`Pipeline`](super::pipeline::Pipeline) does dot by dot.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The column at which the window's own column 0 lies, if the line shows the window.
    pub origin: Option<i32>,
    /// The column of a blank pixel, which pushes the rest of the line to the right.
    pub gap: Option<i32>,
    /// The dots that the window adds to mode 3.
    pub dots: u32,
    /// How many rows the window moves on before its pixels are drawn.
    pub rows: u8,
}

impl Shape {
    /// Returns the shape of a line, or `None` if it is one of the few that have no closed form.
    #[inline(always)]
    pub fn of(line: u32, registers: &Registers, is_cgb: bool, start: Start) -> Option<Self> {
        let (is_on, is_carried) = (registers.has(Control::WINDOW), start == Start::InWindow);
        if registers.holds_sprite_on(line) {
            return None;
        }
        if !is_carried && !registers.window_is_armed(line, LINE) {
            return Some(Self::default());
        }
        let (wx, fine) = (registers.get(WX), i32::from(registers.get(SCX) % 8));
        let column = i32::from(wx) - WX_OFFSET;
        let gap = (!is_cgb && wx <= LAST_WX && (column + fine) % 8 == 0).then_some(column);
        // A window that is there from the first fetch loses pixels to the fine scroll.
        let scrolled = Self { origin: Some(-8 - fine), ..Self::default() };
        Some(match wx {
            _ if !registers.window_is_armed(line, FIRST_FETCH) => return None,
            _ if !is_on => Self { gap, ..Self::default() },
            ..LAST_WX if is_carried && gap.is_some() => return None,
            _ if is_carried => Self { gap, ..scrolled },
            0 if fine == 7 => return None,
            0 if fine != 0 => Self { dots: START_DOTS + 1, rows: 1, ..scrolled },
            LAST_WX if !is_cgb => Self { rows: 1, ..Self::default() },
            ..=LAST_WX => Self { origin: Some(column), dots: START_DOTS, rows: 1, gap: None },
            _ => Self::default(),
        })
    }
}

impl Lcd {
    /// Returns the dots from the start of line 0 to `now`. From the start of VBlank on, they are
    /// counted back from the next line 0.
    #[inline(always)]
    fn window_time(&self, now: Moment) -> i32 {
        let beam = self.beam(now);
        let dots = beam.line * LINE + beam.dot;
        (if dots < VISIBLE_LINES * LINE + VBLANK_START { dots } else { dots.wrapping_sub(FRAME) })
            as i32
    }

    /// Returns whether LY has met WY in this frame, or a write has made sure that it will.
    #[inline(always)]
    pub(super) fn has_met_window(&self, now: Moment) -> bool {
        self.is_on()
            && self.window_time(now) >= comparison(self.registers.get(WINDOW_TOP), now.timing)
    }

    /// Returns the line on which LY will meet WY if no register changes after `now`. An LCD that
    /// is ticked finds that out when it happens.
    #[inline(always)]
    pub(super) fn next_window_line(&self, now: Moment) -> u8 {
        let wy = self.registers.get(WY);
        let is_ahead = self.window_time(now) < comparison(wy, now.timing);
        if is_ahead && self.registers.has(Control::WINDOW) && !self.is_ticked {
            wy
        } else {
            NO_LINE
        }
    }

    /// Returns [`WINDOW_TOP`] and [`WINDOW_DOT`] as they are after a write to LCDC or WY.
    ///
    /// The two are compared again in the machine cycle after the write, so a match within a line
    /// arms the window too (Gambatte's `late_wy` and `late_enable_afterVblank` tests).
    #[inline(always)]
    pub fn window_after_write(&self, now: Moment) -> [u8; 2] {
        if self.has_met_window(now) {
            return [self.registers.get(WINDOW_TOP), self.registers.get(WINDOW_DOT)];
        }
        let (beam, wy) = (self.beam(now), self.registers.get(WY));
        // A DMG's LCDC acts early, but the comparison keeps to the machine cycles.
        let dot = if now.timing.is_cgb() { beam.dot } else { beam.dot.next_multiple_of(4) };
        let is_match = self.registers.has(Control::WINDOW) && u32::from(wy) == beam.line;
        let is_in_time =
            self.window_time(now) >= comparison(wy, now.timing) && dot < now.timing.of(MATCH_END);
        match is_match && is_in_time && beam.is_visible() {
            true => {
                [wy, (dot + now.timing.of(ARMING_DELAY)).saturating_sub(FIRST_FETCH).min(255) as u8]
            }
            false => [self.next_window_line(now), 0],
        }
    }

    /// Sets the line on which the window is to be armed, unless it has been.
    #[inline(always)]
    pub(super) fn aim_window(&mut self, now: Moment) {
        if !self.has_met_window(now) {
            self.set_window_top(self.next_window_line(now));
        }
    }

    /// Arms the window from the start of a line, with nothing logged.
    #[inline(always)]
    pub fn set_window_top(&mut self, top: u8) {
        (*self.registers.get_mut(WINDOW_TOP), *self.registers.get_mut(WINDOW_DOT)) = (top, 0);
    }

    /// Compares LY with WY if this dot is the one for that, in an LCD that is ticked.
    pub(super) fn compare_window_line(&mut self, now: Moment) {
        let wy = self.registers.get(WY);
        if self.registers.has(Control::WINDOW)
            && self.registers.get(WINDOW_TOP) == NO_LINE
            && self.window_time(now) == comparison(wy, now.timing)
        {
            *self.registers.get_mut(WINDOW_TOP) = wy;
        }
    }

    /// Returns whether a DMG starts a line in the window. That is settled as the line before ends.
    #[inline(always)]
    pub fn is_carried_into(&self, line: u32) -> bool {
        match u32::from(self.carry_line) == line {
            true => self.carries_window,
            false => line > 0 && self.registers.carries_window_after(line - 1),
        }
    }

    /// Returns whether a DMG starts line 0 in the window, unless that line is well under way at `now`.
    #[inline(always)]
    pub fn starts_in_window(&self, now: Moment) -> bool {
        self.is_carried_into(0) && self.window_time(now) < FIRST_FETCH as i32
    }

    /// Ends the frame's window as VBlank starts, and returns the next frame's [`WINDOW_TOP`]. What
    /// is carried over from the last line reaches line 0.
    #[inline(always)]
    pub fn end_window(&mut self, now: Moment) -> u8 {
        let carries_window = !now.timing.is_cgb() && self.is_carried_into(VISIBLE_LINES);
        (self.carry_line, self.carries_window) = (0, carries_window);
        self.next_window_line(now)
    }
}
