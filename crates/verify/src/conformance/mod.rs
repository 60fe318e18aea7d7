//! Runs test ROMs that judge an emulator against hardware.
//!
//! ```
//! use swarmboy_verify::conformance::Suite;
//!
//! let report = Suite::built_in().run(&swarmboy::Backend::Cpu, || {})?;
//! assert!(report.is_as_expected(), "{report}");
//! # Ok::<(), swarmboy_verify::Error>(())
//! ```

mod report;
mod signal;

use std::path::Path;

use rayon::prelude::*;
use swarmboy::Cartridge;
use swarmboy_roms::{Builtin, Expectation};

pub use self::report::{Outcome, Report};
use self::signal::Signal;
use crate::{Backend, Error, PyBoy, PyBoyError, Result, Setup, table};

const KNOWN_FAILURES: &str = include_str!("../../lists/known-failures.tsv");
/// What PyBoy's own boot ROM takes, which comes on top of a test's frames.
const BOOT_FRAMES: u32 = 72;

/// A set of test ROMs.
#[derive(Clone, Debug)]
pub struct Suite {
    tests: Vec<Test>,
}

#[derive(Clone, Debug)]
struct Test {
    group: String,
    name: String,
    cartridge: Cartridge,
    signal: Signal,
    frames: u32,
    /// Why Swarmboy fails it, if it does.
    known_failure: Option<String>,
    /// Whether PyBoy passes it, if that is listed.
    pyboy_passes: Option<bool>,
}

impl Suite {
    /// The list of Blargg's tests, the Mooneye suite and dmg-acid2.
    pub const LIST: &str = include_str!("../../lists/conformance.tsv");

    /// Swarmboy's own micro-ROMs, which need no files.
    pub fn built_in() -> Self {
        let test = |builtin: &Builtin| {
            let signal = match builtin.expectation()? {
                Expectation::Screen { sha256, .. } => Signal::Screen { sha256: sha256.into() },
                _ => Signal::Registers,
            };
            Some(Test {
                group: "built-in".into(),
                name: builtin.name().into(),
                cartridge: Cartridge::from_bytes(builtin.rom().into_bytes())
                    .expect("a built-in ROM is valid"),
                signal,
                frames: Expectation::FRAMES,
                known_failure: None,
                pyboy_passes: None,
            })
        };
        Self { tests: Builtin::ALL.iter().filter_map(test).collect() }
    }

    /// The ROMs of a list such as [`Self::LIST`], each at its path under `folder`.
    pub fn from_list(list: &str, folder: impl AsRef<Path>) -> Result<Self> {
        let known_failures = table::rows(KNOWN_FAILURES)?;
        let test = |row: &table::Row| {
            let (name, signal) = (row.get("path")?, Signal::of(row, folder.as_ref())?);
            let known = known_failures.iter().find(|known| known.optional("path") == Some(name));
            Ok(Test {
                group: row.get("group")?.into(),
                name: name.into(),
                cartridge: row.cartridge(folder.as_ref())?,
                frames: if let Signal::Registers = signal { 1500 } else { 2400 },
                signal,
                known_failure: known.and_then(|known| known.optional("reason")).map(String::from),
                pyboy_passes: row
                    .optional("pyboy")
                    .map(|result| result.eq_ignore_ascii_case("pass")),
            })
        };
        Ok(Self { tests: table::rows(list)?.iter().map(test).collect::<Result<_>>()? })
    }

    /// Adds another suite's tests.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        self
    }

    /// Keeps the tests whose group or name contains `text`.
    #[must_use]
    pub fn matching(mut self, text: &str) -> Self {
        self.tests.retain(|test| test.group.contains(text) || test.name.contains(text));
        self
    }

    /// The number of tests.
    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// Runs them, several at a time, and calls `progress` after each.
    ///
    /// PyBoy is expected to do what the list says of it. Any other backend is expected to pass all
    /// but Swarmboy's known failures.
    pub fn run(&self, backend: &dyn Backend, progress: impl Fn() + Sync) -> Result<Report> {
        if self.tests.is_empty() {
            return Err(Error::Settings {
                problem: "no test is selected".into(),
                help: "widen the filter",
            });
        }
        let is_pyboy = backend.name() == PyBoy::new().name();
        let outcomes = self.tests.par_iter().with_max_len(1).map(|test| {
            let ran = test.run(backend)?;
            progress();
            let expected =
                if is_pyboy { test.pyboy_passes } else { Some(test.known_failure.is_none()) };
            let known_failure = test.known_failure.clone().filter(|_| !is_pyboy);
            let (group, name) = (test.group.clone(), test.name.clone());
            let outcome = Outcome {
                group,
                name,
                passed: ran.failure.is_none(),
                expected,
                known_failure,
                detail: ran.failure,
            };
            Ok((outcome, ran.provenance))
        });
        let (outcomes, mut provenances): (Vec<_>, Vec<_>) =
            outcomes.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let roms =
            self.tests.iter().map(|test| (test.name.clone(), test.cartridge.sha256().to_string()));
        Ok(Report::new(backend.name(), outcomes, roms.collect(), provenances.swap_remove(0)))
    }
}

struct Ran {
    failure: Option<String>,
    provenance: std::collections::BTreeMap<String, String>,
}

impl Test {
    fn run(&self, backend: &dyn Backend) -> Result<Ran> {
        let mut emulator = backend.start(&Setup::new(self.cartridge.clone()))?;
        let failure = match self.signal.wait(&mut *emulator, self.frames + BOOT_FRAMES) {
            // A ROM that goes astray may run an illegal opcode, and PyBoy hangs on those.
            Err(Error::PyBoy(error @ PyBoyError::Hung { .. })) => Some(error.to_string()),
            other => other?,
        };
        Ok(Ran { failure, provenance: emulator.provenance() })
    }
}
