//! Two machines with a link cable between them.
//!
//! The machines take *turns*, each a call of an executor, and the cable is worked out between those by
//! [`exchange`]. A turn lasts for as long as nothing that the other machine may yet do could show:
//!
//! - A write to the serial port ends the turn, and is carried out once the other machine has come as far.
//! - A read of a port that has a transfer waits until then too. SC and IF need not wait before the earliest
//!   instant at which that transfer can end.
//! - If the serial interrupt is enabled, the turn ends at that instant.
//!
//! Each LCD has its own phase, so a pair's frames are not those of either. They last 70,224 dots each.

use crate::console::{Console, Either};
use crate::course::Course;
use crate::cpu::Mode;
use crate::devices::cable::{Cable, Edges, Posted, Role};
use crate::devices::interrupts::Interrupts;
use crate::devices::serial::HALF_PERIODS;
use crate::lcd::beam::FRAME;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::run::Limit;
use crate::screen::{DrawCursor, Model, Screen, Window};
use crate::time::{CYCLE, DOTS_PER_CYCLE};

/// The fewest clocks from one edge of the serial clock to the next, at its normal and at its fast rate.
/// Writes to DIV bring the edges closer than they are by themselves.
const CLOSEST_EDGES: [u32; 2] = [128, 6];

/// Runs one frame of a pair on the host. `run` calls an executor for one of the two.
pub fn run_frame(
    pair: &mut [Either; 2],
    courses: (Option<&Course>, Option<&Course>),
    mut run: impl FnMut(usize, Either, Limit),
) {
    pair.iter_mut().for_each(|side| begin_frame(side.machine()));
    while let [first, second] = pair
        && !exchange([first.machine(), second.machine()])
    {
        for (index, side) in pair.iter_mut().enumerate() {
            let limit = match side.reborrow() {
                Either::Dmg(console, screen) => begin_turn(console, screen),
                Either::Cgb(console, screen) => begin_turn(console, screen),
            };
            limit.into_iter().for_each(|limit| run(index, side.reborrow(), limit));
        }
    }
    let end = |side: &mut Either, course: Option<&Course>| match side {
        Either::Dmg(console, _) => end_frame(console, course),
        Either::Cgb(console, _) => end_frame(console, course),
    };
    end(&mut pair[0], courses.0);
    end(&mut pair[1], courses.1);
}

/// Begins a frame of the pair in one of its machines, which must have a frame left to run.
#[inline(always)]
pub fn begin_frame(machine: &mut Machine<impl Memories + ?Sized>) {
    machine.core.press_buttons();
}

/// Works out the cable as far as both machines have come, and how far each may now run. Returns whether
/// the pair's frame has ended.
#[inline(never)]
pub fn exchange<M: Memories + ?Sized>(pair: [&mut Machine<M>; 2]) -> bool {
    let [first, second] = pair;
    first.note_end();
    second.note_end();
    let settled = loop {
        let settled = first.known().min(second.known()).min(0);
        let [own, other] = [first.next_change(), second.next_change()];
        match (own.min(other).0 <= settled, own <= other) {
            (false, _) => break settled,
            (true, true) => first.change_cable(second),
            (true, false) => second.change_cable(first),
        }
    };
    first.look_ahead(second, settled);
    second.look_ahead(first, settled);
    first.known() > 0 && second.known() > 0
}

/// Readies a machine for its turn after an [`exchange`], and returns the limit of the executor's call.
/// Returns `None` if the machine must wait for the other.
#[inline(always)]
pub fn begin_turn<'a, M: Model>(
    mut console: Console<'a, M>,
    screen: Option<Screen<'a, M>>,
) -> Option<Limit> {
    if console.machine.aim_cursor()
        && let Some(screen) = screen
    {
        console.draw_begun_lines(screen);
    }
    console.machine.turn().map(Limit::turn)
}

/// Ends a frame of the pair in one of its machines, once an [`exchange`] has said that it is over.
#[inline(always)]
pub fn end_frame<M: Model>(console: &mut Console<M>, course: Option<&Course>) {
    let now = console.machine.now();
    course.inspect(|course| course.decide(&mut console.reborrow(), now));
    let core = &mut console.machine.core;
    core.count_frame();
    // A state does not hold what an exchange works out, so nothing may depend on it from here.
    (core.cable.settled, core.cable.earliest_end) = (core.dot(), core.dot());
    (core.cable.frame_end, core.cable.waits_to_read) = (core.cable.frame_end + FRAME, false);
    if core.plan_left().frames == 0 {
        core.cursor = DrawCursor::new(false, Window::default());
    }
}

/// What happens next on one end of the cable. At one instant, an edge comes before a write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Edge,
    Write,
}

