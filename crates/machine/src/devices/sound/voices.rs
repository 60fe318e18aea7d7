//! What the channels are playing, in a few bytes that an agent can be shown.

use super::{NOISE, NR32, NR43, NR51, Sound, WAVE};

/// The bytes that describe the four channels: the volume, the pitch and the new notes of each.
pub const VOICE_BYTES: u32 = 12;

/// The MIDI number of a note whose period is one 131,072nd of a second, rounded up.
const HIGHEST_NOTE: u32 = 168;
/// The ratio of two periods that lie a semitone apart, in 15 bits of fraction.
const SEMITONE: u32 = 34_716;
/// The ratio to a power of two, in the same form, up to which a period has that one's note.
const FIRST_BOUNDARY: u32 = 33_004;

impl Sound {
    /// Starts each channel's count of new notes again.
    #[inline(always)]
    pub fn forget_notes(&mut self) {
        self.new_notes = [0; 4];
    }

    /// Returns one of the [`VOICE_BYTES`]. The unit must have been settled.
    #[inline(never)]
    pub fn voice_byte(&self, index: u32) -> u8 {
        let channel = index as usize / 3 % 4;
        let is_routed = self.registers[NR51] >> channel & 0x11 != 0;
        let volume = match channel {
            _ if !self.is_playing(channel) || !is_routed => 0,
            WAVE => (0x0307_0F00_u32 >> ((self.registers[NR32] >> 5 & 3) * 8)) as u8,
            _ => self.envelopes[channel].volume,
        };
        let (steps, nr43) = (0x800 - u32::from(self.frequency(channel)), self.registers[NR43]);
        match (index % 3, channel) {
            (0, _) => volume,
            (1, _) if volume == 0 && self.new_notes[channel] == 0 => 0,
            (1, WAVE) => note(2 * steps),
            // Noise has no pitch. This is that of a wave that takes 64 shifts.
            (1, NOISE) => note((32 * u32::from(nr43 & 7)).max(16) << (nr43 >> 4).min(9)),
            (1, _) => note(steps),
            _ => self.new_notes[channel],
        }
    }
}

/// Returns the MIDI number of the note nearest to a period, which is in 131,072nds of a second.
#[inline(always)]
fn note(period: u32) -> u8 {
    let zeros = period.max(1).leading_zeros();
    let (ratio, mut boundary) = (period << zeros >> 16, FIRST_BOUNDARY);
    let mut semitones = 12 * (31 - zeros);
    while ratio > boundary {
        (boundary, semitones) = ((boundary * SEMITONE) >> 15, semitones + 1);
    }
    HIGHEST_NOTE.saturating_sub(semitones).max(1) as u8
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_note_is_the_nearest_on_the_midi_scale() {
        extern crate std;
        for period in 1..=4096 {
            let exact = 69.0 + 12.0 * (131_072.0 / f64::from(period) / 440.0).log2();
            assert!((f64::from(super::note(period)) - exact).abs() < 0.51, "{period}");
        }
    }
}
