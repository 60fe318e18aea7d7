//! The cuda backend: envs in a GPU's memory, one to a thread.

mod args;
mod io;
mod memory;
mod order;
mod run;
mod shelf;
mod staging;
mod states;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{CheckedBitPattern, Pod};
use rayon::prelude::*;
use swarmboy_driver::size;
use swarmboy_driver::{Device, DeviceBuffer, Function, PinnedBuffer, Stream};
use swarmboy_machine::fast::Op;
use swarmboy_machine::{Board, Location, Machine, Picture, Plan, SerialOutput, Status};

pub use self::io::DeviceIo;
use self::order::Order;
use self::run::Runner;
use self::shelf::{MACHINE, Shelf, decode};
use self::staging::{LEAST_SCRATCH_BYTES, Staged, Staging};
use super::{Batch, Engine, Env, Holder, Room, Transfer};
use crate::input::{Array, Selection};
use crate::{Buttons, Result, Sha256, Step, Watchdog};

const PTX: &str = include_str!("../../../../../kernels/ptx/emulator.ptx");
/// An env's buttons, its place in a selection, its seed and its next start, and its place in the order.
pub const BOOKKEEPING_BYTES: usize = 1 + (1 + 4) + (8 + 4) + Order::BYTES_PER_ENV;
/// At most this is set aside for the module, the threads' stacks and the driver's rounding.
const HEADROOM_BYTES: u64 = 256 << 20;
/// How many envs come to the host at a time to be hashed.
const ENVS_PER_DOWNLOAD: usize = 2048;

/// The hash of the GPU code that this build holds.
pub fn ptx_sha256() -> Sha256 {
    Sha256::of(PTX.as_bytes())
}

/// What a batch with so many start states takes on the device beside its envs.
fn shared_bytes(batch: &Batch, starts: usize) -> u64 {
    let tables = batch.game.cartridge.rom().len() * (1 + size_of::<Op>())
        + Order::SHARED_BYTES
        + LEAST_SCRATCH_BYTES;
    batch.shelved_bytes(starts).saturating_add(tables as u64)
}

pub struct Cuda {
    device: Device,
    pub watchdog: Watchdog,
    stream: Stream,
    batch: Batch,
    functions: Functions,
    runner: Runner,
    staging: Staging,
    buttons: Staged,
    /// The ROM, then the boot ROM.
    roms: DeviceBuffer<u8>,
    envs: Shelf,
    slots: Shelf,
    starts: Shelf,
    seeds: DeviceBuffer<u64>,
    /// Which start each env is about to take.
    picks: DeviceBuffer<i32>,
    observations: Arc<DeviceBuffer<u8>>,
    /// Made on first use, since a trainer on the GPU never needs it.
    host_observations: Option<PinnedBuffer<u8>>,
}

macro_rules! functions {
    ($($name:ident),*) => {
        struct Functions {
            $($name: Function,)*
        }

        impl Functions {
            fn of(module: &swarmboy_driver::Module) -> Result<Self> {
                Ok(Self { $($name: module.function(stringify!($name))?,)* })
            }
        }
    };
}

functions!(
    observe,
    observe_tiles,
    gather,
    scatter,
    statuses,
    copy_rows,
    pick_starts,
    begin_episodes
);

impl Cuda {
    /// What the guard leaves for a batch.
    pub fn room(watchdog: &Watchdog, batch: &Batch, starts: &[Env]) -> Result<Room> {
        let (gpu, available_bytes) = (watchdog.gpu(), watchdog.available_bytes()?);
        let total = gpu.memory().map_err(swarmboy_watchdog::Error::from)?.total_bytes;
        let (available, guard) = (size(available_bytes), 100.0 * watchdog.limits().guard_share());
        let description = format!(
            "the VRAM guard leaves {available} on {} ({guard:.0}% of {})",
            gpu.info().name,
            size(total)
        );
        let shared_bytes =
            shared_bytes(batch, starts.len()).saturating_add((total / 16).min(HEADROOM_BYTES));
        Ok(Room { available_bytes, shared_bytes, description, is_vram: true })
    }

    pub fn new(device: Device, watchdog: Watchdog, batch: &Batch, starts: &[Env]) -> Result<Self> {
        let beside = Self::room(&watchdog, batch, starts)?.shared_bytes;
        let bytes =
            (batch.envs as u64).saturating_mul(batch.bytes_per_env() as u64).saturating_add(beside);
        match watchdog.allocate(bytes, || Self::allocate(device, &watchdog, batch, starts)) {
            Ok(cuda) => cuda,
            Err(refusal) => {
                batch.check_fit(&Self::room(&watchdog, batch, starts)?).and(Err(refusal.into()))
            }
        }
    }

