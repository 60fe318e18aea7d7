//! Envs that are linked in pairs.

use swarmboy::{
    Backend, Buttons, Cartridge, Checkpoint, Model, Observation, Recording, State, Step, Swarm,
    SwarmBuilder, Variation, Wait,
};

use super::{assert_same, builder, explain, play_randomly, random_buttons};

#[path = "../../../machine/tests/programs/link.rs"]
mod programs;

fn linked([first, second]: [Vec<u8>; 2], backend: Backend, envs: usize) -> SwarmBuilder {
    let [first, second] = [first, second].map(|rom| Cartridge::from_bytes(rom).unwrap());
    builder(first, backend, envs).link(Swarm::builder(second))
}

fn talkative(seed: u64, backend: Backend, envs: usize) -> SwarmBuilder {
    let model = if seed % 2 == 1 { Model::Cgb } else { Model::Dmg };
    let roms = [seed, !seed].map(|seed| programs::talkative(seed, model == Model::Cgb));
    linked(roms, backend, envs)
        .model(model)
        .frames_per_step(3)
        .hold(1)
        .observation(Observation::Full)
}

pub fn talk(backend: Backend) -> SwarmBuilder {
    let rom = swarmboy_roms::assemble(include_str!("../samples/talk.asm")).unwrap().into_bytes();
    linked([rom.clone(), rom], backend, 2)
}

pub fn a_pair_exchanges_what_two_sameboys_do(backend: Backend) {
    for (model, leader, follower) in [
        (
            Model::Dmg,
            "3599df559d236d135f25735ab8c02f4980007f3dfe3c7f01",
            "368ad1368e136d126e339177e7ce5037a57e3cfe3d7e0100",
        ),
        (
            Model::Cgb,
            "3599df559d236d135f25735ab8c02f4980007d3dfc3c7d01",
            "368ad1368e136d126e339177e7ce5037a57e3cfc3d7c0100",
        ),
    ] {
        let mut swarm = talk(backend).model(model).envs(4).build().unwrap();
        swarm.step(&[Buttons::A, Buttons::NONE, Buttons::NONE, Buttons::A]).unwrap();
        let logs = [0, 1, 2, 3].map(|env| {
            let bytes = swarm.read_memory(env, 0xC000..0xC018).unwrap();
            String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))
        });
        assert_eq!(logs, [leader, follower, follower, leader], "{model}");
    }
}

pub fn random_pairs_match_the_precise_backend(backend: Backend) {
    for seed in 0..12 {
        println!("seed {seed}");
        let variation = Variation::default().idle_frames(3).div(true);
        let [mut precise, mut swarm] = [Backend::Precise, backend]
            .map(|backend| talkative(seed, backend, 6).variation(variation).build().unwrap());
        for step in 0..4 {
            [&mut precise, &mut swarm]
                .into_iter()
                .for_each(|swarm| play_randomly(swarm, step..step + 1));
            assert_same(&mut precise, &mut swarm);
        }
    }
}

pub fn a_pair_goes_on_alike_after_any_stop(backend: Backend) {
    for seed in 20..32 {
        println!("seed {seed}");
        let [mut whole, mut parts] =
            [Backend::Cpu, backend].map(|backend| talkative(seed, backend, 2).build().unwrap());
        whole.step_with(&[Buttons::A, Buttons::NONE], Step::frames(16).hold(16)).unwrap();
        for _ in 0..8 {
            let state = parts.save_state(1).unwrap();
            parts.step(&[Buttons::B; 2]).unwrap();
            parts.load_state(0, &State::from_bytes(state.as_bytes()).unwrap()).unwrap();
            parts.step_with(&[Buttons::A, Buttons::NONE], Step::frames(2).hold(2)).unwrap();
        }
        assert_eq!(whole.statuses().unwrap(), parts.statuses().unwrap());
        assert_eq!(whole.state_sha256().unwrap(), parts.state_sha256().unwrap());
    }
}

pub fn a_pair_is_reset_copied_and_stored_as_one(backend: Backend) {
    let mut swarm = talkative(2, backend, 6).slots(2).build().unwrap();
    let start = swarm.save_state(0).unwrap();
    play_randomly(&mut swarm, 0..6);
    let pairs = |swarm: &mut Swarm| [0, 3, 4].map(|env| swarm.save_state(env).unwrap());
    let [a, b, c] = pairs(&mut swarm);
    assert!(a != b && b != c && c != a && a == swarm.save_state(1).unwrap());

    swarm.save_slots(&[-1, 4]).unwrap();
    swarm.copy_envs(&[3, -1, -1, 0, -1, -1]).unwrap();
    swarm.reset_where(&[false, false, false, false, false, true]).unwrap();
    assert_eq!(pairs(&mut swarm), [b.clone(), a.clone(), start.clone()]);
    swarm.restore(&[-1, -1, 1, -1, -1, -1]).unwrap();
    swarm.step_each(&random_buttons(6, 0), Step::frames(3), &[0, 2, 0, 0, 0, 0]).unwrap();
    assert_eq!(pairs(&mut swarm)[1..], [c, start]);
    assert_eq!([0, 1].map(|env| swarm.status(env).unwrap().frames), [20; 2]);

    let mut loaded = talkative(2, Backend::Cpu, 6).slots(2).build().unwrap();
    loaded
        .load_checkpoint(&Checkpoint::from_bytes(&swarm.checkpoint().unwrap().to_bytes()).unwrap())
        .unwrap();
    swarm.start_recording(3).unwrap();
    [&mut loaded, &mut swarm].into_iter().for_each(|swarm| play_randomly(swarm, 6..9));
    assert_same(&mut loaded, &mut swarm);
    let recording = Recording::from_bytes(&swarm.stop_recording(2).unwrap().to_bytes()).unwrap();
    let mut replayed = recording.replay(talkative(2, Backend::Precise, 6)).unwrap();
    assert_eq!(replayed.save_state(0).unwrap(), swarm.save_state(2).unwrap());
}

pub fn what_would_part_a_pair_is_refused(backend: Backend) {
    let mut swarm = talk(backend).build().unwrap();
    let mut unlinked = builder(swarm.cartridge().clone(), Backend::Cpu, 2).build().unwrap();
    let wait = Wait::new(1.into());
    let options = swarmboy::StepOptions::default().wait(&wait);
    for (error, expected) in [
        (explain(talk(backend).envs(3).build()), "linked envs come in pairs, so there cannot be 3"),
        (explain(talk(backend).slots(1).build()), "linked slots come in pairs"),
        (
            explain(talk(backend).add_game(Swarm::builder(super::demo())).build()),
            "one game on each side",
        ),
        (
            explain(swarm.step_with_options(&[Buttons::A; 2], Step::frames(1), options)),
            "cannot wait",
        ),
        (explain(swarm.load_checkpoint(&unlinked.checkpoint().unwrap())), "checkpoint"),
        (
            explain(
                talkative(0, backend, 2)
                    .build()
                    .unwrap()
                    .load_state(0, &swarm.save_state(0).unwrap()),
            ),
            "another ROM",
        ),
    ] {
        assert!(error.contains(expected), "{error}");
    }
}
