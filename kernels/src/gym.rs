//! The phases of a learning environment's step.

use swarmboy_gym_core::kernel_args::{ObservePhase, RunPhase};
use swarmboy_gym_core::{Given, Phase, Row, Rules, Sight, observe, run_phase};
use swarmboy_machine::program::Notes;
use swarmboy_machine::{EnvView, Picture};

use crate::args::Global;
use crate::thread::{block, global_thread, share_of, synchronize_warp};

/// Carries out a phase for each env.
///
/// # Safety
///
/// The launch and the arrays must be as [`RunPhase`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn phase(global: Global, args: RunPhase) {
    let (env, batch) = (global_thread() as usize, args.batch);
    if env >= args.count as usize {
        return;
    }
    // SAFETY: each array that is there covers `count` envs, and each thread has its own env.
    unsafe {
        let mut view = EnvView {
            index: env as u32,
            console: global.console(batch.envs, env, global.game(batch.envs, env)),
            notes: Notes {
                annex: global.cells(batch.envs.annexes, env),
                hits: global.cells(batch.hits, env),
            },
            captures: global.cells(batch.captures, env),
        };
        let given_to = |env| Given {
            action: if args.actions.is_none() { 0 } else { *global.at(args.actions, env) },
            reward: if args.rewards.is_none() { 0.0 } else { *global.at(args.rewards, env) },
            terminated: !args.terminated.is_none() && *global.at(args.terminated, env) != 0,
            truncated: !args.truncated.is_none() && *global.at(args.truncated, env) != 0,
            resets_at_once: args.resets_at_once,
            counts_stay: args.counts_stay,
            revives: args.revives,
        };
        let (rules, row) = borrow(global, &args, env);
        let mut given = given_to(env);
        if args.shape.is_linked != 0 && args.phase == Phase::Commit {
            given = given.ending_with(given_to(env ^ 1), Row { env: env ^ 1, ..row });
            // The partner is in this warp, and has read this env's results before they change.
            synchronize_warp();
        }
        run_phase(args.phase, &rules, &mut view, row, given);
    }
}

/// Renews the larger results of each env after a phase.
///
/// # Safety
///
/// The launch and the arrays must be as [`ObservePhase`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn observe_phase(global: Global, args: ObservePhase) {
    let (env, batch) = (block() as usize, args.0.batch);
    // SAFETY: each array that is there covers every block, no thread changes a machine, and each
    // thread writes its own indices of the results, the annex and the stack.
    unsafe {
        let (machine, cartridge) = global.env(batch.envs, env);
        let sight = Sight {
            machine,
            peek: |place| machine.peek(&cartridge, place),
            annex: global.cells(batch.envs.annexes, env),
            scrolling: (!batch.pictures.is_none())
                .then(|| (*global.picture(batch.pictures, env)).scrolling()),
            observation: global.row(batch.observations, env),
        };
        let (rules, row) = borrow(global, &args.0, env);
        observe(&rules, sight, row, global.cells(args.0.stacks, env), share_of);
    }
}

/// # Safety
///
/// The tables and the results must be there, and no other thread may use the elements of the results
/// that this one does.
#[inline(always)]
unsafe fn borrow<'a>(global: Global, args: &'a RunPhase, env: usize) -> (Rules<'a>, Row<'a>) {
    let tables = &args.tables;
    // SAFETY: by this function's contract the arrays exist, and nothing writes to the tables.
    unsafe {
        let rules = Rules {
            shape: &args.shape,
            games: global.row(tables.games, 0),
            spans: global.row(tables.spans, 0),
            tracked: global.row(tables.tracked, 0),
            variables: global.row(tables.variables, 0),
            hooks: global.row(tables.hooks, 0),
            code: global.row(tables.code, 0),
            presses: global.row(tables.presses, 0),
            ram: global.row(tables.ram, 0),
        };
        (rules, Row { results: global.cells(args.results, 0), layout: &args.layout, env })
    }
}