    fn allocate(
        device: Device,
        watchdog: &Watchdog,
        batch: &Batch,
        starts: &[Env],
    ) -> Result<Self> {
        let (module, stream, game) = (device.load_ptx(PTX)?, device.stream()?, &batch.game);
        let cuda = Self {
            watchdog: watchdog.clone(),
            batch: batch.clone(),
            functions: Functions::of(&module)?,
            runner: Runner::new(&device, &stream, &module, batch)?,
            staging: Staging::new(&device, watchdog, batch.envs, batch.slots)?,
            buttons: Staged::new(&device, batch.envs)?,
            roms: device.alloc_from(&[game.cartridge.rom(), &game.boot_rom].concat())?,
            envs: Shelf::new(&device, game, batch.envs)?,
            slots: Shelf::new(&device, game, batch.slots)?,
            starts: Shelf::of(&device, game, starts)?,
            seeds: device.alloc_zeros(batch.envs)?,
            picks: device.alloc_zeros(batch.envs)?,
            observations: Arc::new(device.alloc_zeros(batch.envs * batch.observation.bytes())?),
            host_observations: None,
            stream,
            device,
        };
        cuda.copy(&cuda.starts, &cuda.slots, args::Selection::ALL).map(|()| cuda)
    }

    /// The VRAM that its buffers take, but for what grows with the size of a gather or a copy.
    pub fn vram_bytes(&self) -> u64 {
        (self.batch.envs * self.batch.bytes_per_env()) as u64
            + shared_bytes(&self.batch, self.starts.len)
    }

    /// The envs from that one on.
    fn envs_from(&self, env: usize) -> args::Envs {
        let (game, ram_bytes) = (&self.batch.game, self.envs.ram_bytes);
        let board = Board {
            chip: game.cartridge.chip(),
            rom_bytes: game.cartridge.rom().len() as u32,
            ram_bytes: ram_bytes as u32,
            boot_rom_bytes: game.boot_rom.len() as u32,
        };
        let (machines, roms) =
            (self.envs.machines.device_ptr() + (env * MACHINE) as u64, self.roms.device_ptr());
        // An empty buffer has no address, and the kernel's slices need one.
        let rams = if ram_bytes == 0 {
            roms
        } else {
            self.envs.rams.device_ptr() + (env * ram_bytes) as u64
        };
        args::Envs { machines, rams, roms, board }
    }

    fn download<T: Pod>(&self, buffer: &DeviceBuffer<T>) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); buffer.len()];
        self.stream.download(buffer.as_slice(), &mut values)?;
        Ok(values)
    }

    fn download_part<T: CheckedBitPattern>(&self, env: usize, offset: usize) -> Result<T> {
        let mut bytes = vec![0; size_of::<T>()];
        self.envs.download_part(&self.stream, env, offset, &mut bytes)?;
        decode(&bytes)
    }
}

fn addresses(first: u16, len: usize) -> args::Places {
    args::Places { list: 0, first: first.into(), len: len as u32 }
}

