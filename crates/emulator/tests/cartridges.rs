//! Ordinary files open, and the rest are refused with a cause and a remedy.

mod common;

use std::io::{Cursor, Write};

use common::{explain, rom};
use proptest::prelude::*;
use swarmboy::{Cartridge, RomWarning};

/// An MBC5 ROM of 128 KiB with something in every bank.
fn banked() -> Vec<u8> {
    let banks: String =
        (1..8).map(|bank| format!("bank {bank}\nds 64, {}\n", 0xF0 + bank)).collect();
    rom("title \"BANKED\"\ncartridge $1B\nramsize 2", &format!("halt\n{banks}"))
}

fn patched(mut rom: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    rom[offset..][..bytes.len()].copy_from_slice(bytes);
    rom
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_sound_rom_has_no_warning() {
    let cartridge = Cartridge::from_bytes(banked()).unwrap();
    assert_eq!(
        (cartridge.title(), cartridge.ram_bytes(), cartridge.warnings()),
        ("BANKED", 8192, &[][..])
    );
    assert_eq!(cartridge.sha256(), swarmboy::Sha256::of(&banked()));
}

#[test]
fn padding_and_zips_give_the_same_rom() {
    let rom = banked();
    for (what, file) in [
        ("zeros", [&rom[..], &[0; 1000]].concat()),
        ("ones", [&rom[..], &[0xFF; 1 << 20]].concat()),
        ("a copier's header", [&[0; 512], &rom[..]].concat()),
        ("zip with a copy", zip(&[("a.gb", &rom), ("old/a.gb", &rom)])),
        ("zip", zip(&[("Game.GB", &rom)])),
        (
            "zip with extras",
            zip(&[("readme.txt", b"hi"), ("a/game.gbc", &rom), ("__MACOSX/a/._game.gbc", b"x")]),
        ),
        ("zip without an extension", zip(&[("readme.txt", b"hi"), ("game", &rom)])),
    ] {
        assert!(Cartridge::from_bytes(file).unwrap().rom() == rom, "{what}");
    }
}

#[test]
fn a_wrong_header_is_a_warning() {
    let cartridge = Cartridge::from_bytes(patched(banked(), 0x14D, &[0x99])).unwrap();
    assert!(matches!(cartridge.warnings(), [RomWarning::HeaderChecksum { stored: 0x99, .. }]));
    for code in [0, 1, 3, 8] {
        let cartridge = Cartridge::from_bytes(patched(banked(), 0x148, &[code])).unwrap();
        assert_eq!(cartridge.rom().len(), 128 << 10);
        assert!(matches!(cartridge.warnings(), [_, RomWarning::RomSize { .. }]));
    }
    let padded = [
        patched(banked(), 0x148, &[4, 2, 0, 0, 0, banked()[0x14D].wrapping_sub(2)]),
        vec![0xFF; 512],
    ]
    .concat();
    assert_eq!(Cartridge::from_bytes(padded).unwrap().rom().len(), 128 << 10);
}

#[test]
fn a_rom_without_its_empty_last_bank_is_restored_with_a_warning() {
    let whole = rom("", "halt");
    let cartridge = Cartridge::from_bytes(&whole[..0x4000]).unwrap();
    assert!(cartridge.rom() == whole && cartridge.warnings().len() == 1);
}

#[test]
fn a_rom_that_ends_at_a_bank_runs_and_may_be_truncated() {
    let cartridge = Cartridge::from_bytes(&banked()[..96 << 10]).unwrap();
    assert!(matches!(
        cartridge.warnings(),
        [RomWarning::MayBeTruncated { missing_bytes: 0x8000, .. }, _]
    ));
}

#[test]
fn a_padded_multicart_is_still_one() {
    let rom = rom(
        "cartridge 1",
        "halt\nbank 16\norg $4104\ndb $CE, $ED, $66, $66\nbank 17\ndb 17\nbank 63\ndb 63",
    );
    let cartridge = Cartridge::from_bytes([rom, vec![0xFF; 512]].concat()).unwrap();
    let mut swarm = common::builder(cartridge, swarmboy::Backend::Cpu, 1).build().unwrap();
    swarm.write_memory(0, 0x4000, &[1]).unwrap();
    assert_eq!(swarm.read_memory(0, 0x4000..0x4001).unwrap(), [17]);
}

#[test]
fn other_files_are_refused() {
    let mut rng = fastrand::Rng::with_seed(0);
    let noise: Vec<u8> = (0..1 << 16).map(|_| rng.u8(..)).collect();
    let too_large = [banked(), vec![0; 8 << 20]].concat();
    for (file, expected) in [
        (vec![], "the ROM is empty; copy or download the file again"),
        (banked()[..0x120].into(), "is truncated: it has 288 bytes"),
        (banked()[..50_000].into(), "is truncated: it has 50,000 bytes, and needs 131,072"),
        (banked()[..64 << 10].into(), "is truncated: it has 65,536 bytes"),
        (patched(vec![0; 16 << 20], 4, &[0x24, 0xFF, 0xAE, 0x51]), "is a Game Boy Advance ROM"),
        (b"<html>Not found</html>".into(), "is text, not a Game Boy ROM"),
        (noise, "has no valid cartridge header"),
        (vec![0; 1 << 15], "has no valid cartridge header"),
        (rom("cartridge $20", "halt"), "needs an unsupported mapper: MBC6 (cartridge type 20)"),
        (patched(banked(), 0x104, &[0x01, 0x10, 0xCE, 0xEF]), "is an Analogue Pocket ROM"),
        (zip(&[("big.gb", &too_large)]), "is too large"),
        (too_large, "is too large: a Game Boy ROM has at most 8 MiB"),
        (zip(&[]), "holds no Game Boy ROM"),
        (zip(&[("readme.txt", b"hi")]), "holds no Game Boy ROM"),
        (
            zip(&[("a.gb", &banked()), ("b.gb", &rom("", "halt"))]),
            "holds 2 ROMs: a.gb, b.gb; unpack it",
        ),
        (zip(&[("a.gb", &banked())])[..100].into(), "is a zip that cannot be read"),
    ] {
        let error = explain(Cartridge::from_bytes(file).map(|_| expected));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn errors_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.gb");
    assert!(
        explain(Cartridge::open(&path)).starts_with(&format!("cannot read {}", path.display()))
    );
    std::fs::write(&path, "").unwrap();
    assert!(explain(Cartridge::open(&path)).starts_with(&format!("{} is empty", path.display())));
}

proptest! {
    #[test]
    fn any_header_runs_or_is_refused(header: [u8; 3], length in 0..0x9000_usize, whole: bool) {
        let mut file = patched(rom("", "ld a, $0A\nld [0], a\nld [$BFFF], a\nhalt"), 0x147, &header.map(|byte| byte % 0x20));
        file[0x104..0x108].copy_from_slice(&[0xCE, 0xED, 0x66, 0x66]);
        file.resize(if whole { 0x8000 } else { length }, 0);
        match Cartridge::from_bytes(file) {
            Ok(cartridge) => {
                assert!(cartridge.rom().len().is_power_of_two());
                common::play_randomly(&mut common::builder(cartridge, swarmboy::Backend::Cpu, 1).build().unwrap(), 0..1);
            }
            Err(error) => assert!(error.is_bad_input()),
        }
    }
}
