//! Allocates until the guard refuses: `cargo run -p swarmboy-watchdog --example guard`.

use std::error::Error;

use swarmboy_driver::Device;
use swarmboy_watchdog::{Gpu, Limits, Watchdog};

fn main() -> Result<(), Box<dyn Error>> {
    let device = match Device::open(0) {
        Err(error) if error.is_unavailable() => {
            println!("no GPU to guard: {error}");
            return Ok(());
        }
        device => device?,
    };
    let limits = Limits::default().backoff(0.2).guard(0.3);
    let watchdog = Watchdog::builder(Gpu::find(0)?).limits(limits).start()?;
    let _hook = watchdog.on_backoff(|| println!("a cache could be dropped now"));

    let (piece, mut held) = (device.info().total_bytes / 16, Vec::new());
    let refusal = loop {
        match watchdog.allocate(piece, || device.alloc_zeros::<u8>(piece as usize)) {
            Ok(buffer) => held.push(buffer?),
            Err(refusal) => break refusal,
        }
    };
    println!("after {} pieces: {refusal}", held.len());
    Ok(())
}
