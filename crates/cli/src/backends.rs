//! The backends that can be put under test, by name.

use std::time::Duration;

use swarmboy_sweep::Contender;
use swarmboy_verify::{Backend, PyBoy, SwarmBackend};

use crate::args;
use crate::failure::{Failure, Result};

/// How to start them.
#[derive(clap::Args)]
pub struct Backends {
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub device: u32,
    /// Seconds that PyBoy may take over a request before it counts as hung
    #[arg(long, default_value = "20", value_name = "SECONDS", value_parser = args::seconds)]
    pyboy_timeout: Duration,
}

impl Backends {
    /// A backend to verify.
    pub fn named(&self, name: &str) -> Result<Box<dyn Backend>> {
        match own(name) {
            Some(backend) if backend != swarmboy::Backend::Auto => {
                Ok(Box::new(SwarmBackend::new(backend, self.device)))
            }
            _ if name.eq_ignore_ascii_case("pyboy_single") => Ok(Box::new(self.pyboy())),
            _ => Err(unknown(name, "pyboy_single, precise, cpu, cuda")),
        }
    }

    /// A backend to measure.
    pub fn contender(&self, name: &str) -> Result<Contender> {
        match own(name) {
            Some(backend) => Ok(Contender::Swarm(backend)),
            None if name.eq_ignore_ascii_case("pyboy_vec_mp") => Ok(Contender::PyBoy(self.pyboy())),
            None => Err(unknown(name, "auto, cpu, cuda, precise, pyboy_vec_mp")),
        }
    }

    fn pyboy(&self) -> PyBoy {
        PyBoy::new().deadline(self.pyboy_timeout)
    }
}

/// One of Swarmboy's own, perhaps by the name that older scripts use.
fn own(name: &str) -> Option<swarmboy::Backend> {
    match &*name.to_ascii_lowercase() {
        "warp_vec_cpu" => Some(swarmboy::Backend::Cpu),
        "warp_vec_cuda" => Some(swarmboy::Backend::Cuda),
        name => name.parse().ok(),
    }
}

fn unknown(name: &str, known: &str) -> Failure {
    Failure::usage(
        format!("this command has no backend called {name:?}"),
        format!("use one of {known}"),
    )
}
