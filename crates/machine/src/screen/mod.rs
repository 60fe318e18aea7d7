//! Pixels, drawn after the fact.
//!
//! Nothing is drawn while instructions run. During a frame that is wanted, each change to VRAM,
//! OAM, a palette or a register is logged with its line and the old value. Drawing undoes the log,
//! then redoes it line by line, which leaves memory as it was found.

mod colour_line;
pub(crate) mod colour_picture;
mod line;
pub(crate) mod observe;
pub(crate) mod picture;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use self::colour_picture::ColourPicture;
use self::line::Window;
use self::picture::{GreyPicture, HEIGHT, Picture, Pixels, Scrolling, WORDS};
use crate::devices::vram_dma::BLOCK;
use crate::lcd::Lcd;
use crate::lcd::registers::{BGP, Control, LCDC, Registers};
use crate::lcd::sprites::{Oam, SpriteSet};
use crate::memories::{Cgb, Dmg, Memories, OAM};
use crate::time::DotTime;

const LOG_CAPACITY: usize = 1024;
/// More than can be logged between two instruction boundaries: the end of an OAM DMA, with a block
/// of a DMA to VRAM or a few writes.
const LOG_MARGIN: usize = Oam::BYTES + BLOCK;

/// OAM is searched once for this many lines, and each line looks only at the sprites found.
const BAND: u32 = 8;
const TALLEST_SPRITE: u32 = 16;

/// A model of Game Boy that is known at compile time, [`Dmg`] or [`Cgb`], and how it draws.
pub trait Model: Memories + Pod {
    /// The form of the model's picture.
    type Picture: Picture + Pod;

    /// Draws one line from these memories, with the sprites that touch it, and moves `window` on past that line.
    fn draw_line(
        &self,
        picture: &mut Self::Picture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        is_in_dmg_mode: bool,
        window: &mut Window,
    );

    /// Draws a frame that has no picture, because the LCD is off or has just come on.
    fn draw_blank(picture: &mut Self::Picture, registers: &Registers);

    /// Makes each pixel the darker of its own and that in `earlier`, and leaves in `earlier` the
    /// pixels as they were.
    fn pool(picture: &mut Self::Picture, earlier: &mut Self::Picture);
}

impl Model for Dmg {
    type Picture = GreyPicture;

    #[inline(always)]
    fn draw_line(
        &self,
        picture: &mut GreyPicture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        _: bool,
        window: &mut Window,
    ) {
        picture.rows[line] = line::draw(line as u8, self, registers, sprites, window);
    }

    /// The frame has colour 0 of the background's palette, as PyBoy's does. Hardware shows a white
    /// that is lighter than any shade (Pan Docs, "LCDC.7 — LCD enable").
    #[inline(always)]
    fn draw_blank(picture: &mut GreyPicture, registers: &Registers) {
        let blank = Pixels::default().through(registers.get(BGP));
        picture.rows.iter_mut().for_each(|row| *row = [blank; WORDS]);
    }

    #[inline(always)]
    fn pool(picture: &mut GreyPicture, earlier: &mut GreyPicture) {
        picture.pool(earlier);
    }
}

impl Model for Cgb {
    type Picture = ColourPicture;

    #[inline(always)]
    fn draw_line(
        &self,
        picture: &mut ColourPicture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        is_in_dmg_mode: bool,
        window: &mut Window,
    ) {
        let row = colour_line::draw(line as u8, self, registers, sprites, is_in_dmg_mode, window);
        picture.lines[line].set(row, &self.palettes);
    }

    /// The frame is white.
    #[inline(always)]
    fn draw_blank(picture: &mut ColourPicture, _: &Registers) {
        picture.lines.iter_mut().for_each(|line| line.set(Default::default(), &[u64::MAX; _]));
    }

    #[inline(always)]
    fn pool(picture: &mut ColourPicture, earlier: &mut ColourPicture) {
        picture.pool(earlier);
    }
}

