//! The description of each opcode, made at compile time.

use super::alu::Weights;
use super::op::Source::{Constant, Immediate, Loaded, Register};
use super::op::{IMMEDIATE, Jump, LOADED, Op, Pair, RESULT, Reg, SP, SlowPath, Source, ZERO};

/// The opcode that is followed by one of a second set.
pub(super) const PREFIX: u8 = 0xCB;

const A: Source = Register(Reg::A);
const HL: Pair = [Register(Reg::L), Register(Reg::H)];
const AF: Pair = [Register(Reg::F), A];
/// The high byte of the addresses that LDH reaches.
const HIGH_PAGE: Source = Constant(0xFF);

/// The description of every opcode. Those from index 256 are the opcodes that follow [`PREFIX`].
pub(super) const OPS: &[Op; 512] = &{
    let mut ops = [Op::REFUSED; 512];
    let mut index = 0;
    while index < ops.len() {
        ops[index] = op(index);
        index += 1;
    }
    ops
};

/// Returns the index in [`OPS`] of the instruction that starts with these bytes.
#[inline(always)]
pub(super) fn index_of([opcode, second, _]: [u8; 3]) -> usize {
    if opcode == PREFIX { 256 + usize::from(second) } else { opcode.into() }
}

/// Returns the entry at `index` of [`OPS`].
pub(super) const fn op(index: usize) -> Op {
    let opcode = index as u8;
    let (y, z) = (opcode >> 3 & 7, opcode & 7);
    match index {
        0x76 => Op::new(1, 1).then(SlowPath::Halt),
        // `xor a` needs no ALU, which leaves that free for another instruction of a bundle.
        0xAF => Op::new(1, 1).set(A, ZERO).flags(b"1000"),
        0xD3 | 0xDB | 0xDD | 0xE3 | 0xE4 | 0xEB | 0xEC | 0xED | 0xF4 | 0xFC | 0xFD => Op::REFUSED,
        0x00..0x40 => first_quarter(y, z),
        0x70..0x78 => Op::new(1, 2).at(HL).set(Loaded(0), operand(z)),
        0x40..0x80 => on_operand(z, 1, 1).set(operand(y), operand(z)),
        0x80..0xC0 => accumulate(on_operand(z, 1, 1), y, operand(z)),
        0xC0..0x100 => last_quarter(y, z),
        _ => prefixed(opcode >> 6, y, z),
    }
}

/// Describes an opcode from 00 to 3F, given its bits 3 to 5 as `y` and 0 to 2 as `z`.
const fn first_quarter(y: u8, z: u8) -> Op {
    let (pair, odd) = (pair(y / 2, SP), y % 2 == 1);
    let jr = Op::new(2, 3).jumping(Jump::Relative);
    match (z, y) {
        (0, 0) => Op::new(1, 1),
        (0, 1) => Op::new(3, 5).at(IMMEDIATE).wide().storing(SP),
        (0, 2) => Op::new(1, 1).then(SlowPath::Stop),
        (0, 3) => jr,
        (0, _) => jr.when(y, 2),
        (1, _) if odd => {
            Op::new(1, 2).computing(HL, pair, Weights::ADD).set_pair(HL, RESULT).flags(b"-0HC")
        }
        (1, _) => Op::new(3, 3).at(IMMEDIATE).moving(pair),
        (2, ..4) => move_a(Op::new(1, 2).at(pair), odd),
        (2, _) => move_a(Op::new(1, 2).at(HL).stepping(if y < 6 { 1 } else { -1 }).moving(HL), odd),
        (3, _) => Op::new(1, 2).at(pair).stepping(if odd { -1 } else { 1 }).moving(pair),
        (4, _) => modify(y, 1, 1, Weights::ADD).flags(b"Z0H-"),
        (5, _) => modify(y, 1, 1, Weights::SUBTRACT).flags(b"Z1H-"),
        (6, 6) => Op::new(2, 3).at(HL).set(Loaded(0), Immediate(0)),
        (6, _) => Op::new(2, 2).set(operand(y), Immediate(0)),
        (_, ..4) => shift(Op::new(1, 1), y, A).flags(b"000C"),
        (_, 4) => Op::new(1, 1).then(SlowPath::DecimalAdjust),
        (_, 5) => modify(7, 1, 0xFF, Weights::XOR).flags(b"-11-"),
        (_, 6) => Op::new(1, 1).flags(b"-001"),
        // The carry less one borrows just if the carry was clear.
        _ => on_bytes(Op::new(1, 1), ZERO, Constant(1), Weights::SUBTRACT.with_carry(1))
            .flags(b"-00C"),
    }
}

/// Describes a legal opcode from C0 up.
const fn last_quarter(y: u8, z: u8) -> Op {
    let pair = pair(y / 2, AF);
    let jp = Op::new(3, 4).jumping(Jump::To(IMMEDIATE));
    match (z, y) {
        (0, ..4) => ret(5).when(y, 2),
        (0, 4 | 6) => move_a(Op::new(2, 3).at([Immediate(0), HIGH_PAGE]), y == 6),
        (0, 5) => add_to_sp(4).moving(SP),
        (0, _) => add_to_sp(3).moving(HL),
        (1, 1) => ret(4),
        (1, 3) => ret(4).then(SlowPath::ReturnFromInterrupt),
        (1, 5) => Op::new(1, 1).jumping(Jump::To(HL)),
        (1, 7) => Op::new(1, 2).at(HL).moving(SP),
        (1, 6) => pop(3)
            .computing(LOADED, [Constant(0xF0), Constant(0xFF)], Weights::AND)
            .set_pair(AF, RESULT),
        (1, _) => pop(3).set_pair(pair, LOADED),
        (2, ..4) => jp.when(y, 3),
        (2, 4 | 6) => move_a(Op::new(1, 2).at([Register(Reg::C), HIGH_PAGE]), y == 6),
        (2, _) => move_a(Op::new(3, 4).at(IMMEDIATE), y == 7),
        (3, 0) => jp,
        (3, 6) => Op::new(1, 1).then(SlowPath::DisableInterrupts),
        (3, 7) => Op::new(1, 1).then(SlowPath::EnableInterrupts),
        (3, _) => Op::REFUSED, // The prefix, which is never looked up by itself.
        (4, _) => push(3, 6).jumping(Jump::Call(IMMEDIATE)).when(y, 3),
        (5, 1) => push(3, 6).jumping(Jump::Call(IMMEDIATE)),
        (5, _) => push(1, 4).storing(pair),
        (6, _) => accumulate(Op::new(2, 2), y, Immediate(0)),
        _ => push(1, 4).jumping(Jump::Call([Constant(8 * y), ZERO])),
    }
}

