//! The Pocket Camera (Pan Docs, "Game Boy Camera"), pointed at a fixed picture. Its exposure and its
//! dithering act on that picture. Its gain and its filters of edges are left out.

use bytemuck::{Pod, Zeroable};

/// The bit at 4000 that shows the camera's registers in place of the RAM.
pub(super) const SHOW: u8 = 0x10;
/// The bit of register 0 that starts a capture, and stays set until it ends.
const BUSY: u8 = 0x01;
/// The first of the registers with three thresholds for each pixel of a square of four by four.
const THRESHOLDS: usize = 6;
/// The exposure at which the sensor gives the picture's own brightness.
const NEUTRAL_EXPOSURE: u32 = 0x1000;
/// Where a capture lies in the RAM, as 16 by 14 tiles.
const IMAGE: core::ops::Range<usize> = 0x100..0xF00;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Camera {
    /// The dots until the capture ends, or 0 if none is under way.
    dots_left: u32,
    registers: [u8; 54],
    /// Unless this is 0, the registers are shown.
    pub is_shown: u8,
    _unused: [u8; 5],
}

impl Camera {
    #[inline(always)]
    pub fn shows_ram(&self) -> bool {
        self.is_shown == 0 && self.dots_left == 0
    }

    #[inline(always)]
    pub fn pass(&mut self, dots: u32) {
        self.dots_left = self.dots_left.saturating_sub(dots);
    }

    /// Reads a register, or the RAM during a capture. Only register 0 gives anything but 0.
    #[inline(always)]
    pub fn read(&self, address: u16) -> u8 {
        let is_first = self.is_shown != 0 && address.is_multiple_of(0x80);
        if is_first { self.registers[0] & 6 | u8::from(self.dots_left > 0) } else { 0 }
    }

    #[inline(always)]
    pub fn write(&mut self, ram: &mut [u8], address: u16, value: u8, is_double_speed: bool) {
        let index = usize::from(address % 0x80);
        let Some(register) = self.registers.get_mut(index).filter(|_| self.is_shown != 0) else {
            return;
        };
        *register = value;
        if index == 0 && value & BUSY == 0 {
            self.dots_left = 0;
        } else if index == 0 && self.dots_left == 0 {
            let exposure = u16::from_be_bytes([self.registers[2], self.registers[3]]).into();
            let cycles = 32_446 + if self.registers[1] < 0x80 { 512 } else { 0 } + 16 * exposure;
            self.dots_left = cycles * if is_double_speed { 2 } else { 4 };
            // The RAM cannot be read until the capture ends, so the image is written at once.
            self.capture(ram.get_mut(IMAGE).unwrap_or_default(), exposure);
        }
    }

    #[inline(always)]
    fn capture(&self, tiles: &mut [u8], exposure: u32) {
        for (row, [low, high]) in tiles.as_chunks_mut().0.iter_mut().enumerate() {
            let (left, y) = (row / 8 % 16 * 8, row / 128 * 8 + row % 8);
            for x in left..left + 8 {
                let level = brightness(x, y) * exposure / NEUTRAL_EXPOSURE;
                let first = THRESHOLDS + 3 * (y % 4 * 4 + x % 4);
                let thresholds = self.registers.iter().skip(first).take(3);
                let shade =
                    3 - thresholds.take_while(|&&least| level >= least.into()).count() as u8;
                (*low, *high) = (*low << 1 | shade & 1, *high << 1 | shade >> 1);
            }
        }
    }
}

/// Returns a pixel of the fixed picture, from 0 for black to 255. It is a ramp from dark on the left to
/// light on the right, which is reversed within a disc in the middle.
#[inline(always)]
fn brightness(x: usize, y: usize) -> u32 {
    let is_in_disc = x.abs_diff(64).pow(2) + y.abs_diff(56).pow(2) < 40 * 40;
    (if is_in_disc { 255 - 2 * x } else { 2 * x }) as u32
}
