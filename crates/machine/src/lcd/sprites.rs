//! OAM, the sprites on a line, and the time that they add to its mode 3.

use bytemuck::{Pod, Zeroable};

use super::registers::{Control, DMA_RATE, Registers, SCX};
use super::window::Shape;

pub const SPRITES: usize = 40;
pub const SPRITES_PER_LINE: usize = 10;

/// Object attribute memory: Y, X, tile and attributes of each sprite.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Oam(pub [u8; Oam::BYTES]);

/// An entry of OAM. Y is 16 more than the top line, and X 8 more than the left column.
#[derive(Clone, Copy)]
pub struct Sprite {
    pub y: u8,
    pub x: u8,
    pub tile: u8,
    pub attributes: u8,
}

/// Some of the sprites in OAM, with a bit for each.
#[derive(Clone, Copy, Default)]
pub struct SpriteSet(u64);

impl SpriteSet {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Oam {
    pub const BYTES: usize = 4 * SPRITES;

    #[inline(always)]
    pub fn sprite(&self, index: u32) -> Sprite {
        let words: &[u32; SPRITES] = bytemuck::must_cast_ref(self);
        let [y, x, tile, attributes] = words[(index as usize).min(SPRITES - 1)].to_ne_bytes();
        Sprite { y, x, tile, attributes }
    }

    /// Returns the sprites that touch any of `lines` lines from `first` on, if they are `height`
    /// lines high.
    #[inline]
    pub fn touching(&self, first: u32, lines: u32, height: u32) -> SpriteSet {
        // Each half of a word holds one Y, and a sum sets its top bit if that is above some limit.
        const HALVES: u32 = 0x0001_0001;
        let above_last = HALVES * (0x7FFF - (first + lines + 15));
        let above_first = above_last + HALVES * (height + lines - 1);
        let touch = |ys: u32| ((ys + above_first) ^ (ys + above_last)) & HALVES << 15;
        // Whole pairs of entries are read, which takes a GPU a quarter of the loads.
        let pairs: &[[u64; 2]; SPRITES / 4] = bytemuck::must_cast_ref(self);
        let sixteen = |fours: &[[u64; 2]]| {
            let bits = fours.iter().zip([15, 11, 7, 3]).fold(0, |bits, (four, shift)| {
                let [low, high] = four.map(|pair| u64::from_le(pair) & 0xFF_0000_00FF);
                let ys = low | high << 16;
                bits | touch(ys as u32) >> shift | touch((ys >> 32) as u32) >> (shift - 1)
            });
            u64::from((bits | bits >> 14) as u16)
        };
        SpriteSet(sixteen(&pairs[..4]) | sixteen(&pairs[4..8]) << 16 | sixteen(&pairs[8..]) << 32)
    }

    /// Returns those of `set` that touch a line.
    #[inline]
    pub fn narrow(&self, SpriteSet(mut set): SpriteSet, line: u32, height: u32) -> SpriteSet {
        let mut touching = 0;
        while set != 0 {
            let index = set.trailing_zeros();
            let row = (line + 16).wrapping_sub(self.sprite(index).y.into());
            touching |= u64::from(row < height) << index;
            set &= set - 1;
        }
        SpriteSet(touching)
    }

    /// Returns the sprites that the OAM scan picks of those that touch a line: the first ten (Pan
    /// Docs, "Selection priority"). They come from left to right if `by_x`, which is a DMG's order of
    /// priority, and otherwise in their order in OAM, which is a CGB's (Pan Docs, "Drawing
    /// priority").
    #[inline]
    pub fn pick(
        &self,
        SpriteSet(mut chosen): SpriteSet,
        by_x: bool,
    ) -> impl Iterator<Item = Sprite> {
        while chosen.count_ones() as usize > SPRITES_PER_LINE {
            chosen &= u64::MAX >> chosen.leading_zeros() >> 1;
        }
        core::iter::from_fn(move || {
            let index = match by_x {
                true => self.leftmost(chosen)?,
                false => (chosen != 0).then(|| chosen.trailing_zeros())?,
            };
            chosen &= !(1 << index);
            Some(self.sprite(index))
        })
    }

    /// Returns the index of the sprite with the least X, and among equals the first. `set` has a
    /// bit for each sprite to consider.
    #[inline]
    fn leftmost(&self, mut set: u64) -> Option<u32> {
        let mut least = u32::MAX;
        while set != 0 {
            let index = set.trailing_zeros();
            least = least.min(u32::from(self.sprite(index).x) << 8 | index);
            set &= set - 1;
        }
        (least != u32::MAX).then_some(least & 0x3F)
    }

    /// Returns the dots that a line's sprites add to its mode 3. Each takes six to fetch, and the
    /// first to start in a tile also waits for the fetch of that tile to end (Pan Docs, "OBJ
    /// penalty algorithm").
    ///
    /// A sprite at X 0 waits the longest whatever SCX is (AGE's `stat-mode-sprites-dmgC-cgbBCE`),
    /// and one at X 168 or more costs nothing (Mooneye's `intr_2_mode0_timing_sprites`). That the
    /// window's tiles count in place of the background's rests on Pan Docs alone. A CGB fetches
    /// sprites even while they are off (Gambatte's `sprite_late_disable` tests).
    #[inline]
    pub fn penalty(&self, line: u32, registers: &Registers, shape: Shape, is_cgb: bool) -> u32 {
        if (!is_cgb && !registers.has(Control::SPRITES)) || registers.get(DMA_RATE) != 0 {
            return 0;
        }
        let x_of = |column: Option<i32>| column.map_or(u32::MAX, |column| (column + 8) as u32);
        // A window that starts left of every sprite has its tiles where the background's would be.
        let window_x = x_of(shape.origin.filter(|&origin| origin > -8));
        let gap_x = x_of(shape.gap.filter(|_| shape.origin.is_none()));
        let (mut dots, mut last_tile) = (0, u32::MAX);
        for sprite in self.pick(self.touching(line, 1, registers.sprite_height()), true) {
            // The window's columns are numbered from 256, to tell its tiles from the background's.
            let column = match u32::from(sprite.x) {
                0 => 0,
                168.. => break,
                x if x >= window_x => 256 + x - window_x,
                x => x + u32::from(registers.get(SCX) % 8) - u32::from(x >= gap_x),
            };
            let wait = if column / 8 == last_tile { 0 } else { 5_u32.saturating_sub(column % 8) };
            dots += 6 + wait;
            last_tile = column / 8;
        }
        dots
    }
}
