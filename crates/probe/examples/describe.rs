//! Describes this computer's GPUs: `cargo run -p swarmboy-probe --example describe`.

use swarmboy_probe::{Environment, Gpu, Result};

fn main() -> Result<()> {
    let environment = Environment::capture(0);
    if environment.gpu_name.is_none() {
        println!("no GPU on {}: {}", environment.os, environment.errors.join("; "));
        return Ok(());
    }
    for gpu in Gpu::all()? {
        let memory = gpu.memory()?;
        let (name, mib) = (&gpu.info().name, memory.total_bytes >> 20);
        println!("{name} ({}): {:.0}% of {mib} MiB is taken", gpu.uuid(), 100.0 * memory.fill());
    }
    Ok(())
}
