//! Arithmetic, with the flags that it gives. Each doc lists Z, N, H and C: a letter for a flag
//! that follows the result, a digit for a fixed one, and `-` for one that is kept.

use crate::cpu::Flags;

#[inline]
fn flags(z: bool, n: bool, h: bool, c: bool) -> Flags {
    let bits = [z, n, h, c].into_iter().fold(0, |bits, set| bits << 1 | u8::from(set));
    Flags::from_bits_retain(bits << 4)
}

/// Computes one of ADD, ADC (`Z0HC`), SUB, SBC (`Z1HC`), AND (`Z010`), XOR, OR (`Z000`) and CP
/// (`Z1HC`), numbered as in their opcodes. Returns the new A and the flags.
#[inline]
pub fn accumulate(operation: u8, a: u8, operand: u8, f: Flags) -> (u8, Flags) {
    let carry = f.contains(Flags::C);
    let logic = |result: u8, h| (result, flags(result == 0, false, h, false));
    match operation {
        0 => add(a, operand, false),
        1 => add(a, operand, carry),
        2 => subtract(a, operand, false),
        3 => subtract(a, operand, carry),
        4 => logic(a & operand, true),
        5 => logic(a ^ operand, false),
        6 => logic(a | operand, false),
        _ => (a, subtract(a, operand, false).1),
    }
}

#[inline]
fn add(x: u8, y: u8, carry: bool) -> (u8, Flags) {
    let (sum, c) = x.carrying_add(y, carry);
    let h = (x & 0x0F) + (y & 0x0F) + u8::from(carry) > 0x0F;
    (sum, flags(sum == 0, false, h, c))
}

#[inline]
fn subtract(x: u8, y: u8, borrow: bool) -> (u8, Flags) {
    let (difference, c) = x.borrowing_sub(y, borrow);
    let h = x & 0x0F < (y & 0x0F) + u8::from(borrow);
    (difference, flags(difference == 0, true, h, c))
}

/// Returns the result and the flags of INC r, which sets Z and H by the result, clears N and keeps
/// C.
#[inline]
pub fn increment(value: u8, f: Flags) -> (u8, Flags) {
    let (result, new) = add(value, 1, false);
    (result, (new - Flags::C) | (f & Flags::C))
}

/// Returns the result and the flags of DEC r, which sets Z and H by the result, sets N and keeps C.
#[inline]
pub fn decrement(value: u8, f: Flags) -> (u8, Flags) {
    let (result, new) = subtract(value, 1, false);
    (result, (new - Flags::C) | (f & Flags::C))
}

/// Returns the result and the flags of RLC, RRC, RL, RR, SLA, SRA, SWAP or SRL, numbered as in
/// their opcodes. Z and C follow the result, and N and H are cleared.
#[inline]
pub fn shift(operation: u8, value: u8, f: Flags) -> (u8, Flags) {
    let carry = u8::from(f.contains(Flags::C));
    let (top, bottom) = (value >> 7 == 1, value & 1 == 1);
    let (result, c) = match operation {
        0 => (value.rotate_left(1), top),
        1 => (value.rotate_right(1), bottom),
        2 => (value << 1 | carry, top),
        3 => (value >> 1 | carry << 7, bottom),
        4 => (value << 1, top),
        5 => (value >> 1 | value & 0x80, bottom),
        6 => (value.rotate_left(4), false),
        _ => (value >> 1, bottom),
    };
    (result, flags(result == 0, false, false, c))
}

/// Returns the flags after the BIT instruction, which sets Z if the tested bit is 0, clears N, sets
/// H and keeps C.
#[inline]
pub fn test_bit(bit: u8, value: u8, f: Flags) -> Flags {
    flags(value >> (bit % 8) & 1 == 0, false, true, f.contains(Flags::C))
}

/// Returns the sum and the flags of ADD HL, rr. Z is kept, N is cleared, and H and C are the
/// carries out of bits 11 and 15.
#[inline]
pub fn add_pair(hl: u16, pair: u16, f: Flags) -> (u16, Flags) {
    let (sum, c) = hl.overflowing_add(pair);
    (sum, flags(f.contains(Flags::Z), false, (hl & 0x0FFF) + (pair & 0x0FFF) > 0x0FFF, c))
}

/// Returns the sum and the flags of ADD SP, e or LD HL, SP+e. Z and N are cleared, and H and C are
/// the carries of the low byte.
#[inline]
pub fn offset_stack(sp: u16, offset: u8) -> (u16, Flags) {
    (sp.wrapping_add_signed((offset as i8).into()), add(sp as u8, offset, false).1 - Flags::Z)
}

/// Returns the new A and the flags after DAA, the decimal adjustment. Z and C follow the result, N
/// is kept and H is cleared.
#[inline]
pub fn decimal_adjust(a: u8, f: Flags) -> (u8, Flags) {
    let subtracted = f.contains(Flags::N);
    let low = f.contains(Flags::H) || (!subtracted && a & 0x0F > 0x09);
    let high = f.contains(Flags::C) || (!subtracted && a > 0x99);
    let correction = if low { 0x06 } else { 0 } | if high { 0x60 } else { 0 };
    let result = if subtracted { a.wrapping_sub(correction) } else { a.wrapping_add(correction) };
    (result, flags(result == 0, subtracted, false, high))
}
