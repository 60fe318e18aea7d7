//! The reference for how the sound unit passes time: one tick after another, in every channel.

use super::sequencer::sequencer_bit;
use super::speaker::Speaker;
use super::{LENGTH, NOISE, NR43, Sound, WAVE};
use crate::devices::divider::Divider;
use crate::time::{CYCLE, Time, Timing};

impl Sound {
    /// Passes every machine cycle up to `now`, which leaves nothing for the lazy way to do.
    pub fn tick_until(
        &mut self,
        divider: Divider,
        timing: Timing,
        now: Time,
        speaker: Option<&Speaker>,
    ) {
        self.noise.shift(self.registers[NR43]);
        while now.reached(self.synced + CYCLE) {
            let is_high = |time| divider.is_high(sequencer_bit(timing), time);
            let (before, after) = (is_high(self.synced), is_high(self.synced + CYCLE));
            self.step_late_envelopes();
            if before != after {
                self.take_edge(after, timing);
            }
            for _ in 0..if timing == Timing::DoubleSpeed { 1 } else { 2 } {
                if let Some(speaker) = speaker {
                    speaker.add(self.mix([0, 1, 2, 3].map(|at| self.output(at).into()), 1), 1);
                }
                self.tick();
            }
            self.synced += CYCLE;
        }
    }

    fn tick(&mut self) {
        for channel in 0..WAVE {
            if self.is_playing(channel) {
                self.pulses[channel].tick(self.frequency(channel), self.register(channel, LENGTH));
            }
        }
        if self.is_playing(WAVE) {
            self.wave.tick(self.frequency(WAVE));
        }
        self.noise.tick(self.registers[NR43], self.is_playing(NOISE));
        self.ticks = self.ticks.wrapping_add(1);
        self.channel_ticks = [self.ticks; 4];
        self.pass_sweep_ticks(1);
    }
}