impl Engine for Cuda {
    fn step(&mut self, buttons: Array<Buttons>, frames: Selection, step: Step) -> Result<()> {
        let frames = self.staging.selection(&self.stream, frames)?.within(1..=i32::MAX);
        let (envs, buttons) = (self.envs_from(0), self.buttons.put(&self.stream, buttons)?);
        // SAFETY: a swarm resets its envs when it is built, and checks each array's length.
        unsafe { self.runner.step(envs, buttons, frames, step)? };
        if step.draw { self.observe(0..self.envs.len, frames) } else { Ok(()) }
    }

    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()> {
        self.stream.upload(&[buttons.bits()], self.buttons.device.slice_mut(env..=env)?)?;
        // SAFETY: a swarm resets its envs when it is built.
        unsafe { self.runner.run_one(self.envs_from(0), env, self.buttons.device.as_slice(), plan) }
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn observations(&mut self) -> Result<&[u8]> {
        let host = match &mut self.host_observations {
            Some(host) => host,
            none => none.insert(self.device.alloc_pinned(self.observations.len())?),
        };
        self.stream.download_pinned_async(self.observations.as_slice(), host)?;
        Ok(host.as_slice()?)
    }

    fn hits(&mut self) -> Result<Vec<u32>> {
        self.download(&self.runner.hits)
    }

    fn captures(&mut self) -> Result<Vec<u8>> {
        self.download(&self.runner.captures)
    }

    fn set_starts(&mut self, starts: &[Env]) -> Result<()> {
        let bytes = (starts.len() * self.batch.game.state_bytes()) as u64;
        self.starts = self
            .watchdog
            .allocate(bytes, || Shelf::of(&self.device, &self.batch.game, starts))??;
        Ok(())
    }

    fn seeds(&mut self) -> Result<Vec<u64>> {
        self.download(&self.seeds)
    }

    fn set_seeds(&mut self, seeds: &[u64]) -> Result<()> {
        Ok(self.stream.upload(seeds, self.seeds.as_mut_slice())?)
    }

    fn reset(&mut self, envs: Selection) -> Result<()> {
        let selection = self.staging.selection(&self.stream, envs)?;
        self.begin_episodes(selection)
    }

    fn transfer(&mut self, transfer: Transfer, selection: Selection) -> Result<()> {
        let selection = self.staging.selection(&self.stream, selection)?;
        let sources = match transfer {
            Transfer::EnvsToSlots => return self.copy(&self.envs, &self.slots, selection),
            Transfer::SlotsToEnvs => {
                self.copy(&self.slots, &self.envs, selection).map(|()| self.slots.len)
            }
            Transfer::EnvsToEnvs => self.copy_among_envs(selection).map(|()| self.envs.len),
        };
        self.observe(0..self.envs.len, selection.indexing(sources?))
    }

    fn get(&mut self, holder: Holder) -> Result<Env> {
        match holder {
            Holder::Env(env) => self.envs.get(&self.stream, env),
            Holder::Slot(slot) => self.slots.get(&self.stream, slot),
        }
    }

    fn set(&mut self, holder: Holder, value: &Env) -> Result<()> {
        match holder {
            Holder::Env(env) => {
                self.envs.set(&self.stream, env, value)?;
                self.observe(env..env + 1, args::Selection::ALL)
            }
            Holder::Slot(slot) => self.slots.set(&self.stream, slot, value),
        }
    }

    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()> {
        match Machine::offset_of_memory(address, bytes.len()) {
            Some(offset) => self.envs.download_part(&self.stream, env, offset, bytes),
            None => self.read(env..env + 1, addresses(address, bytes.len()), bytes),
        }
    }

    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        self.write(
            env..env + 1,
            addresses(address, bytes.len()),
            Array::Host(bytes),
            0,
            args::Selection::ALL,
        )
    }

    fn gather(&mut self, locations: &[Location], rows: &mut [u8]) -> Result<()> {
        let places = self.staging.places(locations)?;
        self.read(0..self.envs.len, places, rows)
    }

    fn scatter(
        &mut self,
        locations: &[Location],
        rows: Array<u8>,
        stride: usize,
        envs: Selection,
    ) -> Result<()> {
        let (places, selection) =
            (self.staging.places(locations)?, self.staging.selection(&self.stream, envs)?);
        self.write(0..self.envs.len, places, rows, stride, selection)
    }

    fn picture(&mut self, env: usize) -> Result<Picture> {
        self.download_part(env, Machine::PICTURE_OFFSET)
    }

    fn serial_output(&mut self, env: usize) -> Result<SerialOutput> {
        self.download_part(env, Machine::SERIAL_OUTPUT_OFFSET)
    }

    fn statuses(&mut self, envs: Range<usize>) -> Result<Vec<Status>> {
        self.read_statuses(envs)
    }

    fn hashes(&mut self) -> Result<Vec<Sha256>> {
        let Shelf { len: envs, ram_bytes, .. } = self.envs;
        let mut hashes = Vec::with_capacity(envs);
        for first in (0..envs).step_by(ENVS_PER_DOWNLOAD) {
            let (machines, rams) =
                self.envs.download(&self.stream, first..envs.min(first + ENVS_PER_DOWNLOAD))?;
            let chunk = machines.par_chunks(MACHINE).enumerate().map(|(index, machine)| {
                Ok(super::hash(&decode(machine)?, &rams[index * ram_bytes..][..ram_bytes]))
            });
            hashes.extend(chunk.collect::<Result<Vec<_>>>()?);
        }
        Ok(hashes)
    }

    fn as_cuda(&self) -> Option<&Cuda> {
        Some(self)
    }

    fn as_cuda_mut(&mut self) -> Option<&mut Cuda> {
        Some(self)
    }
}
