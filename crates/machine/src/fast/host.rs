//! The fast executor on a CPU.

use super::decode::{PREFIX, complete};
use super::executor::{self, Executor, InstructionLoop};
use super::table;
use super::target::{Host, Target};
use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::run::Limit;
use crate::screen::Screen;
use crate::watchpoints::Watchpoints;

/// Emulates the frames that the machine has been set to run, with the fast executor on the calling
/// CPU thread, and stops early if it reaches the number of frames or dots in `limit`. Without a
/// `screen`, nothing is drawn.
///
/// `diverted` says of each offset in the ROM whether it is among a watchpoint's
/// [diverted offsets](crate::Point::diverted_offsets). It is empty if there are no watchpoints.
pub fn run<'a>(
    console: Console<'a>,
    screen: Option<Screen<'a>>,
    limit: Limit,
    watchpoints: &Watchpoints,
    diverted: &[bool],
) {
    if console.machine.frames_left() > 0 {
        let mut instructions = Specialised { diverted, watches_ram: watchpoints.reach_into_ram };
        executor::run::<Host>(console, screen, &mut instructions, limit, watchpoints);
    }
}

/// The instruction loop of a CPU. It branches on the opcode to make that a constant, which folds
/// the datapath down to what the opcode does.
struct Specialised<'a> {
    diverted: &'a [bool],
    watches_ram: bool,
}

/// Expands to a `match` of all 256 values of a byte, with `$name` a constant in each arm.
macro_rules! for_each_byte {
    ($byte:expr, $name:ident => $body:expr) => {
        seq_macro::seq!(N in 0..=255 {
            match $byte {
                #(N => {
                    const $name: u8 = N;
                    $body
                })*
            }
        })
    };
}

impl InstructionLoop for Specialised<'_> {
    #[inline(always)]
    fn run_to_pause<T: Target>(&mut self, executor: &mut Executor, live: bool) {
        while live && (!executor.is_due() || executor.service()) {
            self.run_instruction::<T>(executor);
        }
    }
}

impl Specialised<'_> {
    #[inline(always)]
    fn run_instruction<T: Target>(&self, executor: &mut Executor) {
        let pc = executor.regs.pc;
        let has_run = match self.code_at(executor, pc) {
            Some([PREFIX, opcode, _]) => {
                for_each_byte!(opcode, OPCODE => run_prefixed::<T, OPCODE>(executor))
            }
            Some(bytes) => {
                for_each_byte!(bytes[0], OPCODE => run_plain::<T, OPCODE>(executor, bytes))
            }
            None => false,
        };
        if !has_run {
            executor.run_precisely();
        }
    }

    /// Returns the three bytes from `pc`, if they lie in one ROM window or in plain RAM and are not
    /// watched.
    #[inline(always)]
    fn code_at(&self, executor: &Executor, pc: u32) -> Option<[u8; 3]> {
        let memory = &executor.memory;
        if memory.is_direct_rom(pc) && pc as usize % ROM_BANK < ROM_BANK - 2 {
            let offset = memory.rom_offset(pc) as usize;
            let bytes = memory.console.cartridge.rom.get(offset..)?.first_chunk().copied();
            bytes.filter(|_| self.diverted.get(offset) != Some(&true))
        } else {
            memory
                .code_in_ram(pc)
                .filter(|_| !(self.watches_ram && executor.watchpoints.diverts_in_ram(pc)))
        }
    }
}

// Each instance of the next two functions has one caller, so an optimised build inlines it. It is
// not forced to, since in a debug build all 512 would then share one frame, which overflows a
// thread's stack.

#[inline]
fn run_plain<T: Target, const OPCODE: u8>(
    executor: &mut Executor,
    [_, low, high]: [u8; 3],
) -> bool {
    let op = const { table::op(OPCODE as usize) };
    executor.try_op::<T>(complete(op, [OPCODE, low, high], executor.regs.pc))
}

#[inline]
fn run_prefixed<T: Target, const OPCODE: u8>(executor: &mut Executor) -> bool {
    executor.try_op::<T>(const { table::op(256 + OPCODE as usize) })
}
