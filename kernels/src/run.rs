//! Running envs.

use core::cell::{Cell, RefCell};
use core::slice;

use swarmboy_machine::fast::Target;
use swarmboy_machine::kernel_args::{
    GameDescriptor, Run, RunCourse, RunGeneral, RunLinked, Speakers,
};
use swarmboy_machine::program::Notes;
use swarmboy_machine::{Course, Limit, Screen, Speaker, Watchpoints, fast, link};

use crate::Model;
use crate::args::Global;
use crate::thread::{global_thread, synchronize_warp};
use crate::warp::Warp;

/// Begins a plan in each listed env, or goes on with the one that it has.
///
/// # Safety
///
/// The launch and the arrays must be as [`Run`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run(global: Global, args: Run) {
    // SAFETY: by this kernel's contract the arrays cover each listed env, which runs `args.game`.
    unsafe {
        if let Some(env) = own_env(global, &args) {
            run_env(global, &args, env, args.game, &Watchpoints::default(), None, None);
        }
    }
}

/// Like [`run`], but follows a course.
///
/// # Safety
///
/// The launch and the arrays must be as [`RunCourse`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run_course(global: Global, args: RunCourse) {
    // SAFETY: by this kernel's contract the arrays cover each listed env, which runs the first game.
    unsafe {
        if let Some(env) = own_env(global, &args.run) {
            let course = course(global, &args, env, &[]);
            run_env(
                global,
                &args.run,
                env,
                args.run.game,
                &Watchpoints::default(),
                Some(&course),
                None,
            );
        }
    }
}

/// Like [`run_course`], but takes any game and any watchpoint, and makes sound.
///
/// # Safety
///
/// The launch and the arrays must be as [`RunGeneral`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run_general(global: Global, args: RunGeneral) {
    // SAFETY: by this kernel's contract the arrays cover each listed env, and no other thread has it.
    unsafe {
        with_everything(
            global,
            &args,
            #[inline(always)]
            |env, game, watchpoints, course, speaker| {
                run_env(global, &args.course.run, env, game, watchpoints, Some(course), speaker)
            },
        )
    }
}

/// Like [`run_general`], but for pairs of envs with a link cable between them.
///
/// # Safety
///
/// The launch and the arrays must be as [`RunLinked`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run_linked(global: Global, args: RunLinked) {
    let run = &args.0.course.run;
    let machine = |env| global.machine(run.envs.machines, env);
    // SAFETY: by this kernel's contract the arrays cover each listed env, and the two envs of a pair are
    // in one warp. A lane borrows its own machine only between the second barrier and the next first, and
    // the even lane borrows both only between the first and the second.
    unsafe {
        with_everything(
            global,
            &args.0,
            #[inline(always)]
            |env, game, watchpoints, course, speaker| {
                let console = || global.console(run.envs, env, game).with_speaker(speaker);
                begin_plan(global, run, env);
                // Every lane goes round these loops together, so that all come to the same barriers and votes.
                for _ in 0..run.limit.frame_count() {
                    let is_done = (*machine(env)).frames_left() == 0;
                    // A lane also ends with its partner, so that it can never wait for one that has gone.
                    if Warp::of_partner(is_done) | is_done {
                        break;
                    }
                    link::begin_frame(&mut *machine(env));
                    // Pairs that begin each frame together mostly run the same code.
                    let mut has_ended = false;
                    while Warp::count(!has_ended) > 0 {
                        synchronize_warp();
                        has_ended = has_ended
                            || env % 2 == 0
                                && link::exchange([&mut *machine(env), &mut *machine(env + 1)]);
                        synchronize_warp();
                        has_ended |= Warp::of_partner(has_ended);
                        let limit = match has_ended {
                            true => None,
                            false => link::begin_turn(console(), screen(global, run, env)),
                        };
                        if Warp::count(limit.is_some()) > 0 {
                            // A lane that has no turn runs for no time, and only keeps in step with the others.
                            let (lane, limit) =
                                (lane(global, run, game, |_| {}), limit.unwrap_or(Limit::turn(0)));
                            lane.run::<Warp, _>(
                                console(),
                                screen(global, run, env),
                                limit,
                                watchpoints,
                                Some(course),
                            );
                        }
                    }
                    link::end_frame(&mut console(), Some(course));
                }
            },
        )
    }
}

/// Calls `act` with this thread's env, if it has one, and with its game, watchpoints, course and speaker.
/// `act` must be inlined, or the executor would lose what [`Global`] knows of its addresses.
///
/// # Safety
///
/// The arrays must cover each listed env, and no other thread may use this one's rows of them.
#[inline(always)]
unsafe fn with_everything(
    global: Global,
    args: &RunGeneral,
    act: impl for<'a> FnOnce(
        usize,
        GameDescriptor,
        &Watchpoints<'a>,
        &Course<'a>,
        Option<&'a Speaker<'a>>,
    ),
) {
    let (run, list) = (&args.course.run, &args.watchlist);
    // SAFETY: by this function's contract, the env's rows exist and are this thread's.
    unsafe {
        if let Some(env) = own_env(global, run) {
            let course = course(global, &args.course, env, global.cells(list.hits, env));
            let watchpoints = Watchpoints {
                table: global.row(list.table, 0),
                marks: global.row(list.marks, 0),
                points: global.row(list.points, 0),
                captured: global.row(list.captured, 0),
                assignments: global.row(list.assignments, 0),
                code: global.row(list.code, 0),
                notes: course.notes,
                captures: global.cells(list.captures, env),
            };
            let Speakers { rows, row_of_env } = args.speakers;
            let row = if row_of_env.is_none() { -1 } else { *global.at(row_of_env, env) };
            let speaker =
                usize::try_from(row).ok().and_then(|row| Speaker::new(global.cells(rows, row)));
            act(env, global.game(run.envs, env), &watchpoints, &course, speaker.as_ref());
        }
    }
}

