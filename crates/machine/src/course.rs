//! Steps whose course depends on what happens in them.
//!
//! A plain step is one [`Plan`]. With a [`Course`], the end of every frame is a point of decision:
//! the step notes whether a condition has held, goes on to its next press, or waits another frame.

use core::cell::RefCell;

use bytemuck::{Pod, Zeroable};

use crate::console::Console;
use crate::cpu::Mode;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::program::{Inputs, Instruction, Notes, evaluate};
use crate::run::{Plan, Progress};
use crate::screen::Model;
use crate::span::Span;
use crate::time::Time;

/// The conditions that decide how long the steps of one game last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Conditions {
    /// The program in [`Course::code`] that is run after every frame. Once it has not given 0, the
    /// step does not wait, and [`Progress::has_ended`] is true.
    pub ends_when: Span,
    /// The bytes that `ends_when` reads. It is run again only when one of them has changed, since on
    /// a GPU each lane would run it alone while its whole warp waited.
    pub end_inputs: Inputs,
    /// The program in [`Course::code`] that makes a step go on for another frame, unless it gives 0.
    pub wait_while: Span,
    /// The most frames for which a wait goes on.
    pub max_wait_frames: u32,
    /// The buttons that are tapped during a wait.
    pub tap: u32,
    /// For how many frames the tapped buttons are up, and then down, in turn.
    pub tap_frames: u32,
}

impl Conditions {
    /// Returns the plan of one frame of a wait that has lasted `waited` frames so far. It draws as
    /// `like` does.
    #[inline(always)]
    pub fn waiting_frame(&self, waited: u32, like: Plan) -> Plan {
        let is_down = waited.checked_div(self.tap_frames).is_some_and(|turn| turn % 2 == 1);
        Plan { frames: 1, ..like }.holding(self.tap as u8, is_down.into())
    }

    /// Notes that `ends_when` gives 0 in a machine as it now is, for the rest of its step.
    #[inline(always)]
    pub fn rule_out_end(&self, machine: &mut Machine<impl Memories + ?Sized>) {
        if let Some(bytes) = self.end_inputs.read(machine) {
            (machine.progress.is_end_ruled_out, machine.progress.end_inputs) = (true, bytes);
        }
    }
}

/// What decides the course of one machine's step after its first plan: further presses of buttons,
/// a condition to watch for and a wait.
#[derive(Default)]
pub struct Course<'a> {
    /// The conditions of the machine's game.
    pub conditions: Conditions,
    /// The programs of the conditions.
    pub code: &'a [Instruction],
    /// The plans that [`Progress::presses`] refers to. Each has at least one frame.
    pub presses: &'a [Plan],
    /// What those programs can see besides the machine.
    pub notes: Notes<'a>,
    /// If the picture is to show the darker pixel of the last two frames drawn, the bytes of the
    /// earlier picture. It must be white when a step begins.
    pub earlier_picture: Option<RefCell<&'a mut [u8]>>,
}

