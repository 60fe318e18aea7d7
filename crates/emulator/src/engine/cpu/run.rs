//! Carrying out the plans of one env on the host, or of the two of a linked pair.

use swarmboy_machine::{Course, Either, Limit, Watchpoints, fast, link, precise};

use crate::engine::{Env, Game};

/// How far an env runs between two checks of whether its step has been interrupted.
const SLICE: Limit = Limit::frames(256);

/// The choice of which emulator runs a swarm's envs on the CPU: the fast one, or the slow, precise
/// one that serves as the reference.
#[derive(Clone, Copy)]
pub enum Executor {
    Fast,
    Precise,
}

/// What a run of one env looks out for.
#[derive(Default)]
pub struct Rules<'a> {
    pub watchpoints: Watchpoints<'a>,
    pub course: Option<Course<'a>>,
    /// For each offset in the ROM, whether a watchpoint diverts it to the precise executor.
    pub diverted: &'a [bool],
}

impl Executor {
    /// Goes on with a machine's plan up to `limit`.
    pub fn run(self, console: Either, limit: Limit, rules: &Rules) {
        let Rules { watchpoints, course, diverted } = rules;
        match self {
            Self::Fast => fast::run(console, limit, watchpoints, course.as_ref(), diverted),
            Self::Precise => precise::run(console, limit, watchpoints, course.as_ref()),
        }
    }

    /// Carries out a machine's whole plan, unless `is_interrupted` says to stop after some frame.
    pub fn finish(
        self,
        mut console: Either,
        rules: &Rules,
        mut is_interrupted: impl FnMut() -> bool,
    ) {
        while console.machine().frames_left() > 0 && !is_interrupted() {
            self.run(console.reborrow(), SLICE, rules);
        }
    }

    /// Like [`Self::finish`], but for the two machines of a pair.
    pub fn finish_pair(
        self,
        mut pair: [Either; 2],
        (own, other): (&Rules, &Rules),
        mut is_interrupted: impl FnMut() -> bool,
    ) {
        while pair.iter_mut().all(|side| side.machine().frames_left() > 0) && !is_interrupted() {
            let courses = (own.course.as_ref(), other.course.as_ref());
            link::run_frame(&mut pair, courses, |side, console, limit| match side {
                0 => self.run(console, limit, own),
                _ => self.run(console, limit, other),
            });
        }
    }

    /// Carries out the plans of one env or of a pair, with no watchpoints.
    pub fn finish_plainly(self, games: &[Game], envs: &mut [&mut Env], draws: bool) {
        let (game, rules) = (|env: &Env| &games[env.machine.game as usize], &Rules::default());
        match envs {
            [first, second] => game(first).with_console(first, draws, |first| {
                game(second).with_console(second, draws, |mut second| {
                    self.finish_pair(
                        [{ first }.reborrow(), second.reborrow()],
                        (rules, rules),
                        || false,
                    )
                })
            }),
            _ => envs.iter_mut().for_each(|env| {
                game(env).with_console(env, draws, |console| self.finish(console, rules, || false))
            }),
        }
    }
}
