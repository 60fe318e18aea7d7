//! Squares some numbers on the GPU: `cargo run -p swarmboy-driver --example square`.

use std::process::ExitCode;

use swarmboy_driver::{Device, LaunchConfig, Result};

fn main() -> ExitCode {
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    if let Some(help) = error.help() {
        eprintln!("help: {help}");
    }
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    let device = Device::open(0)?;
    let square = device.load_ptx(include_str!("square.ptx"))?.function("square")?;
    let stream = device.stream()?;

    let mut numbers = [1_u32, 2, 3, 4, 5, 6, 7, 8];
    let mut buffer = device.alloc_from(&numbers)?;
    let config = LaunchConfig::new(1, numbers.len() as u32);
    // SAFETY: `square` takes one pointer and touches one `u32` per thread, and the launch has as
    // many threads as the buffer has elements.
    unsafe { stream.launch(&square, config, (&mut buffer,))? };
    stream.download(buffer.as_slice(), &mut numbers)?;

    println!("{}: {numbers:?}", device.name());
    Ok(())
}
