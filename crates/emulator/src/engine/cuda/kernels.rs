//! The emulator's kernels, and the memory that they work on.
//!
//! Every launch on the machines is made here, with buffers that were sized here.

use std::ops::Range;

use bytemuck::Pod;
use swarmboy_driver::{
    ByValue, Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Function, LaunchConfig, Result,
    Stream,
};
use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::{Board, Machine, Plan, Status, View};

use super::order::Order;
use crate::engine::{Batch, Env};

pub const PTX: &str = include_str!("../../../../../kernels/ptx/emulator.ptx");

pub const MACHINE: usize = size_of::<Machine>();
const WARP: u32 = 32;
/// Threads in a block of the kernels that take a block for each env.
const BLOCK: u32 = 128;
/// The most frames in one launch, and envs for each multiprocessor, which holds 512 at once.
const LAUNCH: (u32, usize) = (32, 2048);
/// The same where the system resets a GPU whose kernel takes 2 s. A frame with no idle time takes
/// up to 20 ms.
const SHORT_LAUNCH: (u32, usize) = (8, 512);
/// A batch is spread over up to this many warps on each multiprocessor before warps are filled.
const SPREAD_WARPS: usize = 4;
/// How long lanes that need attention wait for others to, in sixteenths of an instruction each.
const PATIENCE: u32 = 16;
/// Room for all of one env's address space, or for the statuses of many envs.
const SCRATCH_BYTES: usize = 0x1_0000;

pub struct Kernels {
    pub stream: Stream,
    functions: Functions,
    board: Board,
    view: View,
    envs: usize,
    multiprocessors: usize,
    envs_per_launch: usize,
    pub frames_per_launch: u32,
    /// The ROM, then the boot ROM.
    roms: DeviceBuffer<u8>,
    ops: DeviceBuffer<Op>,
    /// One element for each env, then the start state's.
    machines: DeviceBuffer<u8>,
    rams: DeviceBuffer<u8>,
    scratch: DeviceBuffer<u8>,
    mask: DeviceBuffer<u8>,
    order: Order,
    pub buttons: DeviceBuffer<u8>,
    pub observations: DeviceBuffer<u8>,
}

struct Functions {
    run: Function,
    observe: Function,
    reset: Function,
    peek: Function,
    poke: Function,
    statuses: Function,
}

impl Kernels {
    /// What a batch takes on the device beside its envs.
    pub fn shared_bytes(batch: &Batch) -> usize {
        batch.game.cartridge.rom().len() * (1 + size_of::<Op>())
            + batch.bytes_per_env()
            + Order::SHARED_BYTES
            + SCRATCH_BYTES
    }

    /// The machines are not valid until a start state has been set and they have been reset.
    pub fn new(device: &Device, batch: &Batch) -> Result<Self> {
        let module = device.load_ptx(PTX)?;
        let (game, envs) = (&batch.game, batch.envs);
        let (rom, ram_bytes) = (game.cartridge.rom(), game.cartridge.ram_bytes());
        let multiprocessors = device.multiprocessors().max(1) as usize;
        let is_timed = device.info().has_kernel_timeout || cfg!(windows);
        let (frames_per_launch, envs_per_multiprocessor) =
            if is_timed { SHORT_LAUNCH } else { LAUNCH };
        Ok(Self {
            stream: device.stream()?,
            functions: Functions {
                run: module.function("run")?,
                observe: module.function("observe")?,
                reset: module.function("reset")?,
                peek: module.function("peek")?,
                poke: module.function("poke")?,
                statuses: module.function("statuses")?,
            },
            board: Board {
                chip: game.cartridge.chip(),
                rom_bytes: rom.len() as u32,
                ram_bytes: ram_bytes as u32,
                boot_rom_bytes: game.boot_rom.len() as u32,
            },
            view: batch.observation.view(),
            envs,
            multiprocessors,
            envs_per_launch: multiprocessors * envs_per_multiprocessor,
            frames_per_launch,
            roms: device.alloc_from(&[rom, &game.boot_rom].concat())?,
            ops: device.alloc_from(&fast::predecode(rom).collect::<Vec<_>>())?,
            machines: device.alloc_zeros((envs + 1) * MACHINE)?,
            rams: device.alloc_zeros((envs + 1) * ram_bytes)?,
            scratch: device.alloc_zeros(SCRATCH_BYTES)?,
            mask: device.alloc_zeros(envs)?,
            order: Order::new(device, &module, envs)?,
            buttons: device.alloc_zeros(envs)?,
            observations: device.alloc_zeros(envs * batch.observation.bytes())?,
        })
    }

