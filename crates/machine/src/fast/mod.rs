//! The fast executor: one datapath for every opcode, in one flat loop.
//!
//! It gives the results of [`crate::precise`] to the clock. On a GPU it reads control words from a
//! predecoded ROM, so that the lanes of a warp run different opcodes together. On a CPU it
//! branches to a copy of the same datapath that the compiler has specialised for the opcode.

mod datapath;
mod decode;
mod executor;
mod host;
mod idle;
mod op;
mod port;
mod table;

pub use self::datapath::{Outcome, Port, RegisterFile};
pub use self::decode::predecode;
use self::executor::Executor;
pub use self::host::{Host, run};
pub use self::op::{Op, Sequel};
use crate::console::Console;
use crate::plan::Plan;

/// What differs between the processors that the executor runs on.
pub trait Target {
    /// Whether `condition` holds in any of the lanes that run together.
    fn any(condition: bool) -> bool;

    /// Waits until all those lanes are here.
    fn reconverge();

    /// PTX's `prmt`. Nibble n of `selector` picks byte n of the result from the eight bytes of
    /// `low` and `high`. If its top bit is set, the byte is replaced by copies of its sign.
    fn permute(low: u32, high: u32, selector: u32) -> u32;
}

/// A way from PC to the datapath.
trait Fetch {
    fn run_instruction<T: Target>(&self, executor: &mut Executor);
}

/// Runs a plan with `buttons`, given the ROM's control words from [`predecode`].
#[inline(always)]
pub fn run_predecoded<T: Target>(console: Console, ops: &[Op], buttons: u8, plan: Plan) {
    executor::run::<T>(console, &Predecoded(ops), buttons, plan);
}

struct Predecoded<'a>(&'a [Op]);

impl Fetch for Predecoded<'_> {
    #[inline(always)]
    fn run_instruction<T: Target>(&self, executor: &mut Executor) {
        let (memory, pc) = (&executor.memory, executor.regs.pc);
        let op = match self.0.get(memory.rom_offset(pc) as usize) {
            Some(&op) if memory.is_direct_rom(pc) => op,
            _ => memory.code_in_ram(pc).map_or(Op::REFUSED, |bytes| decode::decode(bytes, pc)),
        };
        if !executor.try_op::<T>(op) {
            executor.run_precisely();
        }
    }
}
