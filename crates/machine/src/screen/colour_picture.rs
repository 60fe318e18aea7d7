//! The picture of a Game Boy Color.
//!
//! A pixel is six bits, which choose among the 64 colours that its line was drawn with. That takes
//! a fifth less memory than the colours themselves would, and lets a line be drawn 32 pixels at a
//! time, as a DMG's is.

use bytemuck::{Pod, Zeroable};

use super::observe::{View, luma};
use super::picture::{HEIGHT, Picture, Pixels, Rgb, Scrolling, WIDTH, WORDS, choose};
use crate::codec::{self, Reader, Writer, within};
use crate::memories::PALETTE_BYTES;

/// The number of colours in all the palettes.
const COLOURS: usize = PALETTE_BYTES / 2;
/// White, as RGB555.
pub(crate) const WHITE: u16 = 0x7FFF;

/// 32 pixels as bit planes, with the leftmost in the top bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Planes {
    /// Each pixel's colour within its palette.
    pub colour: Pixels,
    /// Each pixel's palette, from the low bit: 0 to 7 are the background's, and 8 to 15 the
    /// sprites'.
    pub palette: [u32; 4],
}

impl Planes {
    /// Returns these pixels where `mask` is set, and `under` elsewhere.
    #[inline(always)]
    pub fn over(self, under: Self, mask: u32) -> Self {
        let palette =
            core::array::from_fn(|bit| choose(mask, self.palette[bit], under.palette[bit]));
        Self { colour: self.colour.over(under.colour, mask), palette }
    }

    /// Like `!=`, which would call a library that a GPU lacks.
    #[inline(always)]
    fn differs_from(self, other: Self) -> bool {
        let [own, other] = [self, other].map(bytemuck::must_cast::<_, [u32; 6]>);
        own.into_iter().zip(other).any(|(own, other)| own != other)
    }

    /// Returns which of a line's colours each pixel has, for the `column`th eight of these pixels.
    #[inline(always)]
    fn indices(self, column: usize) -> [u8; 8] {
        let Self { colour: Pixels { low, high }, palette: [p0, p1, p2, p3] } = self;
        // The product has each of four bits at the bottom of a byte of its own.
        let four = |shift: usize| {
            let spread = |plane: u32| (plane >> shift & 15).wrapping_mul(0x0020_4081) & 0x0101_0101;
            [p3, p2, p1, p0, high, low]
                .into_iter()
                .fold(0, |bytes, plane| bytes << 1 | spread(plane))
        };
        let shift = 24 - column % 4 * 8;
        (u64::from(four(shift + 4)) << 32 | u64::from(four(shift))).to_be_bytes()
    }
}

/// One line of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(8))]
pub(super) struct Line {
    pub pixels: [Planes; WORDS],
    /// The palettes that the line was drawn with, as RGB555 with every bit inverted.
    colours: [u16; COLOURS],
}

impl Line {
    /// Gives the line its pixels and its palettes. It is written in small parts, since a GPU would
    /// copy a large one byte by byte.
    #[inline(always)]
    pub fn set(&mut self, pixels: [Planes; WORDS], palettes: &[u64; PALETTE_BYTES / 8]) {
        let words: &mut [u64; size_of::<Self>() / 8] = bytemuck::must_cast_mut(self);
        let pixels: [u64; 15] = bytemuck::must_cast(pixels);
        seq_macro::seq!(INDEX in 0..15 { words[INDEX] = pixels[INDEX]; });
        for (word, four) in words[pixels.len()..].iter_mut().zip(palettes) {
            *word = !four & 0x7FFF_7FFF_7FFF_7FFF;
        }
    }

    /// Returns one of the line's colours, with each five bits repeated to fill eight.
    #[inline(always)]
    fn colour(&self, index: u8) -> Rgb {
        let colour = !self.colours[usize::from(index) % COLOURS];
        // Each level is put at the top of a byte of its own, so that all three are widened at once.
        let colour = u32::from(colour);
        let levels = colour << 3 & 0xF8 | colour << 6 & 0xF800 | colour << 9 & 0xF8_0000;
        let [red, green, blue, _] = (levels | levels >> 5 & 0x07_0707).to_le_bytes();
        [red, green, blue]
    }
}

/// The last frame that a Game Boy Color drew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct ColourPicture {
    pub(super) lines: [Line; HEIGHT],
    scrolling: Scrolling,
}