/// Plugging in and out.
impl<M: Memories + ?Sized> Machine<M> {
    /// Plugs a link cable into a machine that has none, or takes it out of one that has. A transfer goes on.
    pub fn set_linked(&mut self, is_linked: bool) {
        let (now, core) = (self.now(), &mut self.core);
        match (core.is_linked, is_linked) {
            (false, true) => {
                core.cable = Cable::new(core.dot(), core.lcd.frame_end);
                core.cable.role = core.serial.role();
                core.cable.left = match (core.cable.role, core.serial.set_progress(0)) {
                    (Role::Idle, _) => 0,
                    (Role::Clocking, left @ 1..) => left,
                    _ => HALF_PERIODS,
                };
                let (bit, speed) = (core.serial.clock_bit(), self.speed());
                let next = speed.dots(self.core.divider.nth_fall(bit, now, 1));
                self.core.cable.edges =
                    Edges { next, half_period: 2 << bit >> u32::from(speed.is_double()) };
            }
            (true, false) => {
                self.carry_out_writes();
                let core = &mut self.core;
                if core.cable.has_not_seen_end {
                    core.interrupts.requested |= Interrupts::SERIAL;
                }
                core.serial.set_progress(if core.cable.role == Role::Clocking {
                    core.cable.left
                } else {
                    0
                });
            }
            _ => return,
        }
        self.core.is_linked = is_linked;
        self.settle_devices(now);
    }
}

/// The cable between turns. Each `i32` is a [shared time](Cable::shared).
impl<M: Memories + ?Sized> Machine<M> {
    #[inline(always)]
    fn cycle_dots(&self) -> i32 {
        (DOTS_PER_CYCLE >> u32::from(self.speed().is_double())) as i32
    }

    /// Returns the time of the machine's next possible access. An instruction begins with a fetch.
    #[inline(always)]
    fn known(&self) -> i32 {
        let cable = &self.core.cable;
        match cable.waits_to_read || !cable.posted.is_empty() {
            true => cable.shared(cable.access),
            false => cable.shared(self.core.dot()) + self.cycle_dots(),
        }
    }

    /// Returns the time before which the machine writes nothing, unless a transfer wakes it.
    #[inline(always)]
    fn quiet_until(&self) -> i32 {
        let (core, known) = (&self.core, self.known());
        let sleeps = core.status.cpu.mode == Mode::Halted && core.interrupts.pending().is_empty();
        let wakes = self.speed().dots(core.next_event.min(self.wakes_by(self.now())) - CYCLE);
        match sleeps && core.cable.posted.is_empty() && !core.cable.has_not_seen_end {
            // A button may wake it when the frame ends.
            true => known.max(core.cable.shared(wakes).min(0)),
            false => known,
        }
    }

    /// Forgets the end of a transfer once the machine has come to it.
    #[inline(always)]
    fn note_end(&mut self) {
        let core = &mut self.core;
        core.cable.has_not_seen_end &= !core.dot().reached(core.cable.end);
    }

    #[inline(always)]
    fn next_change(&self) -> (i32, Change) {
        let cable = &self.core.cable;
        let edge =
            if cable.role == Role::Clocking { cable.shared(cable.edges.next) } else { i32::MAX };
        let write = if cable.posted.is_empty() { i32::MAX } else { cable.shared(cable.access) };
        if edge <= write { (edge, Change::Edge) } else { (write, Change::Write) }
    }

    /// Carries out this end's [next change](Self::next_change).
    #[inline(never)]
    fn change_cable(&mut self, other: &mut Self) {
        let (time, change) = self.next_change();
        if change == Change::Write {
            return self.carry_out_writes();
        }
        let cable = &mut self.core.cable;
        cable.edges.next += cable.edges.half_period;
        cable.left = cable.left.saturating_sub(1);
        if cable.left.is_multiple_of(2) {
            // As in SameBoy, a port with no transfer sends zeros, and one with its own clock ones.
            let received = match other.core.cable.role {
                Role::Idle => 0,
                Role::Clocking => 1,
                Role::Listening => {
                    other.core.cable.left = other.core.cable.left.saturating_sub(2);
                    other.shift(*self.shift_register() >> 7, time)
                }
            };
            self.shift(received, time);
        }
    }

    /// Returns SB as it is at the time up to which the cable has been worked out.
    #[inline(always)]
    fn shift_register(&mut self) -> &mut u8 {
        let core = &mut self.core;
        if core.cable.posted.contains(Posted::SB) {
            &mut core.cable.old_sb
        } else {
            &mut core.serial.sb
        }
    }

