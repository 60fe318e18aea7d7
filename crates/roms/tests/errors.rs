//! Each kind of mistake is reported on its line, with its cause.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use swarmboy_roms::assemble;

/// Asserts that a source fails on its last line, with a message that holds `expected`.
#[track_caller]
fn check(source: &str, expected: &str) {
    let error = assemble(source).expect_err(source);
    assert!(error.to_string().contains(expected), "{error}");
    assert_eq!(error.line(), source.lines().count(), "{error}");
}

#[test]
fn a_message_has_the_line_the_cause_and_a_remedy() {
    assert_eq!(
        assemble("nop\r\n  ld a, 300\r\nnop").unwrap_err().to_string(),
        "line 2: 300 is out of range for a byte\n    ld a, 300\nhelp: use a value from -128 to 255"
    );
}

#[test]
fn a_message_stays_short_and_printable() {
    let message = assemble(&"\x1B".repeat(10_000)).unwrap_err().to_string();
    assert!(message.len() < 400 && !message.contains('\x1B'), "{message}");
}

#[test]
fn tokens() {
    check("ld a, #1", "unexpected character '#'");
    check("db $FG", "`$fg` is not a number");
    check("db $100000000", "up to 32 bits");
    check("dw `0123", "not a row of a tile");
    check("dw `01234567", "not a row of a tile");
    check("db \"open", "never closed");
    check("db 'ab'", "not one character");
    check("db \"é\"", "not an ASCII character");
    check(r#"db "\q""#, "unknown escape");
}

#[test]
fn statements() {
    check("42", "cannot start with the number 42");
    check("mov a, b", "`mov` is not an instruction");
    check("SECTION \"main\", ROM0", "has no `section`");
    for directive in "org bank db dw ds title cartridge ramsize".split(' ') {
        check(directive, &format!("write it as in `{directive} "));
    }
}

#[test]
fn expressions() {
    check("db 1,", "a value is missing");
    check("db 1 2", "the number 2 cannot follow a value");
    check("db *", "expected a value");
    check("db (1", "`(` is never closed");
    check("db 1 / 0", "1 / 0 has no value");
    check("db 1 << -1", "has no value");
    check("db sin(1)", "`sin` cannot be called");
    check("ld a, (hl)", "as in `[hl]`");
    check(&format!("db {}1", "(".repeat(10_000)), "nests more than");
}

#[test]
fn names() {
    check("jp nowhere", "`nowhere` is not defined");
    check("one:\n.spot:\ntwo: jr .spot", "`two.spot` is not defined");
    check("twice:\nTWICE:", "already defined on line 1");
    check("rLY equ 1", "predefined as $FF44");
    check("hl:", "names a register");
    check("ds LATER", "not defined yet");
}

#[test]
fn operands() {
    check("ld [hl], [hl]", "`ld` cannot take these operands");
    check("push sp", "`push bc`");
    check("ld a, [hl", "does not end with `]`");
    check("db -129", "out of range for a byte");
    check("ld bc, $10000", "out of range for a word");
    check("add sp, 128", "out of range for an offset");
    check("bit 8, a", "out of range for a bit");
    check("jr @ + 130", "128 bytes away");
    check("jr @ - 127", "-129 bytes away");
    check("ldh a, [$C000]", "and not $C000");
    check("rst 9", "cannot reach $09");
}

#[test]
fn layout() {
    check("org $10000", "out of range for an address");
    check("bank 512", "out of range for a bank");
    check("ds -1", "out of range for a length");
    check("nop\norg 0\nnop", "$0000 is already written by line 1");
    check("org $133\ndw 0", "$0134 is inside the cartridge header");
    check("org $7FFF\ndw 0", "$8000 is past the end of ROM");
    check("org $FFFF\nds 2", "run past $FFFF");
    check("title \"SIXTEEN LETTERS!\"", "has 16 characters");
}

/// The fragments that random sources are made of, separated by spaces.
const WORDS: &str = "\n \n \n ld jr rst bit add db dw ds org bank equ title a hl sp c x .y : , , \
    [ ] ( ) + - * / % << >> ~ @ high 0 1 $7FFF $FFFF $FFFFFFFF \"s\" ' ` é";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_source_panics(
        start in select(&["", "db", "ds", "org", "x equ", "ld a,", "jr"][..]),
        words in prop::collection::vec(select(WORDS.split(' ').collect::<Vec<_>>()), 0..8),
    ) {
        let _ = assemble(&format!("{start} {}", words.join(" ")));
    }
}
