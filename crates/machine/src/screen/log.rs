//! The log of what has changed during a frame, from which the fast executor draws it.
//!
//! Each change to VRAM, OAM, a palette or a register is logged with its line and the old value.
//! Drawing undoes the log, and then redoes it line by line, which leaves memory as it was found. A
//! line on which nothing changes is drawn 32 pixels at a time, and any other dot by dot.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::Model;
use super::dots::{Canvas, Shifter};
use super::line::Window;
use super::picture::{HEIGHT, Picture};
use crate::devices::vram_dma::BLOCK;
use crate::lcd::Landing;
use crate::lcd::beam::LINE;
use crate::lcd::pipeline::Pipeline;
use crate::lcd::registers::{Control, DMA_RATE, LCDC, Registers};
use crate::lcd::sprites::{Oam, SpriteSet};
use crate::lcd::window::Shape;
use crate::memories::{Cgb, Memories, OAM};

const CAPACITY: usize = 1024;
/// More than can be logged between two instruction boundaries: the copy of an OAM DMA, with a block
/// of a DMA to VRAM or a few writes.
const MARGIN: usize = Oam::BYTES + 4 * BLOCK;
/// An entry whose address is this plus a dot is no change. It says that those after it land on that
/// dot of their line.
const MARK: u16 = 0xF000;

/// OAM is searched once for this many lines, and each line looks only at the sprites found.
const BAND: u32 = 8;
const TALLEST_SPRITE: u32 = 16;

const _: () = assert!(size_of::<Cgb>() <= MARK as usize);

/// One byte that changed during the frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
struct Change {
    /// The address of a register of the LCD, a [`MARK`], or else an index in [`Memories::bytes`].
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

    #[inline(always)]
    fn marked_dot(self) -> Option<u32> {
        (MARK..LCDC).contains(&self.address).then(|| u32::from(self.address - MARK))
    }
}

/// How far the drawing of the current frame has come.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct DrawCursor {
    changes: u16,
    /// The dot of the last mark in the log, and its line.
    marked_dot: u16,
    marked_line: u8,
    /// Whether the current frame is to be drawn.
    pub is_active: bool,
    /// How many lines need no more drawing, which is all of them in a frame that is not wanted.
    pub lines_drawn: u8,
    pub window: Window,
    _padding: u8,
}

impl DrawCursor {
    /// Returns the cursor at the start of a frame.
    #[inline]
    pub fn new(is_active: bool, window: Window) -> Self {
        let lines_drawn = if is_active { 0 } else { HEIGHT as u8 };
        let (changes, marked_dot, marked_line) = Default::default();
        Self { changes, marked_dot, marked_line, is_active, lines_drawn, window, _padding: 0 }
    }

    /// Returns whether the log of video changes is so full that the waiting lines must be drawn
    /// before another instruction runs.
    #[inline(always)]
    pub fn log_is_full(&self) -> bool {
        usize::from(self.changes) > CAPACITY - MARGIN
    }

    /// Returns whether some lines of this frame are wanted, and have not been drawn.
    #[inline(always)]
    pub fn has_lines_left(&self) -> bool {
        usize::from(self.lines_drawn) < HEIGHT
    }

    /// Empties the log of a frame that has turned out to be blank.
    #[inline(always)]
    pub fn forget_changes(&mut self) {
        self.changes = 0;
    }
}

/// The changes to VRAM, OAM and the LCD's registers since the last line was drawn, and the pixels of
/// a line that is being drawn dot by dot.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct ChangeLog {
    changes: [Change; CAPACITY],
    pub(crate) shifter: Shifter,
}

