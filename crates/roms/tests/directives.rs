//! Directives, labels, expressions and the header.

use swarmboy_roms::{Rom, assemble};

#[track_caller]
fn rom(source: &str) -> Rom {
    assemble(source).unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that a source which starts at `$200` gives exactly these bytes.
#[track_caller]
fn check(source: &str, expected: &[u8]) {
    let rom = rom(&format!("org $200\n{source}\nend:"));
    let end = usize::from(rom.symbol("end").unwrap());
    assert_eq!(&rom.bytes()[0x200..end], expected, "{source}");
}

#[test]
fn data() {
    check("db 1, -1, \"a;B\" ; a comment", b"\x01\xFFa;B");
    check(r#"db "\n\r\t\0\\\"", '\''"#, b"\n\r\t\0\\\"'");
    check("dw $1234, -2", &[0x34, 0x12, 0xFE, 0xFF]);
    check("dw `01233210", &[0b0101_1010, 0b0011_1100]);
    check("ds 2\nds 2, $AB\nds 0", &[0, 0, 0xAB, 0xAB]);
}

#[test]
fn numbers() {
    check("db 42, 042, $2A, 0x2a, %101010, 0b10_1010, '*'", &[42; 7]);
}

#[test]
fn operators() {
    check("db 2 + 3 * 4, (2 + 3) * 4, 9 - 2 - 3", &[14, 20, 4]);
    check("db 7 / 2, 7 % 4, -7 / 2, ~1, +1", &[3, 3, 0xFC, 0xFE, 1]);
    check("db 12 & 10, 12 | 10, 12 ^ 10, 64 >> 3", &[8, 14, 6, 8]);
    check("db 1 + 1 << 2, 1 << 2 | 1, 4 + 3 & 1", &[5, 5, 5]);
    check("db high($1234), low($1234)", &[0x12, 0x34]);
    check("nop\ndw @, @", &[0, 0x01, 0x02, 0x01, 0x02]);
}

#[test]
fn constants() {
    check("ONE equ 1\ndef two equ one + 1\ndb One, TWO", &[1, 2]);
    check("db 6 / LATER\nLATER equ 3", &[2]);
    check("db low(rLY), LCDCF_ON", &[0x44, 0x80]);
    check("rLY equ $FF44\ndb low(rLY)", &[0x44]);
    assert_eq!(rom("BIG equ $10000").symbol("BIG"), None);
}

#[test]
fn local_labels_belong_to_the_last_global_one() {
    let source = "
        first:
        .spot: db low(.spot), low(second.spot)
        second::
        .spot
            db low(.spot), low(first.spot)";
    check(source, &[0, 2, 2, 0]);
}

#[test]
fn ram_is_reserved_and_not_written() {
    let rom = rom("org $C000\nbyte: db\nword: dw\nblock: ds 16\nafter:");
    let addresses = ["byte", "word", "block", "after"].map(|name| rom.symbol(name).unwrap());
    assert_eq!(addresses, [0xC000, 0xC001, 0xC003, 0xC013]);
    assert_eq!(rom.bytes(), assemble("").unwrap().bytes());
}

#[test]
fn banks_grow_the_cartridge_to_a_power_of_two() {
    let rom = rom("bank 5\ndb 1\norg $7FFF\nfar: db 2\nbank 0\ndb bank(far)");
    let bytes = rom.bytes();
    assert_eq!((bytes.len(), bytes[0x148]), (128 * 1024, 2));
    assert_eq!([bytes[0x14000], bytes[0x17FFF], bytes[0]], [1, 2, 5]);
    assert_eq!(rom.symbol("far"), Some(0x7FFF));
    assert_eq!(assemble("bank 511").unwrap().bytes().len(), 8 << 20);
}

#[test]
fn the_header_is_filled_in() {
    let bytes = rom("title \"Ab\"\ncartridge $1B\nramsize 2\ndb $FF").into_bytes();
    assert_eq!(bytes[0x134..0x137], *b"Ab\0");
    assert_eq!(bytes[0x147..0x14A], [0x1B, 0, 2]);
    // The fields add up to $C0. The header's checksum is minus that, less 25; the global one
    // adds every other byte.
    assert_eq!(bytes[0x14D..0x150], [0x27, 0x01, 0xE6]);
}

#[test]
fn a_source_may_be_saved_in_any_editor() {
    let source = "start:\n    ld a, 1 ; one\n    jr start\n";
    for variant in [
        source.replace('\n', "\r\n"),
        source.replace('\n', "\r"),
        source.replace(' ', "\t"),
        source.replace(' ', "\u{A0}"),
        source.replace("one", "één"),
        source.trim_end().into(),
        format!("\u{FEFF}{source}"),
    ] {
        assert_eq!(rom(&variant), rom(source), "{variant:?}");
    }
}
