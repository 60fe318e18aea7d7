//! The precise executor: one bus call per machine cycle, with no predecoding and no skipping. Its
//! LCD runs every dot, and its sound unit every tick.
//!
//! It is the readable specification of the processor, a backend to verify the fast executor
//! against, and that executor's fallback for what it does not handle itself.

pub(crate) mod alu;
mod processor;
mod ticker;

pub use self::processor::{Bus, Processor};
use self::ticker::{Clockwork, Events, Ticker};
use crate::console::{Console, Either, HALT_SAMPLE};
use crate::course::{self, Course};
use crate::cpu::Mode;
use crate::devices::interrupts::Interrupts;
use crate::lcd::Access;
use crate::run::{Limit, through_pointer};
use crate::screen::{Model, Screen};
use crate::time::{CYCLE, Time};
use crate::watchpoints::{Accesses, Trigger, Watchpoints};

/// Emulates the frames that the machine has been asked to run, one machine cycle at a time,
/// stopping early if it reaches the number of frames or dots in `limit`. Without a screen,
/// nothing is drawn.
pub fn run(console: Either, limit: Limit, watchpoints: &Watchpoints, course: Option<&Course>) {
    match console {
        Either::Dmg(console, screen) => {
            trace(console, screen, limit, watchpoints, course, |_, _| {})
        }
        Either::Cgb(console, screen) => {
            trace(console, screen, limit, watchpoints, course, |_, _| {})
        }
    }
}

/// Emulates the frames that the machine has been asked to run, as [`run`] does, and calls `observe`
/// at the boundary before each instruction, interrupt or cycle of sleep.
pub fn trace<'a, M: Model>(
    mut console: Console<'a, M>,
    screen: Option<Screen<'a, M>>,
    limit: Limit,
    watchpoints: &Watchpoints,
    course: Option<&Course>,
    mut observe: impl FnMut(&mut Console<M>, Time),
) {
    if console.machine.frames_left() == 0 {
        return;
    }
    let (mut now, picture) = (console.machine.now(), console.resume(screen, limit));
    let mut ticker = Ticker::start(&mut console, picture, now);
    loop {
        while !now.reached(console.machine.next_pause()) {
            ticker.catch_up(&mut console, now);
            observe(&mut console, now);
            now = sleep_or_interrupt(&mut console, &mut ticker, now).unwrap_or_else(|| {
                watched_instruction(&mut console, &mut ticker, now, watchpoints)
            });
        }
        ticker.catch_up(&mut console, now);
        if !course::pass_pause(&mut console, course, now)
            && !course::draw_at_pause(&mut console, ticker.picture.as_deref_mut(), course, now)
        {
            break;
        }
    }
    console.machine.set_ticked(false, now);
    console.suspend(now);
}

/// Goes from one instruction boundary to the next for the fast executor, and returns the instant of
/// the next. In between lies an instruction, the dispatch of an interrupt, a cycle of sleep, or a
/// copy by a CGB's DMA.
#[inline(always)]
pub(crate) fn step<M: Model>(
    console: &mut Console<M>,
    now: Time,
    watchpoints: &Watchpoints,
) -> Time {
    let mut own = console.reborrow();
    through_pointer(move || sleep_or_interrupt(&mut own, &mut Events, now))
        .unwrap_or_else(|| instruction(console, now, watchpoints))
}

/// Passes whatever comes next unless that is an instruction, and returns the instant of its end.
#[inline(never)]
fn sleep_or_interrupt<M: Model, C: Clockwork<M>>(
    console: &mut Console<M>,
    clockwork: &mut C,
    now: Time,
) -> Option<Time> {
    let mode = console.machine.core.status.cpu.mode;
    let sample = if mode == Mode::Halted { console.machine.timing().of(HALT_SAMPLE) } else { 0 };
    clockwork.catch_up(console, now + sample);
    let machine = &mut *console.machine;
    if !matches!(mode, Mode::Running | Mode::HaltBug) {
        console.sleep(now);
        Some(now + CYCLE)
    } else if machine.is_block_due() {
        Some(console.copy_blocks(now, C::TICKS))
    } else if machine.is_interrupted() {
        machine.core.status.cpu.takes_interrupt(true);
        Some(on_bus(console, clockwork, now, |processor| processor.dispatch_interrupt()).0)
    } else {
        machine.begin_instruction();
        None
    }
}

/// Runs the instruction at PC for the fast executor, and returns the instant of its end.
#[inline(always)]
pub(crate) fn instruction<M: Model>(
    console: &mut Console<M>,
    now: Time,
    watchpoints: &Watchpoints,
) -> Time {
    let mut own = console.reborrow();
    through_pointer(move || watched_instruction(&mut own, &mut Events, now, watchpoints))
}

