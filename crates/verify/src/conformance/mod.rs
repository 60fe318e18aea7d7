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

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use swarmboy::{Cartridge, Model};
use swarmboy_roms::list::{self, Row};
use swarmboy_roms::{Builtin, Expectation};

pub use self::report::{Outcome, Report};
use self::signal::Signal;
use crate::{Backend, Error, PyBoy, PyBoyError, Result, Setup, listed};

const KNOWN_FAILURES: &str = include_str!("../../lists/known-failures.tsv");
const COLUMNS: [&str; 8] =
    ["group", "path", "sha256", "signal", "reference", "model", "frames", "pyboy"];
/// The number of frames that PyBoy's own boot ROM takes. An emulator that is not a swarm gets these
/// on top of a test's frames.
const BOOT_FRAMES: u32 = 72;
/// The most tests that run as the envs of one swarm.
const BATCH: usize = 512;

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
    model: Model,
    signal: Signal,
    frames: u32,
    /// Why Swarmboy fails the test, if it is a known failure.
    known_failure: Option<String>,
    /// Whether PyBoy passes the test, if the list says.
    pyboy_passes: Option<bool>,
}

impl Suite {
    /// The tab-separated list of Blargg's tests, the Mooneye suite and dmg-acid2, for
    /// [`Self::from_list`].
    pub const LIST: &str = include_str!("../../lists/conformance.tsv");

    /// Returns the suite of Swarmboy's own micro-ROMs, which need no files.
    pub fn built_in() -> Self {
        let test = |builtin: &Builtin| {
            let signal = match builtin.expectation()? {
                Expectation::Screen { sha256, .. } => {
                    Signal::Screen { sha256: vec![sha256.into()] }
                }
                _ => Signal::Registers,
            };
            let cartridge =
                Cartridge::from_bytes(builtin.rom().into_bytes()).expect("a built-in ROM is valid");
            Some(Test {
                group: "built-in".into(),
                name: builtin.name().into(),
                model: cartridge.usual_model(),
                cartridge,
                signal,
                frames: Expectation::FRAMES,
                known_failure: None,
                pyboy_passes: None,
            })
        };
        Self { tests: Builtin::ALL.iter().filter_map(test).collect() }
    }

    /// Reads the ROMs of a list such as [`Self::LIST`], each from its path under `folder`.
    ///
    /// Each ROM runs on its row's model, or as a DMG if the row names none, whatever its header
    /// says. The group of a row for the Game Boy Color begins with `cgb/`. Fails if a row is
    /// malformed, or if a file cannot be loaded or does not have the listed hash.
    pub fn from_list(list: &str, folder: impl AsRef<Path>) -> Result<Self> {
        let known_failures = list::rows(KNOWN_FAILURES, &[])?;
        let known_failures = known_failures
            .iter()
            .map(|row| Ok(((row.get("path")?, row.get("model")?), row.get("reason")?)));
        let known_failures = known_failures.collect::<Result<_>>()?;
        let rows = list::rows(list, &COLUMNS)?;
        let tests = rows.iter().map(|row| Test::of(row, folder.as_ref(), &known_failures));
        Ok(Self { tests: tests.collect::<Result<_>>()? })
    }

