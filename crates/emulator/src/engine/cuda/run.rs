//! Launching steps.

use std::collections::VecDeque;
use std::ops::Range;

use swarmboy_driver::{Device, LaunchConfig};
use swarmboy_machine::kernel_args::{
    Array, KernelArgs, LaunchSize, Pairing, Run, RunCourse, RunGeneral, RunLinked, Selection,
    Slice, Speakers,
};
use swarmboy_machine::{Limit, Plan};

use super::Cuda;
use super::buffers::RowBuffer;
use super::kernels::array;
use super::order::Order;
use super::staging::UploadBuffer;
use super::tables::CourseTables;
use crate::engine::{AnyPicture, Batch, Course, Work};
use crate::interrupt::Interrupt;
use crate::{Error, Result};

const WARP: u32 = 32;
/// A batch is spread over up to this many warps on each multiprocessor before warps are filled.
const SPREAD_WARPS: usize = 4;
/// How long lanes wait for a sprint to end, in sixteenths of a pass each.
const MAX_WAIT: u16 = 16;
/// How near a lane must be to its next event for the others to wait with theirs, in clocks.
const NEAR_EVENT: u16 = 912;
/// A step that can be interrupted has at most this many of its own frames queued at a time.
const INTERRUPTIBLE_FRAMES: u32 = 128;
/// A step that can be interrupted has at most this many frames of a wait queued at a time. The limit
/// is high because most launches of a wait find nothing to do.
const INTERRUPTIBLE_WAITED_FRAMES: u32 = 1024;
/// How many courses are kept on the device.
const COURSES: usize = 8;

/// The kernels that run envs, from the fastest to the one that can do the most.
enum StepKernel {
    Plain,
    Course,
    General,
    Linked,
}

/// The GPU buffers and launch settings that stepping the envs needs, apart from the envs themselves.
pub struct Runner {
    multiprocessors: usize,
    size: LaunchSize,
    /// How many envs must be in one warp and in one launch together.
    group: usize,
    order: Order,
    buttons: UploadBuffer,
    holds: UploadBuffer,
    /// The courses that are on the device, with the most recently used first.
    courses: VecDeque<CourseTables>,
    /// The earlier picture of each env, from the first step that pools pictures.
    earlier_pictures: Option<RowBuffer>,
}

impl Runner {
    pub fn new(device: &Device, batch: &Batch) -> Result<Self> {
        let is_timed = device.info().has_kernel_timeout || cfg!(windows);
        let multiprocessors = device.multiprocessors().max(1) as usize;
        // Sorting pays once the warps are full, and it would part linked pairs.
        let is_sorted = lanes(batch.envs, multiprocessors, 1) == WARP && !batch.is_linked();
        Ok(Self {
            multiprocessors,
            size: if is_timed { LaunchSize::SHORT } else { LaunchSize::LONG },
            group: batch.group(),
            order: Order::new(device, batch.envs, is_sorted)?,
            buttons: UploadBuffer::new(device, batch.envs)?,
            holds: UploadBuffer::new(device, size_of::<i32>() * batch.envs)?,
            courses: VecDeque::new(),
            earlier_pictures: None,
        })
    }
}

/// Returns how many envs to put in each warp, in whole groups. A warp runs every rare branch that any
/// of its lanes takes, so it holds no more envs than it must.
fn lanes(envs: usize, multiprocessors: usize, group: usize) -> u32 {
    envs.div_ceil(multiprocessors * SPREAD_WARPS).next_multiple_of(group).min(WARP as usize) as u32
}

impl Cuda {
    /// Queues a step, and the observations after it.
    pub(super) fn run_step(&mut self, work: Work, interrupt: &mut Interrupt) -> Result<()> {
        let (stream, step) = (self.kernels.stream.clone(), work.step);
        stream.zero_async(self.watchlist.hits.as_mut_slice())?;
        stream.zero_async(self.watchlist.captures.as_mut_slice())?;
        let mut args = self.run_args(Limit::frames(self.runner.size.frames));
        let run = &mut args.course.run;
        if let Some(press) = work.press {
            assert_eq!(press.buttons.len(), self.envs.len);
            run.plan = step.plan();
            run.buttons = self.runner.buttons.put(&stream, press.buttons)?;
            run.frames = self.by_pairs(press.frames, Pairing::Count)?.positive();
            if let Some(holds) = press.holds {
                run.holds = self.runner.holds.put(&stream, holds)?;
            }
        }
        if let Some(course) = work.course {
            self.put_course(course, &mut args.course)?;
        }
        (args.watchlist, args.speakers) = (self.watchlist.args(), self.speaker_args());
        let most_waited = work.course.map_or(0, |course| course.most_waited);
        // SAFETY: `run_frames` needs an element of each array for each env. That is asserted above of
        // the buttons, and `Swarm` has checked the frames and the holds with `one_per_env`.
        let ran = unsafe { self.run_frames(args, step.frames, most_waited, interrupt) };
        // Even in an interrupted step, the envs with the fewest frames may have drawn.
        if step.draw {
            ran.and(self.observe(0..self.envs.len, args.course.run.frames))
        } else {
            ran
        }
    }

