//! All that one Game Boy holds, as plain data, and its encoding as a state.

use core::mem::offset_of;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::cartridge::Cartridge;
use crate::cartridge::mapper::Mapper;
use crate::codec::{InvalidState, Reader, Writer, require, within};
use crate::cpu::Cpu;
use crate::devices::divider::Divider;
use crate::devices::dma::Dma;
use crate::devices::interrupts::{Controller, Interrupts};
use crate::devices::joypad::Joypad;
use crate::devices::serial::{Serial, SerialOutput};
use crate::devices::sound::Sound;
use crate::devices::timer::Timer;
use crate::fast::LastPass;
use crate::lcd::Lcd;
use crate::lcd::sprites::Oam;
use crate::screen::picture::Picture;
use crate::screen::{Pen, Screen, Video};
use crate::time::{CYCLE, Time};

pub(crate) const WRAM_BYTES: usize = 0x2000;
const HRAM_BYTES: usize = 0x80;
/// The divider when the boot ROM hands over.
const BOOT_DIVIDER: u16 = 0xABCC;

/// The part of a machine that can be read without knowing its devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Status {
    /// Clocks since the start, as of the end of the last run.
    pub clock: u64,
    /// Frames since the start.
    pub frames: u64,
    /// The processor.
    pub cpu: Cpu,
}

/// The machine's own RAM, in one piece so that one index reaches all of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Memories {
    /// Work RAM, then high RAM.
    pub ram: [u8; WRAM_BYTES + HRAM_BYTES],
    pub video: Video,
}

impl Memories {
    /// Where each lies in [`Self::bytes`].
    pub const WRAM: usize = offset_of!(Self, ram);
    pub const HRAM: usize = Self::WRAM + WRAM_BYTES;
    pub const VRAM: usize = offset_of!(Self, video.vram);

    #[inline(always)]
    pub fn bytes(&self) -> &[u8; size_of::<Self>()] {
        bytemuck::must_cast_ref(self)
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::must_cast_slice_mut(core::slice::from_mut(self))
    }
}

/// One Game Boy, without its cartridge's memories. Host and GPU lay it out alike.
///
/// Between runs it stands at the end of a frame, with every device caught up.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C, align(128))]
pub struct Machine {
    /// The clock and the processor.
    pub status: Status,
    // What interrupts and register accesses touch comes first, to share few cache lines.
    /// The earliest of the devices' next events.
    pub(crate) next_event: Time,
    /// Where the current run is cut short.
    pub(crate) run_end: Time,
    pub(crate) interrupts: Controller,
    pub(crate) joypad: Joypad,
    pub(crate) pen: Pen,
    pub(crate) boot_rom_mapped: bool,
    _padding: u8,
    pub(crate) dma: Dma,
    pub(crate) lcd: Lcd,
    pub(crate) divider: Divider,
    pub(crate) timer: Timer,
    pub(crate) serial: Serial,
    pub(crate) mapper: Mapper,
    pub(crate) sound: Sound,
    pub(crate) last_pass: LastPass,
    _to_alignment: [u8; 8],
    pub(crate) memories: Memories,
    pub(crate) screen: Screen,
    /// What it has sent through the serial port.
    pub serial_output: SerialOutput,
    _to_cache_line: [u8; 48],
}

impl Machine {
    /// Where [`Self::picture`] lies, for copying it alone.
    pub const PICTURE_OFFSET: usize = offset_of!(Self, screen.picture);
    /// Where [`Self::serial_output`] lies.
    pub const SERIAL_OUTPUT_OFFSET: usize = offset_of!(Self, serial_output);

    /// Where the `len` bytes from `address` lie, if they are all in VRAM, work RAM or high RAM.
    /// They can then be copied without going through [`Self::peek`].
    pub fn offset_of_memory(address: u16, len: usize) -> Option<usize> {
        let start = usize::from(address);
        let memories = [
            (0x8000..0xA000, Memories::VRAM),
            (0xC000..0xE000, Memories::WRAM),
            (0xFF80..0xFFFF, Memories::HRAM),
        ];
        let mut memories = memories.into_iter();
        let (range, offset) =
            memories.find(|(range, _)| range.start <= start && start + len <= range.end)?;
        Some(offset_of!(Self, memories) + offset + start - range.start)
    }

    /// At power-on, about to run a boot ROM. Memory that is random on hardware is zero.
    pub fn power_on() -> Self {
        let now = Time(0);
        Self {
            status: Status::default(),
            next_event: now.never(),
            run_end: now,
            interrupts: Controller::zeroed(),
            joypad: Joypad::zeroed(),
            pen: Pen::default(),
            boot_rom_mapped: true,
            _padding: 0,
            dma: Dma::new(now),
            lcd: Lcd::new(now),
            divider: Divider::new(now, 0),
            timer: Timer::new(now),
            serial: Serial::new(now),
            mapper: Mapper::new(now),
            sound: Sound::new(now),
            last_pass: LastPass::zeroed(),
            _to_alignment: [0; 8],
            memories: Memories::zeroed(),
            screen: Screen::zeroed(),
            serial_output: SerialOutput::zeroed(),
            _to_cache_line: [0; 48],
        }
    }

    /// At 0100, as the DMG's boot ROM leaves it for a cartridge with this header checksum.
    pub fn post_boot(header_checksum: u8) -> Self {
        let now = Time(0);
        let mut machine = Self {
            boot_rom_mapped: false,
            lcd: Lcd::post_boot(now),
            divider: Divider::new(now, BOOT_DIVIDER),
            sound: Sound::post_boot(now),
            ..Self::power_on()
        };
        machine.status.cpu = Cpu::post_boot(header_checksum);
        machine.interrupts.requested = Interrupts::VBLANK;
        machine.settle_devices(now);
        machine
    }

