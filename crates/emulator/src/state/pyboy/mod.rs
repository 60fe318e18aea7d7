//! PyBoy's state files.
//!
//! These files have no magic number and no checksum. [`PyBoyState::parse`] finds their fields, and
//! [`PyBoyState::convert`] writes those as a Swarmboy state, whose loader then checks them.

mod clock;
mod colour;
mod convert;
mod export;
mod reader;
mod sound;

use self::clock::clock_bytes;
pub(crate) use self::clock::read_clock;
use self::colour::Colour;
use self::reader::Reader;
use self::sound::Sound;
use super::StateError;
use crate::Model;

pub use self::convert::TARGET_VERSION;
pub use self::export::export;

const VERSIONS: [u8; 13] = [4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 17, 29];
/// No state of any version is shorter.
const LEAST_BYTES: usize = 16 << 10;
const PIXELS: usize = 160 * 144;
static WHITE_SCREEN: [u8; 4 * PIXELS] = [0xFF; _];
const RAM_BANK: usize = 0x2000;
const SUPER_GAME_BOY_BYTES: usize = 10_379;

pub struct PyBoyState<'a> {
    version: u8,
    /// What only a Game Boy Color has, if the state is of one.
    colour: Option<Colour<'a>>,
    cpu: Cpu,
    dma: Option<Dma>,
    lcd: Lcd<'a>,
    /// The sound hardware, or `None` if the version does not store it or PyBoy ran without sound.
    sound: Option<Sound>,
    /// SCX, SCY, WX, WY and a flag for each line.
    lines: &'a [u8],
    screen: &'a [u8],
    /// Every bank of work RAM.
    wram: &'a [u8],
    /// The I/O registers from FF00 on. PyBoy keeps only the joypad's and the serial port's up to
    /// date.
    io: &'a [u8],
    hram: &'a [u8],
    timer: Timer,
    cartridge: Cartridge<'a>,
    /// The buttons that are down.
    held: u8,
    /// SB, SC, and whether a transfer is running.
    serial: (u8, u8, bool),
}

struct Cpu {
    /// A, F, B, C, D, E, L and H.
    registers: [u8; 8],
    sp: u16,
    /// The program counter. While the processor is halted, this is the HALT's own address.
    pc: u16,
    ime: bool,
    ei_delay: bool,
    is_halted: bool,
    /// Whether an interrupt has just woken the processor.
    is_waking: bool,
    enabled: u8,
    requested: Option<u8>,
    clocks: i64,
}

struct Dma {
    is_active: bool,
    page: u8,
    /// The clock at which the transfer starts, 12 clocks after the write that began it.
    start: i64,
}

struct Lcd<'a> {
    vram: &'a [u8],
    oam: &'a [u8],
    /// LCDC, BGP, OBP0, OBP1, STAT, LY, LYC, SCY, SCX, WY and WX.
    registers: [u8; 11],
    is_first_frame: bool,
    /// Whether the LCD has been switched on, and has not run since.
    is_starting: bool,
    clock: i64,
    /// The time at which the LCD's mode ends, on the scale of `clock`.
    mode_end: i64,
}

#[derive(Default)]
struct Timer {
    divider: u16,
    tima: u8,
    tma: u8,
    tac: u8,
    /// 0 while the timer counts, then 1 and 2 in the two cycles of an overflow.
    phase: u8,
}

struct Cartridge<'a> {
    rom_bank: u8,
    ram_bank: u8,
    ram_enabled: bool,
    mode: bool,
    ram: &'a [u8],
    /// What the mapper adds: MBC1's registers, a clock, or a motor.
    extra: &'a [u8],
}

impl<'a> PyBoyState<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, StateError> {
        match *bytes {
            [version, 0 | 1, ..] if VERSIONS.contains(&version) => {}
            [version @ 1..64, 0 | 1, ..] if bytes.len() >= LEAST_BYTES => {
                return Err(StateError::UnknownPyBoyVersion { version });
            }
            _ => return Err(StateError::Foreign),
        }
        let input = &mut Reader::new(bytes);
        let (version, is_booting) = (input.u8()?, input.flag()?);
        let mut colour = Colour::read_start(input)?;
        let mut cpu = Cpu::read(input)?;
        let dma = (version >= 29).then(|| Dma::read(input)).transpose()?;
        let (mut lcd, newer_lines) = Lcd::read(input, colour.as_mut())?;
        // 2.7.0 added one byte of sound and kept the version. All else of an original Game Boy is
        // even, and all that a Game Boy Color adds is odd.
        let has_volume =
            version > 15 || (version == 15 && (bytes.len() % 2 == 1) != colour.is_some());
        let sound = if version >= 14 { Sound::read(input, has_volume)? } else { None };
        let lines = newer_lines.map_or_else(|| input.bytes(5 * 144), Ok)?;
        let screen = match version {
            ..6 => &WHITE_SCREEN,
            6..10 => input.bytes(4 * PIXELS)?,
            10.. => input.bytes(5 * PIXELS)?,
        };
        input.skip_from(29, 1)?;
        let wram_bytes = if colour.is_some() { 0x8000 } else { 0x2000 };
        let (wram, _unusable, io, hram) =
            (input.bytes(wram_bytes)?, input.bytes(96)?, input.bytes(76)?, input.bytes(127)?);
        let high_io = input.bytes(if version >= 17 { 1 } else { 52 })?;
        if let Some(colour) = &mut colour {
            colour.high_io = high_io;
        }
        if version < 6 {
            // These versions keep more of the registers with the memory.
            (cpu.enabled, cpu.requested) = (input.u8()?, Some(io[0x0F]));
            lcd.registers[4..7].copy_from_slice(&[io[0x41], io[0x44], io[0x45]]);
        }
        let timer = if version >= 5 { Timer::read(input)? } else { Timer::default() };
        let after_cartridge = if version >= 7 { 2 } else { 0 }
            + if version >= 15 { 36 } else { 0 }
            + if version >= 29 { SUPER_GAME_BOY_BYTES } else { 0 };
        let cartridge = Cartridge::read(input, after_cartridge)?;
        let held = if version >= 7 { !(input.below(16)? | input.below(16)? << 4) } else { 0 };
        let serial = match version {
            ..15 => (io[1], io[2], io[2] & 0x81 == 0x81),
            _ => {
                let [sb, sc, active, internal] = input.array()?;
                // Version 15 leaves the start bit set after a transfer.
                (sb, if internal != 0 && active == 0 { sc & 0x7F } else { sc }, active != 0)
            }
        };
        if is_booting {
            return Err(StateError::InPyBoysBootRom);
        }
        Ok(Self {
            version,
            colour,
            cpu,
            dma,
            lcd,
            sound,
            lines,
            screen,
            wram,
            io,
            hram,
            timer,
            cartridge,
            held,
            serial,
        })
    }

    pub fn model(&self) -> Model {
        if self.colour.is_some() { Model::Cgb } else { Model::Dmg }
    }
}

