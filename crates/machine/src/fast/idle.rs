//! Skips the passes of a loop that only waits.
//!
//! If a backward jump finds the registers as they were at its last pass, and nothing has been
//! written and no event has run in between, then each further pass is the same, until an event or
//! a change in something that the loop reads.

use super::datapath::RegisterFile;
use crate::machine::Machine;
use crate::time::Time;

/// For [`Watch::source`]: nothing but ROM and plain RAM has been read.
const NO_SOURCE: u32 = 0x1_0000;
/// For [`Watch::source`]: the pass cannot be repeated.
const SPOILED: u32 = 0x2_0000;

pub(super) struct Watch {
    /// The registers after the last backward jump, and its end.
    regs: RegisterFile,
    since: Time,
    /// The one address read since then whose value may depend on the time.
    source: u32,
}

impl Watch {
    #[inline(always)]
    pub fn new() -> Self {
        Self { regs: RegisterFile::default(), since: Time(0), source: SPOILED }
    }

    /// Notes that something other than the registers and the clock has changed.
    #[inline(always)]
    pub fn spoil(&mut self) {
        self.source = SPOILED;
    }

    /// Notes a read of something other than ROM and plain RAM.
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
        machine: &Machine,
        mut now: Time,
        deadline: Time,
    ) -> Time {
        if self.source != SPOILED && regs == self.regs {
            let limit = match self.source {
                NO_SOURCE => deadline,
                address => deadline.min(machine.steady_until(address as u16, self.since)),
            };
            let spare = now.until(limit);
            now += spare - spare.checked_rem(now.since(self.since)).unwrap_or(spare);
        }
        *self = Self { regs, since: now, source: NO_SOURCE };
        now
    }
}
