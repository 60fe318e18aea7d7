//! What the devices do to each other.

use super::Machine;
use crate::cpu::Mode;
use crate::devices::colour::KEY1;
use crate::devices::divider::Divider;
use crate::devices::interrupts::Interrupts;
use crate::memories::Memories;
use crate::time::{CYCLE, Speed, Time};

/// The clocks for which the processor stays halted after it has switched its speed, unless an
/// interrupt wakes it (Gambatte's `speedchange` tests).
pub(crate) const SWITCH_CLOCKS: u32 = 0x2_0000;
/// The clocks in which the divider cannot reach the bit that clocks the sound unit.
const LONGEST_HOLD: u32 = 0x1000 - CYCLE;

impl<M: Memories + ?Sized> Machine<M> {
    /// Brings the clock and every device to `now`. All events up to that instant must have run.
    #[inline(never)]
    pub(crate) fn settle_devices(&mut self, now: Time) {
        if self.core.status.cpu.mode == Mode::Stopped {
            self.hold_divider(now);
        }
        let (speed, timing, is_cgb, core) =
            (self.speed(), self.timing(), self.is_cgb(), &mut self.core);
        let dot = speed.dots(now);
        core.status.clock += u64::from(dot.since(core.dot()));
        core.timer.settle(core.divider, now);
        core.serial.settle(core.divider, now);
        core.sound.settle(core.divider, timing, now);
        core.mapper.settle(dot);
        core.dma.settle(now);
        core.joypad.settle(now);
        if is_cgb {
            core.cgb.speed = Speed::new(now, dot, speed.is_double());
            self.schedule_vram_dma(now);
        }
        self.schedule_lcd(now);
    }

    /// Finds the LCD's first event after `now`, and then the machine's.
    #[inline]
    pub(crate) fn schedule_lcd(&mut self, now: Time) {
        let (moment, Self { core, memories, .. }) = (self.moment(now), &mut *self);
        core.lcd.schedule(core.interrupts.requested, &memories.oam, moment);
        self.find_next_event();
    }