impl ChangeLog {
    /// Logs that a register of the LCD, or the byte at an index of the memories, held `old` until
    /// `landing`, unless no line that is still to be drawn has seen that.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        cursor: &mut DrawCursor,
        landing: Landing,
        address: u16,
        old: u8,
    ) {
        let Landing { line, dot } = landing;
        if let Some(dot) = dot
            && line >= cursor.lines_drawn
            && (line, dot) != (cursor.marked_line, cursor.marked_dot)
        {
            (cursor.marked_line, cursor.marked_dot) = (line, dot);
            self.append(cursor, Change { address: MARK + dot, line, other: 0 });
        }
        if line > cursor.lines_drawn || cursor.changes > 0 {
            self.append(cursor, Change { address, line, other: old });
        }
    }

    #[inline(always)]
    fn append(&mut self, cursor: &mut DrawCursor, change: Change) {
        debug_assert!(usize::from(cursor.changes) < CAPACITY);
        self.changes[usize::from(cursor.changes) % CAPACITY] = change;
        cursor.changes += 1;
    }

    /// Draws the frame's lines before `lines`, and keeps only the changes that later lines need.
    #[inline(never)]
    pub(crate) fn draw<M: Model>(
        &mut self,
        picture: &mut M::Picture,
        cursor: &mut DrawCursor,
        memories: &mut M,
        registers: &mut Registers,
        is_in_dmg_mode: bool,
        lines: u32,
    ) {
        let log = &mut self.changes[..usize::from(cursor.changes).min(CAPACITY)];
        log.iter_mut().rev().for_each(|change| change.toggle(memories, registers));
        let mut replay = Replay { log, next: 0, memories, registers, nearby: None };
        let (window, shifter) = (&mut cursor.window, &mut self.shifter);
        for line in u32::from(cursor.lines_drawn)..lines.min(HEIGHT as u32) {
            let mark = replay.redo_to_mark(line);
            let shape = Shape::of(line, replay.registers, replay.memories.is_cgb(), window.start());
            match shape.filter(|_| mark.is_none()) {
                Some(shape) => replay.draw_plain_line(picture, line, shape, is_in_dmg_mode, window),
                None => replay.draw_dots(picture, line, is_in_dmg_mode, window, shifter),
            }
        }
        cursor.lines_drawn = cursor.lines_drawn.max(lines as u8);
        replay.redo_to_mark(cursor.lines_drawn.into());
        cursor.changes = replay.finish();
    }
}

/// A log that has been undone, and is being redone.
struct Replay<'a, M> {
    log: &'a mut [Change],
    next: usize,
    memories: &'a mut M,
    registers: &'a mut Registers,
    /// The sprites that may touch the lines of this band.
    nearby: Option<SpriteSet>,
}

impl<M: Model> Replay<'_, M> {
    /// Redoes the changes that `line` sees, up to its next mark. Returns that mark's dot.
    #[inline(always)]
    fn redo_to_mark(&mut self, line: u32) -> Option<u32> {
        while let Some(change) = self.log.get_mut(self.next)
            && u32::from(change.line) <= line
        {
            if let Some(dot) = change.marked_dot() {
                return Some(dot);
            }
            change.toggle(self.memories, self.registers);
            let is_in_oam = (OAM..OAM + Oam::BYTES).contains(&change.address.into());
            (self.nearby, self.next) = (self.nearby.filter(|_| !is_in_oam), self.next + 1);
        }
        None
    }

    #[inline(always)]
    fn draw_plain_line(
        &mut self,
        picture: &mut M::Picture,
        line: u32,
        shape: Shape,
        is_in_dmg_mode: bool,
        window: &mut Window,
    ) {
        let (oam, registers) = (&self.memories.oam, &{ *self.registers });
        self.nearby = self.nearby.filter(|_| !line.is_multiple_of(BAND));
        let near = *self.nearby.get_or_insert_with(|| oam.touching(line, BAND, TALLEST_SPRITE));
        let sprites = match registers.has(Control::SPRITES) && registers.get(DMA_RATE) == 0 {
            true => oam.narrow(near, line, registers.sprite_height()),
            false => SpriteSet::default(),
        };
        window.move_on(shape.rows);
        let layers = window.layers(line as u8, registers, shape);
        self.memories.draw_line(picture, line as usize, registers, sprites, is_in_dmg_mode, layers);
        picture.scrolling_mut().note(line as usize, registers);
        window.end_line(!self.memories.is_cgb() && registers.carries_window_after(line));
    }

    #[inline(never)]
    fn draw_dots(
        &mut self,
        picture: &mut M::Picture,
        line: u32,
        is_in_dmg_mode: bool,
        window: &mut Window,
        shifter: &mut Shifter,
    ) {
        let mut pipeline =
            Pipeline::new(line as u8, self.registers, self.memories.is_cgb(), window.start());
        loop {
            let mark = self.redo_to_mark(line);
            let (memories, registers) = (&*self.memories, *self.registers);
            let mut canvas = Canvas { memories, is_in_dmg_mode, window, shifter, picture };
            pipeline.run(mark.unwrap_or(LINE), &registers, &memories.oam, |action, pipeline| {
                canvas.act(action, pipeline, &registers)
            });
            if mark.is_none() {
                break;
            }
            self.next += 1;
        }
        self.nearby = None;
    }

    /// Redoes the rest, moves it to the front of the log, and returns how long it is.
    #[inline(always)]
    fn finish(self) -> u16 {
        let mut kept = 0;
        while let Some(&(mut change)) = self.log.get(self.next + kept) {
            change.toggle(self.memories, self.registers);
            if let Some(place) = self.log.get_mut(kept) {
                *place = change;
            }
            kept += 1;
        }
        kept as u16
    }
}
