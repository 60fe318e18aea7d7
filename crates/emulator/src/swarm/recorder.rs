//! Recording envs as they run.

use bytemuck::{NoUninit, Pod};

use crate::input::{Array, Selection};
use crate::{Buttons, Error, Recording, Result, State, Step, Swarm};

#[derive(Default)]
pub struct Recorder {
    /// The env's state just before the first recorded step.
    start: Option<State>,
    steps: Vec<(Buttons, Step)>,
    /// The env's last recorded state, set once something other than a step changes the env.
    end: Option<State>,
}

/// Recording.
impl Swarm {
    /// Begins a recording of an env, in place of any that it had.
    ///
    /// The recording runs from the next step until the env is reset, restored or written to, so it
    /// covers at most one episode. Meanwhile, each call that is given an array on the GPU waits for
    /// the GPU.
    pub fn start_recording(&mut self, env: usize) -> Result<()> {
        self.check_env(env)?;
        self.recorders.insert(env, Recorder::default());
        Ok(())
    }

    /// Ends the recording of an env, and returns it. Fails with [`Error::NotRecording`] unless
    /// [`Self::start_recording`] has begun one.
    pub fn stop_recording(&mut self, env: usize) -> Result<Recording> {
        let state = self.save_state(env)?;
        let Recorder { start, steps, end } =
            self.recorders.remove(&env).ok_or(Error::NotRecording { env })?;
        Recording::between(start.unwrap_or_else(|| state.clone()), steps, &end.unwrap_or(state))
    }

    /// Adds a step to the recordings of the envs that take it, and returns those envs.
    pub(super) fn record_step(
        &mut self,
        buttons: Array<Buttons>,
        frames: Selection,
        step: Step,
    ) -> Result<Vec<usize>> {
        let mut taken = Vec::new();
        for env in self.recorded_envs() {
            let frames = self.number(frames, env)?.unwrap_or(0).min(step.frames);
            let step = Step::frames(frames).hold(step.hold);
            taken.push((env, self.element(buttons, env)?, step));
        }
        taken.retain(|(.., step)| step.frames > 0);
        for &(env, buttons, step) in &taken {
            let start =
                self.recorders[&env].start.is_none().then(|| self.save_state(env)).transpose()?;
            self.recorders.entry(env).and_modify(|recorder| {
                recorder.start = recorder.start.take().or(start);
                recorder.steps.push((buttons, step));
            });
        }
        Ok(taken.into_iter().map(|(env, ..)| env).collect())
    }

    /// Cuts an env's last recorded step down to the frames that ran before an interruption.
    pub(super) fn shorten_recorded_step(&mut self, env: usize) -> Result<()> {
        let not_run = self.env(env)?.machine.frames_left();
        if let Some(Recorder { steps, .. }) = self.recorders.get_mut(&env)
            && let Some((buttons, step)) = steps.pop()
            && step.frames > not_run
        {
            steps.push((buttons, Step { frames: step.frames - not_run, ..step }));
        }
        Ok(())
    }

    /// Ends the recordings of the envs that are selected with a number below `limit`.
    pub(super) fn end_recordings(&mut self, envs: Selection, limit: usize) -> Result<()> {
        for env in self.recorded_envs() {
            if self.number(envs, env)?.is_some_and(|number| (number as usize) < limit) {
                self.end_recording_of(env)?;
            }
        }
        Ok(())
    }

    pub(super) fn end_recording_of(&mut self, env: usize) -> Result<()> {
        if self
            .recorders
            .get(&env)
            .is_some_and(|recorder| recorder.start.is_some() && recorder.end.is_none())
        {
            let end = self.save_state(env)?;
            self.recorders.entry(env).and_modify(|recorder| recorder.end = Some(end));
        }
        Ok(())
    }

    fn recorded_envs(&self) -> Vec<usize> {
        self.recorders
            .iter()
            .filter(|(_, recorder)| recorder.end.is_none())
            .map(|(&env, _)| env)
            .collect()
    }

    /// Like [`Selection::get`], but the selection may be on the GPU.
    fn number(&mut self, selection: Selection, env: usize) -> Result<Option<u32>> {
        Ok(match selection {
            Selection::All(number) => Some(number),
            Selection::Masked(mask, number) => {
                (self.element::<_, u8>(mask, env)? != 0).then_some(number)
            }
            Selection::Each(numbers) => self.element::<_, i32>(numbers, env)?.try_into().ok(),
        })
    }

    /// Returns one element of an array on the host or the GPU, as a plain type of the same size.
    fn element<T: NoUninit, Plain: Pod>(&mut self, array: Array<T>, index: usize) -> Result<Plain> {
        let mut element = Plain::zeroed();
        let bytes = bytemuck::bytes_of_mut(&mut element);
        match array {
            Array::Host(values) => bytes.copy_from_slice(bytemuck::bytes_of(&values[index])),
            Array::Device(all) => {
                let one = all.slice(index * size_of::<T>()..(index + 1) * size_of::<T>())?;
                self.device_io()?.stream.download(one, bytes)?;
            }
        }
        Ok(element)
    }
}
