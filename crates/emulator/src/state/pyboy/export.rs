//! Writes a machine as a state of PyBoy 2.8.1, at the start of line 0.

use std::time::SystemTime;

use swarmboy_machine::{Chip, HEIGHT, Writer};

use super::convert::KIND;
use super::{RAM_BANK, SUPER_GAME_BOY_BYTES};
use crate::battery::unix_time;
use crate::image::Image;
use crate::state::portable::{
    BCPS, HDMA1, IF, KEY0, KEY1, LCDC, Mode, NR10, NR52, OCPS, Portable, SB, SC, SVBK, TIMA, VBK,
    WAVE,
};
use crate::{Cartridge, Model, StateError};

const VERSION: u8 = 29;
/// The time that PyBoy gives to what never happens.
const NEVER: u64 = 1 << 31;
/// The samples in a frame at PyBoy's usual 48,000 Hz. It refuses a state with another rate than its own.
const SAMPLES: usize = 800;
const VRAM_BANK: usize = 0x2000;

/// Returns the file of a machine that shows a picture. Fails if PyBoy cannot run the machine.
pub fn export(
    machine: &Portable,
    picture: &Image,
    cartridge: &Cartridge,
) -> Result<Vec<u8>, StateError> {
    let (io, is_cgb, mut file) = (&machine.io, machine.model == Model::Cgb, Vec::new());
    let out = &mut |bytes: &[u8]| file.extend_from_slice(bytes);
    let has_colour = is_cgb && io[KEY0] & 4 == 0;
    let key1 = if has_colour { io[KEY1] & 0x81 } else { 0 };
    out.bytes(&[VERSION, 0, if is_cgb { io[KEY0] & 4 } else { 0 }, key1, key1 >> 7, is_cgb.into()]);
    if is_cgb {
        let dma = &io[HDMA1..];
        out.bytes(
            &[&dma[..5], &[machine.follows_hblanks.into(), dma[1], dma[0], dma[3], dma[2]]]
                .concat(),
        );
    }
    write_processor(out, machine);
    // No OAM DMA is under way.
    out.bytes(&[0, 0, io[LCDC + 6], 0]);
    out.u64(0);
    write_lcd(out, machine, has_colour, key1 >> 7);
    write_sound(out, io, key1 >> 7);
    picture.rgb().chunks(3).for_each(|pixel| out.bytes(&[pixel, &[0xFF, 0]].concat()));
    out.bytes(&[0]);
    out.bytes(
        &[
            &machine.wram[..],
            &[0; 96],
            &io[..0x4C],
            &machine.hram,
            &[if has_colour { io[SVBK] & 7 } else { 0 }],
        ]
        .concat(),
    );
    let [low, high] = machine.divider.to_le_bytes();
    out.bytes(&[high, io[TIMA], low, high, 0, 0, io[TIMA + 1], io[TIMA + 2] & 7, 0]);
    out.bytes(&[0; 16]);
    write_cartridge(out, machine, cartridge)?;
    // No button is down.
    out.bytes(&[0x0F, 0x0F]);
    let left = if io[SC] & 0x81 == 0x81 { 4096 } else { NEVER };
    out.bytes(&[io[SB], io[SC], (left != NEVER).into(), io[SC] & 1]);
    [0, left, 0, left].into_iter().for_each(|clocks| out.u64(clocks));
    // The Super Game Boy has one player, who presses nothing.
    out.bytes(&[0, 0, 1, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF]);
    out.bytes(&[0; SUPER_GAME_BOY_BYTES - 11]);
    Ok(file)
}

fn write_processor(out: &mut impl Writer, machine: &Portable) {
    let ([af, bc, de, hl, sp, pc], is_halted) = (machine.registers, machine.mode == Mode::Halted);
    [af, bc, de].into_iter().for_each(|pair| out.bytes(&pair.to_be_bytes()));
    // While PyBoy is halted, its PC is at the HALT.
    [hl, sp, pc.wrapping_sub(is_halted.into())].into_iter().for_each(|word| out.u16(word));
    out.bytes(&[
        machine.ime.into(),
        0,
        is_halted.into(),
        0,
        machine.enabled,
        0,
        machine.io[IF] & 0x1F,
    ]);
    out.u64(0);
}

fn write_lcd(out: &mut impl Writer, machine: &Portable, has_colour: bool, speed: u8) {
    let io = &machine.io;
    let &[lcdc, stat, scy, scx, _, lyc, _, bgp, obp0, obp1, wy, wx, ..] = &io[LCDC..] else {
        unreachable!("there are 128 registers")
    };
    let is_on = lcdc & 0x80 != 0;
    let stat = stat & 0xF8 | if is_on { u8::from(lyc == 0) << 2 | 2 } else { stat & 4 };
    out.bytes(&[&machine.vram[..VRAM_BANK], &machine.oam].concat());
    out.bytes(&[lcdc, bgp, obp0, obp1, stat, 0, lyc, scy, scx, wy, wx, 0xFF]);
    (0..HEIGHT).for_each(|_| out.bytes(&[scx, scy, wx, wy, lcdc & 0x10]));
    out.bytes(&[
        has_colour.into(),
        (machine.model == Model::Cgb && !has_colour).into(),
        speed,
        0,
        0,
        0,
    ]);
    // The LCD's clock, and its next mode with the time of that.
    [0, 0, if is_on { 80 } else { 70_224 }].into_iter().for_each(|clocks| out.u64(clocks));
    out.bytes(&[3, 0]);
    if has_colour {
        out.bytes(&machine.vram[VRAM_BANK..]);
        out.bytes(&[io[VBK] & 1]);
        for (index, colours) in [io[BCPS], io[OCPS]].into_iter().zip(machine.palettes.chunks(64)) {
            out.bytes(&[index, index >> 7, index >> 1 & 0x1F, index & 1]);
            out.bytes(colours);
        }
    }
}

