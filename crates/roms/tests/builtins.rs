//! The built-in programs assemble, and match what is documented of them.

use swarmboy_roms::{Builtin, demo};

#[test]
fn each_is_a_plain_cartridge_without_a_logo() {
    for builtin in Builtin::ALL {
        let rom = builtin.rom().into_bytes();
        assert_eq!(rom.len(), 32 * 1024, "{builtin:?}");
        assert_eq!(rom[0x100..0x102], [0x00, 0xC3], "{builtin:?}");
        assert_eq!(rom[0x104..0x134], [0; 48], "{builtin:?}");
        assert_eq!(rom[0x147..0x14A], [0; 3], "{builtin:?}");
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