impl Course<'_> {
    /// Returns whether [`Self::decide`] might change anything at the end of this frame, or its picture
    /// may have to be pooled.
    #[inline(never)]
    fn has_work(&self, machine: &Machine<impl Model>) -> bool {
        let (Self { conditions, .. }, progress) = (self, &machine.progress);
        let may_go_on = progress.presses.len > 0 || conditions.wait_while.len > 0;
        let is_as_before = conditions.end_inputs.read(machine) == Some(progress.end_inputs);
        let end_is_known = progress.has_ended | (progress.is_end_ruled_out & is_as_before);
        let may_pool = self.earlier_picture.is_some() && machine.core.cursor.is_active;
        !end_is_known || may_pool || (may_go_on && machine.frames_left() == 1)
    }

    /// Looks at the conditions at the end of a frame, and lengthens the plan if the step goes on.
    #[inline(never)]
    pub(crate) fn decide<M: Model>(&self, console: &mut Console<M>, now: Time) {
        // Little is kept across these calls, since on a GPU that would take the sprint's registers.
        let holds = |console: &Console<M>, program: Span| {
            program.len > 0 && evaluate(program.of(self.code), console, &self.notes, now) != 0
        };
        if console.machine.progress.has_ended || holds(console, self.conditions.ends_when) {
            console.machine.progress.has_ended = true;
        } else {
            self.conditions.rule_out_end(console.machine);
        }
        let Machine { core, progress, .. } = &mut *console.machine;
        if core.plan_left().frames != 1 {
            return;
        }
        if let Some(&next) = progress.presses.of(self.presses).first() {
            progress.presses =
                Span { first: progress.presses.first + 1, len: progress.presses.len - 1 };
            return core.follow_with(next);
        }
        let can_go_on = !progress.has_ended && core.status.cpu.mode != Mode::Locked;
        let must_wait = can_go_on && holds(console, self.conditions.wait_while);
        let Machine { core, progress, .. } = &mut *console.machine;
        progress.has_timed_out = must_wait && progress.waited >= self.conditions.max_wait_frames;
        progress.is_waiting = must_wait && !progress.has_timed_out;
        if progress.is_waiting && progress.waited < progress.pauses_at {
            core.follow_with(self.conditions.waiting_frame(progress.waited, core.plan_left()));
            progress.waited += 1;
        }
    }

    /// Returns whether a frame has ended whose picture is to be pooled with the one before.
    #[inline(always)]
    fn pools(&self, machine: &Machine<impl Model>, now: Time) -> bool {
        self.earlier_picture.is_some()
            && machine.core.cursor.is_active
            && machine.frame_is_over(now)
    }
}

/// At [`Machine::next_pause`], goes on to the next frame. Returns false instead if the executor
/// must call [`draw_at_pause`].
#[inline(always)]
pub(crate) fn pass_pause(
    console: &mut Console<impl Model>,
    course: Option<&Course>,
    now: Time,
) -> bool {
    if console.machine.cheats[0] != [0; 4] && console.machine.frame_is_over(now) {
        console.catch_up(now);
        console.reborrow().apply_cheats();
    }
    if let Some(course) = course
        && console.machine.frame_is_over(now)
        && course.has_work(console.machine)
    {
        console.catch_up(now);
        course.decide(&mut console.reborrow(), now);
        if course.pools(console.machine, now) {
            return false;
        }
    }
    console.machine.pass_pause(now)
}

/// Draws the lines that have ended, and returns whether the call of the executor goes on.
#[inline(always)]
pub(crate) fn draw_at_pause<M: Model>(
    console: &mut Console<M>,
    mut picture: Option<&mut M::Picture>,
    course: Option<&Course>,
    now: Time,
) -> bool {
    let goes_on = !now.reached(console.machine.next_pause());
    console.draw(picture.as_deref_mut(), now);
    let Some(course) = course.filter(|course| course.pools(console.machine, now)) else {
        return goes_on;
    };
    let earlier = course.earlier_picture.as_ref().and_then(|cell| cell.try_borrow_mut().ok());
    if let (Some(picture), Some(mut earlier)) = (picture, earlier)
        && let Ok(earlier) = bytemuck::try_from_bytes_mut(&mut earlier)
    {
        M::pool(picture, earlier);
    }
    console.machine.pass_pause(now)
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Begins a step that has several presses of buttons, which `presses` names in `all`. If the
    /// step comes to wait, it ends after `pauses_at` frames of that even if the wait is not over.
    #[inline(always)]
    pub fn begin_presses(&mut self, presses: Span, all: &[Plan], pauses_at: u32) {
        self.begin(presses.of(all).first().copied().unwrap_or_default());
        let presses = Span { first: presses.first + 1, len: presses.len.saturating_sub(1) };
        self.progress = Progress { presses, pauses_at, ..self.progress };
    }
}
