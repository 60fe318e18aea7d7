//! The control word of each opcode, made at compile time.

use super::op::Operand::{Byte, Immediate, Memory, Pair, Sp};
use super::op::{Compute, Effects, Fill, Op, Operand, Reg, SlowPath};

const A: Operand = Byte(Reg::A);
const HL: Operand = Pair(Reg::H, Reg::L);
const AF: Operand = Pair(Reg::A, Reg::F);

/// The control word of every opcode, without its immediate. Those from index 256 are the opcodes
/// that follow CB.
pub const OPS: &[Op; 512] = &{
    let mut ops = [Op::REFUSED; 512];
    let mut index = 0;
    while index < ops.len() {
        ops[index] = op(index);
        index += 1;
    }
    ops
};

/// Returns the entry at `index` of [`OPS`]: one opcode, decoded into the settings with which the
/// fast executor's datapath runs it.
pub const fn op(index: usize) -> Op {
    let opcode = index as u8;
    let (y, z) = (opcode >> 3 & 7, opcode & 7);
    match index {
        0x76 => Op::new(1, 1).then(SlowPath::Halt),
        0xD3 | 0xDB | 0xDD | 0xE3 | 0xE4 | 0xEB | 0xEC | 0xED | 0xF4 | 0xFC | 0xFD => Op::REFUSED,
        0x00..0x40 => first_quarter(y, z),
        0x40..0x80 => on_operand(if y == 6 { y } else { z }, 1, 1).pass(operand(z)).to(operand(y)),
        0x80..0xC0 => accumulate(on_operand(z, 1, 1), y, operand(z)),
        0xC0..0x100 => last_quarter(y, z),
        _ => prefixed(opcode >> 6, y, z),
    }
}

/// Returns the control word of an opcode from 00 to 3F, given its bits 3 to 5 as `y` and 0 to 2 as
/// `z`.
const fn first_quarter(y: u8, z: u8) -> Op {
    let (pair, odd) = (pair(y / 2, Sp), y % 2 == 1);
    let jr = jump(2, 3).compute(Compute::RELATIVE);
    match (z, y) {
        (0, 0) => Op::new(1, 1),
        (0, 1) => Op::new(3, 5).with(Effects::ABSOLUTE).with(Effects::WIDE).pass(Sp).to(Memory),
        (0, 2) => Op::new(1, 1).then(SlowPath::Stop),
        (0, 3) => jr,
        (0, _) => jr.when(y, 2),
        (1, _) if odd => {
            Op::new(1, 2).of(HL, pair).compute(Compute::WIDE_CARRIES).to(HL).flags(b"-0HC")
        }
        (1, _) => Op::new(3, 3).pass(Immediate).to(pair),
        (2, ..4) => move_a(Op::new(1, 2).at(pair), odd),
        (2, _) => move_a(Op::new(1, 2).at(HL).stepping(if y < 6 { 1 } else { -1 }), odd),
        (3, _) => {
            Op::new(1, 2).with_immediate(if odd { 0xFFFF } else { 1 }).of(pair, Immediate).to(pair)
        }
        (4, _) => modify(y, 1, 1).flags(b"Z0H-"),
        (5, _) => modify(y, 1, 1).compute(Compute::SUBTRACT).flags(b"Z1!-"),
        (6, _) => on_operand(y, 2, 1).pass(Immediate).to(operand(y)),
        (_, ..4) => shift(Op::new(1, 1), y, A).flags(b"000C"),
        (_, 4) => Op::new(1, 1).then(SlowPath::DecimalAdjust),
        (_, 5) => modify(7, 1, 0xFF).compute(Compute::XOR).flags(b"-11-"),
        (_, 6) => Op::new(1, 1).flags(b"-001"),
        _ => Op::new(1, 1).flags(b"-00~"),
    }
}

/// Returns the control word of a legal opcode from C0 up.
const fn last_quarter(y: u8, z: u8) -> Op {
    let pair = pair(y / 2, AF);
    match (z, y) {
        (0, ..4) => ret(5).when(y, 2),
        (0, 4 | 6) => {
            move_a(Op::new(2, 3).with(Effects::ABSOLUTE).with(Effects::HIGH_PAGE), y == 6)
        }
        (0, 5) => Op::new(2, 4).of(Sp, Immediate).to(Sp).flags(b"00HC"),
        (0, _) => Op::new(2, 3).of(Sp, Immediate).to(HL).flags(b"00HC"),
        (1, 1) => ret(4),
        (1, 3) => ret(4).then(SlowPath::ReturnFromInterrupt),
        (1, 5) => Op::new(1, 1).pass(HL).with(Effects::JUMP),
        (1, 7) => Op::new(1, 2).pass(HL).to(Sp),
        (1, 6) => pop(3).with_immediate(0xFFF0).of(Memory, Immediate).compute(Compute::AND).to(AF),
        (1, _) => pop(3).pass(Memory).to(pair),
        (2, ..4) => jump(3, 4).when(y, 3),
        (2, 4 | 6) => move_a(Op::new(1, 2).at(Byte(Reg::C)).with(Effects::HIGH_PAGE), y == 6),
        (2, _) => move_a(Op::new(3, 4).with(Effects::ABSOLUTE), y == 7),
        (3, 0) => jump(3, 4),
        (3, 6) => Op::new(1, 1).then(SlowPath::DisableInterrupts),
        (3, 7) => Op::new(1, 1).then(SlowPath::EnableInterrupts),
        (3, _) => Op::REFUSED, // The prefix, which is never looked up by itself.
        (4, _) => push(jump(3, 6)).when(y, 3),
        (5, 1) => push(jump(3, 6)),
        (5, _) => push(Op::new(1, 4).pass(pair)),
        (6, _) => accumulate(Op::new(2, 2), y, Immediate),
        _ => push(jump(1, 4)).with_immediate(8 * y as u16),
    }
}

