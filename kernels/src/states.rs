//! Moving whole states, and beginning episodes.

use swarmboy_machine::{Episode, Machine};

use crate::args::Selection;
use crate::thread::{block, global_thread, share_of};

/// What a thread copies at a time.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Piece([u32; 4]);

/// Rows that lie `stride` pieces apart.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rows {
    first: *mut Piece,
    stride: usize,
}

/// Copies `pieces` to each selected row of `to`, one row in each block. They come from the row of
/// `from` with the selection's number or, if `straight`, from the same row.
///
/// # Safety
///
/// `to` and `selection` must have a row for each block, and `from` each row that is taken. The two
/// must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn copy_rows(
    from: Rows,
    to: Rows,
    pieces: u32,
    selection: Selection,
    straight: u32,
) {
    // SAFETY: the caller vouches for both sides, and each thread has its own indices.
    unsafe {
        if let Some(number) = selection.get(block()) {
            let source =
                from.first.add(if straight != 0 { block() } else { number } as usize * from.stride);
            let destination = to.first.add(block() as usize * to.stride);
            share_of(pieces as usize)
                .for_each(|index| *destination.add(index) = *source.add(index));
        }
    }
}

/// Writes which of `starts` start states each selected env takes next, and -1 for the others.
///
/// # Safety
///
/// `seeds`, `picks` and `selection` must hold `count`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn pick_starts(
    seeds: *const u64,
    picks: *mut i32,
    selection: Selection,
    starts: u32,
    count: u32,
) {
    let env = global_thread();
    if env < count {
        // SAFETY: the caller vouches for the sizes, and each thread has its own env.
        unsafe {
            let pick = Episode::of(*seeds.add(env as usize)).start(starts) as i32;
            *picks.add(env as usize) = selection.get(env).map_or(-1, |_| pick);
        }
    }
}

/// Follows the copying of the starts: sets DIV if it `varies_div`, and moves the seeds on.
///
/// # Safety
///
/// `machines`, `seeds` and `selection` must hold `count`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn begin_episodes(
    machines: *mut Machine,
    seeds: *mut u64,
    selection: Selection,
    varies_div: u32,
    count: u32,
) {
    let env = global_thread();
    // SAFETY: the caller vouches for the sizes, and each thread has its own env.
    unsafe {
        if env < count && selection.get(env).is_some() {
            let episode = Episode::of(*seeds.add(env as usize));
            if varies_div != 0 {
                (*machines.add(env as usize)).set_div(episode.div());
            }
            *seeds.add(env as usize) = episode.next_seed();
        }
    }
}