/// The buffers that a machine needs in order to draw its frames: a picture, and the log of changes
/// to VRAM, OAM and the LCD's registers that the picture is drawn from.
pub struct Screen<'a, M: Model> {
    /// The picture of the last frame drawn. If emulation stops within a frame, it goes on drawing
    /// into the same picture when it resumes.
    pub picture: &'a mut M::Picture,
    /// The log of changes to VRAM, OAM and the LCD's registers, from which the picture is drawn. It
    /// is working memory, and holds nothing between the calls that emulate the machine.
    pub log: &'a mut ChangeLog,
}

/// One byte that changed during the frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
struct Change {
    /// The address of a register of the LCD, or else an index in [`Memories::bytes`], which is
    /// less.
    address: u16,
    /// The first line that sees the change.
    line: u8,
    /// The byte's old value, or its new one while the change is undone.
    other: u8,
}

impl Change {
    /// Undoes the change, or redoes it.
    #[inline(always)]
    fn toggle(&mut self, memories: &mut impl Memories, registers: &mut Registers) {
        let byte = match self.address {
            LCDC.. => Some(registers.get_mut(self.address)),
            index => memories.bytes_mut().get_mut(usize::from(index)),
        };
        if let Some(byte) = byte {
            core::mem::swap(byte, &mut self.other);
        }
    }
}

const _: () = assert!(size_of::<Cgb>() <= LCDC as usize);

/// How far the drawing of the current frame has come.
#[derive(Clone, Copy, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct DrawCursor {
    changes: u16,
    /// Whether the current frame is to be drawn.
    pub is_active: bool,
    lines_drawn: u8,
    pub window: Window,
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

    /// Returns whether some lines of this frame are wanted, and have not been drawn.
    #[inline(always)]
    pub fn has_lines_left(&self) -> bool {
        self.is_active & (usize::from(self.lines_drawn) < HEIGHT)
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
    /// Logs that a register of the LCD, or the byte at an index of the memories, held `old` until
    /// `line`.
    #[inline(always)]
    pub(crate) fn push(&mut self, cursor: &mut DrawCursor, line: u8, address: u16, old: u8) {
        debug_assert!(usize::from(cursor.changes) < LOG_CAPACITY);
        self.0[usize::from(cursor.changes) % LOG_CAPACITY] = Change { address, line, other: old };
        cursor.changes += 1;
    }

    /// Draws the lines that have begun by `now`, and empties the log.
    #[inline(never)]
    pub(crate) fn draw<M: Model>(
        &mut self,
        picture: &mut M::Picture,
        cursor: &mut DrawCursor,
        memories: &mut M,
        lcd: &mut Lcd,
        is_in_dmg_mode: bool,
        now: DotTime,
    ) {
        let changes = usize::from(core::mem::take(&mut cursor.changes)).min(LOG_CAPACITY);
        if !lcd.shows_picture() {
            M::draw_blank(picture, &lcd.registers);
            *picture.scrolling_mut() = Scrolling::uniform(&lcd.registers);
            return;
        }
        let (log, lines) = (&mut self.0[..changes], lcd.lines_begun(now) as usize);
        let registers = &mut lcd.registers;
        log.iter_mut().rev().for_each(|change| change.toggle(memories, registers));
        let (mut redo, mut nearby) = (log.iter_mut().peekable(), None);
        for line in usize::from(cursor.lines_drawn)..=lines.min(HEIGHT) {
            while let Some(change) = redo.next_if(|change| usize::from(change.line) <= line) {
                change.toggle(memories, registers);
                nearby =
                    nearby.filter(|_| !(OAM..OAM + Oam::BYTES).contains(&change.address.into()));
            }
            if line < lines.min(HEIGHT) {
                let (y, oam) = (line as u32, &memories.oam);
                nearby = nearby.filter(|_| !y.is_multiple_of(BAND));
                let near = *nearby.get_or_insert_with(|| oam.touching(y, BAND, TALLEST_SPRITE));
                let sprites = match registers.has(Control::SPRITES) {
                    true => oam.narrow(near, y, registers.sprite_height()),
                    false => SpriteSet::default(),
                };
                let window = &mut cursor.window;
                memories.draw_line(picture, line, registers, sprites, is_in_dmg_mode, window);
                picture.scrolling_mut().note(line, registers);
            }
        }
        cursor.lines_drawn = lines as u8;
    }
}
