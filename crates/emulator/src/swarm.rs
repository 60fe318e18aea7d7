//! A batch of Game Boys.

use std::fmt;
use std::ops::RangeBounds;

use crate::engine::{Batch, Engine};
use crate::image::Image;
use crate::{Backend, Buttons, Cartridge, DeviceIo, Error, Observation, Region, Registers, Result};
use crate::{Script, Sha256, State, Status, Step, SwarmBuilder, region};

/// Many Game Boys, called envs, that run one cartridge and step together.
///
/// Between calls, every env stands at the end of a frame. On a GPU, a step is queued and the call
/// returns; whatever reads a result waits for it.
pub struct Swarm {
    pub(crate) engine: Box<dyn Engine>,
    pub(crate) batch: Batch,
    pub(crate) step: Step,
    pub(crate) backend: Backend,
    pub(crate) reason: String,
}

/// What it is.
impl Swarm {
    /// Begins the settings of a swarm that runs `cartridge`.
    pub fn builder(cartridge: Cartridge) -> SwarmBuilder {
        SwarmBuilder::new(cartridge)
    }

    /// The number of envs.
    pub fn envs(&self) -> usize {
        self.batch.envs
    }

    /// The cartridge that they run.
    pub fn cartridge(&self) -> &Cartridge {
        &self.batch.game.cartridge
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
        self.batch.observation
    }

    /// The VRAM or RAM that each env takes, with its observation.
    pub fn bytes_per_env(&self) -> usize {
        self.batch.bytes_per_env()
    }

    /// The VRAM that all its buffers take, if it runs on a GPU.
    pub fn vram_bytes(&self) -> Option<u64> {
        (self.backend == Backend::Cuda).then(|| crate::engine::cuda::vram_bytes(&self.batch))
    }

    /// The watchdog of its GPU, if it runs on one.
    pub fn watchdog(&mut self) -> Option<&crate::Watchdog> {
        Some(&self.engine.as_cuda()?.watchdog)
    }
}

/// Running.
impl Swarm {
    /// Takes a step of the shape that the swarm was built with, given each env's buttons.
    pub fn step(&mut self, buttons: &[Buttons]) -> Result<()> {
        self.step_with(buttons, self.step)
    }

    /// Takes a step of any shape.
    pub fn step_with(&mut self, buttons: &[Buttons], step: Step) -> Result<()> {
        self.check_one_per_env("button sets", buttons.len())?;
        if step.frames == 0 {
            return Err(Error::Zero { name: "frames per step" });
        }
        self.engine.step(buttons, step)
    }

    /// Runs the first `frames` frames of a script on every env, and draws the last.
    pub fn play(&mut self, script: &Script, frames: u32) -> Result<()> {
        script
            .steps(0..frames)
            .try_for_each(|(buttons, step)| self.step_with(&vec![buttons; self.envs()], step))
    }

    /// Waits until all the steps so far have run.
    pub fn synchronize(&mut self) -> Result<()> {
        self.engine.synchronize()
    }

    /// Returns every env to the start state.
    pub fn reset(&mut self) -> Result<()> {
        self.reset_where(&vec![true; self.envs()])
    }

    /// Returns each env whose element is true to the start state.
    pub fn reset_where(&mut self, mask: &[bool]) -> Result<()> {
        self.check_one_per_env("mask elements", mask.len())?;
        self.engine.reset(mask)
    }

    /// Lends the buffers of buttons and observations on the GPU. It fails on other backends.
    pub fn device_io(&mut self) -> Result<DeviceIo<'_>> {
        let backend = self.backend;
        Ok(self.engine.as_cuda().ok_or(Error::NotOnDevice { backend })?.io())
    }

    /// Queues a step with the buttons in [`DeviceIo::buttons`], and copies nothing.
    pub fn step_on_device(&mut self) -> Result<()> {
        let backend = self.backend;
        self.engine.as_cuda().ok_or(Error::NotOnDevice { backend })?.step_on_device(self.step)
    }
}

