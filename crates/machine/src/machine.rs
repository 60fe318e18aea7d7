//! All that one Game Boy holds, as plain data.

use core::mem::offset_of;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::cartridge::mapper::Mapper;
use crate::cpu::{Cpu, Mode};
use crate::devices::divider::Divider;
use crate::devices::dma::Dma;
use crate::devices::interrupts::{Controller, Interrupts};
use crate::devices::joypad::Joypad;
use crate::devices::serial::{Serial, SerialOutput};
use crate::devices::sound::Sound;
use crate::devices::timer::Timer;
use crate::lcd::Lcd;
use crate::memories::Memories;
use crate::run::{Limit, Plan, Run};
use crate::screen::DrawCursor;
use crate::time::{DotTime, Speed, Time};

/// The divider when the boot ROM hands over (Mooneye's `boot_div-dmgABCmgb`).
const BOOT_DIVIDER: u16 = 0xABCC;

/// One Game Boy, without its cartridge's memories and its [`Screen`](crate::Screen). The host and
/// the GPU lay it out alike, so moving one is a copy.
///
/// Between calls of an executor, every device is caught up with the clock.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C, align(128))]
pub struct Machine {
    /// The machine's processor and devices.
    pub core: Core,
    /// The last bytes that the machine sent through its serial port.
    pub serial_output: SerialOutput,
    _to_cache_line: [u8; 112],
    pub(crate) memories: Memories,
    _to_last_cache_line: [u8; 96],
}

// Games use high RAM all the time, and it then lies in one cache line.
const _: () = assert!((offset_of!(Machine, memories) + Memories::HRAM).is_multiple_of(128));

/// The small part of a machine that changes all the time: its processor and its devices.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Core {
    /// The machine's clock, its count of frames and its processor.
    pub status: Status,
    // What interrupts and register accesses touch comes first, to share few cache lines.
    /// The earliest of the devices' next events.
    pub(crate) next_event: Time,
    /// The instant at which the current call of an executor is cut short.
    stop_at: DotTime,
    pub(crate) speed: Speed,
    pub(crate) interrupts: Controller,
    pub(crate) joypad: Joypad,
    pub(crate) cursor: DrawCursor,
    pub(crate) boot_rom_mapped: bool,
    _padding: u8,
    pub(crate) dma: Dma,
    pub(crate) lcd: Lcd,
    pub(crate) divider: Divider,
    pub(crate) timer: Timer,
    pub(crate) serial: Serial,
    pub(crate) mapper: Mapper,
    pub(crate) last_pass: LoopPass,
    run: Run,
    pub(crate) sound: Sound,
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

/// Making a machine, and using it between calls of an executor.
impl Machine {
    /// Returns a machine at power-on, about to run a boot ROM. Memory that is random on hardware is
    /// zero.
    pub fn power_on() -> Self {
        Self::power_on_at(0)
    }

    /// Returns a machine at 0100, as the DMG's boot ROM leaves it for a cartridge with this header
    /// checksum (Pan Docs, "Console state after boot ROM hand-off").
    pub fn post_boot(header_checksum: u8) -> Self {
        Self::post_boot_at(0, header_checksum)
    }

    fn power_on_at(clock: u64) -> Self {
        let (speed, dot) = (Speed, DotTime(clock as u32));
        let now = speed.time(dot);
        let core = Core {
            status: Status { clock, ..Status::default() },
            next_event: now.never(),
            stop_at: dot,
            speed,
            interrupts: Controller::zeroed(),
            joypad: Joypad::zeroed(),
            cursor: DrawCursor::default(),
            boot_rom_mapped: true,
            _padding: 0,
            dma: Dma::new(now),
            lcd: Lcd::new(dot),
            divider: Divider::new(now, 0),
            timer: Timer::new(now),
            serial: Serial::new(now),
            mapper: Mapper::new(dot),
            sound: Sound::new(now),
            last_pass: LoopPass::zeroed(),
            run: Run::default(),
        };
        let (memories, serial_output) = (Memories::zeroed(), SerialOutput::zeroed());
        Self { core, serial_output, _to_cache_line: [0; _], memories, _to_last_cache_line: [0; _] }
    }

    /// Like [`Self::post_boot`], but with the clock at a given count of dots.
    pub(crate) fn post_boot_at(clock: u64, header_checksum: u8) -> Self {
        let mut machine = Self::power_on_at(clock);
        let (now, core) = (machine.core.now(), &mut machine.core);
        core.status.cpu = Cpu::post_boot(header_checksum);
        core.interrupts.requested = Interrupts::VBLANK;
        core.boot_rom_mapped = false;
        core.lcd = Lcd::post_boot(core.speed.dots(now));
        core.divider = Divider::new(now, BOOT_DIVIDER);
        core.sound = Sound::post_boot(now);
        machine.settle_devices(now);
        machine
    }

    /// Sets the frames that the machine is to run next and the buttons that it holds meanwhile, in
    /// place of any frames that it still had to run. It does not run them.
    #[inline(always)]
    pub fn begin(&mut self, plan: Plan) {
        (self.core.run.left, self.core.run.frame_has_begun) = (plan, false);
    }

    /// Returns how many of the frames that the machine was last asked to run have not ended yet.
    #[inline(always)]
    pub fn frames_left(&self) -> u32 {
        self.core.run.left.frames
    }

    /// Returns where in a machine the `len` bytes from `address` lie, if they are all in VRAM, work
    /// RAM or high RAM. They can then be copied without going through [`Self::peek`].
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

