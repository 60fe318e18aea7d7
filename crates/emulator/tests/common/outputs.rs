//! What a swarm allocates only when asked, and steps that are interrupted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use swarmboy::{Backend, Buttons, Error, Observation, State, Step, Swarm};

use super::{assert_same, builder, demo, forged, play_randomly, random_buttons, scene};

/// Returns states of the scene that each have another picture.
fn scenes(count: u64) -> Vec<State> {
    let mut single = builder(scene(), Backend::Cpu, 1).build().unwrap();
    let next = |step| {
        play_randomly(&mut single, step..step + 1);
        single.save_state(0).unwrap()
    };
    (0..count).map(next).collect()
}

pub fn without_observations_an_env_takes_at_most_19_kb(backend: Backend) {
    let mut swarm = builder(scene(), backend, 3).observation(Observation::None).build().unwrap();
    play_randomly(&mut swarm, 0..2);
    let bytes = swarm.bytes_per_env() - scene().ram_bytes();
    assert!((2 * 8192..=19_000).contains(&bytes), "{bytes}");
    swarm.step_with(&random_buttons(3, 2), Step::frames(1)).unwrap();
    assert!(swarm.bytes_per_env() - scene().ram_bytes() > bytes + 160 * 144 / 4);
}

pub fn pictures_follow_their_states_before_and_after_the_first_drawing(backend: Backend) {
    let states = scenes(4);
    let [mut drawing, mut blind] =
        [(Backend::Precise, Observation::Full), (backend, Observation::None)].map(
            |(backend, observation)| {
                let settings = builder(scene(), backend, 6).observation(observation).slots(2);
                settings.start_states(states[..2].to_vec()).build().unwrap()
            },
        );
    type Change = fn(&mut Swarm, &[State]) -> swarmboy::Result<()>;
    let changes: [Change; 8] = [
        |swarm, states| swarm.load_state(1, &states[2]),
        |swarm, states| swarm.set_slot(1, &states[3]),
        |swarm, _| swarm.step_with(&[Buttons::A; 6], Step::frames(3).draw(false)),
        |swarm, _| swarm.restore(&[-1, -1, 1, 0, -1, -1]),
        |swarm, _| swarm.copy_envs(&[1, 0, -1, -1, 2, -1]),
        |swarm, _| swarm.save_slots(&[0, -1]),
        |swarm, _| swarm.reset_where(&[false, false, false, true, false, true]),
        |swarm, _| swarm.step_each(&[Buttons::B; 6], Step::frames(3), &[0, 3, 0, 0, 1, 0]),
    ];
    for (index, change) in changes.iter().cycle().take(2 * changes.len()).enumerate() {
        let [expected, found] = [&mut drawing, &mut blind].map(|swarm| {
            change(swarm, &states).unwrap();
            (
                swarm.all_sections_sha256().unwrap(),
                [0, 1].map(|slot| swarm.slot(slot).unwrap()),
                swarm.screen(0).unwrap(),
            )
        });
        assert_eq!(expected, found, "after change {index}");
    }
}

pub fn any_number_of_different_pictures_can_be_loaded(backend: Backend) {
    let mut swarm = builder(scene(), backend, 2).observation(Observation::None).build().unwrap();
    let first = scenes(1).remove(0);
    swarm.load_state(0, &first).unwrap();
    for number in 0..4200_u16 {
        // The picture's section is the last.
        let paint = |bytes: &mut Vec<u8>| {
            bytes.rchunks_mut(100).next().unwrap()[..2].copy_from_slice(&number.to_le_bytes())
        };
        let state = State::from_bytes(forged(first.as_bytes(), paint)).unwrap();
        swarm.load_state(1, &state).unwrap();
        assert!(swarm.save_state(1).unwrap() == state, "{number}");
    }
    assert_eq!(swarm.save_state(0).unwrap(), first);
}

pub fn an_interrupted_step_leaves_each_env_at_the_end_of_a_frame(backend: Backend) {
    for threads in [1, 2] {
        // The hook says yes only to its second call, which is the first within the step.
        let calls = Arc::new(AtomicU32::new(0));
        let settings = builder(demo(), backend, 3).threads(threads);
        let settings = settings.interrupt_when(move || calls.fetch_add(1, Ordering::Relaxed) == 1);
        let (mut swarm, buttons) = (settings.build().unwrap(), random_buttons(3, 0));
        swarm.start_recording(0).unwrap();
        let endless = Step::frames(u32::MAX).hold(100).draw(false);
        assert!(matches!(swarm.step_with(&buttons, endless), Err(Error::Interrupted)));

        let frames =
            Vec::from_iter(swarm.statuses().unwrap().iter().map(|status| status.frames as i32));
        assert!(frames.iter().any(|&frames| frames > 0));
        let mut unbroken = builder(demo(), Backend::Cpu, 3).build().unwrap();
        unbroken.step_each(&buttons, endless, &frames).unwrap();
        assert_same(&mut unbroken, &mut swarm);

        swarm.set_deadline(Some(Instant::now()));
        assert!(matches!(swarm.step(&buttons), Err(Error::Interrupted)));
        swarm.set_deadline(None);
        [&mut unbroken, &mut swarm].into_iter().for_each(|each| play_randomly(each, 1..3));
        assert_same(&mut unbroken, &mut swarm);
        let recording = swarm.stop_recording(0).unwrap();
        assert_eq!(recording.frames(), frames[0] as u64 + 48);
        recording.replay(builder(demo(), Backend::Cpu, 1)).unwrap();
    }
}