/// Writes the sound unit's registers. No channel plays.
fn write_sound(out: &mut impl Writer, io: &[u8], speed: u8) {
    let clocks_per_sample = 70_224.0 / SAMPLES as f64;
    [0, SAMPLES as u64, clocks_per_sample.to_bits()].into_iter().for_each(|word| out.u64(word));
    out.bytes(&[0; 2 * (SAMPLES + 1)]);
    out.bytes(&[speed]);
    [clocks_per_sample, 8192.0].into_iter().for_each(|due| out.u64(due.to_bits()));
    out.bytes(&[0; 5 * 8]);
    out.bytes(&[0, io[NR52] & 0x80, 0]);
    out.bytes(&[7, 6, 5, 4, 3, 2, 1, 0].map(|bit| io[NR52 - 1] & 1 << bit));
    out.bytes(&[io[NR52 - 2]]);

    let channels = io[NR10..].as_chunks::<5>().0;
    let envelope = |register: u8| [register >> 4, register >> 3 & 1, register & 7];
    let steps = |low, high: u8| 0x800 - u64::from(u16::from_le_bytes([low, high & 7]));
    for (index, &[sweep, duty, volume, low, high]) in channels[..2].iter().enumerate() {
        out.bytes(
            &[&[duty >> 6, duty & 0x3F][..], &envelope(volume), &[low, high & 7, high >> 6 & 1, 0]]
                .concat(),
        );
        [64, 0, 4 * steps(low, high), 4 * steps(low, high), 0, 0]
            .into_iter()
            .for_each(|word| out.u64(word));
        out.bytes(&[0, duty >> 6, 0]);
        if index == 0 {
            out.bytes(&[sweep >> 4 & 7, sweep >> 3 & 1, sweep & 7]);
            out.bytes(&[0; 4 * 8 + 2 + 8]);
        }
    }
    let [dac, length, level, low, high] = channels[2];
    out.bytes(
        &[&io[WAVE..LCDC], &[dac >> 7, length, level >> 5 & 3, low, high & 7, high >> 6 & 1, 0]]
            .concat(),
    );
    [256, 2 * steps(low, high), 2 * steps(low, high), 0].into_iter().for_each(|word| out.u64(word));
    out.bytes(&[0]);
    out.u64([4, 0, 1, 2][usize::from(level >> 5 & 3)]);
    out.bytes(&[0; 2 + 8]);
    let [_, length, volume, noise, high] = channels[3];
    out.bytes(
        &[
            &[length & 0x3F][..],
            &envelope(volume),
            &[noise >> 4, noise >> 3 & 1, noise & 7, high >> 6 & 1, 0],
        ]
        .concat(),
    );
    let (period, feedback) = (
        u64::from(noise % 8 * 16).max(8) << (noise >> 4),
        if noise & 8 == 0 { 0x4000 } else { 0x4040 },
    );
    [64, period, 0, period, 0x7FFF, feedback, 0, 0, 0, 0]
        .into_iter()
        .for_each(|word| out.u64(word));
    out.bytes(&[0]);
}

fn write_cartridge(
    out: &mut impl Writer,
    machine: &Portable,
    cartridge: &Cartridge,
) -> Result<(), StateError> {
    let written =
        |address| machine.mapper.iter().find(|write| write.0 == address).map_or(0, |write| write.1);
    let [enable, low, upper, mode] = [0, 0x2100, 0x4000, 0x6000].map(written);
    let (chip, banks) = (cartridge.chip(), cartridge.rom().len() / swarmboy_machine::ROM_BANK);
    let mut ram = machine.cartridge_ram.clone();
    ram.resize(ram.len().max(RAM_BANK), 0);
    let in_ram = |bank: u8| bank % (ram.len() / RAM_BANK) as u8;
    let (rom_bank, ram_bank) = match chip {
        Chip::None => (1, 0),
        Chip::Mbc1 => (upper << 5 | low, in_ram(upper * mode)),
        Chip::Mbc1Multicart => (upper << 4 | low & 0x0F, 0),
        Chip::Mbc2 | Chip::Mbc3 | Chip::Mbc5 if written(0x3000) == 0 || banks <= 256 => {
            (low, in_ram(upper))
        }
        Chip::Mbc3Clock => (low, upper),
        _ => return Err(StateError::NotForPyBoy),
    };
    out.bytes(&[(usize::from(rom_bank) % banks) as u8, ram_bank, (enable != 0).into(), mode]);
    out.bytes(&ram);
    if let Some([[seconds, minutes, hours, days, control], _]) = machine.clock {
        // PyBoy adds the time that has passed since this one.
        let now = (unix_time(SystemTime::now()) as f64).to_bits();
        let flags = [control >> 6 & 1, control >> 7];
        out.u64(now);
        out.bytes(&[&flags[..], &[seconds, minutes, hours, days, control & 1], &flags].concat());
        [0, now].into_iter().for_each(|word| out.u64(word));
    }
    match chip {
        Chip::Mbc1 | Chip::Mbc1Multicart => out.bytes(&[low, upper]),
        Chip::Mbc5 if cartridge.rom()[KIND] >= 0x1C => out.bytes(&[1, 0]),
        Chip::Mbc5 => out.bytes(&[0]),
        _ => {}
    }
    Ok(())
}
