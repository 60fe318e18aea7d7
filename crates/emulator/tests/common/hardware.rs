//! Small programs that show the finer behaviour of the hardware, with the results of SameBoy 1.0.3.

use swarmboy::{Backend, Buttons, Cartridge, InitialRam, Sha256, Step, Swarm, Variation};

use super::{builder, rom};

const WINDOW_OFF: u8 = 0xD1;
const WINDOW_ON: u8 = 0xF1;

fn after_a_step(backend: Backend, rom: Vec<u8>, buttons: Buttons) -> Swarm {
    let mut swarm = builder(Cartridge::from_bytes(rom).unwrap(), backend, 1).build().unwrap();
    swarm.step_with(&[buttons], Step::frames(24).hold(24)).unwrap();
    swarm
}

fn put(register: &str, value: u8) -> String {
    format!("ld a, {value}\nldh [{register}], a\n")
}

fn await_line(line: u8) -> String {
    format!("ldh a, [rLY]\ncp {line}\ndb $20, $FA\n")
}

/// Shows a speckled background and window with some registers set, and then runs `then`. Returns
/// the picture's shades, from 0 for black to 3 for white.
fn scene(backend: Backend, registers: &[(&str, u8)], lcdc: u8, then: &str) -> Vec<u8> {
    let speckles = std::iter::successors(Some(1_u32), |power| Some(power * 3 % 65_537)).skip(50);
    let tiles = speckles
        .zip(0..2048)
        .flat_map(|(row, index)| [row as u8, row as u8 ^ if index < 1024 { 0xFF } else { 0 }]);
    let map = |first: u8| (0..1024).map(move |cell| first + (cell % 127) as u8);
    let vram = Vec::from_iter(tiles.chain([0; 0x800]).chain(map(0)).chain(map(128)));
    let settings = [("rBGP", 0xE4)].iter().chain(registers).map(|&(name, value)| put(name, value));
    let program = format!(
        "di\n{}{}ld de, $4000\nld hl, $8000\n.copy: ld a, [de]\ninc de\nld [hl+], a\nbit 5, h\njr z, .copy\n\
         {}{}{then}\n.end: jr .end\nbank 1\n{}",
        await_line(144),
        put("rLCDC", 0),
        String::from_iter(settings),
        put("rLCDC", lcdc),
        String::from_iter(vram.iter().map(|byte| format!("db {byte}\n"))),
    );
    let screen = after_a_step(backend, rom("", &program), Buttons::NONE).screen(0).unwrap();
    screen.pixels().iter().map(|&grey| ((u32::from(grey) + 42) / 85) as u8).collect()
}

pub fn the_window_has_its_quirks(backend: Backend) {
    let hash = |registers: &[_], then: &str| {
        Sha256::of(&scene(backend, registers, WINDOW_ON, then)).to_string()
    };
    // With WX 166 it covers the next line, even in the next frame.
    assert_eq!(
        hash(&[("rWY", 40), ("rWX", 166)], ""),
        "01bbcda395cf3b3183445c4154a85312f7e536166e1994cae339277d58dabc84"
    );
    // With WX 0 the fine scroll moves it too.
    assert_eq!(
        hash(&[("rWY", 40), ("rWX", 0), ("rSCX", 3)], ""),
        "f100a12e8f459b95c9a4b645bcd2f743f7131a5cb07d0ff8c7ba5094e10464b1"
    );
    // Once it has been on and is off, it puts in a pixel where a tile starts at its column.
    let frame =
        [await_line(40), put("rLCDC", WINDOW_OFF), await_line(144), put("rLCDC", WINDOW_ON)];
    assert_eq!(
        hash(&[("rWY", 0), ("rWX", 47)], &format!(".frame: {}jr .frame", frame.concat())),
        "efa6146d38bedb9e1ec0130c24b5588aba8121e075ed67744430cc794ab7136d"
    );
}

