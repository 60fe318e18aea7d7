//! Where the LCD is in its frame.
//!
//! Dot 0 of a line is the instant at which LY changes. The processor's accesses fall on dots that
//! are multiples of four, so it sees a change at dot 2 from dot 4; a halted processor samples its
//! interrupts two dots later than that.

/// Dots, or clocks, in a line.
pub const LINE: u32 = 456;
/// Lines in a picture.
pub const VISIBLE_LINES: u32 = 144;
pub const LAST_LINE: u32 = 153;
/// Clocks in a frame.
pub const FRAME: u32 = LINE * (LAST_LINE + 1);

/// STAT shows mode 2 from here, and LYC is compared with the new line.
pub const MODE_2_START: u32 = 2;
/// On line 144, mode 1 and its interrupts start here.
pub const VBLANK_START: u32 = 2;
/// In the last cycle of mode 2, VRAM can no longer be read, and OAM can be written.
pub const VRAM_READ_LOCK: u32 = 80;
/// The first access that sees mode 3.
pub const MODE_3_START: u32 = 84;
/// The first access that is too late for the line's first pixel. A line is drawn from the registers
/// as they are here.
pub const FIRST_PIXEL: u32 = 92;
/// The end of mode 3 on a line with no scrolling, window or sprite.
pub const EARLIEST_HBLANK: u32 = 253;
/// On every line, mode 3 has ended and its interrupt has come before this.
pub const CERTAIN_HBLANK: u32 = 380;

/// On line 153, LY reads 0 from here, while LYC is compared with 153.
pub const EARLY_ZERO: u32 = 3;
/// On line 153, LYC is compared with 0 from here.
pub const EARLY_ZERO_MATCH: u32 = 10;

#[derive(Clone, Copy)]
pub struct Beam {
    pub line: u32,
    pub dot: u32,
    /// This is the line on which the LCD was switched on. It has no mode 2.
    pub starting: bool,
}

impl Beam {
    #[inline(always)]
    pub fn is_visible(self) -> bool {
        self.line < VISIBLE_LINES
    }

    /// Clocks until the beam is next at a place, from 1 to a whole frame.
    #[inline(always)]
    pub fn until(self, line: u32, dot: u32) -> u32 {
        let (here, there) = (self.line * LINE + self.dot, line * LINE + dot);
        if there > here { there - here } else { there + FRAME - here }
    }

    #[inline(always)]
    pub fn ly(self) -> u8 {
        if self.line == LAST_LINE && self.dot >= EARLY_ZERO { 0 } else { self.line as u8 }
    }

    /// Whether the interrupt's comparator matches LYC. It lags behind LY, and lets go of the old
    /// line a dot before it takes the new one.
    #[inline(always)]
    pub fn compares_equal(self, lyc: u8) -> bool {
        let line = match (self.line, self.dot) {
            (LAST_LINE, EARLY_ZERO_MATCH..) | (0, _) => 0,
            (_, 0) => self.line - 1,
            (LAST_LINE, ..EARLY_ZERO) | (_, ..MODE_2_START) => return false,
            _ => self.line,
        };
        line == lyc.into()
    }

    /// STAT's match flag reads clear for the cycle in which the comparator changes lines.
    #[inline(always)]
    pub fn comparator_is_changing(self) -> bool {
        (self.dot == 0 && self.line != 0) || (self.line == LAST_LINE && self.dot == 8)
    }
}
