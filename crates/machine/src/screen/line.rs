//! Draws one line of a DMG: background, window and sprites, 32 pixels at a time. A Game Boy Color
//! uses the same parts.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::Model;
use super::picture::{Pixels, Row, WORDS};
use crate::lcd::pipeline::Start;
use crate::lcd::registers::{BGP, Control, OBP0, OBP1, Registers, SCX, SCY};
use crate::lcd::sprites::{Sprite, SpriteSet};
use crate::lcd::window::Shape;
use crate::memories::{Dmg, VRAM_BANK, vram};

// A sprite's attributes.
pub(super) const SECOND_PALETTE: u8 = 0x10;
pub(super) const FLIP_X: u8 = 0x20;
pub(super) const FLIP_Y: u8 = 0x40;
pub(super) const BEHIND_BACKGROUND: u8 = 0x80;

/// Returns a row of a tile in a bank of VRAM, in the low eight bits. Rows from 8 run on into the
/// next tile.
#[inline(always)]
pub(super) fn tile_row(vram: &[u8; VRAM_BANK], tile: usize, row: u8) -> Pixels {
    let offset = (16 * tile + 2 * usize::from(row)) % VRAM_BANK;
    Pixels { low: vram[offset & !1].into(), high: vram[offset | 1].into() }
}

/// What the window carries from line to line within a frame.
#[derive(Clone, Copy, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Window {
    /// The row that the window last started. Only lines on which it starts count (dmg-acid2).
    pub row: u8,
    /// Whether the next line starts in the window.
    is_carried: bool,
}

impl Window {
    /// Returns the window at the top of a frame.
    #[inline(always)]
    pub fn new(is_carried: bool) -> Self {
        Self { row: u8::from(is_carried).wrapping_sub(1), is_carried }
    }

    #[inline(always)]
    pub fn start(&self) -> Start {
        if self.is_carried { Start::InWindow } else { Start::Plain }
    }

    #[inline(always)]
    pub(super) fn move_on(&mut self, rows: u8) {
        self.row = self.row.wrapping_add(rows);
    }

    #[inline(always)]
    pub(super) fn end_line(&mut self, is_carried: bool) {
        self.move_on(is_carried.into());
        self.is_carried = is_carried;
    }

    /// Returns the layers of a line that has this shape.
    #[inline(always)]
    pub(super) fn layers(&self, line: u8, registers: &Registers, shape: Shape) -> Layers {
        let map = |high_map| if registers.has(high_map) { 0x1C00 } else { 0x1800 };
        let (x, y) = (registers.get(SCX), line.wrapping_add(registers.get(SCY)));
        let under = Layer { map: map(Control::HIGH_BACKGROUND_MAP), x, y, left: 0 };
        let over = match (shape.origin, shape.gap) {
            (Some(origin), _) => Some(Layer {
                map: map(Control::HIGH_WINDOW_MAP),
                x: origin.wrapping_neg() as u8,
                y: self.row,
                left: origin.max(0) as u32,
            }),
            (_, Some(gap)) => {
                Some(Layer { x: x.wrapping_sub(1), left: gap.max(0) as u32, ..under })
            }
            _ => None,
        };
        Layers { under, over, gap: shape.gap.map_or(u32::MAX, |gap| gap as u32) }
    }
}

/// The background of a line, what covers it from some column on, and the column of a blank pixel.
#[derive(Clone, Copy)]
pub struct Layers {
    under: Layer,
    over: Option<Layer>,
    gap: u32,
}

impl Layers {
    /// Calls `draw` with the lower layer unless the upper hides all of it, and then with the upper.
    #[inline(always)]
    pub(super) fn for_each(self, mut draw: impl FnMut(Layer)) {
        let (mut layer, mut next) = match self.over {
            Some(over) if over.left == 0 => (Some(over), None),
            _ => (Some(self.under), self.over),
        };
        while let Some(current) = layer {
            draw(current);
            layer = next.take();
        }
    }
}

/// Returns the shades of one line.
#[inline]
pub(super) fn draw(
    line: u8,
    video: &Dmg,
    registers: &Registers,
    sprites: SpriteSet,
    layers: Layers,
) -> Row {
    let colours = background(video, registers, layers);
    let mut row = colours.map(|pixels| pixels.through(registers.get(BGP)));
    // A sprite's opaque pixel hides those of later sprites, even where the background hides it
    // (Pan Docs, "Drawing priority").
    let mut claimed = [0; WORDS];
    for sprite in video.oam.pick(sprites, true) {
        let colour = sprite_row(sprite, line, &video.vram, registers);
        let palette = if sprite.attributes & SECOND_PALETTE == 0 { OBP0 } else { OBP1 };
        let shade = colour.through(registers.get(palette));
        for word in 0..WORDS {
            let place = |bits: u32| place(bits as u8, sprite.x, word);
            let opaque = place(colour.opaque());
            let behind = sprite.attributes & BEHIND_BACKGROUND != 0;
            let hidden = claimed[word] | if behind { colours[word].opaque() } else { 0 };
            let placed = Pixels { low: place(shade.low), high: place(shade.high) };
            row[word] = placed.over(row[word], opaque & !hidden);
            claimed[word] |= opaque;
        }
    }
    row
}

