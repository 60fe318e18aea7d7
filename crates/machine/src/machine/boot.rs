//! A machine at power-on, and as its boot ROM leaves it (Pan Docs, "Console state after boot ROM
//! hand-off").

use bytemuck::Zeroable;

use super::{CgbDevices, Core, LoopPass, Machine, Status};
use crate::cartridge::mapper::Mapper;
use crate::cpu::Cpu;
use crate::devices::cable::Cable;
use crate::devices::colour::ColourRegisters;
use crate::devices::divider::Divider;
use crate::devices::dma::Dma;
use crate::devices::interrupts::{Controller, Interrupts};
use crate::devices::joypad::Joypad;
use crate::devices::serial::{Serial, SerialOutput};
use crate::devices::sound::Sound;
use crate::devices::timer::Timer;
use crate::devices::vram_dma::VramDma;
use crate::lcd::Lcd;
use crate::lcd::registers::{OBP0, OBP1};
use crate::memories::{Memories, PALETTE_BYTES, PALETTES};
use crate::run::{Progress, Run};
use crate::screen::Window;
use crate::screen::colour_picture::WHITE;
use crate::screen::{DrawCursor, Model};
use crate::time::{CYCLE, DotTime, Speed, Time};

// Places in a ROM's header.
const LOGO: usize = 0x104;
const TITLE: usize = 0x134;
const COLOUR_SUPPORT: usize = 0x143;
const NEW_LICENSEE: usize = 0x144;
const OLD_LICENSEE: usize = 0x14B;
const HEADER_CHECKSUM: usize = 0x14D;

/// The rows of a letter R in a circle.
const TRADEMARK: [u8; 8] = [0x3C, 0x42, 0xB9, 0xA5, 0xB9, 0xA5, 0x42, 0x3C];

/// The bytes of a CGB's palettes for a DMG cartridge that its boot ROM does not know: the first
/// palette of the background, and the first two of the sprites (dmg-acid2). The rest is white.
pub const DMG_MODE_PALETTES: [u8; PALETTE_BYTES] = {
    let (background, sprites) = ([WHITE, 0x1BEF, 0x6180, 0], [WHITE, 0x421F, 0x1CF2, 0]);
    let mut palettes = [[WHITE; 4]; PALETTE_BYTES / 8];
    (palettes[0], palettes[8], palettes[9]) = (background, sprites, sprites);
    bytemuck::must_cast(palettes)
};

/// How long a boot ROM has run when it hands over.
struct HandOver {
    divider: u16,
    /// The dots that are left before the LCD's line 0.
    lcd_lead: u32,
}

/// Mooneye's `boot_div-dmgABCmgb` and Gambatte's `display_startstate` tests settle these.
const DMG: HandOver = HandOver { divider: 0xABCC, lcd_lead: 56 };
/// Gambatte's `div` and `display_startstate` tests settle these.
const CGB: HandOver = HandOver { divider: 0x1EA0, lcd_lead: 4392 };
/// Mooneye's `boot_div-cgbABCDE` settles the divider. The boot ROM takes as much longer for the
/// LCD.
const CGB_IN_DMG_MODE: HandOver = HandOver { divider: 0x2678, lcd_lead: 2384 };

impl<M: Model> Machine<M> {
    /// Returns a machine at power-on, about to run a boot ROM. Memory that is random on hardware is
    /// zero.
    pub fn power_on() -> Self {
        Self {
            core: Core::power_on(0),
            serial_output: SerialOutput::zeroed(),
            progress: Progress::BEGUN,
            game: 0,
            cheats: Zeroable::zeroed(),
            was_written: false,
            memories: M::zeroed(),
        }
    }
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Takes a machine that has not run to 0100, as its boot ROM would with this cartridge's ROM.
    pub fn skip_boot(&mut self, rom: &[u8]) {
        self.skip_boot_at(0, rom);
        self.draw_logo(rom);
    }

