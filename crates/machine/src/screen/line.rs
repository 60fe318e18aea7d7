//! Draws one line: background, window and sprites, 32 pixels at a time.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::picture::{Pixels, Row, WORDS};
use crate::lcd::registers::{BGP, Control, OBP0, OBP1, Registers, SCX, SCY, WX, WY};
use crate::lcd::sprites::Sprite;
use crate::memories::Video;

// A sprite's attributes.
const SECOND_PALETTE: u8 = 0x10;
const FLIP_X: u8 = 0x20;
const FLIP_Y: u8 = 0x40;
const BEHIND_BACKGROUND: u8 = 0x80;

impl Video {
    /// Returns a row of a tile, in the low eight bits. Rows from 8 run on into the next tile.
    #[inline(always)]
    fn tile_row(&self, tile: usize, row: u8) -> Pixels {
        let offset = (16 * tile + 2 * usize::from(row)) % self.vram.len();
        Pixels { low: self.vram[offset & !1].into(), high: self.vram[offset | 1].into() }
    }
}

/// What the window carries from line to line within a frame.
#[derive(Clone, Copy, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Window {
    /// Whether LY has met WY in this frame, with the window enabled. For the evidence, see
    /// `Lcd::window_is_armed`.
    armed: bool,
    /// The window's next row. Only lines on which the window appears count (dmg-acid2).
    row: u8,
}

/// Returns the shades of one line, and moves `window` on past that line.
#[inline]
pub(super) fn draw(line: u8, video: &Video, registers: &Registers, window: &mut Window) -> Row {
    let colours = background(line, video, registers, window);
    let mut row = colours.map(|pixels| pixels.through(registers.get(BGP)));
    // A sprite's opaque pixel hides those of later sprites, even where the background hides it
    // (Pan Docs, "Drawing priority").
    let mut claimed = [0; WORDS];
    for sprite in video.oam.on_line(line.into(), registers) {
        let colour = sprite_row(sprite, line, video, registers);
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
fn background(line: u8, video: &Video, registers: &Registers, window: &mut Window) -> Row {
    let (x, y) = (registers.get(SCX), line.wrapping_add(registers.get(SCY)));
    let mut row = layer(video, registers, Control::HIGH_BACKGROUND_MAP, x, y);
    window.armed |= registers.has(Control::WINDOW) && line == registers.get(WY);
    if window.armed && registers.window_is_on_screen() {
        let wx = registers.get(WX);
        let over =
            layer(video, registers, Control::HIGH_WINDOW_MAP, 7_u8.wrapping_sub(wx), window.row);
        for word in 0..WORDS {
            let uncovered = u32::from(wx).saturating_sub(7 + 32 * word as u32);
            row[word] = over[word].over(row[word], u32::MAX.unbounded_shr(uncovered));
        }
        window.row = window.row.wrapping_add(1);
    }
    if registers.has(Control::BACKGROUND) { row } else { Row::default() }
}

/// Returns a screen's width of a tile map, from its pixel (`x`, `y`) rightwards. `high_map` is the
/// bit of LCDC that chooses the map.
#[inline(always)]
fn layer(video: &Video, registers: &Registers, high_map: Control, x: u8, y: u8) -> Row {
    let map = if registers.has(high_map) { 0x1C00 } else { 0x1800 } + usize::from(y / 8) * 32;
    let unsigned = registers.has(Control::UNSIGNED_TILES);
    let tile_row = |column: usize| {
        let index = usize::from(video.vram[map + (usize::from(x / 8) + column) % 32]);
        let tile = if unsigned || index >= 0x80 { index } else { index + 0x100 };
        video.tile_row(tile, y % 8)
    };
    let first = tile_row(0);
    let (mut low, mut high) = (u64::from(first.low), u64::from(first.high));
    let mut row = Row::default();
    for (word, pixels) in row.iter_mut().enumerate() {
        for column in 0..4 {
            let next = tile_row(4 * word + column + 1);
            (low, high) = (low << 8 | u64::from(next.low), high << 8 | u64::from(next.high));
        }
        let shift = 8 - x % 8;
        *pixels = Pixels { low: (low >> shift) as u32, high: (high >> shift) as u32 };
    }
    row
}

/// Returns the colours of a sprite on a line, in the low eight bits. A tall sprite ignores bit 0 of
/// its tile number (Pan Docs, "Byte 2 — Tile Index").
#[inline]
fn sprite_row(sprite: Sprite, line: u8, video: &Video, registers: &Registers) -> Pixels {
    let tall = registers.has(Control::TALL_SPRITES);
    let (tile, last_row) = if tall { (sprite.tile & !1, 15) } else { (sprite.tile, 7) };
    let flip = if sprite.attributes & FLIP_Y == 0 { 0 } else { last_row };
    let row = (line.wrapping_add(16).wrapping_sub(sprite.y) ^ flip) & last_row;
    let pixels = video.tile_row(tile.into(), row);
    if sprite.attributes & FLIP_X == 0 {
        return pixels;
    }
    Pixels { low: pixels.low.reverse_bits() >> 24, high: pixels.high.reverse_bits() >> 24 }
}

/// Returns the part of eight pixels at a sprite's `x` that falls in one word of a row.
#[inline(always)]
fn place(bits: u8, x: u8, word: usize) -> u32 {
    (u64::from(bits) << 32).unbounded_shr(u32::from(x).wrapping_sub(32 * word as u32)) as u32
}
