//! Keeps the results of runs in plain folders, and proves later that they are unchanged.
//!
//! A [`Run`] says what was run, what came of it and where it ran, and may carry other files. A
//! [`Store`] publishes the run to `<root>/YYYYMMDD_HHMMSS/<hash>/` with an index of every file's
//! SHA-256. A run is stored whole or not at all, and identical runs are stored only once, however
//! many processes write and whenever they die. `docs/artifacts.md` describes the format.
//!
//! ```
//! use serde_json::{Value, json};
//! use swarmboy_artifacts::{Run, Store, StoredRun};
//!
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path().join("runs");
//! let store = Store::new(root);
//! let mut run = Run::new(&json!({"seed": 7}), &json!({"passed": true}), &json!({"os": "linux"}))?;
//! run.add("log.txt", "all equal\n")?;
//!
//! let published = store.publish(&run)?;
//! assert!(!published.zero_delta_stall);
//! assert!(store.publish(&run)?.zero_delta_stall); // already stored, so nothing is written
//!
//! let stored = StoredRun::open(&published.path)?;
//! assert_eq!(stored.json::<Value>("entity.json")?["seed"], 7);
//! assert!(store.verify()?.iter().all(|audit| audit.problems.is_empty()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod audit;
mod content;
mod disk;
mod error;
mod index;
mod layout;
mod run;
mod store;
mod stored_run;
mod writer;

pub use audit::{Audit, Problem};
pub use error::{Error, Result};
pub use run::Run;
pub use store::{Published, Store};
pub use stored_run::StoredRun;
