//! The forms in which a picture is handed to a learner.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::picture::{HEIGHT, Picture, WIDTH};

/// A form of observation: rows of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub enum View {
    /// The grey level of every pixel.
    Full,
    /// The mean grey level of each 2x2 block, rounded down.
    Mean,
}

impl View {
    /// Rows, and bytes in a row. The latter is a multiple of four.
    #[inline(always)]
    pub const fn shape(self) -> (usize, usize) {
        match self {
            Self::Full => (HEIGHT, WIDTH),
            Self::Mean => (HEIGHT / 2, WIDTH / 2),
        }
    }

    /// How many groups of four bytes an observation has.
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

    /// Bytes `4 * index` to `4 * index + 3` of the observation of a picture.
    #[inline(always)]
    pub fn quad(self, picture: &Picture, index: usize) -> [u8; 4] {
        match self {
            Self::Full => quad_of(index, WIDTH, |x, y| picture.grey(x, y)),
            Self::Mean => quad_of(index, WIDTH / 2, |x, y| {
                let grey = |dx, dy| u32::from(picture.grey(2 * x + dx, 2 * y + dy));
                ((grey(0, 0) + grey(1, 0) + grey(0, 1) + grey(1, 1)) / 4) as u8
            }),
        }
    }
}

#[inline(always)]
fn quad_of(index: usize, width: usize, byte: impl Fn(usize, usize) -> u8) -> [u8; 4] {
    let (x, y) = (index % (width / 4) * 4, index / (width / 4));
    [byte(x, y), byte(x + 1, y), byte(x + 2, y), byte(x + 3, y)]
}