    pub fn envs(&self) -> usize {
        self.envs
    }

    pub fn ram_bytes(&self) -> usize {
        self.board.ram_bytes as usize
    }

    /// Queues a plan on every env, with the buttons that are on the device.
    pub fn run(&mut self, plan: Plan) -> Result<()> {
        if self.lanes(self.envs) == WARP {
            self.order.sort(&self.stream, self.buttons.as_slice())?;
        }
        let per_launch = self.envs.div_ceil(self.envs.div_ceil(self.envs_per_launch));
        (0..self.envs)
            .step_by(per_launch)
            .try_for_each(|first| self.run_listed(first..self.envs.min(first + per_launch), plan))
    }

    /// Queues a plan on one env, with its buttons on the device.
    pub fn run_one(&mut self, env: usize, plan: Plan) -> Result<()> {
        assert!(env < self.envs, "there is no env {env}");
        self.stream.upload(&[env as u32], self.order.envs.slice_mut(self.envs..)?)?;
        self.run_listed(self.envs..self.envs + 1, plan)
    }

    /// A warp runs every rare branch that any of its lanes takes, so it holds no more than it must.
    fn lanes(&self, envs: usize) -> u32 {
        envs.div_ceil(self.multiprocessors * SPREAD_WARPS).min(WARP as usize) as u32
    }

    /// Queues a plan on the envs at some places of the order.
    fn run_listed(&mut self, places: Range<usize>, plan: Plan) -> Result<()> {
        let (count, lanes) = (places.len() as u32, self.lanes(places.len()));
        let args = (
            &mut self.machines,
            &mut self.rams,
            &self.roms,
            ByValue(self.board),
            &self.ops,
            &self.buttons,
            &mut self.order.efforts,
            ByValue(plan),
            self.order.envs.slice(places)?,
            count,
            lanes,
            PATIENCE,
        );
        let config = LaunchConfig::new(count.div_ceil(lanes), WARP);
        // SAFETY: the arguments are the kernel's, and the places list `count` different envs.
        unsafe { self.stream.launch(&self.functions.run, config, args) }
    }

    /// Queues making the observations of some envs from their pictures.
    pub fn observe(&mut self, envs: Range<usize>) -> Result<()> {
        let observations = elements_mut(&mut self.observations, &envs, 4 * self.view.quads())?;
        let args = (elements(&self.machines, &envs, MACHINE)?, observations, ByValue(self.view));
        // SAFETY: the arguments are the kernel's, and each slice has an element for each block.
        unsafe {
            self.stream.launch(
                &self.functions.observe,
                LaunchConfig::new(envs.len() as u32, BLOCK),
                args,
            )
        }
    }

    /// Queues copying the start state over each env whose element is true.
    pub fn reset(&mut self, mask: &[bool]) -> Result<()> {
        self.stream.upload(bytemuck::cast_slice(mask), self.mask.as_mut_slice())?;
        let start = self.envs..self.envs + 1;
        let (machine, ram) = (
            elements(&self.machines, &start, MACHINE)?,
            elements(&self.rams, &start, self.ram_bytes())?,
        );
        let (ram_bytes, view) = (self.board.ram_bytes, ByValue(self.view));
        let args = (
            &self.machines,
            &self.rams,
            &self.observations,
            machine,
            ram,
            &self.mask,
            ram_bytes,
            view,
        );
        // SAFETY: the arguments are the kernel's, each buffer has an element for each block, and
        // no block is the start state's.
        unsafe {
            self.stream.launch(
                &self.functions.reset,
                LaunchConfig::new(self.envs as u32, BLOCK),
                args,
            )
        }
    }

    /// Replaces an env. The start state counts as the env after the last.
    pub fn upload(&mut self, env: usize, value: &Env) -> Result<()> {
        let envs = env..env + 1;
        self.stream.upload(
            bytemuck::bytes_of(&*value.machine),
            elements_mut(&mut self.machines, &envs, MACHINE)?,
        )?;
        self.stream.upload(&value.ram, elements_mut(&mut self.rams, &envs, value.ram.len())?)
    }

