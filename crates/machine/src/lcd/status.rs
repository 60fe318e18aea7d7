//! STAT and the LCD's two interrupts.
//!
//! The STAT interrupt is requested when the OR of its enabled sources rises (Pan Docs, "INT $48 —
//! STAT interrupt"). That signal is a function of the beam, so the LCD needs an event only where an
//! enabled source starts.

use super::beam::{Beam, CERTAIN_HBLANK, EARLIEST_HBLANK, EARLY_ZERO, EARLY_ZERO_MATCH, LAST_LINE};
use super::beam::{LAST_MATCH_START, LINE, MATCH_START, MODE_0_DELAY, MODE_2_START};
use super::beam::{OAM_PULSE_END, VBLANK_START, VISIBLE_LINES};
use super::registers::{LYC, STAT, Sources};
use super::sprites::Oam;
use super::{Lcd, Moment};
use crate::devices::interrupts::Interrupts;
use crate::time::{ByTiming, DotTime};

const MATCH_FLAG: u8 = 0x04;
/// The dots from the end of mode 3 to the HBlank source of the STAT interrupt (Mooneye's
/// `hblank_ly_scx_timing-GS`).
const HBLANK_SOURCE_DELAY: u32 = 1;
/// The dots from the end of mode 3 until a CGB's DMA is asked for a block (Gambatte's `hdma_start`
/// tests).
const BLOCK_DELAY: u32 = 2;
/// The dots for which a match must go on after a CGB's write to LYC, to request an interrupt
/// (Gambatte's `late_ff45_enable` tests, and Wilbert Pol's `ly_lyc_153_write-C`).
const SHORTEST_MATCH: ByTiming = ByTiming(0, 2, 3);

impl Lcd {
    /// Returns what STAT reads at `now`. With the LCD off, the mode is 0 (Pan Docs, "FF41 — STAT:
    /// LCD status").
    #[inline]
    pub fn stat(&mut self, oam: &Oam, now: Moment) -> u8 {
        let beam = self.beam(now);
        let (mode, matches) = match self.is_on() {
            true => (self.mode(beam, oam), self.line_matches(beam)),
            false => (0, self.held_match),
        };
        0x80 | self.registers.sources().bits() | if matches { MATCH_FLAG } else { 0 } | mode
    }

    #[inline]
    fn mode(&mut self, beam: Beam, oam: &Oam) -> u8 {
        let (start, delay) = (beam.mode_3_start(), beam.timing.of(MODE_0_DELAY));
        match (beam.line, beam.dot) {
            (VISIBLE_LINES, ..VBLANK_START) => 0,
            (VISIBLE_LINES.., _) => 1,
            // A CGB goes straight from mode 1 to mode 2 (Wilbert Pol's `ly00_mode1_2-C`).
            (0, 0) if beam.timing.is_cgb() => 1,
            (_, dot @ MODE_2_START..) if dot < start && !beam.starting => 2,
            _ if self.is_drawing(beam, start, delay, oam) => 3,
            _ => 0,
        }
    }

    /// Returns whether a CGB's DMA may copy a block at `now`: in an HBlank, or with the LCD off.
    #[inline]
    pub fn is_in_hblank(&mut self, oam: &Oam, now: Moment) -> bool {
        let beam = self.beam(now);
        !self.is_on()
            || (beam.is_visible() && !self.is_drawing(beam, 0, now.timing.of(MODE_0_DELAY), oam))
    }

    /// Returns the next instant after `now` at which a CGB's DMA may be asked for a block. It is
    /// asked then if [`Self::asks_for_block`].
    #[inline]
    pub fn next_block(&mut self, oam: &Oam, now: Moment) -> DotTime {
        match self.is_on() && !self.is_ticked {
            true => now.dot + self.until_hblank(self.beam(now), BLOCK_DELAY, oam),
            false => now.dot.never(),
        }
    }

    /// Returns whether an HBlank asks a CGB's DMA for a block at an instant from
    /// [`Self::next_block`].
    #[inline]
    pub fn asks_for_block(&mut self, oam: &Oam, now: Moment) -> bool {
        let beam = self.beam(now);
        beam.is_visible()
            && beam.dot >= EARLIEST_HBLANK
            && beam.dot == self.hblank_start(beam, oam) + BLOCK_DELAY
    }

