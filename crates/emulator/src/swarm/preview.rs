//! A look at an env in the middle of a step.

use swarmboy_machine::Limit;
use swarmboy_machine::kernel_args::LaunchSize;

use crate::engine::StateIndex;
use crate::{Buttons, Registers, Result, Step, Swarm};

/// An env's registers, clock and memory between two instructions, from [`Swarm::preview`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preview {
    /// The registers of the env's processor at the previewed moment. PC is at the next instruction.
    pub registers: Registers,
    /// The time from the start of the env's Game Boy to the previewed moment, in dots. A second has
    /// 4,194,304 dots.
    pub clocks: u64,
    /// The env's memory at the previewed moment: the bytes at all 65,536 addresses, as
    /// [`Swarm::read_memory`] gives them.
    pub memory: Vec<u8>,
}

impl Swarm {
    /// Returns what an env would look like part of the way through a step: at the first instruction
    /// boundary at which its clock has reached `clocks`, or at the step's end if that is sooner.
    /// The swarm stays as it was.
    ///
    /// A preview is meant for debugging, and is much slower than a step. It runs without watchpoints.
    pub fn preview(
        &mut self,
        env: usize,
        buttons: Buttons,
        step: Step,
        clocks: u64,
    ) -> Result<Preview> {
        self.check_unlinked("be previewed")?;
        let (mut status, before) = (self.status(env)?, self.env(env)?);
        let (mut begun, last_frame) = (before.clone(), status.frames + u64::from(step.frames));
        begun.machine.begin(step.draw(false).plan().for_env(buttons.bits(), step.frames));
        self.engine.set(StateIndex::Env(env), &[begun])?;
        loop {
            let limit = Limit::frames(LaunchSize::SHORT.frames);
            self.engine.resume(env, limit.or_dots(clocks.saturating_sub(status.clocks)))?;
            status = self.status(env)?;
            if status.clocks >= clocks || status.frames == last_frame {
                break;
            }
        }
        let memory = self.read_memory(env, ..)?;
        self.engine.set(StateIndex::Env(env), &[before])?;
        Ok(Preview { registers: status.registers, clocks: status.clocks, memory })
    }
}