    /// Moves a bit into the port, and returns the one that it sends. The last bit ends its transfer.
    #[inline(always)]
    fn shift(&mut self, bit: u8, time: i32) -> u8 {
        let register = self.shift_register();
        let sent = core::mem::replace(register, *register << 1 | bit) >> 7;
        let (now, core) = (self.core.dot(), &mut self.core);
        if core.cable.left == 0 {
            // A write that has been posted lies after this instant, and so has the last word.
            let (posted, end) = (core.cable.posted, core.cable.own(time));
            core.cable.role = Role::Idle;
            if !posted.contains(Posted::SC) {
                core.serial.end_transfer();
            }
            if !now.reached(end) {
                (core.cable.has_not_seen_end, core.cable.end) = (true, end);
            } else if !posted.contains(Posted::IF) {
                core.interrupts.requested |= Interrupts::SERIAL;
            }
        }
        sent
    }

    #[inline(always)]
    fn carry_out_writes(&mut self) {
        let (role, cable) = (self.core.serial.role(), &mut self.core.cable);
        if cable.posted.contains(Posted::SC) {
            (cable.role, cable.left) = (role, if role == Role::Idle { 0 } else { HALF_PERIODS });
        }
        if cable.posted.intersects(Posted::SC | Posted::DIV) {
            cable.edges = cable.posted_edges;
        }
        cable.posted = Posted::empty();
    }

    /// Notes how far the cable is `settled`, and the earliest instant at which this port's transfer can end.
    #[inline(never)]
    fn look_ahead(&mut self, other: &Self, settled: i32) {
        let cable = &mut self.core.cable;
        let end = match cable.role {
            Role::Listening => other.earliest_bit((cable.left / 2).into()),
            _ => edge(cable, cable.left.into()),
        };
        (cable.settled, cable.earliest_end) = (cable.own(settled), cable.own(end));
    }

    /// Returns the earliest time by which this machine can have clocked `bits` more bits, or its last if it
    /// has begun a transfer with fewer to go.
    #[inline(always)]
    fn earliest_bit(&self, bits: i32) -> i32 {
        let (cable, quiet) = (&self.core.cable, self.quiet_until());
        let closest = CLOSEST_EDGES[usize::from(self.has_colour_features())];
        let closest = (closest >> u32::from(self.speed().is_double())) as i32;
        if cable.role != Role::Clocking {
            return quiet + (2 * bits - 1) * closest;
        }
        let (left, step) = (i32::from(cable.left), cable.edges.half_period.max(1) as i32);
        let edges = (2 * bits - left % 2).min(left);
        // Until the machine can write again, its edges come as they are planned.
        let certain = (quiet - edge(cable, 0)).max(0).checked_div(step).unwrap_or(0);
        edge(cable, edges).min(quiet + 1 + (edges - certain - 2).max(0) * closest)
    }

    /// Returns for how many dots the machine may run, if it may.
    #[inline(never)]
    fn turn(&mut self) -> Option<u32> {
        let (known, cycle, speed) = (self.known(), self.cycle_dots(), self.speed());
        let (core, cable) = (&self.core, &self.core.cable);
        let is_interruptible =
            cable.role != Role::Idle && core.interrupts.enabled & Interrupts::SERIAL.bits() != 0;
        let end = if is_interruptible { cable.shared(cable.earliest_end).min(1) } else { 1 };
        let may_run = match cable.waits_to_read {
            true => known <= cable.shared(cable.settled),
            false => cable.posted.is_empty() && known < end,
        };
        if !may_run {
            return None;
        }
        // The last instruction may look at the interrupts a cycle after it begins, as HALT does.
        let dots = (end - cycle - cable.shared(core.dot())).max(1);
        self.core.cable.waits_to_read = false;
        if self.core.cable.has_not_seen_end {
            self.core.serial.next_event = speed.time(self.core.cable.end);
            self.find_next_event();
        }
        Some(((dots + cycle - 1) & -cycle) as u32)
    }

    /// Decides whether the LCD's frame is drawn, which it is if it ends in one of the plan's last frames.
    /// Returns whether its drawing has just begun.
    #[inline(always)]
    fn aim_cursor(&mut self) -> bool {
        let (now, core) = (self.moment(self.now()), &mut self.core);
        let (plan, is_later) = (core.plan_left(), core.cable.shared(core.lcd.frame_end) > 0);
        let is_wanted =
            (1..=plan.drawn_frames.into()).contains(&(plan.frames - u32::from(is_later)));
        let begins = !core.begin_picture() || (is_wanted && !core.cursor.is_active);
        if begins {
            core.cursor = DrawCursor::new(is_wanted, Window::new(core.lcd.starts_in_window(now)));
        }
        begins && is_wanted
    }
}

/// Returns the time of the `n`th edge of a port's clock, counted from 1 for its next.
#[inline(always)]
fn edge(cable: &Cable, n: i32) -> i32 {
    cable
        .shared(cable.edges.next)
        .wrapping_add((n - 1).wrapping_mul(cable.edges.half_period as i32))
}
