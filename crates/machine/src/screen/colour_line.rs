//! Draws one line of a Game Boy Color, whose tiles have attributes.

use super::colour_picture::Planes;
use super::line::{BEHIND_BACKGROUND, FLIP_X, FLIP_Y, SECOND_PALETTE};
use super::line::{Layers, mirror, place, sprite_row, tile, tile_row};
use super::picture::{Pixels, WORDS, choose};
use crate::lcd::registers::{BGP, Control, OBP0, OBP1, Registers};
use crate::lcd::sprites::SpriteSet;
use crate::memories::{Cgb, VRAM_BANK, vram};

/// The attribute that takes a tile from bank 1 of VRAM.
pub(super) const SECOND_BANK: u8 = 0x08;
/// The attributes that choose a palette.
pub(super) const PALETTE: u8 = 0x07;
/// The number of the sprites' first palette.
pub(super) const SPRITE_PALETTES: u8 = 8;

/// 32 pixels of the background or the window.
#[derive(Clone, Copy, Default)]
struct Tiles {
    planes: Planes,
    /// The pixels whose tiles lie over the sprites, unless they are colour 0.
    priority: u32,
}

/// Returns the pixels of one line.
///
/// In the mode for DMG cartridges there are no attributes, and a DMG's three palettes choose among
/// the colours of the first three (Pan Docs, "Compatibility palettes"). Otherwise LCDC's bit 0 only
/// says whether the background may hide sprites (Pan Docs, "BG-to-OBJ Priority in CGB Mode").
#[inline]
pub(super) fn draw(
    line: u8,
    memories: &Cgb,
    registers: &Registers,
    sprites: SpriteSet,
    is_in_dmg_mode: bool,
    layers: Layers,
) -> [Planes; WORDS] {
    let tiles = background(memories, registers, is_in_dmg_mode, layers);
    let through = |colour: Pixels, palette| match is_in_dmg_mode {
        true => colour.through(registers.get(palette)),
        false => colour,
    };
    let has_priority = registers.has(Control::BACKGROUND);
    let mut row = tiles.map(|Tiles { planes, .. }| {
        let colour =
            if is_in_dmg_mode && !has_priority { Pixels::default() } else { planes.colour };
        Planes { colour: through(colour, BGP), ..planes }
    });
    let mut claimed = [0; WORDS];
    for sprite in memories.oam.pick(sprites, is_in_dmg_mode) {
        let is_second = sprite.attributes & SECOND_PALETTE != 0;
        let attributes = if is_in_dmg_mode { is_second.into() } else { sprite.attributes };
        let colour = sprite_row(sprite, line, bank(memories, attributes), registers);
        let shown = through(colour, if is_second { OBP1 } else { OBP0 });
        let palette = [0, 1, 2, 3].map(|bit| fill((attributes & PALETTE | SPRITE_PALETTES) >> bit));
        let behind = if sprite.attributes & BEHIND_BACKGROUND == 0 { 0 } else { u32::MAX };
        for word in 0..WORDS {
            let place = |bits: u32| place(bits as u8, sprite.x, word);
            let (opaque, Tiles { planes, priority }) = (place(colour.opaque()), tiles[word]);
            let covered =
                if has_priority { planes.colour.opaque() & (behind | priority) } else { 0 };
            let placed = Planes {
                colour: Pixels { low: place(shown.low), high: place(shown.high) },
                palette,
            };
            row[word] = placed.over(row[word], opaque & !(claimed[word] | covered));
            claimed[word] |= opaque;
        }
    }
    row
}

/// Returns a line's background, with the window over it. The attributes of a map's cells lie in bank
/// 1 (Pan Docs, "BG Map Attributes").
#[inline(always)]
fn background(
    memories: &Cgb,
    registers: &Registers,
    is_in_dmg_mode: bool,
    layers: Layers,
) -> [Tiles; WORDS] {
    let mut row = [Tiles::default(); WORDS];
    layers.for_each(|layer| {
        let (numbers, attributes) =
            (layer.cells(memories, vram(0)), layer.cells(memories, vram(1)));
        let eight_pixels = |number, attributes| {
            let attributes = if is_in_dmg_mode { 0 } else { attributes };
            eight_pixels(memories, tile(number, registers), attributes, layer.y)
        };
        let mut five = eight_pixels(numbers[0], attributes[0]);
        // The words are written out one by one, so that the row can stay in a GPU's registers.
        seq_macro::seq!(WORD in 0..5 {
            let word: usize = WORD;
            for column in 4 * word + 1..4 * word + 5 {
                let next = eight_pixels(numbers[column], attributes[column]);
                five = [five[0] << 8 | next[0], five[1] << 8 | next[1], five[2] << 8 | next[2]];
            }
            let [low, high, bytes] = five;
            let plane = |bit: u32| layer.scroll((bytes >> bit & 0x01_0101_0101) * 0xFF);
            let colour = Pixels { low: layer.scroll(low), high: layer.scroll(high) };
            let planes = Planes { colour, palette: [plane(0), plane(1), plane(2), 0] };
            let (under, mask) = (row[word], layer.mask(word));
            let priority = choose(mask, plane(7), under.priority);
            row[word] = Tiles { planes: planes.over(under.planes, mask), priority };
        });
    });
    row
}

/// Returns the two planes of the row of a tile that line `y` of a map shows, and the tile's attributes.
#[inline(always)]
fn eight_pixels(memories: &Cgb, tile: usize, attributes: u8, y: u8) -> [u64; 3] {
    let row = (y ^ if attributes & FLIP_Y == 0 { 0 } else { 7 }) % 8;
    let pixels = tile_row(bank(memories, attributes), tile, row);
    let Pixels { low, high } = if attributes & FLIP_X == 0 { pixels } else { mirror(pixels) };
    [low.into(), high.into(), attributes.into()]
}

/// Returns the bank of VRAM that a tile with these attributes lies in.
#[inline(always)]
fn bank(memories: &Cgb, attributes: u8) -> &[u8; VRAM_BANK] {
    if attributes & SECOND_BANK == 0 { &memories.vram } else { &memories.second_vram }
}

/// Returns a plane in which every pixel is the low bit of `bits`.
#[inline(always)]
fn fill(bits: u8) -> u32 {
    u32::from(bits & 1).wrapping_neg()
}
