//! Arguments that several commands share.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use swarmboy::{Backend, Cartridge, Limits, Script, State, Swarm, SwarmBuilder};
use swarmboy_roms::Builtin;

use crate::failure::{Failure, Result};
use crate::output::notice;
use crate::progress::Progress;

/// Frames of a script between updates of the progress bar.
const FRAMES_PER_UPDATE: u32 = 2048;

/// Parses one of the library's types for clap, keeping the remedy.
pub fn parse<T: FromStr<Err: Into<Failure>>>(text: &str) -> Result<T> {
    text.parse().map_err(Into::into)
}

/// Parses a positive number of seconds, of at most a year.
pub fn seconds(text: &str) -> Result<Duration> {
    let seconds =
        text.parse::<f64>().ok().filter(|seconds| (1e-6..=365.0 * 86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| Failure::usage("that is not a time", "give a positive number of seconds"))
}

/// Opens a file, or failing that the built-in ROM of that name.
pub fn cartridge(rom: &Path) -> Result<Cartridge> {
    let cartridge = match rom.to_str().and_then(Builtin::from_name) {
        Some(builtin) if !rom.is_file() => Cartridge::from_bytes(builtin.rom().into_bytes())?,
        _ if rom.try_exists().is_ok_and(|exists| !exists) => {
            let names: Vec<_> = Builtin::ALL.iter().map(|builtin| builtin.name()).collect();
            let help = format!("give the path of a ROM, or one of {}", names.join(", "));
            return Err(Failure::usage(
                format!("there is no file or built-in ROM {}", rom.display()),
                help,
            ));
        }
        _ => Cartridge::open(rom)?,
    };
    for warning in cartridge.warnings() {
        notice(format_args!("warning: {warning}"));
    }
    Ok(cartridge)
}

/// A batch size.
#[derive(Clone, Copy)]
pub enum Envs {
    Count(usize),
    Max,
}

impl Envs {
    pub fn parse(text: &str) -> Result<Self> {
        let count = text
            .parse()
            .map(Self::Count)
            .map_err(|_| Failure::usage("that is not a batch size", "give a number, or max"));
        if text.eq_ignore_ascii_case("max") { Ok(Self::Max) } else { count }
    }

    pub fn apply(self, builder: SwarmBuilder) -> SwarmBuilder {
        match self {
            Self::Count(envs) => builder.envs(envs),
            Self::Max => builder.max_envs(),
        }
    }
}

/// The watchdog's limits.
#[derive(clap::Args)]
pub struct Vram {
    /// The share of VRAM that no allocation may pass
    #[arg(long, default_value_t = 0.92, value_name = "SHARE")]
    vram_guard: f64,
    /// The share of VRAM above which to warn and release memory [default: 0.75]
    #[arg(long, visible_alias = "vram-backoff-threshold", value_name = "SHARE")]
    pub vram_backoff: Option<f64>,
}

impl Vram {
    pub fn limits(&self) -> Result<Limits> {
        let limits = self
            .vram_backoff
            .into_iter()
            .fold(Limits::default().guard(self.vram_guard), Limits::backoff);
        Ok(limits.check().map(|()| limits)?)
    }
}

/// Where to run.
#[derive(clap::Args)]
pub struct Hardware {
    /// auto, cpu, cuda or precise
    #[arg(long, default_value = "auto", value_parser = parse::<Backend>)]
    pub backend: Backend,
    /// Fail if auto finds no usable GPU, or the batch does not fit on it [env: SWARMBOY_STRICT_GPU=1]
    #[arg(long)]
    strict_gpu: bool,
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub device: u32,
    /// Threads of the cpu and precise backends [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    pub vram: Vram,
}

impl Hardware {
    pub fn apply(&self, builder: SwarmBuilder) -> Result<SwarmBuilder> {
        let builder = builder.backend(self.backend).strict_gpu(self.strict_gpu).device(self.device);
        let builder = builder.vram_limits(self.vram.limits()?);
        Ok(self.threads.into_iter().fold(builder, SwarmBuilder::threads))
    }

    /// Builds the swarm, and says which backend it took.
    pub fn build(&self, builder: SwarmBuilder) -> Result<Swarm> {
        let swarm = self.apply(builder)?.build()?;
        notice(format_args!("backend: {} ({})", swarm.backend(), swarm.backend_reason()));
        Ok(swarm)
    }
}

/// How to get into a game.
#[derive(clap::Args)]
pub struct Opening {
    /// Presses as frame:button:frames-held, such as "300:start:8 420:a:8"
    #[arg(long, value_parser = parse::<Script>)]
    script: Option<Script>,
    /// Frames to play before the first step [default: up to the script's last release]
    #[arg(long, value_name = "N")]
    start_frames: Option<u32>,
}

impl Opening {
    /// The script, and how many frames of it to play.
    pub fn script(&self) -> (Script, u32) {
        let script = self.script.clone().unwrap_or_default();
        let frames = self.start_frames.unwrap_or(script.frames());
        if frames < script.frames() {
            notice(format_args!(
                "warning: the script has {} frames, and only {frames} are played",
                script.frames()
            ));
        }
        (script, frames)
    }

    /// Plays it on one env and returns the state reached. A single env is far quicker on the CPU
    /// than on a GPU, and the state is the same.
    pub fn play(&self, builder: SwarmBuilder, backend: Backend) -> Result<State> {
        let (script, frames) = self.script();
        let backend = if backend == Backend::Precise { backend } else { Backend::Cpu };
        let mut single = builder.envs(1).backend(backend).build()?;
        let progress = Progress::new(frames.into(), "start frames");
        for first in (0..frames).step_by(FRAMES_PER_UPDATE as usize) {
            let end = first.saturating_add(FRAMES_PER_UPDATE).min(frames);
            for (buttons, step) in script.steps(first..end) {
                single.step_with(&[buttons], step)?;
            }
            progress.set(end.into());
        }
        Ok(single.save_state(0)?)
    }
}
