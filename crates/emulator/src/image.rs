//! Screens as pictures to look at: PNG, mosaics and GIF.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use swarmboy_machine::{HEIGHT, Picture, View, WIDTH};

use crate::{Result, files};

/// The number of pixels between the tiles of a mosaic.
const GUTTER: usize = 4;
/// The grey level between the tiles of a mosaic.
const GUTTER_GREY: u8 = 40;

/// A grey picture of at least one pixel, such as [`Swarm::screen`](crate::Swarm::screen) gives.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: usize,
    pixels: Vec<u8>,
}

impl Image {
    /// Returns a picture of grey levels in rows of `width` pixels. Returns `None` unless the pixels
    /// make one or more whole rows, with neither side over 65,535.
    pub fn new(width: usize, pixels: Vec<u8>) -> Option<Self> {
        let sides = 1..=usize::from(u16::MAX);
        let whole = sides.contains(&width) && pixels.len().is_multiple_of(width);
        (whole && sides.contains(&(pixels.len() / width))).then_some(Self { width, pixels })
    }

    pub(crate) fn of(picture: &Picture) -> Self {
        let mut pixels = vec![0; WIDTH * HEIGHT];
        View::Full.observe(picture, &mut pixels);
        Self { width: WIDTH, pixels }
    }

    /// Lays pictures out in a grid that is about square. Returns `None` if there are no pictures,
    /// or if a side of the grid would be over 65,535 pixels.
    pub fn mosaic(tiles: &[Image]) -> Option<Self> {
        let cell_width = tiles.iter().map(Self::width).max()? + GUTTER;
        let cell_height = tiles.iter().map(Self::height).max()? + GUTTER;
        let columns = (tiles.len() - 1).isqrt() + 1;
        let (width, height) =
            (columns * cell_width + GUTTER, tiles.len().div_ceil(columns) * cell_height + GUTTER);
        let mut pixels = vec![GUTTER_GREY; width * height];
        for (index, tile) in tiles.iter().enumerate() {
            let (left, top) =
                (index % columns * cell_width + GUTTER, index / columns * cell_height + GUTTER);
            for (y, row) in tile.pixels.chunks(tile.width).enumerate() {
                pixels[(top + y) * width + left..][..tile.width].copy_from_slice(row);
            }
        }
        Self::new(width, pixels)
    }

    /// Returns the picture's width in pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Returns the picture's height in pixels.
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Returns the picture's grey levels, row after row, from 0 for black to 255 for white.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// Encodes the picture as the bytes of an 8-bit grey PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height() as u32);
        encoder.set_color(png::ColorType::Grayscale);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.pixels));
        written.expect("the sizes are valid, and a Vec takes any write");
        bytes
    }

    /// Writes the picture to a PNG file, whole or not at all, by the rules of [`files`].
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write(path, files::Kind::Png, &self.to_png())
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Image({}x{}, {:.16})",
            self.width,
            self.height(),
            crate::Sha256::of(&self.pixels)
        )
    }
}

/// A looping GIF that grows by one picture at a time, and keeps its pictures compressed in memory.
pub struct Gif {
    encoder: gif::Encoder<Vec<u8>>,
    centiseconds: u16,
}

impl Gif {
    /// Starts a GIF with its first picture, which sets its size. Each picture is shown for `delay`,
    /// or for 20 ms if that is longer, since viewers slow faster GIFs down.
    pub fn new(first: &Image, delay: Duration) -> Self {
        let greys: Vec<u8> = (0..=255).flat_map(|grey| [grey; 3]).collect();
        let encoder =
            gif::Encoder::new(Vec::new(), first.width as u16, first.height() as u16, &greys);
        let mut encoder = encoder.expect("the palette is valid, and a Vec takes any write");
        encoder.set_repeat(gif::Repeat::Infinite).expect("a Vec takes any write");
        let centiseconds = ((delay.as_millis() + 5) / 10).clamp(2, u16::MAX.into()) as u16;
        let mut gif = Self { encoder, centiseconds };
        gif.push(first);
        gif
    }

    /// Adds a picture to the end of the GIF.
    pub fn push(&mut self, image: &Image) {
        let (width, height) = (image.width as u16, image.height() as u16);
        let frame = gif::Frame {
            width,
            height,
            delay: self.centiseconds,
            buffer: image.pixels().into(),
            ..Default::default()
        };
        self.encoder.write_frame(&frame).expect("the sizes are valid, and a Vec takes any write");
    }

    /// Writes the GIF to a file, whole or not at all, by the rules of [`files`].
    pub fn save(self, path: impl AsRef<Path>) -> Result<()> {
        files::write(
            path,
            files::Kind::Gif,
            &self.encoder.into_inner().expect("a Vec takes any write"),
        )
    }
}

impl fmt::Debug for Gif {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gif").finish_non_exhaustive()
    }
}
