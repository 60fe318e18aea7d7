//! Checks that an `env.json` of a released schema can still be read.

use swarmboy_probe::Lock;

#[test]
fn a_lock_of_schema_v1_is_read_whole() {
    let sample = include_str!("samples/env-v1.json");
    let lock = Lock::from_json(sample).unwrap();
    assert_eq!(lock.gpu_name.as_deref(), Some("NVIDIA H100 80GB HBM3"));
    assert!(lock.to_json().lines().eq(sample.lines()));
}
