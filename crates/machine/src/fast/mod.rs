//! The fast executor, which gives the results of [`crate::precise`] to the clock.
//!
//! One table describes what each opcode does. On a CPU, the compiler makes a handler of each
//! description. For a GPU, the descriptions of several instructions in a row are merged into one
//! control word, which steers a datapath that has no branch, so that the lanes of a warp can run
//! different code together.

// What an instruction does.
mod alu;
mod op;
mod registers;
mod table;

// What both kinds of processor do between instructions.
mod executor;
mod idle;
mod loops;
mod memory;
mod target;
mod transfer;

// On a CPU.
mod host;
mod instruction;

// On a GPU.
mod bundle;
mod datapath;
mod encode;
mod grouping;
mod predecode;
mod sprint;
mod warp;
mod word;
mod work;

pub use self::grouping::{GROUPS, GroupCounts, GroupPlaces, NO_ENV, group};
pub use self::host::run;
pub use self::instruction::{Instruction, Outcome, Port};
pub use self::predecode::{Words, predecode};
pub use self::registers::RegisterFile;
pub use self::target::{Host, Target};
pub use self::warp::Lane;
pub use self::word::Word;
pub use self::work::{Exit, Ran, Work};
