//! A run, and all that happens between its instructions.

use super::datapath::{Outcome, Port, RegisterFile};
use super::op::{Op, Sequel};
use super::port::Memory;
use super::{Driver, Target};
use crate::console::{Console, HALT_SAMPLE};
use crate::cpu::{Cpu, Mode, Registers};
use crate::plan::{Plan, Progress};
use crate::precise::{self, alu};
use crate::time::{CYCLE, Time};
use crate::watchpoints::Watchpoints;

/// One round of `dec r` and a `jr nz` that is taken.
const COUNTDOWN_ROUND: u32 = 4 * CYCLE;
const DISPATCH: u32 = 5 * CYCLE;

/// A machine in the middle of a run. While it exists, it holds the registers and the clock.
pub struct Executor<'a> {
    pub(super) regs: RegisterFile,
    pub(super) memory: Memory<'a>,
    pub(super) now: Time,
    pub(super) watchpoints: &'a Watchpoints<'a>,
    progress: Progress,
}

/// Runs a plan with `buttons`, in step with the other lanes of the target.
#[inline(always)]
pub(super) fn run<T: Target>(
    mut console: Console,
    driver: &mut impl Driver,
    buttons: u8,
    plan: Plan,
    watchpoints: &Watchpoints,
) {
    let (mut now, mut progress) =
        (console.machine.now(), Progress::start(plan, buttons, console.machine));
    let mut unfinished = true;
    while T::count(unfinished) > 0 {
        // Drawing wants all of a GPU's registers, so the executor does not live through it.
        let regs = console.machine.status.cpu.regs.into();
        let mut executor = Executor {
            regs,
            memory: Memory::new(console.reborrow(), now),
            now,
            watchpoints,
            progress,
        };
        driver.run_to_pause::<T>(&mut executor, unfinished);
        (now, progress) = (executor.now, executor.progress);
        console.machine.status.cpu.regs = Registers::from(executor.regs);
        if unfinished {
            unfinished = !now.reached(console.machine.next_pause());
            console.draw(now);
        }
    }
    Progress::finish(console.machine, now);
    console.settle(now);
}

