//! `swarmboy verify`.

use std::path::PathBuf;

use swarmboy::Region;
use swarmboy_verify::{Aspect, Environment, Lockstep};

use crate::args::{self, Opening};
use crate::backends::Backends;
use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::progress::Progress;
use crate::rollout::Policy;
use crate::store::{self, OutDir};

#[derive(clap::Args)]
pub struct Args {
    /// A ROM, a zip that holds one, or a built-in name such as ALU_LOOP or MEM_RWB
    rom: PathBuf,
    /// The reference: pyboy_single, precise, cpu or cuda
    #[arg(long, default_value = "pyboy_single", value_name = "BACKEND")]
    ref_backend: String,
    /// The backend under test
    #[arg(long, default_value = "cpu", value_name = "BACKEND")]
    dut_backend: String,
    /// Steps to take
    #[arg(long, visible_alias = "verify-steps", default_value_t = 1024, value_name = "N")]
    steps: u64,
    /// Frames in a step
    #[arg(long, default_value_t = 1, value_name = "N")]
    frames_per_step: u32,
    /// Frames of a step for which its button is down
    #[arg(long, default_value_t = 8, value_name = "N")]
    hold: u32,
    /// Compare after every N steps, and after the last
    #[arg(long, default_value_t = 1, value_name = "N")]
    compare_every: u64,
    /// Memory to compare, such as C000:C100 (hexadecimal, end excluded). Repeatable
    #[arg(long, value_name = "REGION", value_parser = args::parse::<Region>)]
    mem_region: Vec<Region>,
    /// Any of registers, cycles, memory and screen [default: registers,cycles and any regions]
    #[arg(long, value_delimiter = ',', value_name = "LIST", value_parser = args::parse::<Aspect>)]
    compare: Vec<Aspect>,
    /// The size of the batch under test. Each env has its own buttons
    #[arg(long, default_value_t = 1, value_name = "N")]
    envs: usize,
    /// The envs to compare, such as 0,31,32 [default: four, from the first to the last]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    sample: Vec<usize>,
    /// How the buttons are chosen
    #[arg(long, value_enum, default_value_t = Policy::Random)]
    policy: Policy,
    /// Seed of the random policy
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    opening: Opening,
    #[command(flatten)]
    out_dir: OutDir,
    /// Store the ROM with the run, so that it replays anywhere
    #[arg(long)]
    include_rom: bool,
    #[command(flatten)]
    backends: Backends,
}

pub fn run(args: Args, output: Output) -> Result {
    let (reference, dut) =
        (args.backends.named(&args.ref_backend)?, args.backends.named(&args.dut_backend)?);
    let against_pyboy = [&reference, &dut].iter().any(|side| side.name() == "pyboy_single");
    let may_be_its_lcd = against_pyboy && args.compare.is_empty();
    let (script, start_frames) = args.opening.script();
    let lockstep = Lockstep::new(args::cartridge(&args.rom)?)
        .opening(script, start_frames)
        .steps(args.steps)
        .frames_per_step(args.frames_per_step)
        .hold(args.hold)
        .seed(matches!(args.policy, Policy::Random).then_some(args.seed))
        .envs(args.envs)
        .sample(args.sample)
        .compare_every(args.compare_every)
        .compare(args.compare);
    let lockstep = args.mem_region.into_iter().fold(lockstep, Lockstep::region);
    let store = args.out_dir.open()?;

    let progress = Progress::new(args.steps, "steps");
    let verdict = lockstep.run_with_progress(&*reference, &*dut, |step| progress.set(step))?;
    drop(progress);
    let run = verdict.to_run(Environment::capture(args.backends.device), args.include_rom)?;
    store::publish(&store, &run, &verdict, output)?;
    let mut help = String::from("look at the stored bundle, and repeat it with `swarmboy replay`");
    if may_be_its_lcd {
        help += ". PyBoy's LCD is a few clocks late, so for a ROM that waits on it, \
                 use --compare screen,memory --mem-region C000:E000";
    }
    Failure::unless(verdict.passed(), "the backends differ", &help)
}
