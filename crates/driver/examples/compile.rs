//! Compiles CUDA C++ at run time, and runs it on memory from a pool:
//! `cargo run -p swarmboy-driver --example compile`. It needs NVRTC.

use swarmboy_driver::cudarc::driver::DriverError;
use swarmboy_driver::nvrtc::Program;
use swarmboy_driver::{Device, LaunchConfig};

// `DriverError` prints its remedy when `main` returns it.
fn main() -> Result<(), DriverError> {
    let device = Device::open(0)?;
    let program = Program::new(include_str!("compile.cu")).kernel("prefix_sum<float>");
    let prefix_sum = device.compile(&program)?.function("prefix_sum<float>")?;
    let (pool, stream) = (device.pool()?, device.stream()?);

    let mut numbers = [0.5_f32; 32];
    let mut buffer = pool.alloc_from(&stream, &numbers)?;
    // SAFETY: `prefix_sum<float>` takes one `float*` and touches one number per thread. The buffer
    // holds 32, for the launch's one full warp.
    unsafe { stream.launch(&prefix_sum, LaunchConfig::new(1, 32), (&mut buffer,))? };
    stream.download(buffer.as_slice(), &mut numbers)?;
    println!("{numbers:?}");
    Ok(())
}
