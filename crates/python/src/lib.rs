//! The native half of the Python package: `swarmboy._native`.
//!
//! Arrays cross as `bytes` on the host and by DLPack on a GPU. The Python half, in
//! `python/swarmboy`, gives them their shapes and their library. Its `_native.pyi` declares what is
//! here.

mod addresses;
mod array;
mod dlpack;
mod env;
mod error;
mod files;
mod game;
mod interrupt;
mod metrics;
mod settings;
mod sound;
mod swarm;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `swarmboy` command, which `itself` starts again, and returns its exit code.
#[pyfunction]
fn run_command(py: Python, itself: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| swarmboy_cli::run(&itself, arguments))
}

#[pymodule]
#[pyo3(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("EMULATION_REVISION", ::swarmboy::EMULATION_REVISION)?;
    module.add_class::<sound::Sound>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_class::<addresses::Addresses>()?;
    module.add_class::<dlpack::DeviceArray>()?;
    module.add_class::<env::Env>()?;
    module.add_class::<files::Battery>()?;
    module.add_class::<files::Cartridge>()?;
    module.add_class::<files::Checkpoint>()?;
    module.add_class::<game::Game>()?;
    module.add_class::<metrics::Metrics>()?;
    module.add_class::<files::Recording>()?;
    module.add_class::<files::State>()?;
    module.add_class::<files::Symbols>()?;
    module.add_class::<swarm::Swarm>()
}
