//! Collecting the sound of some envs.

use swarmboy_machine::Speaker;

use crate::engine::Speakers;
use crate::{Error, Result, Sound, Swarm};

/// More samples than a frame has.
const SAMPLES_PER_FRAME: usize = 550;
/// The most frames of sound that an env may keep, which is over four hours of them.
const MOST_FRAMES: u32 = 900_000;

/// The envs that are listened to, and how many samples have been taken of each.
#[derive(Default)]
pub struct Listening {
    speakers: Speakers,
    taken: Vec<u32>,
}

/// Sound.
impl Swarm {
    /// Collects the sound of some envs in every later step, and no longer that of any other env.
    /// With no envs, the swarm makes no sound, and pays nothing for it.
    ///
    /// Each env keeps the last `frames` frames of its sound for [`Self::take_sound`], in 2 to 5 KB for
    /// each. Its sound runs on across resets and loads. A call that changes nothing keeps what has been
    /// collected.
    ///
    /// Fails if an env is listed twice, if `frames` is over 900,000, or if the sound does not fit in memory.
    ///
    /// ```
    /// # use swarmboy::{Buttons, Cartridge, Swarm};
    /// let mut swarm = Swarm::builder(Cartridge::find("demo")?).envs(4).build()?;
    /// swarm.listen([2], 24)?;
    /// swarm.step(&[Buttons::A; 4])?;
    /// let sound = swarm.take_sound()?.remove(0);
    /// assert!(sound.duration().as_millis() > 350);
    /// # Ok::<(), swarmboy::Error>(())
    /// ```
    pub fn listen(&mut self, envs: impl IntoIterator<Item = usize>, frames: u32) -> Result<()> {
        if frames > MOST_FRAMES {
            return Err(Error::SoundTooLong { frames, limit: MOST_FRAMES });
        }
        let (mut is_listed, mut listed) = (vec![false; self.envs()], Vec::new());
        for env in envs {
            self.check_env(env)?;
            if std::mem::replace(&mut is_listed[env], true) {
                return Err(Error::ListenedTwice { env });
            }
            listed.push(env);
        }
        // The first frame of a machine is a little longer than the others, and an imported one's may be too.
        let samples = (frames as usize + 1) * SAMPLES_PER_FRAME;
        let words = Speaker::HEAD_WORDS + samples.next_power_of_two();
        let speakers =
            if listed.is_empty() { Speakers::default() } else { Speakers { envs: listed, words } };
        if speakers != self.listening.speakers {
            self.engine.set_speakers(&speakers)?;
            self.listening = Listening { taken: vec![0; speakers.envs.len()], speakers };
        }
        Ok(())
    }

    /// Returns the sound that each env has made since the last call, in the order in which
    /// [`Self::listen`] was given them.
    ///
    /// Fails if an env has run more frames since then than it keeps the sound of. The next call then
    /// has the sound from this one on.
    pub fn take_sound(&mut self) -> Result<Vec<Sound>> {
        let (words, Listening { speakers, taken }) =
            (self.engine.speaker_words()?, &mut self.listening);
        let rows = words.chunks(speakers.words.max(1)).zip(taken).zip(&speakers.envs);
        let sounds = Vec::from_iter(rows.map(|((row, taken), &env)| {
            let (first, ring) = (std::mem::replace(taken, row[0]), &row[Speaker::HEAD_WORDS..]);
            let count = row[0].wrapping_sub(first) as usize;
            let samples = (0..count).map(|index| ring[(first as usize + index) % ring.len()]);
            match count <= ring.len() {
                true => Ok(Sound(samples.map(|word| [word as i16, (word >> 16) as i16]).collect())),
                false => {
                    Err(Error::SoundLost { env, frames: count.div_ceil(SAMPLES_PER_FRAME - 2) })
                }
            }
        }));
        sounds.into_iter().collect()
    }
}
