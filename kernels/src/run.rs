//! Running envs.

use core::slice;

use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::{Board, Machine, Plan};

use crate::args::{Envs, Selection, Watchlist};
use crate::thread::global_thread;
use crate::warp::Warp;

/// Runs `plan` on the `count` envs that `order` lists, `lanes` of them to a warp, and notes the
/// effort of each.
///
/// The plan begins `start` frames into a step, which `draws` or not. `frames` says which envs take
/// that step, and may give each a length of its own.
///
/// # Safety
///
/// `order` must list no env twice, every array of envs must have an element for each that it lists,
/// and `ops` a word for each byte of ROM.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    ops: *const Op,
    buttons: *const u8,
    efforts: *mut u32,
    watchlist: Watchlist,
    frames: Selection,
    plan: Plan,
    start: u32,
    draws: u32,
    order: *const u32,
    count: u32,
    lanes: u32,
    patience: u32,
) {
    // Only a pointer that is an argument of its own is known to be global, which is faster.
    let envs = Envs { machines, rams, roms, board };
    let lane = global_thread() % 32;
    let place = global_thread() / 32 * lanes + lane;
    if lane >= lanes || place >= count {
        return;
    }
    // SAFETY: the caller vouches for the sizes, and no other thread has this env.
    unsafe {
        let env = *order.add(place as usize);
        let plan = match frames.get(env) {
            Some(_) if frames.numbers.is_null() => plan,
            Some(own) if own > start => plan.with_frames_left(own - start, draws != 0),
            _ => return,
        };
        let ops = slice::from_raw_parts(ops, envs.board.rom_bytes as usize);
        let (buttons, watchpoints) = (*buttons.add(env as usize), watchlist.of(env));
        *efforts.add(env as usize) = fast::run_predecoded::<Warp>(
            envs.console(env),
            ops,
            buttons,
            plan,
            &watchpoints,
            patience,
        );
    }
}
