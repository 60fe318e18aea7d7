//! Playing a recording again, and making a GIF, a sound or a video of it.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use swarmboy_machine::{HEIGHT, WIDTH};

use super::{End, Recording};
use crate::image::Gif;
use crate::{Buttons, Error, Result, Sound, Step, StepOptions, Swarm, SwarmBuilder, files};

/// The dots in a frame.
const FRAME: u64 = 70_224;
/// How many frames of sound are collected at a time.
const SOUND_FRAMES: u32 = 600;

impl Recording {
    /// Replays the recording on a swarm of one env, built from `settings`, and returns that swarm.
    /// Fails with [`Error::ReplayDiffers`] unless the replay ends in the recorded state.
    ///
    /// A recording of a pair is replayed on two envs, which run the same game unless `settings` has a link.
    /// Its pictures and its sound are those of the first.
    pub fn replay(&self, settings: SwarmBuilder) -> Result<Swarm> {
        let mut swarm = self.begin(settings)?;
        self.play(&mut swarm, u32::MAX, |_| Ok(()))?;
        self.check_end(swarm)
    }

    /// Like [`Self::replay`], but also writes a GIF that plays at the game's own speed, with a
    /// picture every `frames_per_picture` frames. Viewers show at most every second frame at that
    /// speed.
    ///
    /// The GIF is written by the rules of [`files`], even if the replay then turns out to differ.
    pub fn replay_to_gif(
        &self,
        settings: SwarmBuilder,
        frames_per_picture: u32,
        path: impl AsRef<Path>,
    ) -> Result<Swarm> {
        if frames_per_picture == 0 {
            return Err(Error::Zero { name: "frames per picture" });
        }
        files::check(&[(path.as_ref(), files::Kind::Gif)], &[])?;
        let mut swarm = self.begin(settings)?;
        let mut gif = Gif::new(&swarm.screen(0)?, Step::frames(frames_per_picture).duration());
        self.play(&mut swarm, frames_per_picture, |swarm| {
            swarm.screen(0).map(|screen| gif.push(&screen))
        })?;
        gif.save(path)?;
        self.check_end(swarm)
    }

    /// Like [`Self::replay`], but also writes the game's sound as a WAV file.
    ///
    /// The file is written by the rules of [`files`], even if the replay then turns out to differ.
    pub fn replay_to_wav(&self, settings: SwarmBuilder, path: impl AsRef<Path>) -> Result<Swarm> {
        files::check(&[(path.as_ref(), files::Kind::Wav)], &[])?;
        let mut swarm = self.begin(settings)?;
        self.sound(&mut swarm)?.save_wav(path)?;
        self.check_end(swarm)
    }

    /// Like [`Self::replay`], but also writes a video of every frame with the game's sound, at four
    /// times the screen's size. The path's extension chooses the format: `mp4`, `mkv`, `mov` or `webm`.
    ///
    /// This runs `ffmpeg`, which must be on the `PATH`. The video is written by the rules of [`files`],
    /// even if the replay then turns out to differ.
    pub fn replay_to_video(&self, settings: SwarmBuilder, path: impl AsRef<Path>) -> Result<Swarm> {
        let path = path.as_ref();
        files::check(&[(path, files::Kind::Video)], &[])?;
        let failed = |cause: io::Error| Error::Video { problem: cause.to_string() };
        // ffmpeg is given only names of our own, since it takes some for options or addresses.
        let folder = tempfile::tempdir().map_err(failed)?;
        let video = Path::new("video").with_extension(path.extension().unwrap_or_default());
        self.sound(&mut self.begin(settings.clone())?)?
            .save_wav(folder.path().join("sound.wav"))?;
        let mut ffmpeg =
            encoder(video.as_os_str()).current_dir(&folder).spawn().map_err(|cause| {
                Error::Video { problem: format!("ffmpeg could not be started: {cause}") }
            })?;
        let (mut swarm, mut input) =
            (self.begin(settings)?, ffmpeg.stdin.take().expect("it is piped"));
        let (start, mut shown) = (swarm.status(0)?.clocks, 0);
        let (played, output) = thread::scope(|scope| {
            let output = scope.spawn(|| ffmpeg.wait_with_output());
            // Switching the LCD cuts a frame short, so the pictures keep to the clock, as the sound does.
            let played = self.play(&mut swarm, 1, move |swarm| {
                let due = (swarm.status(0)?.clocks - start + FRAME / 2) / FRAME;
                let screen = swarm.screen(0)?;
                let mut pictures = std::mem::replace(&mut shown, due)..due;
                pictures.try_for_each(|_| input.write_all(&screen.rgb())).map_err(failed)
            });
            (played, output.join().expect("waiting does not panic"))
        });
        let output = output.map_err(failed)?;
        if !output.status.success() && !matches!(played, Err(Error::Interrupted)) {
            let problem =
                format!("ffmpeg failed: {}", String::from_utf8_lossy(&output.stderr).trim());
            return Err(Error::Video { problem });
        }
        played?;
        files::write(
            path,
            files::Kind::Video,
            &fs::read(folder.path().join(video)).map_err(failed)?,
        )?;
        self.check_end(swarm)
    }