    /// Returns STAT's match flag, for an LCD that is on.
    #[inline]
    pub(super) fn line_matches(&self, beam: Beam) -> bool {
        !beam.comparator_is_changing() && beam.compares_equal(self.registers.get(LYC))
    }

    /// Returns the sources of the STAT interrupt that hold at `now`, whether they are enabled or
    /// not.
    #[inline]
    fn active_sources(&mut self, oam: &Oam, now: Moment) -> Sources {
        let beam = self.beam(now);
        // On line 0 the OAM source comes two dots late (Mooneye's `intr_1_2_timing-GS`). It also
        // comes on line 144 (Mooneye's `vblank_stat_intr-GS`), where the HBlank source holds until
        // VBlank starts (Gambatte's `m1irq_lcdstat18`).
        let mut active = match (beam.line, beam.dot) {
            (0, ..MODE_2_START) => Sources::VBLANK,
            (0, MODE_2_START) => Sources::OAM_SCAN,
            (VISIBLE_LINES, ..VBLANK_START) => Sources::OAM_SCAN | Sources::HBLANK,
            (VISIBLE_LINES.., _) => Sources::VBLANK,
            _ if !beam.reached(OAM_PULSE_END) => Sources::OAM_SCAN,
            _ if self.is_drawing(beam, 0, HBLANK_SOURCE_DELAY, oam) => Sources::empty(),
            _ => Sources::HBLANK,
        };
        active.set(Sources::LINE_MATCH, beam.compares_equal(self.registers.get(LYC)));
        active
    }

    /// Writes STAT or LYC, and returns the interrupt that the write may request. On a DMG, a write
    /// to STAT enables every source for an instant (Pan Docs, "Spurious STAT interrupts").
    #[inline]
    pub fn write_status(&mut self, address: u16, value: u8, oam: &Oam, now: Moment) -> Interrupts {
        if now.timing.is_cgb() {
            return self.write_cgb_status(address, value, oam, now);
        }
        let enabled = self.registers.sources();
        let before = match self.is_on() {
            true => self.active_sources(oam, now),
            false if self.held_match => Sources::LINE_MATCH,
            false => Sources::empty(),
        };
        *self.registers.get_mut(address) = value;
        let matches = self.is_on() && self.line_matches(self.beam(now));
        let high = match address {
            STAT => !before.is_empty(),
            _ => matches && enabled.contains(Sources::LINE_MATCH),
        };
        request_if(high && !before.intersects(enabled))
    }

    /// Writes STAT or LYC of a CGB, and returns the interrupt that the write may request.
    #[inline]
    fn write_cgb_status(&mut self, address: u16, value: u8, oam: &Oam, now: Moment) -> Interrupts {
        let is_high = |lcd: &mut Self| {
            let active = match lcd.is_on() {
                true => lcd.active_sources(oam, now),
                false if lcd.held_match => Sources::LINE_MATCH,
                false => Sources::empty(),
            };
            active.intersects(lcd.registers.sources())
        };
        let was_high = is_high(self);
        *self.registers.get_mut(address) = value;
        let soon = self.beam(now.after(now.timing.of(SHORTEST_MATCH) as i32));
        let is_fleeting = address == LYC && self.is_on() && !soon.compares_equal(value);
        request_if(!was_high && is_high(self) && !is_fleeting)
    }

    /// Returns the interrupt that switching the LCD on may request, since that compares LYC with
    /// line 0 afresh (Mooneye's `stat_lyc_onoff`).
    #[inline]
    pub(super) fn interrupt_on_switch(&self, match_began: bool) -> Interrupts {
        request_if(match_began && self.registers.sources().contains(Sources::LINE_MATCH))
    }

    /// Runs the LCD's event that is due at `next_event`, and returns the interrupts that it
    /// requests.
    #[inline]
    pub fn run_event(&mut self, oam: &Oam, now: Moment) -> Interrupts {
        let enabled = self.registers.sources();
        let rises = !enabled.is_empty()
            && self.active_sources(oam, now).intersects(enabled)
            && !self.active_sources(oam, now.after(-1)).intersects(enabled);
        let mut requested = request_if(rises);
        requested.set(Interrupts::VBLANK, self.starts_vblank(now));
        requested
    }

