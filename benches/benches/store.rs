//! The artifact store.

#![allow(missing_docs, reason = "criterion's macros make a public function")]

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use swarmboy_artifacts::{Run, Store};

fn run(number: u8) -> Run {
    let mut run = Run::new(&[number], &"passed", &"here").unwrap();
    run.add("state", vec![number; 32 << 10]).unwrap();
    run
}

fn store(criterion: &mut Criterion) {
    let publish =
        |folder: &mut tempfile::TempDir| Store::new(folder.path()).publish(&run(0)).unwrap();
    criterion.bench_function("publish", |bencher| {
        bencher.iter_batched_ref(|| tempfile::tempdir().unwrap(), publish, BatchSize::PerIteration);
    });

    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    (0..100).for_each(|number| _ = store.publish(&run(number)).unwrap());
    criterion.bench_function("stall among 100 runs", |bencher| {
        bencher.iter(|| store.publish(&run(50)).unwrap())
    });
    criterion.bench_function("verify 100 runs", |bencher| bencher.iter(|| store.verify().unwrap()));
}

criterion_group!(benches, store);
criterion_main!(benches);
