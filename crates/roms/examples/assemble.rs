//! Assembles a file, or a built-in program, into a cartridge image.
//!
//! ```sh
//! cargo run -p swarmboy-roms --example assemble -- demo demo.gb
//! cargo run -p swarmboy-roms --example assemble -- game.asm game.gb
//! ```

use std::process::ExitCode;
use std::{env, fs};
use swarmboy_roms::{Builtin, Rom, assemble};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<(), String> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [input, output] = arguments.as_slice() else {
        return Err("give a source file or a built-in name, then the file to write".into());
    };
    let rom = match Builtin::from_name(input) {
        Some(builtin) => builtin.rom(),
        None => assemble_file(input)?,
    };
    fs::write(output, rom.bytes()).map_err(|error| format!("cannot write {output}: {error}"))?;
    println!("wrote {} KiB to {output}", rom.bytes().len() / 1024);
    Ok(())
}

fn assemble_file(path: &str) -> Result<Rom, String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {path}: {error}"))?;
    // Only comments may hold more than ASCII, so a legacy code page does no harm.
    let source = String::from_utf8_lossy(&bytes);
    if source.trim().is_empty() {
        return Err(format!("{path} is empty; give a file of assembly source"));
    }
    assemble(&source).map_err(|error| format!("{path}, {error}"))
}