    /// The bytes of some envs' machines, and of their cartridges' RAM.
    pub fn download(&self, envs: Range<usize>) -> Result<(Vec<u8>, Vec<u8>)> {
        let (mut machines, mut rams) =
            (vec![0; envs.len() * MACHINE], vec![0; envs.len() * self.ram_bytes()]);
        self.stream.download(elements(&self.machines, &envs, MACHINE)?, &mut machines)?;
        self.stream.download(elements(&self.rams, &envs, self.ram_bytes())?, &mut rams)?;
        Ok((machines, rams))
    }

    /// Copies the bytes at `offset` in one machine.
    pub fn download_part(&self, env: usize, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let start = env * MACHINE + offset;
        self.stream.download(self.machines.slice(start..start + bytes.len())?, bytes)
    }

    /// The bytes of some envs' statuses.
    pub fn statuses(&mut self, envs: Range<usize>) -> Result<Vec<u8>> {
        const STATUS: usize = size_of::<Status>();
        let mut all = vec![0; envs.len() * STATUS];
        for (bytes, first) in
            all.chunks_mut(SCRATCH_BYTES).zip(envs.step_by(SCRATCH_BYTES / STATUS))
        {
            let count = bytes.len() / STATUS;
            let args = (
                elements(&self.machines, &(first..first + count), MACHINE)?,
                &mut self.scratch,
                count as u32,
            );
            // SAFETY: the arguments are the kernel's, and both sides have `count` elements.
            unsafe { self.stream.launch(&self.functions.statuses, thread_for_each(count), args)? };
            self.stream.download(self.scratch.slice(..bytes.len())?, bytes)?;
        }
        Ok(all)
    }

    pub fn peek(&mut self, env: usize, address: u16, bytes: &mut [u8]) -> Result<()> {
        self.access(Access::Peek, env, address, bytes.len())?;
        self.stream.download(self.scratch.slice(..bytes.len())?, bytes)
    }

    pub fn poke(&mut self, env: usize, address: u16, bytes: &[u8]) -> Result<()> {
        self.stream.upload(bytes, self.scratch.slice_mut(..bytes.len())?)?;
        self.access(Access::Poke, env, address, bytes.len())
    }

    /// Queues moving bytes between an env's bus and the scratch buffer.
    fn access(&mut self, access: Access, env: usize, address: u16, len: usize) -> Result<()> {
        let (envs, ram_bytes) = (env..env + 1, self.ram_bytes());
        let (machine, ram) = (
            elements_mut(&mut self.machines, &envs, MACHINE)?,
            elements_mut(&mut self.rams, &envs, ram_bytes)?,
        );
        let bytes = self.scratch.slice_mut(..len)?;
        let args =
            (machine, ram, &self.roms, ByValue(self.board), u32::from(address), bytes, len as u32);
        let (function, config) = match access {
            Access::Peek => (&self.functions.peek, thread_for_each(len)),
            Access::Poke => (&self.functions.poke, LaunchConfig::new(1, 1)),
        };
        // SAFETY: the arguments are those of both kernels, and each has the threads that it takes.
        unsafe { self.stream.launch(function, config, args) }
    }
}

enum Access {
    Peek,
    Poke,
}

/// A launch of at least `count` threads.
pub fn thread_for_each(count: usize) -> LaunchConfig {
    LaunchConfig::new((count as u32).div_ceil(BLOCK), BLOCK)
}

/// The part of a buffer that belongs to some envs, at `size` for each.
fn elements<'a, T: Pod>(
    buffer: &'a DeviceBuffer<T>,
    envs: &Range<usize>,
    size: usize,
) -> Result<DeviceSlice<'a, T>> {
    buffer.slice(envs.start * size..envs.end * size)
}

fn elements_mut<'a, T: Pod>(
    buffer: &'a mut DeviceBuffer<T>,
    envs: &Range<usize>,
    size: usize,
) -> Result<DeviceSliceMut<'a, T>> {
    buffer.slice_mut(envs.start * size..envs.end * size)
}