pub fn a_window_switched_on_in_the_hblank_of_its_line_shows_from_the_next(backend: Backend) {
    let hblank = ".drawing: ldh a, [rSTAT]\nand 3\njr nz, .drawing\n";
    let frame = [await_line(40), hblank.into(), put("rLCDC", WINDOW_ON), await_line(144)].concat();
    let then = format!(".frame: {frame}{}jr .frame", put("rLCDC", WINDOW_OFF));
    let late = scene(backend, &[("rWY", 40), ("rWX", 7)], WINDOW_OFF, &then);
    assert!(late == scene(backend, &[("rWY", 41), ("rWX", 7)], WINDOW_ON, ""));
    assert!(late != scene(backend, &[], WINDOW_OFF, ""));
}

pub fn a_palette_changes_within_a_line(backend: Backend) {
    let stripe = |delay: usize, cycles: usize| {
        let [before, during, after] =
            [delay, cycles - 5, 106 - cycles].map(|nops| "nop\n".repeat(nops));
        let line = [put("rBGP", 0xAA), during, put("rBGP", 0x55), after].concat();
        scene(backend, &[("rBGP", 0x55)], WINDOW_OFF, &format!("{before}.line: {line}jr .line"))
    };
    // The first pixel after a write has both palettes' bits.
    let line = [&[2; 49][..], &[0], &[1; 47], &[0], &[2; 62]].concat();
    assert!(stripe(30, 12) == line.repeat(144));
    assert!(stripe(17, 60) == [1; 160 * 144]);
}

pub fn wave_ram_is_read_only_as_the_channel_fetches(backend: Backend) {
    let wave = String::from_iter((0..16).map(|at| put(&format!("$FF30 + {at}"), 0xA0 + at)));
    let start = [put("$FF1A", 0x80), put("$FF1D", 0xFD), put("$FF1E", 0x87)].concat();
    let reads =
        String::from_iter((0..12).map(|at| format!("db $FA, $30, $FF\nld [$C000 + {at}], a\n")));
    let program = format!("{}{}{wave}{start}{reads}halt", put("$FF26", 0), put("$FF26", 0x80));
    let read =
        after_a_step(backend, rom("", &program), Buttons::NONE).read_memory(0, 0xC000..0xC00C);
    assert_eq!(
        read.unwrap(),
        [0xFF, 0xA3, 0xFF, 0xFF, 0xAB, 0xFF, 0xFF, 0xA3, 0xFF, 0xFF, 0xAB, 0xFF]
    );
}

pub fn the_boot_logo_comes_from_the_header(backend: Backend) {
    let mut bytes = rom("", "halt");
    bytes[0x104..0x134].iter_mut().zip((1..240).step_by(5)).for_each(|(byte, logo)| *byte = logo);
    let mut swarm = after_a_step(backend, bytes, Buttons::NONE);
    assert_eq!(
        Sha256::of(&swarm.read_memory(0, 0x8010..0x8190).unwrap()).to_string(),
        "76e8fa3a38c54c21e48539a0fabafc26cd9552b5884ab0ce64827588b6e034e5"
    );
    let map = [0x9904..0x9910, 0x9924..0x9930].map(|row| swarm.read_memory(0, row).unwrap());
    assert_eq!(map.concat(), Vec::from_iter(1..=24));
}

pub fn a_deselected_half_of_the_joypad_lingers(backend: Backend) {
    let reads = "ld b, [hl]\nld c, [hl]\nld d, [hl]\nhalt";
    let program = format!("ld hl, rP1\nld [hl], $20\nld [hl], $30\n{reads}");
    let mut swarm = after_a_step(backend, rom("", &program), Buttons::RIGHT);
    let registers = swarm.status(0).unwrap().registers;
    assert_eq!([registers.b, registers.c, registers.d], [0xFE, 0xFE, 0xFF]);
}

pub fn stop_holds_the_timer_and_the_lcd(backend: Backend) {
    let setup = [put("rTAC", 5), put("rBGP", 0xFF), put("rP1", 0x10), put("rIF", 0)].concat();
    let program = format!("{setup}stop\nldh a, [rIF]\nld b, a\nhalt");
    let mut swarm = after_a_step(backend, rom("", &program), Buttons::NONE);
    let timer = swarm.read_memory(0, 0xFF04..0xFF06).unwrap();
    swarm.step(&[Buttons::NONE]).unwrap();
    assert!(timer[0] == 0 && swarm.read_memory(0, 0xFF04..0xFF06).unwrap() == timer);
    assert!(swarm.screen(0).unwrap().pixels() == [255; 160 * 144]);
    swarm.step(&[Buttons::A]).unwrap();
    assert_eq!(swarm.status(0).unwrap().registers.b, 0xF0, "only the joypad's interrupt");
    assert!(swarm.screen(0).unwrap().pixels() == [0; 160 * 144]);
}

