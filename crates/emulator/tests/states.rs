//! State files: every released version opens, and damage is refused.

mod common;

use common::{builder, explain, forged, play_randomly};
use swarmboy::{Backend, Cartridge, State, Swarm};

/// Each was written after three random steps of samples/busy.asm.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.state");
const VERSION_2: &[u8] = include_bytes!("samples/version-2.state");
const VERSION_3: &[u8] = include_bytes!("samples/version-3.state");
/// What every release gives as the `state_sha256` of those.
const HASH_VERSION_1: &str = "2aac1e30aaaae75181cc3583599a31407e9feb8aaa1626eee04bca652de5fe44";

fn swarm() -> Swarm {
    let rom = swarmboy_roms::assemble(include_str!("samples/busy.asm")).unwrap();
    builder(Cartridge::from_bytes(rom.into_bytes()).unwrap(), Backend::Cpu, 1).build().unwrap()
}

/// Returns a sample without its header and its checksum.
fn body(file: &[u8]) -> &[u8] {
    &file[48..file.len() - 32]
}

/// Returns where a section of [`VERSION_3`] starts, with its tag, version and length, and where it ends.
fn span(tag: &[u8; 4]) -> std::ops::Range<usize> {
    let state = State::from_bytes(VERSION_3).unwrap();
    let (_, bytes) = state.sections().find(|(found, _)| found == tag).unwrap();
    let start = bytes.as_ptr().addr() - state.as_bytes().as_ptr().addr();
    start - 12..start + bytes.len()
}

fn loaded(file: impl Into<Vec<u8>>) -> Swarm {
    let mut swarm = swarm();
    swarm.load_state(0, &State::from_bytes(file).unwrap()).unwrap();
    swarm
}

#[test]
fn each_version_opens_whole() {
    let sections = State::from_bytes(VERSION_3).unwrap();
    let fields = Vec::from_iter(sections.sections().flat_map(|(_, bytes)| bytes).copied());
    assert!(body(VERSION_2) == fields && fields.starts_with(body(VERSION_1)));
    for sample in [VERSION_1, VERSION_2, VERSION_3] {
        let (mut loaded, mut played) = (loaded(sample), swarm());
        // A later release only adds sections, and fields at the end of one.
        let saved = loaded.save_state(0).unwrap();
        for (tag, bytes) in sections.sections() {
            // Version 1 has a picture's pixels, but not its scrolling.
            let bytes = if sample == VERSION_1 && &tag == b"PICT" {
                &bytes[..160 * 144 / 4]
            } else {
                bytes
            };
            assert!(saved.sections().any(|(found, now)| found == tag && now.starts_with(bytes)));
        }
        assert_eq!(loaded.state_sha256().unwrap().to_string(), HASH_VERSION_1);
        // The samples are of revision 1, which had no boot logo, another phase of the sound unit, and
        // no partial copy by a DMA that is restarted. Nothing else of this run has changed.
        played.write_memory(0, 0x8000, &[0; 0x2000]).unwrap();
        play_randomly(&mut played, 0..3);
        let replayed = played.save_state(0).unwrap();
        for (then, now) in saved.sections().zip(replayed.sections()) {
            let is_corrected = [b"VRAM", b"SND ", b"DMA ", b"PICT"].contains(&&now.0);
            assert!(then == now || is_corrected, "{}", now.0.escape_ascii());
        }
        assert_eq!(played.screen(0).unwrap(), loaded.screen(0).unwrap());
    }
}

/// The sample has version 2 of the sections that have one. It was written after four random steps of
/// samples/organ.asm, in the middle of some notes.
#[test]
fn a_state_with_waveforms_opens_whole_and_sounds_on() {
    let [mut loaded, mut played] =
        [(); 2].map(|()| builder(common::sound::organ(""), Backend::Cpu, 1).build().unwrap());
    play_randomly(&mut played, 0..4);
    let sample = State::open("tests/samples/sound.state").unwrap();
    loaded.load_state(0, &sample).unwrap();
    let saved = loaded.save_state(0).unwrap();
    for (tag, bytes) in sample.sections() {
        assert!(saved.sections().any(|(found, now)| found == tag && now.starts_with(bytes)));
    }
    let [loaded, played] = [loaded, played].map(|mut swarm| {
        swarm.listen([0], 24).unwrap();
        swarm.step(&[swarmboy::Buttons::NONE]).unwrap();
        swarm.take_sound().unwrap().remove(0)
    });
    assert!(loaded == played && played.filtered().iter().any(|&sample| sample != [0, 0]));
}

#[test]
fn states_are_equal_if_their_fields_are() {
    let [second, third] = [VERSION_2, VERSION_3].map(|file| State::from_bytes(file).unwrap());
    assert_eq!(second, third);
    assert_ne!(second, swarm().save_state(0).unwrap());
}

#[test]
fn a_missing_section_is_as_the_boot_rom_leaves_it() {
    let fresh = swarm().save_state(0).unwrap();
    assert_eq!(loaded(forged(VERSION_3, |bytes| bytes.truncate(48))).save_state(0).unwrap(), fresh);
    for (tag, _) in State::from_bytes(VERSION_3).unwrap().sections() {
        let mut swarm = loaded(forged(VERSION_3, |bytes| drop(bytes.drain(span(&tag)))));
        let section =
            |state: &State| state.sections().find(|(found, _)| *found == tag).unwrap().1.to_vec();
        assert!(
            section(&swarm.save_state(0).unwrap()) == section(&fresh),
            "{}",
            tag.escape_ascii()
        );
        play_randomly(&mut swarm, 0..1);
    }
}

#[test]
fn the_order_of_the_sections_does_not_matter() {
    let time_last = forged(VERSION_3, |bytes| bytes[48..].rotate_left(span(b"TIME").len()));
    common::assert_same(&mut loaded(VERSION_3), &mut loaded(time_last));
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
        (forged(VERSION_3, |bytes| bytes.push(0)), "wrong length"),
        (forged(VERSION_3, |bytes| bytes[span(b"CPU ").start + 11] = 0xFF), "wrong length"),
        (
            forged(VERSION_3, |bytes| bytes[48..52].copy_from_slice(b"NEW!")),
            "a section \"NEW!\", which this release does not know; upgrade",
        ),
        (forged(VERSION_3, |bytes| bytes[52] = 99), "has version 99 of a section \"TIME\""),
        (
            forged(VERSION_3, |bytes| bytes.extend_from_within(span(b"SND "))),
            "the section \"SND \" twice",
        ),
    ] {
        let error = explain(State::from_bytes(file).and_then(|state| swarm.load_state(0, &state)));
        assert!(error.contains(expected), "{error}");
        assert_eq!(swarm.save_state(0).unwrap(), before);
    }
}
