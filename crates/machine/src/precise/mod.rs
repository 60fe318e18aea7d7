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
use crate::run::Limit;
use crate::screen::Screen;
use crate::time::{CYCLE, Time};
use crate::watchpoints::Watchpoints;

/// Emulates the frames that the machine has been asked to run, one machine cycle at a time,
/// stopping early if it reaches the number of frames or dots in `limit`. Without a `screen`,
/// nothing is drawn.
pub fn run<'a>(
    console: Console<'a>,
    screen: Option<Screen<'a>>,
    limit: Limit,
    watchpoints: &Watchpoints,
) {
    trace(console, screen, limit, watchpoints, |_, _| {});
}

/// Emulates the frames that the machine has been asked to run, as [`run`] does, and calls `observe`
/// at the boundary before each instruction, interrupt or cycle of sleep.
pub fn trace<'a>(
    mut console: Console<'a>,
    screen: Option<Screen<'a>>,
    limit: Limit,
    watchpoints: &Watchpoints,
    mut observe: impl FnMut(&mut Console, Time),
) {
    if console.machine.frames_left() == 0 {
        return;
    }
    let (mut now, mut picture) = (console.machine.core.now(), console.resume(screen, limit));
    loop {
        while !now.reached(console.machine.core.next_pause()) {
            observe(&mut console, now);
            now = step(&mut console, now, watchpoints);
            // Drawing at once keeps this executor independent of how the log is replayed.
            if !console.machine.core.cursor.log_is_empty() {
                console.draw(picture.as_deref_mut(), now);
            }
        }
        if !console.machine.core.pass_pause(now) {
            break;
        }
    }
    console.draw(picture, now);
    console.suspend(now);
}

/// Goes from one instruction boundary to the next, and returns the instant of the next. In between
/// lies an instruction, the dispatch of an interrupt, or a cycle of sleep.
#[inline(never)]
pub(crate) fn step(console: &mut Console, now: Time, watchpoints: &Watchpoints) -> Time {
    let mode = console.machine.core.status.cpu.mode;
    console.catch_up(if mode == Mode::Halted { now + HALT_SAMPLE } else { now });
    let machine = &mut *console.machine;
    if !matches!(mode, Mode::Running | Mode::HaltBug) {
        machine.core.sleep(now);
        now + CYCLE
    } else if machine.core.status.cpu.takes_interrupt(!machine.core.interrupts.pending().is_empty())
    {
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

/// Lets `act` drive the processor on the console's bus from `now`, and returns when it ended.
#[inline(always)]
fn on_bus(console: &mut Console, now: Time, act: impl FnOnce(&mut Processor<TimedBus>)) -> Time {
    let cpu = console.machine.core.status.cpu;
    let mut processor = Processor { cpu, bus: TimedBus { console: console.reborrow(), now } };
    act(&mut processor);
    let (cpu, end) = (processor.cpu, processor.bus.now);
    console.machine.core.status.cpu = cpu;
    end
}

/// The console's bus, with the instant of its next cycle.
struct TimedBus<'a> {
    console: Console<'a>,
    now: Time,
}

impl Bus for TimedBus<'_> {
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
        self.console.machine.core.interrupts.pending()
    }

    #[inline]
    fn acknowledge(&mut self, interrupt: Interrupts) {
        // The request is cleared halfway through the cycle (Gambatte's `late_m0irq_retrigger`
        // tests).
        let middle = self.now - CYCLE / 2;
        self.console.catch_up(middle);
        let machine = &mut *self.console.machine;
        machine.set_requested(machine.core.interrupts.requested - interrupt, middle);
    }

    #[inline]
    fn reset_divider(&mut self) {
        self.console.catch_up(self.now);
        self.console.machine.core.reset_divider(self.now);
    }
}
