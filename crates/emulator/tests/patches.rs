//! IPS and BPS patches, and cheat codes.

mod common;

use common::{builder, explain, scene};
use proptest::prelude::*;
use swarmboy::{Backend, Cartridge};

fn crc(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

fn number(value: usize) -> Vec<u8> {
    match value >> 7 {
        0 => vec![value as u8 | 0x80],
        rest => [vec![value as u8 & 0x7F], number(rest - 1)].concat(),
    }
}

fn with_copier_header() -> Cartridge {
    Cartridge::from_bytes([&[0; 512], scene().rom()].concat()).unwrap()
}

/// Returns a BPS patch with these actions.
fn bps(source: &[u8], target: &[u8], actions: &[u8]) -> Vec<u8> {
    let sizes = [number(source.len()), number(target.len()), number(2)].concat();
    let body = [b"BPS1", &sizes[..], b"hi", actions, &crc(source), &crc(target)].concat();
    [&body[..], &crc(&body)].concat()
}

fn changed(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut rom = scene().rom().to_vec();
    rom[offset..][..bytes.len()].copy_from_slice(bytes);
    rom
}

/// Returns a patch that uses each kind of action, and its result.
fn every_action() -> (Vec<u8>, Vec<u8>) {
    let target = changed(0x1000, &[7, 8, 7, 8, 7, 0xC3, 0x50, 0x01]);
    let action = |kind: usize, len: usize| number((len - 1) << 2 | kind);
    let rest = action(0, target.len() - 0x1008);
    let actions = [
        action(0, 0x1000),
        action(1, 2),
        vec![7, 8],
        action(3, 3),
        number(0x1000 << 1),
        action(2, 3),
        number(0x100 << 1),
        rest,
    ];
    (bps(scene().rom(), &target, &actions.concat()), target)
}

const IPS: &[u8] = b"PATCH\0\x10\0\0\x02\x07\x08\0\x10\x02\0\0\0\x03\x09EOF";

#[test]
fn patches_and_codes_give_the_patched_rom() {
    let (patch, target) = every_action();
    assert!(scene().with_patch(patch).unwrap().rom() == target);
    assert!(scene().with_patch(IPS).unwrap().rom() == changed(0x1000, &[7, 8, 9, 9, 9]));
    // The scene has 21 at 4000 in bank 2 alone.
    assert!(scene().with_cheat("3E0-00B-6EE").unwrap().rom() == changed(0x8000, &[0x3E]));
    assert!(scene().with_cheat(" 3e1 50f\n").unwrap().rom() == changed(0x150, &[0x3E]));
}

#[test]
fn a_bps_patch_may_be_of_the_rom_or_of_its_whole_file() {
    let (patch, target) = every_action();
    assert!(with_copier_header().with_patch(patch).unwrap().rom() == target);
    for file in [[&[0; 512], scene().rom()].concat(), [scene().rom(), &[0xFF; 700]].concat()] {
        let patch =
            bps(&file, &target, &[number((target.len() - 1) << 2 | 1), target.clone()].concat());
        assert!(Cartridge::from_bytes(file).unwrap().with_patch(patch).unwrap().rom() == target);
    }
}

#[test]
fn a_state_names_the_patched_rom() {
    let [mut plain, mut patched] = [scene(), scene().with_patch(IPS).unwrap()]
        .map(|rom| builder(rom, Backend::Cpu, 1).build().unwrap());
    assert!(explain(plain.load_state(0, &patched.save_state(0).unwrap())).contains("another ROM"));
}

#[test]
fn bad_patches_and_codes_are_refused() {
    let (patch, _) = every_action();
    for (result, expected) in [
        (scene().with_patch(&IPS[..IPS.len() - 3]), "damaged or truncated"),
        (scene().with_patch(&patch[..patch.len() - 1]), "damaged or truncated"),
        (scene().with_patch(b"PATCH\xFF\xFF\xFF\0\x01\0EOF"), "over 8 MiB"),
        (scene().with_patch(b"UPS1"), "is a UPS patch"),
        (scene().with_patch(vec![0; 17 << 20]), "over 16 MiB"),
        (common::demo().with_patch(&patch), "another"),
        (scene().with_cheat("3E0-00B-000"), "no bank has the byte"),
        (scene().with_cheat("3E0-00"), "is not 6 or 9 hexadecimal digits"),
        (common::demo().with_cheat("0163A0A0"), "this one has none"),
        (with_copier_header().with_patch(IPS), "the copier's 512 bytes"),
        (scene().with_cheat("01630040"), "has an address outside"),
    ] {
        let error = explain(result);
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #[test]
    fn any_patch_applies_or_is_refused(bytes in prop::collection::vec(prop_oneof![0..4_u8, 0x80..0x90_u8, any::<u8>()], 0..24)) {
        for patch in [[b"PATCH", &bytes[..], b"EOF"].concat(), bps(scene().rom(), scene().rom(), &bytes)] {
            assert!(scene().with_patch(patch).err().is_none_or(|error| error.is_bad_input()));
        }
    }

    #[test]
    fn any_code_applies_or_is_refused(code in "[0-9A-Fa-f -]{5,12}|\\PC{0,12}") {
        assert!(scene().with_cheat(&code).err().is_none_or(|error| error.is_bad_input()));
    }
}
