//! The forms in which a picture is handed to a learner.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::picture::{HEIGHT, Picture, WIDTH};

/// A one in each byte.
const BYTES: u32 = 0x0101_0101;

/// A way to turn an env's picture into an observation, which is rows of bytes at full or half
/// resolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub enum View {
    /// The grey level of every pixel.
    Full,
    /// The mean grey level of each 2x2 block, rounded down.
    Mean,
    /// The grey level of the top left pixel of each 2x2 block.
    Sampled,
    /// The top left pixel of each 2x2 block in two bits, four to a byte, with the first in the top
    /// bits. 0 is black.
    Packed,
}

impl View {
    /// Returns how many rows an observation in this view has, and how many bytes each row has,
    /// which is a multiple of four.
    #[inline(always)]
    pub const fn shape(self) -> (usize, usize) {
        match self {
            Self::Full => (HEIGHT, WIDTH),
            Self::Mean | Self::Sampled => (HEIGHT / 2, WIDTH / 2),
            Self::Packed => (HEIGHT / 2, WIDTH / 8),
        }
    }

    /// Returns how many groups of four bytes an observation has.
    #[inline(always)]
    pub const fn quads(self) -> usize {
        self.shape().0 * self.shape().1 / 4
    }

    /// Fills `observation` with the observation of a picture.
    pub fn observe(self, picture: &Picture, observation: &mut [u8]) {
        for (index, quad) in observation.as_chunks_mut().0.iter_mut().enumerate() {
            *quad = self.quad(picture, index);
        }
    }

    /// Returns bytes `4 * index` to `4 * index + 3` of the observation of a picture.
    #[inline(always)]
    pub fn quad(self, picture: &Picture, index: usize) -> [u8; 4] {
        match self {
            Self::Full => quad_of(index, WIDTH, |x, y| picture.grey(x, y)),
            Self::Mean => means(picture, index % (WIDTH / 8), index / (WIDTH / 8)),
            Self::Sampled => quad_of(index, WIDTH / 2, |x, y| picture.grey(2 * x, 2 * y)),
            Self::Packed => quad_of(index, WIDTH / 8, |x, y| {
                let pixels = picture.eight(x, 2 * y);
                !(pixels.high & 0xAA | (pixels.low & 0xAA) >> 1) as u8
            }),
        }
    }
}

#[inline(always)]
fn quad_of(index: usize, width: usize, byte: impl Fn(usize, usize) -> u8) -> [u8; 4] {
    let (x, y) = (index % (width / 4) * 4, index / (width / 4));
    [byte(x, y), byte(x + 1, y), byte(x + 2, y), byte(x + 3, y)]
}

/// Returns the means of the four blocks that lie in the `column`th eight pixels of two rows.
#[inline(always)]
fn means(picture: &Picture, column: usize, y: usize) -> [u8; 4] {
    let (upper, lower) = (picture.eight(column, 2 * y), picture.eight(column, 2 * y + 1));
    let count = |upper, lower| bits_in_pairs(upper) + bits_in_pairs(lower);
    let (low, high) = (count(upper.low, lower.low), count(upper.high, lower.high));
    let both = count(upper.low & upper.high, lower.low & lower.high);
    // A grey is 17 * (15 - 6 * low - 10 * high + both), so each byte is a block's sum over 17.
    let sums = 60 * BYTES + both - 6 * low - 10 * high;
    (4 * sums + (sums >> 2 & (0x0F * BYTES))).to_be_bytes()
}

/// Returns how many bits are set in each pair of a byte's bits, spread over four bytes.
#[inline(always)]
fn bits_in_pairs(byte: u32) -> u32 {
    let pairs = byte - (byte >> 1 & 0x55);
    let halves = pairs | pairs << 12;
    (halves | halves << 6) & (3 * BYTES)
}
