//! From a mismatch between two swarms to the instruction at which they part.

use std::fmt;

use serde::{Deserialize, Serialize};
use swarmboy::{Preview, Region};

use crate::compare::Look;
use crate::disassemble::disassemble;
use crate::lockstep::Pair;
use crate::settings::Run;
use crate::{Difference, Mismatch, Result};

/// The instruction before which two swarms are equal in registers, clock and all memory, and after
/// which they are not. It is found by bisection, so an earlier difference that healed may be missed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Instruction {
    /// The step that it lies in.
    pub step: u64,
    /// The clock count before it.
    pub cycles: u64,
    /// Its address. If an interrupt was taken there, or the processor slept, it did not run yet.
    pub pc: u16,
    /// It, disassembled.
    pub text: String,
    /// The registers before it.
    pub before: String,
    /// What differs after it.
    pub differences: Vec<Difference>,
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, cycles, pc, text, before, .. } = self;
        writeln!(
            f,
            "they part in step {step}, at cycle {cycles}:\n  {pc:04X}  {text:<20}; from {before}"
        )?;
        self.differences.iter().try_for_each(|difference| writeln!(f, "  {difference}"))
    }
}

/// Runs a fresh pair up to the mismatch, and looks into the first run after which they differ. That
/// may be steps before the mismatch, if they parted in something that was not being compared.
pub fn find(mut pair: Pair, mismatch: &Mismatch) -> Result<Option<Instruction>> {
    for step in 0..=mismatch.step {
        for run in pair.lockstep.settings.runs(step) {
            let mut at = |clocks| previews(&mut pair, mismatch.env, step, &run, clocks);
            let [reference, dut] = at(u64::MAX)?;
            if reference != dut {
                return bisect(step, reference.clocks.max(dut.clocks), at);
            }
            pair.advance(step, &run)?;
        }
    }
    Ok(None)
}

fn bisect(
    step: u64,
    end: u64,
    mut at: impl FnMut(u64) -> Result<[Preview; 2]>,
) -> Result<Option<Instruction>> {
    let [mut before, dut] = at(0)?;
    if before != dut {
        // They parted between two runs, and so at no instruction.
        return Ok(None);
    }
    let (mut equal, mut different) = (before.clocks, end);
    while equal + 1 < different {
        let middle = equal.midpoint(different);
        match at(middle)? {
            [reference, dut] if reference == dut => (equal, before) = (middle, reference),
            _ => different = middle,
        }
    }
    let [reference, dut] = at(different)?.map(look);
    let pc = before.registers.pc;
    let bytes = [0, 1, 2].map(|offset| before.memory[usize::from(pc.wrapping_add(offset))]);
    Ok(Some(Instruction {
        step,
        cycles: before.clocks,
        pc,
        text: disassemble(bytes, pc),
        before: before.registers.to_string(),
        differences: reference.differences(&dut),
    }))
}

fn previews(
    pair: &mut Pair,
    env: usize,
    step: u64,
    run: &Run,
    clocks: u64,
) -> Result<[Preview; 2]> {
    let buttons = pair.lockstep.buttons(env, step, run);
    let index = pair.lockstep.settings.sample.partition_point(|&sampled| sampled < env);
    let [reference, dut] =
        [(&mut pair.reference, index), (&mut pair.dut, env)].map(|(emulator, env)| {
            emulator
                .as_swarm()
                .expect("only swarms are narrowed")
                .preview(env, buttons, run.shape, clocks)
        });
    Ok([reference?, dut?])
}

fn look(preview: Preview) -> Look {
    let everything = Region::new(..).expect("memory is not empty");
    Look {
        registers: Some(preview.registers),
        clocks: Some(preview.clocks),
        memory: vec![(everything, preview.memory)],
        screen: None,
        state: None,
    }
}
