//! `cargo xtask sm83`: gathers single-instruction cases from SingleStepTests/sm83 into one file.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use xshell::Shell;

use crate::source::{self, Source};

const REPO: &str = "SingleStepTests/sm83";
const CASES_PER_OPCODE: usize = 100;
/// The prefix and the illegal opcodes, which have no cases.
const WITHOUT_CASES: [u8; 12] =
    [0xCB, 0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD];

#[derive(clap::Args)]
pub struct Args {
    /// The repository, as a URL or a path [default: SingleStepTests/sm83 on GitHub]
    source: Option<String>,
    /// The file to write [default: roms/sm83.jsonl.gz in the checkout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let source = Source::open(sh, &args.source.clone().unwrap_or_else(|| source::on_github(REPO)))?;
    let plain = (0..=255)
        .filter(|opcode| !WITHOUT_CASES.contains(opcode))
        .map(|opcode| format!("{opcode:02x}"));
    let mut lines = Vec::new();
    for name in plain.chain((0..=255).map(|opcode| format!("cb {opcode:02x}"))) {
        let path = format!("v1/{name}.json");
        let file = source
            .find(sh, REPO, &path, |_| true)?
            .with_context(|| format!("there is no {path}"))?;
        for case in serde_json::from_slice::<Vec<Value>>(&file)?.iter().take(CASES_PER_OPCODE) {
            writeln!(lines, "{case}")?;
        }
    }
    let out = args.out.clone().unwrap_or_else(|| crate::root().join("roms/sm83.jsonl.gz"));
    fs::create_dir_all(out.parent().context("the output must be a file")?)?;
    let mut file = GzEncoder::new(File::create(&out)?, Compression::default());
    file.write_all(&lines)?;
    file.finish()?;
    eprintln!("wrote {}", out.display());
    Ok(())
}
