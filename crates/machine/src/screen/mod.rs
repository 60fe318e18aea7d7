//! Pixels, drawn after the fact.
//!
//! Nothing is drawn while instructions run. During a frame that is wanted, each change to VRAM,
//! OAM or a register is logged with its line and the old value. Drawing undoes the log, then redoes
//! it line by line, which leaves memory as it was found.

mod line;
pub(crate) mod observe;
pub(crate) mod picture;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use self::line::Window;
use self::picture::{HEIGHT, Picture, Pixels, Scrolling, WORDS};
use crate::lcd::Lcd;
use crate::lcd::registers::{BGP, Registers};
use crate::lcd::sprites::Oam;
use crate::memories::Video;
use crate::time::DotTime;

const LOG_CAPACITY: usize = 1024;
/// More than can be logged between two instruction boundaries: a DMA's end and a few writes.
const LOG_MARGIN: usize = Oam::BYTES + 16;

/// The buffers that a machine needs in order to draw its frames: a picture, and the log of changes
/// to VRAM, OAM and the LCD's registers that the picture is drawn from.
pub struct Screen<'a> {
    /// The picture of the last frame drawn. If emulation stops within a frame, it goes on drawing
    /// into the same picture when it resumes.
    pub picture: &'a mut Picture,
    /// The log of changes to VRAM, OAM and the LCD's registers, from which the picture is drawn. It
    /// is working memory, and holds nothing between the calls that emulate the machine.
    pub log: &'a mut ChangeLog,
}

/// One byte that changed during the frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
struct Change {
    address: u16,
    /// The first line that sees the change.
    line: u8,
    /// The byte's old value, or its new one while the change is undone.
    other: u8,
}

impl Change {
    /// Undoes the change, or redoes it.
    #[inline(always)]
    fn toggle(&mut self, video: &mut Video, registers: &mut Registers) {
        let offset = usize::from(self.address);
        let byte = match self.address {
            ..0xFE00 => &mut video.vram[offset % 0x2000],
            0xFE00..0xFF00 => &mut video.oam.0[(offset % 0x100).min(Oam::BYTES - 1)],
            _ => registers.get_mut(self.address),
        };
        core::mem::swap(byte, &mut self.other);
    }
}

/// How far the drawing of the current frame has come.
#[derive(Clone, Copy, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct DrawCursor {
    changes: u16,
    /// Whether the current frame is to be drawn.
    pub is_active: bool,
    lines_drawn: u8,
    window: Window,
}

impl DrawCursor {
    #[inline]
    pub fn start_frame(&mut self, draw: bool) {
        *self = Self { is_active: draw, ..Self::default() };
    }

    /// Returns whether the log of video changes is so full that the waiting lines must be drawn,
    /// and the log emptied, before another instruction runs.
    #[inline(always)]
    pub fn log_is_full(&self) -> bool {
        usize::from(self.changes) > LOG_CAPACITY - LOG_MARGIN
    }

    pub fn log_is_empty(&self) -> bool {
        self.changes == 0
    }

    /// Returns the first line of the picture that sees a change to VRAM, OAM or an LCD register
    /// made at `now`. Returns `None` if the change need not be logged, because no line that is
    /// still to be drawn has begun before it.
    #[inline(always)]
    pub fn line_to_log(&self, lcd: &Lcd, now: DotTime) -> Option<u8> {
        if !self.is_active || !lcd.shows_picture() {
            return None;
        }
        Some(lcd.lines_begun(now) as u8).filter(|&lines| lines > self.lines_drawn)
    }
}

/// The changes to VRAM, OAM and the LCD's registers since the last line was drawn.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ChangeLog([Change; LOG_CAPACITY]);

impl ChangeLog {
    /// Logs that the byte at `address` held `old` until `line`.
    #[inline(always)]
    pub(crate) fn push(&mut self, cursor: &mut DrawCursor, line: u8, address: u16, old: u8) {
        debug_assert!(usize::from(cursor.changes) < LOG_CAPACITY);
        self.0[usize::from(cursor.changes) % LOG_CAPACITY] = Change { address, line, other: old };
        cursor.changes += 1;
    }

    /// Draws the lines that have begun by `now`, and empties the log. A frame with no picture is
    /// filled with colour 0 of the background's palette, as PyBoy's is. Hardware shows a white that
    /// is lighter than any shade (Pan Docs, "LCDC.7 — LCD enable").
    #[inline(never)]
    pub(crate) fn draw(
        &mut self,
        picture: &mut Picture,
        cursor: &mut DrawCursor,
        video: &mut Video,
        lcd: &mut Lcd,
        now: DotTime,
    ) {
        let changes = usize::from(core::mem::take(&mut cursor.changes)).min(LOG_CAPACITY);
        if !lcd.shows_picture() {
            let blank = Pixels::default().through(lcd.registers.get(BGP));
            picture.rows.iter_mut().for_each(|row| *row = [blank; WORDS]);
            picture.scrolling = Scrolling::uniform(&lcd.registers);
            return;
        }
        let (log, lines) = (&mut self.0[..changes], lcd.lines_begun(now) as usize);
        let registers = &mut lcd.registers;
        log.iter_mut().rev().for_each(|change| change.toggle(video, registers));
        let mut redo = log.iter_mut().peekable();
        for line in usize::from(cursor.lines_drawn)..=lines.min(HEIGHT) {
            while let Some(change) = redo.next_if(|change| usize::from(change.line) <= line) {
                change.toggle(video, registers);
            }
            if line < lines.min(HEIGHT) {
                picture.rows[line] = line::draw(line as u8, video, registers, &mut cursor.window);
                picture.scrolling.note(line, registers);
            }
        }
        cursor.lines_drawn = lines as u8;
    }
}
