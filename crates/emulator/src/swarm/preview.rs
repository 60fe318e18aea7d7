//! A look at an env in the middle of a step.

use crate::engine::Holder;
use crate::{Buttons, Registers, Result, Step, Swarm};

/// Few enough for one launch on any GPU.
const FRAMES_PER_RUN: u32 = 8;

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
        let mut status = self.status(env)?;
        let before = self.engine.get(Holder::Env(env))?;
        for plan in step.draw(false).plans(FRAMES_PER_RUN) {
            let left = clocks.saturating_sub(status.clocks).min(u32::MAX.into());
            self.engine.run_one(env, buttons, plan.stop_after(left))?;
            status = self.status(env)?;
            if status.clocks >= clocks {
                break;
            }
        }
        let memory = self.read_memory(env, ..)?;
        self.engine.set(Holder::Env(env), &before)?;
        Ok(Preview { registers: status.registers, clocks: status.clocks, memory })
    }
}
