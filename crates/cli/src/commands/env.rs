//! `swarmboy env`.

use std::path::PathBuf;

use swarmboy_probe::Lock;

use crate::failure::Result;
use crate::files;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write env.json to
    #[arg(long, default_value = ".", value_name = "DIR")]
    out_dir: PathBuf,
    /// The precision that your training uses. It is only recorded
    #[arg(long, default_value = "fp32")]
    precision: String,
    /// Whether it uses mixed precision: 0 or 1. It is only recorded
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=1))]
    amp: u8,
    /// The GPU's CUDA ordinal
    #[arg(long, default_value_t = 0, value_name = "N")]
    device: u32,
}

pub fn run(args: Args, output: Output) -> Result {
    // It looks before it writes, so that its own file cannot make a repository dirty.
    let lock = Lock::capture(args.device, &args.precision, args.amp == 1);
    let path = files::prepare(&args.out_dir, "env.json")?;
    files::write_text(&path, &lock.to_json())?;
    output.result_as(&lock, format_args!("WROTE env.json: {}", path.display()))
}
