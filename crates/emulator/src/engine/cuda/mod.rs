//! The cuda backend: envs in a GPU's memory, one to a thread.

mod io;
mod kernels;
mod order;

use std::ops::Range;

use bytemuck::CheckedBitPattern;
use rayon::prelude::*;
use swarmboy_driver::{Device, PinnedBuffer};
use swarmboy_machine::{Machine, Picture, Plan, SerialOutput, Status};

pub use self::io::DeviceIo;
use self::kernels::{Kernels, MACHINE};
pub use self::order::Order;
use super::{Batch, Engine, Env, Room};
use crate::error::Bytes;
use crate::{Buttons, Error, Result, Sha256, Step, Watchdog};

/// At most this is set aside for the module, the threads' stacks and the driver's rounding.
const HEADROOM_BYTES: u64 = 256 << 20;
/// How many envs come to the host at a time to be hashed.
const ENVS_PER_DOWNLOAD: usize = 2048;

/// The hash of the GPU code that this build holds.
pub fn ptx_sha256() -> Sha256 {
    Sha256::of(kernels::PTX.as_bytes())
}

/// The VRAM that a batch's buffers take.
pub fn vram_bytes(batch: &Batch) -> u64 {
    (batch.envs * batch.bytes_per_env() + Kernels::shared_bytes(batch)) as u64
}

pub struct Cuda {
    device: Device,
    pub watchdog: Watchdog,
    kernels: Kernels,
    staged_buttons: PinnedBuffer<u8>,
    /// Made on first use, since a trainer on the GPU never needs it.
    host_observations: Option<PinnedBuffer<u8>>,
}

impl Cuda {
    /// What the guard leaves for a batch.
    pub fn room(watchdog: &Watchdog, batch: &Batch) -> Result<Room> {
        let (gpu, available_bytes) = (watchdog.gpu(), watchdog.available_bytes()?);
        let total = gpu.memory().map_err(swarmboy_watchdog::Error::from)?.total_bytes;
        let (available, guard) =
            (Bytes(available_bytes.into()), 100.0 * watchdog.limits().guard_share());
        let description = format!(
            "the VRAM guard leaves {available} on {} ({guard:.0}% of {})",
            gpu.info().name,
            Bytes(total.into())
        );
        let shared_bytes = Kernels::shared_bytes(batch) as u64 + (total / 16).min(HEADROOM_BYTES);
        Ok(Room { available_bytes, shared_bytes, description, is_vram: true })
    }

    pub fn new(device: Device, watchdog: Watchdog, batch: &Batch, start: &Env) -> Result<Self> {
        let room = Self::room(&watchdog, batch)?;
        let bytes = (batch.envs as u64)
            .saturating_mul(batch.bytes_per_env() as u64)
            .saturating_add(room.shared_bytes);
        let kernels = match watchdog.allocate(bytes, || Kernels::new(&device, batch)) {
            Err(refusal) => {
                return Err(batch
                    .check_fit(&Self::room(&watchdog, batch)?)
                    .err()
                    .unwrap_or(refusal.into()));
            }
            Ok(kernels) => kernels?,
        };
        let mut cuda = Self {
            kernels,
            staged_buttons: device.alloc_pinned(batch.envs)?,
            host_observations: None,
            device,
            watchdog,
        };
        cuda.set_start(start)?;
        cuda.reset(&vec![true; batch.envs])?;
        cuda.synchronize()?;
        Ok(cuda)
    }

    /// Queues a step with the buttons that are on the device.
    pub fn step_on_device(&mut self, step: Step) -> Result<()> {
        for plan in step.plans(self.kernels.frames_per_launch) {
            self.kernels.run(plan)?;
        }
        if step.draw {
            self.kernels.observe(0..self.kernels.envs())?;
        }
        Ok(())
    }

    fn download_part<T: CheckedBitPattern>(&self, env: usize, offset: usize) -> Result<T> {
        let mut bytes = vec![0; size_of::<T>()];
        self.kernels.download_part(env, offset, &mut bytes)?;
        decode(&bytes)
    }
}

