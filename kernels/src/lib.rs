//! The emulator's GPU entry points: thin wrappers that turn pointers into the borrows that
//! `swarmboy-machine` works on.
//!
//! `machines` and `rams` point to one element for each env, the latter of `board.ram_bytes`.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]

mod grouping;
mod thread;
mod warp;

use core::slice;

use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::{Board, Cartridge, Console, Machine, Plan, Status, View};

use self::thread::{block, global_thread, share_of};
use self::warp::Warp;

/// What a thread copies at a time.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Piece([u32; 4]);

/// Runs `plan` on the `envs` envs that `order` lists, `lanes` of them to a warp, and notes the
/// effort of each.
///
/// # Safety
///
/// `order` must list no env twice. `machines`, `rams`, `buttons` and `efforts` must have an element
/// for each that it lists, `roms` what `board` says, and `ops` a word for each byte of ROM.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn run(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    ops: *const Op,
    buttons: *const u8,
    efforts: *mut u32,
    plan: Plan,
    order: *const u32,
    envs: u32,
    lanes: u32,
    patience: u32,
) {
    let lane = global_thread() % 32;
    let place = global_thread() / 32 * lanes + lane;
    if lane < lanes && place < envs {
        // SAFETY: the caller vouches for the sizes, and no other thread has this env.
        unsafe {
            let env = *order.add(place as usize);
            let ops = slice::from_raw_parts(ops, board.rom_bytes as usize);
            let (console, buttons) =
                (console(machines, rams, roms, board, env), *buttons.add(env as usize));
            *efforts.add(env as usize) =
                fast::run_predecoded::<Warp>(console, ops, buttons, plan, patience);
        }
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
    let env = global_thread() as usize;
    if env < envs as usize {
        // SAFETY: the caller vouches for the sizes, and each thread has its own env.
        unsafe { *statuses.add(env) = (*machines.add(env)).status };
    }
}

/// Reads `len` bytes of the first env's memory from `address`, one in each thread.
///
/// # Safety
///
/// `machine`, `ram` and `roms` must hold what `board` says, and `bytes` must hold `len`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn peek(
    machine: *const Machine,
    ram: *const u8,
    roms: *const u8,
    board: Board,
    address: u32,
    bytes: *mut u8,
    len: u32,
) {
    let index = global_thread();
    if index < len {
        // SAFETY: the caller vouches for the sizes, and each thread writes its own byte.
        unsafe {
            let ram = slice::from_raw_parts(ram, board.ram_bytes as usize);
            *bytes.add(index as usize) =
                (*machine).peek(&cartridge(roms, board, ram), (address + index) as u16);
        }
    }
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

/// Borrows an env.
#[inline(always)]
unsafe fn console<'a>(
    machines: *mut Machine,
    rams: *mut u8,
    roms: *const u8,
    board: Board,
    env: u32,
) -> Console<'a> {
    let (env, ram_bytes) = (env as usize, board.ram_bytes as usize);
    // SAFETY: the caller vouches for the sizes, and that nobody else uses this env.
    unsafe {
        let ram = slice::from_raw_parts_mut(rams.add(env * ram_bytes), ram_bytes);
        Console { machine: &mut *machines.add(env), cartridge: cartridge(roms, board, ram) }
    }
}

/// `roms` holds the ROM, then the boot ROM.
#[inline(always)]
unsafe fn cartridge<'a, Ram>(roms: *const u8, board: Board, ram: Ram) -> Cartridge<'a, Ram> {
    let (rom_bytes, boot_rom_bytes) = (board.rom_bytes as usize, board.boot_rom_bytes as usize);
    // SAFETY: the caller vouches for the sizes.
    let (rom, boot_rom) = unsafe {
        (
            slice::from_raw_parts(roms, rom_bytes),
            slice::from_raw_parts(roms.add(rom_bytes), boot_rom_bytes),
        )
    };
    Cartridge { chip: board.chip, rom, ram, boot_rom }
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
