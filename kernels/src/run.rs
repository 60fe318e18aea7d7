//! Running envs.

use core::cell::{Cell, RefCell};
use core::slice;

use swarmboy_machine::kernel_args::{GameDescriptor, Run, RunCourse, RunGeneral, Speakers};
use swarmboy_machine::program::Notes;
use swarmboy_machine::{Course, Screen, Speaker, Watchpoints, fast};

use crate::args::Global;
use crate::thread::global_thread;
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
    let (run, list) = (&args.course.run, &args.watchlist);
    // SAFETY: by this kernel's contract the arrays cover each listed env, and no other thread has it.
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
            let game = global.game(run.envs, env);
            run_env(global, run, env, game, &watchpoints, Some(&course), speaker.as_ref());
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
        .then(|| unsafe { *global.at(args.order, place as usize) } as usize)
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
    // this thread's. A game has the whole table of control words of its ROM.
    unsafe {
        let console = global.console(args.envs, env, game).with_speaker(speaker);
        if !args.buttons.is_none() {
            let (buttons, mut plan) = (*global.at(args.buttons, env), args.plan);
            if !args.holds.is_none() {
                plan = plan.holding(buttons, (*global.at(args.holds, env)).max(0) as u32);
            }
            console
                .machine
                .begin(plan.for_env(buttons, global.selected(args.frames, env).unwrap_or(0)));
        }
        if console.machine.frames_left() == 0 {
            return;
        }
        let screen = (!args.pictures.is_none()).then(|| Screen {
            picture: &mut *global.picture(args.pictures, env),
            log: &mut *global.at(args.logs, env),
        });
        let len = fast::Words::len(game.rom_bytes as usize);
        let words = fast::Words::new(slice::from_raw_parts(global.at(game.words, 0), len));
        let mut effort = 0;
        let note = |work: fast::Work| effort += work.effort();
        let (max_wait, near_event) = (args.max_wait.into(), args.near_event.into());
        let lane = fast::Lane { words, max_wait, near_event, note };
        lane.run::<Warp, _>(console, screen, args.limit, watchpoints, course);
        *global.at(args.efforts, env) = effort;
    }
}
