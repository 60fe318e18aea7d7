//! How a test ROM tells that it has passed.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use swarmboy::image::Image;
use swarmboy::{Buttons, Model, Region, Sound, Step, StepOptions, Swarm};
use swarmboy_roms::list::Row;

use crate::compare::screen_sha256;
use crate::{Emulator, Error, Result, listed};

/// Dots in a frame, and in the VBlank that ends one.
const FRAME: u64 = 70_224;
const VBLANK: u64 = 4560;
/// The number of frames between two checks of a ROM that may end early.
const POLL: u64 = 24;
const SAMPLES_IN_FRAME: usize = 548;
const FIBONACCI: [u8; 6] = [3, 5, 8, 13, 21, 34];
/// What Blargg's ROMs put at A001 once A000 holds their status.
const SIGNATURE: [u8; 3] = [0xDE, 0xB0, 0x61];
const GREY_TOLERANCE: u8 = 50;
const RUNNING: u8 = 0x80;
/// What Gambatte's ROMs have at 8002 once their font is loaded. Many expect only zeros, which a ROM
/// that has hung before printing would show too.
const FONT: [u8; 2] = [0x7F, 0x7F];

#[derive(Clone, Debug)]
pub enum Signal {
    /// B, C, D, E, H and L hold the Fibonacci numbers from 3.
    Registers,
    /// The ROM sends `Passed`.
    Serial,
    /// The ROM writes a status of 0 and `Passed` to the cartridge's RAM.
    Ram,
    /// The last frame has one of these hashes.
    Screen { sha256: Vec<String> },
    /// Each pixel of the last frame is within [`GREY_TOLERANCE`] of its grey in one of these.
    NearScreen { pictures: Vec<Image> },
    /// The tile map starts with these digits.
    Hex { digits: Vec<u8> },
    /// The samples of the last frame are all equal, or vary. Only a swarm gives samples.
    Audio { varies: bool },
}

/// What a signal is read from, which decides how its ROM is run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The ROM's own verdict, which may come at any time.
    Verdict,
    Picture,
    Memory,
    Sound,
}

enum Progress {
    Passed,
    Failed(String),
    /// The test has no result yet. The text is what to report if time runs out.
    Running(String),
}

impl Signal {
    pub fn of(row: &Row, model: Model, folder: &Path) -> Result<Self> {
        let pictures = || {
            let read = |picture: &PathBuf| {
                let (path, png) = listed::read(row, picture, folder)?;
                let problem = "is not a PNG of 160x144".into();
                decode(png, model).ok_or(Error::TestData { path, problem })
            };
            row.pictures()?.iter().map(read).collect::<Result<Vec<_>>>()
        };
        match &*row.get("signal")?.to_ascii_lowercase() {
            "registers" => Ok(Self::Registers),
            "serial" => Ok(Self::Serial),
            "ram" => Ok(Self::Ram),
            "audio" => match row.get("reference")? {
                text @ ("0" | "1") => Ok(Self::Audio { varies: text == "1" }),
                text => Err(row.error(format!("has the reference {text:?}, not 0 or 1")).into()),
            },
            "screen" => Ok(Self::Screen { sha256: pictures()?.iter().map(screen_sha256).collect() }),
            "screen-grey50" => Ok(Self::NearScreen { pictures: pictures()? }),
            "hex" => {
                let text = row.get("reference")?;
                let digits = text
                    .chars()
                    .map(|digit| Some(digit.to_digit(16)? as u8))
                    .collect::<Option<Vec<_>>>();
                let digits = digits.filter(|digits| digits.len() <= 32);
                let problem = || {
                    row.error(format!(
                        "has the reference {text:?}, not up to 32 hexadecimal digits"
                    ))
                };
                Ok(Self::Hex { digits: digits.ok_or_else(problem)? })
            }
            other => Err(row
                .error(format!(
                    "has the signal {other:?}, not registers, serial, ram, screen, screen-grey50, hex or audio"
                ))
                .into()),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Registers | Self::Serial | Self::Ram => Kind::Verdict,
            Self::Screen { .. } | Self::NearScreen { .. } => Kind::Picture,
            Self::Hex { .. } => Kind::Memory,
            Self::Audio { .. } => Kind::Sound,
        }
    }

    /// Runs the test ROM in each env of `emulator` for the time of `frames` whole frames. Returns how
    /// each failed, or `None` if it passed. There is a signal for each env, and they are of one kind.
    ///
    /// A ROM that reports its own verdict is stopped when it does. What is on the screen counts
    /// only at the end.
    pub fn judge(
        signals: &[&Self],
        emulator: &mut dyn Emulator,
        frames: u32,
    ) -> Result<Vec<Option<String>>> {
        let (kind, envs) = (signals[0].kind(), 0..signals.len());
        let (is_screen, may_end_early) = (kind == Kind::Picture, kind == Kind::Verdict);
        if let (Kind::Sound, Some(swarm)) = (kind, emulator.as_swarm()) {
            swarm.listen(envs.clone(), frames)?;
        }
        // Switching the LCD cuts a frame short, so the time is counted by the clock. A screen test
        // stops at the last frame whose lines are all drawn by the end. Any other runs until the end.
        let time = u64::from(frames) * FRAME + if is_screen { VBLANK } else { FRAME - 1 };
        let longest_step = if may_end_early { POLL } else { u64::MAX };
        let mut clocks =
            envs.clone().map(|env| emulator.clocks(env)).collect::<Result<Vec<_>>>()?;
        let ends = Vec::from_iter(clocks.iter().map(|start| start + time));
        let mut steps = vec![(time / FRAME).min(longest_step) as u32; signals.len()];
        while steps.iter().any(|&frames| frames > 0) {
            step_each(emulator, &steps, is_screen)?;
            for (env, step) in steps.iter_mut().enumerate().filter(|(_, step)| **step > 0) {
                let before = std::mem::replace(&mut clocks[env], emulator.clocks(env)?);
                let has_ended = clocks[env] <= before
                    || may_end_early
                        && !matches!(
                            signals[env].progress(emulator, env, None)?,
                            Progress::Running(_)
                        );
                let left =
                    if has_ended { 0 } else { ends[env].saturating_sub(clocks[env]) / FRAME };
                *step = left.min(longest_step) as u32;
            }
        }
        let sounds = emulator.as_swarm().map(Swarm::take_sound).transpose()?.unwrap_or_default();
        let verdict = |env: usize| {
            Ok(match signals[env].progress(emulator, env, sounds.get(env))? {
                Progress::Passed => None,
                Progress::Failed(how) => Some(how),
                Progress::Running(seen) => Some(format!("no pass in {frames} frames: {seen}")),
            })
        };
        envs.map(verdict).collect()
    }

