//! The calls that a trainer makes between steps, on a GPU.

#![allow(missing_docs, reason = "criterion's macros make a public function")]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use swarmboy::{Backend, Cartridge, Swarm};

fn calls(criterion: &mut Criterion) {
    let rom = swarmboy_roms::assemble("cartridge 3\nramsize 2\norg $100\nhalt").unwrap();
    let builder =
        Swarm::builder(Cartridge::from_bytes(rom.into_bytes()).unwrap()).backend(Backend::Cuda);
    for envs in [1, 65_536, 262_144] {
        let mut swarm = match builder.clone().envs(envs).build() {
            Ok(swarm) => swarm,
            Err(error) => return eprintln!("SKIPPED: the GPU with {envs} envs: {error}"),
        };
        let mut group = criterion.benchmark_group(format!("{envs} envs"));
        group
            .warm_up_time(Duration::from_millis(100))
            .measurement_time(Duration::from_millis(300))
            .sample_size(20);
        for (name, start) in [("work RAM", 0xC000), ("cartridge RAM", 0xA000), ("I/O", 0xFF00)] {
            group.bench_function(format!("read 256 bytes of {name}"), |bencher| {
                bencher.iter(|| swarm.read_memory(envs - 1, start..=start + 255).unwrap());
            });
        }
        let mask = vec![true; envs];
        group.bench_function("reset all by mask", |bencher| {
            bencher.iter(|| swarm.reset_where(&mask).and_then(|()| swarm.synchronize()).unwrap());
        });
    }
}

criterion_group!(benches, calls);
criterion_main!(benches);
