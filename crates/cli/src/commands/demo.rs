//! `swarmboy demo`.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use swarmboy::driver::Device;
use swarmboy::{Backend, Cartridge, Swarm};
use swarmboy_roms::Builtin;

use crate::args::{self, Envs, Hardware};
use crate::failure::{Failure, Result};
use crate::output::{Output, notice};
use crate::rollout::{self, Policy, Rates, Rollout};

const FRAMES_PER_STEP: u32 = 24;
const ENVS_ON_A_GPU: usize = 32_768;
const ENVS_PER_CORE: usize = 18;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hardware: Hardware,
    /// Game Boys to run, or max [default: what takes a few seconds here]
    #[arg(long, value_name = "N", value_parser = Envs::parse)]
    envs: Option<Envs>,
    /// Steps of 24 frames to take
    #[arg(long, default_value_t = 80, value_name = "N")]
    steps: u64,
    /// Seed of the random buttons
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Where to write the screens of the first 36 envs
    #[arg(long, default_value = "swarmboy-demo.png", value_name = "PNG")]
    mosaic: PathBuf,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    rates: Rates,
    mosaic: String,
}

pub fn run(args: Args, output: Output) -> Result {
    args::check_outputs(&[&Some(args.mosaic.clone())], &[])?;
    let cartridge = Cartridge::from_bytes(Builtin::Demo.rom().into_bytes())?;
    let may_use_gpu = matches!(args.hardware.backend, Backend::Auto | Backend::Cuda);
    let gpu = may_use_gpu.then(|| Device::open(args.hardware.device));
    let has_gpu = matches!(gpu, Some(Ok(_)));
    let envs = args.envs.unwrap_or(Envs::Count(if has_gpu {
        ENVS_ON_A_GPU
    } else {
        ENVS_PER_CORE * swarmboy_probe::cores()
    }));
    let mut swarm = args
        .hardware
        .build(envs.apply(Swarm::builder(cartridge)).frames_per_step(FRAMES_PER_STEP))?;
    if let Some(Err(error)) = gpu {
        notice(format_args!("no usable GPU: {}", Failure::from(swarmboy::Error::from(error))));
    }

    let rollout =
        Rollout { policy: Policy::Random, seed: args.seed, frames_per_step: FRAMES_PER_STEP };
    let rates = rollout.run(&mut swarm, 0..args.steps, None)?;
    rollout::save_mosaic(&mut swarm, &args.mosaic)?;
    output.result(&Report { rates, mosaic: args.mosaic.display().to_string() })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}wrote {}", self.rates, self.mosaic)
    }
}