    /// The last frame drawn.
    #[inline(always)]
    pub fn picture(&self) -> &Picture {
        &self.screen.picture
    }

    /// The instant at which the last run ended.
    #[inline(always)]
    pub(crate) fn now(&self) -> Time {
        Time(self.status.clock as u32)
    }

    /// When the frame ends, or the run if that is sooner.
    #[inline(always)]
    pub(crate) fn next_pause(&self) -> Time {
        self.lcd.frame_end.min(self.run_end)
    }

    /// Brings the clock and every device to `now`. All events up to it must have run.
    #[inline(never)]
    pub(crate) fn settle_devices(&mut self, now: Time) {
        self.status.clock += u64::from(now.since(self.now()));
        self.timer.settle(self.divider, now);
        self.serial.settle(self.divider, now);
        self.sound.settle(self.divider, now);
        self.mapper.clock.settle(now);
        self.dma.settle(now);
        self.schedule_lcd(now);
    }

    #[inline]
    pub(crate) fn schedule_lcd(&mut self, now: Time) {
        self.lcd.schedule(self.interrupts.requested, &self.memories.video.oam, now);
        self.find_next_event();
    }

    #[inline]
    pub(crate) fn find_next_event(&mut self) {
        let rare = self.serial.next_event.min(self.dma.next_event);
        self.next_event = self.lcd.next_event.min(self.timer.next_event).min(rare);
    }

    /// Writes everything that the future depends on. A whole state is this, then
    /// [`Picture::save`]; any change to either needs a new version of the state format.
    pub fn save(&self, cartridge_ram: &[u8], out: &mut impl Writer) {
        let now = self.now();
        out.u64(self.status.clock);
        out.u64(self.status.frames);
        self.status.cpu.save(out);
        out.bytes(&[self.interrupts.requested.bits(), self.interrupts.enabled]);
        out.bytes(&[self.joypad.held(), self.joypad.read(), self.boot_rom_mapped.into()]);
        out.u16(self.divider.count(now));
        self.dma.save(out, now);
        self.lcd.save(out, now);
        self.timer.save(out);
        self.serial.save(out);
        self.mapper.save(out);
        self.sound.save(out);
        out.bytes(&self.memories.ram);
        out.bytes(&self.memories.video.oam.0);
        out.bytes(&self.memories.video.vram);
        self.serial_output.save(out);
        out.bytes(cartridge_ram);
    }

    /// Reads a whole state of that version. It fills the cartridge's RAM only if all of it is valid.
    pub fn load(
        version: u32,
        bytes: &[u8],
        cartridge: &mut Cartridge,
    ) -> Result<Self, InvalidState> {
        let input = &mut Reader(bytes);
        let mut machine = Self::power_on();
        machine.status = Status {
            clock: within("clock", input.u64()?, ..1 << 63)?,
            frames: within("frame count", input.u64()?, ..1 << 63)?,
            cpu: Cpu::load(input)?,
        };
        let now = machine.now();
        require("clock", now.0.is_multiple_of(CYCLE))?;
        let [requested, enabled, held, p1] = input.array()?;
        let requested = Interrupts::from_bits(requested).ok_or(InvalidState::Field("IF"))?;
        machine.interrupts = Controller { requested, enabled };
        machine.joypad = Joypad::new(held, p1);
        machine.boot_rom_mapped = input.bool("boot ROM flag")?;
        let divider = input.u16()?;
        require("divider", u32::from(divider).is_multiple_of(CYCLE))?;
        machine.divider = Divider::new(now, divider);
        machine.dma = Dma::load(input, now)?;
        machine.lcd = Lcd::load(input, now)?;
        machine.timer = Timer::load(input, now)?;
        machine.serial = Serial::load(input, now)?;
        machine.mapper = Mapper::load(input, cartridge, now)?;
        machine.sound = Sound::load(input, now)?;
        machine.memories.ram = input.array()?;
        machine.memories.video = Video { oam: Oam(input.array()?), vram: input.array()? };
        machine.serial_output = SerialOutput::load(input)?;

        let (ram, rest) =
            input.0.split_at_checked(cartridge.ram.len()).ok_or(InvalidState::Length)?;
        let mut input = Reader(rest);
        machine.screen.picture =
            Picture::load(&mut input, (version == 1).then_some(&machine.lcd.registers))?;
        input.finish()?;
        cartridge.ram.copy_from_slice(ram);
        machine.settle_devices(now);
        Ok(machine)
    }

    /// Changes what DIV reads, between runs. Unlike a write to it, that clocks nothing.
    #[inline]
    pub fn set_div(&mut self, div: u8) {
        let now = self.now();
        self.settle_devices(now);
        self.divider = Divider::new(now, u16::from_be_bytes([div, self.divider.count(now) as u8]));
        self.settle_devices(now);
    }

    /// The live and the latched registers of the cartridge's clock, from seconds to control.
    pub fn cartridge_clock(&self) -> [[u8; 5]; 2] {
        self.mapper.clock.registers()
    }

    /// Sets them, between runs.
    pub fn set_cartridge_clock(&mut self, registers: [[u8; 5]; 2]) {
        self.mapper.clock.set_registers(registers);
    }

    /// Whether the boot ROM still lies over the cartridge.
    pub fn is_booting(&self) -> bool {
        self.boot_rom_mapped
    }
}