/// Returns the colours of a line's background, with the window over it. LCDC's bit 0 blanks both
/// (Pan Docs, "LCDC.0 — BG and Window enable/priority").
#[inline]
fn background(video: &Dmg, registers: &Registers, layers: Layers) -> Row {
    let mut row = Row::default();
    layers.for_each(|layer| {
        let (numbers, y) = (layer.cells(video, vram(0)), layer.y % 8);
        let tile_row = |column: usize| tile_row(&video.vram, tile(numbers[column], registers), y);
        let first = tile_row(0);
        let (mut low, mut high) = (u64::from(first.low), u64::from(first.high));
        // The words are written out one by one, so that the row can stay in a GPU's registers.
        seq_macro::seq!(WORD in 0..5 {
            let word: usize = WORD;
            for column in 4 * word + 1..4 * word + 5 {
                let next = tile_row(column);
                (low, high) = (low << 8 | u64::from(next.low), high << 8 | u64::from(next.high));
            }
            let over = Pixels { low: layer.scroll(low), high: layer.scroll(high) };
            row[word] = over.over(row[word], layer.mask(word));
        });
    });
    if layers.gap != u32::MAX {
        for (word, pixels) in row.iter_mut().enumerate() {
            let gap = 0x8000_0000_u32.unbounded_shr(layers.gap.wrapping_sub(32 * word as u32));
            *pixels = Pixels::default().over(*pixels, gap);
        }
    }
    if registers.has(Control::BACKGROUND) { row } else { Row::default() }
}

/// The background or the window, as one line shows it.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    /// The offset in VRAM of the tile map.
    map: usize,
    /// The pixel of the map that lies at the left edge of the screen.
    x: u8,
    pub y: u8,
    /// The first column of the screen that the layer covers.
    left: u32,
}

impl Layer {
    /// Returns the cells of the layer's row of its map, from the one at the left edge. The first 21
    /// are on the screen. They are read four at a time, from the bank of VRAM that starts at `bank` in
    /// the memories.
    #[inline(always)]
    pub fn cells(self, memories: &impl Model, bank: usize) -> [u8; 24] {
        let words: &[u32] = bytemuck::must_cast_slice(core::slice::from_ref(memories));
        let (row, first) =
            (bank + self.map + usize::from(self.y / 8) * 32, usize::from(self.x / 8));
        let word = |index: usize| {
            words.get(row / 4 + (first / 4 + index) % 8).map_or(0, |&word| u32::from_le(word))
        };
        let shifted = |low: u32, high: u32| {
            (((u64::from(high) << 32 | u64::from(low)) >> (first % 4 * 8)) as u32).to_le()
        };
        let [a, b, c, d, e, f] = [word(0), word(1), word(2), word(3), word(4), word(5)];
        let cells = [
            shifted(a, b),
            shifted(b, c),
            shifted(c, d),
            shifted(d, e),
            shifted(e, f),
            shifted(f, 0),
        ];
        bytemuck::must_cast(cells)
    }

    /// Returns the 32 pixels of a word of the row, from a plane of the five tiles that they lie in.
    #[inline(always)]
    pub fn scroll(self, plane: u64) -> u32 {
        (plane >> (8 - self.x % 8)) as u32
    }

    /// Returns the pixels of one word of a row that the layer covers.
    #[inline(always)]
    pub fn mask(self, word: usize) -> u32 {
        u32::MAX.unbounded_shr(self.left.saturating_sub(32 * word as u32))
    }
}

/// Returns the number, from address 8000, of the tile that a cell of a map names.
#[inline(always)]
pub(super) fn tile(cell: u8, registers: &Registers) -> usize {
    let is_low = registers.has(Control::UNSIGNED_TILES) || cell >= 0x80;
    usize::from(cell) + if is_low { 0 } else { 0x100 }
}

/// Returns the colours of a sprite on a line, in the low eight bits. A tall sprite ignores bit 0 of
/// its tile number (Pan Docs, "Byte 2 — Tile Index").
#[inline]
pub(super) fn sprite_row(
    sprite: Sprite,
    line: u8,
    vram: &[u8; VRAM_BANK],
    registers: &Registers,
) -> Pixels {
    let tall = registers.has(Control::TALL_SPRITES);
    let (tile, last_row) = if tall { (sprite.tile & !1, 15) } else { (sprite.tile, 7) };
    let flip = if sprite.attributes & FLIP_Y == 0 { 0 } else { last_row };
    let row = (line.wrapping_add(16).wrapping_sub(sprite.y) ^ flip) & last_row;
    let pixels = tile_row(vram, tile.into(), row);
    if sprite.attributes & FLIP_X == 0 { pixels } else { mirror(pixels) }
}

/// Returns the eight pixels in the low eight bits, from right to left.
#[inline(always)]
pub(super) fn mirror(pixels: Pixels) -> Pixels {
    Pixels { low: pixels.low.reverse_bits() >> 24, high: pixels.high.reverse_bits() >> 24 }
}

/// Returns the part of eight pixels at a sprite's `x` that falls in one word of a row.
#[inline(always)]
pub(super) fn place(bits: u8, x: u8, word: usize) -> u32 {
    (u64::from(bits) << 32).unbounded_shr(u32::from(x).wrapping_sub(32 * word as u32)) as u32
}
