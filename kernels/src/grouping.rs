//! A counting sort of envs by [`group`], which puts envs that will behave alike in one warp.
//!
//! The three kernels run in the order given here. The order within a group varies from run to run,
//! and changes no result.

use core::sync::atomic::{AtomicU32, Ordering};

use swarmboy_machine::fast::{GROUPS, group, grouping_pays};

use crate::thread::global_thread;

/// Notes the group of each env and counts the envs of each group, one env in each thread.
///
/// # Safety
///
/// `efforts`, `buttons` and `groups` must hold `envs`, and `counts` must hold [`GROUPS`] zeros.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn count_groups(
    efforts: *const u32,
    buttons: *const u8,
    groups: *mut u16,
    counts: *const AtomicU32,
    envs: u32,
) {
    let env = global_thread() as usize;
    if env < envs as usize {
        // SAFETY: the caller vouches for the sizes, and a group is below `GROUPS`.
        unsafe {
            // The buttons are the user's, and may change before the sort is done.
            let group = group(*efforts.add(env), *buttons.add(env));
            *groups.add(env) = group as u16;
            (*counts.add(group)).fetch_add(1, Ordering::Relaxed);
        }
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
/// `groups` and `starts` must come from the two kernels above, and `order` must hold `envs`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn list_groups(
    groups: *const u16,
    starts: *const AtomicU32,
    order: *mut u32,
    envs: u32,
) {
    let env = global_thread();
    if env < envs {
        // SAFETY: the caller vouches for the sizes, and each thread gets a place of its own.
        unsafe {
            let pays = (*starts.add(GROUPS)).load(Ordering::Relaxed) != 0;
            let start = &*starts.add((*groups.add(env as usize)).into());
            let place = if pays { start.fetch_add(1, Ordering::Relaxed) } else { env };
            *order.add(place as usize) = env;
        }
    }
}
