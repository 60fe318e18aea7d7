//! Launching steps.

use std::ops::Range;

use swarmboy_driver::{
    ByValue, Device, DeviceBuffer, DeviceSlice, Function, LaunchConfig, Module, Stream,
};
use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::{Location, Plan, Point};

use super::args::{self, Envs, Selection};
use super::order::Order;
use crate::engine::Batch;
use crate::{Result, Step};

const WARP: u32 = 32;
/// The most frames in one launch, and envs for each multiprocessor, which holds 512 at once.
const LAUNCH: (u32, usize) = (32, 2048);
/// The same where the system resets a GPU whose kernel takes 2 s. A frame with no idle time takes
/// up to 20 ms.
const SHORT_LAUNCH: (u32, usize) = (8, 512);
/// A batch is spread over up to this many warps on each multiprocessor before warps are filled.
const SPREAD_WARPS: usize = 4;
/// How long lanes that need attention wait for others to, in sixteenths of an instruction each.
const PATIENCE: u32 = 16;

pub struct Runner {
    stream: Stream,
    run: Function,
    envs: usize,
    multiprocessors: usize,
    envs_per_launch: usize,
    frames_per_launch: u32,
    ops: DeviceBuffer<Op>,
    order: Order,
    points: DeviceBuffer<Point>,
    reach_into_ram: bool,
    captured: DeviceBuffer<Location>,
    pub hits: DeviceBuffer<u32>,
    pub captures: DeviceBuffer<u8>,
}

/// A part of a step, for one launch or a few.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    envs: Envs,
    buttons: DeviceSlice<'a, u8>,
    watchlist: args::Watchlist,
    frames: Selection,
    plan: Plan,
    start: u32,
    draws: bool,
}

impl Runner {
    pub fn new(device: &Device, stream: &Stream, module: &Module, batch: &Batch) -> Result<Self> {
        let (cartridge, watchlist, envs) = (&batch.game.cartridge, &batch.watchlist, batch.envs);
        let multiprocessors = device.multiprocessors().max(1) as usize;
        let is_timed = device.info().has_kernel_timeout || cfg!(windows);
        let (frames_per_launch, envs_per_multiprocessor) =
            if is_timed { SHORT_LAUNCH } else { LAUNCH };
        let mut ops: Vec<_> = fast::predecode(cartridge.rom()).collect();
        watchlist.claims(cartridge).for_each(|offset| ops[offset] = Op::REFUSED);
        Ok(Self {
            stream: stream.clone(),
            run: module.function("run")?,
            envs,
            multiprocessors,
            envs_per_launch: multiprocessors * envs_per_multiprocessor,
            frames_per_launch,
            ops: device.alloc_from(&ops)?,
            order: Order::new(device, module, envs)?,
            points: device.alloc_from(&watchlist.points)?,
            reach_into_ram: watchlist.reach_into_ram,
            captured: device.alloc_from(&watchlist.captured)?,
            hits: device.alloc_zeros(envs * watchlist.points.len())?,
            captures: device.alloc_zeros(envs * watchlist.captured.len())?,
        })
    }

    /// Queues a step.
    ///
    /// # Safety
    ///
    /// `envs` must be the batch's, all valid, and `frames` must have a row for each.
    pub unsafe fn step(
        &mut self,
        envs: Envs,
        buttons: DeviceSlice<u8>,
        frames: Selection,
        step: Step,
    ) -> Result<()> {
        self.stream.zero_async(self.hits.as_mut_slice())?;
        self.stream.zero_async(self.captures.as_mut_slice())?;
        let per_launch = self.envs.div_ceil(self.envs.div_ceil(self.envs_per_launch));
        let starts = (0..step.frames).step_by(self.frames_per_launch as usize);
        for (plan, start) in step.plans(self.frames_per_launch).zip(starts) {
            if self.lanes(self.envs) == WARP {
                self.order.sort(&self.stream, buttons)?;
            }
            let stretch = Stretch {
                envs,
                buttons,
                watchlist: self.watchlist(),
                frames,
                plan,
                start,
                draws: step.draw,
            };
            for first in (0..self.envs).step_by(per_launch) {
                // SAFETY: the caller vouches for it.
                unsafe { self.launch(stretch, first..self.envs.min(first + per_launch))? };
            }
        }
        Ok(())
    }

    /// Queues a plan on one env, unwatched.
    ///
    /// # Safety
    ///
    /// `envs` must be the batch's, all valid.
    pub unsafe fn run_one(
        &mut self,
        envs: Envs,
        env: usize,
        buttons: DeviceSlice<u8>,
        plan: Plan,
    ) -> Result<()> {
        assert!(env < self.envs, "there is no env {env}");
        self.stream.upload(&[env as u32], self.order.envs.slice_mut(self.envs..)?)?;
        let watchlist = args::Watchlist { point_count: 0, capture_count: 0, ..self.watchlist() };
        let stretch = Stretch {
            envs,
            buttons,
            watchlist,
            frames: Selection::ALL,
            plan,
            start: 0,
            draws: false,
        };
        // SAFETY: the caller vouches for it.
        unsafe { self.launch(stretch, self.envs..self.envs + 1) }
    }

    /// A warp runs every rare branch that any of its lanes takes, so it holds no more than it must.
    fn lanes(&self, envs: usize) -> u32 {
        envs.div_ceil(self.multiprocessors * SPREAD_WARPS).min(WARP as usize) as u32
    }

    fn watchlist(&self) -> args::Watchlist {
        // An empty buffer has no address, and the kernel's slices need one.
        let address = |address: u64| if address == 0 { self.ops.device_ptr() } else { address };
        args::Watchlist {
            points: address(self.points.device_ptr()),
            captured: address(self.captured.device_ptr()),
            hits: address(self.hits.device_ptr()),
            captures: address(self.captures.device_ptr()),
            point_count: self.points.len() as u32,
            capture_count: self.captured.len() as u32,
            reach_into_ram: self.reach_into_ram.into(),
        }
    }

    /// Queues a stretch on the envs at some places of the order.
    ///
    /// # Safety
    ///
    /// As for [`Self::step`].
    unsafe fn launch(&mut self, stretch: Stretch, places: Range<usize>) -> Result<()> {
        let (count, lanes) = (places.len() as u32, self.lanes(places.len()));
        let Envs { machines, rams, roms, board } = stretch.envs;
        let args = (
            machines,
            rams,
            roms,
            ByValue(board),
            &self.ops,
            stretch.buttons.slice(..self.envs)?,
            &mut self.order.efforts,
            ByValue(stretch.watchlist),
            ByValue(stretch.frames),
            ByValue(stretch.plan),
            stretch.start,
            u32::from(stretch.draws),
            self.order.envs.slice(places)?,
            count,
            lanes,
            PATIENCE,
        );
        let config = LaunchConfig::new(count.div_ceil(lanes), WARP);
        // SAFETY: the arguments are the kernel's, and the places list `count` different envs.
        unsafe { self.stream.launch(&self.run, config, args) }.map_err(Into::into)
    }
}
