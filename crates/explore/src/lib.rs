//! Searches a game for states unlike any seen before, for lock-ups, for the highest return, and for its
//! variables.
//!
//! An [`Explorer`] restores envs from an archive of states and plays random buttons. Of the states
//! that the envs reach, it adds to the archive those that are farthest from every archived one.
//! Each find is replayed on the precise executor and stored as an artifact. What a search finds
//! does not depend on the backend. A [`ReturnSearch`] looks for the best episode of a game file, and
//! a [`Scan`] for the bytes that hold a position, a score and the like.
//!
//! ```
//! use std::ops::ControlFlow;
//! use swarmboy::{Cartridge, State, Swarm};
//! use swarmboy_explore::{Explorer, Policy, STATE_FILE};
//!
//! # let folder = tempfile::tempdir()?;
//! # let cartridge = Cartridge::from_bytes(swarmboy_roms::Builtin::Demo.rom().into_bytes())?;
//! let mut policy = Policy::from_json(r#"{"target_accepts": 2, "envs": 8}"#)?;
//! policy.out_dir = folder.path().into();
//! let explorer = Explorer::open(Swarm::builder(cartridge), policy)?;
//! let report = explorer.run(|_cycle| ControlFlow::Continue(()))?;
//!
//! assert_eq!(report.states.len(), 2);
//! let state = State::open(report.states[0].join(STATE_FILE))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod artifact;
mod batch;
mod cells;
mod error;
mod explorer;
mod features;
mod folder;
mod gpu;
mod hangs;
mod novelty;
mod policy;
#[doc(hidden)]
pub mod ram;
mod report;
mod returns;
mod rollout;
mod scan;
mod search;
mod setup;
mod sheet;

pub use artifact::{RECORDING_FILE, SCREENSHOT_FILE, STATE_FILE};
pub use error::{Error, Result};
pub use explorer::Explorer;
#[doc(hidden)]
pub use folder::{Archived, archived};
pub use policy::Policy;
pub use report::{Cycle, LockUp, PlainPlay, Report, Site, Stop};
pub use returns::{BestReturn, ReturnSearch};
pub use scan::{Candidate, Role, Scan};
