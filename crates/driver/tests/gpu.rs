//! The contract on a real GPU. Every test fails without one, and one test also without NVRTC.
//!
//! The binary needs no other file, so it can be copied to a machine that has no Rust.

mod contract;
mod fake;

use swarmboy_driver::nvrtc::Program;
use swarmboy_driver::{Device, LaunchConfig, Result};

macro_rules! on_the_gpu {
    ($($check:ident,)*) => {$(
        #[test]
        #[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
        fn $check() -> Result<()> {
            contract::$check(&Device::open(0)?)
        }
    )*};
}

contract::for_each_check!(on_the_gpu);

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn a_faulting_kernel_is_reported_by_later_calls() {
    // Only the child process is borrowed from `fake`: it loads the real driver.
    fake::in_child(
        |_| {},
        || {
            contract::a_faulting_kernel_is_reported_by_later_calls(&Device::open(0).unwrap())
                .unwrap()
        },
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn a_hundred_thousand_rounds_on_eight_threads_leak_nothing() -> Result<()> {
    contract::rounds_on_threads_leak_nothing(&Device::open(0)?, 100_000 / 8)
}

#[test]
#[ignore = "needs an NVIDIA GPU and NVRTC: cargo xtask check-gpu"]
fn cuda_cpp_is_compiled_and_its_kernels_found_by_name() -> Result<()> {
    let device = Device::open(0)?;
    let program = Program::new(include_str!("../examples/compile.cu")).kernel("prefix_sum<int>");
    // The first is loaded as a binary, the second as PTX, and the third as either.
    for program in
        [program.clone(), program.clone().architecture("compute_75"), program.architecture("sm_75")]
    {
        let module = device.compile(&program)?;
        let (stream, mut ones) = (device.stream()?, device.alloc_from(&[1; 32])?);
        // SAFETY: the kernel takes one pointer, with a number for each thread of its warp.
        unsafe {
            stream.launch(
                &module.function("prefix_sum<int>")?,
                LaunchConfig::new(1, 32),
                (&mut ones,),
            )?
        };
        assert!(contract::read(&stream, ones.as_slice())?.into_iter().eq(1..=32));
    }
    Ok(())
}
