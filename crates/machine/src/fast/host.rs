//! The fast executor on a CPU.

use super::decode::{PREFIX, complete};
use super::executor::{self, Executor};
use super::{Driver, Op, Target, table};
use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::plan::Plan;
use crate::watchpoints::Watchpoints;

/// Runs a plan with `buttons` on the calling thread. `claimed` says of each offset in the ROM
/// whether a watchpoint [claims](crate::Point::claims) it, and is empty if there are none.
pub fn run(console: Console, buttons: u8, plan: Plan, watchpoints: &Watchpoints, claimed: &[bool]) {
    let mut driver = Specialised { claimed, watches_ram: watchpoints.reach_into_ram };
    executor::run::<Host>(console, &mut driver, buttons, plan, watchpoints);
}

/// A CPU: one lane, and no instruction to permute bytes.
pub struct Host;

impl Target for Host {
    #[inline(always)]
    fn count(condition: bool) -> u32 {
        condition.into()
    }

    #[inline(always)]
    fn count_running() -> u32 {
        1
    }

    #[inline(always)]
    fn test(word: u32, mask: u32) -> bool {
        word & mask != 0
    }

    #[inline(always)]
    fn fetch_if(condition: bool, ops: &[Op], index: u32, or_else: Op) -> Op {
        ops.get(index as usize).copied().filter(|_| condition).unwrap_or(or_else)
    }

    #[inline(always)]
    fn load_if(condition: bool, bytes: &[u8], index: u32, or_else: u32) -> u32 {
        if condition {
            bytes.get(index as usize).map_or(or_else, |&byte| byte.into())
        } else {
            or_else
        }
    }

    #[inline(always)]
    fn store_if(condition: bool, bytes: &mut [u8], index: u32, value: u32) {
        if condition && let Some(byte) = bytes.get_mut(index as usize) {
            *byte = value as u8;
        }
    }

    #[inline(always)]
    fn reconverge() {}

    #[inline(always)]
    fn permute(low: u32, high: u32, selector: u32) -> u32 {
        let byte = |index: u32| {
            let nibble = selector >> (4 * index);
            let byte = if nibble & 4 == 0 { low } else { high } >> (8 * (nibble & 3)) & 0xFF;
            (if nibble & 8 == 0 { byte } else { (byte >> 7) * 0xFF }) << (8 * index)
        };
        byte(0) | byte(1) | byte(2) | byte(3)
    }
}

/// Makes the opcode a constant, which folds the datapath down to what that opcode does.
struct Specialised<'a> {
    claimed: &'a [bool],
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

impl Driver for Specialised<'_> {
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

    /// The three bytes from `pc`, if they lie in one ROM window or in plain RAM and are not watched.
    #[inline(always)]
    fn code_at(&self, executor: &Executor, pc: u32) -> Option<[u8; 3]> {
        let memory = &executor.memory;
        if memory.is_direct_rom(pc) && pc as usize % ROM_BANK < ROM_BANK - 2 {
            let offset = memory.rom_offset(pc) as usize;
            let bytes = memory.console.cartridge.rom.get(offset..)?.first_chunk().copied();
            bytes.filter(|_| self.claimed.get(offset) != Some(&true))
        } else {
            memory
                .code_in_ram(pc)
                .filter(|_| !(self.watches_ram && executor.watchpoints.claim_in_ram(pc)))
        }
    }
}

// Each of these has one caller, so an optimised build inlines it. It is not forced to, since in a
// debug build all 512 would then share one frame, which overflows a thread's stack.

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
