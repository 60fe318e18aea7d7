//! Channel 3, which plays the 32 samples of wave RAM.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::count_down;
use crate::codec::{self, Reader, Writer, within};
use crate::time::Timing;

/// The ticks by which the first fetch after a trigger is late (`channel_3_delay`).
const START_DELAY: u16 = 3;
const LONGEST_PERIOD: u16 = 0x800;

#[derive(Clone, Copy, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Wave {
    pub ram: [u8; 16],
    /// The ticks until the next sample is fetched.
    left: u16,
    position: u8,
    /// The byte that was fetched last. A trigger does not fetch (`channel_3_first_sample`).
    byte: u8,
    has_just_fetched: bool,
    _padding: [u8; 3],
}

impl Wave {
    #[inline(always)]
    pub fn power_off(&mut self) {
        (self.left, self.position, self.byte, self.has_just_fetched) = (0, 0, 0, false);
    }

    /// Passes one tick.
    pub fn tick(&mut self, frequency: u16) {
        self.has_just_fetched = self.left <= 1;
        if self.has_just_fetched {
            self.left = period(frequency);
            self.fetch(1);
        } else {
            self.left -= 1;
        }
    }

    /// Passes some ticks, of which there must be at least one.
    #[inline(always)]
    pub fn advance(&mut self, ticks: u32, frequency: u16) {
        let steps;
        self.left = self.left.max(1);
        (steps, self.has_just_fetched) =
            count_down(&mut self.left, period(frequency).into(), ticks);
        if steps > 0 {
            self.fetch(steps);
        }
    }

    /// Returns the ticks for which the output is sure to stay as it is.
    #[inline(always)]
    pub fn steady_ticks(&self) -> u32 {
        self.left.into()
    }

    #[inline(always)]
    fn fetch(&mut self, steps: u32) {
        self.position = ((u32::from(self.position) + steps) % 32) as u8;
        self.byte = self.ram[usize::from(self.position / 2 % 16)];
    }

    /// Returns the sample that plays, turned down as NR32 says.
    #[inline(always)]
    pub fn output(&self, nr32: u8) -> u8 {
        let sample = if self.position.is_multiple_of(2) { self.byte >> 4 } else { self.byte % 16 };
        match nr32 >> 5 & 3 {
            0 => 0,
            level => sample >> (level - 1),
        }
    }

    /// Returns the byte that any access to wave RAM reaches while the channel plays. On a DMG it
    /// reaches none, except as the channel fetches (Blargg's `09-wave_read_while_on`).
    #[inline(always)]
    pub fn byte_in_use(&mut self, is_cgb: bool) -> Option<&mut u8> {
        let byte = &mut self.ram[usize::from(self.position / 2 % 16)];
        (is_cgb || self.has_just_fetched).then_some(byte)
    }

    /// Starts again from the first sample. A fetch that is under way gets the first byte, and on a
    /// DMG it writes what it had addressed over the start of wave RAM (Blargg's
    /// `10-wave_trigger_while_on`).
    #[inline(always)]
    pub fn trigger(&mut self, frequency: u16, was_playing: bool, timing: Timing) {
        if was_playing && self.left == 1 {
            match usize::from(self.position.div_ceil(2) % 16) {
                _ if timing.is_cgb() => {}
                next @ ..4 => self.ram[0] = self.ram[next],
                next => (0..4).for_each(|at| self.ram[at] = self.ram[(next & !3 | at) % 16]),
            }
            self.byte = self.ram[0];
        }
        self.has_just_fetched &= was_playing;
        (self.left, self.position) = (period(frequency) + START_DELAY, 0);
    }

    /// Writes all but wave RAM.
    pub fn save(&self, out: &mut dyn Writer) {
        out.u16(self.left);
        out.bytes(&[self.position, self.byte, self.has_just_fetched.into()]);
    }

    pub fn load(&mut self, input: &mut Reader) -> codec::Result<()> {
        self.left = within("wave timer", input.u16()?, ..=LONGEST_PERIOD + START_DELAY)?;
        self.position = within("wave position", input.u8()?, ..32)?;
        (self.byte, self.has_just_fetched) = (input.u8()?, input.bool("wave timer")?);
        Ok(())
    }
}

/// Returns the ticks from one sample to the next.
#[inline(always)]
fn period(frequency: u16) -> u16 {
    LONGEST_PERIOD - frequency % LONGEST_PERIOD
}
