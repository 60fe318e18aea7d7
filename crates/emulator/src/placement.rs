//! Choosing a swarm's backend, and starting it there.

use swarmboy_driver::Device;
use swarmboy_watchdog::Gpu;
use thousands::Separable;

use crate::engine::cpu::{self, Cpu, Executor};
use crate::engine::cuda::Cuda;
use crate::engine::{Batch, Engine, Env};
use crate::{Backend, Error, Limits, Result, Watchdog};

/// A core steps about this many envs in the time that a GPU takes for a step of any small batch.
const ENVS_PER_CORE_AT_PARITY: usize = 19;
/// The number of envs that `max_envs` takes when the size of the RAM is unknown.
const MAX_ENVS_UNMEASURED: usize = 4096;

/// The settings that decide where a swarm runs.
pub struct Placement {
    pub backend: Backend,
    pub strict_gpu: bool,
    pub device: u32,
    pub threads: usize,
    /// Whether the swarm gets as many envs as fit in memory, instead of a fixed number.
    pub maximizes_envs: bool,
    /// The number of envs to use if the swarm runs on the CPU, instead of the number that it would
    /// have on a GPU.
    pub cpu_envs: Option<usize>,
    pub limits: Limits,
}

/// A swarm's newly allocated envs and the emulator that runs them, with the backend (CPU or GPU)
/// that was chosen and the reason for that choice.
pub struct Placed {
    pub engine: Engine,
    pub backend: Backend,
    pub reason: String,
    pub is_fallback: bool,
}

impl Placement {
    /// Chooses whether a swarm runs on the CPU or a GPU, and sets up the emulator there with memory
    /// for the batch of envs. The envs are not valid until they have been reset.
    pub fn start(&self, batch: Batch, starts: &[Env]) -> Result<Placed> {
        match self.backend {
            Backend::Auto => self.choose(batch, starts),
            Backend::Cuda => self.on_gpu(Device::open(self.device)?, batch, starts, "as asked"),
            _ => self.on_cpu(batch, starts, "as asked"),
        }
    }

    fn choose(&self, batch: Batch, starts: &[Env]) -> Result<Placed> {
        let strict = self.strict_gpu || is_switched_on("SWARMBOY_STRICT_GPU");
        let parity = self.threads.saturating_mul(ENVS_PER_CORE_AT_PARITY);
        if batch.envs <= parity && !self.maximizes_envs {
            if strict {
                Device::open(self.device)?;
            }
            return self.on_cpu(
                batch,
                starts,
                &format!("faster than a GPU up to {} envs", parity.separate_with_commas()),
            );
        }
        let why = format!("faster than the CPU above {} envs", parity.separate_with_commas());
        let fall_back = |why: String| {
            let placed = self.on_cpu(batch.clone(), starts, &why)?;
            Ok(Placed { is_fallback: true, ..placed })
        };
        match Device::open(self.device)
            .map(|device| self.on_gpu(device, batch.clone(), starts, &why))
        {
            Ok(Ok(placed)) => Ok(placed),
            Ok(Err(error)) if strict => Err(error),
            Err(error) if strict => Err(error.into()),
            Err(error) => fall_back(match error.help() {
                Some(help) => format!("no usable GPU: {error}; {help}"),
                None => format!("no usable GPU: {error}"),
            }),
            // If the RAM is too small as well, the GPU's limit is the one to know.
            Ok(Err(error)) => match fall_back(format!("the GPU cannot take it: {error}")) {
                Err(Error::TooManyEnvs { .. }) => Err(error),
                placed => placed,
            },
        }
    }

    fn on_cpu(&self, mut batch: Batch, starts: &[Env], why: &str) -> Result<Placed> {
        batch.envs = self.cpu_envs.unwrap_or(batch.envs);
        if self.maximizes_envs {
            let drawing = with_screens(&batch);
            let envs = cpu::memory_budget(&drawing, starts)
                .map_or(MAX_ENVS_UNMEASURED, |budget| drawing.fitting_envs(&budget) / 2);
            batch.envs = batch.group_of(envs).start.max(batch.group());
        }
        let (backend, executor) = match self.backend {
            Backend::Precise => (Backend::Precise, Executor::Precise),
            _ => (Backend::Cpu, Executor::Fast),
        };
        let threads = self.threads.min(batch.envs / batch.group());
        let reason = format!("{threads} thread{}; {why}", if threads == 1 { "" } else { "s" });
        Ok(Placed {
            engine: Engine::Cpu(Box::new(Cpu::new(batch, starts, executor, threads)?)),
            backend,
            reason,
            is_fallback: false,
        })
    }

    fn on_gpu(
        &self,
        device: Device,
        mut batch: Batch,
        starts: &[Env],
        why: &str,
    ) -> Result<Placed> {
        let gpu = Gpu::find(self.device).map_err(swarmboy_watchdog::Error::from)?;
        let watchdog = Watchdog::builder(gpu).limits(self.limits).start()?;
        if self.maximizes_envs {
            let drawing = with_screens(&batch);
            batch.envs = drawing
                .fitting_envs(&Cuda::memory_budget(&watchdog, &drawing, starts)?)
                .max(batch.group());
        }
        let reason = format!("{}; {why}", device.name());
        Ok(Placed {
            engine: Engine::Cuda(Box::new(Cuda::new(device, watchdog, &batch, starts)?)),
            backend: Backend::Cuda,
            reason,
            is_fallback: false,
        })
    }
}

/// Returns the batch as it would be once it draws. A swarm that takes all the envs that fit must
/// still be able to draw, whatever its observations.
fn with_screens(batch: &Batch) -> Batch {
    Batch { has_screens: true, ..batch.clone() }
}

fn is_switched_on(variable: &str) -> bool {
    let value = std::env::var(variable).unwrap_or_default().trim().to_ascii_lowercase();
    !["", "0", "false", "no", "off"].contains(&&*value)
}
