//! How a test ROM tells that it has passed.

use std::io::Cursor;
use std::path::Path;

use swarmboy::{Buttons, Region, Sha256, Step};

use crate::table::Row;
use crate::{Emulator, Error, Result};

/// Frames between two looks at a ROM.
const POLL: u32 = 24;
const FIBONACCI: [u8; 6] = [3, 5, 8, 13, 21, 34];
/// What Blargg's ROMs put at A001 once A000 holds their status.
const SIGNATURE: [u8; 3] = [0xDE, 0xB0, 0x61];
const RUNNING: u8 = 0x80;

#[derive(Clone, Debug)]
pub enum Signal {
    /// B, C, D, E, H and L hold the Fibonacci numbers from 3.
    Registers,
    /// It sends `Passed`.
    Serial,
    /// It writes a status of 0 and `Passed` to the cartridge's RAM.
    Ram,
    /// Its screen has this hash.
    Screen { sha256: String },
}

enum Progress {
    Passed,
    Failed(String),
    /// With what to report if time runs out.
    Running(String),
}

impl Signal {
    pub fn of(row: &Row, folder: &Path) -> Result<Self> {
        match &*row.get("signal")?.to_ascii_lowercase() {
            "registers" => Ok(Self::Registers),
            "serial" => Ok(Self::Serial),
            "ram" => Ok(Self::Ram),
            "screen" => {
                let (path, png) = row.read("reference", folder)?;
                let problem = "is not a PNG of 160x144".into();
                Ok(Self::Screen {
                    sha256: Sha256::of(&greys(png).ok_or(Error::TestData { path, problem })?)
                        .to_string(),
                })
            }
            other => Err(row
                .error(format!("has the signal {other:?}, not registers, serial, ram or screen"))),
        }
    }

    /// Runs the ROM for up to `frames`, and returns how it failed, if it did.
    pub fn wait(&self, emulator: &mut dyn Emulator, frames: u32) -> Result<Option<String>> {
        let mut last_seen = String::new();
        for _ in 0..frames.div_ceil(POLL) {
            emulator.step(
                &[Buttons::NONE],
                Step::frames(POLL).draw(matches!(self, Self::Screen { .. })),
            )?;
            match self.look(emulator)? {
                Progress::Passed => return Ok(None),
                Progress::Failed(how) => return Ok(Some(how)),
                Progress::Running(seen) => last_seen = seen,
            }
        }
        Ok(Some(format!("no pass in {frames} frames: {last_seen}")))
    }

    fn look(&self, emulator: &mut dyn Emulator) -> Result<Progress> {
        let passed_if =
            |passed, seen| if passed { Progress::Passed } else { Progress::Running(seen) };
        Ok(match self {
            Self::Registers => {
                let r = emulator.registers(0)?;
                passed_if([r.b, r.c, r.d, r.e, r.h, r.l] == FIBONACCI, r.to_string())
            }
            Self::Serial => match ending(&emulator.serial_output(0)?) {
                text if text.contains("Failed") => Progress::Failed(text),
                text => passed_if(text.contains("Passed"), text),
            },
            Self::Ram => {
                let ram = emulator.read_memory(0, Region::new(0xA000..0xC000)?)?;
                let (status, text) = ram.split_first_chunk::<4>().unwrap_or((&[0; 4], &[]));
                let text = ending(text.split(|&byte| byte == 0).next().unwrap_or_default());
                match (status[1..] == SIGNATURE, status[0]) {
                    (true, 1..RUNNING) => Progress::Failed(text),
                    (signed, code) => {
                        passed_if(signed && code == 0 && text.contains("Passed"), text)
                    }
                }
            }
            Self::Screen { sha256 } => passed_if(
                Sha256::of(emulator.screen(0)?.pixels()).to_string() == *sha256,
                "the screen differs".into(),
            ),
        })
    }
}

/// The last words of a ROM's text, on one line.
fn ending(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[text.len().saturating_sub(72)..]);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A reference picture in Swarmboy's greys, each pixel taken to the nearest of four even levels.
fn greys(png: Vec<u8>) -> Option<Vec<u8>> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader =
        decoder.read_info().ok().filter(|reader| reader.info().size() == (160, 144))?;
    let mut bytes = vec![0; reader.output_buffer_size()?];
    let samples = reader.next_frame(&mut bytes).ok()?.color_type.samples();
    Some(
        bytes
            .chunks(samples)
            .map(|pixel| [0, 85, 153, 255][(usize::from(pixel[0]) + 42) / 85])
            .collect(),
    )
}
