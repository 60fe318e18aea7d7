//! The backends that can be put under test, by name.

use std::time::Duration;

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
    pub fn named(&self, name: &str) -> Result<Box<dyn Backend>> {
        let backend = match &*name.to_ascii_lowercase() {
            "pyboy_single" => return Ok(Box::new(self.pyboy())),
            "precise" => swarmboy::Backend::Precise,
            "cpu" | "warp_vec_cpu" => swarmboy::Backend::Cpu,
            "cuda" | "warp_vec_cuda" => swarmboy::Backend::Cuda,
            _ => {
                let help = "use one of pyboy_single, precise, cpu, cuda";
                return Err(Failure::usage(
                    format!("there is no backend called {name:?} to test"),
                    help,
                ));
            }
        };
        Ok(Box::new(SwarmBackend::new(backend, self.device)))
    }

    pub fn pyboy(&self) -> PyBoy {
        PyBoy::new().deadline(self.pyboy_timeout)
    }
}