fn decode<T: CheckedBitPattern>(bytes: &[u8]) -> Result<T> {
    bytemuck::checked::try_pod_read_unaligned(bytes).map_err(|_| Error::CorruptDeviceMemory)
}

impl Engine for Cuda {
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()> {
        self.staged_buttons.as_mut_slice()?.copy_from_slice(bytemuck::cast_slice(buttons));
        self.kernels
            .stream
            .upload_pinned_async(&mut self.staged_buttons, self.kernels.buttons.as_mut_slice())?;
        self.step_on_device(step)
    }

    fn run_one(&mut self, env: usize, buttons: Buttons, plan: Plan) -> Result<()> {
        // The caller may have left buttons on the device for the next step.
        let (kernels, mut kept) = (&mut self.kernels, [0]);
        kernels.stream.download(kernels.buttons.slice(env..=env)?, &mut kept)?;
        kernels.stream.upload(&[buttons.bits()], kernels.buttons.slice_mut(env..=env)?)?;
        kernels.run_one(env, plan)?;
        Ok(kernels.stream.upload(&kept, kernels.buttons.slice_mut(env..=env)?)?)
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(self.kernels.stream.synchronize()?)
    }

    fn set_start(&mut self, start: &Env) -> Result<()> {
        Ok(self.kernels.upload(self.kernels.envs(), start)?)
    }

    fn reset(&mut self, mask: &[bool]) -> Result<()> {
        Ok(self.kernels.reset(mask)?)
    }

    fn observations(&mut self) -> Result<&[u8]> {
        let source = self.kernels.observations.as_slice();
        let host = match &mut self.host_observations {
            Some(host) => host,
            none => none.insert(self.device.alloc_pinned(source.len())?),
        };
        self.kernels.stream.download_pinned_async(source, host)?;
        Ok(host.as_slice()?)
    }

    fn get(&mut self, env: usize) -> Result<Env> {
        let (machine, ram) = self.kernels.download(env..env + 1)?;
        Ok(Env { machine: Box::new(decode(&machine)?), ram })
    }

    fn set(&mut self, env: usize, value: &Env) -> Result<()> {
        self.kernels.upload(env, value)?;
        Ok(self.kernels.observe(env..env + 1)?)
    }

    fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()> {
        Ok(match Machine::offset_of_memory(address, bytes.len()) {
            Some(offset) => self.kernels.download_part(env, offset, bytes),
            None => self.kernels.peek(env, address, bytes),
        }?)
    }

    fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        Ok(self.kernels.poke(env, address, bytes)?)
    }

    fn picture(&mut self, env: usize) -> Result<Picture> {
        self.download_part(env, Machine::PICTURE_OFFSET)
    }

    fn serial_output(&mut self, env: usize) -> Result<SerialOutput> {
        self.download_part(env, Machine::SERIAL_OUTPUT_OFFSET)
    }

    fn statuses(&mut self, envs: Range<usize>) -> Result<Vec<Status>> {
        self.kernels.statuses(envs)?.chunks(size_of::<Status>()).map(decode).collect()
    }

    fn hashes(&mut self) -> Result<Vec<Sha256>> {
        let (envs, ram_bytes) = (self.kernels.envs(), self.kernels.ram_bytes());
        let mut hashes = Vec::with_capacity(envs);
        for first in (0..envs).step_by(ENVS_PER_DOWNLOAD) {
            let (machines, rams) =
                self.kernels.download(first..envs.min(first + ENVS_PER_DOWNLOAD))?;
            let chunk = machines.par_chunks(MACHINE).enumerate().map(|(index, machine)| {
                Ok(super::hash(&decode(machine)?, &rams[index * ram_bytes..][..ram_bytes]))
            });
            hashes.extend(chunk.collect::<Result<Vec<_>>>()?);
        }
        Ok(hashes)
    }

    fn as_cuda(&mut self) -> Option<&mut Cuda> {
        Some(self)
    }
}
