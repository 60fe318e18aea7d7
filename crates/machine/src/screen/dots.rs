//! Draws one line of either model dot by dot, from the actions of its [`Pipeline`].
//!
//! The test ROMs whose names begin with `m3` are Mealybug Tearoom's.

use bytemuck::{Pod, Zeroable};

use super::Model;
use super::colour_line::{PALETTE, SECOND_BANK, SPRITE_PALETTES};
use super::line::{BEHIND_BACKGROUND, FLIP_X, FLIP_Y, SECOND_PALETTE, Window};
use super::picture::{Picture, WIDTH};
use crate::lcd::pipeline::{Action, Pipeline};
use crate::lcd::registers::{BGP, Control, DMA_RATE, LCDC, OBP0, OBP1, Registers, SCX, SCY};
use crate::memories::{VRAM_BANK, vram};

/// The bits of a pixel that hold its colour. Those of its palette lie above them.
const COLOUR: u8 = 3;

/// What the fetcher and the two queues hold, and the pixels that have left them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shifter {
    /// A byte for each of the next eight columns, from the lowest, with a sprite's colour, its
    /// palette and [`BEHIND_BACKGROUND`].
    sprite_pixels: u64,
    /// The place in OAM of the sprite that each of those belongs to.
    sprite_indices: u64,
    /// The tile that is being fetched, the one in the queue, and the sprite that is being fetched.
    fetched: Tile,
    queued: Tile,
    sprite: Tile,
    /// The offset in VRAM that the fetcher reads next.
    offset: u16,
    /// The line of the tile map that the fetcher works on.
    y: u8,
    /// The window's next column of tiles.
    window_column: u8,
    /// How many of `pixels` have been put out.
    count: u8,
    _padding: [u8; 15],
    pixels: [u8; WIDTH],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Tile {
    number: u8,
    attributes: u8,
    low: u8,
    high: u8,
}

impl Tile {
    /// Returns the tile with its leftmost pixel in the top bits.
    #[inline(always)]
    fn oriented(self) -> Self {
        match self.attributes & FLIP_X {
            0 => self,
            _ => Self { low: self.low.reverse_bits(), high: self.high.reverse_bits(), ..self },
        }
    }

    /// Takes the colour of the leftmost pixel away.
    #[inline(always)]
    fn take_colour(&mut self) -> u8 {
        let colour = self.low >> 7 | self.high >> 7 << 1;
        (self.low, self.high) = (self.low << 1, self.high << 1);
        colour
    }
}

/// All that a line is drawn from and into, apart from the registers.
pub(crate) struct Canvas<'a, M: Model> {
    pub memories: &'a M,
    pub is_in_dmg_mode: bool,
    pub window: &'a mut Window,
    pub shifter: &'a mut Shifter,
    pub picture: &'a mut M::Picture,
}

