//! Converts a PyBoy state to the body of a Swarmboy state.
//!
//! The body has format 2, which never changes and which every release reads. For a Game Boy Color,
//! the first version of each of its own sections comes before the picture.

use std::collections::BTreeSet;

use swarmboy_machine::{Chip, DMG_MODE_PALETTES, GREYS, SerialOutput, Writer};

use super::{PIXELS, PyBoyState, RAM_BANK, Sound, clock_bytes, colour, read_clock};
use crate::{Cartridge, StateError};

/// The version of Swarmboy's state format that a PyBoy state is converted to.
pub const TARGET_VERSION: u32 = 2;

const LINE: i64 = 456;
const FRAME: i64 = 154 * LINE;
const VBLANK: i64 = 144 * LINE;
/// Where a ROM's header gives its kind of cartridge.
pub(super) const KIND: usize = 0x147;

impl PyBoyState<'_> {
    pub fn convert(&self, cartridge: &Cartridge) -> Result<Vec<u8>, StateError> {
        self.check_fits(cartridge)?;
        let mut body = Vec::new();
        let out = &mut |bytes: &[u8]| body.extend_from_slice(bytes);
        // The clock and the frames count from here.
        out.bytes(&[0; 16]);
        self.write_processor(out);
        out.u16(self.timer.divider & !3);
        self.write_dma(out);
        self.write_lcd(out);
        let timer = &self.timer;
        out.bytes(&[
            if timer.phase == 1 { 0 } else { timer.tima },
            timer.tma,
            timer.tac,
            timer.phase,
        ]);
        let (sb, sc, is_sending) = self.serial;
        out.bytes(&[sb, sc, if is_sending { 16 } else { 0 }]);
        self.write_mapper(out, cartridge.chip());
        self.sound.clone().unwrap_or_else(Sound::quiet).write(out);
        let (wram, more_wram) = self.wram.split_at(RAM_BANK);
        [wram, self.hram, &[0], self.lcd.oam, self.lcd.vram]
            .into_iter()
            .for_each(|bytes| out.bytes(bytes));
        out.bytes(&[0; 8 + SerialOutput::CAPACITY]);
        out.bytes(&self.cartridge.ram[..cartridge.ram_bytes()]);
        match &self.colour {
            Some(colour) => {
                colour.write(
                    out,
                    more_wram,
                    (!cartridge.has_color()).then_some(&DMG_MODE_PALETTES),
                );
                self.write_colours(out);
            }
            None => self.write_shades(out),
        }
        self.lines.chunks(5 * 8).for_each(|row| out.bytes(&row[..2]));
        out.bytes(&[self.lines[3]]);
        Ok(body)
    }

    fn check_fits(&self, cartridge: &Cartridge) -> Result<(), StateError> {
        let extra = match cartridge.chip() {
            Chip::Mbc1 | Chip::Mbc1Multicart => 2,
            Chip::Mbc3Clock => clock_bytes(self.version),
            Chip::Mbc5 if self.version >= 29 => 1 + usize::from(cartridge.rom()[KIND] >= 0x1C),
            _ => 0,
        };
        let (saved, own) =
            (self.cartridge.ram.len() >> 10, cartridge.ram_bytes().max(RAM_BANK) >> 10);
        let problem = if cartridge.chip().is_rare() {
            "PyBoy does not have this cartridge's mapper".into()
        } else if saved != own {
            format!("it has {saved} KiB of cartridge RAM, where this cartridge takes {own}")
        } else if self.cartridge.extra.len() != extra {
            "it has another kind of mapper".into()
        } else {
            return Ok(());
        };
        Err(StateError::OtherCartridge { problem })
    }

    /// Writes the processor, the interrupts and the joypad.
    fn write_processor(&self, out: &mut impl Writer) {
        const RUNNING: u8 = 0;
        const HALTED: u8 = 2;
        let (cpu, [a, f, b, c, d, e, l, h]) = (&self.cpu, self.cpu.registers);
        out.bytes(&[a, f & 0xF0, b, c, d, e, h, l]);
        out.u16(cpu.sp);
        out.u16(cpu.pc.wrapping_add(cpu.is_halted.into()));
        let mode = if cpu.is_halted && !cpu.is_waking { HALTED } else { RUNNING };
        out.bytes(&[mode, cpu.ime.into(), cpu.ei_delay.into()]);
        // Versions 6 and 7 have no IF, and are saved just as VBlank is requested.
        let requested = cpu.requested.unwrap_or(self.lcd.registers[0] >> 7) & 0x1F;
        // Later versions store the choice of no buttons as that of all, which is far rarer.
        let p1 = if self.version >= 14 && self.io[0] == 0xCF { 0xFF } else { self.io[0] };
        out.bytes(&[requested, cpu.enabled, self.held, p1, 0]);
    }

    fn write_dma(&self, out: &mut impl Writer) {
        out.bytes(&[self.dma.as_ref().map_or(0xFF, |dma| dma.page), 0]);
        let running = self.dma.as_ref().filter(|dma| dma.is_active);
        let left =
            running.map(|dma| dma.start.saturating_sub(self.cpu.clocks).clamp(-632, 12) + 636);
        out.u32(left.unwrap_or(0) as u32 & !3);
    }

    fn write_lcd(&self, out: &mut impl Writer) {
        let lcd = &self.lcd;
        let [lcdc, bgp, obp0, obp1, stat, ly, lyc, scy, scx, wy, wx] = lcd.registers;
        out.bytes(&[lcdc, stat & 0x78, scy, scx, 0, lyc, 0, bgp, obp0, obp1, wy, wx]);
        let is_on = lcdc & 0x80 != 0;
        // Before version 15, the LCD counts the processor's clocks.
        let is_double = self.colour.as_ref().is_some_and(|colour| colour.is_double_speed);
        let shift = u8::from(is_double && self.version < 15);
        // Dots since line 0 began.
        let position = match self.version {
            _ if lcd.is_starting => 0,
            ..8 if is_on => VBLANK,
            8..14 if is_on => {
                let mode_end = [LINE, LINE, 80, 250][usize::from(stat & 3)];
                LINE * i64::from(ly) + mode_end
                    - (lcd.mode_end.saturating_sub(lcd.clock) >> shift).clamp(0, mode_end)
            }
            _ => lcd.clock >> shift,
        }
        .rem_euclid(FRAME);
        // These versions end a frame at VBlank. The next then takes in the whole picture after it.
        let frames = if self.version < 14 && is_on && position >= VBLANK { 2 } else { 1 };
        out.u32((frames * FRAME - (position & !3)) as u32);
        out.bytes(&[
            (is_on && (lcd.is_first_frame || lcd.is_starting)).into(),
            (!is_on && stat & 4 != 0).into(),
        ]);
    }

    fn write_mapper(&self, out: &mut impl Writer, chip: Chip) {
        let cartridge = &self.cartridge;
        let (rom_bank, upper, advanced) = match (chip, cartridge.extra) {
            (Chip::None, _) => (1, 0, false),
            (Chip::Mbc1 | Chip::Mbc1Multicart, &[low, high]) => {
                ((low & 0x1F).max(1), high & 3, cartridge.mode)
            }
            (Chip::Mbc2, _) => (cartridge.rom_bank, 0, false),
            _ => (cartridge.rom_bank, cartridge.ram_bank & 0x0F, false),
        };
        out.u16(rom_bank.into());
        out.bytes(&[upper, cartridge.ram_enabled.into(), advanced.into()]);
        // A state does not say when it was saved, so the clock of an older version starts from zero.
        let (clock, fraction) = read_clock(cartridge.extra, None).unwrap_or_default();
        out.bytes([clock; 2].as_flattened());
        out.u32(fraction);
    }

    fn write_colours(&self, out: &mut impl Writer) {
        let pixels = self.screen.chunks(self.screen.len() / PIXELS);
        colour::write_pixels(
            out,
            pixels.map(|pixel| match self.version {
                ..10 => [pixel[3], pixel[2], pixel[1]],
                _ => [pixel[0], pixel[1], pixel[2]],
            }),
        );
    }

    fn write_shades(&self, out: &mut impl Writer) {
        let first_channel = usize::from(self.version < 10);
        let brightness = |pixel: &[u8]| {
            pixel[first_channel..][..3].iter().map(|&channel| u32::from(channel)).sum::<u32>()
        };
        let pixels: Vec<u32> =
            self.screen.chunks(self.screen.len() / PIXELS).map(brightness).collect();
        // The colours of another palette can be ranked only if all four appear.
        let seen = Vec::from_iter(BTreeSet::from_iter(&pixels).into_iter().rev().copied());
        let levels: [u32; 4] = seen.try_into().unwrap_or(GREYS.map(|grey| 3 * u32::from(grey)));
        let shade = |pixel: u32| {
            (0..4).min_by_key(|&shade| levels[shade].abs_diff(pixel)).unwrap_or(0) as u32
        };
        for (word, bit) in pixels.chunks(32).flat_map(|word| [(word, 0), (word, 1)]) {
            out.u32(word.iter().fold(0, |plane, &pixel| plane << 1 | shade(pixel) >> bit & 1));
        }
    }
}
