//! Narrows a mismatch between two swarms down to the instruction at which they diverge.

use std::fmt;

use serde::{Deserialize, Serialize};
use swarmboy::{Preview, Region};

use crate::compare::Snapshot;
use crate::disassemble::disassemble;
use crate::lockstep::Pair;
use crate::settings::Segment;
use crate::{Difference, Mismatch, Result};

/// The instruction at which two Swarmboy emulators under comparison diverge: they are equal in
/// registers, clock count and all memory before it, and differ after it. The search is a bisection,
/// so it may miss an earlier difference that later vanished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Instruction {
    /// The number of the step, in a comparison of two emulators, that contains the instruction at
    /// which they diverge.
    pub step: u64,
    /// The clock count before the instruction at which two emulators under comparison diverge.
    pub cycles: u64,
    /// The address of the instruction at which two emulators under comparison diverge. If an
    /// interrupt was taken there, or the processor was asleep, the instruction has not run yet.
    pub pc: u16,
    /// The disassembly of the instruction at which two emulators under comparison diverge.
    pub text: String,
    /// The registers, as text, before the instruction at which two emulators under comparison
    /// diverge.
    pub before: String,
    /// The values that differ between two emulators under comparison, just after the instruction at
    /// which they diverge.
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

/// Finds the instruction at which two Swarmboy emulators diverge, by running the freshly started
/// `pair` towards `mismatch`, the failed comparison, and bisecting the first stretch of frames
/// after which they differ. That stretch may be steps before the mismatch, if the emulators
/// diverged in something that was not being compared.
pub fn find(mut pair: Pair, mismatch: &Mismatch) -> Result<Option<Instruction>> {
    for step in 0..=mismatch.step {
        for segment in pair.lockstep.settings.segments(step) {
            let mut at = |clocks| previews(&mut pair, mismatch.env, step, &segment, clocks);
            let [reference, dut] = at(u64::MAX)?;
            if reference != dut {
                return bisect(step, reference.clocks.max(dut.clocks), at);
            }
            pair.advance(step, &segment)?;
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
        // The swarms diverged between two segments, and so at no instruction.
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
    let [reference, dut] = at(different)?.map(snapshot);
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
    segment: &Segment,
    clocks: u64,
) -> Result<[Preview; 2]> {
    let buttons = pair.lockstep.buttons(env, step, segment);
    let index = pair.lockstep.settings.sample.partition_point(|&sampled| sampled < env);
    let [reference, dut] =
        [(&mut pair.reference, index), (&mut pair.dut, env)].map(|(emulator, env)| {
            emulator.as_swarm().expect("only swarms are narrowed").preview(
                env,
                buttons,
                segment.shape,
                clocks,
            )
        });
    Ok([reference?, dut?])
}

fn snapshot(preview: Preview) -> Snapshot {
    let everything = Region::new(..).expect("memory is not empty");
    Snapshot {
        registers: Some(preview.registers),
        clocks: Some(preview.clocks),
        memory: vec![(everything, preview.memory)],
        screen: None,
        state: None,
    }
}
