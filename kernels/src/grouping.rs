//! A counting sort of envs by [`group`], which puts envs that will behave alike in one warp.
//!
//! The three kernels run in the order given here. The order within a group varies from run to run,
//! and changes no result.

use core::sync::atomic::{AtomicU32, Ordering};

use swarmboy_machine::fast::{GroupCounts, NO_ENV, group};
use swarmboy_machine::kernel_args::{CountGroups, ListGroups, PlaceGroups};

use crate::args::Global;
use crate::thread::{global_thread, share_of_launch};

/// Empties the order, notes the group of each env, and counts the envs of each group.
///
/// # Safety
///
/// The launch and the arrays must be as [`CountGroups`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn count_groups(global: Global, args: CountGroups) {
    let (sort, place) = (args.0, global_thread() as usize);
    if place < sort.envs as usize + sort.spare as usize {
        // SAFETY: the order has that many places, and each thread writes its own.
        unsafe { *global.at(sort.order, place) = NO_ENV };
    }
    let env = global_thread() as usize;
    if env < sort.envs as usize {
        // SAFETY: each array of envs has this env, the indices are those of counts, and the counts are
        // only touched atomically.
        unsafe {
            let core = &(*global.machine(sort.machines, env)).core;
            // The buttons are the user's, and may change before the sort is done.
            let buttons = match sort.buttons.is_none() {
                true => core.plan_left().parts().0,
                false => *global.at(sort.buttons, env),
            };
            let group = group(*global.at(sort.efforts, env), core.status.cpu.regs.pc, buttons);
            *global.at(sort.groups, env) = group;
            for index in GroupCounts::indices(group) {
                AtomicU32::from_ptr(global.at(sort.counts, index)).fetch_add(1, Ordering::Relaxed);
            }
        }
    }
}

/// Works out the places of each group.
///
/// # Safety
///
/// The launch and the arrays must be as [`PlaceGroups`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn place_groups(global: Global, args: PlaceGroups) {
    let (sort, group) = (args.0, global_thread() as usize);
    // SAFETY: the array has all the counts, and this kernel writes none of them.
    let counts = unsafe { &*global.at(sort.counts, 0).cast::<GroupCounts>() };
    if let Some(places) = counts.places(group, sort.resident, sort.spare) {
        // SAFETY: the array has an element for each group, and each thread writes its own.
        unsafe { *global.at(sort.group_places, group) = places };
    }
}

/// Lists the envs in the order in which they are to run.
///
/// # Safety
///
/// The launch and the arrays must be as [`ListGroups`] describes them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn list_groups(global: Global, args: ListGroups) {
    let sort = args.0;
    for env in share_of_launch(sort.envs as u32) {
        // SAFETY: the places come from the counts of these same groups, so each env gets one of
        // its own. `GroupCounts::places` hands out no more than the order has. A group's first place
        // is only touched atomically.
        unsafe {
            let places =
                global.at(sort.group_places, (*global.at(sort.groups, env as usize)).into());
            let first = AtomicU32::from_ptr(&raw mut (*places).first);
            let place = first.fetch_add((*places).each, Ordering::Relaxed);
            *global.at(sort.order, place as usize) = env;
        }
    }
}