    /// Changes what DIV reads. Unlike a write to DIV, this clocks no other device.
    #[inline]
    pub fn set_div(&mut self, div: u8) {
        let now = self.core.now();
        self.settle_devices(now);
        let low = self.core.divider.count(now) as u8;
        self.core.divider = Divider::new(now, u16::from_be_bytes([div, low]));
        self.settle_devices(now);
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

    /// Returns whether the boot ROM still lies over the cartridge.
    pub fn is_booting(&self) -> bool {
        self.core.boot_rom_mapped
    }
}

/// What the devices do to each other.
impl Machine {
    /// Brings the clock and every device to `now`. All events up to that instant must have run.
    #[inline(never)]
    pub(crate) fn settle_devices(&mut self, now: Time) {
        let (dot, core) = (self.core.speed.dots(now), &mut self.core);
        core.status.clock += u64::from(dot.since(core.dot()));
        core.timer.settle(core.divider, now);
        core.serial.settle(core.divider, now);
        core.sound.settle(core.divider, now);
        core.mapper.clock.settle(dot);
        core.dma.settle(now);
        self.schedule_lcd(now);
    }

    /// Finds the LCD's first event after `now`, and then the machine's.
    #[inline]
    pub(crate) fn schedule_lcd(&mut self, now: Time) {
        let Self { core, memories, .. } = self;
        core.lcd.schedule(core.interrupts.requested, &memories.video.oam, core.speed.dots(now));
        core.find_next_event();
    }

    /// Replaces IF. If that clears STAT's request, the LCD needs its events again.
    #[inline]
    pub(crate) fn set_requested(&mut self, requested: Interrupts, now: Time) {
        let cleared = self.core.interrupts.requested - requested;
        self.core.interrupts.requested = requested;
        if cleared.contains(Interrupts::STAT) {
            self.schedule_lcd(now);
        }
    }
}

impl Core {
    /// Returns the instant at which the last call of an executor ended.
    #[inline(always)]
    pub(crate) fn now(&self) -> Time {
        self.speed.time(self.dot())
    }

    /// Like [`Self::now`], but on the LCD's clock.
    #[inline(always)]
    pub(crate) fn dot(&self) -> DotTime {
        DotTime(self.status.clock as u32)
    }

    /// Sets `next_event` to the earliest of the devices' next events.
    #[inline]
    pub(crate) fn find_next_event(&mut self) {
        let rare = self.serial.next_event.min(self.dma.next_event);
        self.next_event = self.speed.time(self.lcd.next_event).min(self.timer.next_event).min(rare);
    }

    /// Clears the divider. That is a falling edge for each device whose bit of it was high (Pan
    /// Docs, "Relation between Timer and Divider register").
    #[inline(never)]
    pub(crate) fn reset_divider(&mut self, now: Time) {
        let old = core::mem::replace(&mut self.divider, Divider::new(now, 0));
        self.timer.reset_divider(old, now);
        self.sound.reset_divider(old, now);
        if self.serial.reset_divider(old, now) {
            self.interrupts.requested |= Interrupts::SERIAL;
        }
        self.find_next_event();
    }

    /// Spends the cycle that starts at `now` asleep, and returns whether the processor wakes.
    #[inline]
    pub(crate) fn sleep(&mut self, now: Time) -> bool {
        let pending = !self.interrupts.pending().is_empty();
        let wakes = match self.status.cpu.mode {
            Mode::Halted => pending,
            Mode::Stopped if self.joypad.active_lines() != 0 => {
                // STOP swallows the next byte unless an interrupt is pending (Pan Docs, "Using the
                // STOP Instruction"), and holds DIV at zero (Pan Docs, "FF04 — DIV: Divider
                // register").
                let pc = &mut self.status.cpu.regs.pc;
                *pc = pc.wrapping_add((!pending).into());
                self.reset_divider(now);
                true
            }
            _ => false,
        };
        if wakes {
            self.status.cpu.mode = Mode::Running;
        }
        wakes
    }
}

/// The course of a run from frame to frame, which both executors follow.
impl Core {
    /// Begins a call of an executor. The plan must have a frame left.
    #[inline(always)]
    pub(crate) fn resume(&mut self, limit: Limit) {
        self.stop_at = self.dot() + limit.dots;
        self.run.frames_in_call = limit.frames.min(self.run.left.frames) as u16;
        if !self.run.frame_has_begun {
            self.begin_frame();
        }
    }

    /// Returns when the frame ends, or the call if that is sooner.
    #[inline(always)]
    pub(crate) fn next_pause(&self) -> Time {
        self.speed.time(self.lcd.frame_end.min(self.stop_at))
    }

    /// At [`Self::next_pause`], goes on to the next frame. Returns false instead if the call ends.
    #[inline(always)]
    pub(crate) fn pass_pause(&mut self, now: Time) -> bool {
        let goes_on = self.run.frames_in_call > 1 && !self.speed.dots(now).reached(self.stop_at);
        if goes_on {
            self.end_frame();
            self.begin_frame();
        }
        goes_on
    }

    /// Ends a call of an executor, once the lines up to `now` have been drawn.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, now: Time) {
        if self.speed.dots(now).reached(self.lcd.frame_end) {
            self.end_frame();
            self.cursor.start_frame(false);
            self.run.frame_has_begun = false;
        }
    }

    #[inline(always)]
    fn begin_frame(&mut self) {
        let Plan { frames, hold, buttons, draw, .. } = self.run.left;
        self.interrupts.requested |= self.joypad.hold(if hold > 0 { buttons } else { 0 });
        self.cursor.start_frame(draw && frames == 1);
        self.run.frame_has_begun = true;
    }

    #[inline(always)]
    fn end_frame(&mut self) {
        self.status.frames += 1;
        self.run.frames_in_call -= 1;
        self.run.left.frames -= 1;
        self.run.left.hold = self.run.left.hold.saturating_sub(1);
        self.lcd.start_next_frame();
    }
}
