//! What PyBoy's state of a Game Boy Color adds to one of the original.

use swarmboy_machine::{HEIGHT, WIDTH, Writer};

use super::Reader;
use crate::StateError;

type Result<T> = std::result::Result<T, StateError>;

const VRAM_BANK: usize = 0x2000;
/// The colours in the palettes of the background, and in those of the sprites.
const COLOURS: usize = 32;

#[derive(Default)]
pub struct Colour<'a> {
    pub is_double_speed: bool,
    key1: u8,
    /// The source, the destination and HDMA5 of the DMA to VRAM, and whether it follows HBlanks.
    dma: (u16, u16, u8, bool),
    /// What the LCD has for colour. The newest version leaves it out for a DMG cartridge.
    video: Option<Video<'a>>,
    /// The registers from FF4C on, or from version 17 SVBK alone.
    pub high_io: &'a [u8],
}

struct Video<'a> {
    second_vram: &'a [u8],
    vbk: u8,
    /// The index register and the bytes of the background's palettes, and then of the sprites'.
    palettes: [(u8, &'a [u8]); 2],
}

impl<'a> Colour<'a> {
    /// Reads the flags of the model near the start of the file, and the DMA to VRAM of a Game Boy
    /// Color. Returns `None` for the original Game Boy.
    pub fn read_start(input: &mut Reader<'a>) -> Result<Option<Self>> {
        if input.version() < 8 {
            return Ok(None);
        }
        input.skip_from(17, 1)?;
        let [key1, speed] = input.array()?;
        if !input.flag()? {
            return Ok(None);
        }
        let ([source_high, source_low, high, low, length], is_active) =
            (input.array()?, input.flag()?);
        let running = (input.u16()?, input.u16()?);
        // Older versions take the addresses from the registers when a transfer starts.
        let (source, destination) = match is_active || input.version() >= 29 {
            true => running,
            false => {
                (u16::from_be_bytes([source_high, source_low]), u16::from_be_bytes([high, low]))
            }
        };
        let dma = (source, destination, length, is_active);
        Ok(Some(Self { is_double_speed: speed != 0, key1, dma, ..Self::default() }))
    }

    pub fn read_video(&mut self, input: &mut Reader<'a>) -> Result<()> {
        let (second_vram, vbk) = (input.bytes(VRAM_BANK)?, input.below(2)?);
        let mut palettes = || -> Result<_> {
            // The register's value is followed by its three parts.
            let [index, ..] = input.array::<4>()?;
            Ok((index, input.bytes(2 * COLOURS)?))
        };
        self.video = Some(Video { second_vram, vbk, palettes: [palettes()?, palettes()?] });
        Ok(())
    }

    /// Writes the sections that only a Game Boy Color has. A game without colour gets
    /// `dmg_palettes`, since PyBoy keeps its colours outside the state.
    pub fn write(&self, out: &mut impl Writer, more_wram: &[u8], dmg_palettes: Option<&[u8]>) {
        let is_in_dmg_mode = dmg_palettes.is_some();
        out.bytes(&[self.is_double_speed.into()]);
        out.u32(0);

        let stored = |address: usize| match *self.high_io {
            [svbk] => {
                if address == 0xFF70 {
                    svbk
                } else {
                    0
                }
            }
            _ => self.high_io[address - 0xFF4C],
        };
        let blank = Video {
            second_vram: &[0; VRAM_BANK],
            vbk: 0,
            palettes: [(0, &[0xFF; 2 * COLOURS]); 2],
        };
        let Video { second_vram, vbk, palettes: [(bcps, background), (ocps, sprites)] } =
            *self.video.as_ref().unwrap_or(&blank);
        out.bytes(&match is_in_dmg_mode {
            true => [0x04, 0, 0, 0, 0],
            false => [0, self.key1 & 1, vbk, stored(0xFF70) & 7, 0],
        });
        out.bytes(&[bcps & 0xBF, ocps & 0xBF, is_in_dmg_mode.into()]);
        out.bytes(&[stored(0xFF72), stored(0xFF73), stored(0xFF74), stored(0xFF75) & 0x70]);

        let (source, destination, length, is_active) = self.dma;
        out.u16(source & !15);
        out.u16(destination & !15);
        out.bytes(&[length & 0x7F, is_active.into(), 0, 0, 0]);

        out.bytes(second_vram);
        out.bytes(more_wram);
        out.bytes(dmg_palettes.unwrap_or(&[background, sprites].concat()));
    }
}

/// Writes a picture from the red, green and blue of each pixel. Each line gets its first 64
/// colours, which are all that PyBoy can have drawn it with.
pub fn write_pixels(out: &mut impl Writer, mut pixels: impl Iterator<Item = [u8; 3]>) {
    for _ in 0..HEIGHT {
        let (mut colours, mut indices) = (Vec::new(), Vec::new());
        for pixel in pixels.by_ref().take(WIDTH) {
            let colour =
                pixel.iter().rev().fold(0, |colour, level| colour << 5 | u16::from(level >> 3));
            let index = colours.iter().position(|&known| known == colour).unwrap_or_else(|| {
                colours.push(colour);
                colours.len() - 1
            });
            indices.push((index % (2 * COLOURS)) as u8);
        }
        colours.resize(2 * COLOURS, 0);
        colours.into_iter().for_each(|colour| out.u16(colour));
        out.bytes(&indices);
    }
}