/// Looking at envs, and changing them.
impl Swarm {
    /// The observation of the last frame drawn, env after env.
    pub fn observations(&mut self) -> Result<&[u8]> {
        self.engine.observations()
    }

    /// The last frame that an env drew, at 160x144 whatever the form of the observations.
    pub fn screen(&mut self, env: usize) -> Result<Image> {
        self.check_env(env)?;
        Ok(Image::of(&self.engine.picture(env)?))
    }

    /// An env's registers.
    pub fn registers(&mut self, env: usize) -> Result<Registers> {
        Ok(self.status(env)?.registers)
    }

    /// An env's registers and clock, and whether it runs, sleeps or has locked up.
    pub fn status(&mut self, env: usize) -> Result<Status> {
        self.check_env(env)?;
        Ok(Status::of(self.engine.statuses(env..env + 1)?[0]))
    }

    /// The status of every env.
    pub fn statuses(&mut self) -> Result<Vec<Status>> {
        Ok(self.engine.statuses(0..self.batch.envs)?.into_iter().map(Status::of).collect())
    }

    /// The last 1,024 bytes that an env has sent through its serial port.
    pub fn serial_output(&mut self, env: usize) -> Result<Vec<u8>> {
        self.check_env(env)?;
        Ok(self.engine.serial_output(env)?.bytes().collect())
    }

    /// Reads an env's memory as its processor would, but past the locks of VRAM, OAM and DMA, and
    /// with no side effect. Only the bytes asked for are moved.
    pub fn read_memory(&mut self, env: usize, addresses: impl RangeBounds<u16>) -> Result<Vec<u8>> {
        self.check_env(env)?;
        let (start, end) = region::bounds(addresses);
        if start == end {
            return Ok(Vec::new());
        }
        let region = Region::between(start, end)?;
        let mut bytes = vec![0; region.size()];
        self.engine.peek(env, region.first(), &mut bytes)?;
        Ok(bytes)
    }

    /// Writes an env's memory as its processor would, but past the locks. So a write below 8000
    /// goes to the mapper, and one to an I/O register has that register's effect.
    pub fn write_memory(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        self.check_env(env)?;
        if bytes.is_empty() {
            return Ok(());
        }
        Region::between(address.into(), usize::from(address) + bytes.len())?;
        self.engine.poke(env, address, bytes)
    }
}

/// States.
impl Swarm {
    /// Saves an env.
    pub fn save_state(&mut self, env: usize) -> Result<State> {
        self.check_env(env)?;
        Ok(State::encode(&self.engine.get(env)?, &self.batch.game))
    }

    /// Replaces an env, with its picture and its observation.
    pub fn load_state(&mut self, env: usize, state: &State) -> Result<()> {
        self.check_env(env)?;
        self.engine.set(env, &state.decode(&self.batch.game)?)
    }

    /// Changes the state that a reset returns to. It resets nothing itself.
    pub fn set_start_state(&mut self, state: &State) -> Result<()> {
        self.engine.set_start(&state.decode(&self.batch.game)?)
    }

    /// A hash of all that the envs' futures depend on, which leaves out their pictures. It is the
    /// hash of each env's hash, in order.
    pub fn state_sha256(&mut self) -> Result<Sha256> {
        let hashes: Vec<u8> = self.engine.hashes()?.iter().flat_map(|hash| hash.0).collect();
        Ok(Sha256::of(&hashes))
    }

    pub(crate) fn check_env(&self, env: usize) -> Result<()> {
        let envs = self.envs();
        if env < envs { Ok(()) } else { Err(Error::NoSuchEnv { env, envs }) }
    }

    fn check_one_per_env(&self, what: &'static str, given: usize) -> Result<()> {
        let envs = self.envs();
        if given == envs { Ok(()) } else { Err(Error::NotOnePerEnv { what, given, envs }) }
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