    #[inline(always)]
    pub fn starts_vblank(&self, now: Moment) -> bool {
        let beam = self.beam(now);
        (beam.line, beam.dot) == (VISIBLE_LINES, VBLANK_START)
    }

    /// Sets `next_event` to the LCD's first event after `now`. While STAT's interrupt is already
    /// requested, its sources need no event, so this must be called again when that request is
    /// cleared.
    #[inline]
    pub fn schedule(&mut self, requested: Interrupts, oam: &Oam, now: Moment) {
        if !self.is_on() || self.is_ticked {
            self.next_event = now.dot.never();
            return;
        }
        let beam = self.beam(now);
        let sources = match requested.contains(Interrupts::STAT) {
            true => Sources::empty(),
            false => self.registers.sources(),
        };
        let mut wait = beam.until(VISIBLE_LINES, VBLANK_START);
        if sources.contains(Sources::LINE_MATCH) {
            wait = wait.min(match u32::from(self.registers.get(LYC)) {
                0 => beam.until(LAST_LINE, EARLY_ZERO_MATCH),
                LAST_LINE => beam.until(LAST_LINE, now.timing.of(LAST_MATCH_START)),
                line @ ..LAST_LINE => beam.until(line, now.timing.of(MATCH_START)),
                _ => wait,
            });
        }
        if sources.contains(Sources::OAM_SCAN) {
            let next_line = if beam.is_visible() { LINE - beam.dot } else { wait };
            wait = wait.min(next_line).min(beam.until(0, MODE_2_START));
        }
        if sources.contains(Sources::HBLANK) {
            wait = wait.min(self.until_hblank(beam, HBLANK_SOURCE_DELAY, oam));
        }
        self.next_event = now.dot + wait;
    }

    /// Returns the dots until the next event that is needed to meet the instant `delay` dots after
    /// the end of each mode 3. A line's length is not known before its mode 3, so the first event
    /// of each line is at the earliest dot possible.
    #[inline]
    fn until_hblank(&mut self, beam: Beam, delay: u32, oam: &Oam) -> u32 {
        let earliest = EARLIEST_HBLANK + delay;
        let start = match beam.dot {
            _ if !beam.is_visible() => return beam.until(0, earliest),
            dot @ ..CERTAIN_HBLANK if dot >= earliest => self.hblank_start(beam, oam) + delay,
            _ => earliest,
        };
        if beam.dot < start { start - beam.dot } else { LINE - beam.dot + earliest }
    }

    /// Returns the first instant after `then` at which LY may read differently.
    #[inline]
    pub fn ly_steady_until(&self, then: Moment) -> DotTime {
        let beam = self.beam(then);
        match beam.line {
            _ if !self.is_on() => then.dot.never(),
            LAST_LINE if !beam.reached(EARLY_ZERO) => then.dot + 1,
            _ => then.dot + (LINE - beam.dot),
        }
    }

    /// Returns the first instant after `then` at which STAT may read differently.
    #[inline]
    pub fn stat_steady_until(&self, then: Moment) -> DotTime {
        let (beam, timing) = (self.beam(then), then.timing);
        let measured = u32::from(self.measured_line) == beam.line;
        let start = beam.mode_3_start();
        let [earliest, end] =
            [EARLIEST_HBLANK, self.hblank_start.into()].map(|dot| dot + timing.of(MODE_0_DELAY));
        let dot = match beam.dot {
            _ if !self.is_on() => return then.dot.never(),
            dot if dot <= EARLY_ZERO_MATCH => dot + 1,
            _ if !beam.is_visible() => LINE,
            dot if dot < start => start,
            dot if measured && dot < end => end,
            dot if dot < earliest => earliest,
            dot @ ..CERTAIN_HBLANK if !measured => dot,
            _ => LINE,
        };
        then.dot + (dot - beam.dot)
    }
}

#[inline(always)]
fn request_if(rises: bool) -> Interrupts {
    if rises { Interrupts::STAT } else { Interrupts::empty() }
}
