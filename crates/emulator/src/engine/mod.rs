//! The plumbing under a swarm: what each backend must do, and what they share.
//!
//! `Swarm` checks every argument first, so an engine is given only envs and ranges that exist.

pub mod cpu;
pub mod cuda;

use sha2::Digest;
use swarmboy_machine::{Machine, Picture, Plan, SerialOutput, Status};

use crate::{Buttons, Cartridge, Error, Model, Observation, Result, Sha256, Step};

/// What all the envs of a swarm share.
#[derive(Clone)]
pub struct Game {
    pub cartridge: Cartridge,
    pub model: Model,
    /// Empty if there is none.
    pub boot_rom: Vec<u8>,
}

impl Game {
    pub fn with_ram<'a>(&'a self, ram: &'a mut [u8]) -> swarmboy_machine::Cartridge<'a> {
        let Self { cartridge, boot_rom, .. } = self;
        swarmboy_machine::Cartridge { chip: cartridge.chip(), rom: cartridge.rom(), ram, boot_rom }
    }

    /// An env that has not run yet.
    pub fn fresh_env(&self) -> Env {
        let machine = match self.boot_rom.is_empty() {
            true => Machine::post_boot(self.cartridge.header_checksum()),
            false => Machine::power_on(),
        };
        Env { machine: Box::new(machine), ram: vec![0; self.cartridge.ram_bytes()] }
    }
}

/// One env in the host's memory.
#[derive(Clone)]
pub struct Env {
    pub machine: Box<Machine>,
    pub ram: Vec<u8>,
}

impl Env {
    pub fn copy_from(&mut self, other: &Env) {
        *self.machine = *other.machine;
        self.ram.copy_from_slice(&other.ram);
    }
}

/// The hash of an env's state, without its picture.
pub fn hash(machine: &Machine, ram: &[u8]) -> Sha256 {
    let mut hasher = sha2::Sha256::new();
    machine.save(ram, &mut |bytes: &[u8]| hasher.update(bytes));
    Sha256(hasher.finalize().into())
}

/// The size and form of a swarm.
#[derive(Clone)]
pub struct Batch {
    pub game: Game,
    pub envs: usize,
    pub observation: Observation,
}

impl Batch {
    /// What an env takes: its machine, its cartridge's RAM, its observation, a byte each for its
    /// buttons and its place in a mask, and its place in a GPU's order.
    pub fn bytes_per_env(&self) -> usize {
        let bookkeeping = 2 + cuda::Order::BYTES_PER_ENV;
        size_of::<Machine>()
            + self.game.cartridge.ram_bytes()
            + self.observation.bytes()
            + bookkeeping
    }

    /// How many envs fit in some room.
    pub fn fitting_envs(&self, room: &Room) -> usize {
        (room.available_bytes.saturating_sub(room.shared_bytes) / self.bytes_per_env() as u64)
            as usize
    }

    /// Fails unless the batch fits.
    pub fn check_fit(&self, room: &Room) -> Result<()> {
        let needed_bytes =
            self.envs as u128 * self.bytes_per_env() as u128 + u128::from(room.shared_bytes);
        let (envs, fitting_envs, available_bytes) =
            (self.envs, self.fitting_envs(room), room.available_bytes.into());
        if needed_bytes <= available_bytes {
            return Ok(());
        }
        let (room, is_vram) = (room.description.clone(), room.is_vram);
        Err(Error::TooManyEnvs { envs, room, is_vram, needed_bytes, available_bytes, fitting_envs })
    }
}

/// The memory that a batch may take.
pub struct Room {
    pub available_bytes: u64,
    /// What the batch needs of it beside its envs.
    pub shared_bytes: u64,
    /// Says how much there is and why, after "and".
    pub description: String,
    pub is_vram: bool,
}

/// Whatever changes an env's picture also renews its observation.
pub trait Engine: Send + Sync {
    /// May return before the step has run. Every later call sees its effect.
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()>;
    /// Runs one env alone, without renewing its observation.
    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()>;
    fn synchronize(&mut self) -> Result<()>;
    fn set_start(&mut self, start: &Env) -> Result<()>;
    /// Copies the start over each env whose element is true.
    fn reset(&mut self, mask: &[bool]) -> Result<()>;
    fn observations(&mut self) -> Result<&[u8]>;

    fn get(&mut self, env: usize) -> Result<Env>;
    fn set(&mut self, env: usize, value: &Env) -> Result<()>;
    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()>;
    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()>;
    fn picture(&mut self, env: usize) -> Result<Picture>;
    fn serial_output(&mut self, env: usize) -> Result<SerialOutput>;
    fn statuses(&mut self, envs: std::ops::Range<usize>) -> Result<Vec<Status>>;
    /// [`hash`] of every env.
    fn hashes(&mut self) -> Result<Vec<Sha256>>;

    fn as_cuda(&mut self) -> Option<&mut cuda::Cuda> {
        None
    }
}
