//! One env in the host's memory, and what all the envs of a swarm share.

use std::sync::Arc;

use bytemuck::Zeroable;
use sha2::Digest;
use swarmboy_machine::{ChangeLog, Console, Machine, Picture, Screen, Snapshot};

use crate::{Cartridge, Model, Sha256};

/// The cartridge, the model and the boot ROM that all the envs of a swarm share.
#[derive(Clone)]
pub struct Game {
    pub cartridge: Cartridge,
    pub model: Model,
    /// The boot ROM, or no bytes if the swarm has none.
    pub boot_rom: Vec<u8>,
}

impl Game {
    pub fn with_ram<'a>(&'a self, ram: &'a mut [u8]) -> swarmboy_machine::Cartridge<'a> {
        let Self { cartridge, boot_rom, .. } = self;
        swarmboy_machine::Cartridge { chip: cartridge.chip(), rom: cartridge.rom(), ram, boot_rom }
    }

    pub fn console<'a>(&'a self, env: &'a mut Env) -> Console<'a> {
        Console::new(&mut env.machine, self.with_ram(&mut env.ram))
    }

    /// Calls `run` with an env's Game Boy and cartridge, borrowed together, and with the buffers to
    /// draw in if `draw` is true.
    pub fn with_console(
        &self,
        env: &mut Env,
        draw: bool,
        run: impl for<'a> FnOnce(Console<'a>, Option<Screen<'a>>),
    ) {
        let mut log = draw.then(ChangeLog::zeroed);
        let screen =
            log.as_mut().map(|log| Screen { picture: Arc::make_mut(&mut env.picture), log });
        run(Console::new(&mut env.machine, self.with_ram(&mut env.ram)), screen);
    }

    /// Returns an env that has not run yet.
    pub fn fresh_env(&self) -> Env {
        let machine = match self.boot_rom.is_empty() {
            true => Machine::post_boot(self.cartridge.header_checksum()),
            false => Machine::power_on(),
        };
        let ram = vec![0; self.cartridge.ram_bytes()];
        Env { machine: Box::new(machine), ram, picture: Arc::new(Picture::zeroed()) }
    }
}

/// One env in the host's memory.
#[derive(Clone)]
pub struct Env {
    pub machine: Box<Machine>,
    pub ram: Vec<u8>,
    /// The last picture that the env drew. Copies of an env share it until one of them draws.
    pub picture: Arc<Picture>,
}

impl Env {
    pub fn copy_from(&mut self, other: &Env) {
        *self.machine = *other.machine;
        self.ram.copy_from_slice(&other.ram);
        match Arc::get_mut(&mut self.picture) {
            Some(own) => *own = *other.picture,
            None => self.picture = other.picture.clone(),
        }
    }

    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot { machine: &self.machine, cartridge_ram: &self.ram, picture: &self.picture }
    }

    /// Returns the SHA-256 of the env's state by version 1 of the state hash, which covers the same
    /// fields in every release.
    pub fn hash_version_1(&self) -> Sha256 {
        let mut hasher = sha2::Sha256::new();
        self.snapshot().save_original_fields(&mut |bytes: &[u8]| hasher.update(bytes));
        Sha256(hasher.finalize().into())
    }

    /// Returns the SHA-256 of the env's state, over every section that this release saves in a
    /// state file.
    pub fn hash_all_sections(&self) -> Sha256 {
        let mut hasher = sha2::Sha256::new();
        self.snapshot().save(&mut |bytes: &[u8]| hasher.update(bytes));
        Sha256(hasher.finalize().into())
    }
}
