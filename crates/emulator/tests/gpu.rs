//! The cuda backend, on a real GPU. These fail where there is none.

mod common;
#[path = "../../machine/tests/programs/mod.rs"]
mod programs;

use common::{assert_same, builder, play_randomly, random_buttons};
use swarmboy::{Backend, Buttons, Cartridge, Step};

contract_tests!(Backend::Cuda, #[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]);

/// Runs a ROM on both fast backends, with envs that soon part ways.
fn check_against_cpu(rom: Vec<u8>, envs: usize, steps: u32) {
    let cartridge = Cartridge::from_bytes(rom).unwrap();
    let [mut cpu, mut cuda] = [Backend::Cpu, Backend::Cuda]
        .map(|backend| builder(cartridge.clone(), backend, envs).build().unwrap());
    let mut rng = fastrand::Rng::with_seed(0);
    for step in 0..steps {
        let buttons: Vec<_> = (0..envs).map(|_| Buttons::from_bits(rng.u8(..))).collect();
        for swarm in [&mut cpu, &mut cuda] {
            swarm.step_with(&buttons, Step::frames(1 + step % 3).hold(1)).unwrap();
        }
    }
    assert_same(&mut cpu, &mut cuda);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn random_programs_run_as_on_the_cpu() {
    for seed in 0..8 {
        println!("seed {seed}");
        // The larger batch puts several envs in each warp.
        let envs = if seed % 2 == 0 { 33 } else { 2501 };
        check_against_cpu(programs::structured(seed), envs, 4);
        check_against_cpu(programs::wild(seed), envs, 3);
    }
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
    check_against_cpu(common::rom("", program), 5000, 4);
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
        many.step(&buttons.into_iter().cycle().take(envs).collect::<Vec<_>>()).unwrap();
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

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn buttons_and_observations_can_stay_on_the_device() {
    let [mut cpu, mut cuda] = [Backend::Cpu, Backend::Cuda]
        .map(|backend| builder(common::demo(), backend, 5).build().unwrap());
    play_randomly(&mut cpu, 0..10);
    for step in 0..10 {
        let io = cuda.device_io().unwrap();
        let bits: Vec<u8> = random_buttons(5, step).into_iter().map(Buttons::bits).collect();
        io.stream.upload(&bits, io.buttons).unwrap();
        cuda.step_on_device().unwrap();
    }
    let io = cuda.device_io().unwrap();
    let mut observations = vec![0; io.observations.len()];
    io.stream.download(io.observations, &mut observations).unwrap();
    assert!(observations == cpu.observations().unwrap());
}
