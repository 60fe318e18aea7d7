//! The cuda backend, on a real GPU. These fail where there is none.

mod common;
#[path = "../../machine/tests/programs/mod.rs"]
mod programs;

use common::{assert_same, builder, random_buttons};
use swarmboy::{
    Addresses, Backend, Buttons, Cartridge, Devices, Model, Step, Variation, Watchpoint,
};

contract_tests!(Backend::Cuda, #[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]);

/// Runs a ROM on both fast backends, with envs that soon part ways.
fn check_against_cpu(rom: Vec<u8>, model: Model, envs: usize, steps: u32) {
    let cartridge = Cartridge::from_bytes(rom).unwrap();
    let [mut cpu, mut cuda] = [Backend::Cpu, Backend::Cuda]
        .map(|backend| builder(cartridge.clone(), backend, envs).model(model).build().unwrap());
    let mut rng = fastrand::Rng::with_seed(0);
    for step in 0..steps {
        let buttons: Vec<_> = (0..envs).map(|_| Buttons::from_bits(rng.u8(..))).collect();
        for swarm in [&mut cpu, &mut cuda] {
            swarm.step_with(&buttons, Step::frames(1 + step % 3).hold(1)).unwrap();
        }
    }
    assert_same(&mut cpu, &mut cuda);
}

fn check_random_programs(model: Model) {
    for seed in 0..20 {
        println!("seed {seed}");
        // The larger batch puts several envs in each warp.
        let (envs, is_cgb) = (if seed % 2 == 0 { 33 } else { 2501 }, model == Model::Cgb);
        check_against_cpu(programs::any(seed, is_cgb), model, envs, 8);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn random_programs_run_as_on_the_cpu() {
    check_random_programs(Model::Dmg);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn random_colour_programs_run_as_on_the_cpu() {
    check_random_programs(Model::Cgb);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn lanes_whose_logs_overflow_draw_and_resume() {
    let program = "
        ld c, low(rBGP)
    .again:
        ldh a, [rP1]
        rra
        jr c, .again
        inc b
        ld a, b
        ldh [c], a
        jr .again";
    for model in [Model::Dmg, Model::Cgb] {
        check_against_cpu(common::rom("", program), model, 5000, 4);
    }
}

/// One env in 16 has all four action buttons down at first, and then never rests. The others halt for good.
#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn envs_run_once_each_when_the_busy_ones_have_empty_lanes_beside_them() {
    let program = "
        di
        ld a, $10
        ldh [rP1], a
        ld b, 0
    .settle:
        dec b
        jr nz, .settle
        ldh a, [rP1]
        and $0F
        jr z, .busy
        xor a
        ldh [rIE], a
        halt
    .busy:
        inc de
        ld a, e
        ld [$C000], a
        jr .busy";
    let multiprocessors = swarmboy::driver::Device::open(0).unwrap().multiprocessors();
    check_against_cpu(common::rom("", program), Model::Dmg, 130 * multiprocessors as usize, 4);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn a_batch_of_several_launches_runs_every_env() {
    let cuda = swarmboy::driver::Device::open(0).unwrap();
    let envs = cuda.multiprocessors() as usize * 2048 + 77;
    let [mut few, mut many] = [(Backend::Cpu, 6), (Backend::Cuda, envs)]
        .map(|(backend, envs)| builder(common::demo(), backend, envs).build().unwrap());
    for step in 0..3 {
        let buttons = random_buttons(6, step);
        few.step(&buttons).unwrap();
        many.step(&Vec::from_iter(buttons.into_iter().cycle().take(envs))).unwrap();
    }
    assert!(
        many.statuses().unwrap().into_iter().eq(few
            .statuses()
            .unwrap()
            .into_iter()
            .cycle()
            .take(envs))
    );
    assert_eq!(many.save_state(envs - 1).unwrap(), few.save_state((envs - 1) % 6).unwrap());
}

/// With enough envs to be sorted, and indices out of range, which only the device lets through.
#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn every_array_can_stay_on_the_device() {
    check_arrays_on_the_device::<17_001>(0.into());
}

/// The shards share the GPU if there is only one.
#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn the_arrays_of_shards_are_on_the_first_gpu() {
    let last = swarmboy::driver::Device::count().unwrap() - 1;
    check_arrays_on_the_device::<101>([last, 0, last].into());
}

fn check_arrays_on_the_device<const ENVS: usize>(devices: Devices) {
    let [mut cpu, mut cuda] = [Backend::Cpu, Backend::Cuda].map(|backend| {
        let watchpoint = Watchpoint::at(0x40).capture(Addresses::new().byte(0xC003));
        let variation = Variation::default().idle_frames(3).div(true);
        builder(common::demo(), backend, ENVS)
            .devices(devices.clone())
            .slots(3)
            .variation(variation)
            .watchpoints([watchpoint])
            .build()
            .unwrap()
    });
    let (device, step) = (cuda.device_io().unwrap().device.clone(), Step::frames(3).hold(2));
    let (mut rng, list) =
        (fastrand::Rng::with_seed(0), Addresses::new().range(0xC000, 6).byte(0xFF04));
    cuda.start_recording(5).unwrap();
    for round in 0..2 {
        let (buttons, mask) =
            (random_buttons(ENVS, round), Vec::from_iter((0..ENVS).map(|_| rng.bool())));
        let [bits, bytes] = [bytemuck::cast_slice(&buttons), bytemuck::cast_slice(&mask)]
            .map(|all| device.alloc_from::<u8>(all).unwrap());
        // What the host is given, and the same on the device with some numbers beyond the limit.
        let mut numbers = |len: usize, limit: i32, beyond: i32| {
            let wild = Vec::from_iter((0..len).map(|_| rng.i32(0..limit + 2)));
            (
                Vec::from_iter(wild.iter().map(|&n| if n < limit { n } else { beyond })),
                device.alloc_from(&wild).unwrap(),
            )
        };
        let (frames, saved) = (numbers(ENVS, 4, 3), numbers(3, ENVS as i32, -1));
        let (slots, sources) = (numbers(ENVS, 3, -1), numbers(ENVS, ENVS as i32, -1));
        macro_rules! on_both {
            ($call:ident($($host:expr),*), ($($device:expr),*)) => {
                cpu.$call($($host),*).unwrap();
                cuda.$call($($device),*).unwrap();
            };
        }
        on_both!(step_each(&buttons, step, &frames.0), (&bits, step, &frames.1));
        on_both!(step_where(&buttons, step, &mask), (&bits, step, &bytes));
        on_both!(save_slots(&saved.0), (&saved.1));
        on_both!(copy_envs(&sources.0), (&sources.1));
        on_both!(restore(&slots.0), (&slots.1));
        let byte = Addresses::new().byte(0xC100);
        on_both!(
            scatter_where(&byte, bytemuck::cast_slice::<_, u8>(&buttons), &mask),
            (&byte, &bits, &bytes)
        );
        on_both!(reset_where(&mask), (&bytes));
        on_both!(step_with(&buttons, step), (&bits, step));
    }
    assert_same(&mut cpu, &mut cuda);
    cuda.stop_recording(5).unwrap().replay(builder(common::demo(), Backend::Cpu, 1)).unwrap();

    let (mut rows, mut found) =
        (device.alloc_zeros(ENVS * list.len()).unwrap(), vec![0; ENVS * list.len()]);
    cuda.gather_on_device(&list, rows.as_mut_slice()).unwrap();
    assert!(
        common::explain(cpu.step(rows.slice(..ENVS).unwrap())).contains("keeps nothing on a GPU")
    );
    let io = cuda.device_io().unwrap();
    let (mut hits, mut captures) = (vec![0; ENVS], vec![0; ENVS]);
    io.stream.download(io.hits, &mut hits).unwrap();
    io.stream.download(io.captures, &mut captures).unwrap();
    assert!((hits, captures) == (cpu.hits().unwrap(), cpu.captures().unwrap()));
    let (stream, kept) = (io.stream.clone(), io.observations.clone());
    drop(cuda);
    stream.download(rows.as_slice(), &mut found).unwrap();
    assert!(found == cpu.gather(&list).unwrap());
    found.resize(kept.len(), 0);
    stream.download(kept.as_slice(), &mut found).unwrap();
    assert!(found == cpu.observations().unwrap());
}
