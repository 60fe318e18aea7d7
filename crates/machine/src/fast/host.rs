//! The fast executor on a CPU.

use super::decode::{PREFIX, complete};
use super::executor::{self, Executor};
use super::{Fetch, Target, table};
use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::plan::Plan;

/// Runs a plan with `buttons` on the calling thread.
pub fn run(console: Console, buttons: u8, plan: Plan) {
    executor::run::<Host>(console, &Specialised, buttons, plan);
}

/// A CPU: one lane, and no instruction to permute bytes.
pub struct Host;

impl Target for Host {
    #[inline(always)]
    fn any(condition: bool) -> bool {
        condition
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
struct Specialised;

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

impl Fetch for Specialised {
    #[inline(always)]
    fn run_instruction<T: Target>(&self, executor: &mut Executor) {
        let pc = executor.regs.pc;
        let has_run = match code_at(executor, pc) {
            Some([opcode, low, high]) => for_each_byte!(opcode, OPCODE => {
                if const { OPCODE == PREFIX } {
                    run_prefixed::<T>(executor, low)
                } else {
                    let op = const { table::op(OPCODE as usize) };
                    executor.try_op::<T>(complete(op, [OPCODE, low, high], pc))
                }
            }),
            None => false,
        };
        if !has_run {
            executor.run_precisely();
        }
    }
}

#[inline(always)]
fn run_prefixed<T: Target>(executor: &mut Executor, opcode: u8) -> bool {
    for_each_byte!(opcode, OPCODE => executor.try_op::<T>(const { table::op(256 + OPCODE as usize) }))
}

/// The three bytes from `pc`, if they lie in one ROM window or in plain RAM.
#[inline(always)]
fn code_at(executor: &Executor, pc: u32) -> Option<[u8; 3]> {
    let memory = &executor.memory;
    if memory.is_direct_rom(pc) && pc as usize % ROM_BANK < ROM_BANK - 2 {
        memory.console.cartridge.rom.get(memory.rom_offset(pc) as usize..)?.first_chunk().copied()
    } else {
        memory.code_in_ram(pc)
    }
}
