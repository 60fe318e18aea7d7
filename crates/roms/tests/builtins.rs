//! The built-in programs assemble, and match what is documented of them.

use swarmboy_roms::{Builtin, Expectation, demo};

#[test]
fn each_has_the_cartridge_that_its_name_implies_and_no_logo() {
    for builtin in Builtin::ALL {
        let (cartridge_type, kib) = match builtin {
            Builtin::Mbc1 | Builtin::Mbc1V2 => (0x03, 2048),
            Builtin::Mbc1Multicart => (0x01, 1024),
            Builtin::Mbc2 | Builtin::Mbc2V2 => (0x06, 128),
            Builtin::Mbc3 | Builtin::Mbc3V2 => (0x10, 2048),
            Builtin::Mbc5 | Builtin::Mbc5V2 => (0x1B, 8192),
            _ => (0x00, 32),
        };
        let rom = builtin.rom().into_bytes();
        assert_eq!(rom.len(), kib * 1024, "{builtin:?}");
        assert_eq!(rom[0x100..0x102], [0x00, 0xC3], "{builtin:?}");
        assert_eq!(rom[0x104..0x134], [0; 48], "{builtin:?}");
        assert_eq!(rom[0x147], cartridge_type, "{builtin:?}");
    }
}

#[test]
fn the_multicart_has_the_mark_that_loaders_look_for() {
    let rom = Builtin::Mbc1Multicart.rom();
    assert_eq!(rom.bytes()[0x4_0104..0x4_0108], [0xCE, 0xED, 0x66, 0x66]);
}

#[test]
fn each_expectation_suits_its_program() {
    for builtin in Builtin::ALL {
        let expectation = builtin.expectation();
        let checks_itself = builtin.rom().symbol("Pass.spin").is_some()
            && Builtin::from_name(&format!("{}_V2", builtin.name())).is_none();
        assert_eq!(expectation == Some(Expectation::Registers), checks_itself, "{builtin:?}");
        if let Some(Expectation::Screen { sha256, .. }) = expectation {
            assert_eq!(sha256.len(), 64, "{builtin:?}");
            assert!(sha256.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f')), "{builtin:?}");
        }
    }
}

#[test]
fn names_are_found_in_any_letter_case() {
    for &builtin in Builtin::ALL {
        for name in [builtin.name().to_lowercase(), builtin.name().to_uppercase()] {
            assert_eq!(Builtin::from_name(&name), Some(builtin));
        }
    }
    assert_eq!(Builtin::from_name("demo.gb"), None);
}

#[test]
fn the_demo_keeps_its_state_where_documented() {
    let rom = Builtin::Demo.rom();
    for (name, value) in [
        ("Score", demo::SCORE),
        ("GameOver", demo::GAME_OVER),
        ("Lives", demo::LIVES),
        ("BeeLane", demo::BEE_LANE),
        ("FlowerLane", demo::FLOWER_LANE),
        ("WaspLanes", demo::WASP_LANES),
        ("LANES", demo::LANES.into()),
        ("FLOWERS", demo::MAX_SCORE.into()),
    ] {
        assert_eq!(rom.symbol(name), Some(value), "{name}");
    }
}

#[test]
fn the_demo_has_a_picture_for_every_tile_that_it_names() {
    let rom = Builtin::Demo.rom();
    let symbol = |name| usize::from(rom.symbol(name).unwrap());
    let mut pictures = &rom.bytes()[symbol("Pictures")..];
    let mut tiles = 0;
    while let [width @ 1..=255, height, rest @ ..] = pictures {
        let count = usize::from(*width) * usize::from(*height);
        tiles += count;
        pictures = &rest[16 * count..];
    }
    assert_eq!(tiles, symbol("TILE_PROMPT") + symbol("PROMPT_WIDTH"));
    assert!(tiles <= 256, "{tiles} tiles do not fit one byte's numbers");
}
