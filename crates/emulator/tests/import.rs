//! Files of other programs: PyBoy's states, and battery saves.

mod common;

use std::io::Read;

use common::{builder, colour_scene, explain, rom, scene};
use proptest::prelude::*;
use swarmboy::{
    Address, Addresses, Backend, Battery, Buttons, Cartridge, Model, Sha256, State, Step, Swarm,
};

/// Returns the path of a file of PyBoy's samples for a model. Those of a DMG are of
/// samples/scene.asm, and those of a CGB are of samples/colour-scene.asm.
fn sample(model: Model, name: &str) -> String {
    let folder = if model == Model::Dmg { "pyboy" } else { "pyboy-cgb" };
    format!("{}/tests/samples/{folder}/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Returns what a release of PyBoy saved in the middle of a model's scene.
fn pyboy_state(model: Model, release: &str) -> Vec<u8> {
    let file = std::fs::File::open(sample(model, &format!("{release}.gz"))).unwrap();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    bytes
}

/// Returns each release, with the hashes of its picture when it saved, a frame later and 60 frames
/// later. The first is "none" if its states hold no picture.
fn releases(model: Model) -> Vec<[String; 4]> {
    let text = std::fs::read_to_string(sample(model, "pictures.tsv")).unwrap();
    let cells = |row: &str| Vec::from_iter(row.split('\t').map(String::from)).try_into().unwrap();
    text.lines().skip(1).map(cells).collect()
}

fn swarm_of(header: &str, program: &str) -> Swarm {
    builder(Cartridge::from_bytes(rom(header, program)).unwrap(), Backend::Cpu, 1).build().unwrap()
}

/// Loads each release's state, and compares the pictures that follow with PyBoy's. Returns the
/// swarms by the states' versions.
fn go_on_as_pyboy_did(model: Model, cartridge: Cartridge) -> Vec<(u8, Swarm)> {
    let go_on = |[release, pictures @ ..]: [String; 4]| {
        let state = State::from_bytes(pyboy_state(model, &release)).unwrap();
        assert_eq!(state.model(), model);
        let [mut swarm, mut precise] = [Backend::Cpu, Backend::Precise].map(|backend| {
            builder(cartridge.clone(), backend, 1).start_state(state.clone()).build().unwrap()
        });
        // It survives being saved as one of ours.
        precise.load_state(0, &swarm.save_state(0).unwrap()).unwrap();
        for (frames, expected) in [0, 1, 59].into_iter().zip(pictures) {
            for swarm in [&mut swarm, &mut precise] {
                swarm.step_each(&[Buttons::NONE], Step::frames(59), &[frames]).unwrap();
            }
            common::assert_same(&mut precise, &mut swarm);
            let screen = swarm.screen(0).unwrap();
            let found =
                Sha256::of(&if screen.has_color() { screen.rgb() } else { screen.pixels().into() });
            if expected != "none" {
                assert_eq!(
                    format!("{found:.16}"),
                    expected,
                    "{release}, after {frames} more frames"
                );
            }
        }
        (state.as_bytes()[0], swarm)
    };
    releases(model).into_iter().map(go_on).collect()
}

#[test]
fn each_version_of_pyboys_state_goes_on_as_pyboy_did() {
    let mut swarms = go_on_as_pyboy_did(Model::Dmg, scene());
    assert!(
        swarms
            .iter()
            .map(|(version, _)| *version)
            .eq([4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 15, 17, 29])
    );
    for (version, swarm) in &mut swarms {
        // From version 14 it has the sound, of which channel 2 is playing.
        let playing = swarm.read_memory(0, 0xFF26..=0xFF26).unwrap()[0] & 0x82;
        assert_eq!(playing, if *version >= 14 { 0x82 } else { 0x80 }, "{version}");
    }
}

/// PyBoy had no colour up to version 7.
#[test]
fn each_version_of_pyboys_colour_state_goes_on_as_pyboy_did() {
    let mut swarms = go_on_as_pyboy_did(Model::Cgb, colour_scene());
    assert!(swarms.iter().map(|(version, _)| *version).eq([8, 9, 10, 11, 12, 14, 15, 15, 29]));
    for (version, swarm) in &mut swarms {
        let speed_and_banks = Addresses::new().byte(0xFF4D).byte(0xFF4F).byte(0xFF70);
        assert_eq!(swarm.gather(&speed_and_banks).unwrap(), [0xFE, 0xFF, 0xFB], "{version}");
    }
}

#[test]
fn a_truncated_or_unknown_pyboy_state_changes_nothing() {
    let mut swarm = builder(scene(), Backend::Cpu, 1).build().unwrap();
    let before = swarm.save_state(0).unwrap();
    let mut refusal = |bytes: &[u8]| {
        let error = explain(State::from_bytes(bytes).and_then(|state| swarm.load_state(0, &state)));
        assert_eq!(swarm.save_state(0).unwrap(), before);
        error
    };
    for [release, ..] in releases(Model::Dmg) {
        let file = pyboy_state(Model::Dmg, &release);
        for len in [2, 9000, file.len() * 2 / 3]
            .into_iter()
            .chain([1, 2, 3, 36, 8192, 3 * 8192].map(|cut| file.len() - cut))
        {
            let error = refusal(&file[..len]);
            assert!(
                error.contains("truncated") || error.contains("cut short"),
                "{release} at {len}: {error}"
            );
        }
    }
    let changed = |release, offset: usize, byte| {
        let mut file = pyboy_state(Model::Dmg, release);
        file[offset] = byte;
        file
    };
    for (file, expected) in [
        (
            pyboy_state(Model::Cgb, "2.8.1"),
            "from a Game Boy Color (cgb), and the model here is a Game Boy (dmg)",
        ),
        (pyboy_state(Model::Cgb, "2.4.0")[..150_001].into(), "truncated"),
        (changed("2.8.1", 0, 30), "a PyBoy state of version 30"),
        (changed("2.8.1", 1, 1), "while PyBoy's boot ROM was running"),
    ] {
        assert!(refusal(&file).contains(expected), "{}", refusal(&file));
    }
    let state = State::from_bytes(pyboy_state(Model::Dmg, "2.8.1")).unwrap();
    assert!(
        explain(swarm_of("cartridge 3\nramsize 2", "halt").load_state(0, &state))
            .contains("it has 32 KiB of cartridge RAM")
    );
    assert!(
        explain(swarm_of("cartridge $13\nramsize 3", "halt").load_state(0, &state))
            .contains("another kind of mapper")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// The offsets are those of the processor, the LCD, the sound and the timer.
    #[test]
    fn a_tampered_pyboy_state_is_refused_or_runs(offset in prop_oneof![0..48_usize, 8380..9230_usize, 10_780..11_200_usize, 133_270..133_320_usize], byte: u8) {
        let mut file = pyboy_state(Model::Dmg, "2.8.1");
        file[offset] = byte;
        match State::from_bytes(file).and_then(|state| builder(scene(), Backend::Cpu, 1).start_state(state).build()) {
            Ok(mut swarm) => swarm.step_with(&[Buttons::NONE], Step::frames(2)).unwrap(),
            Err(error) => assert!(error.is_bad_input()),
        }
    }

    /// The offsets are those of the speed, the DMA to VRAM, the LCD and the palettes.
    #[test]
    fn a_tampered_colour_state_is_refused_or_runs(offset in prop_oneof![0..64_usize, 8390..9240_usize, 17_300..17_500_usize], byte: u8) {
        let mut file = pyboy_state(Model::Cgb, "2.8.1");
        file[offset] = byte;
        match State::from_bytes(file).and_then(|state| builder(colour_scene(), Backend::Cpu, 1).start_state(state).build()) {
            Ok(mut swarm) => swarm.step_with(&[Buttons::NONE], Step::frames(2)).unwrap(),
            Err(error) => assert!(error.is_bad_input()),
        }
    }
}

#[test]
fn battery_saves_load_in_each_form_and_come_back() {
    let first_two = Addresses::new().range(Address::banked(0, 0xA000), 2);
    let padded = |len: usize| [vec![0x21, 0x43], vec![0; len - 2]].concat();
    for (header, file, in_ram, saved_bytes) in [
        ("cartridge 3\nramsize 3", padded(32 << 10), [0x21, 0x43], 32 << 10),
        ("cartridge 3\nramsize 1", padded(8 << 10), [0x21, 0x43], 2 << 10),
        ("cartridge 6", padded(512), [0xF1, 0xF3], 512),
        ("cartridge 6", padded(256), [0xF1, 0xF2], 512),
        ("cartridge $10\nramsize 2", padded(8 << 10), [0x21, 0x43], (8 << 10) + 48),
        ("cartridge $13\nramsize 2", padded((8 << 10) + 44), [0x21, 0x43], 8 << 10),
    ] {
        let mut swarm = swarm_of(header, "halt");
        swarm.load_battery(0, &Battery::from_bytes(file)).unwrap();
        assert_eq!(swarm.gather(&first_two).unwrap(), in_ram, "{header}");
        let saved = swarm.battery(0).unwrap();
        assert_eq!(
            (saved.as_bytes().len(), &saved.as_bytes()[..2]),
            (saved_bytes, &in_ram[..]),
            "{header}"
        );
        let error = explain(swarm.load_battery(0, &Battery::from_bytes([9; 1000])));
        assert!(
            error.starts_with("the battery save has 1000 bytes")
                && swarm.battery(0).unwrap() == saved,
            "{error}"
        );
    }
}

#[test]
fn the_cartridge_clock_follows_the_machine_and_never_the_wall() {
    let mut file = vec![0; (8 << 10) + 48];
    (file[8 << 10], file[(8 << 10) + 4]) = (58, 7);
    let cartridge = Cartridge::from_bytes(rom("cartridge $10\nramsize 2", "halt")).unwrap();
    // The file's time of saving is 1970.
    let mut swarm =
        builder(cartridge, Backend::Cpu, 1).battery(Battery::from_bytes(file)).build().unwrap();
    swarm.step_with(&[Buttons::NONE], Step::frames(200)).unwrap();
    let (saved, folder) = (swarm.battery(0).unwrap(), tempfile::tempdir().unwrap());
    assert_eq!(saved.as_bytes()[8 << 10..][..12], [1, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0]);
    // Other emulators add the time since this stamp, and take one from the future for an overflow.
    let stamp = u64::from_le_bytes(*saved.as_bytes().last_chunk().unwrap());
    assert!((1_700_000_000..=std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()).contains(&stamp));
    for (name, bytes) in [("game.sav", (8 << 10) + 48), ("game.gb.ram", 8 << 10)] {
        saved.save(folder.path().join(name)).unwrap();
        assert_eq!(
            Battery::open(folder.path().join(name)).unwrap().as_bytes(),
            &saved.as_bytes()[..bytes]
        );
    }
}

#[test]
fn pyboys_clock_is_read_from_beside_its_ram() {
    let folder = tempfile::tempdir().unwrap();
    let [ram, rtc] = ["game.gb.ram", "game.gb.rtc"].map(|name| folder.path().join(name));
    std::fs::write(&ram, [7; 8 << 10]).unwrap();
    // Before 2.8 the file has the time at which the clock read zero. Since then it has the registers too.
    let old = [&1e9_f64.to_le_bytes()[..], &[0, 0]].concat();
    for file in [old.clone(), [&old[..], &[4, 3, 2, 1], &[0; 19]].concat()] {
        std::fs::write(&rtc, file).unwrap();
        let saved_at = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_093_784);
        std::fs::File::options().write(true).open(&rtc).unwrap().set_modified(saved_at).unwrap();
        let mut swarm = swarm_of("cartridge $10\nramsize 2", "halt");
        swarm.load_battery(0, &Battery::open(&ram).unwrap()).unwrap();
        let saved = swarm.battery(0).unwrap();
        assert_eq!([0, 1, 5, 9, 13].map(|at| saved.as_bytes()[0x1FFF + at]), [7, 4, 3, 2, 1]);
    }
    std::fs::write(&rtc, "what").unwrap();
    assert!(explain(Battery::open(&ram)).contains("is not PyBoy's"));
}
