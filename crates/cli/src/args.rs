//! Arguments that several commands share.

use std::io::ErrorKind;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use swarmboy::{Backend, Cartridge, Limits, Script, Swarm, SwarmBuilder};
use swarmboy_roms::Builtin;

use crate::failure::{Failure, Result};
use crate::output::notice;
use crate::{backends, help};

/// Parses a command-line argument as a `T`, for clap. A failure keeps the library's advice on how
/// to fix the value.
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

/// Loads a cartridge from the ROM file `rom` or, if there is no such file, from the built-in ROM of
/// that name. Prints the cartridge's warnings to stderr.
pub fn cartridge(rom: &Path) -> Result<Cartridge> {
    let cartridge = Cartridge::find(rom).map_err(|error| match error {
        swarmboy::Error::Read { cause, .. } if cause.kind() == ErrorKind::NotFound => {
            let names: Vec<_> = Builtin::ALL.iter().map(|builtin| builtin.name()).collect();
            let help = format!("give the path of a ROM, or one of {}", names.join(", "));
            Failure::usage(format!("there is no file or built-in ROM {}", rom.display()), help)
        }
        error => error.into(),
    })?;
    for warning in cartridge.warnings() {
        notice(format_args!("warning: {warning}"));
    }
    Ok(cartridge)
}

/// The number of envs that the command line asks for: a count, or `max` for as many as fit.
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

/// The command-line flags that set the watchdog's limits on the use of GPU memory (VRAM).
#[derive(clap::Args)]
pub struct Vram {
    /// The share of VRAM that no allocation may pass
    #[arg(long, default_value_t = 0.92, value_name = "SHARE", help_heading = help::GPU)]
    vram_guard: f64,
    /// The share of VRAM above which to warn and release memory [default: 0.75]
    #[arg(long, visible_alias = "vram-backoff-threshold", value_name = "SHARE", help_heading = help::GPU)]
    pub vram_backoff: Option<f64>,
}

impl Vram {
    pub fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::default().guard(self.vram_guard);
        if let Some(share) = self.vram_backoff {
            limits = limits.backoff(share);
        }
        Ok(limits.check().map(|()| limits)?)
    }
}

/// The command-line flags that choose where a swarm runs: its backend, CPU threads, GPU and VRAM
/// limits.
#[derive(clap::Args)]
pub struct Hardware {
    #[arg(help = format!("One of {}", backends::own()))]
    #[arg(long, default_value = "auto", value_parser = parse::<Backend>, help_heading = help::BACKEND)]
    pub backend: Backend,
    /// Threads of the cpu and precise backends [default: one for each core]
    #[arg(long, value_name = "N", help_heading = help::BACKEND)]
    threads: Option<usize>,
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N", help_heading = help::GPU)]
    pub device: u32,
    /// Fail if auto finds no usable GPU, or the batch does not fit on it [env: SWARMBOY_STRICT_GPU=1]
    #[arg(long, help_heading = help::GPU)]
    strict_gpu: bool,
    #[command(flatten)]
    pub vram: Vram,
}

impl Hardware {
    pub fn apply(&self, builder: SwarmBuilder) -> Result<SwarmBuilder> {
        let builder = builder.backend(self.backend).strict_gpu(self.strict_gpu).device(self.device);
        let builder = builder.vram_limits(self.vram.limits()?);
        Ok(match self.threads {
            Some(threads) => builder.threads(threads),
            None => builder,
        })
    }
}

/// Builds a swarm, and prints to stderr which backend it uses and why.
pub fn build(builder: SwarmBuilder) -> Result<Swarm> {
    let swarm = builder.build()?;
    notice(format_args!("backend: {} ({})", swarm.backend(), swarm.backend_reason()));
    Ok(swarm)
}

/// The command-line flags that set a game's opening: a script of button presses, and the number of
/// frames to play before the first step.
#[derive(clap::Args)]
pub struct Opening {
    /// Presses as frame:button:frames-held, such as "300:start:8 420:a:8"
    #[arg(long, value_parser = parse::<Script>, help_heading = help::START)]
    script: Option<Script>,
    /// Frames to play before the first step [default: up to the script's last release]
    #[arg(long, value_name = "N", help_heading = help::START)]
    start_frames: Option<u32>,
}

impl Opening {
    /// Returns the script of button presses that opens the game, and the number of frames to play
    /// before the first step. Prints a warning if that cuts the script short.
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
}
