//! What the LCD sees of OAM while DMA is writing it (Pan Docs, "OAM DMA bus conflicts").
//!
//! The scan cannot read OAM then, and takes the last Y and X that it did read for every entry. A
//! sprite's fetch gets the two bytes that DMA is writing. The test ROM `strikethrough` shows both.

use super::beam::{FIRST_FETCH, FRAME, LINE, VISIBLE_LINES};
use super::pipeline::FIRST_SCAN;
use super::registers::{DMA_ORIGIN, DMA_RATE, HELD_Y, Registers};
use super::sprites::{Oam, SPRITES};
use super::{Lcd, Moment};

/// Returns how many bytes a transfer would copy in some dots, modulo 256.
#[inline(always)]
fn bytes_in(dots: i32, rate: u8) -> u8 {
    ((dots * i32::from(rate)) >> 2) as u8
}

impl Registers {
    /// Returns whether the scan of a line finds sprites although DMA runs.
    #[inline(always)]
    pub fn holds_sprite_on(&self, line: u32) -> bool {
        (line + 16).wrapping_sub(self.get(HELD_Y).into()) < self.sprite_height()
            && self.get(DMA_RATE) != 0
    }

    /// Returns the offset in OAM that DMA is writing on a dot of a line.
    #[inline(always)]
    pub fn dma_offset(&self, line: u8, dot: u16) -> usize {
        let dots = i32::from(line) * LINE as i32 + i32::from(dot) - 1;
        bytes_in(dots, self.get(DMA_RATE)).wrapping_sub(self.get(DMA_ORIGIN)).into()
    }
}

impl Lcd {
    /// Returns the [`DMA_ORIGIN`] of a transfer that has copied some bytes by `now`.
    #[inline(always)]
    pub fn dma_origin(&self, copied: usize, rate: u8, now: Moment) -> u8 {
        let beam = self.beam(now);
        let dots = (beam.line * LINE + beam.dot) as i32;
        let dots = if beam.is_visible() { dots } else { dots - FRAME as i32 };
        bytes_in(dots, rate).wrapping_sub(copied as u8)
    }

    /// Returns the Y and the X that the scan has last read by `now`. The fetch of a sprite passes
    /// through the same latches, and is taken to leave a place that is on no line.
    #[inline(always)]
    pub fn last_scanned(&self, oam: &Oam, now: Moment) -> [u8; 2] {
        let (beam, first) = (self.beam(now), u32::from(FIRST_SCAN));
        let (line, dot) = match beam.is_visible() && beam.dot >= first {
            true => (beam.line, beam.dot),
            false => (beam.line.wrapping_sub(1).min(VISIBLE_LINES - 1), LINE),
        };
        let has_fetched =
            dot >= FIRST_FETCH && !oam.touching(line, 1, self.registers.sprite_height()).is_empty();
        let sprite = oam.sprite(((dot - first) / 2).min(SPRITES as u32 - 1));
        if has_fetched { [0; 2] } else { [sprite.y, sprite.x] }
    }
}
