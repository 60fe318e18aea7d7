//! Recordings: every released version replays, and one that no longer does says so.

mod common;

use common::{builder, explain, forged, scene};
use swarmboy::{Backend, Buttons, EMULATION_REVISION, Error, Recording, State, Step};

/// Each is of five random steps of samples/scene.asm, after two that were not recorded.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.recording");
const VERSION_2: &[u8] = include_bytes!("samples/version-2.recording");

/// The samples that no longer end in their hash, each with the correction of the emulation that
/// changed it. Such a correction also raises `EMULATION_REVISION`.
const CORRECTED: &[(&str, &str)] = &[];

#[test]
fn each_version_opens_whole_and_replays_unless_a_correction_is_listed() {
    for (name, sample) in [("version-1", VERSION_1), ("version-2", VERSION_2)] {
        let recording = Recording::from_bytes(sample).unwrap();
        assert!(recording.to_bytes() == sample && recording.frames() == 120);
        let replay = recording.replay(builder(scene(), Backend::Cpu, 1));
        match CORRECTED.iter().find(|(corrected, _)| *corrected == name) {
            None => assert!(replay.is_ok(), "{name}: {replay:?}"),
            Some((_, correction)) => assert!(
                matches!(replay, Err(Error::ReplayDiffers { .. }))
                    && recording.revision() < EMULATION_REVISION,
                "{name} is listed as changed by {correction:?}: {replay:?}"
            ),
        }
    }
}

#[test]
fn a_new_recording_checks_every_section_but_the_picture() {
    let mut swarm = builder(scene(), Backend::Cpu, 1).build().unwrap();
    let (start, steps) = (swarm.save_state(0).unwrap(), vec![(Buttons::A, Step::frames(3))]);
    swarm.step_with(&[Buttons::A], Step::frames(3)).unwrap();
    let end = swarm.save_state(0).unwrap();
    for (tag, bytes) in end.sections() {
        let offset = bytes.as_ptr().addr() - end.as_bytes().as_ptr().addr();
        let other = State::from_bytes(forged(end.as_bytes(), |file| file[offset] ^= 1)).unwrap();
        let file = Recording::between(start.clone(), steps.clone(), &other).unwrap().to_bytes();
        let replay =
            Recording::from_bytes(&file).unwrap().replay(builder(scene(), Backend::Cpu, 1));
        assert_eq!(replay.is_ok(), &tag == b"PICT", "{}", tag.escape_ascii());
    }
    assert!(end.sections().count() >= 18);
}

#[test]
fn a_replay_that_ends_elsewhere_names_the_revisions_and_still_gives_its_gif() {
    let file = forged(VERSION_1, |bytes| (bytes[12], bytes[16]) = (0, !bytes[16]));
    let (recording, folder) = (Recording::from_bytes(&file).unwrap(), tempfile::tempdir().unwrap());
    let error = recording
        .replay_to_gif(builder(scene(), Backend::Cpu, 1), 7, folder.path().join("a.gif"))
        .unwrap_err();
    assert!(
        matches!(error, Error::ReplayDiffers { recorded_revision: 0, .. }) && !error.is_bad_input()
    );
    assert!(error.help().unwrap().starts_with("a fix of accuracy has changed this run"));
    assert!(folder.path().join("a.gif").exists());
}

#[test]
fn damage_is_refused() {
    for (file, expected) in [
        (vec![], "is not a Swarmboy recording"),
        (VERSION_1[..VERSION_1.len() - 1].into(), "is damaged or truncated"),
        (forged(VERSION_1, |bytes| bytes[8] = 9), "has format version 9"),
        (forged(VERSION_2, |bytes| bytes[16] = 0), "is not valid"),
        (forged(VERSION_2, |bytes| bytes[19] = 0xFF), "is not valid"),
        (forged(VERSION_1, |bytes| bytes.push(0)), "is not valid"),
        (forged(VERSION_1, |bytes| bytes.extend([0; 9])), "is not valid"),
        (forged(VERSION_1, |bytes| bytes[51] = 1), "is not valid"),
        (forged(VERSION_1, |bytes| bytes.truncate(20)), "is not valid"),
    ] {
        assert!(explain(Recording::from_bytes(&file)).contains(expected), "{expected}");
    }
}

/// The sample is of three steps of two frames of samples/talk.asm, after one, with A down on the first side.
#[test]
fn a_recording_of_a_pair_opens_whole_and_replays() {
    let settings = common::link::talk(Backend::Cpu).frames_per_step(2);
    let mut swarm = settings.clone().build().unwrap();
    swarm.step(&[Buttons::A, Buttons::NONE]).unwrap();
    swarm.start_recording(0).unwrap();
    (0..3).for_each(|_| swarm.step(&[Buttons::A, Buttons::NONE]).unwrap());
    let sample = std::fs::read("tests/samples/version-3.recording").unwrap();
    let recording = Recording::from_bytes(&sample).unwrap();
    assert!(recording.to_bytes() == sample && recording.start().is_pair());
    common::assert_same(&mut swarm, &mut recording.replay(settings).unwrap());
}
