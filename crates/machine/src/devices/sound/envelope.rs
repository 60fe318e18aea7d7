//! A channel's volume, and the envelope that NRx2 gives it.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use crate::codec::{self, Reader, Writer, within};
use crate::time::Timing;

const UP: u8 = 0x08;
const PACE: u8 = 0x07;
const LOUDEST: u8 = 15;

/// The volume is a counter, whose clock goes high when a countdown ends and steps it as it falls.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub(super) struct Envelope {
    pub volume: u8,
    countdown: u8,
    latches: Latches,
    _padding: u8,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    #[repr(transparent)]
    struct Latches: u8 {
        const CLOCK_IS_HIGH = 1;
        /// The clock went high with the volume at the end of its range.
        const ENDING = 2;
        /// The clock has fallen since, and the volume stays where it is until a trigger.
        const FINISHED = 4;
    }
}

impl Envelope {
    #[inline(always)]
    pub fn triggered(nrx2: u8) -> Self {
        Self { volume: nrx2 >> 4, countdown: nrx2 & PACE, ..Self::zeroed() }
    }

    /// Returns the envelope as it is long after a trigger.
    pub fn at_rest(nrx2: u8) -> Self {
        let volume = if nrx2 & UP == 0 { 0 } else { LOUDEST };
        let start = Self::triggered(nrx2);
        if nrx2 & PACE == 0 { start } else { Self { volume, latches: Latches::FINISHED, ..start } }
    }

    /// Returns whether nothing but [`Self::count`] can change the envelope.
    #[inline(always)]
    pub fn only_counts(&self, nrx2: u8, is_playing: bool) -> bool {
        let reloads = is_playing & (self.countdown == 0) & (nrx2 & PACE != 0);
        (self.latches - Latches::FINISHED).is_empty() & !reloads
    }

    /// Counts down once, as step 6 of the sequencer does.
    #[inline(always)]
    pub fn count(&mut self) {
        if !self.clock_is_high() {
            self.countdown = self.countdown.wrapping_sub(1) % 8;
        }
    }

    /// Starts the countdown again if it has ended, as happens halfway between two steps.
    #[inline(always)]
    pub fn reload(&mut self, nrx2: u8) {
        if self.countdown != 0 {
            return;
        }
        self.countdown = nrx2 & PACE;
        if self.countdown == 0 {
            self.lower_clock();
        } else if !self.clock_is_high() {
            let end = if nrx2 & UP == 0 { 0 } else { LOUDEST };
            self.latches |= Latches::CLOCK_IS_HIGH;
            self.latches.set(Latches::ENDING, self.volume == end);
        }
    }

    /// Moves the volume if the clock is high, as every step of the sequencer does.
    #[inline(always)]
    pub fn step(&mut self, nrx2: u8) {
        if self.clock_is_high() {
            self.lower_clock();
            if !self.latches.contains(Latches::FINISHED) && nrx2 & PACE != 0 {
                self.move_volume(nrx2);
            }
        }
    }

    /// Applies a write to NRx2 while the channel plays. On a DMG the register holds FF for an
    /// instant in between.
    #[inline(always)]
    pub fn rewrite(&mut self, mut old: u8, new: u8, timing: Timing) {
        if !timing.is_cgb() {
            self.disturb(core::mem::replace(&mut old, 0xFF), 0xFF);
        }
        self.disturb(old, new);
    }

    /// A change of the pace or the direction makes edges on the counter's clocks, which games use
    /// to set the volume (Pan Docs, "Obscure Behavior"; `channel_1_nrx2_glitch`).
    #[inline(always)]
    fn disturb(&mut self, old: u8, new: u8) {
        if self.clock_is_high() {
            self.countdown = new & PACE;
        }
        let was_still = old & PACE == 0 && !self.latches.contains(Latches::FINISHED);
        let (was_up, is_up) = (old & UP != 0, new & UP != 0);
        self.volume = match (was_up, is_up) {
            (false, true) if was_still => !self.volume,
            (false, true) => 14_u8.wrapping_sub(self.volume),
            (true, false) => self.volume.wrapping_neg(),
            _ => self.volume,
        } % 16;
        let moves = was_still && if is_up { was_up } else { new & PACE != 0 };
        if moves {
            self.move_volume(new);
        } else if new & PACE == 0 {
            self.lower_clock();
        }
    }

    #[inline(always)]
    fn lower_clock(&mut self) {
        if self.latches.contains(Latches::ENDING) {
            self.latches |= Latches::FINISHED;
        }
        self.latches &= Latches::FINISHED;
    }

    #[inline(always)]
    fn clock_is_high(&self) -> bool {
        self.latches.contains(Latches::CLOCK_IS_HIGH)
    }

    #[inline(always)]
    fn move_volume(&mut self, nrx2: u8) {
        self.volume = (self.volume + if nrx2 & UP == 0 { 15 } else { 1 }) % 16;
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&[self.volume, self.countdown, self.latches.bits()]);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        Ok(Self {
            volume: within("volume", input.u8()?, ..=LOUDEST)?,
            countdown: within("envelope", input.u8()?, ..=PACE)?,
            latches: Latches::from_bits_retain(within("envelope", input.u8()?, ..8)?),
            _padding: 0,
        })
    }
}
