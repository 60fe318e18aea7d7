//! The rare mappers, cartridges with a wrong header, and cheats, as a program sees them.

use swarmboy::{Addresses, Backend, Buttons, Cartridge, Register, Step, Swarm};

use super::{assert_same, builder, rom};

/// Returns a program from steps such as `2000=3` for a write and `4000` for a read, which is logged.
fn program(steps: &str) -> String {
    let step = |step: &str| match step.split_once('=') {
        Some((address, value)) => format!("ld a, ${value}\nld [${address}], a\n"),
        None => format!("ld a, [${step}]\nld [hl+], a\n"),
    };
    String::from_iter(steps.split_whitespace().map(step))
}

/// Returns a ROM of `banks` banks, each of which ends in its own number, with a program for [`log`].
fn banked(header: &str, banks: u32, program: &str) -> Vec<u8> {
    let marks =
        String::from_iter((1..banks).map(|bank| format!("bank {bank}\norg $7FFF\ndb {bank}\n")));
    rom(header, &format!("ld hl, $C000\n{program}\n.end: jr .end\n{marks}"))
}

/// Runs a ROM for 8 frames, and checks it against the precise backend, which starts from a saved state.
fn run(backend: Backend, rom: Vec<u8>, buttons: Buttons) -> Swarm {
    let cartridge = Cartridge::from_bytes(rom).unwrap();
    let [mut precise, mut swarm] = [Backend::Precise, backend]
        .map(|backend| builder(cartridge.clone(), backend, 1).build().unwrap());
    for _ in 0..8 {
        precise.load_state(0, &swarm.save_state(0).unwrap()).unwrap();
        [&mut precise, &mut swarm]
            .into_iter()
            .for_each(|swarm| swarm.step_with(&[buttons], Step::frames(1).hold(1)).unwrap());
        assert_same(&mut precise, &mut swarm);
    }
    swarm
}

/// Returns what a program has logged, in hexadecimal.
fn log(swarm: &mut Swarm) -> String {
    let len = swarm.registers(0).unwrap().l;
    let bytes = swarm.read_memory(0, 0xC000..0xC000 + u16::from(len)).unwrap();
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02X}"))).join(" ")
}

fn logged(backend: Backend, header: &str, steps: &str) -> String {
    log(&mut run(backend, banked(header, 8, &program(steps)), Buttons::NONE))
}

pub fn a_wrong_header_gets_what_its_game_needs(backend: Backend) {
    assert_eq!(logged(backend, "", "7FFF 2000=3 7FFF"), "01 03");
    assert_eq!(logged(backend, "cartridge 3", "0=A BFFF=5A BFFF"), "5A");
}

/// The last value on the bus is the last byte of the instruction.
pub fn absent_or_disabled_ram_reads_the_open_bus(backend: Backend) {
    assert_eq!(logged(backend, "cartridge 1", "0=A A000=5 A000 B123"), "A0 B1");
    assert_eq!(
        logged(backend, "cartridge $1B\nramsize 2", "A100 0=A A100=5 A100 0=0 A100"),
        "A1 05 A1"
    );
    let through_bc = banked("cartridge 1", 2, "ld bc, $A000\nld a, [bc]\nld [hl+], a");
    assert_eq!(log(&mut run(backend, through_bc, Buttons::NONE)), "0A");
}

pub fn a_huc1_has_banks_and_a_dark_sensor(backend: Backend) {
    let steps = "2000=5 7FFF 4000=1 A000=11 4000=2 A000=22 0=E A000=1 A000 0=0 A000 4000=1 A000";
    assert_eq!(logged(backend, "cartridge $FF\nramsize 3", steps), "05 C0 22 11");
}

pub fn a_huc3_keeps_time(backend: Backend) {
    let command = |command: u8| format!("0=B A000={command:X} 0=D A000=FE ");
    // It sets minute 123 of day 456, in hexadecimal, and reads that back.
    let set =
        [0x40, 0x50, 0x33, 0x32, 0x31, 0x36, 0x35, 0x34, 0x61, 0x60, 0x40].map(command).concat();
    let steps = format!(
        "2000=6 7FFF 0=A A000=77 0=0 A000=1 A000 {set}{}",
        (command(0x10) + "0=C A000 ").repeat(6)
    );
    let mut swarm =
        run(backend, banked("cartridge $FE\nramsize 3", 8, &program(&steps)), Buttons::NONE);
    assert_eq!(log(&mut swarm), "06 77 93 92 91 96 95 94");
    swarm.step_with(&[Buttons::NONE], Step::frames(3600)).unwrap();
    let (save, mut other) = (
        swarm.battery(0).unwrap(),
        builder(swarm.cartridge().clone(), backend, 1).build().unwrap(),
    );
    assert_eq!(save.as_bytes()[(32 << 10) + 8..][..4], [0x24, 0x01, 0x56, 0x04]);
    other.load_battery(0, &save).unwrap();
    assert_eq!(other.battery(0).unwrap(), save);
}

