//! The waveform of channels 1 and 2.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use super::count_down;
use crate::codec::{self, Reader, Writer, within};
use crate::time::Timing;

/// A byte for each duty, with a bit for each of the eight positions at which the output is high
/// (Pan Docs, "FF11 — NR11").
const DUTIES: u32 = u32::from_le_bytes([0b1000_0000, 0b1000_0001, 0b1110_0001, 0b0111_1110]);
const LONGEST_PERIOD: u16 = 0x1000;
/// The top bit of a frequency, and of the counter that it is loaded into.
const TOP_BIT: u16 = 0x400;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pulse {
    /// The ticks that the counter needs to reach the next position.
    left: u16,
    /// The ticks for which the counter still waits after a trigger.
    delay: u8,
    position: u8,
    latches: Latches,
    _padding: [u8; 3],
}

bitflags! {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    #[repr(transparent)]
    struct Latches: u8 {
        /// The output, which takes on a new duty only at the next position (`channel_1_duty_delay`).
        const HIGH = 1;
        /// The position has moved since the trigger.
        const STEPPED = 2;
        /// It did so on the last tick.
        const JUST_STEPPED = 4;
    }
}

impl Pulse {
    pub const AT_POWER_ON: Self = Self::at(0, LONGEST_PERIOD);

    pub const fn at(position: u8, left: u16) -> Self {
        Self { left, delay: 0, position, latches: Latches::empty(), _padding: [0; _] }
    }

    #[inline(always)]
    pub fn is_high(&self) -> bool {
        self.latches.contains(Latches::HIGH)
    }

    /// Passes one tick.
    pub fn tick(&mut self, frequency: u16, nrx1: u8) {
        self.latches -= Latches::JUST_STEPPED;
        if self.delay > 0 {
            self.delay -= 1;
        } else if self.left > 1 {
            self.left -= 1;
        } else {
            self.left = period(frequency);
            self.latches |= Latches::STEPPED | Latches::JUST_STEPPED;
            self.move_on(1, nrx1);
        }
    }

    /// Passes some ticks, of which there must be at least one.
    #[inline(always)]
    pub fn advance(&mut self, ticks: u32, frequency: u16, nrx1: u8) {
        let waited = ticks.min(self.delay.into());
        self.delay -= waited as u8;
        let (steps, is_at_step) =
            count_down(&mut self.left, period(frequency).into(), ticks - waited);
        self.latches.set(Latches::JUST_STEPPED, is_at_step);
        if steps > 0 {
            self.latches |= Latches::STEPPED;
            self.move_on(steps, nrx1);
        }
    }

    /// Returns the ticks for which the output is sure to stay as it is.
    #[inline(always)]
    pub fn steady_ticks(&self) -> u32 {
        u32::from(self.delay) + u32::from(self.left)
    }

    #[inline(always)]
    fn move_on(&mut self, steps: u32, nrx1: u8) {
        self.position = ((u32::from(self.position) + steps) % 8) as u8;
        self.latches.set(Latches::HIGH, DUTIES >> (nrx1 / 64 * 8 + self.position) & 1 == 1);
    }

    /// Follows a write to the frequency, which is still in time for a counter that is being
    /// reloaded (`channel_1_freq_change_timing`).
    #[inline(always)]
    pub fn retune(&mut self, frequency: u16) {
        if self.latches.contains(Latches::JUST_STEPPED) {
            self.left = period(frequency);
        }
    }

    /// A write that clears one of three set top bits of the frequency during a reload cuts that
    /// reload's step short. The output has changed, but the position has not
    /// (`channel_1_freq_change_timing`).
    #[inline(always)]
    pub fn undo_cut_step(&mut self, old: u16, new: u16, timing: Timing) {
        let is_reloading = self.left + u16::from(timing.is_cgb()) >= period(old)
            && self.left <= period(old)
            && self.latches.contains(Latches::STEPPED);
        if is_reloading && old >> 8 == 7 && new >> 8 != 7 {
            self.position = (self.position + 7) % 8;
        }
    }

    /// Restarts the counter, but not the position. The counter waits for its own clock, which has
    /// half the rate of the ticks, and then for one more cycle of that if the channel was off
    /// (`channel_1_delay`, `channel_1_restart` and `channel_1_align`).
    #[inline(always)]
    pub fn trigger(
        &mut self,
        frequency: u16,
        nrx1: u8,
        ticks: u32,
        was_playing: bool,
        timing: Timing,
    ) {
        // On a CGB-E, the position is clocked by the fall of the counter's top bit, and so also by
        // a reload that clears that bit (`channel_1_stop_restart`).
        let to_go = self.left.saturating_sub(1 + u16::from(was_playing)) / 2;
        let top_bit_falls = to_go & TOP_BIT == 0 && frequency & TOP_BIT == 0;
        if timing.is_cgb()
            && top_bit_falls
            && !(was_playing && self.latches.contains(Latches::JUST_STEPPED))
        {
            self.move_on(1, nrx1);
        }
        self.delay = if was_playing { 3 } else { 5 } + (ticks % 2) as u8;
        self.left = period(frequency) - 1;
        self.latches &= if was_playing { !Latches::STEPPED } else { Latches::empty() };
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.u16(self.left);
        out.bytes(&[self.delay, self.position, self.latches.bits()]);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        Ok(Self {
            left: within("pulse timer", input.u16()?, 1..=LONGEST_PERIOD)?,
            delay: within("pulse timer", input.u8()?, ..=6)?,
            position: within("pulse position", input.u8()?, ..8)?,
            latches: Latches::from_bits_retain(within("pulse timer", input.u8()?, ..8)?),
            _padding: [0; _],
        })
    }
}

/// Returns the ticks from one position to the next.
#[inline(always)]
fn period(frequency: u16) -> u16 {
    LONGEST_PERIOD - 2 * (frequency % 0x800)
}
