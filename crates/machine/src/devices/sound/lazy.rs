//! The fast way for the sound unit to pass time. It goes from one edge of the sequencer's bit to
//! the next, and a waveform catches up only when something depends on it.

use super::sequencer::sequencer_bit;
use super::speaker::Speaker;
use super::{LENGTH, NOISE, NR43, Sound, WAVE};
use crate::devices::divider::Divider;
use crate::time::{CYCLE, Time, Timing};

impl Sound {
    /// Brings the whole unit to `now`.
    #[inline(always)]
    pub fn settle(&mut self, divider: Divider, timing: Timing, now: Time) {
        self.pass_time(divider, timing, now);
        (0..4).for_each(|channel| self.catch_up(channel));
    }

    /// Brings all but the waveforms to `now`.
    #[inline(never)]
    pub(super) fn pass_time(&mut self, divider: Divider, timing: Timing, now: Time) {
        self.run(divider, timing, now, |sound, ticks| {
            sound.ticks = sound.ticks.wrapping_add(ticks)
        });
    }

    /// Brings the unit to `now`, and gives the speaker what it puts out meanwhile.
    #[inline(never)]
    pub fn play(&mut self, divider: Divider, timing: Timing, now: Time, speaker: &Speaker) {
        self.run(divider, timing, now, |sound, mut ticks| {
            while ticks > 0 {
                let part = ticks.min(speaker.ticks_to_next_sample());
                let mut sums = [0; 4];
                for (channel, sum) in sums.iter_mut().enumerate() {
                    *sum = sound.sum_output(channel, part);
                }
                speaker.add(sound.mix(sums, part), part);
                (sound.ticks, ticks) = (sound.ticks.wrapping_add(part), ticks - part);
            }
        });
    }

    /// Runs the sequencer and the sweep up to `now`, and has `pass` pass the ticks in between.
    #[inline(always)]
    fn run(
        &mut self,
        divider: Divider,
        timing: Timing,
        now: Time,
        mut pass: impl FnMut(&mut Self, u32),
    ) {
        let (bit, clock_bits) =
            (sequencer_bit(timing), 1 + u32::from(timing == Timing::DoubleSpeed));
        while now.reached(self.synced + CYCLE) {
            self.step_late_envelopes();
            let mut end = divider.nth_fall(bit - 1, self.synced, 1) - CYCLE;
            if end == self.synced {
                self.take_edge(!divider.is_high(bit, end), timing);
                end += if self.envelopes_are_late { CYCLE } else { 1 << bit };
            }
            let clocks = end.min(now).since(self.synced) / CYCLE * CYCLE;
            let mut ticks = clocks >> clock_bits;
            while ticks > 0 {
                let part = match self.sweep.check_in {
                    0 => ticks,
                    check_in => ticks.min(check_in.into()),
                };
                pass(self, part);
                self.pass_sweep_ticks(part);
                ticks -= part;
            }
            self.synced += clocks;
        }
    }

    /// Brings a channel's waveform up to the unit's count of ticks.
    #[inline(never)]
    pub(super) fn catch_up(&mut self, channel: usize) {
        self.advance(channel, self.ticks.wrapping_sub(self.channel_ticks[channel % 4]));
    }

    #[inline(always)]
    fn advance(&mut self, channel: usize, ticks: u32) {
        let (frequency, is_playing) = (self.frequency(channel), self.is_playing(channel));
        self.channel_ticks[channel % 4] = self.channel_ticks[channel % 4].wrapping_add(ticks);
        match channel {
            _ if ticks == 0 => {}
            NOISE => self.noise.advance(ticks, self.registers[NR43], is_playing),
            _ if !is_playing => {}
            0 | 1 => self.pulses[channel].advance(ticks, frequency, self.register(channel, LENGTH)),
            _ => self.wave.advance(ticks, frequency),
        }
    }

    /// Runs a channel for the next `ticks` ticks, and returns the sum of its output in each. A
    /// channel that is off is left behind.
    #[inline(always)]
    fn sum_output(&mut self, channel: usize, mut ticks: u32) -> u32 {
        if !self.is_playing(channel) {
            return 0;
        }
        if self.channel_ticks[channel % 4] != self.ticks {
            self.catch_up(channel);
        }
        let (mut sum, nr43) = (0, self.registers[NR43]);
        while ticks > 0 {
            let steady = match channel {
                ..WAVE => self.pulses[channel].steady_ticks(),
                WAVE => self.wave.steady_ticks(),
                _ => {
                    self.noise.shift(nr43);
                    self.noise.steady_ticks(nr43)
                }
            };
            let part = ticks.min(steady.max(1));
            sum += u32::from(self.output(channel)) * part;
            self.advance(channel, part);
            ticks -= part;
        }
        sum
    }
}