pub fn stepping_a_pointer_into_oam_corrupts_it_on_a_dmg_alone(backend: Backend) {
    let fill = "ld hl, $FE00\n.fill: ld [hl], l\ninc l\njr nz, .fill\n";
    let steps = "ld de, $FE10\n.step: inc de\ndec de\njr .step";
    let program = [put("rLCDC", 0), fill.into(), put("rLCDC", 0x91), steps.into()].concat();
    let oam = |header| {
        after_a_step(backend, rom(header, &program), Buttons::NONE).read_memory(0, 0xFE00..0xFEA0)
    };
    assert_eq!(oam("cgb $C0").unwrap(), Vec::from_iter(0..160));
    // The last three words of the first row have spread to every other.
    assert!(oam("").unwrap().chunks(8).all(|row| row[2..] == [2, 3, 4, 5, 6, 7]));
}

/// Two switches of speed leave the LCD an odd number of dots from the processor.
pub fn a_wake_just_before_hblank_copies_one_block(backend: Backend) {
    let timer = [("rP1", 0x30), ("rIE", 4), ("rTAC", 5)].map(|(name, value)| put(name, value));
    let switch = put("rIF", 0) + &put("$4D", 1) + "db $10, 0\n";
    let start = [timer.concat(), switch].concat().repeat(2) + &put("$51", 0x50) + &put("$53", 0);
    for delay in 46..51 {
        let wait = put("rTIMA", 0) + &put("rIF", 0) + "halt\nnop\nldh a, [$55]\njr @";
        let program = format!("di\n{start}{}ds {delay}\n{wait}", put("$55", 0xFF));
        let [mut own, mut precise] = [backend, Backend::Precise]
            .map(|backend| after_a_step(backend, rom("cgb $C0", &program), Buttons::NONE));
        assert_eq!(own.registers(0).unwrap(), precise.registers(0).unwrap(), "{delay}");
        assert!((0x7B..0x7F).contains(&own.registers(0).unwrap().a));
    }
}

pub fn ram_starts_as_it_is_asked_to(backend: Backend) {
    let cartridge =
        Cartridge::from_bytes(rom("cartridge 3\nramsize 2", "ld a, $0A\nld [0], a\nhalt")).unwrap();
    let rams = |initial_ram, variation, seed| {
        let settings = builder(cartridge.clone(), backend, 20).initial_ram(initial_ram);
        let mut swarm = settings.variation(variation).seed(seed).build().unwrap();
        swarm.step(&[Buttons::NONE; 20]).unwrap();
        let ram = |env| {
            [0xA000..0xE000, 0xFF80..0xFFFF].map(|area| swarm.read_memory(env, area).unwrap())
        };
        Vec::from_iter((0..20).map(ram).map(|areas| areas.concat()))
    };
    let plain = Variation::default();
    for (initial_ram, byte) in [(InitialRam::Zeros, 0), (InitialRam::Ones, 0xFF)] {
        assert!(rams(initial_ram, plain, 0).concat().iter().all(|&own| own == byte));
    }
    let kinds = |rams: Vec<_>| std::collections::BTreeSet::from_iter(rams).len();
    let random = rams(InitialRam::Random, plain, 5);
    assert!(random == rams(InitialRam::Random, plain, 5) && kinds(random.clone()) == 20);
    assert!(random[1][0x2000..] == rams(InitialRam::Random, plain, 6)[0][0x2000..]);
    assert_eq!(std::collections::BTreeSet::from_iter(&random[0]).len(), 256);
    assert!(kinds(rams(InitialRam::Random, plain.idle_frames(30), 5)) > 5);

    let settings = |initial_ram| builder(cartridge.clone(), backend, 1).initial_ram(initial_ram);
    let unplayed = settings(InitialRam::Ones).build().unwrap().save_state(0).unwrap();
    let mut swarm = settings(InitialRam::Random).start_state(unplayed.clone()).build().unwrap();
    assert!(swarm.save_state(0).unwrap() == unplayed);
}