    /// Queues running each env for its element of `picks` frames, up to `most`, with no button down
    /// and no watchpoints.
    pub(super) fn idle(&mut self, most: u32) -> Result<()> {
        let mut args = self.run_args(Limit::frames(self.runner.size.frames));
        let run = &mut args.course.run;
        // The plan holds no button for any frame, so any bytes will do as the buttons.
        run.buttons = Array::at(self.picks.device_ptr());
        run.frames = Selection::each(array(&self.picks));
        run.plan = Plan::new(most, self.batch.has_screens);
        // SAFETY: `run_frames` needs an element of each array for each env, which `picks` has.
        unsafe { self.run_frames(args, most, 0, &mut Interrupt::default()) }
    }

    /// Queues continuing one env's plan up to `limit`, without watchpoints or drawing.
    pub(super) fn run_one(&mut self, env: usize, limit: Limit) -> Result<()> {
        assert!(env < self.envs.len, "there is no env {env}");
        let place = self.runner.order.len();
        self.kernels.stream.upload(&[env as u32], self.runner.order.envs.slice_mut(place..)?)?;
        let mut args = self.run_args(limit);
        args.course.run.pictures = Array::NONE;
        // SAFETY: `launch` needs different envs that the arrays cover. The one place that is used
        // has just been set to `env`, which exists by the assertion above, and the arrays of
        // `run_args` cover the whole batch.
        unsafe { self.launch(args, place..place + 1) }
    }

    /// Queues a step as launches of a few frames each: `frames` in all, and then enough for a wait.
    ///
    /// # Safety
    ///
    /// Each array of envs in `args` must have an element for each env.
    unsafe fn run_frames(
        &mut self,
        mut args: RunGeneral,
        frames: u32,
        most_waited: u32,
        interrupt: &mut Interrupt,
    ) -> Result<()> {
        let (envs, size, buttons) = (self.envs.len, self.runner.size, args.course.run.buttons);
        let most = self.runner.multiprocessors * size.envs_per_multiprocessor;
        let per_launch = envs.div_ceil(envs.div_ceil(most)).next_multiple_of(self.runner.group);
        for done in (0..frames.saturating_add(most_waited)).step_by(size.frames as usize) {
            let period =
                if done < frames { INTERRUPTIBLE_FRAMES } else { INTERRUPTIBLE_WAITED_FRAMES };
            if done > 0 && done.is_multiple_of(period) && interrupt.is_possible() {
                self.kernels.stream.synchronize()?;
                if interrupt.within_step() {
                    return Err(Error::Interrupted);
                }
            }
            // SAFETY: `sort` and `launch` need arrays that cover every env, as this function's
            // contract says. `launch` also needs different envs, and the order lists each env once.
            unsafe {
                if self.runner.order.is_sorted() && done < frames {
                    self.runner.order.sort(
                        &self.kernels,
                        args.course.run.envs.machines,
                        buttons,
                    )?;
                }
                for first in (0..envs).step_by(per_launch) {
                    let is_last = first + per_launch >= envs;
                    let end = if is_last { self.runner.order.len() } else { first + per_launch };
                    self.launch(args, first..end)?;
                }
            }
            args.course.run.buttons = Array::NONE;
        }
        Ok(())
    }

    /// Puts a course into the arguments of a step. It is copied to the device only when it is new.
    fn put_course(&mut self, course: &Course, args: &mut RunCourse) -> Result<()> {
        let courses = &mut self.runner.courses;
        let known = courses.iter().position(|tables| tables.course == *course);
        let tables = match known.and_then(|index| courses.remove(index)) {
            Some(tables) => tables,
            None => CourseTables::new(&self.device, course)?,
        };
        (args.conditions, args.code, args.presses) =
            (tables.conditions.slice, tables.code.slice, tables.presses.slice);
        courses.truncate(COURSES - 1);
        courses.push_front(tables);
        if course.pools {
            let stream = self.kernels.stream.clone();
            let pictures = self.earlier_pictures()?;
            pictures.zero(&stream)?;
            args.earlier_pictures = pictures.array(0);
        }
        Ok(())
    }

