//! The LCD's timing: lines, modes, locks and frames. Pixels are the job of [`crate::screen`].

pub(crate) mod beam;
mod locks;
pub(crate) mod registers;
pub(crate) mod sprites;
mod status;

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use self::beam::{Beam, CERTAIN_HBLANK, EARLIEST_HBLANK, FINE_SCROLL_READ};
use self::beam::{FIRST_PIXEL, FRAME, LINE, MODE_3_START, VISIBLE_LINES, WINDOW_MATCH_END};
pub(crate) use self::locks::Access;
use self::registers::{BGP, Control, LCDC, LYC, OBP0, OBP1, Registers, SCX, WX, WY};
use self::sprites::Oam;
use crate::codec::{self, Reader, Writer, require};
use crate::devices::interrupts::Interrupts;
use crate::time::{DOTS_PER_CYCLE, DotTime, Timing};

/// A frame ends this many dots after the LCD has wrapped to line 0, which is where PyBoy's ticks
/// end.
const FRAME_LAG: u32 = 8;
const NO_LINE: u8 = 0xFF;

/// An instant on the LCD's clock, with the timing that the machine has then.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub dot: DotTime,
    pub timing: Timing,
}

impl Moment {
    /// Returns the moment that lies some dots later.
    #[inline(always)]
    fn after(self, dots: i32) -> Self {
        Self { dot: self.dot + dots as u32, ..self }
    }
}

/// The LCD's registers, and the instants from which its position at any time is worked out.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Lcd {
    /// The instant at which line 0 of the current frame starts. With the LCD off, this only paces
    /// the frames.
    origin: DotTime,
    /// The instant at which the LCD's current frame is due to end. The frame ends at the first
    /// instruction boundary at or after it.
    pub frame_end: DotTime,
    /// The next instant at which the LCD may request an interrupt.
    pub next_event: DotTime,
    pub registers: Registers,
    /// The dot at which mode 3 ends on `measured_line`. It is worked out only when it is needed.
    hblank_start: u16,
    measured_line: u8,
    /// Whether this frame began by switching the LCD on. Such a frame shows no picture (Pan Docs,
    /// "LCDC.7 — LCD enable").
    first_frame: bool,
    /// STAT's match flag, which holds its value while the LCD is off (Mooneye's `stat_lyc_onoff`).
    held_match: bool,
    /// Whether LY met WY, with the window enabled, on one of the first `window_lines_checked`
    /// lines.
    window_armed: bool,
    window_lines_checked: u8,
    _padding: u8,
}

impl Lcd {
    /// Returns an LCD that is switched off, at the start of a frame.
    pub fn new(now: DotTime) -> Self {
        Self {
            origin: now - FRAME_LAG,
            frame_end: now + FRAME,
            next_event: now.never(),
            registers: Registers::zeroed(),
            hblank_start: 0,
            measured_line: NO_LINE,
            first_frame: false,
            held_match: false,
            window_armed: false,
            window_lines_checked: 0,
            _padding: 0,
        }
    }

    /// Returns the LCD as the boot ROM leaves it (Pan Docs, "Hardware registers"), in VBlank and
    /// `lead` dots before line 0. The first frame takes in the whole picture that follows.
    pub fn post_boot(lead: u32, now: DotTime) -> Self {
        let mut lcd = Self::new(now + lead + FRAME_LAG);
        for (address, value) in [(LCDC, 0x91), (BGP, 0xFC), (OBP0, 0xFF), (OBP1, 0xFF)] {
            *lcd.registers.get_mut(address) = value;
        }
        lcd
    }