/// Describes an opcode after CB: a shift, BIT, RES or SET, by `group`.
const fn prefixed(group: u8, y: u8, z: u8) -> Op {
    let bit = 1 << y;
    match group {
        0 => {
            shift(on_operand(z, 2, 2), y, operand(z)).flags(if y == 6 { b"Z000" } else { b"Z00C" })
        }
        1 => on_bytes(on_operand(z, 2, 1), operand(z), Constant(bit), Weights::AND).flags(b"Z01-"),
        2 => modify(z, 2, !bit, Weights::AND),
        _ => modify(z, 2, bit, Weights::OR),
    }
}

/// Makes `op` an ADD, ADC, SUB, SBC, AND, XOR, OR or CP, by `operation`.
const fn accumulate(op: Op, operation: u8, operand: Source) -> Op {
    let (weights, flags) = match operation {
        0 => (Weights::ADD, b"Z0HC"),
        1 => (Weights::ADD.with_carry(1), b"Z0HC"),
        2 | 7 => (Weights::SUBTRACT, b"Z1HC"),
        3 => (Weights::SUBTRACT.with_carry(-1), b"Z1HC"),
        4 => (Weights::AND, b"Z010"),
        5 => (Weights::XOR, b"Z000"),
        _ => (Weights::OR, b"Z000"),
    };
    let op = on_bytes(op, A, operand, weights).flags(flags);
    match (operation, operand) {
        (7, _) | (4 | 6, Register(Reg::A)) => op,
        _ => op.set(A, RESULT[1]),
    }
}

/// Makes `op` an RLC, RRC, RL, RR, SLA, SRA, SWAP or SRL, by `operation`. Each adds a multiple of
/// its input to itself, and a rotation has the byte in both halves of that input.
const fn shift(op: Op, operation: u8, place: Source) -> Op {
    let (input, weights) = match operation {
        0 => ([place, place], Weights::ADD),
        1 => ([place, place], Weights::SHIFT_RIGHT),
        2 => ([ZERO, place], Weights::ADD.with_carry(1)),
        3 => ([place, ZERO], Weights::SHIFT_RIGHT.with_carry(i8::MIN)),
        4 => ([ZERO, place], Weights::ADD),
        5 => ([place, place], Weights { extends_sign: true, ..Weights::SHIFT_RIGHT }),
        6 => ([place, place], Weights::SHIFT_FOUR),
        _ => ([place, ZERO], Weights::SHIFT_RIGHT),
    };
    op.computing(input, input, weights).set(place, RESULT[1])
}

/// Gives `op` an operation of the ALU on two single bytes.
const fn on_bytes(op: Op, x: Source, y: Source, weights: Weights) -> Op {
    op.computing([ZERO, x], [ZERO, y], weights)
}

/// Starts an instruction that reads the operand numbered `index`. If that is (HL), each of the
/// `accesses` adds a machine cycle.
const fn on_operand(index: u8, length: u32, accesses: u32) -> Op {
    match operand(index) {
        Loaded(_) => Op::new(length, length + accesses).at(HL).loading(),
        _ => Op::new(length, length),
    }
}

/// Starts an instruction that combines an operand with a constant, in place.
const fn modify(index: u8, length: u32, constant: u8, weights: Weights) -> Op {
    let place = operand(index);
    on_bytes(on_operand(index, length, 2), place, Constant(constant), weights).set(place, RESULT[1])
}

/// Starts an instruction that adds its immediate to SP. The flags come from the low bytes.
const fn add_to_sp(cycles: u32) -> Op {
    on_bytes(Op::new(2, cycles).at(SP).plus(IMMEDIATE), SP[0], Immediate(0), Weights::ADD)
        .flags(b"00HC")
}

const fn move_a(op: Op, load: bool) -> Op {
    if load { op.loading().set(A, Loaded(0)) } else { op.set(Loaded(0), A) }
}

const fn ret(cycles: u32) -> Op {
    pop(cycles).jumping(Jump::To(LOADED))
}

const fn push(length: u32, cycles: u32) -> Op {
    let minus_two = [Constant(0xFE), Constant(0xFF)];
    Op::new(length, cycles).at(SP).plus(minus_two).moving(SP).wide()
}

const fn pop(cycles: u32) -> Op {
    Op::new(1, cycles).at(SP).stepping(2).moving(SP).wide().loading()
}

/// Returns the operand that three bits of an opcode name.
pub(super) const fn operand(index: u8) -> Source {
    if index == 6 { Loaded(0) } else { Register(Reg::numbered(index)) }
}

const fn pair(index: u8, last: Pair) -> Pair {
    if index == 3 { last } else { [operand(2 * index + 1), operand(2 * index)] }
}