/// Returns the control word of an opcode after CB: a shift, BIT, RES or SET, by `group`.
const fn prefixed(group: u8, y: u8, z: u8) -> Op {
    let bit = 1 << y;
    match group {
        0 => {
            shift(on_operand(z, 2, 2), y, operand(z)).flags(if y == 6 { b"Z000" } else { b"Z00C" })
        }
        1 => on_operand(z, 2, 1)
            .with_immediate(bit)
            .of(operand(z), Immediate)
            .compute(Compute::AND)
            .flags(b"Z01-"),
        2 => modify(z, 2, !bit).compute(Compute::AND),
        _ => modify(z, 2, bit).compute(Compute::OR),
    }
}

/// Makes `op` an ADD, ADC, SUB, SBC, AND, XOR, OR or CP, by `operation`. A subtraction's carries
/// come out inverted.
const fn accumulate(op: Op, operation: u8, operand: Operand) -> Op {
    let op = op.of(A, operand);
    match operation {
        0 => op.to(A).flags(b"Z0HC"),
        1 => op.compute(Compute::CARRY_IN).to(A).flags(b"Z0HC"),
        2 => op.compute(Compute::SUBTRACT).to(A).flags(b"Z1!!"),
        3 => op.compute(Compute::SUBTRACT).compute(Compute::CARRY_IN).to(A).flags(b"Z1!!"),
        4 => op.compute(Compute::AND).to(A).flags(b"Z010"),
        5 => op.compute(Compute::XOR).to(A).flags(b"Z000"),
        6 => op.compute(Compute::OR).to(A).flags(b"Z000"),
        _ => op.compute(Compute::SUBTRACT).flags(b"Z1!!"),
    }
}

/// Makes `op` an RLC, RRC, RL, RR, SLA, SRA, SWAP or SRL, by `operation`. RL and SLA add a byte to
/// itself.
const fn shift(op: Op, operation: u8, place: Operand) -> Op {
    let op = match operation {
        0 => op.shift_right(place, 7, Fill::Around),
        1 => op.shift_right(place, 1, Fill::Around),
        2 => op.of_twice(place).compute(Compute::CARRY_IN),
        3 => op.shift_right(place, 1, Fill::Zero).compute(Compute::CARRY_IN),
        4 => op.of_twice(place),
        5 => op.shift_right(place, 1, Fill::Sign),
        6 => op.shift_right(place, 4, Fill::Around),
        _ => op.shift_right(place, 1, Fill::Zero),
    };
    op.to(place)
}

/// Starts the control word of an instruction on the operand numbered `index`. If that is (HL), each
/// of the `accesses` adds a machine cycle.
const fn on_operand(index: u8, length: u32, accesses: u32) -> Op {
    match operand(index) {
        Memory => Op::new(length, length + accesses).at(HL),
        _ => Op::new(length, length),
    }
}

/// Starts the control word of an instruction that combines an operand with a constant, in place.
const fn modify(index: u8, length: u32, constant: u16) -> Op {
    let place = operand(index);
    on_operand(index, length, 2).with_immediate(constant).of(place, Immediate).to(place)
}

const fn move_a(op: Op, load: bool) -> Op {
    if load { op.pass(Memory).to(A) } else { op.pass(A).to(Memory) }
}

const fn jump(length: u32, cycles: u32) -> Op {
    Op::new(length, cycles).pass(Immediate).with(Effects::JUMP)
}

const fn ret(cycles: u32) -> Op {
    pop(cycles).pass(Memory).with(Effects::JUMP)
}

const fn push(op: Op) -> Op {
    op.at(Sp).stepping(-2).with(Effects::WIDE).to(Memory)
}

const fn pop(cycles: u32) -> Op {
    Op::new(1, cycles).at(Sp).stepping(2).with(Effects::WIDE)
}

const fn operand(index: u8) -> Operand {
    use Reg::{B, C, D, E, H, L};
    [Byte(B), Byte(C), Byte(D), Byte(E), Byte(H), Byte(L), Memory, A][index as usize]
}

const fn pair(index: u8, last: Operand) -> Operand {
    [Pair(Reg::B, Reg::C), Pair(Reg::D, Reg::E), HL, last][index as usize]
}
