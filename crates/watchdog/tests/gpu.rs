//! The watchdog on a real GPU. It fills most of that GPU's memory for a moment.

use swarmboy_driver::Device;
use swarmboy_watchdog::{Error, Event, Gpu, Watchdog};

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn real_allocations_trip_the_backoff_and_then_the_guard() {
    let (device, watchdog) =
        (Device::open(0).unwrap(), Watchdog::builder(Gpu::find(0).unwrap()).start().unwrap());
    let (events, piece) = (watchdog.subscribe(), device.info().total_bytes / 50);
    let mut held = Vec::new();
    let refusal = loop {
        match watchdog.allocate(piece, || device.alloc_zeros::<u8>(piece as usize).unwrap()) {
            Ok(buffer) => held.push(buffer),
            Err(error) => break error,
        }
    };
    println!("after {} pieces: {refusal}", held.len());
    assert!(matches!(refusal, Error::Refused { available_bytes, .. } if available_bytes < piece));
    assert!((0.89..=0.921).contains(&watchdog.gpu().memory().unwrap().fill()));
    let backoffs =
        events.try_iter().filter(|event| matches!(event, Event::Backoff { fill: 0.75..0.78, .. }));
    assert_eq!(backoffs.count(), 1);

    held.clear();
    watchdog.allocate(1 << 20, || device.warm_up()).unwrap().unwrap();
    assert!(!watchdog.is_backing_off());
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn a_pool_is_trimmed_before_an_allocation_is_refused() {
    let (device, watchdog) =
        (Device::open(0).unwrap(), Watchdog::builder(Gpu::find(0).unwrap()).start().unwrap());
    let (pool, most) = (device.pool().unwrap(), watchdog.available_bytes().unwrap() * 2 / 3);
    drop(pool.alloc_async::<u8>(&device.stream().unwrap(), most as usize).unwrap());
    assert!(watchdog.available_bytes().unwrap() < most);
    watchdog.allocate(most, || ()).unwrap();
    assert_eq!(pool.usage().unwrap().reserved_bytes, 0);
}
