//! Moving whole states, and beginning episodes.

use swarmboy_machine::kernel_args::{BeginEpisodes, CopyRows, Pairing, PickStarts};
use swarmboy_machine::{Episode, Span};

use crate::args::Global;
use crate::thread::{block, global_thread, share_of};

/// Copies to each selected row.
///
/// # Safety
///
/// The launch and the arrays must be as [`CopyRows`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn copy_rows(global: Global, args: CopyRows) {
    let (CopyRows { from, to, .. }, row) = (args, block() as usize);
    // SAFETY: `to` and the selection have a row for each block, `from` has every row that is taken,
    // the two do not overlap, and each thread copies its own chunks.
    unsafe {
        if let Some(number) = global.selected(args.selection, row) {
            let source_row = if args.from_same_row != 0 { row } else { number as usize };
            let source = global.at(from.first, source_row * from.stride as usize);
            let destination = global.at(to.first, row * to.stride as usize);
            for index in share_of(args.chunks as usize) {
                *destination.add(index) = *source.add(index);
            }
        }
    }
}

/// Notes which start state each selected env takes next.
///
/// # Safety
///
/// The launch and the arrays must be as [`PickStarts`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn pick_starts(global: Global, args: PickStarts) {
    let env = global_thread() as usize;
    if env < args.count as usize {
        // SAFETY: each array has `count` elements, and each thread has its own env.
        unsafe {
            let choices = match args.choices {
                0 => global.game(args.envs, env).starts,
                len => Span { first: 0, len },
            };
            let seeded = if args.selection.pairing == Pairing::None { env } else { env & !1 };
            let episode = Episode::of(*global.at(args.seeds, seeded));
            let pick = (choices.first + episode.start(choices.len)) as i32;
            *global.at(args.picks, env) = global.selected(args.selection, env).map_or(-1, |_| pick);
        }
    }
}

/// Varies DIV and RAM in each selected env, and moves the env's seed on.
///
/// # Safety
///
/// The launch and the arrays must be as [`BeginEpisodes`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn begin_episodes(global: Global, args: BeginEpisodes) {
    let env = global_thread() as usize;
    // SAFETY: each array has `count` elements, each thread has its own env, and a selected env's
    // machine is valid.
    unsafe {
        if env < args.count as usize && global.selected(args.selection, env).is_some() {
            let episode = Episode::of(*global.at(args.seeds, env));
            (*global.machine(args.machines, env)).vary(
                episode,
                args.varies_div != 0,
                args.varies_ram != 0,
            );
            *global.at(args.seeds, env) = episode.next_seed();
        }
    }
}