    /// Leaves in VRAM the logo that the boot ROM makes from the cartridge's header, at twice the
    /// size, and then its own trademark sign. A CGB leaves the tiles, but clears its map.
    fn draw_logo(&mut self, rom: &[u8]) {
        let halves =
            rom.get(LOGO..TITLE).unwrap_or(&[]).iter().flat_map(|byte| [byte >> 4, byte % 16]);
        let widened = halves
            .map(|half| (0..4).fold(0, |row, bit| row | ((half >> bit & 1) * 3) << (2 * bit)));
        let (is_cgb, vram) = (self.is_cgb(), &mut self.memories.vram);
        let rows = widened.flat_map(|row| [row; 2]).chain(TRADEMARK);
        let planes = vram[0x10..].as_chunks_mut().0;
        planes.iter_mut().zip(rows).for_each(|([low, _], row)| *low = row);
        if !is_cgb {
            let cells = (0x1904..0x1910).chain(0x1924..0x1930).chain([0x1910]);
            cells.zip(1..).for_each(|(cell, tile)| vram[cell] = tile);
        }
    }

    /// Like [`Self::skip_boot`], but with the clock at a given count of dots.
    pub(crate) fn skip_boot_at(&mut self, clock: u64, rom: &[u8]) {
        self.core = Core::power_on(clock);
        let header = |offset: usize| rom.get(offset).copied().unwrap_or(0);
        let (is_cgb, is_for_dmg) = (self.is_cgb(), header(COLOUR_SUPPORT) & 0x80 == 0);
        let (now, core) = (self.now(), &mut self.core);
        let HandOver { divider, lcd_lead } = match (is_cgb, is_for_dmg) {
            (false, _) => DMG,
            (true, false) => CGB,
            (true, true) => CGB_IN_DMG_MODE,
        };
        core.interrupts.requested = Interrupts::VBLANK;
        core.boot_rom_mapped = false;
        core.lcd = Lcd::post_boot(lcd_lead, core.dot());
        core.divider = Divider::new(now, divider);
        core.sound = Sound::post_boot(is_cgb, now);
        core.status.cpu = Cpu::post_boot(header(HEADER_CHECKSUM));
        if is_cgb {
            core.status.cpu = Cpu::post_cgb_boot(is_for_dmg.then(|| title_sum(header)));
            core.cgb.registers = ColourRegisters::post_boot(is_for_dmg);
            core.dma.page = 0;
            (*core.lcd.registers.get_mut(OBP0), *core.lcd.registers.get_mut(OBP1)) = (0, 0);
            if is_for_dmg {
                core.joypad = Joypad::deselected();
            }
            let palettes = if is_for_dmg {
                DMG_MODE_PALETTES
            } else {
                bytemuck::must_cast([WHITE; PALETTE_BYTES / 2])
            };
            self.memories.bytes_mut()[PALETTES..].copy_from_slice(&palettes);
        }
        self.settle_devices(now);
    }
}

/// Returns the sum of a cartridge's title if its header names Nintendo as the licensee, and
/// otherwise 0.
fn title_sum(header: impl Fn(usize) -> u8) -> u8 {
    match [OLD_LICENSEE, NEW_LICENSEE, NEW_LICENSEE + 1].map(&header) {
        [0x01, ..] | [0x33, b'0', b'1'] => {
            (TITLE..NEW_LICENSEE).map(header).fold(0, u8::wrapping_add)
        }
        _ => 0,
    }
}

impl Core {
    fn power_on(clock: u64) -> Self {
        // A DMG's clock is always at the start of a machine cycle. A CGB's may lie within one.
        let (dot, now) = (DotTime(clock as u32), Time(clock as u32 / CYCLE * CYCLE));
        Self {
            status: Status { clock, ..Status::default() },
            next_event: now.never(),
            stop_at: dot,
            interrupts: Controller::zeroed(),
            joypad: Joypad::zeroed(),
            _to_sound: [0; _],
            cursor: DrawCursor::new(false, Window::default()),
            boot_rom_mapped: true,
            is_blanked: false,
            is_linked: false,
            _padding: 0,
            cable: Cable::new(dot, dot),
            _to_end: [0; _],
            dma: Dma::new(now),
            lcd: Lcd::new(dot),
            divider: Divider::new(now, 0),
            timer: Timer::new(now),
            serial: Serial::new(now),
            mapper: Mapper::new(dot),
            sound: Sound::new(now),
            last_pass: LoopPass::zeroed(),
            run: Run::default(),
            cgb: CgbDevices {
                speed: Speed::new(now, dot, false),
                registers: ColourRegisters::zeroed(),
                vram_dma: VramDma::new(dot),
                switch_end: now,
                is_switching_speed: false,
                _padding: [0; _],
            },
        }
    }
}
