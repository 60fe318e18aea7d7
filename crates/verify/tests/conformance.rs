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
        "\u{FEFF}\"Group\"\tpath\tsignal\treference\r\n\r\nmine\t{name}\t{signal}\twhite.png\r\n"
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
    let name = "testroms/blargg/oam_bug/2-causes.gb";
    assert!(run(name, "screen", "ld a, 3\nldh [rBGP], a\nhalt").is_as_expected());
    let report = run(name, "screen", "halt");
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