/// Returns the number of the env that this thread runs, if it has one.
///
/// # Safety
///
/// `args.order` must have `args.count` elements.
#[inline(always)]
unsafe fn own_env(global: Global, args: &Run) -> Option<usize> {
    let lane = global_thread() % 32;
    let place = global_thread() / 32 * args.lanes + lane;
    // SAFETY: the place is below `count`.
    (lane < args.lanes && place < args.count)
        .then(|| unsafe { *global.at(args.order, place as usize) })
        .filter(|&env| env != fast::NO_ENV)
        .map(|env| env as usize)
}

/// # Safety
///
/// The arrays must cover `env`, and no other thread may use it.
#[inline(always)]
unsafe fn course<'a>(
    global: Global,
    args: &RunCourse,
    env: usize,
    hits: &'a [Cell<u32>],
) -> Course<'a> {
    // SAFETY: by this function's contract, the env's rows exist and are this thread's.
    unsafe {
        let game = (*global.machine(args.run.envs.machines, env)).game as usize;
        let pools = !args.earlier_pictures.is_none();
        Course {
            conditions: global.row(args.conditions, 0).get(game).copied().unwrap_or_default(),
            code: global.row(args.code, 0),
            presses: global.row(args.presses, 0),
            notes: Notes { annex: global.cells(args.run.envs.annexes, env), hits },
            earlier_picture: pools.then(|| {
                let picture = slice::from_mut(&mut *global.picture(args.earlier_pictures, env));
                RefCell::new(bytemuck::must_cast_slice_mut(picture))
            }),
        }
    }
}

/// # Safety
///
/// The arrays must cover `env`, which runs `game`, and no other thread may use it.
#[inline(always)]
unsafe fn run_env<'a>(
    global: Global,
    args: &Run,
    env: usize,
    game: GameDescriptor,
    watchpoints: &Watchpoints<'a>,
    course: Option<&Course<'a>>,
    speaker: Option<&'a Speaker<'a>>,
) {
    // SAFETY: by this function's contract, every array of envs has an element for this one, which is
    // this thread's.
    unsafe {
        begin_plan(global, args, env);
        let console = global.console(args.envs, env, game).with_speaker(speaker);
        if console.machine.frames_left() == 0 {
            return;
        }
        let (screen, mut effort) = (screen(global, args, env), 0);
        let lane = lane(global, args, game, |work| effort += work.effort());
        lane.run::<Warp, _>(console, screen, args.limit, watchpoints, course);
        *global.at(args.efforts, env) = effort;
    }
}

/// Gives an env its plan, if the launch has buttons.
///
/// # Safety
///
/// The arrays must cover `env`, and no other thread may use it.
#[inline(always)]
unsafe fn begin_plan(global: Global, args: &Run, env: usize) {
    // SAFETY: by this function's contract, every array of envs has an element for this one.
    unsafe {
        if !args.buttons.is_none() {
            let (buttons, mut plan) = (*global.at(args.buttons, env), args.plan);
            if !args.holds.is_none() {
                plan = plan.holding(buttons, (*global.at(args.holds, env)).max(0) as u32);
            }
            let frames = global.selected(args.frames, env).unwrap_or(0);
            (*global.machine(args.envs.machines, env)).begin(plan.for_env(buttons, frames));
        }
    }
}

/// # Safety
///
/// The arrays must cover `env`, and no other thread may use its picture or its log.
#[inline(always)]
unsafe fn screen<'a>(global: Global, args: &Run, env: usize) -> Option<Screen<'a, Model>> {
    // SAFETY: by this function's contract, the picture and the log exist if there are pictures.
    (!args.pictures.is_none()).then(|| unsafe {
        Screen {
            picture: &mut *global.picture(args.pictures, env),
            log: &mut *global.at(args.logs, env),
        }
    })
}

/// # Safety
///
/// The game's array must have the whole table of control words of its ROM.
#[inline(always)]
unsafe fn lane<'a, Note: FnMut(fast::Work)>(
    global: Global,
    args: &Run,
    game: GameDescriptor,
    note: Note,
) -> fast::Lane<'a, Note> {
    let len = fast::Words::len(game.rom_bytes as usize);
    // SAFETY: by this function's contract the table is there, and nothing writes to it.
    let words = fast::Words::new(unsafe { slice::from_raw_parts(global.at(game.words, 0), len) });
    fast::Lane { words, max_wait: args.max_wait.into(), near_event: args.near_event.into(), note }
}
