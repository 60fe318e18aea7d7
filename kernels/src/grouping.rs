//! A counting sort of envs by [`group`], which puts envs that will behave alike in one warp.
//!
//! The three kernels run in the order given here. The order within a group varies from run to run,
//! and changes no result.

use core::sync::atomic::{AtomicU32, Ordering};

use swarmboy_machine::fast::{GROUPS, group, grouping_pays};

use crate::thread::global_thread;

/// Counts the envs of each group, one env in each thread.
///
/// # Safety
///
/// `efforts` and `buttons` must hold `envs`, and `counts` must hold [`GROUPS`] zeros.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn count_groups(
    efforts: *const u32,
    buttons: *const u8,
    counts: *const AtomicU32,
    envs: u32,
) {
    if global_thread() < envs {
        // SAFETY: the caller vouches for the sizes.
        unsafe { join_group(efforts, buttons, counts) };
    }
}

/// Works out where each group starts, one group in each thread. One more thread decides whether
/// grouping pays.
///
/// # Safety
///
/// `starts` must hold [`GROUPS`], and one more word for the decision.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn place_groups(
    counts: &[u32; GROUPS],
    starts: *mut u32,
    resident_envs: u32,
) {
    let group = global_thread() as usize;
    let word = match group {
        ..GROUPS => counts.iter().take(group).sum(),
        GROUPS => grouping_pays(counts, resident_envs).into(),
        _ => return,
    };
    // SAFETY: the caller vouches for the size, and each thread has its own word.
    unsafe { *starts.add(group) = word };
}

/// Lists the envs group by group if that pays, and otherwise by number. One env in each thread.
///
/// # Safety
///
/// `starts` must come from the two kernels above, given the same envs, and `order` must hold `envs`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn list_groups(
    efforts: *const u32,
    buttons: *const u8,
    starts: *const AtomicU32,
    order: *mut u32,
    envs: u32,
) {
    let env = global_thread();
    if env < envs {
        // SAFETY: the caller vouches for the sizes, and each thread gets a place of its own.
        unsafe {
            let pays = (*starts.add(GROUPS)).load(Ordering::Relaxed) != 0;
            let place = if pays { join_group(efforts, buttons, starts) } else { env };
            *order.add(place as usize) = env;
        }
    }
}

/// Adds one to the counter of this thread's env's group, and returns what it was.
#[inline(always)]
unsafe fn join_group(efforts: *const u32, buttons: *const u8, counters: *const AtomicU32) -> u32 {
    let env = global_thread() as usize;
    // SAFETY: the caller vouches for the sizes, and a group is below `GROUPS`.
    let counter = unsafe { &*counters.add(group(*efforts.add(env), *buttons.add(env))) };
    counter.fetch_add(1, Ordering::Relaxed)
}
