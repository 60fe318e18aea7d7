//! The mixer, and the samples that are made from its output.

use core::cell::Cell;

use super::{NR50, NR51, Sound};
use crate::time::DOTS_PER_SECOND;

/// The samples in a second, for each ear.
pub const SAMPLE_RATE: u32 = 32_768;
/// A sample is the sum of the mixer's output over this many ticks, which just fits 16 bits.
const SAMPLE_TICKS: u32 = DOTS_PER_SECOND / 2 / SAMPLE_RATE;

/// Collects one machine's sound in some words of memory, which start as zeros.
///
/// | Words | Contents |
/// |---|---|
/// | 0 | How many samples have been made. The count wraps |
/// | 1, 2 and 3 | The ticks of the sample that is being made, and its left and right sums |
/// | The rest, whose number is a power of two | A ring of samples, each a left and a right `i16` |
pub struct Speaker<'a> {
    head: &'a [Cell<u32>; Speaker::HEAD_WORDS],
    ring: &'a [Cell<u32>],
}

impl<'a> Speaker<'a> {
    /// The words that come before the ring of samples.
    pub const HEAD_WORDS: usize = 4;

    /// Returns a speaker that collects sound in these words, unless there are too few of them.
    #[inline(always)]
    pub fn new(words: &'a [Cell<u32>]) -> Option<Self> {
        words.split_first_chunk().map(|(head, ring)| Self { head, ring })
    }

    #[inline(always)]
    pub(super) fn ticks_to_next_sample(&self) -> u32 {
        SAMPLE_TICKS - self.head[1].get() % SAMPLE_TICKS
    }

    /// Adds the left and the right output of some ticks, which must not go beyond the sample.
    #[inline(always)]
    pub(super) fn add(&self, [left, right]: [i32; 2], ticks: u32) {
        let [count, own_ticks, own_left, own_right] = self.head;
        let (left, right) =
            (own_left.get().wrapping_add_signed(left), own_right.get().wrapping_add_signed(right));
        let ticks = (own_ticks.get() + ticks) % SAMPLE_TICKS;
        if ticks == 0 {
            if let Some(sample) =
                self.ring.get(count.get() as usize & self.ring.len().wrapping_sub(1))
            {
                sample.set(left & 0xFFFF | right << 16);
            }
            count.set(count.get().wrapping_add(1));
        }
        own_ticks.set(ticks);
        own_left.set(if ticks == 0 { 0 } else { left });
        own_right.set(if ticks == 0 { 0 } else { right });
    }
}

impl Sound {
    /// Returns the sums of the left and the right output over some ticks, given those of the
    /// channels' outputs. A DAC turns 0 to 15 into 15 to -15, and gives 0 while it is off (Pan Docs,
    /// "DACs" and "Mixer").
    #[inline(always)]
    pub(super) fn mix(&self, sums: [u32; 4], ticks: u32) -> [i32; 2] {
        let (routes, volumes, mut ears) = (self.registers[NR51], self.registers[NR50], [0; 2]);
        for (channel, sum) in sums.into_iter().enumerate() {
            let level =
                if self.dac_is_on(channel) { 15 * ticks as i32 - 2 * sum as i32 } else { 0 };
            ears[0] += level * i32::from(routes >> (4 + channel) & 1);
            ears[1] += level * i32::from(routes >> channel & 1);
        }
        [ears[0] * i32::from((volumes >> 4 & 7) + 1), ears[1] * i32::from((volumes & 7) + 1)]
    }
}
