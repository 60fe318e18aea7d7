//! A look at an env in the middle of a step.

use swarmboy_machine::Limit;
use swarmboy_machine::kernel_args::LaunchSize;

use crate::engine::StateIndex;
use crate::{Buttons, Registers, Result, Step, Swarm};

/// An env between two instructions, from [`Swarm::preview`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preview {
    /// The registers. PC is at the next instruction.
    pub registers: Registers,
    /// Clocks since the machine started.
    pub clocks: u64,
    /// All 65,536 addresses, as [`Swarm::read_memory`] gives them.
    pub memory: Vec<u8>,
}

impl Swarm {
    /// Shows where a step would take an env by the first instruction boundary at which its clock
    /// has reached `clocks`, or by the step's end if that is sooner. The swarm stays as it was.
    ///
    /// It is a tool for debugging, and much slower than a step.
    pub fn preview(
        &mut self,
        env: usize,
        buttons: Buttons,
        step: Step,
        clocks: u64,
    ) -> Result<Preview> {
        let (mut status, before) = (self.status(env)?, self.env(env)?);
        let (mut begun, last_frame) = (before.clone(), status.frames + u64::from(step.frames));
        begun.machine.begin(step.draw(false).plan().for_env(buttons.bits(), step.frames));
        self.engine.set(StateIndex::Env(env), &begun)?;
        loop {
            let limit = Limit::frames(LaunchSize::SHORT.frames);
            self.engine.resume(env, limit.or_dots(clocks.saturating_sub(status.clocks)))?;
            status = self.status(env)?;
            if status.clocks >= clocks || status.frames == last_frame {
                break;
            }
        }
        let memory = self.read_memory(env, ..)?;
        self.engine.set(StateIndex::Env(env), &before)?;
        Ok(Preview { registers: status.registers, clocks: status.clocks, memory })
    }
}
