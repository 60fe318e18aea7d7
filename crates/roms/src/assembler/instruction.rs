//! Encodes SM83 instructions. An entry's place in a table below is its field in the opcode.

use super::expression::Value;
use super::operand::Operand::{self, Fixed, Immediate, Memory, StackOffset};
use super::operand::index_of;
use crate::error::Mistake;

const REGISTERS: &[&str] = &["b", "c", "d", "e", "h", "l", "[hl]", "a"];
const PAIRS: &[&str] = &["bc", "de", "hl", "sp"];
const STACK_PAIRS: &[&str] = &["bc", "de", "hl", "af"];
const POINTERS: &[&str] = &["[bc]", "[de]", "[hl+]", "[hl-]"];
const CONDITIONS: &[&str] = &["nz", "z", "nc", "c"];

const ARITHMETIC: &[&str] = &["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"];
const SHIFTS: &[&str] = &["rlc", "rrc", "rl", "rr", "sla", "sra", "swap", "srl"];
const ON_ACCUMULATOR: &[&str] = &["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"];
const ON_BIT: &[&str] = &["bit", "res", "set"];

/// An instruction's opcode, and what follows it.
struct Encoding(u8, Tail);

/// The part of an instruction beyond its first opcode byte, before its value is range-checked.
enum Tail {
    None,
    /// The second byte of a prefixed opcode.
    Opcode(u8),
    Byte(Value),
    Word(Value),
    /// A signed byte added to SP.
    Offset(Value),
    /// The target of a relative jump.
    Target(Value),
    /// An address in the page at `$FF00`.
    HighPage(Value),
    /// A prefixed opcode, and the bit number to put in it.
    Bit(u8, Value),
    /// The address to put in the opcode of a restart.
    Vector(Value),
}

pub fn check_mnemonic(mnemonic: &str) -> Result<(), Mistake> {
    sample_operands(mnemonic).map(drop)
}

/// Encodes an SM83 instruction that will be placed at `address`, and returns its machine code.
pub fn encode(mnemonic: &str, operands: &[Operand], address: usize) -> Result<Vec<u8>, Mistake> {
    let Some(Encoding(opcode, tail)) = select_encoding(mnemonic, operands) else {
        let samples = sample_operands(mnemonic)?.iter();
        let samples = samples.map(|sample| format!("`{}`", [mnemonic, sample].join(" ").trim()));
        return Err(Mistake::new(
            format!("`{mnemonic}` cannot take these operands"),
            format!("write it as in {}", samples.collect::<Vec<_>>().join(", ")),
        ));
    };
    Ok(match tail {
        Tail::None => vec![opcode],
        Tail::Opcode(second) => vec![opcode, second],
        Tail::Byte(value) => vec![opcode, value.byte()?],
        Tail::Word(value) => [&[opcode][..], &value.word()?].concat(),
        Tail::Offset(value) => vec![opcode, value.within(-128..=127, "an offset")? as u8],
        Tail::Target(target) => vec![opcode, distance(address, target)?],
        Tail::HighPage(address) => vec![opcode, high_page(address)?],
        Tail::Bit(second, bit) => {
            vec![opcode, second | (bit.within(0..=7, "a bit")? as u8) << 3]
        }
        Tail::Vector(vector) => vec![opcode | restart(vector)?],
    })
}