pub fn an_mbc7_senses_tilt_and_stores_words(backend: Backend) {
    let sense = program("0=A 4000=40 A000=55 A030 A010=AA A030 A020 A050 A040");
    let rom = banked(
        "cartridge $22",
        8,
        &format!("{sense}ld l, 0\n.again: ld l, 0\n{sense}halt\njr .again"),
    );
    assert_eq!(log(&mut run(backend, rom.clone(), Buttons::NONE)), "80 81 D0 81 D0");
    assert_eq!(log(&mut run(backend, rom.clone(), Buttons::RIGHT | Buttons::UP)), "80 81 98 82 08");
    let mut swarm = builder(Cartridge::from_bytes(rom).unwrap(), backend, 1).build().unwrap();
    swarm.scatter(&Addresses::new().register(Register::Tilt), &[0xF0, 0x70]).unwrap();
    swarm.step(&[Buttons::RIGHT]).unwrap();
    assert_eq!(log(&mut swarm), "80 81 E0 81 60");

    let send = |bits: &str| {
        let bit = |bit: char| if bit == '1' { "A080=82 A080=C2 " } else { "A080=80 A080=C0 " };
        format!("A080=0 A080=80 {}", String::from_iter(bits.replace(' ', "").chars().map(bit)))
    };
    let write = |address| send(&format!("1 01 0000{address} 1010 0000 0001 0010"));
    let steps = [
        write("0001"),
        send("1 00 11000000"),
        write("0010"),
        send("1 10 00000010"),
        "A080=80 A080=C0 A080 ".repeat(4),
    ];
    let mut swarm = run(
        backend,
        banked("cartridge $22", 8, &program(&format!("0=A 4000=40 {}", steps.concat()))),
        Buttons::NONE,
    );
    assert_eq!(log(&mut swarm), "C1 C0 C1 C0");
    assert_eq!(swarm.battery(0).unwrap().as_bytes()[2..6], [0, 0, 0x12, 0xA0]);
}

pub fn an_mmm01_starts_in_its_menu_and_locks_a_game_in(backend: Backend) {
    // The menu chooses the game in banks 4 to 7, which can then reach no other.
    let steps =
        program("7FFF 2000=4 6000=38 0=40 7FFF 2000=3 7FFF 2000=1E 7FFF 0=0 6000=0 2000=0 7FFF");
    let menu = banked("cartridge $0B", 2, &steps);
    let mut rom = banked("cartridge 1", 16, "");
    rom[4 << 14..5 << 14].copy_from_slice(&menu[..1 << 14]);
    rom[14 << 14..15 << 14].copy_from_slice(&menu[..1 << 14]);
    rom[14 << 14..][0x104..0x108].copy_from_slice(&[0xCE, 0xED, 0x66, 0x66]);
    assert_eq!(log(&mut run(backend, rom, Buttons::NONE)), "0F 05 07 06 05");
}

pub fn the_camera_captures_its_fixed_picture(backend: Backend) {
    let thresholds = String::from_iter(
        (0..48).map(|index| format!("A0{:02X}={:X} ", 6 + index, 0x40 * (1 + index % 3))),
    );
    let start =
        program(&format!("2000=0 7FFF 0=A 4000=10 A001=80 A002=10 {thresholds} A000=1 A000"));
    let wait = ".busy: ld a, [$A000]\nrra\njr c, .busy\n";
    let steps = format!("{start}{wait}{}", program("4000=0 A100 A101 A1F0 A1F1"));
    // The picture is black on the left and white on the right.
    assert_eq!(
        log(&mut run(backend, banked("cartridge $FC\nramsize 4", 8, &steps), Buttons::NONE)),
        "00 01 FF FF 00 00"
    );
}

pub fn a_gameshark_code_writes_after_every_frame(backend: Backend) {
    let cartridge = Cartridge::from_bytes(rom(
        "",
        "ld hl, $C100\nxor a\nld [hl], a\n.wait: or [hl]\njr z, .wait\ninc b\njr Main",
    ))
    .unwrap();
    let cheating = cartridge.with_cheat("016300C1").unwrap().with_cheat("01 07 90 ff").unwrap();
    assert_eq!(cheating.sha256(), cartridge.sha256());
    let mut swarm = builder(cheating, backend, 1).build().unwrap();
    swarm.step_with(&[Buttons::NONE], Step::frames(10)).unwrap();
    assert_eq!(
        swarm.gather(&Addresses::new().byte(0xC100).byte(0xFF90).register(Register::B)).unwrap(),
        [0x63, 7, 9]
    );
}
