//! Setting up a swarm, and choosing its backend.

use std::num::NonZero;
use std::{env, thread};

use swarmboy_driver::Device;

use crate::engine::cpu::{Cpu, Executor};
use crate::engine::cuda::Cuda;
use crate::engine::{Batch, Engine, Env, Game};
use crate::error::Count;
use crate::{Backend, Cartridge, Error, Observation, Result, State, Step, Swarm};

const BOOT_ROM_BYTES: usize = 256;
/// A core steps about this many envs in the time that a GPU takes for a step of any small batch.
const ENVS_PER_CORE_AT_PARITY: usize = 64;

/// The kind of Game Boy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Model {
    /// The original Game Boy.
    #[default]
    Dmg,
}

/// The settings of a swarm, begun by [`Swarm::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SwarmBuilder {
    cartridge: Cartridge,
    model: Model,
    envs: usize,
    backend: Backend,
    strict_gpu: bool,
    device: u32,
    threads: Option<usize>,
    step: Step,
    observation: Observation,
    boot_rom: Option<Vec<u8>>,
    start_state: Option<State>,
}

/// An engine, its backend, and why it was chosen.
type Choice = (Box<dyn Engine>, Backend, String);

impl SwarmBuilder {
    pub(crate) fn new(cartridge: Cartridge) -> Self {
        Self {
            cartridge,
            model: Model::default(),
            envs: 1,
            backend: Backend::default(),
            strict_gpu: false,
            device: 0,
            threads: None,
            step: Step::default(),
            observation: Observation::default(),
            boot_rom: None,
            start_state: None,
        }
    }

    /// The number of envs. The default is 1.
    pub fn envs(self, envs: usize) -> Self {
        Self { envs, ..self }
    }

    /// The kind of Game Boy.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Makes [`Backend::Auto`] fail if there is no usable GPU, and not fall back to the CPU.
    /// Setting the environment variable `SWARMBOY_STRICT_GPU` to 1 does the same.
    pub fn strict_gpu(self, strict_gpu: bool) -> Self {
        Self { strict_gpu, ..self }
    }

    /// The GPU to use, by its CUDA ordinal. The default is 0.
    pub fn device(self, device: u32) -> Self {
        Self { device, ..self }
    }

    /// The threads of the cpu and precise backends. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The frames in a step. The default is 24.
    pub fn frames_per_step(self, frames: u32) -> Self {
        Self { step: Step { frames, ..self.step }, ..self }
    }

    /// The frames of a step for which its buttons are down. The default is 8.
    pub fn hold(self, frames: u32) -> Self {
        Self { step: self.step.hold(frames), ..self }
    }

    /// The form of the observations. The default is [`Observation::HalfMean`].
    pub fn observation(self, observation: Observation) -> Self {
        Self { observation, ..self }
    }

    /// Starts from power-on with this boot ROM of 256 bytes. Without one, a machine starts at 0100
    /// as the DMG's own boot ROM leaves it.
    pub fn boot_rom(self, boot_rom: impl Into<Vec<u8>>) -> Self {
        Self { boot_rom: Some(boot_rom.into()), ..self }
    }

    /// The state that every env starts from, and that a reset returns it to.
    pub fn start_state(self, state: State) -> Self {
        Self { start_state: Some(state), ..self }
    }

    /// Checks the settings, chooses the backend and allocates the envs.
    pub fn build(self) -> Result<Swarm> {
        let counts = [
            ("envs", self.envs),
            ("frames per step", self.step.frames as usize),
            ("threads", self.cores()),
        ];
        if let Some(&(name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(Error::Zero { name });
        }
        if let Some(bytes) =
            self.boot_rom.as_ref().map(Vec::len).filter(|&bytes| bytes != BOOT_ROM_BYTES)
        {
            return Err(Error::BootRomSize { bytes });
        }
        let boot_rom = self.boot_rom.clone().unwrap_or_default();
        let game = Game { cartridge: self.cartridge.clone(), model: self.model, boot_rom };
        let start = match &self.start_state {
            Some(state) => state.decode(&game)?,
            None => game.fresh_env(),
        };
        let batch = Batch { game, envs: self.envs, observation: self.observation };
        let (engine, backend, reason) = match self.backend {
            Backend::Auto => self.choose(&batch, &start)?,
            Backend::Cuda => on_gpu(Device::open(self.device)?, &batch, &start, "as asked")?,
            backend => self.on_cpu(backend, &batch, &start, "as asked")?,
        };
        Ok(Swarm { engine, batch, step: self.step, backend, reason })
    }

    fn choose(&self, batch: &Batch, start: &Env) -> Result<Choice> {
        let strict = self.strict_gpu || is_switched_on("SWARMBOY_STRICT_GPU");
        let parity = self.cores().saturating_mul(ENVS_PER_CORE_AT_PARITY);
        if self.envs <= parity {
            if strict {
                Device::open(self.device)?;
            }
            return self.on_cpu(
                Backend::Cpu,
                batch,
                start,
                &format!("faster than a GPU up to {} envs", Count(parity)),
            );
        }
        match Device::open(self.device) {
            Ok(device) => on_gpu(
                device,
                batch,
                start,
                &format!("faster than the CPU above {} envs", Count(parity)),
            ),
            Err(error) if strict => Err(error.into()),
            Err(error) => {
                self.on_cpu(Backend::Cpu, batch, start, &format!("no usable GPU: {error}"))
            }
        }
    }

    fn on_cpu(&self, backend: Backend, batch: &Batch, start: &Env, why: &str) -> Result<Choice> {
        let executor = if backend == Backend::Precise { Executor::Precise } else { Executor::Fast };
        let threads = self.cores().min(self.envs);
        let reason = format!("{threads} thread{}; {why}", if threads == 1 { "" } else { "s" });
        Ok((Box::new(Cpu::new(batch.clone(), start, executor, threads)?), backend, reason))
    }

    fn cores(&self) -> usize {
        self.threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get))
    }
}

fn on_gpu(device: Device, batch: &Batch, start: &Env, why: &str) -> Result<Choice> {
    let reason = format!("{}; {why}", device.name());
    Ok((Box::new(Cuda::new(device, batch, start)?), Backend::Cuda, reason))
}

fn is_switched_on(variable: &str) -> bool {
    let value = env::var(variable).unwrap_or_default().trim().to_ascii_lowercase();
    !["", "0", "false", "no", "off"].contains(&&*value)
}
