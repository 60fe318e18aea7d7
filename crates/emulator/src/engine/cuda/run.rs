//! Launching steps.

use std::ops::Range;

use swarmboy_driver::{Device, DeviceBuffer, LaunchConfig};
use swarmboy_machine::fast::{self, Op};
use swarmboy_machine::kernel_args::{Array, LaunchSize, Run, Selection, Watchlist};
use swarmboy_machine::{Limit, Location, Plan, Point};

use super::Cuda;
use super::kernels::array;
use super::order::Order;
use crate::engine::Batch;
use crate::interrupt::Interrupt;
use crate::{Error, Result, Step};

const WARP: u32 = 32;
/// A batch is spread over up to this many warps on each multiprocessor before warps are filled.
const SPREAD_WARPS: usize = 4;
/// How long lanes wait for a sprint to end, in sixteenths of an instruction each.
const MAX_WAIT: u32 = 16;
/// A step that can be interrupted has at most this many frames queued at a time.
const INTERRUPTIBLE_FRAMES: u32 = 128;

/// The GPU buffers and launch settings that the `run` kernel needs to step the envs, apart from the
/// envs themselves.
pub struct Runner {
    multiprocessors: usize,
    size: LaunchSize,
    ops: DeviceBuffer<Op>,
    order: Order,
    points: DeviceBuffer<Point>,
    captured: DeviceBuffer<Location>,
    pub hits: DeviceBuffer<u32>,
    pub captures: DeviceBuffer<u8>,
}

impl Runner {
    pub fn new(device: &Device, batch: &Batch) -> Result<Self> {
        let (cartridge, watchlist, envs) = (&batch.game.cartridge, &batch.watchlist, batch.envs);
        let is_timed = device.info().has_kernel_timeout || cfg!(windows);
        let mut ops: Vec<_> = fast::predecode(cartridge.rom()).collect();
        watchlist.diverted_offsets(cartridge).for_each(|offset| ops[offset] = Op::REFUSED);
        Ok(Self {
            multiprocessors: device.multiprocessors().max(1) as usize,
            size: if is_timed { LaunchSize::SHORT } else { LaunchSize::LONG },
            ops: device.alloc_from(&ops)?,
            order: Order::new(device, envs)?,
            points: device.alloc_from(&watchlist.points)?,
            captured: device.alloc_from(&watchlist.captured)?,
            hits: device.alloc_zeros(envs * watchlist.points.len())?,
            captures: device.alloc_zeros(envs * watchlist.captured.len())?,
        })
    }

    /// Returns how many envs to put in each warp. A warp runs every rare branch that any of its
    /// lanes takes, so it holds no more envs than it must.
    fn lanes(&self, envs: usize) -> u32 {
        envs.div_ceil(self.multiprocessors * SPREAD_WARPS).min(WARP as usize) as u32
    }

    /// Returns `array`, or another buffer's address if it has none. An empty buffer has no address,
    /// and even an empty slice in a kernel needs one.
    fn or_placeholder<T>(&self, array: Array<T>) -> Array<T> {
        if array.is_none() { Array::at(self.ops.device_ptr()) } else { array }
    }
}

impl Cuda {
    /// Queues a step, as launches of a few frames each.
    ///
    /// # Safety
    ///
    /// `buttons` and `frames` must have an element for each env.
    pub(super) unsafe fn run_step(
        &mut self,
        buttons: Array<u8>,
        frames: Selection,
        step: Step,
        interrupt: &mut Interrupt,
    ) -> Result<()> {
        self.kernels.stream.zero_async(self.runner.hits.as_mut_slice())?;
        self.kernels.stream.zero_async(self.runner.captures.as_mut_slice())?;
        let (envs, size) = (self.envs.len, self.runner.size);
        let most = self.runner.multiprocessors * size.envs_per_multiprocessor;
        let per_launch = envs.div_ceil(envs.div_ceil(most));
        let mut args =
            Run { buttons, frames, plan: step.plan(), ..self.run_args(Limit::frames(size.frames)) };
        for done in (0..step.frames).step_by(size.frames as usize) {
            if done > 0 && done.is_multiple_of(INTERRUPTIBLE_FRAMES) && interrupt.is_possible() {
                self.kernels.stream.synchronize()?;
                if interrupt.within_step() {
                    return Err(Error::Interrupted);
                }
            }
            // SAFETY: `sort` and `launch` need arrays that cover every env. This function's
            // contract says so of `buttons` and `frames`, and the others were allocated for the
            // batch. `launch` also needs different envs, and the order lists each env once.
            unsafe {
                if self.runner.lanes(envs) == WARP {
                    self.runner.order.sort(&self.kernels, buttons)?;
                }
                for first in (0..envs).step_by(per_launch) {
                    self.launch(args, first..envs.min(first + per_launch))?;
                }
            }
            args.buttons = Array::NONE;
        }
        Ok(())
    }

    /// Queues continuing one env's plan up to `limit`, without watchpoints or drawing.
    pub(super) fn run_one(&mut self, env: usize, limit: Limit) -> Result<()> {
        let envs = self.envs.len;
        assert!(env < envs, "there is no env {env}");
        self.kernels.stream.upload(&[env as u32], self.runner.order.envs.slice_mut(envs..)?)?;
        let args = self.run_args(limit);
        let watchlist = Watchlist { point_count: 0, capture_count: 0, ..args.watchlist };
        // SAFETY: `launch` needs different envs that the arrays cover. The one place that is used
        // has just been set to `env`, which exists by the assertion above, and the arrays of
        // `run_args` cover the whole batch.
        unsafe { self.launch(Run { watchlist, pictures: Array::NONE, ..args }, envs..envs + 1) }
    }

    /// Returns the arguments of a launch that begins no plan and lists no env.
    fn run_args(&self, limit: Limit) -> Run {
        let runner = &self.runner;
        Run {
            envs: self.envs_from(0),
            pictures: if self.batch.has_screens {
                self.envs.pictures.array(0)
            } else {
                Array::NONE
            },
            logs: self.logs.array(0),
            ops: array(&runner.ops),
            watchlist: Watchlist {
                points: runner.or_placeholder(array(&runner.points)),
                captured: runner.or_placeholder(array(&runner.captured)),
                hits: runner.or_placeholder(array(&runner.hits)),
                captures: runner.or_placeholder(array(&runner.captures)),
                point_count: runner.points.len() as u32,
                capture_count: runner.captured.len() as u32,
                reach_into_ram: self.batch.watchlist.reach_into_ram.into(),
            },
            buttons: Array::NONE,
            frames: Selection::ALL,
            efforts: array(&runner.order.efforts),
            order: array(&runner.order.envs),
            plan: Plan::default(),
            limit,
            count: 0,
            lanes: WARP,
            max_wait: MAX_WAIT,
        }
    }

    /// Queues a launch on the envs at some places of the order.
    ///
    /// # Safety
    ///
    /// The order must list different envs at `places`, and each array of `args` must cover those
    /// envs.
    unsafe fn launch(&self, args: Run, places: Range<usize>) -> Result<()> {
        let (count, lanes) = (places.len() as u32, self.runner.lanes(places.len()));
        let args = Run { order: args.order.skip(places.start), count, lanes, ..args };
        // SAFETY: `Run` needs one warp in each block and for each `lanes` envs, as this launch has,
        // and valid machines, which a swarm has from when it is built. By this function's contract,
        // no env is listed twice and the arrays cover the listed envs.
        unsafe { self.kernels.launch(LaunchConfig::new(count.div_ceil(lanes), WARP), args) }
    }
}
