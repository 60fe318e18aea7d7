//! The conformance runner tells a pass from a failure, by every signal.

use std::fs;

use swarmboy::Backend::{Cpu, Precise};
use swarmboy::image::Image;
use swarmboy_verify::conformance::{Report, Suite};

const SERIAL: &str = "
    ld hl, Text
Send:
    ld a, [hl+]
    ldh [rSB], a
    and a
    jr z, @
    ld a, $81
    ldh [rSC], a
    jr Send";

const RAM: &str = "
    ld a, $0A
    ld [0], a
    ld hl, Text
    ld de, $A000
Copy:
    ld a, [hl+]
    ld [de], a
    inc e
    jr nz, Copy
    halt";

/// Runs a list of one ROM, under a name, with a white reference picture beside it.
fn run(name: &str, signal: &str, program: &str) -> Report {
    run_with(name, signal, "white.png", program)
}

fn run_with(name: &str, signal: &str, reference: &str, program: &str) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let rom = swarmboy_roms::assemble(&format!(
        "cartridge 3\nramsize 2\norg $100\njp $150\norg $150\n{program}"
    ));
    fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
    fs::write(folder.path().join(name), rom.unwrap().bytes()).unwrap();
    Image::new(160, vec![255; 160 * 144])
        .unwrap()
        .save_png(folder.path().join("white.png"))
        .unwrap();
    let list = format!(
        "\u{FEFF}\"Group\"\tpath\tsignal\treference\r\n\r\nmine\t{name}\t{signal}\t{reference}\r\n"
    );
    Suite::from_list(&list, folder.path()).unwrap().run(&Cpu, || {}).unwrap()
}

#[test]
fn the_built_in_roms_pass_on_both_executors() {
    for backend in [Cpu, Precise] {
        let report = Suite::built_in().run(&backend, || {}).unwrap();
        assert!(
            report.outcomes().len() >= 17 && report.outcomes().iter().all(|test| test.passed),
            "{report}"
        );
    }
}

#[test]
fn each_signal_can_pass_and_can_fail() {
    let registers = |l| format!("ld bc, $0305\nld de, $080D\nld h, 21\nld l, {l}\nhalt");
    let palette = |palette| format!("ld a, {palette}\nldh [rBGP], a\nhalt");
    let serial = |text| format!("{SERIAL}\nText: db {text:?}, 0");
    let ram = |status| format!("{RAM}\nText: db {status}, $DE, $B0, $61, \"Passed\", 0");
    for (signal, good, bad) in [
        ("registers", registers(34), registers(35)),
        ("screen", palette(0), palette(1)),
        ("serial", serial("Passed"), serial("Failed #2")),
        ("ram", ram(0), ram(3)),
    ] {
        assert!(run("test.gb", signal, &good).is_as_expected(), "{signal}");
        let report = run("test.gb", signal, &bad);
        assert!(
            !report.is_as_expected() && report.to_string().contains("UNEXPECTED FAILURE test.gb"),
            "{report}"
        );
    }
}

#[test]
fn a_known_failure_must_fail() {
    let name = "testroms/mealybug-tearoom-tests/ppu/m3_scy_change.gb";
    assert!(run(name, "screen", "ld a, 3\nldh [rBGP], a\nhalt").is_as_expected());
    let report = run(name, "screen", "xor a\nldh [rBGP], a\nhalt");
    assert!(!report.is_as_expected() && report.to_string().contains("UNEXPECTED PASS"), "{report}");
}

#[test]
fn missing_or_wrong_files_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.gb"), "other").unwrap();
    for (row, expected) in [
        ("", "line 2 of the list is missing"),
        ("g\tb.gb\tserial", "b.gb cannot be read"),
        ("g\ta.gb\tserial\t00", "does not have the listed SHA-256"),
        ("g\t../a.gb\tserial", "leads out of the folder"),
        ("g\ta.gb\tsmoke", "has the signal \"smoke\""),
        ("g\ta.gb", "line 2 of the list has no signal"),
    ] {
        let error = Suite::from_list(&format!("group\tpath\tsignal\tsha256\n{row}"), folder.path())
            .unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
    }
    assert!(Suite::built_in().matching("no such test").run(&Cpu, || {}).is_err());
}

#[test]
fn a_picture_counts_only_on_the_last_frame() {
    // It changes the palette after 200 frames.
    let program = |first, then| {
        format!(
            "ld a, {first}\nldh [rBGP], a\nld a, 1\nldh [rIE], a\nld b, 200
        Wait: xor a\nldh [rIF], a\nhalt\ndec b\njr nz, Wait
        ld a, {then}\nldh [rBGP], a\njr @"
        )
    };
    assert!(!run("test.gb", "screen", &program(0, 3)).is_as_expected());
    assert!(
        run_with("test.gb", "screen", "./white.png|white.png", &program(3, 0)).is_as_expected()
    );
}

#[test]
fn digits_count_only_once_the_font_is_loaded() {
    let program = |font, digit| {
        format!(
            "xor a\nldh [rLCDC], a\nld a, {font}\nld [$8002], a\nld [$8003], a\nld a, {digit}\nld [$9801], a\nhalt"
        )
    };
    let passes = |reference, font, digit| {
        run_with("test.gb", "hex", reference, &program(font, digit)).is_as_expected()
    };
    assert!(passes("0E", 0x7F, 14) && !passes("0E", 0x7F, 13) && !passes("00", 0, 0));
}

#[test]
fn a_row_runs_for_its_frames_on_its_model() {
    let folder = tempfile::tempdir().unwrap();
    // The LCD's switch cuts the first frame short, and the verdict comes 3.6 frames' time later.
    // A Game Boy Color, which starts with 11 in A, never gives it.
    let program = "org $100\njp $150\norg $150\nHang: cp $11\njr z, Hang
        xor a\nldh [rLCDC], a\nld bc, 9000
        Wait: dec bc\nld a, b\nor c\njr nz, Wait
        ld bc, $0305\nld de, $080D\nld hl, $1522\nhalt";
    let mut rom = swarmboy_roms::assemble(program).unwrap().into_bytes();
    rom[0x143] = 0xC0;
    fs::create_dir_all(folder.path().join("some/repo")).unwrap();
    fs::write(folder.path().join("some/repo/a.gbc"), rom).unwrap();
    let list = "group\trepo\tpath\tsignal\tmodel\tframes\treference
        long\tsome/repo\ta.gbc\tregisters\tdmg\t4
        short\tsome/repo\ta.gbc\tregisters\tdmg\t2
        sound\tsome/repo\ta.gbc\taudio\tdmg\t4\t1
        colour\tsome/repo\ta.gbc\tregisters\tcgb\t4";
    let report = Suite::from_list(list, folder.path()).unwrap().run(&Cpu, || {}).unwrap();
    assert!(
        report.outcomes().iter().map(|test| test.passed).eq([true, false, false, false]),
        "{report}"
    );
    assert!(report.to_string().contains("cgb/colour"), "{report}");
}