impl Cpu {
    fn read(input: &mut Reader) -> Result<Self, StateError> {
        let version = input.version();
        let (registers, sp, pc, ime) = (input.array()?, input.u16()?, input.u16()?, input.flag()?);
        let ei_delay = version >= 29 && input.u8()? != 0;
        let (is_halted, _stopped) = (input.flag()?, input.flag()?);
        let enabled = if version >= 6 { input.u8()? } else { 0 };
        let is_waking = version >= 8 && input.flag()?;
        let requested = (version >= 8).then(|| input.u8()).transpose()?;
        let clocks = if version >= 12 { input.i64()? } else { 0 };
        Ok(Self {
            registers,
            sp,
            pc,
            ime,
            ei_delay,
            is_halted,
            is_waking,
            enabled,
            requested,
            clocks,
        })
    }
}

impl Dma {
    fn read(input: &mut Reader) -> Result<Self, StateError> {
        let (is_active, [_reading, page, _copied]) = (input.flag()?, input.array()?);
        Ok(Self { is_active, page, start: input.i64()? })
    }
}

impl<'a> Lcd<'a> {
    /// Reads the LCD, and each line's registers in the versions that keep them here.
    fn read(
        input: &mut Reader<'a>,
        colour: Option<&mut Colour<'a>>,
    ) -> Result<(Self, Option<&'a [u8]>), StateError> {
        let version = input.version();
        let (vram, oam) = (input.bytes(0x2000)?, input.bytes(160)?);
        let registers = match version {
            ..6 => {
                input.array().map(|[a, b, c, d, e, f, g, h]| [a, b, c, d, 0, 0, 0, e, f, g, h])?
            }
            6.. => input.array()?,
        };
        input.skip_from(17, 1)?;
        let lines = (version >= 11).then(|| input.bytes(5 * 144)).transpose()?;
        let draws_colour = version >= 8 && input.flag()?;
        // More flags of the Game Boy Color, and whether a frame has just ended.
        input.skip_from(8, 1)?;
        input.skip_from(17, 1)?;
        input.skip_from(14, 1)?;
        let (is_first_frame, is_starting) =
            (version >= 14 && input.flag()?, version >= 14 && input.flag()?);
        input.skip_from(12, 8)?;
        let (clock, mode_end) = if version >= 8 { (input.i64()?, input.i64()?) } else { (0, 0) };
        input.skip_from(8, 1)?;
        input.skip_from(29, 1)?;
        if let Some(colour) = colour.filter(|_| draws_colour) {
            colour.read_video(input)?;
        }
        Ok((Self { vram, oam, registers, is_first_frame, is_starting, clock, mode_end }, lines))
    }
}

impl Timer {
    fn read(input: &mut Reader) -> Result<Self, StateError> {
        let ([div, tima], counter, _own_counter) = (input.array()?, input.u16()?, input.u16()?);
        let (tma, tac) = (input.u8()?, input.below(8)?);
        let (divider, phase) = match input.version() {
            29.. => (counter, input.below(3)?),
            _ => (u16::from_be_bytes([div, counter as u8]), 0),
        };
        input.skip_from(12, 8)?;
        input.skip_from(14, 8)?;
        Ok(Self { divider, tima, tma, tac, phase })
    }
}

impl<'a> Cartridge<'a> {
    /// Reads the cartridge. The file does not say how long this part is, so it is all but the last
    /// `after` bytes.
    fn read(input: &mut Reader<'a>, after: usize) -> Result<Self, StateError> {
        let ([rom_bank, ram_bank], ram_enabled, mode) =
            (input.array()?, input.flag()?, input.flag()?);
        let rest = input.left().saturating_sub(after);
        let (banks, extra) = (rest / RAM_BANK, rest % RAM_BANK);
        let is_known = [0, 2, clock_bytes(input.version())].contains(&extra)
            || (input.version() >= 29 && extra == 1);
        if !is_known || ![1, 4, 8, 16].contains(&banks) {
            return Err(input.damaged("its length fits no cartridge"));
        }
        Ok(Self {
            rom_bank,
            ram_bank,
            ram_enabled,
            mode,
            ram: input.bytes(rest - extra)?,
            extra: input.bytes(extra)?,
        })
    }
}
