//! Swarms on several GPUs and on old ones, on a fake driver that keeps their memory apart and runs no kernel.

#![cfg(feature = "cuda")]

mod common;
#[path = "../../driver/tests/fake/mod.rs"]
mod fake;

use std::sync::mpsc;
use std::time::Duration;

use common::{builder, demo, explain};
use swarmboy::driver::Device;
use swarmboy::{Backend, Buttons, Devices, Error, Model, SwarmBuilder, Watchpoint};

fn on(devices: &str, envs: usize) -> SwarmBuilder {
    builder(demo(), Backend::Cuda, envs).devices(devices.parse::<Devices>().unwrap())
}

fn free_bytes(ordinal: u32) -> u64 {
    Device::open(ordinal).unwrap().memory().unwrap().free_bytes
}

#[test]
fn a_list_of_gpus_is_read_as_people_type_it() {
    for (text, devices) in [("1", 1.into()), (" 0, 1 ,0", [0, 1, 0].into()), ("ALL", Devices::ALL)]
    {
        assert_eq!(text.parse::<Devices>().unwrap(), devices);
        assert_eq!(devices.to_string().parse::<Devices>().unwrap(), devices);
    }
    for text in ["", "0,", "0 1", "-1", "cuda:0", "all,0", &["0"; 65].join(",")] {
        assert!(
            explain(text.parse::<Devices>())
                .contains("is not a list of 1 to 64 GPUs; give CUDA ordinals")
        );
    }
    assert!(
        explain(builder(demo(), Backend::Cpu, 1).devices([]).build()).contains("is not a list")
    );
}

#[test]
fn each_gpu_has_its_shard_and_one_watchdog() {
    fake::Gpu::new().devices(3).run(|| {
        for (devices, envs, gpus, shards) in [
            ("all", 7, &[0, 1, 2][..], &[(0, 0..3), (1, 3..5), (2, 5..7)][..]),
            ("2,1,2", 3, &[2, 1], &[(2, 0..1), (1, 1..2), (2, 2..3)]),
            ("1,2", 1, &[1], &[(1, 0..1)]),
        ] {
            let mut swarm = on(devices, envs).build().unwrap();
            assert_eq!(Vec::from_iter(swarm.watchdogs().map(|own| own.gpu().info().ordinal)), gpus);
            let found =
                swarm.shards().map(|own| (own.device_io().unwrap().device.ordinal(), own.envs()));
            assert_eq!(Vec::from_iter(found), shards);
        }
        assert!(on("0,3", 4).build().unwrap_err().to_string().contains("no CUDA device 3"));
        assert_eq!(fake::live_resources().iter().filter(|kind| *kind == "buffer").count(), 0);
    });
}

/// Every thread of the pool may be waiting to allocate, so the thread whose turn it is must do without them.
#[test]
fn a_swarm_allocates_while_rayons_threads_are_all_waiting() {
    fake::Gpu::new().run(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
        let ((waits, is_waiting), (built, is_built)) = (mpsc::channel(), mpsc::channel());
        // A panic in this job aborts the process, and so fails the test in place of a deadlock.
        rayon::spawn(move || {
            waits.send(()).unwrap();
            is_built
                .recv_timeout(Duration::from_secs(120))
                .expect("the swarm waits for this thread");
        });
        is_waiting.recv().unwrap();
        let mut swarm = on("0", 2).build().unwrap();
        swarm.set_watchpoints([Watchpoint::at(0x40)]).unwrap();
        built.send(()).unwrap();
    });
}

#[test]
fn arrays_are_taken_and_given_on_the_first_gpu() {
    fake::Gpu::new().devices(2).run(|| {
        let mut swarm = on("1,0", 5).watchpoints([Watchpoint::at(0x40)]).build().unwrap();
        let [elsewhere, buttons] =
            [0, 1].map(|gpu| Device::open(gpu).unwrap().alloc_zeros::<u8>(5).unwrap());
        assert!(matches!(swarm.step(&elsewhere), Err(Error::Gpu(_))));
        swarm.step(&buttons).unwrap();
        swarm.step(&[Buttons::A; 5]).unwrap();
        let io = swarm.device_io().unwrap();
        assert_eq!(
            (io.device.ordinal(), io.observations.len(), io.hits.len()),
            (1, 5 * 72 * 80, 5)
        );
        swarm.set_watchpoints([Watchpoint::at(0x40), Watchpoint::at(0x48)]).unwrap();
        assert_eq!(swarm.device_io().unwrap().hits.len(), 10);
    });
}

#[test]
fn the_gpu_with_the_least_room_decides_how_many_envs_fit() {
    fake::Gpu::new().devices(2).memory(64 << 20).run(|| {
        let most = |devices| {
            let mut swarm = on(devices, 1).max_envs().build().unwrap();
            swarm.device_io().unwrap();
            assert!(free_bytes(0).min(free_bytes(1)) > (64 << 20) * 8 / 100);
            swarm.envs()
        };
        let [one, twice, both] = ["0", "0,0", "0,1"].map(most);
        assert!(twice < one && one * 5 / 4 < both && both < 2 * one, "{one}, {twice}, {both}");
        on("0,1", both).build().unwrap();
        let refusal = on("0,1", both + 1).build().unwrap_err();
        assert!(matches!(refusal, Error::TooManyEnvs { fitting_envs, .. } if fitting_envs == both));

        let _taken = Device::open(1).unwrap().alloc_zeros::<u8>(40 << 20).unwrap();
        assert!(
            explain(on("0,1", both).build()).contains("which is GPU 1 and has 1 of 2 equal shards")
        );
        assert!(most("0,1") < one);
    });
}

#[test]
fn a_change_that_one_gpu_has_no_room_for_is_made_on_none() {
    fake::Gpu::new().devices(2).memory(64 << 20).run(|| {
        let mut swarm = on("0,1", 2).build().unwrap();
        let (_taken, before) =
            (Device::open(1).unwrap().alloc_zeros::<u8>(50 << 20).unwrap(), free_bytes(0));
        assert!(matches!(swarm.listen([0, 1], 5000), Err(Error::Watchdog(_))));
        assert_eq!((free_bytes(0), swarm.take_sound().unwrap().len()), (before, 0));
        swarm.listen([0], 5000).unwrap();
    });
}

#[test]
fn compute_capability_6_gets_votes_that_are_sound_there_and_no_link() {
    fake::Gpu::new().set("FAKE_CUDA_PASCAL", "1").run(|| {
        for model in [Model::Dmg, Model::Cgb] {
            on("0", 1).model(model).build().unwrap();
        }
        let linked = on("0", 100).threads(1).link(on("0", 100));
        assert!(
            explain(linked.clone().build()).contains("linked envs need compute capability 7.0")
        );
        assert!(linked.backend(Backend::Auto).build().unwrap().backend_is_fallback());
    });
}
