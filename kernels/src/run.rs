//! Running envs.

use core::slice;

use swarmboy_machine::kernel_args::Run;
use swarmboy_machine::{Screen, fast};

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
    let lane = global_thread() % 32;
    let place = global_thread() / 32 * args.lanes + lane;
    if lane >= args.lanes || place >= args.count {
        return;
    }
    // SAFETY: `order` has `count` different envs, so no other thread has this one, and every array of
    // envs has an element for it. `ops` has a word for each byte of the ROM.
    unsafe {
        let env = *global.at(args.order, place as usize) as usize;
        let console = global.console(args.envs, env);
        if !args.buttons.is_none() {
            let frames = global.selected(args.frames, env).unwrap_or(0);
            console.machine.begin(args.plan.for_env(*global.at(args.buttons, env), frames));
        }
        if console.machine.frames_left() == 0 {
            return;
        }
        let screen = (!args.pictures.is_none()).then(|| Screen {
            picture: &mut *global.at(args.pictures, env),
            log: &mut *global.at(args.logs, env),
        });
        let ops =
            slice::from_raw_parts(global.at(args.ops, 0), args.envs.cartridge.rom_bytes as usize);
        let watchpoints = global.watchpoints(args.watchlist, env);
        *global.at(args.efforts, env) = fast::run_predecoded::<Warp>(
            console,
            screen,
            ops,
            args.limit,
            &watchpoints,
            args.max_wait,
        );
    }
}
