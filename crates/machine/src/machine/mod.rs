//! All that one Game Boy holds, as plain data.

mod boot;
mod devices;
mod frames;

use core::mem::offset_of;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

pub use self::boot::DMG_MODE_PALETTES;
pub(crate) use self::devices::SWITCH_CLOCKS;
use crate::cartridge::Chip;
use crate::cartridge::mapper::Mapper;
use crate::cpu::Cpu;
use crate::devices::cable::Cable;
use crate::devices::colour::{ColourRegisters, SVBK, VBK};
use crate::devices::divider::Divider;
use crate::devices::dma::Dma;
use crate::devices::interrupts::Controller;
use crate::devices::joypad::Joypad;
use crate::devices::serial::{Serial, SerialOutput};
use crate::devices::sound::Sound;
use crate::devices::timer::Timer;
use crate::devices::vram_dma::VramDma;
use crate::episode::{Episode, noise};
use crate::lcd::{Lcd, Moment};
use crate::memories::{Banks, Dmg, HRAM, Memories, WRAM_BANK, wram};
use crate::run::{Plan, Progress, Run};
use crate::screen::{DrawCursor, Model};
use crate::time::{DotTime, Speed, Time, Timing};

/// The most GameShark codes that a machine can have.
pub const MAX_CHEATS: usize = 32;

/// One Game Boy of the model `M`, without its cartridge's memories and its
/// [`Screen`](crate::Screen). The host and the GPU lay it out alike, so moving one is a copy.
///
/// Between calls of an executor, every device is caught up with the clock.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub struct Machine<M: ?Sized = dyn Memories> {
    /// The machine's processor and devices.
    pub core: Core,
    /// The last bytes that the machine sent through its serial port.
    pub serial_output: SerialOutput,
    /// How far the machine's step has come, if that has a [`Course`](crate::Course).
    pub progress: Progress,
    /// Which of its batch's games the machine runs. It is no part of a saved state.
    pub game: u32,
    /// The bytes of each of the game's GameShark codes, and then zeros. They are no part of a saved state.
    pub cheats: [[u8; 4]; MAX_CHEATS],
    /// Whether the machine has been written to from outside since a higher layer cleared this.
    pub was_written: bool,
    pub(crate) memories: M,
}

/// The small part of a machine that changes all the time: its processor and its devices.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Core {
    /// The machine's clock, its count of frames and its processor.
    pub status: Status,
    // What interrupts and register accesses touch comes first. All that is up to the LCD's pipeline
    // lies in one of a GPU's cache lines.
    /// The earliest of the devices' next events.
    pub(crate) next_event: Time,
    /// The instant at which the current call of an executor is cut short.
    pub(crate) stop_at: DotTime,
    pub(crate) interrupts: Controller,
    pub(crate) cursor: DrawCursor,
    pub(crate) boot_rom_mapped: bool,
    /// Whether the screen shows nothing because of STOP, while the processor is stopped.
    pub(crate) is_blanked: bool,
    /// Whether a link cable is plugged in.
    pub(crate) is_linked: bool,
    _padding: u8,
    pub(crate) joypad: Joypad,
    pub(crate) dma: Dma,
    pub(crate) divider: Divider,
    pub(crate) timer: Timer,
    pub(crate) lcd: Lcd,
    pub(crate) last_pass: LoopPass,
    pub(crate) serial: Serial,
    pub(crate) mapper: Mapper,
    run: Run,
    _to_sound: [u8; 4],
    pub(crate) sound: Sound,
    pub(crate) cgb: CgbDevices,
    pub(crate) cable: Cable,
    _to_end: [u8; 4],
}

/// The devices that only a Game Boy Color has. Code for a DMG never looks at them.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct CgbDevices {
    pub speed: Speed,
    pub registers: ColourRegisters,
    pub vram_dma: VramDma,
    /// The instant at which the processor wakes by itself, while `is_switching_speed`.
    pub switch_end: Time,
    /// Whether the processor is halted because it has switched its speed.
    pub is_switching_speed: bool,
    _padding: [u8; 3],
}

/// A machine's clock, its count of frames and its processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Status {
    /// The dots from the machine's start to the point at which its emulation last stopped.
    pub clock: u64,
    /// The frames that have ended since the machine started.
    pub frames: u64,
    /// The state of the machine's processor.
    pub cpu: Cpu,
}