    /// Finds the first event after `now` of a CGB's DMA to VRAM, and then the machine's.
    #[inline(never)]
    pub(crate) fn schedule_vram_dma(&mut self, now: Time) {
        let (moment, Self { core, memories, .. }) = (self.moment(now), &mut *self);
        core.cgb.vram_dma.next_event = match core.cgb.vram_dma.follows_hblanks {
            true => core.lcd.next_block(&memories.oam, moment),
            false => moment.dot.never(),
        };
        self.find_next_event();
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

    /// Sets `next_event` to the earliest of the devices' next events.
    #[inline]
    pub(crate) fn find_next_event(&mut self) {
        let (speed, is_cgb, core) = (self.speed(), self.is_cgb(), &mut self.core);
        let lcd = core.lcd.next_event;
        let lcd = if is_cgb { lcd.min(core.cgb.vram_dma.next_event) } else { lcd };
        let rare = core.serial.next_event.min(core.dma.next_event);
        core.next_event = speed.time(lcd).min(core.timer.next_event).min(rare);
    }

    /// Clears the divider. That is a falling edge for each device whose bit of it was high (Pan
    /// Docs, "Relation between Timer and Divider register").
    #[inline(never)]
    pub(crate) fn reset_divider(&mut self, now: Time) {
        let (timing, core) = (self.timing(), &mut self.core);
        let old = core::mem::replace(&mut core.divider, Divider::new(now, 0));
        core.timer.reset_divider(old, now);
        core.sound.reset_divider(old, timing, now);
        if core.is_linked {
            self.post_divider_reset(old, now);
        } else if core.serial.reset_divider(old, now) {
            core.interrupts.requested |= Interrupts::SERIAL;
        }
        self.find_next_event();
    }

    /// Does what STOP does at once. It clears the divider, and shuts the LCD out of its memories. A
    /// CGB's keeps those that it is using, and so goes on with the picture if it is in mode 3 (daid's
    /// `stop_instr` tests).
    #[inline(always)]
    pub(crate) fn stop(&mut self, now: Time) {
        let (moment, Self { core, memories, .. }) = (self.moment(now), &mut *self);
        core.is_blanked = !(memories.is_cgb() && core.lcd.stat(&memories.oam, moment) % 4 == 3);
        self.reset_divider(now);
    }

    /// Takes back all that the divider has counted since it was last zero, as it stays zero during
    /// STOP (Pan Docs, "FF04 — DIV: Divider register"). That must be at most [`LONGEST_HOLD`] ago.
    #[inline(never)]
    fn hold_divider(&mut self, now: Time) {
        let (timing, core) = (self.timing(), &mut self.core);
        core.sound.settle(core.divider, timing, now);
        core.divider = Divider::new(now, 0);
        core.timer.hold(now);
        core.serial.hold(now);
        self.find_next_event();
    }

    /// Spends the cycle that starts at `now` asleep, and returns whether the processor may run or
    /// has changed in another way.
    #[inline]
    pub(crate) fn sleep(&mut self, now: Time) -> bool {
        let pending = !self.core.interrupts.pending().is_empty();
        if self.core.status.cpu.mode == Mode::Stopped {
            self.hold_divider(now);
        }
        let wakes = match self.core.status.cpu.mode {
            Mode::Halted => pending || now.reached(self.wakes_by(now)),
            Mode::Stopped if self.core.joypad.active_lines() != 0 || self.will_switch_speed() => {
                // STOP swallows the next byte unless an interrupt is pending (Pan Docs, "Using the
                // STOP Instruction").
                let pc = &mut self.core.status.cpu.regs.pc;
                *pc = pc.wrapping_add((!pending).into());
                self.reset_divider(now);
                self.core.status.cpu.mode = Mode::Running;
                if self.is_cgb() && self.core.joypad.active_lines() == 0 {
                    self.switch_speed(pending, now);
                    return true;
                }
                true
            }
            _ => false,
        };
        if wakes {
            self.core.status.cpu.mode = Mode::Running;
            if self.is_cgb() {
                self.wake_cgb(now);
            }
        }
        wakes
    }

    /// Returns the start of the cycle in which a sleeping processor must be looked at again, if no
    /// event comes before.
    #[inline(always)]
    pub(crate) fn wakes_by(&self, now: Time) -> Time {
        let cgb = &self.core.cgb;
        match self.core.status.cpu.mode {
            Mode::Stopped => now + LONGEST_HOLD,
            _ if self.is_cgb() && cgb.is_switching_speed => cgb.switch_end,
            _ => now.never(),
        }
    }

    #[inline(always)]
    fn will_switch_speed(&self) -> bool {
        self.is_cgb() && self.core.cgb.registers.get(KEY1) != 0
    }

    /// Switches a CGB to its other speed, as STOP does once KEY1 has asked for that (Pan Docs,
    /// "FF4D — KEY1/SPD (CGB Mode only): Prepare speed switch").
    #[inline(never)]
    fn switch_speed(&mut self, is_interrupted: bool, now: Time) {
        self.settle_devices(now);
        // The LCD gains on the processor (AGE's `spsw-mode0`, and Gambatte's `speedchange` tests).
        let (dot, cgb) = (self.core.dot(), &mut self.core.cgb);
        cgb.speed = Speed::new(
            now,
            dot + if cgb.speed.is_double() { 1 } else { 4 },
            !cgb.speed.is_double(),
        );
        cgb.registers.write(KEY1, 0, false);
        (cgb.is_switching_speed, cgb.switch_end) = (!is_interrupted, now + SWITCH_CLOCKS);
        self.core.status.cpu.mode = if is_interrupted { Mode::Running } else { Mode::Halted };
        self.find_next_event();
    }

    #[inline(always)]
    fn wake_cgb(&mut self, now: Time) {
        self.core.cgb.is_switching_speed = false;
        if core::mem::take(&mut self.core.cgb.vram_dma.has_missed_hblank) {
            // An HBlank that begins in this cycle asks for its own block.
            let moments = [now, now + CYCLE].map(|instant| self.moment(instant));
            let Self { core, memories, .. } = self;
            core.cgb.vram_dma.is_due |= core.cgb.vram_dma.follows_hblanks
                && moments.into_iter().all(|moment| core.lcd.is_in_hblank(&memories.oam, moment));
        }
    }
}
