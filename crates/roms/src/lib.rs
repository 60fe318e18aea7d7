//! An SM83 assembler, and the Game Boy programs built into Swarmboy.
//!
//! Tests write their ROMs as assembly that a person can read, and the command line has something
//! to run without a file: see [`Builtin`].
//!
//! ```
//! let rom = swarmboy_roms::assemble(
//!     "
//!     org $C000
//!     counter: ds 1
//!
//!     org $100
//!         jp main
//!
//!     org $150
//!     main:
//!         ld hl, counter
//!     .again:
//!         inc [hl]
//!         jr .again
//!     ",
//! )?;
//! assert_eq!(rom.bytes().len(), 32 * 1024);
//! assert_eq!(rom.bytes()[0x150..0x156], [0x21, 0x00, 0xC0, 0x34, 0x18, 0xFD]);
//! assert_eq!(rom.symbol("main.again"), Some(0x153));
//! # Ok::<(), swarmboy_roms::Error>(())
//! ```
//!
#![doc = include_str!("syntax.md")]

mod assembler;
mod builtin;
pub mod demo;
mod error;
mod expectation;
#[cfg(feature = "lists")]
#[doc(hidden)]
pub mod list;
mod rom;

pub use assembler::assemble;
pub use builtin::Builtin;
pub use error::Error;
pub use expectation::Expectation;
pub use rom::Rom;