/// The registers and the time at the last backward jump, from which the fast executor tells an idle
/// loop. They are seldom needed, so they lie here and not in a GPU's registers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoopPass {
    pub registers: [u32; 4],
    pub end: Time,
}

/// A machine as bytes, for a GPU.
impl<M: Model> Machine<M> {
    /// Fills `bytes` with those that the machine has in memory, with zeros between its fields.
    pub fn write_bytes(&self, bytes: &mut [u8]) {
        bytes.fill(0);
        let mut put =
            |offset: usize, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
        put(offset_of!(Self, core), bytemuck::bytes_of(&self.core));
        put(offset_of!(Self, serial_output), bytemuck::bytes_of(&self.serial_output));
        put(offset_of!(Self, progress), bytemuck::bytes_of(&self.progress));
        put(offset_of!(Self, game), bytemuck::bytes_of(&self.game));
        put(offset_of!(Self, cheats), bytemuck::bytes_of(&self.cheats));
        put(offset_of!(Self, was_written), bytemuck::bytes_of(&self.was_written));
        put(offset_of!(Self, memories), self.memories.bytes());
    }

    /// Returns the machine that has these bytes in memory, or `None` if no machine has.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        fn field<T: CheckedBitPattern>(bytes: &[u8], offset: usize) -> Option<T> {
            bytemuck::checked::try_pod_read_unaligned(bytes.get(offset..offset + size_of::<T>())?)
                .ok()
        }
        Some(Self {
            core: field(bytes, offset_of!(Self, core))?,
            serial_output: field(bytes, offset_of!(Self, serial_output))?,
            progress: field(bytes, offset_of!(Self, progress))?,
            game: field(bytes, offset_of!(Self, game))?,
            cheats: field(bytes, offset_of!(Self, cheats))?,
            was_written: field(bytes, offset_of!(Self, was_written))?,
            memories: field(bytes, offset_of!(Self, memories))?,
        })
    }
}

/// Returns where in a machine the `len` bytes from `address` lie, if they are all in VRAM, work RAM
/// or high RAM, and in no bank that can be switched. They can then be copied without going through
/// [`Machine::peek`].
pub fn offset_of_memory(is_cgb: bool, address: u16, len: usize) -> Option<usize> {
    let fixed = match is_cgb {
        true => [0xC000..0xD000, 0xFF80..0xFFFF, 0..0],
        false => [0xC000..0xE000, 0xFF80..0xFFFF, 0x8000..0xA000],
    };
    let start = usize::from(address);
    fixed.iter().find(|range| range.start <= start && start + len <= range.end)?;
    // Both models have their memories at the same offset.
    Some(offset_of!(Machine<Dmg>, memories) + Banks::FIRST.index_of(address)?)
}

/// Using a machine between calls of an executor.
impl<M: Memories + ?Sized> Machine<M> {
    /// Returns whether the machine is a Game Boy Color.
    #[inline(always)]
    pub fn is_cgb(&self) -> bool {
        self.memories.is_cgb()
    }

    /// Sets the frames that the machine is to run next and the buttons that it holds meanwhile, in
    /// place of any frames that it still had to run. It does not run them.
    #[inline(always)]
    pub fn begin(&mut self, plan: Plan) {
        (self.core.run.left, self.core.run.frame_has_begun) = (plan, false);
        self.progress = Progress::BEGUN;
        if plan.frames > 0 {
            self.core.sound.forget_notes();
        }
    }

    /// Returns how many of the frames that the machine was last asked to run have not ended yet.
    #[inline(always)]
    pub fn frames_left(&self) -> u32 {
        self.core.run.left.frames
    }

    /// Changes what DIV reads. Unlike a write to DIV, this clocks no other device.
    #[inline]
    pub fn set_div(&mut self, div: u8) {
        let now = self.now();
        self.settle_devices(now);
        let low = self.core.divider.count(now) as u8;
        self.core.divider = Divider::new(now, u16::from_be_bytes([div, low]));
        self.settle_devices(now);
    }

