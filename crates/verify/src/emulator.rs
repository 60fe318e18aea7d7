//! What an emulator must offer to be tested.

use std::collections::BTreeMap;

use swarmboy::image::Image;
use swarmboy::{Buttons, Cartridge, Model, Region, Registers, Step, Swarm};

use crate::Result;

/// What a [`Backend`] is asked to start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The game.
    pub cartridge: Cartridge,
    /// The kind of Game Boy. [`Backend::start`] must fail on one that it does not emulate.
    pub model: Model,
    /// 256 bytes to run from power-on, with all RAM zero. Without them, the emulator starts the
    /// cartridge in its own way.
    pub boot_rom: Option<Vec<u8>>,
    /// How many independent machines to run.
    pub envs: usize,
}

impl Setup {
    /// One DMG, with no boot ROM.
    pub fn new(cartridge: Cartridge) -> Self {
        Self { cartridge, model: Model::Dmg, boot_rom: None, envs: 1 }
    }
}

/// A kind of emulator, which can be started any number of times.
pub trait Backend: Sync {
    /// Its name in verdicts and bundles.
    fn name(&self) -> String;

    /// Starts it.
    fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>>;
}

/// A running batch of Game Boys. Its frames must end where Swarmboy's and PyBoy's do.
pub trait Emulator {
    /// Runs a step on every env, each with its own buttons.
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()>;

    /// An env's registers. A halted processor's PC is after its HALT.
    fn registers(&mut self, env: usize) -> Result<Registers>;

    /// Clocks since power-on, of which a second has 4,194,304.
    fn clocks(&mut self, env: usize) -> Result<u64>;

    /// A copy of some of an env's memory, read with no side effect.
    fn read_memory(&mut self, env: usize, region: Region) -> Result<Vec<u8>>;

    /// The last frame that an env drew: 160x144, in the greys 255, 153, 85 and 0.
    fn screen(&mut self, env: usize) -> Result<Image>;

    /// What an env has sent through its serial port. Some conformance ROMs report this way.
    fn serial_output(&mut self, _env: usize) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// An env's state in the emulator's own format, for a bundle.
    fn save_state(&mut self, _env: usize) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Facts about where the emulator came from, for a run's `environment.json`.
    fn provenance(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// The swarm behind it, if there is one. A mismatch between two swarms is narrowed to an
    /// instruction.
    fn as_swarm(&mut self) -> Option<&mut Swarm> {
        None
    }
}
