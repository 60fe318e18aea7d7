//! The LCD's timing: lines, modes, locks and frames. Pixels are the job of [`crate::screen`].

pub(crate) mod beam;
mod during_dma;
mod length;
mod locks;
pub(crate) mod pipeline;
pub(crate) mod registers;
pub(crate) mod sprites;
mod status;
mod ticking;
pub(crate) mod window;

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use self::beam::{Beam, CERTAIN_HBLANK, FRAME, LAST_LINE, LINE, VBLANK_START, VISIBLE_LINES};
pub(crate) use self::length::{Landing, Reach};
pub(crate) use self::locks::Access;
use self::pipeline::Pipeline;
use self::registers::{BGP, Control, LCDC, LYC, OBP0, OBP1, Registers, WINDOW_TOP, WY};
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
    /// Whether a DMG starts `carry_line` in the window. For other lines the registers tell.
    carries_window: bool,
    carry_line: u8,
    /// Whether the precise executor is running the LCD, which then has no events.
    pub is_ticked: bool,
    /// The last line that has run dot by dot, or `NO_LINE`.
    pipeline: Pipeline,
}

impl Lcd {
    /// Returns an LCD that is switched off, at the start of a frame.
    pub fn new(now: DotTime) -> Self {
        let (mut registers, mut pipeline) = (Registers::zeroed(), Pipeline::zeroed());
        (*registers.get_mut(WINDOW_TOP), pipeline.line) = (NO_LINE, NO_LINE);
        Self {
            origin: now - FRAME_LAG,
            frame_end: now + FRAME,
            next_event: now.never(),
            registers,
            hblank_start: 0,
            measured_line: NO_LINE,
            first_frame: false,
            held_match: false,
            carries_window: false,
            carry_line: 0,
            is_ticked: false,
            pipeline,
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

    /// Returns whether this frame's VBlank has started, in an LCD that is on.
    #[inline(always)]
    pub fn has_ended_picture(&self, now: DotTime) -> bool {
        now.reached(self.origin + VISIBLE_LINES * LINE + VBLANK_START)
    }

    /// Returns whether the LCD is on a visible line, or on the line before the first.
    #[inline(always)]
    pub fn is_near_picture(&self, now: Moment) -> bool {
        self.is_on() && !(VISIBLE_LINES..LAST_LINE).contains(&self.beam(now).line)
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
        self.forget_line();
    }

    /// Drops what is known of the current line, which then counts as if nothing had changed on it.
    #[inline(always)]
    pub fn forget_line(&mut self) {
        (self.measured_line, self.pipeline.line) = (NO_LINE, NO_LINE);
    }

    /// Returns how many lines of this frame are sure to have ended their mode 3.
    #[inline]
    pub fn lines_ended(&self, now: DotTime) -> u32 {
        ((self.origin.until(now) + LINE - CERTAIN_HBLANK) / LINE).min(VISIBLE_LINES)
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

    /// Writes an LCDC that switches the LCD on or off. Returns the STAT interrupt if that requests it.
    #[inline]
    pub fn switch(&mut self, lcdc: u8, now: Moment) -> Interrupts {
        let (was_on, matched_before) = (self.is_on(), self.held_match);
        *self.registers.get_mut(LCDC) = lcdc;
        self.held_match =
            if was_on { self.line_matches(self.beam(now)) } else { self.registers.get(LYC) == 0 };
        // The write is the instruction's last cycle, and the LCD is four dots into line 0 by then
        // (Mooneye's `lcdon_timing-GS`).
        (self.origin, self.frame_end, self.first_frame) =
            (now.dot - DOTS_PER_CYCLE, now.dot, !was_on);
        self.forget_line();
        (self.carry_line, self.carries_window) = (0, false);
        *self.registers.get_mut(WINDOW_TOP) = NO_LINE;
        let [top, _] = self.window_after_write(now);
        self.set_window_top(top);
        self.interrupt_on_switch(!was_on && !matched_before && self.held_match)
    }

    /// Writes the LCD's part of a saved state. A state is taken between frames, before line 0 has
    /// begun to draw, so nothing about the current line belongs in it.
    pub fn save(&self, out: &mut dyn Writer, now: DotTime) {
        out.bytes(&self.registers.0[..12]);
        out.u32(now.until(self.frame_end));
        out.bytes(&[self.first_frame.into(), (self.held_match && !self.is_on()).into()]);
    }

    /// Reads what [`Self::save`] wrote. The window is armed as if no register had changed in the frame.
    pub fn load(input: &mut Reader, is_cgb: bool, now: DotTime) -> codec::Result<Self> {
        let mut registers = Registers::zeroed();
        registers.0[..12].copy_from_slice(&input.array::<12>()?);
        *registers.get_mut(WINDOW_TOP) =
            if registers.has(Control::WINDOW) { registers.get(WY) } else { NO_LINE };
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

    /// Writes the line on which the window has been armed, and whether line 0 starts in it.
    pub fn save_window(&self, out: &mut dyn Writer, now: Moment) {
        let top = if self.has_met_window(now) { self.registers.get(WINDOW_TOP) } else { NO_LINE };
        out.bytes(&[top, self.starts_in_window(now).into()]);
    }

    pub fn load_window(&mut self, input: &mut Reader, now: Moment) -> codec::Result<()> {
        *self.registers.get_mut(WINDOW_TOP) = input.u8()?;
        self.carries_window = input.bool("window flag")?;
        self.aim_window(now);
        require("window flag", !(self.carries_window && (now.timing.is_cgb() || self.first_frame)))
    }
}