    /// Returns the envs' earlier pictures, which it allocates if need be.
    pub fn earlier_pictures(&mut self) -> Result<&mut RowBuffer> {
        let (envs, bytes) = (self.envs.len, AnyPicture::size(self.batch.model()));
        let allocate = || RowBuffer::new(&self.device, envs, bytes);
        Ok(match &mut self.runner.earlier_pictures {
            Some(pictures) => pictures,
            none => none.insert(self.watchdog.allocate((envs * bytes) as u64, allocate)??),
        })
    }

    /// Returns the arguments of a launch that begins no plan, lists no env, and has no course, no
    /// watchpoints and no speakers.
    fn run_args(&self, limit: Limit) -> RunGeneral {
        let run = Run {
            envs: self.envs_from(0),
            pictures: self.pictures(),
            logs: self.logs.array(0),
            game: self.games.descriptors[0],
            buttons: Array::NONE,
            frames: Selection::ALL,
            holds: Array::NONE,
            efforts: array(&self.runner.order.efforts),
            order: array(&self.runner.order.envs),
            plan: Plan::default(),
            limit,
            count: 0,
            lanes: WARP,
            max_wait: MAX_WAIT,
            near_event: NEAR_EVENT,
        };
        let (conditions, code, presses) = (Slice::EMPTY, Slice::EMPTY, Slice::EMPTY);
        let course = RunCourse { run, conditions, code, presses, earlier_pictures: Array::NONE };
        let mut watchlist = self.watchlist.args();
        (watchlist.table, watchlist.marks) = (Slice::EMPTY, Slice::EMPTY);
        RunGeneral { course, watchlist, speakers: Speakers::NONE }
    }

    /// Compiles the kernel that a plain step takes, with or without watchpoints or sound, so that the first is no
    /// slower than the others. A layer's steps may take another, and are left to compile that.
    pub fn compile_step(&self, watches_or_listens: bool) -> Result<()> {
        let name = match self.step_kernel(watches_or_listens, false) {
            StepKernel::Linked => RunLinked::KERNEL,
            StepKernel::General => RunGeneral::KERNEL,
            StepKernel::Plain if self.batch.annex_words == 0 => Run::KERNEL,
            StepKernel::Plain | StepKernel::Course => return Ok(()),
        };
        self.kernels.function(name).map(drop)
    }

    /// Returns the fastest kernel that will do for a step of this batch.
    fn step_kernel(&self, watches_or_listens: bool, has_course: bool) -> StepKernel {
        if self.batch.is_linked() {
            StepKernel::Linked
        } else if watches_or_listens || self.batch.games.len() > 1 {
            StepKernel::General
        } else if has_course {
            StepKernel::Course
        } else {
            StepKernel::Plain
        }
    }

    /// Queues a launch on the envs at some places of the order.
    ///
    /// # Safety
    ///
    /// The order must list no env twice at `places`, and each array of `args` must cover the envs
    /// that it lists.
    unsafe fn launch(&self, mut args: RunGeneral, places: Range<usize>) -> Result<()> {
        let count = places.len() as u32;
        let lanes = lanes(places.len(), self.runner.multiprocessors, self.runner.group);
        let (run, config) = (&mut args.course.run, LaunchConfig::new(count.div_ceil(lanes), WARP));
        *run = Run { order: run.order.skip(places.start), count, lanes, ..*run };
        let watches_or_listens = !args.watchlist.table.is_empty() || !args.speakers.rows.is_empty();
        // SAFETY: each kernel needs one warp in each block and for each `lanes` places, as this launch
        // has, and valid machines, which a swarm has from when it is built. By this function's
        // contract, no env is listed twice and the arrays cover the listed envs. The two kernels that
        // need every env to run the first game are launched only if there is no other. Linked envs are never
        // sorted, and their lanes and launches are whole pairs.
        unsafe {
            match self.step_kernel(watches_or_listens, !args.course.conditions.is_empty()) {
                StepKernel::Linked => self.kernels.launch(config, RunLinked(args)),
                StepKernel::General => self.kernels.launch(config, args),
                StepKernel::Course => self.kernels.launch(config, args.course),
                StepKernel::Plain => self.kernels.launch(config, args.course.run),
            }
        }
    }
}
