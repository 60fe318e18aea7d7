//! The screen as a grid of tile numbers, by the rules of PyBoy's `game_area`.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::lcd::registers::Control;
use crate::machine::Machine;
use crate::screen::picture::{HEIGHT, Picture, WIDTH};

/// A rectangle of the tile map, measured in tiles, and the rules for reading it as a grid of tile
/// numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, NoUninit, CheckedBitPattern)]
#[repr(C, align(4))]
pub struct TileGrid {
    /// The grid's left column in the tile map.
    pub x: u8,
    /// The grid's top row in the tile map.
    pub y: u8,
    /// How many columns the grid has.
    pub width: u8,
    /// How many rows the grid has.
    pub height: u8,
    /// Whether each row of the tile grid moves with the scrolling that its first line had in the
    /// last picture.
    pub follows_scroll: bool,
    /// Whether each sprite replaces the tile under its top left corner in the tile grid.
    pub has_sprites: bool,
    /// Whether the window's map is read in place of the background's while WY is 0.
    pub prefers_window: bool,
    /// An unused byte that fills the struct to its alignment.
    pub padding: u8,
}

impl TileGrid {
    /// Returns how many cells the grid has.
    #[inline(always)]
    pub const fn cells(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Returns the number of the tile in cell `index` of the tile grid, whose cells count row after
    /// row. The number is the tile's offset from address 8000, divided by 16.
    #[inline]
    pub fn cell(self, machine: &Machine, picture: &Picture, index: usize) -> u16 {
        let width = usize::from(self.width).max(1);
        let (column, row) =
            (usize::from(self.x) + index % width, usize::from(self.y) + index / width);
        let sprite =
            if self.has_sprites { sprite_at(machine, column as i32, row as i32) } else { None };
        sprite.unwrap_or_else(|| self.map_at(machine, picture, column, row))
    }

    #[inline(always)]
    fn map_at(self, machine: &Machine, picture: &Picture, column: usize, row: usize) -> u16 {
        let (registers, scrolling) = (&machine.core.lcd.registers, &picture.scrolling);
        let follows = self.follows_scroll && machine.core.lcd.is_on();
        let [x, y] = if follows { scrolling.rows[row.min(HEIGHT / 8 - 1)] } else { [0; 2] };
        let high_map =
            match self.prefers_window && (scrolling.window_y == 0 || !machine.core.lcd.is_on()) {
                true => Control::HIGH_WINDOW_MAP,
                false => Control::HIGH_BACKGROUND_MAP,
            };
        let map = if registers.has(high_map) { 0x1C00 } else { 0x1800 };
        let cell = (row + usize::from(y / 8)) % 32 * 32 + (column + usize::from(x / 8)) % 32;
        let index = u16::from(machine.memories.video.vram[map + cell]);
        if registers.has(Control::UNSIGNED_TILES) || index >= 0x80 { index } else { index + 0x100 }
    }
}

/// Returns the tile of the last sprite on the screen that starts in a cell, or whose lower half
/// does.
#[inline(always)]
fn sprite_at(machine: &Machine, column: i32, row: i32) -> Option<u16> {
    let height = if machine.core.lcd.registers.has(Control::TALL_SPRITES) { 16 } else { 8 };
    let (sprites, _) = machine.memories.video.oam.0.as_chunks::<4>();
    sprites.iter().rev().find_map(|&[y, x, tile, _]| {
        let (x, y) = (i32::from(x) - 8, i32::from(y) - 16);
        let is_on_screen =
            (-7..WIDTH as i32).contains(&x) && (1 - height..HEIGHT as i32).contains(&y);
        let half = row - (y >> 3);
        (is_on_screen && x >> 3 == column && (0..height / 8).contains(&half))
            .then_some(u16::from(tile) + half as u16)
    })
}