impl ColourPicture {
    /// Makes the usual observation on a CPU, with the luma of each colour worked out once for all the
    /// lines that share it, and not once for each pixel.
    fn observe_mean(&self, observation: &mut [u8]) {
        let (mut colours, mut lumas) = (&[0; COLOURS], [u16::from(u8::MAX); COLOURS]);
        for (pair, row) in self.lines.chunks(2).zip(observation.as_chunks_mut::<{ WIDTH / 2 }>().0)
        {
            let mut sums = [[0; 4]; WIDTH / 8];
            for line in pair {
                if core::mem::replace(&mut colours, &line.colours) != &line.colours {
                    lumas = core::array::from_fn(|index| luma(line.colour(index as u8)).into());
                }
                for (column, sums) in sums.iter_mut().enumerate() {
                    let indices = line.pixels[column / 4].indices(column);
                    (0..8).for_each(|x| sums[x / 2] += lumas[usize::from(indices[x]) % COLOURS]);
                }
            }
            row.iter_mut().zip(sums.as_flattened()).for_each(|(grey, sum)| *grey = (sum / 4) as u8);
        }
    }

    /// Makes each pixel the darker of its own colour and that in `earlier`, and leaves in `earlier`
    /// the pixels as they were here. Both are taken to have this picture's palettes.
    #[inline(never)]
    pub(crate) fn pool(&mut self, earlier: &mut Self) {
        for (line, earlier) in self.lines.iter_mut().zip(&mut earlier.lines) {
            let old_line = core::mem::replace(earlier, *line);
            // A line that was white throughout has nothing darker, whatever its pixels choose.
            if old_line.colours.iter().all(|&colour| colour == 0) {
                continue;
            }
            for (word, old) in old_line.pixels.into_iter().enumerate() {
                let new = line.pixels[word];
                let is_darker = (0..4).filter(|_| old.differs_from(new)).fold(0, |mask, column| {
                    let pairs = old.indices(column).into_iter().zip(new.indices(column));
                    pairs.fold(mask, |mask, (old, new)| {
                        mask << 1 | u32::from(luma(line.colour(old)) < luma(line.colour(new)))
                    })
                });
                line.pixels[word] = old.over(new, is_darker);
            }
        }
    }
}

impl Picture for ColourPicture {
    #[inline(always)]
    fn eight_pixels(&self, column: usize, y: usize) -> [Rgb; 8] {
        let line = &self.lines[y.min(HEIGHT - 1)];
        let indices = line.pixels[(column / 4).min(WORDS - 1)].indices(column);
        // The compiler would not inline `map` here.
        let mut pixels = [[0; 3]; 8];
        for at in 0..8 {
            pixels[at] = line.colour(indices[at]);
        }
        pixels
    }

    fn observe(&self, view: View, observation: &mut [u8]) {
        match view {
            View::Mean => self.observe_mean(observation),
            _ => view.observe(self, observation),
        }
    }

    #[inline(always)]
    fn scrolling(&self) -> &Scrolling {
        &self.scrolling
    }

    #[inline(always)]
    fn scrolling_mut(&mut self) -> &mut Scrolling {
        &mut self.scrolling
    }

    /// For each line, a state has its 64 colours, and then a byte for each pixel that chooses one.
    fn save_pixels(&self, out: &mut dyn Writer) {
        for line in &self.lines {
            out.bytes(line.colours.map(|colour| (colour ^ WHITE).to_le_bytes()).as_flattened());
            let pixels: [_; WIDTH / 8] =
                core::array::from_fn(|column| line.pixels[column / 4].indices(column));
            out.bytes(pixels.as_flattened());
        }
    }

    fn load_pixels(&mut self, input: &mut Reader) -> codec::Result<()> {
        for line in &mut self.lines {
            for colour in &mut line.colours {
                *colour = within("picture", input.u16()?, ..=WHITE)? ^ WHITE;
            }
            for planes in &mut line.pixels {
                let indices: [u8; 32] = input.array()?;
                within(
                    "picture",
                    indices.iter().fold(0, |all, index| all | index),
                    ..COLOURS as u8,
                )?;
                let [low, high, palette @ ..]: [u32; 6] = core::array::from_fn(|bit| {
                    indices.iter().fold(0, |plane, index| plane << 1 | u32::from(index >> bit & 1))
                });
                *planes = Planes { colour: Pixels { low, high }, palette };
            }
        }
        Ok(())
    }
}
