//! Samples of an env's sound.

use std::fmt;
use std::io::Cursor;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result, files};

/// The share of its charge that the capacitor before the speaker keeps from one sample to the next
/// (Pan Docs, "Obscure Behavior").
const KEPT_CHARGE: f32 = 0.994_638;
/// The most samples that a WAV file can hold, which is about nine hours of them.
const MOST_IN_WAV: usize = (u32::MAX as usize - 64) / 4;

/// A stretch of one env's sound, in stereo. [`Swarm::take_sound`](crate::Swarm::take_sound) returns
/// these.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Sound(pub(crate) Vec<[i16; 2]>);

impl Sound {
    /// The samples in a second, for each ear. A frame has 548.625 of them.
    pub const SAMPLE_RATE: u32 = swarmboy_machine::SAMPLE_RATE;

    /// Returns the left and the right level of each sample, which is the mean of the Game Boy's mixer
    /// over that time. They are the same to the bit on every backend.
    ///
    /// Silence is any steady level, and need not be 0. [`Self::filtered`] takes that level away.
    pub fn samples(&self) -> &[[i16; 2]] {
        &self.0
    }

    /// Returns the samples as a speaker gets them, through the Game Boy's high-pass filter. Join the
    /// stretches of a run with [`Self::append`] first, since the filter starts anew in each call.
    pub fn filtered(&self) -> Vec<[i16; 2]> {
        let mut charges = self.0.first().copied().unwrap_or_default().map(f32::from);
        let mut filter = |ear: usize, level: i16| {
            let passed = f32::from(level) - charges[ear];
            charges[ear] = f32::from(level) - passed * KEPT_CHARGE;
            // A step from one end of the range to the other passes whole.
            (passed / 2.0).round() as i16
        };
        self.0.iter().map(|&[left, right]| [filter(0, left), filter(1, right)]).collect()
    }

    /// Returns how long the sound lasts.
    pub fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.0.len() as f64 / f64::from(Self::SAMPLE_RATE))
    }

    /// Adds the stretch of sound that follows this one.
    pub fn append(&mut self, later: &Self) {
        self.0.extend(&later.0);
    }

    /// Writes the [filtered](Self::filtered) sound as a WAV file, by the rules of [`files`]. Fails if
    /// it lasts over nine hours, which that format cannot hold.
    pub fn save_wav(&self, path: impl AsRef<Path>) -> Result<()> {
        if self.0.len() > MOST_IN_WAV {
            return Err(Error::NoRoom {
                what: "so long a WAV file",
                bytes: 4 * self.0.len() as u128,
            });
        }
        let (sample_rate, sample_format) = (Self::SAMPLE_RATE, hound::SampleFormat::Int);
        let form = hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 16, sample_format };
        let mut bytes = Cursor::new(Vec::new());
        let written = hound::WavWriter::new(&mut bytes, form).and_then(|mut wav| {
            self.filtered()
                .into_flattened()
                .into_iter()
                .try_for_each(|level| wav.write_sample(level))?;
            wav.finalize()
        });
        written.expect("writing to memory does not fail");
        files::write(path, files::Kind::Wav, bytes.get_ref())
    }
}

/// Makes a sound from the left and the right level of each sample.
impl From<Vec<[i16; 2]>> for Sound {
    fn from(samples: Vec<[i16; 2]>) -> Self {
        Self(samples)
    }
}

impl fmt::Debug for Sound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sound").field("samples", &self.0.len()).finish_non_exhaustive()
    }
}
