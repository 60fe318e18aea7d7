//! Pixels.
//!
//! The precise executor draws every line as the LCD runs it, with [`dots`]. The fast executor draws
//! nothing while instructions run. It keeps a [`log`] of the frames that are wanted, and draws from
//! that afterwards.

mod colour_line;
pub(crate) mod colour_picture;
mod dots;
mod line;
mod log;
pub(crate) mod observe;
pub(crate) mod picture;

use bytemuck::Pod;

use self::colour_picture::{ColourPicture, Planes};
pub(crate) use self::dots::Canvas;
use self::dots::plane;
use self::line::Layers;
pub(crate) use self::line::Window;
pub use self::log::ChangeLog;
pub(crate) use self::log::DrawCursor;
use self::picture::{GreyPicture, Picture, Pixels, WIDTH, WORDS};
use crate::lcd::registers::{BGP, Registers};
use crate::lcd::sprites::SpriteSet;
use crate::memories::{Cgb, Dmg, Memories};

/// A model of Game Boy that is known at compile time, [`Dmg`] or [`Cgb`], and how it draws.
pub trait Model: Memories + Pod {
    /// The form of the model's picture.
    type Picture: Picture + Pod;

    /// Draws one line from these memories, with the sprites that touch it.
    fn draw_line(
        &self,
        picture: &mut Self::Picture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        is_in_dmg_mode: bool,
        layers: Layers,
    );

    /// Puts a line into the picture. Each of its pixels has a colour in two bits, and above those a
    /// palette.
    fn set_line(&self, picture: &mut Self::Picture, line: usize, pixels: &[u8; WIDTH]);

    /// Draws a frame that has no picture, because the LCD is off or has just come on.
    fn draw_blank(picture: &mut Self::Picture, registers: &Registers);

    /// Draws a frame that ends during STOP. A DMG's is white, and a CGB's black.
    fn draw_stopped(picture: &mut Self::Picture);

    /// Makes each pixel the darker of its own and that in `earlier`, and leaves in `earlier` the
    /// pixels as they were.
    fn pool(picture: &mut Self::Picture, earlier: &mut Self::Picture);
}

impl Model for Dmg {
    type Picture = GreyPicture;

    #[inline(always)]
    fn draw_line(
        &self,
        picture: &mut GreyPicture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        _: bool,
        layers: Layers,
    ) {
        if let Some(row) = picture.rows.get_mut(line) {
            *row = line::draw(line as u8, self, registers, sprites, layers);
        }
    }

    #[inline(always)]
    fn set_line(&self, picture: &mut GreyPicture, line: usize, pixels: &[u8; WIDTH]) {
        for (word, shades) in picture.rows.get_mut(line).into_iter().flatten().enumerate() {
            *shades = Pixels { low: plane(pixels, word, 0), high: plane(pixels, word, 1) };
        }
    }

    /// The frame has colour 0 of the background's palette, as PyBoy's does. Hardware shows a white
    /// that is lighter than any shade (Pan Docs, "LCDC.7 — LCD enable").
    #[inline(always)]
    fn draw_blank(picture: &mut GreyPicture, registers: &Registers) {
        let blank = Pixels::default().through(registers.get(BGP));
        picture.rows.iter_mut().for_each(|row| *row = [blank; WORDS]);
    }

    #[inline(never)]
    fn draw_stopped(picture: &mut GreyPicture) {
        picture.rows.as_flattened_mut().fill(Pixels::default());
    }

    #[inline(always)]
    fn pool(picture: &mut GreyPicture, earlier: &mut GreyPicture) {
        picture.pool(earlier);
    }
}

impl Model for Cgb {
    type Picture = ColourPicture;

    #[inline(always)]
    fn draw_line(
        &self,
        picture: &mut ColourPicture,
        line: usize,
        registers: &Registers,
        sprites: SpriteSet,
        is_in_dmg_mode: bool,
        layers: Layers,
    ) {
        let row = colour_line::draw(line as u8, self, registers, sprites, is_in_dmg_mode, layers);
        if let Some(line) = picture.lines.get_mut(line) {
            line.set(row, &self.palettes);
        }
    }

    #[inline(always)]
    fn set_line(&self, picture: &mut ColourPicture, line: usize, pixels: &[u8; WIDTH]) {
        let mut row = [[0; 6]; WORDS];
        for (at, bits) in row.as_flattened_mut().iter_mut().enumerate() {
            *bits = plane(pixels, at / 6, at as u32 % 6);
        }
        if let Some(line) = picture.lines.get_mut(line) {
            line.set(bytemuck::must_cast::<_, [Planes; WORDS]>(row), &self.palettes);
        }
    }

    /// The frame is white.
    #[inline(always)]
    fn draw_blank(picture: &mut ColourPicture, _: &Registers) {
        picture.lines.iter_mut().for_each(|line| line.set(Default::default(), &[u64::MAX; _]));
    }

    #[inline(never)]
    fn draw_stopped(picture: &mut ColourPicture) {
        picture.lines.iter_mut().for_each(|line| line.set(Default::default(), &[0; _]));
    }

    #[inline(always)]
    fn pool(picture: &mut ColourPicture, earlier: &mut ColourPicture) {
        picture.pool(earlier);
    }
}

/// The buffers that a machine needs in order to draw its frames: a picture, and the log of changes
/// to VRAM, OAM and the LCD's registers that the picture is drawn from.
pub struct Screen<'a, M: Model> {
    /// The picture of the last frame drawn. If emulation stops within a frame, it goes on drawing
    /// into the same picture when it resumes.
    pub picture: &'a mut M::Picture,
    /// The log of changes to VRAM, OAM and the LCD's registers, from which the picture is drawn. It
    /// is working memory, which need be kept between calls only if one stops within a frame.
    pub log: &'a mut ChangeLog,
}

impl<M: Model> Screen<'_, M> {
    pub(crate) fn reborrow(&mut self) -> Screen<'_, M> {
        Screen { picture: self.picture, log: self.log }
    }
}
