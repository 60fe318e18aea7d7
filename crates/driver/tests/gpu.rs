//! The contract on a real GPU. Every test fails without one.
//!
//! The binary needs no other file, so it can be copied to a machine that has no Rust.

mod contract;
mod fake;

use swarmboy_driver::{Device, Result};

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