/// Returns the encoding of an instruction, or `None` if the mnemonic cannot take these operands.
fn select_encoding(mnemonic: &str, operands: &[Operand]) -> Option<Encoding> {
    match (mnemonic, operands) {
        (_, []) => without_operands(mnemonic),
        ("ld", &[to, from]) => load(to, from),
        ("ldh", &[to, from]) => load_high(to, from),
        ("ldi", [Fixed("[hl]"), Fixed("a")]) => one_byte(0x22),
        ("ldi", [Fixed("a"), Fixed("[hl]")]) => one_byte(0x2A),
        ("ldd", [Fixed("[hl]"), Fixed("a")]) => one_byte(0x32),
        ("ldd", [Fixed("a"), Fixed("[hl]")]) => one_byte(0x3A),
        ("push", [pair]) => one_byte(0xC5 | pair.index_in(STACK_PAIRS)? << 4),
        ("pop", [pair]) => one_byte(0xC1 | pair.index_in(STACK_PAIRS)? << 4),
        ("inc", &[operand]) => inc_or_dec(operand, 0x04, 0x03),
        ("dec", &[operand]) => inc_or_dec(operand, 0x05, 0x0B),
        ("add", [Fixed("hl"), pair]) => one_byte(0x09 | pair.index_in(PAIRS)? << 4),
        ("add", &[Fixed("sp"), Immediate(offset)]) => Some(Encoding(0xE8, Tail::Offset(offset))),
        ("cpl", [Fixed("a")]) => without_operands(mnemonic),
        ("stop", &[Immediate(padding)]) => Some(Encoding(0x10, Tail::Byte(padding))),
        ("jp" | "jr" | "call" | "ret" | "rst", _) => jump(mnemonic, operands),
        (_, &[operand] | &[Fixed("a"), operand]) if ARITHMETIC.contains(&mnemonic) => {
            let operation = index_of(mnemonic, ARITHMETIC)? << 3;
            match operand {
                Immediate(value) => Some(Encoding(0xC6 | operation, Tail::Byte(value))),
                _ => one_byte(0x80 | operation | operand.index_in(REGISTERS)?),
            }
        }
        (_, [register]) => {
            let second = index_of(mnemonic, SHIFTS)? << 3 | register.index_in(REGISTERS)?;
            Some(Encoding(0xCB, Tail::Opcode(second)))
        }
        (_, &[Immediate(bit), register]) => {
            let second = (index_of(mnemonic, ON_BIT)? + 1) << 6 | register.index_in(REGISTERS)?;
            Some(Encoding(0xCB, Tail::Bit(second, bit)))
        }
        _ => None,
    }
}

fn one_byte(opcode: u8) -> Option<Encoding> {
    Some(Encoding(opcode, Tail::None))
}

fn without_operands(mnemonic: &str) -> Option<Encoding> {
    match mnemonic {
        "nop" => one_byte(0x00),
        "stop" => Some(Encoding(0x10, Tail::Opcode(0x00))),
        "halt" => one_byte(0x76),
        "ret" => one_byte(0xC9),
        "reti" => one_byte(0xD9),
        "di" => one_byte(0xF3),
        "ei" => one_byte(0xFB),
        _ => one_byte(0x07 | index_of(mnemonic, ON_ACCUMULATOR)? << 3),
    }
}

fn load(to: Operand, from: Operand) -> Option<Encoding> {
    match (to, from) {
        // The opcode that `ld [hl], [hl]` would have is HALT's.
        (Fixed("[hl]"), Fixed("[hl]")) => None,
        (Fixed("[c]"), _) | (_, Fixed("[c]")) => load_high(to, from),
        (Fixed("sp"), Fixed("hl")) => one_byte(0xF9),
        (Fixed("hl"), StackOffset(offset)) => Some(Encoding(0xF8, Tail::Offset(offset))),
        (Memory(address), Fixed("sp")) => Some(Encoding(0x08, Tail::Word(address))),
        (Memory(address), Fixed("a")) => Some(Encoding(0xEA, Tail::Word(address))),
        (Fixed("a"), Memory(address)) => Some(Encoding(0xFA, Tail::Word(address))),
        (_, Fixed("a")) if let Some(pointer) = to.index_in(POINTERS) => {
            one_byte(0x02 | pointer << 4)
        }
        (Fixed("a"), _) if let Some(pointer) = from.index_in(POINTERS) => {
            one_byte(0x0A | pointer << 4)
        }
        (_, Immediate(value)) => Some(match to.index_in(PAIRS) {
            Some(pair) => Encoding(0x01 | pair << 4, Tail::Word(value)),
            None => Encoding(0x06 | to.index_in(REGISTERS)? << 3, Tail::Byte(value)),
        }),
        _ => one_byte(0x40 | to.index_in(REGISTERS)? << 3 | from.index_in(REGISTERS)?),
    }
}

fn load_high(to: Operand, from: Operand) -> Option<Encoding> {
    match (to, from) {
        (Memory(address), Fixed("a")) => Some(Encoding(0xE0, Tail::HighPage(address))),
        (Fixed("a"), Memory(address)) => Some(Encoding(0xF0, Tail::HighPage(address))),
        (Fixed("[c]"), Fixed("a")) => one_byte(0xE2),
        (Fixed("a"), Fixed("[c]")) => one_byte(0xF2),
        _ => None,
    }
}

/// Encodes INC or DEC, given its opcodes for B and for BC.
fn inc_or_dec(operand: Operand, on_register: u8, on_pair: u8) -> Option<Encoding> {
    match operand.index_in(PAIRS) {
        Some(pair) => one_byte(on_pair | pair << 4),
        None => one_byte(on_register | operand.index_in(REGISTERS)? << 3),
    }
}

