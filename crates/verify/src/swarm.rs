//! Swarmboy's own backends under test.

use swarmboy::image::Image;
use swarmboy::{Buttons, Cartridge, Model, Region, Registers, Step, Swarm};

use crate::{Backend, Emulator, Result, Setup};

/// One of Swarmboy's backends, on a chosen GPU. A plain [`swarmboy::Backend`] uses GPU 0.
#[derive(Clone, Copy, Debug)]
pub struct SwarmBackend {
    backend: swarmboy::Backend,
    device: u32,
}

impl SwarmBackend {
    /// Pairs `backend` with the GPU whose CUDA ordinal is `device`.
    pub fn new(backend: swarmboy::Backend, device: u32) -> Self {
        Self { backend, device }
    }
}

impl Backend for SwarmBackend {
    fn name(&self) -> String {
        self.backend.name().into()
    }

    fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>> {
        let mut builder =
            Swarm::builder(setup.cartridge.clone()).backend(self.backend).device(self.device);
        if let Some(boot_rom) = &setup.boot_rom {
            builder = builder.boot_rom(&**boot_rom);
        }
        Ok(Box::new(builder.model(setup.model).envs(setup.envs).build()?))
    }

    fn start_together(&self, model: Model, cartridges: &[&Cartridge]) -> Result<Option<Swarm>> {
        let games = cartridges.iter().map(|&game| Swarm::builder(game.clone()).model(model));
        let Some(builder) = games.reduce(|all, game| all.add_game(game)) else { return Ok(None) };
        Ok(Some(builder.backend(self.backend).device(self.device).envs(cartridges.len()).build()?))
    }
}

impl Backend for swarmboy::Backend {
    fn name(&self) -> String {
        self.to_string()
    }

    fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>> {
        SwarmBackend::new(*self, 0).start(setup)
    }

    fn start_together(&self, model: Model, cartridges: &[&Cartridge]) -> Result<Option<Swarm>> {
        SwarmBackend::new(*self, 0).start_together(model, cartridges)
    }
}

impl Emulator for Swarm {
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()> {
        Ok(self.step_with(buttons, step)?)
    }

    fn registers(&mut self, env: usize) -> Result<Registers> {
        Ok(Swarm::registers(self, env)?)
    }

    fn clocks(&mut self, env: usize) -> Result<u64> {
        Ok(self.status(env)?.clocks)
    }

    fn read_memory(&mut self, env: usize, region: Region) -> Result<Vec<u8>> {
        Ok(Swarm::read_memory(self, env, region)?)
    }

    fn screen(&mut self, env: usize) -> Result<Image> {
        Ok(Swarm::screen(self, env)?)
    }

    fn serial_output(&mut self, env: usize) -> Result<Vec<u8>> {
        Ok(Swarm::serial_output(self, env)?)
    }

    fn save_state(&mut self, env: usize) -> Result<Option<Vec<u8>>> {
        Ok(Some(Swarm::save_state(self, env)?.as_bytes().into()))
    }

    fn as_swarm(&mut self) -> Option<&mut Swarm> {
        Some(self)
    }
}
