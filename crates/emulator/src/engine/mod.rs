//! The plumbing under a swarm: what each backend must do, and what they share.
//!
//! `Swarm` checks every argument first, so an engine is given only envs and ranges that exist,
//! and only the cuda engine is given arrays on a device.

pub mod cpu;
pub mod cuda;

use sha2::Digest;
use swarmboy_machine::{Console, Location, Machine, Picture, Plan, SerialOutput, Status};

use crate::input::{Array, Selection};
use crate::watchpoint::Watchlist;
use crate::{Buttons, Cartridge, Error, Model, Observation, Result, Sha256, Step, Variation};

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

    pub fn console<'a>(&'a self, env: &'a mut Env) -> Console<'a> {
        Console { machine: &mut env.machine, cartridge: self.with_ram(&mut env.ram) }
    }

    /// What a machine takes with its cartridge's RAM.
    pub fn state_bytes(&self) -> usize {
        size_of::<Machine>() + self.cartridge.ram_bytes()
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
    pub variation: Variation,
    pub slots: usize,
    pub watchlist: Watchlist,
}

impl Batch {
    /// What an env takes: its state, its observation, its watchpoints' results and its bookkeeping.
    pub fn bytes_per_env(&self) -> usize {
        self.game.state_bytes()
            + self.observation.bytes()
            + self.watchlist.bytes_per_env()
            + cuda::BOOKKEEPING_BYTES
    }

    /// What the slots and so many start states take.
    pub fn shelved_bytes(&self, starts: usize) -> u64 {
        (self.slots.saturating_add(starts) as u64)
            .saturating_mul(self.game.state_bytes() as u64 + 4)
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
        if self.slots > 0 && u128::from(room.shared_bytes) > available_bytes {
            return Err(Error::NoRoom {
                what: "so many slots",
                bytes: self.shelved_bytes(0).into(),
            });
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

/// Where a state is kept.
#[derive(Clone, Copy)]
pub enum Holder {
    Env(usize),
    Slot(usize),
}

/// A copy of states. Its selection has a row for each destination, whose number is the source.
#[derive(Clone, Copy)]
pub enum Transfer {
    SlotsToEnvs,
    EnvsToSlots,
    /// Every source is read before any destination is written.
    EnvsToEnvs,
}

/// Whatever changes an env's picture also renews its observation. Any call may return before its
/// work is done, and every later call sees its effect.
pub trait Engine: Send + Sync {
    /// Each env that `frames` selects runs that many frames of the step, and the others none.
    fn step(&mut self, buttons: Array<Buttons>, frames: Selection, step: Step) -> Result<()>;
    /// Runs one env alone, without renewing its observation or watching it.
    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()>;
    fn synchronize(&mut self) -> Result<()>;
    fn observations(&mut self) -> Result<&[u8]>;
    fn hits(&mut self) -> Result<Vec<u32>>;
    fn captures(&mut self) -> Result<Vec<u8>>;

    fn set_starts(&mut self, starts: &[Env]) -> Result<()>;
    fn seeds(&mut self) -> Result<Vec<u64>>;
    fn set_seeds(&mut self, seeds: &[u64]) -> Result<()>;
    /// Begins the next episode of each selected env.
    fn reset(&mut self, envs: Selection) -> Result<()>;
    fn transfer(&mut self, transfer: Transfer, selection: Selection) -> Result<()>;
    fn get(&mut self, holder: Holder) -> Result<Env>;
    fn set(&mut self, holder: Holder, value: &Env) -> Result<()>;

    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()>;
    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()>;
    /// Fills a row for each env. There is at least one location.
    fn gather(&mut self, locations: &[Location], rows: &mut [u8]) -> Result<()>;
    /// Writes a row to each selected env. The rows lie `stride` apart, which may be 0.
    fn scatter(
        &mut self,
        locations: &[Location],
        rows: Array<u8>,
        stride: usize,
        envs: Selection,
    ) -> Result<()>;
    fn picture(&mut self, env: usize) -> Result<Picture>;
    fn serial_output(&mut self, env: usize) -> Result<SerialOutput>;
    fn statuses(&mut self, envs: std::ops::Range<usize>) -> Result<Vec<Status>>;
    /// [`hash`] of every env.
    fn hashes(&mut self) -> Result<Vec<Sha256>>;

    fn as_cuda(&self) -> Option<&cuda::Cuda> {
        None
    }

    fn as_cuda_mut(&mut self) -> Option<&mut cuda::Cuda> {
        None
    }
}