impl Executor<'_> {
    #[inline(always)]
    pub(super) fn is_due(&self) -> bool {
        self.now.reached(self.memory.deadline)
    }

    /// Does all that [`precise::step`] would up to the next instruction, which must then be run.
    /// Returns false instead if it is time to pause.
    #[inline(always)]
    pub(super) fn service(&mut self) -> bool {
        loop {
            let console = &mut self.memory.console;
            if self.now.reached(console.machine.next_pause()) {
                if self.progress.is_over(console.machine, self.now) {
                    return false;
                }
                self.progress.next_frame(console.machine);
            }
            if console.machine.pen.log_is_full() {
                return false;
            }
            let mode = console.machine.status.cpu.mode;
            let sample = if mode == Mode::Halted { HALT_SAMPLE } else { 0 };
            console.catch_up(self.now + sample);

            let machine = &mut *console.machine;
            let interrupted = machine.status.cpu.ime && !machine.interrupts.pending().is_empty();
            match mode {
                Mode::Running if !interrupted => {
                    machine.status.cpu.takes_interrupt(false);
                    self.memory.refresh(self.now);
                    return true;
                }
                Mode::Running if self.dispatch_interrupt() => {}
                Mode::Running | Mode::HaltBug => self.fall_back(precise::step),
                Mode::Halted | Mode::Stopped | Mode::Locked => self.sleep(sample),
            }
        }
    }

    /// Sleeps for a cycle, and if that wakes nobody, up to the cycle that will see the next event.
    #[inline(always)]
    fn sleep(&mut self, sample: u32) {
        let machine = &mut *self.memory.console.machine;
        machine.status.cpu.regs.pc = self.regs.pc as u16;
        if machine.sleep(self.now) {
            self.regs.pc = machine.status.cpu.regs.pc.into();
            self.now += CYCLE;
        } else {
            self.now = (machine.next_event - sample).next_cycle().min(machine.next_pause());
        }
    }

    /// Calls the pending interrupt's handler, unless its cycles must be taken one by one.
    #[inline(always)]
    fn dispatch_interrupt(&mut self) -> bool {
        self.memory.refresh(self.now);
        let (sp, end) = (self.regs.sp.wrapping_sub(2) & 0xFFFF, self.now + DISPATCH);
        if !self.memory.is_plain(sp) || end.reached(self.memory.console.machine.next_event) {
            return false;
        }
        self.memory.store(sp, self.regs.pc, true, end);
        let machine = &mut *self.memory.console.machine;
        let interrupt = machine.interrupts.pending().first();
        machine.status.cpu.takes_interrupt(true);
        machine.set_requested(machine.interrupts.requested - interrupt, end - CYCLE / 2);
        (self.regs.sp, self.regs.pc, self.now) = (sp, interrupt.vector().into(), end);
        true
    }

    /// Lets the precise executor act, and looks at the devices again afterwards.
    #[inline(always)]
    fn fall_back(&mut self, act: impl FnOnce(&mut Console, Time, &Watchpoints) -> Time) {
        let console = &mut self.memory.console;
        console.machine.status.cpu.regs = self.regs.into();
        self.now = act(&mut console.reborrow(), self.now, self.watchpoints);
        self.regs = console.machine.status.cpu.regs.into();
        self.memory.deadline = self.now;
    }

    /// Runs the instruction at PC, whose control word this is. Returns false, with nothing done,
    /// if it must go to [`Self::run_precisely`].
    #[inline(always)]
    pub(super) fn try_op<T: Target>(&mut self, op: Op) -> bool {
        match self.regs.execute::<T>(op, &mut self.now, &mut self.memory) {
            Outcome::Done => {}
            Outcome::Then(sequel) => self.run_sequel::<T>(sequel, op),
            Outcome::Refused => return false,
        }
        true
    }

    #[inline(always)]
    pub(super) fn run_precisely(&mut self) {
        self.fall_back(precise::instruction);
    }

    #[inline(always)]
    pub(super) fn run_sequel<T: Target>(&mut self, sequel: Sequel, op: Op) {
        let Memory { console, watch, deadline, .. } = &mut self.memory;
        match sequel {
            Sequel::MayIdle => {
                self.now = watch.pass(self.regs, console.machine, self.now, *deadline)
            }
            Sequel::Countdown => {
                let limit = self.now.until(*deadline) / COUNTDOWN_ROUND;
                self.now += COUNTDOWN_ROUND * self.regs.count_down::<T>(op, limit);
            }
            _ => {
                if finish(sequel, &mut self.regs, console, self.now) {
                    *deadline = self.now;
                }
                watch.spoil();
            }
        }
    }
}

/// Runs a sequel that is part of its instruction, and says whether a service is due.
#[inline(always)]
fn finish(sequel: Sequel, regs: &mut RegisterFile, console: &mut Console, now: Time) -> bool {
    if matches!(sequel, Sequel::Halt | Sequel::Stop) {
        console.catch_up(now);
    }
    let machine = &mut *console.machine;
    let pending = !machine.interrupts.pending().is_empty();
    sequel.apply(regs, &mut machine.status.cpu, pending);
    if sequel == Sequel::Stop {
        machine.reset_divider(now);
    }
    match sequel {
        Sequel::DecimalAdjust | Sequel::DisableInterrupts => false,
        Sequel::ReturnFromInterrupt => pending,
        _ => true,
    }
}

impl Sequel {
    /// Does what it does to the processor, whose registers are in `regs` and not in `cpu`.
    #[inline(always)]
    pub fn apply(self, regs: &mut RegisterFile, cpu: &mut Cpu, interrupt_pending: bool) {
        match self {
            Self::MayIdle | Self::Countdown => {}
            Self::DecimalAdjust => {
                let mut unpacked = Registers::from(*regs);
                (unpacked.a, unpacked.f) = alu::decimal_adjust(unpacked.a, unpacked.f);
                *regs = unpacked.into();
            }
            Self::DisableInterrupts => cpu.ime = false,
            Self::EnableInterrupts => cpu.ei_delay = true,
            Self::ReturnFromInterrupt => cpu.ime = true,
            Self::Halt => cpu.mode = Mode::after_halt(interrupt_pending),
            Self::Stop => cpu.mode = Mode::Stopped,
        }
    }
}
