//! Runs tests on the fake CUDA driver of `driver.rs`, which it compiles with `rustc`.
//!
//! It needs only `std`, and any crate's integration tests can use it:
//!
//! ```ignore
//! #[path = "../../driver/tests/fake/mod.rs"]
//! mod fake;
//!
//! #[test]
//! fn a_small_gpu_is_refused() {
//!     fake::Gpu::new().memory(1 << 20).run(|| { /* open the device and assert */ });
//! }
//! ```
//!
//! To test a program instead, give its `Command` to [`Gpu::configure`].

// Each test binary uses a part of this module.
#![allow(dead_code)]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::env::consts::DLL_SUFFIX;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

const SOURCES: [(&str, &str); 3] = [
    ("driver.rs", include_str!("driver.rs")),
    ("kernels.rs", include_str!("kernels.rs")),
    ("state.rs", include_str!("state.rs")),
];

/// Tells a child process which of its test's scenarios to run.
const SCENARIO: &str = "SWARMBOY_TEST_SCENARIO";
const LEDGER: &str = "FAKE_CUDA_LEDGER";
/// The exit code of a child whose scenario passed. It is not zero, which is also the exit code of a
/// child that found no test to run.
const PASSED: i32 = 42;

/// A made-up machine. It has one working GPU of 256 MiB unless told otherwise.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Gpu {
    variables: BTreeMap<&'static str, OsString>,
}

impl Gpu {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns a machine without a driver, whatever the real machine has.
    pub fn no_driver() -> Self {
        Self::new().set("SWARMBOY_CUDA_DRIVER", scratch().join("no-such-driver"))
    }

    pub fn devices(self, count: u32) -> Self {
        self.set("FAKE_CUDA_DEVICES", count.to_string())
    }

    /// Sets each GPU's memory, in bytes. Each allocation from it takes as much of the host's
    /// memory.
    pub fn memory(self, bytes: u64) -> Self {
        self.set("FAKE_CUDA_MEMORY", bytes.to_string())
    }

    /// Makes every call of a driver function, such as `cuMemAlloc_v2`, return `code`.
    pub fn fail(self, call: &str, code: i32) -> Self {
        self.set("FAKE_CUDA_FAIL", format!("{call}={code}"))
    }

    /// Makes one call return `code`, counting from 1. The name `*` counts every call.
    pub fn fail_nth(self, call: &str, nth: usize, code: i32) -> Self {
        self.set("FAKE_CUDA_FAIL", format!("{call}={code}@{nth}"))
    }

    /// Makes `command` see this machine.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("SWARMBOY_NVML", scratch().join("no-such-nvml"));
        command.env("SWARMBOY_CUDA_DRIVER", library()).envs(&self.variables)
    }

    /// Runs `scenario` on this machine, and panics if it does. See [`in_child`].
    #[track_caller]
    pub fn run(&self, scenario: impl FnOnce()) {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        let ledger = scratch().join(format!("ledger-{}-{run}", process::id()));
        in_child(
            |command| {
                self.configure(command).env(LEDGER, &ledger);
            },
            scenario,
        );
        let _ = fs::remove_file(ledger);
    }

    /// Sets any variable of the child's environment.
    pub fn set(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name, value.into());
        self
    }
}

/// Returns, within [`Gpu::run`], the kind of each resource that the driver holds at this moment,
/// sorted: `buffer`, `context`, `event`, `module`, `pinned`, `pool` or `stream`.
pub fn live_resources() -> Vec<String> {
    let path = env::var_os(LEDGER).expect("called within `Gpu::run`");
    let ledger = fs::read_to_string(path).unwrap_or_default();
    let mut resources: Vec<_> = ledger.lines().map(str::to_owned).collect();
    resources.sort();
    resources
}

/// Runs `scenario` in a process of its own, since a process loads its driver only once.
///
/// Call it on a test's own thread. The child runs that test again, skipping the scenarios before
/// this one and ending after it, so the rest of the test must not mind being repeated.
#[track_caller]
pub fn in_child(configure: impl FnOnce(&mut Command), scenario: impl FnOnce()) {
    thread_local! {
        static SCENARIOS: Cell<usize> = const { Cell::new(0) };
    }
    let index = SCENARIOS.replace(SCENARIOS.get() + 1).to_string();
    if let Ok(wanted) = env::var(SCENARIO) {
        if wanted == index {
            scenario();
            process::exit(PASSED);
        }
        return;
    }

    let test = thread::current();
    let mut command = Command::new(env::current_exe().expect("the test binary has a path"));
    command
        .args(["--exact", "--include-ignored", "--nocapture"])
        .arg(test.name().expect("a test's thread has its name"))
        .env(SCENARIO, &index);
    configure(&mut command);
    let output = command.output().expect("the test binary starts");
    assert!(
        output.status.code() == Some(PASSED),
        "scenario {index} ended with {}\n{command:?}\n{}{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
}

/// Returns the path of the fake driver's library, compiling it if need be.
pub fn library() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| build("cuda", &SOURCES));
    &LIBRARY
}

/// Returns the path of a library that is compiled once for each version of its `sources`, of which
/// the first is the crate root.
pub fn build(name: &str, sources: &[(&str, &str)]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    sources.hash(&mut hasher);
    let library = scratch().join(format!("fake-{name}-{:016x}{DLL_SUFFIX}", hasher.finish()));
    if !library.exists() {
        compile(name, sources, &library);
    }
    library
}

/// Builds in a folder of its own, so that other test processes never see half a library.
fn compile(name: &str, sources: &[(&str, &str)], library: &Path) {
    let folder = scratch().join(format!("fake-{name}-build-{}", process::id()));
    fs::create_dir_all(&folder).expect("the target folder is writable");
    for (name, source) in sources {
        fs::write(folder.join(name), source).expect("the target folder is writable");
    }
    let built = folder.join(format!("driver{DLL_SUFFIX}"));
    let status = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--edition=2024", "--crate-type=cdylib", "-o"])
        .args([&built, &folder.join(sources[0].0)])
        .status()
        .expect("rustc is on the path");
    assert!(status.success(), "the fake driver does not compile");
    // Windows refuses to replace a library that another process has just built and loaded.
    let moved = fs::rename(built, library);
    assert!(library.exists(), "cannot store the fake driver: {moved:?}");
    let _ = fs::remove_dir_all(folder);
}

fn scratch() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}
