//! Pixels, drawn after the fact.
//!
//! Nothing is drawn while instructions run. During a frame that is wanted, each change to VRAM,
//! OAM or a register is logged with its line and the old value. Drawing undoes the log, then redoes
//! it line by line, which leaves memory as it was found.

mod line;
pub(crate) mod observe;
pub(crate) mod picture;
pub(crate) mod tiles;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use self::line::Window;
use self::picture::{HEIGHT, Picture, Pixels, Scrolling, WORDS};
use crate::lcd::Lcd;
use crate::lcd::registers::{BGP, Registers};
use crate::lcd::sprites::Oam;
use crate::time::Time;

const LOG_CAPACITY: usize = 1024;
/// More than can be logged between two instruction boundaries: a DMA's end and a few writes.
const LOG_MARGIN: usize = Oam::BYTES + 16;

/// The memories that a picture is made from.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Video {
    pub oam: Oam,
    pub vram: [u8; 0x2000],
}

impl Video {
    /// A row of a tile, in the low eight bits. Rows from 8 run on into the next tile.
    #[inline(always)]
    fn tile_row(&self, tile: usize, row: u8) -> Pixels {
        let offset = (16 * tile + 2 * usize::from(row)) % self.vram.len();
        Pixels { low: self.vram[offset & !1].into(), high: self.vram[offset | 1].into() }
    }
}

/// One byte that changed during the frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
struct Change {
    address: u16,
    /// The first line that sees it.
    line: u8,
    /// The value that memory does not hold at the moment.
    other: u8,
}

impl Change {
    /// Undoes it, or redoes it.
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
pub(crate) struct Pen {
    changes: u16,
    /// The frame is to be drawn.
    pub is_down: bool,
    lines_drawn: u8,
    window: Window,
}

impl Pen {
    #[inline]
    pub fn start_frame(&mut self, draw: bool) {
        *self = Self { is_down: draw, ..Self::default() };
    }

    /// Whether it must draw before another instruction runs.
    #[inline(always)]
    pub fn log_is_full(&self) -> bool {
        usize::from(self.changes) > LOG_CAPACITY - LOG_MARGIN
    }

    pub fn log_is_empty(&self) -> bool {
        self.changes == 0
    }

    /// The line to log a change at `now` under, unless no line still to be drawn precedes it.
    #[inline(always)]
    pub fn line_to_log(&self, lcd: &Lcd, now: Time) -> Option<u8> {
        if !self.is_down || !lcd.shows_picture() {
            return None;
        }
        Some(lcd.lines_begun(now) as u8).filter(|&lines| lines > self.lines_drawn)
    }
}

/// The picture, and the log that it is drawn from.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Screen {
    pub picture: Picture,
    log: [Change; LOG_CAPACITY],
}

impl Screen {
    /// Logs that the byte at `address` held `old` until `line`.
    #[inline(always)]
    pub fn log(&mut self, pen: &mut Pen, line: u8, address: u16, old: u8) {
        debug_assert!(usize::from(pen.changes) < LOG_CAPACITY);
        self.log[usize::from(pen.changes) % LOG_CAPACITY] = Change { address, line, other: old };
        pen.changes += 1;
    }

    /// Draws the lines that have begun by `now`, and empties the log. A frame with no picture is
    /// filled with colour 0 of the background's palette, as PyBoy's is.
    #[inline(never)]
    pub fn draw(&mut self, pen: &mut Pen, video: &mut Video, lcd: &mut Lcd, now: Time) {
        let changes = usize::from(core::mem::take(&mut pen.changes)).min(LOG_CAPACITY);
        if !lcd.shows_picture() {
            let blank = Pixels::default().through(lcd.registers.get(BGP));
            self.picture.rows.iter_mut().for_each(|row| *row = [blank; WORDS]);
            self.picture.scrolling = Scrolling::uniform(&lcd.registers);
            return;
        }
        let (log, lines) = (&mut self.log[..changes], lcd.lines_begun(now) as usize);
        let registers = &mut lcd.registers;
        log.iter_mut().rev().for_each(|change| change.toggle(video, registers));
        let mut redo = log.iter_mut().peekable();
        for line in usize::from(pen.lines_drawn)..=lines.min(HEIGHT) {
            while let Some(change) = redo.next_if(|change| usize::from(change.line) <= line) {
                change.toggle(video, registers);
            }
            if line < lines.min(HEIGHT) {
                self.picture.rows[line] = line::draw(line as u8, video, registers, &mut pen.window);
                self.picture.scrolling.note(line, registers);
            }
        }
        pen.lines_drawn = lines as u8;
    }
}