#[inline(never)]
fn watched_instruction<M: Model>(
    console: &mut Console<M>,
    clockwork: &mut impl Clockwork<M>,
    now: Time,
    watchpoints: &Watchpoints,
) -> Time {
    if console.machine.core.is_linked && console.waits_to_read(now) {
        return now;
    }
    if watchpoints.table.is_empty() {
        return unwatched_instruction(console, clockwork, now).0;
    }
    watchpoints.before_instruction(console, now).unwrap_or_else(|| {
        let pc = console.machine.core.status.cpu.regs.pc;
        let (end, accesses) = unwatched_instruction(console, clockwork, now);
        clockwork.catch_up(console, end);
        watchpoints.after_instruction(console, pc, accesses, end);
        end
    })
}

#[inline(never)]
fn unwatched_instruction<M: Model>(
    console: &mut Console<M>,
    clockwork: &mut impl Clockwork<M>,
    now: Time,
) -> (Time, Accesses) {
    on_bus(console, clockwork, now, |processor| processor.run_instruction())
}

/// Lets `act` drive the processor on the console's bus from `now`, and returns when it ended and
/// what it accessed.
#[inline(always)]
fn on_bus<M: Model, C: Clockwork<M>>(
    console: &mut Console<M>,
    clockwork: &mut C,
    now: Time,
    act: impl FnOnce(&mut Processor<TimedBus<M, C>>),
) -> (Time, Accesses) {
    let cpu = console.machine.core.status.cpu;
    let mut processor = Processor {
        cpu,
        bus: TimedBus {
            console: console.reborrow(),
            clockwork,
            now,
            accesses: Accesses::default(),
            floating: 0xFF,
        },
    };
    act(&mut processor);
    let (cpu, end) = (processor.cpu, (processor.bus.now, processor.bus.accesses));
    console.machine.core.status.cpu = cpu;
    end
}

/// The console's bus, with the instant of its next cycle.
struct TimedBus<'a, M, C> {
    console: Console<'a, M>,
    clockwork: &'a mut C,
    now: Time,
    accesses: Accesses,
    /// What a read gets if nothing in the cartridge answers it. As in SameBoy, the cartridge's bus keeps a
    /// byte for one machine cycle, and then fades to FF.
    floating: u8,
}

impl<M: Model, C> TimedBus<'_, M, C> {
    /// Ends a cycle in which a byte has passed to or from an address. A DMG's work RAM is on the
    /// cartridge's bus too.
    #[inline(always)]
    fn end_access(&mut self, address: u16, value: u8) {
        let end = if self.console.machine.is_cgb() { 0xC000 } else { 0xFE00 };
        let is_on_bus = address < 0x8000 || (0xA000..end).contains(&address);
        (self.now, self.floating) = (self.now + CYCLE, if is_on_bus { value } else { 0xFF });
    }
}

impl<M: Model, C: Clockwork<M>> Bus for TimedBus<'_, M, C> {
    #[inline]
    fn read(&mut self, address: u16) -> u8 {
        self.accesses.push(Trigger::Read, address);
        self.fetch(address)
    }

    #[inline(never)]
    fn fetch(&mut self, address: u16) -> u8 {
        if C::TICKS {
            self.clockwork.catch_up(&mut self.console, self.now);
        }
        if self.console.is_open_bus(address, self.now) {
            let floating = self.floating;
            self.idle();
            return floating;
        }
        let value = self.console.read(address, self.now);
        self.end_access(address, value);
        value
    }

    #[inline(never)]
    fn write(&mut self, address: u16, value: u8) {
        self.accesses.push(Trigger::Write, address);
        if C::TICKS {
            let instant = self.console.machine.instant_of_write(address, value, self.now);
            self.clockwork.catch_up(&mut self.console, instant);
        }
        self.console.write(address, value, self.now);
        self.end_access(address, value);
    }

    #[inline]
    fn idle(&mut self) {
        (self.now, self.floating) = (self.now + CYCLE, 0xFF);
    }

    #[inline]
    fn idle_at(&mut self, address: u16) {
        if address >> 8 == 0xFE {
            self.clockwork.catch_up(&mut self.console, self.now);
            self.console.meet_scan(address, Access::Write, self.now);
        }
        self.idle();
    }

    #[inline]
    fn pending(&mut self) -> Interrupts {
        self.clockwork.catch_up(&mut self.console, self.now);
        self.console.machine.core.interrupts.pending()
    }

    #[inline]
    fn acknowledge(&mut self, interrupt: Interrupts) {
        // The request is cleared halfway through the cycle (Gambatte's `late_m0irq_retrigger`
        // tests).
        let middle = self.now - CYCLE / 2;
        self.clockwork.catch_up(&mut self.console, middle);
        let machine = &mut *self.console.machine;
        machine.set_requested(machine.core.interrupts.requested - interrupt, middle);
    }

    #[inline]
    fn stop(&mut self) {
        self.clockwork.catch_up(&mut self.console, self.now);
        self.console.listen(self.now);
        self.console.machine.stop(self.now);
    }
}
