//! The sound registers, put together again from the fields that PyBoy splits them into.

use swarmboy_machine::Writer;

use super::Reader;
use crate::StateError;

type Result<T> = std::result::Result<T, StateError>;

// Registers, counted from FF10. Each channel has five.
const NR50: usize = 0x14;
const NR51: usize = 0x15;
/// The time at which the sequencer's next step stays if PyBoy runs without sound.
const NEVER: f64 = (1_u64 << 31) as f64;

#[derive(Clone, Default)]
pub struct Sound {
    registers: [u8; 0x20],
    wave: [u8; 16],
    is_powered: bool,
    playing: u8,
    next_step: u8,
    lengths: [u16; 4],
    sweep_frequency: u16,
    sweep_timer: u8,
    sweep_enabled: bool,
    swept_down: bool,
}

impl Sound {
    /// Returns the state of the sound hardware to use for a PyBoy state that stores none: on at
    /// full volume, with no channel playing.
    pub fn quiet() -> Self {
        let mut sound = Self { is_powered: true, ..Self::default() };
        (sound.registers[NR50], sound.registers[NR51]) = (0x77, 0xF3);
        sound
    }

    /// Reads the state of the sound hardware from a PyBoy state file. Returns `None` if PyBoy ran
    /// without sound.
    pub fn read(input: &mut Reader, has_volume: bool) -> Result<Option<Self>> {
        let (_filled, samples) = (input.i64()?, input.i64()?);
        if !(1..=70_224).contains(&samples) {
            return Err(input.damaged("its sound has no possible sample rate"));
        }
        // The output, and when the next sample is due.
        input.bytes(8 + 2 * samples as usize + 2 + 1 + 8)?;
        let is_emulated = f64::from_le_bytes(input.array()?) != NEVER;
        input.bytes(4 * 8)?;
        // Our even steps clock the lengths. Before version 29, PyBoy's odd ones do.
        let next_step = input.i64()?.wrapping_add((input.version() < 29).into()) as u8 % 8;
        input.skip_from(29, 1)?;
        let [power, _sampling] = input.array()?;
        let mut sound = Self { is_powered: power != 0, next_step, ..Self::quiet() };
        sound.registers[NR51] = input.bytes(8)?.iter().fold(0, |all, bit| all | bit);
        if has_volume {
            sound.registers[NR50] = input.u8()?;
        }
        sound.read_pulse(input, 0)?;
        sound.read_sweep(input)?;
        sound.read_pulse(input, 1)?;
        sound.read_wave(input)?;
        sound.read_noise(input)?;
        Ok(is_emulated.then_some(sound))
    }

    fn read_pulse(&mut self, input: &mut Reader, channel: usize) -> Result<()> {
        let [duty, length, volume, up, pace] = input.array()?;
        self.registers[5 * channel + 1] = duty << 6 | length & 0x3F;
        self.registers[5 * channel + 2] = volume << 4 | up << 3 | pace;
        [self.registers[5 * channel + 3], self.registers[5 * channel + 4]] = input.array()?;
        self.read_status(input, channel)?;
        input.bytes(5 * 8)?;
        input.skip_from(29, 3)
    }

    fn read_sweep(&mut self, input: &mut Reader) -> Result<()> {
        let [pace, down, shift] = input.array()?;
        self.registers[0] = pace << 4 | down << 3 | shift;
        self.sweep_timer = input.i64()?.clamp(0, 8) as u8;
        input.skip_from(29, 3 * 8)?;
        self.swept_down = input.version() >= 29 && input.u8()? != 0;
        self.sweep_enabled = input.u8()? != 0;
        self.sweep_frequency = input.i64()?.clamp(0, 0x7FF) as u16;
        Ok(())
    }

    fn read_wave(&mut self, input: &mut Reader) -> Result<()> {
        self.wave = input.array()?;
        let [dac, length, level, low, high] = input.array()?;
        self.registers[10..15].copy_from_slice(&[dac << 7, length, level << 5, low, high]);
        self.read_status(input, 2)?;
        input.bytes(4 * 8)?;
        input.skip_from(29, 11)
    }

    fn read_noise(&mut self, input: &mut Reader) -> Result<()> {
        let [length, volume, up, pace, shift, narrow, divisor] = input.array()?;
        self.registers[16..19].copy_from_slice(&[
            length,
            volume << 4 | up << 3 | pace,
            shift << 4 | narrow << 3 | divisor,
        ]);
        self.read_status(input, 3)?;
        input.bytes(6 * 8)?;
        input.skip_from(29, 25)
    }

    /// Reads whether a channel's length counts, whether the channel plays, and that length.
    fn read_status(&mut self, input: &mut Reader, channel: usize) -> Result<()> {
        let [counts, plays] = input.array()?.map(|flag: u8| u8::from(flag != 0));
        self.registers[5 * channel + 4] = self.registers[5 * channel + 4] & 7 | counts << 6;
        self.playing |= plays << channel;
        self.lengths[channel] = input.i64()?.clamp(0, 256) as u16;
        Ok(())
    }

    pub fn write(&self, out: &mut impl Writer) {
        out.bytes(&self.registers);
        out.bytes(&self.wave);
        out.bytes(&[self.is_powered.into(), self.playing, self.next_step]);
        self.lengths.iter().for_each(|&length| out.u16(length));
        out.u16(self.sweep_frequency);
        out.bytes(&[self.sweep_timer, self.sweep_enabled.into(), self.swept_down.into()]);
    }
}