impl<M: Model> Canvas<'_, M> {
    /// Does an action's part with the pixels. The line goes into the picture at its end.
    #[inline(always)]
    pub fn act(&mut self, action: Action, pipeline: &Pipeline, registers: &Registers) {
        let shifter = &mut *self.shifter;
        match action {
            Action::Begin => {
                (shifter.sprite_pixels, shifter.count) = (0, 0);
                (shifter.queued, shifter.window_column) = (Tile::zeroed(), 1);
            }
            Action::Fetch(step) => self.fetch(step, pipeline, registers),
            Action::Load { is_blank: true } => shifter.queued = Tile::zeroed(),
            Action::Load { is_blank: false } => shifter.queued = shifter.fetched.oriented(),
            Action::StartWindow { is_late } => {
                shifter.count = shifter.count.saturating_sub(is_late.into());
                shifter.window_column = 0;
                self.window.move_on(1);
            }
            Action::SkipWindowRow => self.window.move_on(1),
            Action::ReadSprite => self.read_sprite(pipeline, registers),
            Action::FetchSprite(plane) => self.fetch_sprite(plane, pipeline),
            Action::LoadSprite => self.load_sprite(pipeline.sprite().index),
            Action::Shift { is_blank } => self.shift(is_blank, pipeline, registers),
            Action::End { carries_window } => {
                // Columns that the screen has missed repeat the last pixel.
                for at in usize::from(shifter.count)..WIDTH {
                    shifter.pixels[at] = at.checked_sub(1).map_or(0, |last| shifter.pixels[last]);
                }
                self.memories.set_line(self.picture, pipeline.line.into(), &shifter.pixels);
                self.picture.scrolling_mut().note(pipeline.line.into(), registers);
                self.window.end_line(carries_window);
            }
        }
    }

    #[inline(always)]
    fn has_attributes(&self) -> bool {
        self.memories.is_cgb() && !self.is_in_dmg_mode
    }

    /// Reads VRAM, in the bank that some attributes choose.
    #[inline(always)]
    fn read(&self, attributes: u8, offset: u16) -> u8 {
        let bank = vram(usize::from(self.has_attributes() && attributes & SECOND_BANK != 0));
        self.memories.bytes().get(bank + usize::from(offset) % VRAM_BANK).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn fetch(&mut self, step: u8, pipeline: &Pipeline, registers: &Registers) {
        // A CGB-E keeps the line for the whole tile, but a DMG reads SCY for each of its three
        // addresses (`m3_scy_change`).
        if step == 0 || (step.is_multiple_of(2) && !self.memories.is_cgb()) {
            self.shifter.y = match pipeline.is_in_window {
                true => self.window.row,
                false => pipeline.line.wrapping_add(registers.get(SCY)),
            };
        }
        let Shifter { fetched, offset, y, .. } = *self.shifter;
        match step {
            0 => self.shifter.offset = self.cell(pipeline, registers),
            1 => {
                let attributes =
                    if self.has_attributes() { self.read(SECOND_BANK, offset) } else { 0 };
                self.shifter.fetched = Tile { number: self.read(0, offset), attributes, ..fetched };
            }
            2 | 4 => {
                let is_low = pipeline.has(Control::UNSIGNED_TILES) || fetched.number >= 0x80;
                let tile = u16::from(fetched.number) + if is_low { 0 } else { 0x100 };
                let row = (y ^ if fetched.attributes & FLIP_Y == 0 { 0 } else { 7 }) % 8;
                self.shifter.offset = 16 * tile + u16::from(2 * row + step / 4);
            }
            3 => self.shifter.fetched.low = self.read_plane(pipeline),
            _ => {
                self.shifter.fetched.high = self.read_plane(pipeline);
                self.shifter.window_column += u8::from(pipeline.is_in_window);
            }
        }
    }

    /// Returns the offset in VRAM of the next tile's cell in its map. The background's column is the
    /// sum of SCX and the pixels so far, which a CGB takes a dot earlier (`m3_scx_high_5_bits`).
    #[inline(always)]
    fn cell(&self, pipeline: &Pipeline, registers: &Registers) -> u16 {
        let lag = i16::from(self.memories.is_cgb() && !pipeline.is_at_sprite());
        let pixels = if pipeline.column < -8 { 0 } else { pipeline.column + 8 - lag };
        let (high_map, column) = match pipeline.is_in_window {
            true => (Control::HIGH_WINDOW_MAP, self.shifter.window_column),
            false => {
                (Control::HIGH_BACKGROUND_MAP, registers.get(SCX).wrapping_add(pixels as u8) / 8)
            }
        };
        let map = if pipeline.has(high_map) { 0x1C00 } else { 0x1800 };
        map + u16::from(self.shifter.y / 8) * 32 + u16::from(column % 32)
    }

    /// Reads a plane of the tile. If LCDC's bit 4 falls on that very dot, a CGB gets the tile's
    /// number in its place (`m3_lcdc_tile_sel_change`, and cgb-acid-hell).
    #[inline(always)]
    fn read_plane(&self, pipeline: &Pipeline) -> u8 {
        let Shifter { fetched, offset, .. } = *self.shifter;
        let plane = self.read(fetched.attributes, offset);
        let falls = pipeline.previous.get(LCDC) & Control::UNSIGNED_TILES.bits() != 0
            && !pipeline.has(Control::UNSIGNED_TILES);
        if self.memories.is_cgb() && falls && fetched.number < 0x80 {
            fetched.number
        } else {
            plane
        }
    }

    /// While OAM DMA runs, the LCD gets the two bytes that DMA is writing.
    #[inline(always)]
    fn read_sprite(&mut self, pipeline: &Pipeline, registers: &Registers) {
        let at = match registers.get(DMA_RATE) {
            0 => 4 * usize::from(pipeline.sprite().index) + 2,
            _ => registers.dma_offset(pipeline.line, pipeline.dot) & !1,
        };
        let byte = |at: usize| self.memories.oam.0.get(at).copied().unwrap_or(0xFF);
        (self.shifter.sprite.number, self.shifter.sprite.attributes) = (byte(at), byte(at + 1));
    }

    /// Each plane is read with the height that sprites have on its dot (`m3_lcdc_obj_size_change`).
    #[inline(always)]
    fn fetch_sprite(&mut self, plane: u8, pipeline: &Pipeline) {
        let Tile { number, attributes, .. } = self.shifter.sprite;
        let is_tall = pipeline.has(Control::TALL_SPRITES);
        let (number, last_row) = if is_tall { (number & !1, 15) } else { (number, 7) };
        let flip = if attributes & FLIP_Y == 0 { 0 } else { last_row };
        let row = (pipeline.line.wrapping_sub(pipeline.sprite().y) ^ flip) & last_row;
        let byte = self.read(attributes, 16 * u16::from(number) + u16::from(2 * row + plane));
        match plane {
            0 => self.shifter.sprite.low = byte,
            _ => self.shifter.sprite.high = byte,
        }
    }

    /// A sprite's pixel takes an empty place in the queue. On a CGB it also takes that of a sprite
    /// that comes later in OAM (Pan Docs, "Drawing priority").
    #[inline(always)]
    fn load_sprite(&mut self, index: u8) {
        let (has_attributes, shifter) = (self.has_attributes(), &mut *self.shifter);
        let mut sprite = shifter.sprite.oriented();
        let palette = match has_attributes {
            true => sprite.attributes & PALETTE,
            false => u8::from(sprite.attributes & SECOND_PALETTE != 0),
        };
        let rest = (palette | SPRITE_PALETTES) << 2 | sprite.attributes & BEHIND_BACKGROUND;
        for shift in (0..64).step_by(8) {
            let (colour, old) = (sprite.take_colour(), (shifter.sprite_pixels >> shift) as u8);
            let comes_first = has_attributes && index < (shifter.sprite_indices >> shift) as u8;
            if colour != 0 && (old & COLOUR == 0 || comes_first) {
                let put =
                    |bytes: u64, byte: u8| bytes & !(0xFF << shift) | u64::from(byte) << shift;
                shifter.sprite_pixels = put(shifter.sprite_pixels, rest | colour);
                shifter.sprite_indices = put(shifter.sprite_indices, index);
            }
        }
    }

    #[inline(always)]
    fn shift(&mut self, is_blank: bool, pipeline: &Pipeline, registers: &Registers) {
        let (has_attributes, shifter) = (self.has_attributes(), &mut *self.shifter);
        let (colour, attributes) = if is_blank {
            (0, 0)
        } else {
            (shifter.queued.take_colour(), shifter.queued.attributes)
        };
        let sprite = shifter.sprite_pixels as u8;
        (shifter.sprite_pixels, shifter.sprite_indices) =
            (shifter.sprite_pixels >> 8, shifter.sprite_indices >> 8);
        let is_on = pipeline.has(Control::BACKGROUND);
        let is_hidden = is_on && colour != 0 && (sprite | attributes) & BEHIND_BACKGROUND != 0;
        let shows_sprite = pipeline.has(Control::SPRITES) && sprite & COLOUR != 0 && !is_hidden;
        let (mut pixel, palette) = match shows_sprite {
            true => (sprite & !BEHIND_BACKGROUND, if sprite >> 2 & 1 == 0 { OBP0 } else { OBP1 }),
            false if is_on || has_attributes => ((attributes & PALETTE) << 2 | colour, BGP),
            false => (0, BGP),
        };
        if !has_attributes {
            // On a DMG, a palette has both its old and its new bits for a dot (`m3_bgp_change`),
            // but that does not show in the first column (AGE's `m3-bg-bgp`).
            let old = if self.memories.is_cgb() || pipeline.column == 0 {
                0
            } else {
                pipeline.previous.get(palette)
            };
            pixel = pixel & !COLOUR | (registers.get(palette) | old) >> (pixel % 4 * 2) & COLOUR;
        }
        if pipeline.column >= 0
            && let Some(place) = shifter.pixels.get_mut(usize::from(shifter.count))
        {
            *place = pixel;
            shifter.count += 1;
        }
    }
}

/// Returns one bit of each of 32 pixels, with the first pixel's at the top.
#[inline(always)]
pub(super) fn plane(pixels: &[u8; WIDTH], word: usize, bit: u32) -> u32 {
    let pixels = pixels.as_chunks::<4>().0.get(8 * word..).unwrap_or(&[]).iter().take(8);
    // The product has the bits of the four bytes side by side, at its top.
    let four = |four: u32| (four >> bit & 0x0101_0101).wrapping_mul(0x8040_2010) >> 28;
    pixels.fold(0, |plane, &bytes| plane << 4 | four(u32::from_le_bytes(bytes)))
}