    /// Returns this suite with the tests of `other` added.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        self
    }

    /// Keeps only the tests whose group or name contains `text`.
    #[must_use]
    pub fn matching(mut self, text: &str) -> Self {
        self.tests.retain(|test| test.group.contains(text) || test.name.contains(text));
        self
    }

    /// Returns the number of tests in the suite.
    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// Runs the suite's tests on `backend`, several at a time, and calls `progress` after each.
    /// Fails if the suite is empty or the backend cannot run.
    ///
    /// PyBoy is expected to pass or fail as the list's `pyboy` column says. Any other backend is
    /// expected to pass all but Swarmboy's known failures.
    pub fn run(&self, backend: &dyn Backend, progress: impl Fn() + Sync) -> Result<Report> {
        if self.tests.is_empty() {
            return Err(Error::Settings {
                problem: "no test is selected".into(),
                help: "widen the filter",
            });
        }
        let is_pyboy = backend.name() == PyBoy::new().name();
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (index, test) in self.tests.iter().enumerate() {
            kinds
                .entry((test.model.name(), test.frames, test.signal.kind()))
                .or_default()
                .push((index, test));
        }
        let batches = Vec::from_iter(kinds.values().flat_map(|tests| tests.chunks(BATCH)));
        let results = batches.par_iter().with_max_len(1).map(|batch| {
            let (indices, tests): (Vec<usize>, Vec<_>) = batch.iter().copied().unzip();
            Ok(indices.into_iter().zip(Test::run_all(&tests, backend, &progress)?))
        });
        let results =
            BTreeMap::from_iter(results.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let outcomes = self.tests.iter().zip(results.values()).map(|(test, result)| Outcome {
            group: test.group.clone(),
            name: test.name.clone(),
            passed: result.failure.is_none(),
            expected: if is_pyboy { test.pyboy_passes } else { Some(test.known_failure.is_none()) },
            known_failure: test.known_failure.clone().filter(|_| !is_pyboy),
            detail: result.failure.clone(),
        });
        let roms =
            self.tests.iter().map(|test| (test.name.clone(), test.cartridge.sha256().to_string()));
        Ok(Report::new(
            backend.name(),
            outcomes.collect(),
            roms.collect(),
            results[&0].provenance.clone(),
        ))
    }
}

struct TestResult {
    failure: Option<String>,
    provenance: BTreeMap<String, String>,
}

impl Test {
    fn of(row: &Row, folder: &Path, known_failures: &BTreeMap<(&str, &str), &str>) -> Result<Self> {
        let model = listed::model(row)?.unwrap_or(Model::Dmg);
        let (name, signal) = (row.get("path")?, Signal::of(row, model, folder)?);
        let (group, (path, rom)) = (row.get("group")?, listed::rom(row, folder)?);
        let cartridge = Cartridge::from_bytes(rom).map_err(|error| Error::TestData {
            path,
            problem: format!("cannot be run: {error}"),
        })?;
        let usual_frames = if let Signal::Registers = signal { 1500 } else { 2400 };
        Ok(Self {
            group: if model == Model::Dmg {
                group.into()
            } else {
                format!("{}/{group}", model.name())
            },
            name: name.into(),
            cartridge,
            model,
            signal,
            frames: row.number("frames")?.unwrap_or(usual_frames),
            known_failure: known_failures
                .get(&(name.trim_start_matches("./"), model.name()))
                .map(|&reason| reason.into()),
            pyboy_passes: row.optional("pyboy").map(|result| result.eq_ignore_ascii_case("pass")),
        })
    }

    /// Runs tests that have the same model, length and kind of signal.
    fn run_all(
        tests: &[&Self],
        backend: &dyn Backend,
        progress: &(impl Fn() + Sync),
    ) -> Result<Vec<TestResult>> {
        let cartridges = Vec::from_iter(tests.iter().map(|test| &test.cartridge));
        let Some(mut swarm) = backend.start_together(tests[0].model, &cartridges)? else {
            let alone = |test: &&Self| test.run_alone(backend).inspect(|_| progress());
            return tests.par_iter().with_max_len(1).map(alone).collect();
        };
        let signals = Vec::from_iter(tests.iter().map(|test| &test.signal));
        let failures = Signal::judge(&signals, &mut swarm, tests[0].frames)?;
        let result = |failure| TestResult { failure, provenance: BTreeMap::new() };
        Ok(failures.into_iter().map(result).inspect(|_| progress()).collect())
    }

    fn run_alone(&self, backend: &dyn Backend) -> Result<TestResult> {
        let mut emulator =
            backend.start(&Setup { model: self.model, ..Setup::new(self.cartridge.clone()) })?;
        let boot_frames = if emulator.as_swarm().is_some() { 0 } else { BOOT_FRAMES };
        let failure = match Signal::judge(
            &[&self.signal],
            &mut *emulator,
            self.frames.saturating_add(boot_frames),
        ) {
            // A ROM that goes astray may run an illegal opcode, and PyBoy hangs on those.
            Err(Error::PyBoy(error @ PyBoyError::Hung { .. })) => Some(error.to_string()),
            other => other?.remove(0),
        };
        Ok(TestResult { failure, provenance: emulator.provenance() })
    }
}
