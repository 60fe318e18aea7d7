//! When the LCD keeps the processor from VRAM, OAM and the palettes (Pan Docs, "Accessing VRAM and
//! OAM").

use super::beam::{CERTAIN_HBLANK, EARLIEST_HBLANK, LINE, MODE_0_DELAY, MODE_3_START};
use super::beam::{VISIBLE_LINES, VRAM_READ_LOCK};
use super::sprites::Oam;
use super::{Lcd, Moment};
use crate::time::{ByTiming, DotTime};

/// The dot from which VRAM is locked on the line on which the LCD was switched on (Gambatte's
/// `ly0_late_vram` tests).
const FIRST_VRAM_LOCK: ByTiming = ByTiming(84, 86, 83);
/// The dots before a line begins for which writes to OAM are already locked out (Gambatte's
/// `prewrite` tests).
const OAM_WRITE_LEAD: ByTiming = ByTiming(0, 3, 1);
/// The dot from which they are on the line on which the LCD was switched on (AGE's `oam-write`).
const FIRST_OAM_WRITE_LOCK: ByTiming = ByTiming(84, 84, 82);
/// The dots after mode 3 for which OAM cannot be read yet (AGE's `oam-read-cgbE`).
const OAM_READ_DELAY: ByTiming = ByTiming(0, 1, 1);
/// The dot from which the palettes are locked (Gambatte's `cgbpal_m3start` tests). On the line on
/// which the LCD was switched on, that is two dots later (its `ly0_late_cgbpw` tests).
const PALETTE_LOCK: u32 = 84;
/// The dots after mode 3 for which they stay locked (Gambatte's `cgbpal_m3end` tests).
const PALETTE_DELAY: ByTiming = ByTiming(0, 4, 3);

/// The direction of an access by the processor. Locks begin at different dots for reads and writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Lcd {
    /// Returns whether the LCD keeps the processor from VRAM, as it does in mode 3. A DMG locks out
    /// reads a machine cycle sooner, except on the line on which the LCD was switched on (Mooneye's
    /// `lcdon_timing-GS`).
    #[inline]
    pub fn locks_vram(&mut self, access: Access, oam: &Oam, now: Moment) -> bool {
        let (beam, timing) = (self.beam(now), now.timing);
        let early = access == Access::Read && beam.dot == VRAM_READ_LOCK && !beam.starting;
        let start = timing.of(if beam.starting { FIRST_VRAM_LOCK } else { MODE_3_START });
        self.is_on()
            && beam.is_visible()
            && ((early && !timing.is_cgb())
                || self.is_drawing(beam, start, timing.of(MODE_0_DELAY), oam))
    }

    /// Returns an instant before which the LCD is sure to keep VRAM locked, as long as it is not switched
    /// off. That is `now` if VRAM may be free.
    #[inline]
    pub fn vram_is_locked_until(&self, now: Moment) -> DotTime {
        let beam = self.beam(now);
        let has_begun =
            self.is_on() && beam.is_visible() && beam.dot >= now.timing.of(FIRST_VRAM_LOCK);
        now.dot + if has_begun { EARLIEST_HBLANK.saturating_sub(beam.dot) } else { 0 }
    }

    /// Returns an instant before which the LCD is sure not to lock VRAM, as long as it is not
    /// switched on. That is `now` if VRAM may be locked already.
    #[inline]
    pub fn vram_is_free_until(&self, now: Moment) -> DotTime {
        let beam = self.beam(now);
        let hblank = match u32::from(self.measured_line) == beam.line {
            true => u32::from(self.hblank_start) + now.timing.of(MODE_0_DELAY),
            false => CERTAIN_HBLANK,
        };
        match beam.dot {
            _ if !self.is_on() => now.dot.never(),
            dot if beam.is_visible() && dot < hblank => {
                now.dot + VRAM_READ_LOCK.saturating_sub(dot)
            }
            dot if beam.line < VISIBLE_LINES - 1 => now.dot + (LINE - dot + VRAM_READ_LOCK),
            _ => now.dot + beam.until(0, VRAM_READ_LOCK),
        }
    }

    /// Returns whether the LCD keeps the processor from OAM, as it does in modes 2 and 3. Reads are
    /// locked out from dot 0 (Mooneye's `lcdon_timing-GS`). On a DMG, writes still get through at
    /// dot 0 and in the last machine cycle of mode 2 (Mooneye's `lcdon_write_timing-GS`).
    #[inline]
    pub fn locks_oam(&mut self, access: Access, oam: &Oam, now: Moment) -> bool {
        let (beam, is_cgb) = (self.beam(now), now.timing.is_cgb());
        let (scan, delay) = match access {
            Access::Read => (beam, OAM_READ_DELAY),
            Access::Write => {
                (self.beam(now.after(now.timing.of(OAM_WRITE_LEAD) as i32)), MODE_0_DELAY)
            }
        };
        let scanning = match access {
            Access::Write if !is_cgb => (1..VRAM_READ_LOCK).contains(&beam.dot),
            _ => !beam.reached(MODE_3_START) || scan.line != beam.line,
        };
        let start = match access {
            Access::Write if beam.starting => now.timing.of(FIRST_OAM_WRITE_LOCK),
            _ => beam.mode_3_start(),
        };
        self.is_on()
            && ((scanning && scan.is_visible() && !scan.starting)
                || (beam.is_visible() && self.is_drawing(beam, start, now.timing.of(delay), oam)))
    }

    /// Returns the row of OAM that a DMG's scan is reading. In its last machine cycle, that is row 20,
    /// which does not exist.
    #[inline(always)]
    pub fn row_being_scanned(&self, now: Moment) -> Option<usize> {
        let beam = self.beam(now);
        let is_scanning = self.is_on() && beam.is_visible() && !beam.starting;
        (is_scanning && beam.dot <= VRAM_READ_LOCK).then_some(beam.dot as usize / 4)
    }

    /// Returns whether the LCD keeps the processor from a CGB's palettes, as it does in mode 3.
    #[inline]
    pub fn locks_palettes(&mut self, oam: &Oam, now: Moment) -> bool {
        let beam = self.beam(now);
        self.is_on()
            && beam.is_visible()
            && self.is_drawing(
                beam,
                PALETTE_LOCK + 2 * u32::from(beam.starting),
                now.timing.of(PALETTE_DELAY),
                oam,
            )
    }
}
