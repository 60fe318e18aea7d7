//! A build without the `cuda` feature.

#![cfg(not(feature = "cuda"))]

use swarmboy_driver::{Device, Error};

#[test]
fn there_is_no_device() {
    assert_eq!(Device::count(), Err(Error::BuiltWithoutCuda));
    let error = Device::open(0).unwrap_err();
    assert_eq!(error, Error::BuiltWithoutCuda);
    assert!(error.is_unavailable());
    assert_eq!(error.help().unwrap(), "rebuild it with the `cuda` feature");
}
