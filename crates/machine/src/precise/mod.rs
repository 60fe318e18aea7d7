//! The precise executor: one bus call per machine cycle, with no predecoding and no skipping.
//!
//! It is the readable specification of the processor, a backend to verify the fast executor
//! against, and that executor's fallback for what it does not handle itself.

pub(crate) mod alu;
mod processor;

pub use self::processor::{Bus, Processor};
use crate::console::{Console, HALT_SAMPLE};
use crate::cpu::Mode;
use crate::devices::interrupts::Interrupts;
use crate::plan::{Plan, Progress};
use crate::time::{CYCLE, Time};
use crate::watchpoints::Watchpoints;

/// Runs a plan with `buttons`. It draws as it goes, so its log never holds more than one step's
/// changes.
pub fn run(console: &mut Console, buttons: u8, plan: Plan, watchpoints: &Watchpoints) {
    trace(console, buttons, plan, watchpoints, |_, _| {});
}

/// Like [`run`], but calls `watch` at the boundary before each instruction, interrupt or cycle of
/// sleep.
pub fn trace(
    console: &mut Console,
    buttons: u8,
    plan: Plan,
    watchpoints: &Watchpoints,
    mut watch: impl FnMut(&mut Console, Time),
) {
    let mut now = console.machine.now();
    let mut progress = Progress::start(plan, buttons, console.machine);
    loop {
        while !now.reached(console.machine.next_pause()) {
            watch(console, now);
            now = step(console, now, watchpoints);
            if !console.machine.pen.log_is_empty() {
                console.draw(now);
            }
        }
        if progress.is_over(console.machine, now) {
            break;
        }
        progress.next_frame(console.machine);
    }
    console.draw(now);
    Progress::finish(console.machine, now);
    console.settle(now);
}

/// Goes from one instruction boundary to the next, and returns its instant. In between lies an
/// instruction, the dispatch of an interrupt, or a cycle of sleep.
#[inline(never)]
pub(crate) fn step(console: &mut Console, now: Time, watchpoints: &Watchpoints) -> Time {
    let mode = console.machine.status.cpu.mode;
    console.catch_up(if mode == Mode::Halted { now + HALT_SAMPLE } else { now });
    let machine = &mut *console.machine;
    if !matches!(mode, Mode::Running | Mode::HaltBug) {
        machine.sleep(now);
        now + CYCLE
    } else if machine.status.cpu.takes_interrupt(!machine.interrupts.pending().is_empty()) {
        on_bus(console, now, |processor| processor.dispatch_interrupt())
    } else {
        instruction(console, now, watchpoints)
    }
}

/// Runs the instruction at PC, and returns the instant of its end.
#[inline(always)]
pub(crate) fn instruction(console: &mut Console, now: Time, watchpoints: &Watchpoints) -> Time {
    watchpoints.visit(console, now);
    unwatched_instruction(console, now)
}

#[inline(never)]
fn unwatched_instruction(console: &mut Console, now: Time) -> Time {
    on_bus(console, now, |processor| processor.run_instruction())
}

#[inline(always)]
fn on_bus(console: &mut Console, now: Time, act: impl FnOnce(&mut Processor<Timed>)) -> Time {
    let cpu = console.machine.status.cpu;
    let mut processor = Processor { cpu, bus: Timed { console: console.reborrow(), now } };
    act(&mut processor);
    let (cpu, end) = (processor.cpu, processor.bus.now);
    console.machine.status.cpu = cpu;
    end
}

/// The console's bus, with the instant of its next cycle.
struct Timed<'a> {
    console: Console<'a>,
    now: Time,
}

impl Bus for Timed<'_> {
    #[inline(never)]
    fn read(&mut self, address: u16) -> u8 {
        let value = self.console.read(address, self.now);
        self.idle();
        value
    }

    #[inline(never)]
    fn write(&mut self, address: u16, value: u8) {
        self.console.write(address, value, self.now);
        self.idle();
    }

    #[inline]
    fn idle(&mut self) {
        self.now += CYCLE;
    }

    #[inline]
    fn pending(&mut self) -> Interrupts {
        self.console.catch_up(self.now);
        self.console.machine.interrupts.pending()
    }

    #[inline]
    fn acknowledge(&mut self, interrupt: Interrupts) {
        let middle = self.now - CYCLE / 2;
        self.console.catch_up(middle);
        let machine = &mut *self.console.machine;
        machine.set_requested(machine.interrupts.requested - interrupt, middle);
    }

    #[inline]
    fn reset_divider(&mut self) {
        self.console.catch_up(self.now);
        self.console.machine.reset_divider(self.now);
    }
}
