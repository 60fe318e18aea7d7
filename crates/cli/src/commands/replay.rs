//! `swarmboy replay`.

use std::path::PathBuf;

use swarmboy_verify::Bundle;

use crate::args;
use crate::backends::Backends;
use crate::failure::{Failure, Result};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a stored run
    bundle: PathBuf,
    /// The ROM, if the bundle does not hold it
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// Another reference than the stored one
    #[arg(long, value_name = "BACKEND")]
    ref_backend: Option<String>,
    /// Another backend under test than the stored one
    #[arg(long, visible_alias = "backend", value_name = "BACKEND")]
    dut_backend: Option<String>,
    #[command(flatten)]
    backends: Backends,
}

pub fn run(args: Args, output: Output) -> Result {
    let bundle = Bundle::open(&args.bundle)?;
    let cartridge = match &args.rom {
        Some(rom) => args::cartridge(rom)?,
        None => bundle.cartridge()?,
    };
    let reference =
        args.backends.named(args.ref_backend.as_deref().unwrap_or(bundle.ref_backend()))?;
    let dut = args.backends.named(args.dut_backend.as_deref().unwrap_or(bundle.dut_backend()))?;
    let replay = bundle.replay(cartridge, &*reference, &*dut)?;
    output.result(&replay)?;
    let help = "the bundle's environment.json says which software made it";
    Failure::unless(replay.reproduced, "the stored result was not reproduced", help)
}
