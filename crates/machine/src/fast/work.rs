//! The pieces of work that a lane of a GPU does, which tell how costly an env is, and why.

use super::instruction::Instruction;

/// The work between two sprints counts as this many passes of a lane's effort.
const EXIT_EFFORT: u32 = 16;

/// One piece of a lane's work.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// A pass of a sprint, in which the lane has run this.
    Pass(Ran<'a>),
    /// The slow paths between two sprints, for this reason.
    Exit(Exit),
}

/// What a lane has run in one pass of a sprint.
#[derive(Clone, Copy)]
pub enum Ran<'a> {
    /// Nothing, since the lane was blocked.
    Nothing,
    /// One instruction.
    Instruction,
    /// A bundle that has these bytes.
    Bundle(&'a [u8]),
}

/// Why a lane has left a sprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// It reads this address through the bus.
    Read(u16),
    /// It writes to this address through the bus.
    Write(u16),
    /// It has come to an event, an interrupt or the end of a frame.
    Event,
    /// Its next instruction is not in the ROM.
    CodeInRam,
    /// It is in a loop that may be skipped, or run in closed form.
    Loop,
    /// It runs DAA, DI, EI, RETI, HALT or STOP.
    RareInstruction,
    /// It needs the precise executor.
    Precise,
    /// The sprint has ended for the sake of other lanes.
    OtherLanes,
}

impl Work<'_> {
    /// Returns what the work adds to a lane's effort, by which envs are [grouped](super::group).
    #[inline(always)]
    pub fn effort(self) -> u32 {
        if let Self::Pass(_) = self { 1 } else { EXIT_EFFORT }
    }
}

impl Ran<'_> {
    /// Returns how many instructions the lane has run.
    pub fn instructions(self) -> usize {
        let code = match self {
            Self::Nothing => return 0,
            Self::Instruction => return 1,
            Self::Bundle(code) => code,
        };
        let next = |&start: &usize| {
            let bytes = [0, 1, 2].map(|index| code.get(start + index).copied().unwrap_or(0));
            Some(start + Instruction::new(bytes).op.length as usize).filter(|&end| end < code.len())
        };
        core::iter::successors(Some(0), next).count()
    }
}