fn jump(mnemonic: &str, operands: &[Operand]) -> Option<Encoding> {
    let when = |opcode: u8, flag: Operand| Some(opcode | flag.index_in(CONDITIONS)? << 3);
    Some(match (mnemonic, operands) {
        ("jp", [Fixed("hl" | "[hl]")]) => Encoding(0xE9, Tail::None),
        ("jp", &[Immediate(to)]) => Encoding(0xC3, Tail::Word(to)),
        ("jp", &[flag, Immediate(to)]) => Encoding(when(0xC2, flag)?, Tail::Word(to)),
        ("jr", &[Immediate(to)]) => Encoding(0x18, Tail::Target(to)),
        ("jr", &[flag, Immediate(to)]) => Encoding(when(0x20, flag)?, Tail::Target(to)),
        ("call", &[Immediate(to)]) => Encoding(0xCD, Tail::Word(to)),
        ("call", &[flag, Immediate(to)]) => Encoding(when(0xC4, flag)?, Tail::Word(to)),
        ("ret", &[flag]) => Encoding(when(0xC0, flag)?, Tail::None),
        ("rst", &[Immediate(to)]) => Encoding(0xC7, Tail::Vector(to)),
        _ => return None,
    })
}

/// Returns the operand of a relative jump at `address`, which counts from the jump's end.
fn distance(address: usize, target: Value) -> Result<u8, Mistake> {
    target.word()?;
    // PC wraps, so the top of memory is within reach of the bottom.
    let distance = target.map(|target| i64::from((target - address as i64 - 2) as i16));
    let distance = distance.get();
    i8::try_from(distance).map(i8::cast_unsigned).map_err(|_| {
        Mistake::new(
            format!("the target is {distance} bytes away, and `jr` reaches from -128 to 127"),
            "use `jp`",
        )
    })
}

fn high_page(address: Value) -> Result<u8, Mistake> {
    match address.get() {
        address @ (0x00..=0xFF | 0xFF00..=0xFFFF) => Ok(address as u8),
        address => Err(Mistake::new(
            format!("`ldh` reaches $FF00 to $FFFF, and not ${address:04X}"),
            "use `ld`",
        )),
    }
}

fn restart(vector: Value) -> Result<u8, Mistake> {
    if vector.is(|vector| vector & !0x38 != 0) {
        return Err(Mistake::new(
            format!("`rst` cannot reach ${:02X}", vector.get()),
            "use a multiple of 8 from $00 to $38, or `call`",
        ));
    }
    Ok(vector.get() as u8)
}

/// Returns examples of the operands that a mnemonic accepts, to show in an error. Fails if the
/// mnemonic is unknown.
fn sample_operands(mnemonic: &str) -> Result<&'static [&'static str], Mistake> {
    Ok(match mnemonic {
        "ld" => &["b, c", "b, 1", "b, [hl]", "a, [de]", "[$C000], a", "bc, $1234", "hl, sp+1"],
        "ldh" => &["a, [$FF44]", "[c], a"],
        "ldi" | "ldd" => &["a, [hl]", "[hl], a"],
        "push" | "pop" => &["bc", "af"],
        "inc" | "dec" => &["b", "[hl]", "bc"],
        "add" => &["a, b", "a, 1", "hl, bc", "sp, -1"],
        "jp" => &["label", "nz, label", "hl"],
        "jr" | "call" => &["label", "nz, label"],
        "ret" => &["", "nz"],
        "rst" => &["$38"],
        _ if ARITHMETIC.contains(&mnemonic) => &["a, b", "a, [hl]", "a, 1"],
        _ if SHIFTS.contains(&mnemonic) => &["b", "[hl]"],
        _ if ON_BIT.contains(&mnemonic) => &["7, b", "0, [hl]"],
        _ if without_operands(mnemonic).is_some() => &[""],
        "section" | "include" | "incbin" | "macro" | "rept" | "if" => {
            return Err(Mistake::new(
                format!("this assembler has no `{mnemonic}`"),
                "write the code out in one source, and place it with `org` and `bank`",
            ));
        }
        _ => {
            return Err(Mistake::new(
                format!("`{mnemonic}` is not an instruction or a directive"),
                "check its spelling; a label ends with `:`, and a constant is `NAME equ 1`",
            ));
        }
    })
}
