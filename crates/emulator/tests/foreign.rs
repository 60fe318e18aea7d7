//! States that go to and come from SameBoy, stable-retro and PyBoy.

mod common;

use common::{builder, colour_scene, explain, scene};
use proptest::prelude::*;
use swarmboy::{Backend, Buttons, Cartridge, Model, State, StateFormat, Step, Swarm};

/// SameBoy 1.0.3 and stable-retro 1.0.1 saved these after 96 rounds of samples/scene.asm.
const SAMEBOY: &[u8] = include_bytes!("samples/sameboy.s0.gz");
const STABLE_RETRO: &[u8] = include_bytes!("samples/stable-retro.state");

fn swarm(cartridge: Cartridge) -> Swarm {
    builder(cartridge, Backend::Cpu, 1).build().unwrap()
}

fn run(swarm: &mut Swarm, frames: u32) {
    swarm.step_with(&[Buttons::NONE], Step::frames(frames)).unwrap();
}

#[test]
fn their_states_go_on_as_the_scene_does() {
    let mut unbroken = swarm(scene());
    while unbroken.read_memory(0, 0xC000..0xC001).unwrap() != [106] {
        run(&mut unbroken, 1);
    }
    for file in [SAMEBOY, STABLE_RETRO] {
        let mut loaded = swarm(scene());
        loaded.load_state(0, &State::from_bytes(file).unwrap()).unwrap();
        assert_eq!(loaded.read_memory(0, 0xC000..0xC001).unwrap(), [96]);
        run(&mut loaded, 10);
        // Their OAM is not blank past the part that the scene clears.
        assert_eq!(
            loaded.read_memory(0, 0xFF40..0xFF44).unwrap()[2..],
            unbroken.read_memory(0, 0xFF42..0xFF44).unwrap()
        );
        assert_eq!(
            loaded.read_memory(0, 0x8000..0xA001).unwrap(),
            unbroken.read_memory(0, 0x8000..0xA001).unwrap()
        );
    }
}

#[test]
fn an_exported_state_comes_back_and_goes_on_alike() {
    for (cartridge, model) in
        [(scene(), Model::Dmg), (colour_scene(), Model::Cgb), (common::demo(), Model::Cgb)]
    {
        for format in [StateFormat::Bess, StateFormat::PyBoy] {
            let [mut unbroken, mut loaded] = [(); 2].map(|()| {
                builder(cartridge.clone(), Backend::Cpu, 1).model(model).build().unwrap()
            });
            run(&mut unbroken, 50);
            let exported = unbroken.export_state(0, format).unwrap();
            loaded.load_state(0, &State::from_bytes(exported.as_bytes()).unwrap()).unwrap();
            assert_eq!(loaded.registers(0).unwrap(), unbroken.registers(0).unwrap(), "{format:?}");
            [&mut unbroken, &mut loaded].into_iter().for_each(|swarm| run(swarm, 20));
            assert!(
                loaded.screen(0).unwrap() == unbroken.screen(0).unwrap(),
                "{format:?} on {model}"
            );
        }
    }
}

#[test]
fn a_damaged_state_or_another_games_changes_nothing() {
    let mut demo = swarm(common::demo());
    let before = demo.save_state(0).unwrap();
    let unpacked = |file| State::from_bytes(file).unwrap().as_bytes().to_vec();
    let (bess, gambatte) = (unpacked(SAMEBOY), unpacked(STABLE_RETRO));
    for (file, expected) in [
        (&bess[..], "another ROM"),
        (&bess[100..], "BESS"),
        (&gambatte[..30_000], "Gambatte"),
        (&SAMEBOY[..1000], "gzipped"),
    ] {
        let error = explain(State::from_bytes(file).and_then(|state| demo.load_state(0, &state)));
        assert!(error.contains(expected) && demo.save_state(0).unwrap() == before, "{error}");
    }
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut bomb, &vec![0; 8 << 20]).unwrap();
    assert!(explain(State::from_bytes(bomb.finish().unwrap())).contains("4 MiB"));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// BESS has its blocks at its end, and Gambatte most of its small fields at its start.
    #[test]
    fn a_tampered_state_is_refused_or_runs(is_bess: bool, changes in prop::collection::vec((0..1400_usize, any::<u8>()), 1..6)) {
        let mut file = State::from_bytes(if is_bess { SAMEBOY } else { STABLE_RETRO }).unwrap().as_bytes().to_vec();
        let last = file.len() - 1;
        for (offset, byte) in changes {
            file[if is_bess { last - offset % 500 } else { offset }] = byte;
        }
        match State::from_bytes(file).and_then(|state| builder(scene(), Backend::Cpu, 1).start_state(state).build()) {
            Ok(mut swarm) => run(&mut swarm, 2),
            Err(error) => assert!(error.is_bad_input()),
        }
    }
}
