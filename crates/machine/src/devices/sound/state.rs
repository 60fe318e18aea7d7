//! The sound unit's section of a saved state.

use super::envelope::Envelope;
use super::noise::Noise;
use super::pulse::Pulse;
use super::{ENVELOPE, MAX_FREQUENCY, NOISE, NR43, Sound};
use crate::codec::{self, Reader, Writer, within};
use crate::time::Time;

impl Sound {
    /// Writes the fields of version 1: the registers, and what decides when a channel goes off.
    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&self.registers);
        out.bytes(&self.wave.ram);
        out.bytes(&[self.powered.into(), self.playing, self.step]);
        self.lengths.iter().for_each(|&length| out.u16(length));
        out.u16(self.sweep.frequency);
        let sweep = &self.sweep;
        out.bytes(&[sweep.timer, sweep.is_enabled.into(), sweep.has_gone_down.into()]);
    }

    /// Reads the fields of version 1. Each note that plays is taken to have begun long ago.
    pub fn load(input: &mut Reader, now: Time) -> codec::Result<Self> {
        let mut sound = Self { registers: input.array()?, ..Self::new(now) };
        (sound.wave.ram, sound.powered) = (input.array()?, input.bool("sound power")?);
        sound.playing = within("sound status", input.u8()?, 0..16)?;
        sound.step = within("sound sequencer", input.u8()?, 0..8)?;
        for length in &mut sound.lengths {
            *length = within("sound length", input.u16()?, 0..=256)?;
        }
        sound.sweep.frequency = within("sweep frequency", input.u16()?, 0..=MAX_FREQUENCY)?;
        sound.sweep.timer = within("sweep timer", input.u8()?, 0..=8)?;
        sound.sweep.is_enabled = input.bool("sweep enable")?;
        sound.sweep.has_gone_down = input.bool("sweep direction")?;
        for channel in [0, 1, NOISE] {
            sound.envelopes[channel] = Envelope::at_rest(sound.register(channel, ENVELOPE));
        }
        if sound.is_playing(NOISE) {
            sound.noise.trigger(sound.registers[NR43], 0, true);
        }
        Ok(sound)
    }

    /// Writes the fields that version 2 adds: the envelopes and the waveforms.
    pub fn save_waveforms(&self, out: &mut dyn Writer) {
        let phase = (self.ticks % 4) as u8;
        out.bytes(&[
            phase,
            self.envelopes_are_late.into(),
            self.sweep.check_in,
            self.sweep.copy_in,
        ]);
        [0, 1, NOISE].into_iter().for_each(|channel| self.envelopes[channel].save(out));
        self.pulses.iter().for_each(|pulse| pulse.save(out));
        self.wave.save(out);
        self.noise.save(out, self.registers[NR43]);
    }

    pub fn load_waveforms(&mut self, input: &mut Reader) -> codec::Result<()> {
        self.ticks = within("sound phase", input.u8()?, ..4)?.into();
        self.channel_ticks = [self.ticks; 4];
        self.envelopes_are_late = input.bool("envelope")?;
        self.sweep.check_in = within("sweep timer", input.u8()?, ..=20)?;
        self.sweep.copy_in = within("sweep timer", input.u8()?, ..=4)?;
        for channel in [0, 1, NOISE] {
            self.envelopes[channel] = Envelope::load(input)?;
        }
        self.pulses = [Pulse::load(input)?, Pulse::load(input)?];
        self.wave.load(input)?;
        self.noise = Noise::load(input)?;
        Ok(())
    }
}
