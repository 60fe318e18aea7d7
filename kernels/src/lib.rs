//! The emulator's GPU entry points: thin wrappers that turn pointers into the borrows that
//! `swarmboy-machine` works on.
//!
//! `machines` and `rams` point to one element for each env, the latter of `board.ram_bytes`.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]

mod warp;

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};
use core::slice;

use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::{Board, Cartridge, Console, Machine, Plan, Status, View};

use self::warp::Warp;

/// What a thread copies at a time.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Piece([u32; 4]);

/// Runs `plan` on the first `envs` envs, `lanes` of them to a warp.
///
/// # Safety
///
/// Each pointer must hold what `board` and `envs` say, and `ops` a word for each byte of ROM.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    ops: *const Op,
    buttons: *const u8,
    plan: Plan,
    envs: u32,
    lanes: u32,
    patience: u32,
) {
    let thread = block() * block_size() + thread();
    let env = thread / 32 * lanes + thread % 32;
    if thread % 32 < lanes && env < envs {
        // SAFETY: the caller vouches for the sizes, and no other thread has this env.
        let (console, ops, buttons) = unsafe {
            let ops = slice::from_raw_parts(ops, board.rom_bytes as usize);
            (console(machines, rams, roms, board, env), ops, *buttons.add(env as usize))
        };
        fast::run_predecoded::<Warp>(console, ops, buttons, plan, patience);
    }
}

/// Makes one env's observation in each block.
///
/// # Safety
///
/// `machines` and `observations` must have an element for each block.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn observe(
    machines: *const Machine,
    observations: *mut u32,
    view: View,
) {
    // SAFETY: the caller vouches for the sizes, and each block has its own env.
    unsafe { write_observation(&*machines.add(block() as usize), observations, view) }
}

/// Copies the start state, with its observation, over each block's env if its byte of `mask` is
/// set.
///
/// # Safety
///
/// `machines`, `rams`, `observations` and `mask` must have an element for each block, and `start`
/// and `start_ram` one each. `ram_bytes` must be a multiple of 16.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn reset(
    machines: *mut Machine,
    rams: *mut u8,
    observations: *mut u32,
    start: *const Machine,
    start_ram: *const u8,
    mask: *const u8,
    ram_bytes: u32,
    view: View,
) {
    let (env, ram_bytes) = (block() as usize, ram_bytes as usize);
    // SAFETY: the caller vouches for the sizes, and each block has its own env.
    unsafe {
        if *mask.add(env) != 0 {
            copy(start.cast(), machines.add(env).cast(), size_of::<Machine>());
            copy(start_ram.cast(), rams.add(env * ram_bytes).cast(), ram_bytes);
            write_observation(&*start, observations, view);
        }
    }
}

/// Collects the statuses of the first `envs` envs, one in each thread.
///
/// # Safety
///
/// `machines` and `statuses` must hold `envs`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn statuses(
    machines: *const Machine,
    statuses: *mut Status,
    envs: u32,
) {
    let env = (block() * block_size() + thread()) as usize;
    if env < envs as usize {
        // SAFETY: the caller vouches for the sizes, and each thread has its own env.
        unsafe { *statuses.add(env) = (*machines.add(env)).status };
    }
}

/// Reads `len` bytes of the first env's memory from `address`. It takes one thread.
///
/// # Safety
///
/// As for [`run`], and `bytes` must hold `len`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn peek(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    address: u32,
    bytes: *mut u8,
    len: u32,
) {
    // SAFETY: the caller vouches for the sizes, and there is no other thread.
    let (mut console, bytes) = unsafe {
        (console(machines, rams, roms, board, 0), slice::from_raw_parts_mut(bytes, len as usize))
    };
    console.peek(address as u16, bytes);
}

/// Writes `len` bytes of the first env's memory from `address`. It takes one thread.
///
/// # Safety
///
/// As for [`peek`].
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn poke(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    address: u32,
    bytes: *const u8,
    len: u32,
) {
    // SAFETY: the caller vouches for the sizes, and there is no other thread.
    let (mut console, bytes) = unsafe {
        (console(machines, rams, roms, board, 0), slice::from_raw_parts(bytes, len as usize))
    };
    console.poke(address as u16, bytes);
}

/// Borrows an env. `roms` holds the ROM, then the boot ROM.
#[inline(always)]
unsafe fn console<'a>(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    env: u32,
) -> Console<'a> {
    let (env, rom_bytes, ram_bytes) =
        (env as usize, board.rom_bytes as usize, board.ram_bytes as usize);
    // SAFETY: the caller vouches for the sizes, and that nobody else uses this env.
    unsafe {
        let cartridge = Cartridge {
            chip: board.chip,
            rom: slice::from_raw_parts(roms, rom_bytes),
            ram: slice::from_raw_parts_mut(rams.add(env * ram_bytes), ram_bytes),
            boot_rom: slice::from_raw_parts(roms.add(rom_bytes), board.boot_rom_bytes as usize),
        };
        Console { machine: &mut *machines.add(env), cartridge }
    }
}

/// Writes the block's element of `observations`, with all its threads.
#[inline(always)]
unsafe fn write_observation(machine: &Machine, observations: *mut u32, view: View) {
    let first = block() as usize * view.quads();
    for index in share_of(view.quads()) {
        // SAFETY: the caller vouches for the element, and each thread has its own indices.
        unsafe {
            *observations.add(first + index) =
                u32::from_ne_bytes(view.quad(machine.picture(), index))
        };
    }
}

/// Copies with all the block's threads.
#[inline(always)]
unsafe fn copy(from: *const Piece, to: *mut Piece, bytes: usize) {
    for index in share_of(bytes / size_of::<Piece>()) {
        // SAFETY: the caller vouches for both sides, and each thread has its own indices.
        unsafe { *to.add(index) = *from.add(index) };
    }
}

/// This thread's part of `0..len`.
#[inline(always)]
fn share_of(len: usize) -> impl Iterator<Item = usize> {
    let indices = core::iter::successors(Some(thread()), |index| Some(index + block_size()));
    indices.map(|index| index as usize).take_while(move |&index| index < len)
}

#[inline(always)]
fn block() -> u32 {
    // SAFETY: it only reads a special register.
    unsafe { _block_idx_x() as u32 }
}

#[inline(always)]
fn block_size() -> u32 {
    // SAFETY: it only reads a special register.
    unsafe { _block_dim_x() as u32 }
}

#[inline(always)]
fn thread() -> u32 {
    // SAFETY: it only reads a special register.
    unsafe { _thread_idx_x() as u32 }
}
