//! Many edges of the sequencer's bit at once, for the fast executor.
//!
//! The edges are numbered so that `2 * step` is the rise before a step, and `2 * step + 1` the fall
//! that takes it. An edge is *quiet* unless it ends a note or sweeps its frequency.

use core::ops::Range;

use super::envelope::Envelope;
use super::sequencer::{ENVELOPE_STEP, WITH_ENVELOPES};
use super::{CONTROL, ENVELOPE, LENGTH_ENABLE, Sound};

/// The edges whose number is `first` modulo `period`.
#[derive(Clone, Copy)]
struct Series {
    first: u32,
    period: u32,
}

const LENGTHS: Series = Series { first: 1, period: 4 };
const SWEEPS: Series = Series { first: 5, period: 8 };
const ENVELOPES: Series = Series { first: 2 * ENVELOPE_STEP as u32 + 1, period: 16 };

impl Series {
    /// Returns the edge of the series that has `skipped` others between `start` and itself.
    #[inline(always)]
    fn after(self, start: u32, skipped: u32) -> u32 {
        start + self.first.wrapping_sub(start) % self.period + skipped * self.period
    }

    #[inline(always)]
    fn count(self, edges: &Range<u32>) -> u32 {
        (edges.end + self.period - 1 - self.after(edges.start, 0)) / self.period
    }
}

impl Sound {
    /// Passes up to `most` edges, as long as they are quiet, and returns how many that is.
    #[inline(always)]
    pub(super) fn pass_quiet_edges(&mut self, first_rises: bool, most: u32) -> u32 {
        if !self.powered {
            return most;
        }
        let start = 2 * u32::from(self.step) + u32::from(!first_rises);
        let is_timed = [0, 1, 2, 3].map(|at| self.register(at, CONTROL) & LENGTH_ENABLE != 0);
        let mut end = start + most;
        for (channel, is_timed) in is_timed.into_iter().enumerate() {
            if is_timed && self.is_playing(channel) && self.lengths[channel] > 0 {
                end = end.min(LENGTHS.after(start, u32::from(self.lengths[channel]) - 1));
            }
        }
        if self.sweep.is_enabled {
            let left = u32::from(self.sweep.timer).max(1);
            if self.sweep_settings().0 != 0 {
                end = end.min(SWEEPS.after(start, left - 1));
            }
            // With a pace of 0, the timer goes round in eight and does nothing.
            let clocks = SWEEPS.count(&(start..end));
            if clocks > 0 {
                self.sweep.timer = (left.wrapping_sub(clocks + 1) % 8 + 1) as u8;
            }
        }

        let edges = start..end;
        for (length, is_timed) in self.lengths.iter_mut().zip(is_timed) {
            if is_timed {
                *length = u32::from(*length).saturating_sub(LENGTHS.count(&edges)) as u16;
            }
        }
        for channel in WITH_ENVELOPES {
            let (nrx2, is_playing) = (self.register(channel, ENVELOPE), self.is_playing(channel));
            self.envelopes[channel % 4].pass_edges(edges.clone(), nrx2, is_playing);
        }
        self.step = (end / 2 % 8) as u8;
        end - start
    }
}

impl Envelope {
    #[inline(always)]
    fn pass_edges(&mut self, edges: Range<u32>, nrx2: u8, is_playing: bool) {
        let next = |own: &Self, edge| match own.only_counts(nrx2, is_playing) {
            true => ENVELOPES.after(edge, 0),
            false => edge,
        };
        // The copy can stay in a GPU's registers.
        let mut own = *self;
        let mut edge = next(&own, edges.start);
        if edge >= edges.end {
            return;
        }
        while edge < edges.end {
            if edge % ENVELOPES.period == ENVELOPES.first {
                own.count();
            }
            if edge % 2 == 1 {
                own.step(nrx2);
            } else if is_playing {
                own.reload(nrx2);
            }
            edge = next(&own, edge + 1);
        }
        *self = own;
    }
}
