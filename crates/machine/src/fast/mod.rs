//! The fast executor: one datapath for every opcode.
//!
//! It gives the results of [`crate::precise`] to the clock. On a GPU it reads control words from a
//! predecoded ROM, so that the lanes of a warp run different opcodes together. On a CPU it
//! branches to a copy of the same datapath that the compiler has specialised for the opcode.

mod datapath;
mod decode;
mod executor;
mod grouping;
mod host;
mod idle;
mod op;
mod port;
mod table;
mod warp;

pub use self::datapath::{Outcome, Port, RegisterFile};
pub use self::decode::predecode;
use self::executor::Executor;
pub use self::grouping::{GROUPS, group, grouping_pays};
pub use self::host::{Host, run};
pub(crate) use self::idle::LastPass;
pub use self::op::{Op, Sequel};
pub use self::warp::run_predecoded;

/// What differs between the processors that the executor runs on.
pub trait Target {
    /// Waits for all the lanes that run together, and counts those in which `condition` holds.
    fn count(condition: bool) -> u32;

    /// Counts the lanes that happen to be here, and waits for none.
    fn count_running() -> u32;

    /// Waits until all the lanes are here.
    fn reconverge();

    /// PTX's `prmt`. Nibble n of `selector` picks byte n of the result from the eight bytes of
    /// `low` and `high`. If its top bit is set, the byte is replaced by copies of its sign.
    fn permute(low: u32, high: u32, selector: u32) -> u32;

    /// Whether `word` has any bit of `mask`. A GPU does that in one instruction, if the compiler
    /// is kept from rewriting it as shifts.
    fn test(word: u32, mask: u32) -> bool;

    /// The word at `index` if `condition` holds and there is one, or else `or_else`.
    fn fetch_if(condition: bool, ops: &[Op], index: u32, or_else: Op) -> Op;

    /// The byte at `index` if `condition` holds and there is one, or else `or_else`.
    fn load_if(condition: bool, bytes: &[u8], index: u32, or_else: u32) -> u32;

    /// Writes the low byte of `value` at `index`, if `condition` holds and there is such a byte.
    fn store_if(condition: bool, bytes: &mut [u8], index: u32, value: u32);
}

/// A way to feed instructions to the datapath.
trait Driver {
    /// If `live`, runs to the end of the last frame or until the drawing log is full.
    fn run_to_pause<T: Target>(&mut self, executor: &mut Executor, live: bool);
}
