//! A batch of Game Boys.

mod inspect;
mod memory;
mod preview;
mod recorder;
mod states;
mod steps;

use std::collections::BTreeMap;
use std::fmt;

use bytemuck::NoUninit;

pub use self::preview::Preview;
use self::recorder::Recorder;
use crate::engine::Engine;
use crate::engine::cuda::Cuda;
use crate::input::Array;
use crate::interrupt::Interrupt;
use crate::placement::Placed;
use crate::{Backend, Cartridge, DeviceIo, Error, Input, Observation, Result, Step, SwarmBuilder};

/// Many Game Boys, called envs, that run one cartridge and step together.
///
/// Between calls, every env stands at the end of a frame. On a GPU, a step is queued and the call
/// returns; whatever reads a result waits for it. Each array that it takes is an [`Input`], and so may
/// be on the GPU too.
pub struct Swarm {
    engine: Engine,
    interrupt: Interrupt,
    step: Step,
    backend: Backend,
    reason: String,
    recorders: BTreeMap<usize, Recorder>,
}

/// What it is.
impl Swarm {
    /// Begins the settings of a swarm that runs `cartridge`.
    pub fn builder(cartridge: Cartridge) -> SwarmBuilder {
        SwarmBuilder::new(cartridge)
    }

    pub(crate) fn new(
        Placed { engine, backend, reason }: Placed,
        step: Step,
        interrupt: Interrupt,
    ) -> Self {
        Self { engine, interrupt, step, backend, reason, recorders: BTreeMap::new() }
    }

    /// The number of envs.
    pub fn envs(&self) -> usize {
        self.engine.batch().envs
    }

    /// The cartridge that they run.
    pub fn cartridge(&self) -> &Cartridge {
        &self.engine.batch().game.cartridge
    }

    /// The backend that it runs on, which is never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What the backend runs on and why it was chosen, for a person to read.
    pub fn backend_reason(&self) -> &str {
        &self.reason
    }

    /// The form of its observations.
    pub fn observation(&self) -> Observation {
        self.engine.batch().observation
    }

    /// The shape of [`Self::step`].
    pub fn default_step(&self) -> Step {
        self.step
    }

    /// The VRAM or RAM that each env takes, with its observation.
    pub fn bytes_per_env(&self) -> usize {
        self.engine.batch().bytes_per_env()
    }

    /// The VRAM that all its buffers take, if it runs on a GPU.
    pub fn vram_bytes(&self) -> Option<u64> {
        match &self.engine {
            Engine::Cuda(cuda) => Some(cuda.vram_bytes()),
            Engine::Cpu(_) => None,
        }
    }

    /// The watchdog of its GPU, if it runs on one.
    pub fn watchdog(&self) -> Option<&crate::Watchdog> {
        match &self.engine {
            Engine::Cuda(cuda) => Some(&cuda.watchdog),
            Engine::Cpu(_) => None,
        }
    }

    /// Lends its stream and its results on the GPU. It fails on other backends.
    pub fn device_io(&mut self) -> Result<DeviceIo<'_>> {
        Ok(self.cuda()?.io())
    }
}

/// Checking arguments.
impl Swarm {
    fn cuda(&mut self) -> Result<&mut Cuda> {
        match &mut self.engine {
            Engine::Cuda(cuda) => Ok(cuda),
            Engine::Cpu(_) => Err(Error::NotOnDevice { backend: self.backend }),
        }
    }

    fn check_env(&self, env: usize) -> Result<()> {
        let envs = self.envs();
        if env < envs { Ok(()) } else { Err(Error::NoSuchEnv { env, envs }) }
    }

    fn check_one_per_env(&self, what: &'static str, given: usize) -> Result<()> {
        let envs = self.envs();
        if given == envs { Ok(()) } else { Err(Error::NotOnePerEnv { what, given, envs }) }
    }

    /// Passes an array on if it lies where the engine can read it.
    fn reachable<'a, T>(&mut self, Input(array): Input<'a, T>) -> Result<Array<'a, T>> {
        if let Array::Device(bytes) = &array {
            self.device_io()?.stream.address_of(*bytes)?;
        }
        Ok(array)
    }

    fn one_per_env<'a, T: NoUninit>(
        &mut self,
        what: &'static str,
        input: Input<'a, T>,
    ) -> Result<Array<'a, T>> {
        self.check_one_per_env(what, input.0.len())?;
        self.reachable(input)
    }
}

impl fmt::Debug for Swarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Swarm")
            .field("cartridge", self.cartridge())
            .field("envs", &self.envs())
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}
