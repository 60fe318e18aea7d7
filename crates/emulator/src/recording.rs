//! One env's run, as its start state and its buttons.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | The format's version. Numbers are little-endian |
//! | 4 | [`EMULATION_REVISION`] |
//! | 32 | The hash of the final state |
//! | 4 | The length of the start state |
//! | any | That state's file |
//! | 9 each | The steps: buttons, frames and frames held |
//! | 32 | SHA-256 of all the above |

use std::fmt;
use std::path::Path;

use crate::image::Gif;
use crate::{Buttons, Error, Result, Sha256, State, Step, Swarm, SwarmBuilder, files};

const MAGIC: &[u8; 8] = b"SWBRECRD";
const VERSION: u32 = 1;
const STEP_BYTES: usize = 9;
const MAX_BYTES: usize = 1 << 30;

/// Counts the changes to the emulation that can make the same buttons lead somewhere else.
pub const EMULATION_REVISION: u32 = 1;

/// A run that replays exactly, from [`Swarm::start_recording`].
#[derive(Clone, PartialEq, Eq)]
pub struct Recording {
    start: State,
    steps: Vec<(Buttons, Step)>,
    revision: u32,
    end: Sha256,
}

impl Recording {
    /// A recording of steps that the caller has kept track of. `end` is the [`Swarm::env_sha256`] that
    /// they lead to. It fails if one has no frames.
    pub fn new(start: State, mut steps: Vec<(Buttons, Step)>, end: Sha256) -> Result<Self> {
        for (_, step) in &mut steps {
            if step.frames == 0 {
                return Err(Error::Zero { name: "frames per step" });
            }
            // As its file has it.
            *step = Step::frames(step.frames).hold(step.held_frames());
        }
        Ok(Self { start, steps, revision: EMULATION_REVISION, end })
    }

    /// Reads a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&files::read(path, MAX_BYTES)?).map_err(|error| error.in_file(path))
    }

    /// Writes it to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write(path.as_ref(), &self.to_bytes())
    }

    /// Takes the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = |problem: &str| Error::Recording { path: None, problem: problem.into() };
        if !bytes.starts_with(MAGIC) {
            return Err(invalid("is not a Swarmboy recording"));
        }
        let whole = bytes.split_last_chunk().filter(|(body, sum)| Sha256::of(body).0 == **sum);
        let (body, _) =
            whole.ok_or_else(|| invalid("is damaged or truncated: its checksum does not match"))?;
        let word =
            |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        if let Some(version) = word(body, 8).filter(|&version| version != VERSION) {
            return Err(invalid(&format!(
                "has format version {version}, and this release reads up to {VERSION}"
            )));
        }
        let read = || {
            let (state, steps) = body.get(52..)?.split_at_checked(word(body, 48)? as usize)?;
            let (steps, []) = steps.as_chunks::<STEP_BYTES>() else { return None };
            let steps = steps.iter().map(|step| {
                let frames = word(step, 1).filter(|&frames| frames > 0)?;
                Some((Buttons::from_bits(step[0]), Step::frames(frames).hold(word(step, 5)?)))
            });
            Some((
                state,
                steps.collect::<Option<_>>()?,
                word(body, 12)?,
                Sha256(*body[16..].first_chunk()?),
            ))
        };
        let (state, steps, revision, end) = read().ok_or_else(|| invalid("is not valid"))?;
        Ok(Self { start: State::from_bytes(state)?, steps, revision, end })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let state = self.start.as_bytes();
        let [version, revision, len] =
            [VERSION, self.revision, state.len() as u32].map(u32::to_le_bytes);
        let mut bytes = [&MAGIC[..], &version, &revision, &self.end.0, &len, state].concat();
        for (buttons, step) in &self.steps {
            bytes.push(buttons.bits());
            bytes.extend([step.frames, step.held_frames()].map(u32::to_le_bytes).as_flattened());
        }
        bytes.extend(Sha256::of(&bytes).0);
        bytes
    }

    /// The state that it starts from.
    pub fn start(&self) -> &State {
        &self.start
    }

    /// The buttons and the shape of each step.
    pub fn steps(&self) -> &[(Buttons, Step)] {
        &self.steps
    }

    /// How many frames it lasts.
    pub fn frames(&self) -> u64 {
        self.steps.iter().map(|(_, step)| u64::from(step.frames)).sum()
    }

    /// The [`EMULATION_REVISION`] that made it.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Plays it on a swarm of one env, made from these settings, and returns that swarm. It fails with
    /// [`Error::ReplayDiffers`] unless it ends in the recorded state.
    pub fn replay(&self, settings: SwarmBuilder) -> Result<Swarm> {
        let mut swarm = self.begin(settings)?;
        self.steps.iter().try_for_each(|&(buttons, step)| swarm.step_with(&[buttons], step))?;
        self.check_end(&mut swarm).map(|()| swarm)
    }

    /// Replays it into a GIF that plays at the game's own speed, with a picture every
    /// `frames_per_picture` frames. Viewers show at most every second frame at that speed.
    ///
    /// The file is written even if the replay then turns out to differ.
    pub fn replay_to_gif(
        &self,
        settings: SwarmBuilder,
        frames_per_picture: u32,
        path: impl AsRef<Path>,
    ) -> Result<Swarm> {
        if frames_per_picture == 0 {
            return Err(Error::Zero { name: "frames per picture" });
        }
        let mut swarm = self.begin(settings)?;
        let mut gif = Gif::new(&swarm.screen(0)?, Step::frames(frames_per_picture).duration());
        let mut until_picture = frames_per_picture;
        for &(buttons, step) in &self.steps {
            let mut done = 0;
            while done < step.frames {
                let frames = until_picture.min(step.frames - done);
                swarm.step_with(
                    &[buttons],
                    Step::frames(frames).hold(step.hold.saturating_sub(done)),
                )?;
                (done, until_picture) = (done + frames, until_picture - frames);
                if until_picture == 0 {
                    gif.push(&swarm.screen(0)?);
                    until_picture = frames_per_picture;
                }
            }
        }
        if until_picture != frames_per_picture {
            gif.push(&swarm.screen(0)?);
        }
        gif.save(path)?;
        self.check_end(&mut swarm).map(|()| swarm)
    }

    fn begin(&self, settings: SwarmBuilder) -> Result<Swarm> {
        let mut swarm = settings.envs(1).build()?;
        swarm.load_state(0, &self.start).map(|()| swarm)
    }

    fn check_end(&self, swarm: &mut Swarm) -> Result<()> {
        match swarm.env_sha256(0)? == self.end {
            true => Ok(()),
            false => Err(Error::ReplayDiffers { recorded_revision: self.revision }),
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("frames", &self.frames())
            .field("revision", &self.revision)
            .finish_non_exhaustive()
    }
}
