//! Skips the passes of a loop that only waits.
//!
//! If a backward jump finds the registers as they were at its last pass, and nothing has been
//! written and no event has run in between, then each further pass is the same, until an event or
//! a change in something that the loop reads.

use bytemuck::{Pod, Zeroable};

use super::datapath::RegisterFile;
use crate::machine::Machine;
use crate::time::Time;

/// For [`Watch::source`]: every read has been direct.
const NO_SOURCE: u32 = 0x1_0000;
/// For [`Watch::source`]: the pass cannot be repeated.
const SPOILED: u32 = 0x2_0000;

/// The last backward jump. It is seldom needed, so it lies in the machine and not in registers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LastPass {
    regs: RegisterFile,
    end: Time,
}

pub(super) struct Watch {
    /// The one address read since the last backward jump whose value may depend on the time.
    source: u32,
}

impl Watch {
    #[inline(always)]
    pub fn new() -> Self {
        Self { source: SPOILED }
    }

    /// Notes that something other than the registers and the clock has changed.
    #[inline(always)]
    pub fn spoil(&mut self) {
        self.source = SPOILED;
    }

    #[inline(always)]
    pub fn spoil_if(&mut self, changed: bool) {
        self.source = if changed { SPOILED } else { self.source };
    }

    /// Notes a read that was not direct.
    #[inline(always)]
    pub fn note_read(&mut self, address: u32) {
        self.source =
            if self.source == NO_SOURCE || self.source == address { address } else { SPOILED };
    }

    /// Follows a backward jump that ended at `now`. Returns the end of the last pass that is sure
    /// to be like the one just made.
    #[inline(always)]
    pub fn pass(
        &mut self,
        regs: RegisterFile,
        machine: &mut Machine,
        mut now: Time,
        deadline: Time,
    ) -> Time {
        let last = machine.last_pass;
        if self.source != SPOILED && regs == last.regs {
            let limit = match self.source {
                NO_SOURCE => deadline,
                address => deadline.min(machine.steady_until(address as u16, last.end)),
            };
            let spare = now.until(limit);
            now += spare - spare.checked_rem(now.since(last.end)).unwrap_or(spare);
        }
        (machine.last_pass, self.source) = (LastPass { regs, end: now }, NO_SOURCE);
        now
    }
}
