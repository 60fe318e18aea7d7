//! The 16-bit counter of clocks whose top byte is DIV.
//!
//! The timer, the serial port and the sound sequencer are all clocked by falling edges of its bits
//! (Pan Docs, "Timer obscure behaviour"; for the serial port, Mooneye's
//! `boot_sclk_align-dmgABCmgb`).

use bytemuck::{Pod, Zeroable};

use crate::time::Time;

/// The counter of clocks whose top byte is DIV, kept as an instant so that it need not tick.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Divider {
    /// An instant at which the count was zero.
    zero: Time,
}

impl Divider {
    /// Returns a divider that holds `count` at `now`.
    #[inline(always)]
    pub fn new(now: Time, count: u16) -> Self {
        Self { zero: now - u32::from(count) }
    }

    #[inline(always)]
    pub fn count(self, now: Time) -> u16 {
        now.since(self.zero) as u16
    }

    #[inline(always)]
    pub fn is_high(self, bit: u32, now: Time) -> bool {
        self.count(now) >> bit & 1 == 1
    }

    /// Returns how many times bit `bit` of the divider falls after `from`, up to and including
    /// `to`.
    #[inline(always)]
    pub fn falls(self, bit: u32, from: Time, to: Time) -> u32 {
        (self.phase(bit, from) + to.since(from)) >> (bit + 1)
    }

    /// Returns the instant at which bit `bit` of the divider falls for the `n`th time after `from`.
    #[inline(always)]
    pub fn nth_fall(self, bit: u32, from: Time, n: u32) -> Time {
        from - self.phase(bit, from) + (n << (bit + 1))
    }

    /// Returns the clocks since `bit` last fell.
    #[inline(always)]
    fn phase(self, bit: u32, now: Time) -> u32 {
        now.since(self.zero) & ((2 << bit) - 1)
    }
}
