//! Running envs.

use std::time::Instant;

use crate::engine::Engine;
use crate::input::{Array, Selection};
use crate::{Buttons, Error, Input, Result, Script, Step, Swarm};

/// Running.
impl Swarm {
    /// Runs the swarm's [default step](Self::default_step) in every env, given each env's buttons.
    pub fn step<'a>(&mut self, buttons: impl Into<Input<'a, Buttons>>) -> Result<()> {
        self.step_with(buttons, self.step)
    }

    /// Like [`Self::step`], runs every env for some frames with its own buttons, but takes the
    /// number of frames, how long the buttons are held and whether to draw from `step` instead of
    /// the swarm's default.
    pub fn step_with<'a>(
        &mut self,
        buttons: impl Into<Input<'a, Buttons>>,
        step: Step,
    ) -> Result<()> {
        self.take_step(buttons.into(), step, Selection::All(step.frames))
    }

    /// Runs a step's frames in each env whose element of `mask` is true. The other envs stay as
    /// they are, and report no watchpoint [hits](Self::hits).
    pub fn step_where<'a>(
        &mut self,
        buttons: impl Into<Input<'a, Buttons>>,
        step: Step,
        mask: impl Into<Input<'a, bool>>,
    ) -> Result<()> {
        let mask = self.one_per_env("mask elements", mask.into())?;
        self.take_step(buttons.into(), step, Selection::Masked(mask, step.frames))
    }

    /// Runs a step whose length differs from env to env. `frames` gives each env's length, from 0
    /// to that of `step`. Each env holds its buttons as `step` says, and if `step` draws, draws its
    /// own last frame.
    ///
    /// A count outside those limits is an error in an array on the host, and is taken as the nearer
    /// limit in an array on the GPU.
    pub fn step_each<'a>(
        &mut self,
        buttons: impl Into<Input<'a, Buttons>>,
        step: Step,
        frames: impl Into<Input<'a, i32>>,
    ) -> Result<()> {
        let frames = self.one_per_env("frame counts", frames.into())?;
        if let Array::Host(counts) = frames
            && let Some(env) = counts
                .iter()
                .position(|&count| u32::try_from(count).map_or(true, |count| count > step.frames))
        {
            return Err(Error::Frames { env, frames: counts[env], limit: step.frames });
        }
        self.take_step(buttons.into(), step, Selection::Each(frames))
    }

    /// Runs the first `frames` frames of a script of button presses on every env, and draws the
    /// last frame. With [`Observation::None`](crate::Observation::None), that allocates the envs'
    /// pictures.
    ///
    /// Each change of the buttons begins a new step, and [`Self::hits`] covers only the last of
    /// those.
    pub fn play(&mut self, script: &Script, frames: u32) -> Result<()> {
        script
            .steps(0..frames)
            .try_for_each(|(buttons, step)| self.step_with(&vec![buttons; self.envs()], step))
    }

    /// Waits until the GPU has run all the work that the swarm has queued. Returns at once on the
    /// CPU.
    pub fn synchronize(&mut self) -> Result<()> {
        match &self.engine {
            Engine::Cuda(cuda) => Ok(cuda.io().stream.synchronize()?),
            Engine::Cpu(_) => Ok(()),
        }
    }

    /// Makes steps fail with [`Error::Interrupted`] once `deadline` has passed, in the way that
    /// [`SwarmBuilder::interrupt_when`](crate::SwarmBuilder::interrupt_when) describes. `None`
    /// removes the deadline.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.interrupt.deadline = deadline;
    }

    fn take_step(&mut self, buttons: Input<Buttons>, step: Step, frames: Selection) -> Result<()> {
        let buttons = self.one_per_env("button sets", buttons)?;
        if step.frames == 0 {
            return Err(Error::Zero { name: "frames per step" });
        }
        if self.interrupt.before_step() {
            return Err(Error::Interrupted);
        }
        if step.draw {
            self.engine.add_screens()?;
        }
        let recorded = self.record_step(buttons, frames, step)?;
        let result = self.engine.step(buttons, frames, step, &mut self.interrupt);
        if let Err(Error::Interrupted) = result {
            recorded.into_iter().try_for_each(|env| self.shorten_recorded_step(env))?;
        }
        result
    }
}
