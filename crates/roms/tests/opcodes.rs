//! Every opcode, checked against a disassembly worked out from its bit fields.

use swarmboy_roms::assemble;

const ILLEGAL: [u8; 11] = [0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD];
const REGISTER: [&str; 8] = ["b", "c", "d", "e", "h", "l", "[hl]", "a"];

/// Asserts that one instruction at `$200` gives exactly these bytes.
#[track_caller]
fn check(text: &str, expected: &[u8]) {
    let rom = assemble(&format!("org $200\n{text}\nend:")).unwrap_or_else(|e| panic!("{e}"));
    let end = usize::from(rom.symbol("end").unwrap());
    assert_eq!(&rom.bytes()[0x200..end], expected, "{text}");
}

/// Returns an opcode's three octal digits.
fn fields(opcode: u8) -> (usize, usize, usize) {
    let opcode = usize::from(opcode);
    (opcode >> 6, opcode >> 3 & 7, opcode & 7)
}

/// Returns the text of an unprefixed opcode, with a placeholder for its immediate.
fn disassemble(opcode: u8) -> String {
    let (x, y, z) = fields(opcode);
    let (p, odd) = (y / 2, y % 2 == 1);
    let pair = ["bc", "de", "hl", "sp"][p];
    let stacked = ["bc", "de", "hl", "af"][p];
    let pointer = ["[bc]", "[de]", "[hl+]", "[hl-]"][p];
    let flag = ["nz", "z", "nc", "c"][y % 4];
    let alu = ["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"][y];
    match (x, z) {
        (0, 0) if y < 4 => ["nop", "ld [WORD], sp", "stop", "jr TARGET"][y].into(),
        (0, 0) => format!("jr {flag}, TARGET"),
        (0, 1) if odd => format!("add hl, {pair}"),
        (0, 1) => format!("ld {pair}, WORD"),
        (0, 2) if odd => format!("ld a, {pointer}"),
        (0, 2) => format!("ld {pointer}, a"),
        (0, 3) if odd => format!("dec {pair}"),
        (0, 3) => format!("inc {pair}"),
        (0, 4) => format!("inc {}", REGISTER[y]),
        (0, 5) => format!("dec {}", REGISTER[y]),
        (0, 6) => format!("ld {}, BYTE", REGISTER[y]),
        (0, _) => ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"][y].into(),
        (1, 6) if y == 6 => "halt".into(),
        (1, _) => format!("ld {}, {}", REGISTER[y], REGISTER[z]),
        (2, _) => format!("{alu} a, {}", REGISTER[z]),
        (_, 0) if y < 4 => format!("ret {flag}"),
        (_, 0) => {
            ["ldh [BYTE], a", "add sp, BYTE", "ldh a, [BYTE]", "ld hl, sp+BYTE"][y - 4].into()
        }
        (_, 1) if odd => ["ret", "reti", "jp hl", "ld sp, hl"][p].into(),
        (_, 1) => format!("pop {stacked}"),
        (_, 2) if y < 4 => format!("jp {flag}, WORD"),
        (_, 2) => ["ldh [c], a", "ld [WORD], a", "ldh a, [c]", "ld a, [WORD]"][y - 4].into(),
        (_, 3) if y == 0 => "jp WORD".into(),
        (_, 3) => ["di", "ei"][y - 6].into(),
        (_, 4) => format!("call {flag}, WORD"),
        (_, 5) if odd => "call WORD".into(),
        (_, 5) => format!("push {stacked}"),
        (_, 6) => format!("{alu} a, BYTE"),
        _ => format!("rst {}", y * 8),
    }
}

#[test]
fn every_unprefixed_opcode() {
    let immediates: [(&str, &str, &[u8]); 4] = [
        ("BYTE", "$5A", &[0x5A]),
        ("WORD", "$1234", &[0x34, 0x12]),
        ("TARGET", "$1F2", &[0xF0]),
        ("stop", "stop", &[0x00]),
    ];
    for opcode in (0..=255).filter(|opcode| *opcode != 0xCB && !ILLEGAL.contains(opcode)) {
        let mut text = disassemble(opcode);
        let mut expected = vec![opcode];
        for (placeholder, value, bytes) in immediates {
            if text.contains(placeholder) {
                text = text.replace(placeholder, value);
                expected.extend(bytes);
            }
        }
        check(&text, &expected);
        check(&text.to_uppercase(), &expected);
    }
}

#[test]
fn every_prefixed_opcode() {
    for opcode in 0..=255 {
        let (x, y, z) = fields(opcode);
        let operation = match x {
            0 => ["rlc", "rrc", "rl", "rr", "sla", "sra", "swap", "srl"][y].into(),
            _ => format!("{} {y},", ["bit", "res", "set"][x - 1]),
        };
        check(&format!("{operation} {}", REGISTER[z]), &[0xCB, opcode]);
    }
}

#[test]
fn other_spellings() {
    check("ld a, [hli]", &[0x2A]);
    check("ld [hld], a", &[0x32]);
    check("ldi [hl], a\nldi a, [hl]", &[0x22, 0x2A]);
    check("ldd [hl], a\nldd a, [hl]", &[0x32, 0x3A]);
    check("ld [c], a", &[0xE2]);
    check("ld a, [$FF00 + c]", &[0xF2]);
    check("ldh [$FF44], a", &[0xE0, 0x44]);
    check("ldh a, [rIE]", &[0xF0, 0xFF]);
    check("ld a, [rLY]", &[0xFA, 0x44, 0xFF]);
    check("ld hl, sp - 2 + 1", &[0xF8, 0xFF]);
    check("add sp, -128", &[0xE8, 0x80]);
    check("xor a\nsub [hl]\ncp -1", &[0xAF, 0x96, 0xFE, 0xFF]);
    check("cpl a", &[0x2F]);
    check("jp [hl]", &[0xE9]);
    check("stop $3C", &[0x10, 0x3C]);
}

#[test]
fn relative_jumps_reach_their_limits() {
    check("jr @", &[0x18, 0xFE]);
    check("jr @ + 129", &[0x18, 0x7F]);
    check("jr @ - 126", &[0x18, 0x80]);
    assert_eq!(assemble("jr $FFFE").unwrap().bytes()[..2], [0x18, 0xFC]);
}
