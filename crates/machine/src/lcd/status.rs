//! STAT and the LCD's two interrupts.
//!
//! The STAT interrupt is requested when the OR of its enabled sources rises (Pan Docs, "INT $48 —
//! STAT interrupt"). That signal is a function of the beam, so the LCD needs an event only where an
//! enabled source starts.

use super::Lcd;
use super::beam::{Beam, CERTAIN_HBLANK, EARLIEST_HBLANK, EARLY_ZERO, EARLY_ZERO_MATCH, LAST_LINE};
use super::beam::{LINE, MODE_2_START, MODE_3_START, VBLANK_START, VISIBLE_LINES};
use super::registers::{LYC, STAT, Sources};
use super::sprites::Oam;
use crate::devices::interrupts::Interrupts;
use crate::time::{DOTS_PER_CYCLE, DotTime};

const MATCH_FLAG: u8 = 0x04;

impl Lcd {
    /// Returns what STAT reads at `now`. With the LCD off, the mode is 0 (Pan Docs, "FF41 — STAT:
    /// LCD status").
    #[inline]
    pub fn stat(&mut self, oam: &Oam, now: DotTime) -> u8 {
        let beam = self.beam(now);
        let (mode, matches) = match self.is_on() {
            true => (self.mode(beam, oam), self.line_matches(beam)),
            false => (0, self.held_match),
        };
        0x80 | self.registers.sources().bits() | if matches { MATCH_FLAG } else { 0 } | mode
    }

    #[inline]
    fn mode(&mut self, beam: Beam, oam: &Oam) -> u8 {
        match (beam.line, beam.dot) {
            (VISIBLE_LINES, dot) if dot < VBLANK_START => 0,
            (VISIBLE_LINES.., _) => 1,
            (_, MODE_2_START..MODE_3_START) if !beam.starting => 2,
            _ if self.is_drawing(beam, oam) => 3,
            _ => 0,
        }
    }

    /// Returns STAT's match flag, for an LCD that is on.
    #[inline]
    pub(super) fn line_matches(&self, beam: Beam) -> bool {
        !beam.comparator_is_changing() && beam.compares_equal(self.registers.get(LYC))
    }

    /// Returns the sources of the STAT interrupt that hold at `now`, whether they are enabled or
    /// not.
    #[inline]
    fn active_sources(&mut self, oam: &Oam, now: DotTime) -> Sources {
        let beam = self.beam(now);
        // The OAM source is only a pulse at the start of a line (Wilbert Pol's `stat_write_if-GS`).
        // On line 0 it comes two dots late (Mooneye's `intr_1_2_timing-GS`). It also comes on line
        // 144 (Mooneye's `vblank_stat_intr-GS`), where the HBlank source holds until VBlank starts
        // (Gambatte's `m1irq_lcdstat18`).
        let mut active = match (beam.line, beam.dot) {
            (0, ..MODE_2_START) => Sources::VBLANK,
            (0, MODE_2_START) => Sources::OAM_SCAN,
            (VISIBLE_LINES, ..VBLANK_START) => Sources::OAM_SCAN | Sources::HBLANK,
            (VISIBLE_LINES.., _) => Sources::VBLANK,
            (_, ..MODE_2_START) => Sources::OAM_SCAN,
            (_, ..=EARLIEST_HBLANK) => Sources::empty(),
            (_, dot @ ..CERTAIN_HBLANK) if dot <= self.hblank_start(beam, oam) => Sources::empty(),
            _ => Sources::HBLANK,
        };
        active.set(Sources::LINE_MATCH, beam.compares_equal(self.registers.get(LYC)));
        active
    }

