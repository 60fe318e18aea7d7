//! The waveform of channel 4.
//!
//! A prescaler clocks a counter, and each rise of the counter's bit that NR43 chooses shifts a
//! register with feedback (Pan Docs, "Noise channel (CH4)").

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::{count_down, divide};
use crate::codec::{self, Reader, Writer, within};

/// The bit of NR43 that also feeds the register back into its bit 6.
const NARROW: u8 = 0x08;
const COUNTER_BITS: u32 = 14;
const REGISTER_BITS: u32 = 15;
const NARROW_BITS: u32 = 7;

#[derive(Clone, Copy, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Noise {
    /// The shifts that are due, and have not been made because nothing has depended on them.
    shifts_owed: u32,
    register: u16,
    counter: u16,
    /// The ticks until the counter next counts. It stands still at 0, until the first trigger.
    left: u16,
    has_just_counted: bool,
    _padding: u8,
}

impl Noise {
    /// Passes one tick. The counter runs on after the channel has stopped.
    pub fn tick(&mut self, nr43: u8, is_playing: bool) {
        self.has_just_counted = self.left == 1;
        self.left = self.left.saturating_sub(1);
        if self.has_just_counted {
            let was_high = self.chosen_bit(nr43);
            (self.left, self.counter) = (period(nr43), (self.counter + 1) % (1 << COUNTER_BITS));
            if is_playing && !was_high && self.chosen_bit(nr43) {
                let feedback = !(self.register ^ self.register >> 1) & 1;
                let inputs = if nr43 & NARROW == 0 { 0x4000 } else { 0x4040 };
                self.register = (self.register >> 1 & !inputs) | (feedback * inputs);
            }
        }
    }

    /// Passes some ticks, of which there must be at least one, but leaves the shifts to
    /// [`Self::shift`].
    #[inline(always)]
    pub fn advance(&mut self, ticks: u32, nr43: u8, is_playing: bool) {
        if self.left == 0 {
            return;
        }
        let counts;
        (counts, self.has_just_counted) = count_down(&mut self.left, period(nr43).into(), ticks);
        let (bit, from) = (u32::from(nr43 >> 4), u32::from(self.counter));
        if is_playing && bit < COUNTER_BITS {
            let rises = |count: u32| (count + (1 << bit)) >> (bit + 1);
            self.shifts_owed += rises(from + counts) - rises(from);
            if self.shifts_owed >= 1 << 30 {
                self.drop_whole_periods(nr43);
            }
        }
        self.counter = ((from + counts) % (1 << COUNTER_BITS)) as u16;
    }

    /// Makes the shifts that are due. The feedback for several shifts is known at once, up to the
    /// first that depends on another's.
    #[inline(never)]
    pub fn shift(&mut self, nr43: u8) {
        self.drop_whole_periods(nr43);
        let mut register = u32::from(self.register);
        while self.shifts_owed > 0 {
            let shifts = self.shifts_owed.min(width(nr43) - 1);
            let feedback = !(register ^ register >> 1) & ((1 << shifts) - 1);
            register = register >> shifts | feedback << (REGISTER_BITS - shifts);
            if nr43 & NARROW != 0 {
                let place = NARROW_BITS - shifts;
                register = register & !(((1 << shifts) - 1) << place) | feedback << place;
            }
            self.shifts_owed -= shifts;
        }
        self.register = register as u16;
    }

    /// The register repeats itself once all that it held has been shifted out.
    #[inline(always)]
    fn drop_whole_periods(&mut self, nr43: u8) {
        if self.shifts_owed > 2 * REGISTER_BITS {
            let period = (1 << width(nr43)) - 1;
            self.shifts_owed = REGISTER_BITS + divide(self.shifts_owed - REGISTER_BITS, period).1;
        }
    }

    /// Returns the ticks for which the output is sure to stay as it is.
    #[inline(always)]
    pub fn steady_ticks(&self, nr43: u8) -> u32 {
        let bit = 1 << (nr43 >> 4);
        let later_counts = (bit - 1_u32).wrapping_sub(self.counter.into()) & (2 * bit - 1);
        u32::from(self.left) + later_counts * u32::from(period(nr43))
    }

    #[inline(always)]
    pub fn is_high(&self) -> bool {
        self.register & 1 == 1
    }

    #[inline(always)]
    fn chosen_bit(&self, nr43: u8) -> bool {
        self.counter >> (nr43 >> 4) & 1 == 1
    }

    /// Applies a write to NR43. It is in time for a prescaler that is being reloaded, and choosing
    /// a high bit of the counter in place of a low one is a rise (`channel_4_freq_change`).
    #[inline(always)]
    pub fn rewrite(&mut self, old: u8, new: u8, ticks: u32, is_playing: bool) {
        if (old ^ new) & NARROW != 0 {
            self.shift(old);
        }
        if self.has_just_counted {
            let to_align = if new & 7 == 0 { 0 } else { 2_u32.wrapping_sub(ticks) % 4 };
            self.left = period(new) + to_align as u16;
        }
        self.shifts_owed += u32::from(is_playing && !self.chosen_bit(old) && self.chosen_bit(new));
    }

    /// Clears the register and restarts the prescaler, which waits for its own clock. That has a
    /// quarter of the rate of the ticks (`channel_4_frequency_alignment`).
    #[inline(always)]
    pub fn trigger(&mut self, nr43: u8, ticks: u32, was_playing: bool) {
        let phase = ticks % 4;
        let to_align = [2, 5, 4, 3][phase as usize];
        self.left = match nr43 & 7 {
            0 if phase.is_multiple_of(2) => 6,
            0 if self.left == 0 => 7,
            0 => 5,
            1 if !was_playing && to_align < 4 => period(nr43) + to_align + 4,
            _ => period(nr43) + to_align,
        };
        (self.register, self.shifts_owed) = (0, 0);
    }

    pub fn save(mut self, out: &mut dyn Writer, nr43: u8) {
        self.shift(nr43);
        [self.register, self.counter, self.left].into_iter().for_each(|field| out.u16(field));
        out.bytes(&[self.has_just_counted.into()]);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        Ok(Self {
            register: within("noise register", input.u16()?, ..1 << REGISTER_BITS)?,
            counter: within("noise counter", input.u16()?, ..1 << COUNTER_BITS)?,
            left: within("noise timer", input.u16()?, ..64)?,
            has_just_counted: input.bool("noise timer")?,
            ..Self::zeroed()
        })
    }
}

/// Returns the ticks from one count of the counter to the next.
#[inline(always)]
fn period(nr43: u8) -> u16 {
    (4 * u16::from(nr43 & 7)).max(2)
}

#[inline(always)]
fn width(nr43: u8) -> u32 {
    if nr43 & NARROW == 0 { REGISTER_BITS } else { NARROW_BITS }
}