    /// Gives each byte of work RAM and high RAM what `byte` returns for a number of its own, which is
    /// below 65,536.
    #[inline(always)]
    pub fn fill_ram(&mut self, byte: impl Fn(usize) -> u8) {
        let banks = if self.is_cgb() { 8 } else { 2 };
        for area in (0..banks)
            .map(|bank| wram(bank)..wram(bank) + WRAM_BANK)
            .chain(core::iter::once(HRAM..HRAM + 0x7F))
        {
            let bytes = self.memories.bytes_mut().get_mut(area.clone()).unwrap_or_default();
            bytes.iter_mut().zip(area).for_each(|(own, index)| *own = byte(index));
        }
    }

    /// Ends a reset of the machine with the random choices of its episode: DIV if `varies_div`, and
    /// its RAM if `varies_ram` and it stands at power-on.
    #[inline(always)]
    pub fn vary(&mut self, episode: Episode, varies_div: bool, varies_ram: bool) {
        if varies_div {
            self.set_div(episode.div());
        }
        if varies_ram && self.core.status.clock == 0 {
            self.fill_ram(|index| noise(episode.next_seed(), index));
        }
    }

    /// Returns the live and the latched registers of the cartridge's clock, each from seconds to
    /// control.
    pub fn cartridge_clock(&self) -> [[u8; 5]; 2] {
        self.core.mapper.clock.registers()
    }

    /// Sets the live and the latched registers of the cartridge's clock.
    pub fn set_cartridge_clock(&mut self, registers: [[u8; 5]; 2]) {
        self.core.mapper.clock.set_registers(registers);
    }

    /// Returns the minute of the day and the count of days of a HuC3's clock.
    pub fn huc3_time(&self) -> [u16; 2] {
        self.core.mapper.huc3_time()
    }

    /// Sets the minute of the day and the count of days of a HuC3's clock.
    pub fn set_huc3_time(&mut self, time: [u16; 2]) {
        self.core.mapper.set_huc3_time(time);
    }

    /// Returns the addresses and the values of the writes that bring a mapper from power-on to the state
    /// of this machine's, which is a `chip`.
    pub fn mapper_writes(&self, chip: Chip) -> [(u16, u8); 4] {
        self.core.mapper.writes(chip)
    }

    /// Returns whether the boot ROM still lies over the cartridge.
    pub fn is_booting(&self) -> bool {
        self.core.boot_rom_mapped
    }
}

/// What depends on the model. For a DMG, each of these is a constant or next to it.
impl<M: Memories + ?Sized> Machine<M> {
    /// Returns whether the machine is a CGB whose boot ROM has set it up to run a DMG cartridge.
    #[inline(always)]
    pub(crate) fn is_in_dmg_mode(&self) -> bool {
        self.is_cgb() && self.core.cgb.registers.asks_for_dmg_mode() && !self.core.boot_rom_mapped
    }

    /// Returns whether the machine is a CGB that lets the game use all that it has.
    #[inline(always)]
    pub(crate) fn has_colour_features(&self) -> bool {
        self.is_cgb() && !self.is_in_dmg_mode()
    }

    #[inline(always)]
    pub(crate) fn banks(&self) -> Banks {
        let registers = &self.core.cgb.registers;
        match self.is_cgb() {
            true => Banks { wram: (registers.get(SVBK) % 8).max(1), vram: registers.get(VBK) % 2 },
            false => Banks::FIRST,
        }
    }

    #[inline(always)]
    pub(crate) fn speed(&self) -> Speed {
        if self.is_cgb() { self.core.cgb.speed } else { Speed::DMG }
    }

    #[inline(always)]
    pub(crate) fn timing(&self) -> Timing {
        match (self.is_cgb(), self.speed().is_double()) {
            (false, _) => Timing::Dmg,
            (true, false) => Timing::Cgb,
            (true, true) => Timing::DoubleSpeed,
        }
    }

    /// Returns an instant as the LCD takes it.
    #[inline(always)]
    pub(crate) fn moment(&self, now: Time) -> Moment {
        Moment { dot: self.speed().dots(now), timing: self.timing() }
    }

    /// Returns the instant at which the last call of an executor ended.
    #[inline(always)]
    pub(crate) fn now(&self) -> Time {
        self.speed().time(self.core.dot())
    }
}

impl Core {
    /// Returns the instant on the LCD's clock at which the last call of an executor ended.
    #[inline(always)]
    pub(crate) fn dot(&self) -> DotTime {
        DotTime(self.status.clock as u32)
    }
}
