//! SM83 instructions as text, in the syntax of the assembler in `swarmboy-roms`.

const REGISTERS: [&str; 8] = ["b", "c", "d", "e", "h", "l", "[hl]", "a"];
const CONDITIONS: [&str; 4] = ["nz", "z", "nc", "c"];
const ARITHMETIC: [&str; 8] = ["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"];
const SHIFTS: [&str; 8] = ["rlc", "rrc", "rl", "rr", "sla", "sra", "swap", "srl"];

/// Returns the text of the instruction at `pc`, given the three bytes that start there.
pub fn disassemble([opcode, low, high]: [u8; 3], pc: u16) -> String {
    let (y, z) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
    let (byte, word, offset) = (format!("${low:02X}"), format!("${high:02X}{low:02X}"), low as i8);
    let target = format!("${:04X}", pc.wrapping_add(2).wrapping_add_signed(offset.into()));
    let (pair, pushed) = (["bc", "de", "hl", "sp"][y / 2], ["bc", "de", "hl", "af"][y / 2]);
    let (register, condition) = (REGISTERS[y], CONDITIONS[y % 4]);
    let with_a = |name, place: &str, load| {
        if load { format!("{name} a, [{place}]") } else { format!("{name} [{place}], a") }
    };
    match (opcode >> 6, z, y) {
        (0, 0, 0) => "nop".into(),
        (0, 0, 1) => format!("ld [{word}], sp"),
        (0, 0, 2) => "stop".into(),
        (0, 0, 3) => format!("jr {target}"),
        (0, 0, _) => format!("jr {condition}, {target}"),
        (0, 1, 0 | 2 | 4 | 6) => format!("ld {pair}, {word}"),
        (0, 1, _) => format!("add hl, {pair}"),
        (0, 2, _) => with_a("ld", ["bc", "de", "hl+", "hl-"][y / 2], y % 2 == 1),
        (0, 3, _) => format!("{} {pair}", ["inc", "dec"][y % 2]),
        (0, 4, _) => format!("inc {register}"),
        (0, 5, _) => format!("dec {register}"),
        (0, 6, _) => format!("ld {register}, {byte}"),
        (0, ..) => ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"][y].into(),
        (1, 6, 6) => "halt".into(),
        (1, ..) => format!("ld {register}, {}", REGISTERS[z]),
        (2, ..) => format!("{} a, {}", ARITHMETIC[y], REGISTERS[z]),
        (_, 0, ..4) => format!("ret {condition}"),
        (_, 0, 4 | 6) => with_a("ldh", &format!("$FF{low:02X}"), y == 6),
        (_, 0, 5) => format!("add sp, {offset}"),
        (_, 0, _) => format!("ld hl, sp{offset:+}"),
        (_, 1, 0 | 2 | 4 | 6) => format!("pop {pushed}"),
        (_, 1, _) => ["ret", "reti", "jp hl", "ld sp, hl"][y / 2].into(),
        (_, 2, ..4) => format!("jp {condition}, {word}"),
        (_, 2, 4 | 6) => with_a("ldh", "c", y == 6),
        (_, 2, _) => with_a("ld", &word, y == 7),
        (_, 3, 0) => format!("jp {word}"),
        (_, 3, 1) => prefixed(low),
        (_, 3, 6) => "di".into(),
        (_, 3, 7) => "ei".into(),
        (_, 4, ..4) => format!("call {condition}, {word}"),
        (_, 5, 0 | 2 | 4 | 6) => format!("push {pushed}"),
        (_, 5, 1) => format!("call {word}"),
        (_, 6, _) => format!("{} a, {byte}", ARITHMETIC[y]),
        (_, 7, _) => format!("rst ${:02X}", 8 * y),
        _ => format!("db ${opcode:02X}"),
    }
}

fn prefixed(opcode: u8) -> String {
    let (y, register) = (usize::from(opcode >> 3 & 7), REGISTERS[usize::from(opcode & 7)]);
    match usize::from(opcode >> 6) {
        0 => format!("{} {register}", SHIFTS[y]),
        group => format!("{} {y}, {register}", ["bit", "res", "set"][group - 1]),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_instruction_assembles_back_to_its_bytes() {
        let plain = (0..=255).flat_map(|opcode| [[opcode, 0x12, 0x34], [opcode, 0xF0, 0xFF]]);
        let prefixed = (0..=255).map(|opcode| [0xCB, opcode, 0]);
        for bytes in plain.filter(|bytes| bytes[0] != 0x10).chain(prefixed) {
            let text = super::disassemble(bytes, 0x200);
            let rom = swarmboy_roms::assemble(&format!("org $200\n{text}\nEnd:")).unwrap();
            let assembled = &rom.bytes()[0x200..rom.symbol("End").unwrap().into()];
            assert!(
                !assembled.is_empty() && bytes.starts_with(assembled),
                "{bytes:02X?} gave {text}"
            );
        }
    }
}
