//! The search on a GPU, beside the same on the CPU.

mod common;

use std::ops::ControlFlow;

use common::{banks, contents, demo, explore, policy, rooms};
use serde_json::json;
use swarmboy::Backend;
use swarmboy_explore::Explorer;
use tempfile::tempdir;

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn both_backends_find_the_same_with_the_same_work() {
    let cases = [
        (
            demo(),
            json!({"envs": 333, "target_accepts": 300, "accepts_per_cycle": 50, "novelty_min_distance": 0.01}),
        ),
        (
            demo(),
            json!({"envs": 100, "novelty_ram": ["C000:C04D", "FE00:FE10"], "redundancy_ceiling": 0.3}),
        ),
        (rooms(), json!({"envs": 500, "cycles_max": 40})),
    ];
    for (game, keys) in cases {
        let [cpu, cuda] = [Backend::Cpu, Backend::Cuda].map(|backend| {
            let folder = tempdir().unwrap();
            let report = explore(game.clone().backend(backend), folder.path(), keys.clone());
            (contents(&report), report.exact_comparisons)
        });
        assert!(cpu.0.len() >= 16, "{keys}");
        assert!(cpu.0 == cuda.0, "{keys}");
        // A wrong guess from the GPU would cost comparisons, and change nothing else.
        assert_eq!(cpu.1, cuda.1, "{keys}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn the_batch_shrinks_until_vram_is_under_the_threshold() {
    let sizes = |threshold: f64| {
        let (folder, mut sizes) = (tempdir().unwrap(), Vec::new());
        let keys = json!({"envs": 2048, "cycles_max": 4, "target_accepts": null, "vram_backoff_threshold": threshold});
        let explorer = Explorer::open(
            demo().backend(Backend::Auto).threads(16).strict_gpu(true),
            policy(folder.path(), keys),
        )
        .unwrap();
        let report = explorer.run(|cycle| {
            sizes.push(cycle.envs);
            ControlFlow::Continue(())
        });
        assert!(report.unwrap().accepted > 8);
        sizes
    };
    assert_eq!(sizes(0.9), [2048; 4]);
    assert_eq!(sizes(0.0001), [1024, 512, 256, 256]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn both_backends_tell_the_bank_of_a_lock_up() {
    let [cpu, cuda] = [Backend::Cpu, Backend::Cuda].map(|backend| {
        let folder = tempdir().unwrap();
        contents(&explore(
            banks().backend(backend),
            folder.path(),
            json!({"envs": 32, "cycles_max": 2}),
        ))
    });
    assert_eq!((cuda.len(), cuda), (2, cpu));
}