    /// Returns whether LCDC has the LCD switched on.
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.registers.has(Control::ON)
    }

    /// Returns whether the LCD is off or in VBlank, and so locks nothing for the rest of the frame.
    #[inline(always)]
    pub fn rests_until_frame_end(&self, now: DotTime) -> bool {
        !self.is_on() | now.reached(self.origin + VISIBLE_LINES * LINE)
    }

    /// Returns the first instant after `now` at which the beam leaves the last visible line.
    #[inline(always)]
    pub fn next_vblank(&self, now: Moment) -> DotTime {
        now.dot + self.beam(now).until(VISIBLE_LINES, 0)
    }

    /// Returns whether the current frame has a picture.
    #[inline]
    pub fn shows_picture(&self) -> bool {
        self.is_on() && !self.first_frame && !self.frame_was_cut()
    }

    /// Returns whether the LCD has just been switched on or off, which ends the frame early.
    #[inline]
    pub fn frame_was_cut(&self) -> bool {
        self.frame_end != self.origin + FRAME + FRAME_LAG
    }

    /// Starts the LCD's next frame, once the current frame has run to its end or has been ended
    /// early by switching the LCD on or off.
    #[inline]
    pub fn start_next_frame(&mut self) {
        if !self.frame_was_cut() {
            self.origin += FRAME;
            self.first_frame = false;
        }
        self.frame_end = self.origin + FRAME + FRAME_LAG;
        (self.measured_line, self.window_armed, self.window_lines_checked) = (NO_LINE, false, 0);
    }

    /// Returns how many lines of this frame have begun to put out pixels.
    #[inline]
    pub fn lines_begun(&self, now: DotTime) -> u32 {
        self.lines_past(FIRST_PIXEL, now)
    }

    /// Returns how many visible lines of this frame have reached `dot`.
    #[inline]
    fn lines_past(&self, dot: u32, now: DotTime) -> u32 {
        ((self.origin.until(now) + LINE - dot) / LINE).min(VISIBLE_LINES)
    }

    #[inline(always)]
    fn beam(&self, Moment { dot: now, timing }: Moment) -> Beam {
        // The instant may lie a little before the origin, or a little over a frame after it.
        let offset = now.since(self.origin);
        let position = offset.min(offset.wrapping_sub(FRAME)).min(offset.wrapping_add(FRAME));
        Beam {
            line: position / LINE,
            dot: position % LINE,
            starting: self.first_frame && offset < LINE,
            timing,
        }
    }

    /// Returns what LY reads at `now`.
    #[inline]
    pub fn ly(&self, now: Moment) -> u8 {
        if self.is_on() { self.beam(now).ly() } else { 0 }
    }

    /// Writes any LCD register but STAT and LYC. Returns the STAT interrupt if the write requests
    /// it by switching the LCD on.
    #[inline]
    pub fn write(&mut self, address: u16, value: u8, oam: &Oam, now: Moment) -> Interrupts {
        let counts_for_this_line = address == SCX && {
            let beam = self.beam(now);
            beam.reached(MODE_3_START) && !beam.reached(FINE_SCROLL_READ)
        };
        if matches!(address, LCDC | SCX | WY | WX) && !counts_for_this_line {
            self.fix_line_timing(oam, now);
        }
        let was_on = self.is_on();
        *self.registers.get_mut(address) = value;
        if self.is_on() == was_on {
            return Interrupts::empty();
        }
        let matched_before = self.held_match;
        self.held_match =
            if was_on { self.line_matches(self.beam(now)) } else { self.registers.get(LYC) == 0 };
        // The write is the instruction's last cycle, and the LCD is four dots into line 0 by then
        // (Mooneye's `lcdon_timing-GS`).
        (self.origin, self.frame_end, self.first_frame) =
            (now.dot - DOTS_PER_CYCLE, now.dot, !was_on);
        self.measured_line = NO_LINE;
        self.interrupt_on_switch(!was_on && !matched_before && self.held_match)
    }

    /// Records when mode 3 ends on the LCD's current line and whether the window has been
    /// triggered, so that a coming change to OAM or a register cannot alter what has already
    /// happened.
    #[inline]
    pub fn fix_line_timing(&mut self, oam: &Oam, now: Moment) {
        let beam = self.beam(now);
        if self.is_on()
            && beam.is_visible()
            && beam.reached(MODE_3_START)
            && beam.dot < CERTAIN_HBLANK
        {
            self.hblank_start(beam, oam);
        }
        let lines = self.lines_past(now.timing.of(MODE_3_START), now.dot);
        self.window_armed = self.window_is_armed(lines);
        self.window_lines_checked = lines as u8;
    }

    /// Returns whether LY has met WY, with the window enabled, on one of the frame's first `lines`
    /// lines.
    ///
    /// The evidence that the window must be enabled is mixed. Pan Docs ("Window rendering
    /// criteria") has no such condition. Gambatte's `late_enable_afterVblank_5` fails without it,
    /// but some other ROMs of that series fail with it.
    #[inline]
    fn window_is_armed(&self, lines: u32) -> bool {
        let unchecked = u32::from(self.window_lines_checked)..lines;
        self.window_armed
            || (self.registers.has(Control::WINDOW)
                && unchecked.contains(&self.registers.get(WY).into()))
    }

    /// Follows a write to LCDC or WY. A CGB compares LY with WY all along a line, so a match after
    /// the line has begun to be drawn still lets the window appear on the lines below (Gambatte's
    /// `late_wy` tests). Returns the first of those lines if there is such a match.
    #[inline]
    pub fn arm_window_late(&mut self, now: Moment) -> Option<u8> {
        let beam = self.beam(now);
        let is_late = self.is_on()
            && beam.is_visible()
            && beam.reached(MODE_3_START)
            && beam.dot < WINDOW_MATCH_END;
        let is_match =
            self.registers.has(Control::WINDOW) && u32::from(self.registers.get(WY)) == beam.line;
        self.window_armed |= is_late && is_match;
        (is_late && is_match).then_some(beam.line as u8 + 1)
    }

    /// Returns whether the beam, which must be on a visible line of an LCD that is on, has reached
    /// `start` and is not yet `delay` dots past the end of mode 3.
    #[inline]
    fn is_drawing(&mut self, beam: Beam, start: u32, delay: u32, oam: &Oam) -> bool {
        match beam.dot {
            CERTAIN_HBLANK.. => false,
            dot if dot < EARLIEST_HBLANK + delay => dot >= start,
            dot => dot < self.hblank_start(beam, oam) + delay,
        }
    }

    /// Returns the dot at which the beam's line leaves mode 3. The line must have entered mode 3.
    #[inline]
    fn hblank_start(&mut self, beam: Beam, oam: &Oam) -> u32 {
        if u32::from(self.measured_line) != beam.line {
            self.measure_line(beam.line, beam.starting, beam.timing, oam);
        }
        self.hblank_start.into()
    }

    /// Works out where mode 3 ends on `line`. The fine scroll, the window and sprites each lengthen
    /// it (Pan Docs, "Mode 3 length"). On the line on which the LCD was switched on, it ends two
    /// dots late (AGE's `stat-mode-dmgC-cgbBC`).
    #[inline(never)]
    fn measure_line(&mut self, line: u32, starting: bool, timing: Timing, oam: &Oam) {
        let window = self.registers.window_is_on_screen() && self.window_is_armed(line + 1);
        let dots = EARLIEST_HBLANK
            + u32::from(self.registers.get(SCX) % 8)
            + if window { 6 } else { 0 }
            + if starting {
                2
            } else {
                oam.penalty(line, &self.registers, window, timing.is_cgb())
            };
        (self.hblank_start, self.measured_line) = (dots as u16, line as u8);
    }

    /// Writes the LCD's part of a saved state. A state is taken between frames, before line 0 has
    /// begun to draw, so nothing about the current line or the window belongs in it.
    pub fn save(&self, out: &mut dyn Writer, now: DotTime) {
        out.bytes(&self.registers.0[..12]);
        out.u32(now.until(self.frame_end));
        out.bytes(&[self.first_frame.into(), (self.held_match && !self.is_on()).into()]);
    }

    pub fn load(input: &mut Reader, is_cgb: bool, now: DotTime) -> codec::Result<Self> {
        let mut registers = Registers::zeroed();
        registers.0[..12].copy_from_slice(&input.array::<12>()?);
        let left = input.u32()?;
        // An imported state may lie within its frame, or in the VBlank before it.
        let reach = 1..=2 * FRAME - VISIBLE_LINES * LINE + if is_cgb { FRAME_LAG } else { 0 };
        require("LCD position", reach.contains(&left) && (is_cgb || left % DOTS_PER_CYCLE == 0))?;
        Ok(Self {
            registers,
            first_frame: input.bool("first frame flag")?,
            held_match: input.bool("line match flag")?,
            ..Self::new(now + left - FRAME)
        })
    }
}
