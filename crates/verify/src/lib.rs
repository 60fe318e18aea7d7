//! Checks a Game Boy emulator: in lockstep with another, and with test ROMs made for hardware.
//!
//! A [`Lockstep`] steps two [`Backend`]s with the same buttons and compares them. Swarmboy's own
//! backends and [`PyBoy`] are given; implement [`Backend`] and [`Emulator`] to test your own. A
//! [`Verdict`] can be stored, and a stored mismatch is a [`Bundle`] that replays.
//!
//! ```
//! use swarmboy::{Backend, Cartridge};
//! use swarmboy_verify::Lockstep;
//!
//! let cartridge = Cartridge::from_bytes(swarmboy_roms::Builtin::MemRwb.rom().into_bytes())?;
//! let lockstep = Lockstep::new(cartridge).steps(16).region("C000:C100".parse()?);
//! let verdict = lockstep.run(&Backend::Precise, &Backend::Cpu)?;
//! assert!(verdict.passed(), "{verdict}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bundle;
mod compare;
pub mod conformance;
mod disassemble;
mod emulator;
mod error;
mod games;
mod listed;
mod lockstep;
mod narrow;
mod provenance;
mod pyboy;
mod settings;
mod swarm;
mod text;
mod verdict;

pub use bundle::{Bundle, Replay};
pub use compare::{Aspect, Difference};
pub use emulator::{Backend, Emulator, Setup};
pub use error::{Error, Result};
pub use games::Game;
pub use lockstep::Lockstep;
pub use narrow::Instruction;
pub use pyboy::{PyBoy, PyBoyError};
pub use swarm::SwarmBackend;
pub use swarmboy_probe::Environment;
pub use verdict::{Mismatch, Verdict};

// For the other crates of this workspace only.
#[doc(hidden)]
pub use {provenance::with_provenance, pyboy::PyBoyPool};
