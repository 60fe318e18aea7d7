//! Playing a script once, before a swarm starts.

mod common;

use common::{builder, play_randomly, scene};
use swarmboy::{Backend, Battery, Script};

#[test]
fn each_start_state_plays_the_script_and_keeps_what_it_wrote_to_the_battery() {
    let script: Script = "3:a:20 30:up+b:40".parse().unwrap();
    let battery = Battery::from_bytes(vec![0x55; scene().ram_bytes()]);
    let mut single = builder(scene(), Backend::Cpu, 1).build().unwrap();
    let (mut starts, mut expected) = (Vec::new(), Vec::new());
    for step in 0..2 {
        play_randomly(&mut single, step..step + 1);
        starts.push(single.save_state(0).unwrap());
        single.load_battery(0, &battery).unwrap();
        single.play(&script, 50).unwrap();
        assert_ne!(single.battery(0).unwrap(), battery);
        expected.push(single.save_state(0).unwrap());
    }

    let (settings, mut seen) = (builder(scene(), Backend::Cpu, 16), Vec::new());
    let opened =
        settings.start_states(starts).battery(battery).play_opening(&script, 50, |_, frames| {
            seen.push(frames);
            Ok(())
        });
    let mut swarm = opened.unwrap().build().unwrap();
    let reached = Vec::from_iter((0..16).map(|env| swarm.save_state(env).unwrap()));
    assert!(reached.iter().all(|state| expected.contains(state)));
    assert!(expected.iter().all(|state| reached.contains(state)));
    assert_eq!(seen, [24, 48, 50, 24, 48, 50]);
}
