//! The fast executor: one datapath for every opcode.
//!
//! This executor gives the results of [`crate::precise`] to the clock. On a GPU it reads control
//! words from a predecoded ROM, so that the lanes of a warp run different opcodes together. On a
//! CPU it branches to a copy of the same datapath that the compiler has specialised for the opcode.

mod datapath;
mod decode;
mod executor;
mod grouping;
mod host;
mod idle;
mod memory;
mod op;
mod table;
mod target;
mod warp;

pub use self::datapath::{Outcome, Port, RegisterFile};
pub use self::decode::predecode;
pub use self::grouping::{GROUPS, group, grouping_pays};
pub use self::host::run;
pub use self::op::{Op, SlowPath};
pub use self::target::{Host, Target};
pub use self::warp::run_predecoded;
