//! Where a thread is in its launch.

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _grid_dim_x, _thread_idx_x};

/// Returns the thread's number among all those of the launch.
#[inline(always)]
pub fn global_thread() -> u32 {
    block() * block_size() + thread()
}

/// Returns this thread's part of `0..len`, which the threads of its block share.
#[inline(always)]
pub fn share_of(len: usize) -> impl Iterator<Item = usize> {
    let indices = core::iter::successors(Some(thread()), |index| Some(index + block_size()));
    indices.map(|index| index as usize).take_while(move |&index| index < len)
}

/// Returns this thread's part of `0..len`, which all the threads of the launch share.
#[inline(always)]
pub fn share_of_launch(len: u32) -> impl Iterator<Item = u32> {
    // SAFETY: the intrinsic only reads a special register, which every kernel has.
    let threads = unsafe { _grid_dim_x() } as u32 * block_size();
    core::iter::successors(Some(global_thread()), move |index| Some(index + threads))
        .take_while(move |&index| index < len)
}

#[inline(always)]
pub fn block() -> u32 {
    // SAFETY: the intrinsic only reads a special register, which every kernel has.
    unsafe { _block_idx_x() as u32 }
}

#[inline(always)]
fn block_size() -> u32 {
    // SAFETY: the intrinsic only reads a special register, which every kernel has.
    unsafe { _block_dim_x() as u32 }
}

#[inline(always)]
fn thread() -> u32 {
    // SAFETY: the intrinsic only reads a special register, which every kernel has.
    unsafe { _thread_idx_x() as u32 }
}

/// Waits for all the lanes of the warp, and makes what each has written visible to the others.
#[inline(always)]
pub fn synchronize_warp() {
    // SAFETY: the barrier changes nothing, and every lane that has not exited comes to it.
    unsafe { core::arch::asm!("bar.warp.sync -1;", options(nostack)) };
}
