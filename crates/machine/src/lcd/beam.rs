//! The beam, which is the LCD's position in its frame, and the dots at which things happen.
//!
//! Dot 0 of a line is the instant at which LY changes. The processor's accesses fall on dots that
//! are multiples of four, so it sees a change at dot 2 from dot 4; a halted DMG samples its
//! interrupts two dots later than that. In double speed they fall on every second dot, and a speed
//! switch can shift them. Some instants therefore have a figure for each model and speed.
//!
//! Pan Docs gives the lengths of the modes, but not these dots. A test ROM that is named beside a
//! constant fails when the constant is moved. "Wilbert Pol's" tests are those of his fork of
//! Mooneye.

use crate::time::{ByTiming, Timing};

/// The dots in a line (Pan Docs, "PPU modes").
pub const LINE: u32 = 456;
/// The lines in a picture. VBlank is the lines from this number on.
pub const VISIBLE_LINES: u32 = 144;
/// The number of a frame's last line (Pan Docs, "PPU modes").
pub const LAST_LINE: u32 = 153;
/// The dots in a frame.
pub const FRAME: u32 = LINE * (LAST_LINE + 1);

/// The dot from which STAT shows mode 2 (Gambatte's `lyc153int_m2irq` tests).
pub const MODE_2_START: u32 = 2;
/// The dot from which LYC is compared with the new line (the same tests).
pub const MATCH_START: ByTiming = ByTiming(2, 1, 1);
/// The dot at which the STAT interrupt's OAM source ends, which is only a pulse from dot 0 (Wilbert
/// Pol's `stat_write_if-GS`, and Gambatte's `m2enable` tests).
pub const OAM_PULSE_END: ByTiming = ByTiming(2, 2, 3);
/// The dot of line 144 at which mode 1 and its interrupts start. Gambatte's `lycint143_m1irq_2`
/// rules out an earlier dot, and Mooneye's `vblank_stat_intr-GS` a later one.
pub const VBLANK_START: u32 = 2;
/// The dot of the last machine cycle of mode 2. In that cycle VRAM can no longer be read (Mooneye's
/// `lcdon_timing-GS`), and OAM can be written (Mooneye's `lcdon_write_timing-GS`).
pub const VRAM_READ_LOCK: u32 = 80;
/// The dot of the first access that sees mode 3 (Mooneye's `intr_2_mode3_timing`).
pub const MODE_3_START: ByTiming = ByTiming(84, 82, 82);
/// The dot of the first access that sees mode 3 on the line on which the LCD was switched on
/// (Gambatte's `enable_display` tests).
pub const FIRST_MODE_3_START: u32 = 84;
/// The dot on which the first tile of a line begins to be fetched (Gambatte's `late_scx4` tests).
pub const FIRST_FETCH: u32 = 86;
/// The dot at which line 0 scans all the entries of OAM that are due by then. Hardware does not wait,
/// but a frame can end as late as this, and a state then holds nothing of the scan.
pub const SCAN_OF_LINE_0: u32 = 48;
/// The dot at which mode 3 ends on a line with no scrolling, window or sprite (Mooneye's
/// `hblank_ly_scx_timing-GS`).
pub const EARLIEST_HBLANK: u32 = 253;
/// The dots by which the processor sees the end of mode 3 later than that (Gambatte's
/// `m2int_m3stat_ds` tests).
pub const MODE_0_DELAY: ByTiming = ByTiming(0, 0, 1);
/// The dot at which mode 3 is cut off. Sprites and the window add at most 124 dots to it, so only a
/// program that keeps restarting the window or the fine scroll comes here. Hardware would go on.
pub const LATEST_HBLANK: u32 = 380;
/// A dot before which mode 3 has ended, and all that follows its end has come, on every line.
pub const CERTAIN_HBLANK: u32 = LATEST_HBLANK + 4;

/// The dot of line 153 from which LY reads 0, while LYC is compared with 153 (Wilbert Pol's
/// `ly_lyc_153-GS`). The test ROMs that pass settle the machine cycle but not the dot: they also
/// pass with 2 or 4. A CGB-E shows 153 for a machine cycle longer (`ly_lyc_153-C`).
pub const EARLY_ZERO: ByTiming = ByTiming(3, 5, 5);
/// The dot of line 153 from which LYC is compared with 153.
pub const LAST_MATCH_START: ByTiming = ByTiming(3, 1, 1);
/// The dot of line 153 from which LYC is compared with 0 (Gambatte's `lycint152_lyc0irq` tests).
pub const EARLY_ZERO_MATCH: u32 = 10;

/// The LCD's position in its frame: a line, and a dot within that line.
#[derive(Clone, Copy)]
pub struct Beam {
    pub line: u32,
    pub dot: u32,
    /// Whether the LCD was switched on in this line, which then has no mode 2 (Mooneye's
    /// `lcdon_timing-GS`).
    pub starting: bool,
    pub timing: Timing,
}

impl Beam {
    /// Returns whether the beam is on a line of the picture, and not in VBlank.
    #[inline(always)]
    pub fn is_visible(self) -> bool {
        self.line < VISIBLE_LINES
    }

    /// Returns whether the beam is at or after a dot of its line.
    #[inline(always)]
    pub fn reached(self, dot: ByTiming) -> bool {
        self.dot >= self.timing.of(dot)
    }

    /// Returns the dot of the first access that sees mode 3 on the beam's line.
    #[inline(always)]
    pub fn mode_3_start(self) -> u32 {
        if self.starting { FIRST_MODE_3_START } else { self.timing.of(MODE_3_START) }
    }

    /// Returns how many dots pass until the LCD's beam is next at `dot` of `line`, from 1 to a
    /// whole frame.
    #[inline(always)]
    pub fn until(self, line: u32, dot: u32) -> u32 {
        let (here, there) = (self.line * LINE + self.dot, line * LINE + dot);
        if there > here { there - here } else { there + FRAME - here }
    }

    /// Returns what LY reads while the LCD is on.
    #[inline(always)]
    pub fn ly(self) -> u8 {
        if self.line == LAST_LINE && self.reached(EARLY_ZERO) { 0 } else { self.line as u8 }
    }

    /// Returns whether the comparator behind the STAT interrupt matches `lyc`. The comparator lags
    /// behind LY (Gambatte's `late_enable_after_lycint_2`), and on a DMG lets go of the old line a
    /// dot before it takes the new one (Gambatte's `lycint143_m1irq_2`).
    #[inline(always)]
    pub fn compares_equal(self, lyc: u8) -> bool {
        let line = match (self.line, self.dot) {
            (LAST_LINE, EARLY_ZERO_MATCH..) | (0, _) => 0,
            (_, 0) => self.line - 1,
            (LAST_LINE, _) if !self.reached(LAST_MATCH_START) => return false,
            _ if !self.reached(MATCH_START) => return false,
            _ => self.line,
        };
        line == lyc.into()
    }

    /// Returns whether a DMG's LCD is in a machine cycle in which the LYC comparator changes lines,
    /// so that STAT's match flag reads clear (Wilbert Pol's `ly_lyc-GS`, and `ly_lyc_153-GS` for
    /// line 153).
    #[inline(always)]
    pub fn comparator_is_changing(self) -> bool {
        let is_changing =
            (self.dot == 0 && self.line != 0) || (self.line == LAST_LINE && self.dot == 8);
        is_changing && !self.timing.is_cgb()
    }
}