    /// Writes whichever of a GIF, a WAV file and a video are asked for, each from a replay of its own.
    /// All are written even if the replay differs.
    #[doc(hidden)]
    pub fn replay_to_files(
        &self,
        settings: SwarmBuilder,
        gif: Option<(&Path, u32)>,
        wav: Option<&Path>,
        video: Option<&Path>,
    ) -> Result<Swarm> {
        let replays = [
            video.map(|path| self.replay_to_video(settings.clone(), path)),
            wav.map(|path| self.replay_to_wav(settings.clone(), path)),
            gif.map(|(path, frames)| self.replay_to_gif(settings.clone(), frames, path)),
        ];
        replays.into_iter().flatten().reduce(Result::and).unwrap_or_else(|| self.replay(settings))
    }

    fn begin(&self, settings: SwarmBuilder) -> Result<Swarm> {
        let settings = if self.start.is_pair() { settings.linked_by_default() } else { settings };
        let mut swarm = settings.model_by_default(self.start.model()).single().build()?;
        if swarm.is_linked() && !self.start.is_pair() {
            return Err(Error::link(
                "the recording is of one Game Boy, and cannot be replayed with a link",
            ));
        }
        let second = self.start.half(1).rom_sha256();
        let fits = [self.start.rom_sha256(), second].into_iter().zip(swarm.cartridges());
        if Vec::from_iter(fits.map(|(saved, own)| saved == Some(own.sha256()))) == [true, false]
            && swarm.is_linked()
        {
            return Err(Error::link(
                "the second Game Boy of the recording ran another ROM, which must be given as the link",
            ));
        }
        swarm.load_state(0, &self.start).map(|()| swarm)
    }

    /// Plays the recording, and calls `look` after every `period` frames and after the last.
    fn play(
        &self,
        swarm: &mut Swarm,
        period: u32,
        mut look: impl FnMut(&mut Swarm) -> Result<()>,
    ) -> Result<()> {
        let mut until_look = period;
        // Each side's steps, with what is left of the first of them.
        let mut sides = Vec::from_iter(
            [&self.steps, &self.partner_steps].map(|steps| VecDeque::from(steps.clone())),
        );
        sides.truncate(swarm.envs());
        while !sides[0].is_empty() {
            let presses = sides.iter().map(|steps| {
                steps.front().copied().unwrap_or((Buttons::NONE, Step::frames(u32::MAX)))
            });
            let (buttons, steps): (Vec<_>, Vec<_>) = presses.unzip();
            let frames = steps
                .iter()
                .map(|step| step.frames)
                .fold(until_look.min(i32::MAX as u32), u32::min);
            let holds = Vec::from_iter(steps.iter().map(|step| step.hold.min(frames) as i32));
            swarm.step_with_options(
                &buttons,
                Step::frames(frames),
                StepOptions::default().holds(&holds),
            )?;
            for steps in &mut sides {
                if let Some((buttons, step)) =
                    steps.pop_front().filter(|(_, step)| step.frames > frames)
                {
                    steps.push_front((
                        buttons,
                        Step::frames(step.frames - frames).hold(step.hold.saturating_sub(frames)),
                    ));
                }
            }
            until_look -= frames;
            if until_look == 0 {
                look(swarm)?;
                until_look = period;
            }
        }
        if until_look == period { Ok(()) } else { look(swarm) }
    }

    /// Plays the recording, and returns its sound.
    fn sound(&self, swarm: &mut Swarm) -> Result<Sound> {
        let mut sound = Sound::default();
        swarm.listen([0], SOUND_FRAMES)?;
        self.play(swarm, SOUND_FRAMES, |swarm| {
            swarm.take_sound().map(|later| sound.append(&later[0]))
        })?;
        swarm.listen([], 0).map(|()| sound)
    }

    fn check_end(&self, mut swarm: Swarm) -> Result<Swarm> {
        let is_same = match &self.end {
            End::Version1(sha256) => swarm.env_sha256(0)? == *sha256,
            End::Sections(hashes) => {
                let state = swarm.save_state(0)?;
                hashes.iter().all(|hash| hash.matches(&state))
            }
        };
        match is_same {
            true => Ok(swarm),
            false => Err(Error::ReplayDiffers { recorded_revision: self.revision }),
        }
    }
}

/// Returns the command that makes a video of the pictures on its standard input and of `sound.wav`.
fn encoder(video: &OsStr) -> Command {
    let (size, rate) = (format!("{WIDTH}x{HEIGHT}"), format!("{}/{FRAME}", 1 << 22));
    let mut command = Command::new("ffmpeg");
    command.args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb24"]);
    command.args(["-video_size", &size, "-framerate", &rate, "-i", "pipe:0", "-i", "sound.wav"]);
    command.args(["-vf", "scale=iw*4:ih*4:flags=neighbor", "-pix_fmt", "yuv420p", "-ar", "48000"]);
    command.arg(video).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}
