//! Looking into envs, and writing to them.

use swarmboy_machine::{Location, Machine, Place, Status};

use crate::args::{Envs, Selection};
use crate::thread::{block, global_thread, share_of};

/// The bytes to read or write in each env.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Places {
    /// `len` of them, or null for the addresses from `first`.
    list: *const Location,
    first: u32,
    len: u32,
}

impl Places {
    /// # Safety
    ///
    /// `index` must be below `len`.
    #[inline(always)]
    unsafe fn get(self, index: usize) -> Place {
        match self.list.is_null() {
            true => Place::Bus((self.first as usize + index) as u16),
            // SAFETY: the caller vouches for it.
            false => unsafe { *self.list.add(index) }.place(),
        }
    }
}

/// Reads a row of bytes from each env, one env in each block.
///
/// # Safety
///
/// `envs` and `rows` must have an element for each block.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn gather(envs: Envs, places: Places, rows: *mut u8) {
    let len = places.len as usize;
    // SAFETY: the caller vouches for the sizes, and each thread has its own indices.
    unsafe {
        let (machine, cartridge) = envs.look_at(block());
        for index in share_of(len) {
            *rows.add(block() as usize * len + index) = machine.peek(&cartridge, places.get(index));
        }
    }
}

/// Writes a row of bytes, in order, to each selected env, one env in each thread. The rows lie
/// `stride` apart.
///
/// # Safety
///
/// `envs`, `rows` and `selection` must hold `count`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn scatter(
    envs: Envs,
    places: Places,
    rows: *const u8,
    stride: u32,
    selection: Selection,
    count: u32,
) {
    let env = global_thread();
    // SAFETY: the caller vouches for the sizes, and each thread has its own env.
    unsafe {
        if env < count && selection.get(env).is_some() {
            let (mut console, row) = (envs.console(env), rows.add(env as usize * stride as usize));
            (0..places.len as usize)
                .for_each(|index| console.poke(places.get(index), *row.add(index)));
        }
    }
}

/// Collects the statuses of the first `count` envs, one in each thread.
///
/// # Safety
///
/// `machines` and `statuses` must hold `count`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn statuses(
    machines: *const Machine,
    statuses: *mut Status,
    count: u32,
) {
    let env = global_thread() as usize;
    if env < count as usize {
        // SAFETY: the caller vouches for the sizes, and each thread has its own env.
        unsafe { *statuses.add(env) = (*machines.add(env)).status };
    }
}
