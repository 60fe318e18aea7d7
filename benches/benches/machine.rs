//! The CPU core and the renderer, on one thread.

#![allow(missing_docs, reason = "criterion's macros make a public function")]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use swarmboy::{Backend, Buttons, Cartridge, Step, Swarm};
use swarmboy_roms::Builtin;

/// One env, well into its program.
fn swarm(builtin: Builtin, backend: Backend) -> Swarm {
    let cartridge = Cartridge::from_bytes(builtin.rom().into_bytes()).unwrap();
    let mut swarm = Swarm::builder(cartridge).backend(backend).build().unwrap();
    swarm.step_with(&[Buttons::NONE], Step::frames(120)).unwrap();
    swarm
}

fn core(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("frames");
    group.throughput(Throughput::Elements(24));
    for builtin in [Builtin::AluLoop, Builtin::MemRwb, Builtin::Demo] {
        for backend in [Backend::Cpu, Backend::Precise] {
            let step = |swarm: &mut Swarm| {
                swarm.step_with(&[Buttons::NONE], Step::frames(24).draw(false)).unwrap()
            };
            group.bench_function(format!("{}/{backend}", builtin.name()), |bencher| {
                bencher.iter_batched_ref(|| swarm(builtin, backend), step, BatchSize::PerIteration);
            });
        }
    }
}

/// The difference between each pair is the cost of a picture and its observation.
fn renderer(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one frame");
    for builtin in [Builtin::Scroll, Builtin::Window, Builtin::Sprites] {
        let mut swarm = swarm(builtin, Backend::Cpu);
        for (name, draw) in [("drawn", true), ("not drawn", false)] {
            group.bench_function(format!("{}/{name}", builtin.name()), |bencher| {
                bencher.iter(|| {
                    swarm.step_with(&[Buttons::NONE], Step::frames(1).draw(draw)).unwrap()
                });
            });
        }
    }
}

criterion_group!(benches, core, renderer);
criterion_main!(benches);