    /// Writes STAT or LYC, and returns the interrupt that the write may request. On a DMG, a write
    /// to STAT enables every source for an instant (Pan Docs, "Spurious STAT interrupts").
    #[inline]
    pub fn write_status(&mut self, address: u16, value: u8, oam: &Oam, now: DotTime) -> Interrupts {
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

    /// Returns the interrupt that switching the LCD on may request, since that compares LYC with
    /// line 0 afresh (Mooneye's `stat_lyc_onoff`).
    #[inline]
    pub(super) fn interrupt_on_switch(&self, match_began: bool) -> Interrupts {
        request_if(match_began && self.registers.sources().contains(Sources::LINE_MATCH))
    }

    /// Runs the LCD's event that is due at `next_event`, and returns the interrupts that it
    /// requests.
    #[inline]
    pub fn run_event(&mut self, oam: &Oam) -> Interrupts {
        let (now, enabled) = (self.next_event, self.registers.sources());
        let beam = self.beam(now);
        let rises = !enabled.is_empty()
            && self.active_sources(oam, now).intersects(enabled)
            && !self.active_sources(oam, now - 1).intersects(enabled);
        let mut requested = request_if(rises);
        requested.set(Interrupts::VBLANK, (beam.line, beam.dot) == (VISIBLE_LINES, VBLANK_START));
        requested
    }

    /// Sets `next_event` to the LCD's first event after `now`. While STAT's interrupt is already
    /// requested, its sources need no event, so this must be called again when that request is
    /// cleared.
    #[inline]
    pub fn schedule(&mut self, requested: Interrupts, oam: &Oam, now: DotTime) {
        if !self.is_on() {
            self.next_event = now.never();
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
                LAST_LINE => beam.until(LAST_LINE, EARLY_ZERO),
                line @ ..LAST_LINE => beam.until(line, MODE_2_START),
                _ => wait,
            });
        }
        if sources.contains(Sources::OAM_SCAN) {
            let next_line = if beam.is_visible() { LINE - beam.dot } else { wait };
            wait = wait.min(next_line).min(beam.until(0, MODE_2_START));
        }
        if sources.contains(Sources::HBLANK) {
            wait = wait.min(self.until_hblank_source(beam, oam));
        }
        self.next_event = now + wait;
    }

    /// Returns the dots until the next event that the HBlank source needs. The source starts one
    /// dot after mode 0 (Mooneye's `hblank_ly_scx_timing-GS`). A line's length is not known before
    /// its mode 3, so the first event of each line is at the earliest dot possible.
    #[inline]
    fn until_hblank_source(&mut self, beam: Beam, oam: &Oam) -> u32 {
        let start = match beam.dot {
            _ if !beam.is_visible() => return beam.until(0, EARLIEST_HBLANK + 1),
            EARLIEST_HBLANK..CERTAIN_HBLANK => self.hblank_start(beam, oam) + 1,
            _ => EARLIEST_HBLANK + 1,
        };
        if beam.dot < start { start - beam.dot } else { LINE - beam.dot + EARLIEST_HBLANK + 1 }
    }

    /// Returns the first instant after `then` at which LY may read differently.
    #[inline]
    pub fn ly_steady_until(&self, then: DotTime) -> DotTime {
        let beam = self.beam(then);
        match (beam.line, beam.dot) {
            _ if !self.is_on() => then.never(),
            (LAST_LINE, ..EARLY_ZERO) => then + DOTS_PER_CYCLE,
            _ => then + (LINE - beam.dot),
        }
    }

    /// Returns the first instant after `then` at which STAT may read differently.
    #[inline]
    pub fn stat_steady_until(&self, then: DotTime) -> DotTime {
        let beam = self.beam(then);
        let measured = u32::from(self.measured_line) == beam.line;
        let dot = match beam.dot {
            _ if !self.is_on() => return then.never(),
            dot if dot <= EARLY_ZERO_MATCH => dot + DOTS_PER_CYCLE,
            _ if !beam.is_visible() => LINE,
            dot if dot < MODE_3_START => MODE_3_START,
            dot if measured && dot < self.hblank_start.into() => self.hblank_start.into(),
            ..EARLIEST_HBLANK => EARLIEST_HBLANK,
            dot @ ..CERTAIN_HBLANK if !measured => dot,
            _ => LINE,
        };
        then + (dot - beam.dot)
    }
}

#[inline(always)]
fn request_if(rises: bool) -> Interrupts {
    if rises { Interrupts::STAT } else { Interrupts::empty() }
}
