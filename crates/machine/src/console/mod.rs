//! A machine with its cartridge plugged in: the bus, and the events that run on it.

mod io;
mod memory;

use crate::cartridge::Cartridge;
use crate::cpu::Mode;
use crate::devices::divider::Divider;
use crate::devices::interrupts::Interrupts;
use crate::machine::Machine;
use crate::time::{CYCLE, Time};

/// A halted processor samples its interrupts this far into each cycle.
pub(crate) const HALT_SAMPLE: u32 = CYCLE / 2;

/// A machine and its cartridge, borrowed for a run or an access.
pub struct Console<'a> {
    /// The machine.
    pub machine: &'a mut Machine,
    /// Its cartridge.
    pub cartridge: Cartridge<'a>,
}

impl Console<'_> {
    /// A copy to pass to a function that is not inlined, so that the original's address is never
    /// taken and it can stay in a GPU's registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Console<'_> {
        let Cartridge { chip, rom, ref mut ram, boot_rom } = self.cartridge;
        Console { machine: self.machine, cartridge: Cartridge { chip, rom, ram, boot_rom } }
    }

    /// Runs every event up to and including `now`.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self, now: Time) {
        if now.reached(self.machine.next_event) {
            self.reborrow().run_events(now);
        }
    }

    #[inline(never)]
    fn run_events(&mut self, now: Time) {
        while now.reached(self.machine.next_event) {
            let machine = &mut *self.machine;
            let event = machine.next_event;
            if event == machine.lcd.next_event {
                machine.interrupts.requested |= machine.lcd.run_event(&machine.memories.video.oam);
                machine.lcd.schedule(
                    machine.interrupts.requested,
                    &machine.memories.video.oam,
                    event,
                );
            } else if event == machine.timer.next_event {
                machine.timer.reload(machine.divider);
                machine.interrupts.requested |= Interrupts::TIMER;
            } else if event == machine.dma.next_event {
                machine.dma.finish();
                self.copy_to_oam(event);
            } else {
                machine.serial.settle(machine.divider, event);
                machine.interrupts.requested |= Interrupts::SERIAL;
            }
            self.machine.find_next_event();
        }
    }

    /// Draws the lines that have begun, if this frame is wanted.
    #[inline(always)]
    pub(crate) fn draw(&mut self, now: Time) {
        self.catch_up(now);
        let machine = &mut *self.machine;
        if machine.pen.is_down {
            machine.screen.draw(
                &mut machine.pen,
                &mut machine.memories.video,
                &mut machine.lcd,
                now,
            );
        }
    }

    /// Ends a run at `now`, which is where the machine stands until the next.
    #[inline(always)]
    pub(crate) fn settle(&mut self, now: Time) {
        self.catch_up(now);
        self.machine.settle_devices(now);
    }
}

impl Machine {
    /// Replaces IF.
    #[inline]
    pub(crate) fn set_requested(&mut self, requested: Interrupts, now: Time) {
        let cleared = self.interrupts.requested - requested;
        self.interrupts.requested = requested;
        if cleared.contains(Interrupts::STAT) {
            self.schedule_lcd(now);
        }
    }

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

    /// Spends the cycle that starts at `now` asleep, and says whether the processor wakes.
    #[inline]
    pub(crate) fn sleep(&mut self, now: Time) -> bool {
        let pending = !self.interrupts.pending().is_empty();
        let wakes = match self.status.cpu.mode {
            Mode::Halted => pending,
            Mode::Stopped if self.joypad.active_lines() != 0 => {
                // STOP swallows the next byte unless an interrupt is pending, and holds DIV at zero.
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
