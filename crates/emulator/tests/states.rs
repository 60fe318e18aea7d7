//! State files: every released version opens, and damage is refused.

mod common;

use common::{builder, explain, forged, play_randomly};
use swarmboy::{Backend, Cartridge, State, Swarm};

/// Each was written after three random steps of samples/busy.asm.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.state");
const VERSION_2: &[u8] = include_bytes!("samples/version-2.state");

fn swarm() -> Swarm {
    let rom = swarmboy_roms::assemble(include_str!("samples/busy.asm")).unwrap();
    builder(Cartridge::from_bytes(rom.into_bytes()).unwrap(), Backend::Cpu, 1).build().unwrap()
}

#[test]
fn each_version_opens_whole() {
    for sample in [VERSION_1, VERSION_2] {
        let (mut loaded, mut played) = (swarm(), swarm());
        loaded.load_state(0, &State::from_bytes(sample).unwrap()).unwrap();
        // A later version only adds to the body.
        let body = &sample[12..sample.len() - 32];
        assert!(loaded.save_state(0).unwrap().as_bytes()[12..].starts_with(body));
        play_randomly(&mut played, 0..3);
        common::assert_same(&mut played, &mut loaded);
    }
}

#[test]
fn a_state_survives_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, state) = (folder.path().join("saved"), swarm().save_state(0).unwrap());
    std::fs::write(&path, "what was here before").unwrap();
    state.save(&path).unwrap();
    assert_eq!(State::open(&path).unwrap(), state);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(
        state
            .save(folder.path().join("absent/saved"))
            .unwrap_err()
            .to_string()
            .starts_with("cannot write")
    );
}

#[test]
fn damage_is_refused_and_changes_nothing() {
    let mut flipped = VERSION_1.to_vec();
    flipped[9000] ^= 1;
    let mut swarm = swarm();
    let before = swarm.save_state(0).unwrap();
    for (file, expected) in [
        (vec![], "is empty"),
        (b"not a state at all".into(), "is neither a Swarmboy state nor a PyBoy state"),
        (VERSION_1[..5].into(), "is damaged or truncated"),
        (VERSION_1[..VERSION_1.len() - 1].into(), "is damaged or truncated"),
        (flipped, "is damaged or truncated"),
        (
            forged(VERSION_1, |bytes| bytes[8] = 99),
            "has format version 99, and this release reads up to",
        ),
        (forged(VERSION_1, |bytes| bytes[12] = 9), "a model that this release does not emulate"),
        (forged(VERSION_1, |bytes| bytes[16] ^= 1), "was saved from another ROM"),
        (forged(VERSION_1, |bytes| bytes[48] |= 1), "its clock is out of range"),
        (forged(VERSION_1, |bytes| bytes.push(0)), "wrong length"),
        (forged(VERSION_1, |bytes| bytes.truncate(48)), "wrong length"),
    ] {
        let error = explain(State::from_bytes(file).and_then(|state| swarm.load_state(0, &state)));
        assert!(error.contains(expected), "{error}");
        assert_eq!(swarm.save_state(0).unwrap(), before);
    }
}
