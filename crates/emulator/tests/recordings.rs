//! Recordings: every released version replays, and one that no longer does says so.

mod common;

use common::{builder, explain, forged, scene};
use swarmboy::{Backend, EMULATION_REVISION, Error, Recording};

/// Five random steps of samples/scene.asm, after two that were not recorded.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.recording");

/// If a fix of accuracy makes this fail, `EMULATION_REVISION` must go up.
#[test]
fn version_1_opens_whole_and_replays() {
    let recording = Recording::from_bytes(VERSION_1).unwrap();
    assert!(recording.to_bytes() == VERSION_1 && recording.frames() == 120);
    let replay = recording.replay(builder(scene(), Backend::Cpu, 1));
    assert!(replay.is_ok() || recording.revision() < EMULATION_REVISION, "{replay:?}");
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
        (forged(VERSION_1, |bytes| bytes[8] = 2), "has format version 2"),
        (forged(VERSION_1, |bytes| bytes.push(0)), "is not valid"),
        (forged(VERSION_1, |bytes| bytes.extend([0; 9])), "is not valid"),
        (forged(VERSION_1, |bytes| bytes[51] = 1), "is not valid"),
        (forged(VERSION_1, |bytes| bytes.truncate(20)), "is not valid"),
    ] {
        assert!(explain(Recording::from_bytes(&file)).contains(expected), "{expected}");
    }
}
