//! What is made of the envs for a learner. Each kernel takes a block for each env.

use swarmboy_machine::{Machine, TileGrid, View};

use crate::args::Selection;
use crate::thread::{block, share_of};

/// Makes the selected envs' observations from their pictures.
///
/// # Safety
///
/// `machines`, `observations` and `selection` must have an element for each block.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn observe(
    machines: *const Machine,
    observations: *mut u32,
    selection: Selection,
    view: View,
) {
    let env = block() as usize;
    // SAFETY: the caller vouches for the sizes, and each thread has its own indices.
    unsafe {
        if selection.get(block()).is_some() {
            for index in share_of(view.quads()) {
                let quad = view.quad((*machines.add(env)).picture(), index);
                *observations.add(env * view.quads() + index) = u32::from_ne_bytes(quad);
            }
        }
    }
}

/// Makes the selected envs' grids of tiles.
///
/// # Safety
///
/// As for [`observe`].
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn observe_tiles(
    machines: *const Machine,
    observations: *mut u16,
    selection: Selection,
    grid: TileGrid,
) {
    let env = block() as usize;
    // SAFETY: the caller vouches for the sizes, and each thread has its own indices.
    unsafe {
        if selection.get(block()).is_some() {
            for index in share_of(grid.cells()) {
                *observations.add(env * grid.cells() + index) =
                    grid.cell(&*machines.add(env), index);
            }
        }
    }
}