    fn progress(
        &self,
        emulator: &mut dyn Emulator,
        env: usize,
        sound: Option<&Sound>,
    ) -> Result<Progress> {
        let passed_if =
            |passed, seen| if passed { Progress::Passed } else { Progress::Running(seen) };
        Ok(match self {
            Self::Registers => {
                let r = emulator.registers(env)?;
                passed_if([r.b, r.c, r.d, r.e, r.h, r.l] == FIBONACCI, r.to_string())
            }
            Self::Serial => match output_tail(&emulator.serial_output(env)?) {
                text if text.contains("Failed") => Progress::Failed(text),
                text => passed_if(text.contains("Passed"), text),
            },
            Self::Ram => {
                let ram = emulator.read_memory(env, Region::new(0xA000..0xC000)?)?;
                let (status, text) = ram.split_first_chunk::<4>().unwrap_or((&[0; 4], &[]));
                let text = output_tail(text.split(|&byte| byte == 0).next().unwrap_or_default());
                match (status[1..] == SIGNATURE, status[0]) {
                    (true, 1..RUNNING) => Progress::Failed(text),
                    (signed, code) => {
                        passed_if(signed && code == 0 && text.contains("Passed"), text)
                    }
                }
            }
            Self::Screen { sha256 } => passed_if(
                sha256.contains(&screen_sha256(&emulator.screen(env)?)),
                "the screen differs".into(),
            ),
            Self::NearScreen { pictures } => {
                let screen = emulator.screen(env)?;
                let is_near = |picture: &Image| {
                    let mut pairs = picture.pixels().iter().zip(screen.pixels());
                    pairs.all(|(&wanted, &shown)| wanted.abs_diff(shown) <= GREY_TOLERANCE)
                };
                passed_if(pictures.iter().any(is_near), "the screen differs".into())
            }
            Self::Hex { digits } => {
                let shown = emulator
                    .read_memory(env, Region::new(0x9800..0x9800 + digits.len() as u16)?)?;
                let text = String::from_iter(
                    shown.iter().map(|&tile| char::from_digit(tile.into(), 16).unwrap_or('?')),
                );
                match emulator.read_memory(env, Region::new(0x8002..0x8004)?)? == FONT {
                    true => {
                        passed_if(shown == *digits, format!("it shows {}", text.to_uppercase()))
                    }
                    false => Progress::Running("it has printed nothing".into()),
                }
            }
            Self::Audio { varies } => {
                let Some(sound) = sound else {
                    return Ok(Progress::Failed("there is no sound output to judge".into()));
                };
                let last_frame =
                    sound.samples().rchunks(SAMPLES_IN_FRAME).next().unwrap_or_default();
                let does_vary = last_frame.iter().any(|&sample| sample != last_frame[0]);
                let seen = if does_vary { "the sound varies" } else { "the sound is steady" };
                passed_if(does_vary == *varies, seen.into())
            }
        })
    }
}

/// Runs each env for its own number of frames, with no buttons. Only a swarm has more than one env.
fn step_each(emulator: &mut dyn Emulator, frames: &[u32], draws: bool) -> Result<()> {
    let step = Step::frames(frames.iter().copied().max().unwrap_or(1)).draw(draws);
    let buttons = vec![Buttons::NONE; frames.len()];
    let frames = Vec::from_iter(frames.iter().map(|&frames| frames as i32));
    match emulator.as_swarm() {
        Some(swarm) => {
            Ok(swarm.step_with_options(&buttons, step, StepOptions::default().frames(&frames))?)
        }
        None => emulator.step(&buttons, step),
    }
}

/// Returns the last 72 bytes of a ROM's text output, on one line.
fn output_tail(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[text.len().saturating_sub(72)..]);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Decodes a 160x144 reference picture. For a DMG, each pixel is taken to the nearest of four even
/// levels, and then to Swarmboy's grey for that.
fn decode(png: Vec<u8>, model: Model) -> Option<Image> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader =
        decoder.read_info().ok().filter(|reader| reader.info().size() == (160, 144))?;
    let mut bytes = vec![0; reader.output_buffer_size()?];
    let samples = reader.next_frame(&mut bytes).ok()?.color_type.samples();
    let pixels = bytes.chunks(samples);
    match model {
        Model::Dmg => Image::new(
            160,
            pixels.map(|pixel| [0, 85, 153, 255][(usize::from(pixel[0]) + 42) / 85]).collect(),
        ),
        _ => Image::from_rgb(
            160,
            pixels.flat_map(|pixel| *pixel.first_chunk().unwrap_or(&[pixel[0]; 3])).collect(),
        ),
    }
}
