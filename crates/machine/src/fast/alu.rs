//! The fast executor's ALU, in which every operation is one weighted sum.
//!
//! A GPU works out such a sum with two instructions, whatever the weights are. An operation on
//! single bytes has its inputs and its result in the high byte of 16 bits, so that its carries lie
//! where those of a 16-bit addition do.

use super::target::Target;
use crate::cpu::Flags;

/// How far up F lies in the word of registers that holds it.
pub(super) const F_SHIFT: u32 = 24;
const ZERO: u32 = (Flags::Z.bits() as u32) << F_SHIFT;
const CARRY: u32 = (Flags::C.bits() as u32) << F_SHIFT;

/// An operation of the ALU, with its two 16-bit inputs.
#[derive(Clone, Copy)]
pub(super) struct Alu<Byte> {
    pub x: [Byte; 2],
    pub y: [Byte; 2],
    pub weights: Weights,
}

/// What the ALU multiplies each of its terms by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Weights {
    pub x: i8,
    pub y: i8,
    /// The weight of the bits that X and Y both have.
    pub both: i8,
    /// The weight of the carry flag, which counts as 1 in the high byte.
    pub carry: i8,
    /// Whether the high bytes of X and Y are replaced by copies of their signs.
    pub extends_sign: bool,
}

impl Weights {
    pub const ADD: Self = Self::new(1, 1, 0);
    pub const SUBTRACT: Self = Self::new(1, -1, 0);
    pub const AND: Self = Self::new(0, 0, 1);
    pub const OR: Self = Self::new(1, 1, -1);
    pub const XOR: Self = Self::new(1, 1, -2);
    /// With X and Y the same, this shifts their low byte into the high byte, short by one bit.
    pub const SHIFT_RIGHT: Self = Self::new(64, 64, 0);
    /// With X and Y the same, this shifts them left by four bits.
    pub const SHIFT_FOUR: Self = Self::new(8, 8, 0);

    const fn new(x: i8, y: i8, both: i8) -> Self {
        Self { x, y, both, carry: 0, extends_sign: false }
    }

    pub const fn with_carry(self, carry: i8) -> Self {
        Self { carry, ..self }
    }

    #[inline(always)]
    pub const fn shifts_right(self) -> bool {
        self.x == Self::SHIFT_RIGHT.x
    }

    /// Returns the weights as [`compute`] takes them.
    #[inline(always)]
    pub const fn packed(self) -> u32 {
        u32::from_le_bytes([self.x as u8, self.y as u8, self.both as u8, self.carry as u8])
    }
}

/// What becomes of each flag. One that is in none of the three sets is cleared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FlagRule {
    /// The flags that are taken from the ALU.
    pub follow: Flags,
    pub keep: Flags,
    pub set: Flags,
}

impl FlagRule {
    pub const KEEP: Self = Self::new(b"----");

    /// Reads a rule for Z, N, H and C from four characters: `0`, `1`, `-` to keep the flag, or its
    /// letter to take it from the ALU.
    pub const fn new(rule: &[u8; 4]) -> Self {
        let mut sets = [0; 4];
        let mut flag = 0;
        while flag < 4 {
            let set = match rule[flag] {
                b'0' => 3,
                b'1' => 2,
                b'-' => 1,
                _ => 0,
            };
            sets[set] |= Flags::Z.bits() >> flag;
            flag += 1;
        }
        Self {
            follow: Flags::from_bits_retain(sets[0]),
            keep: Flags::from_bits_retain(sets[1]),
            set: Flags::from_bits_retain(sets[2]),
        }
    }

    /// Returns the rule that has the effect of this one and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            follow: next.follow | (self.follow & next.keep),
            keep: self.keep & next.keep,
            set: next.set | (self.set & next.keep),
        }
    }

    /// Returns the three sets as [`with_flags`] takes them.
    #[inline(always)]
    pub fn masks(self) -> [u32; 3] {
        let mask = |flags: Flags| u32::from(flags.bits()) << F_SHIFT;
        [mask(self.follow), mask(self.keep), mask(self.set)]
    }
}

/// Returns the weighted sum of `operands`, which has X in its low half and Y in its high half, and
/// the flags Z, H and C of that sum. `high` is the word of registers that holds F, and the flags are
/// returned where it has them.
#[inline(always)]
pub(super) fn compute<T: Target>(
    operands: u32,
    high: u32,
    weights: u32,
    shifts_right: bool,
) -> (u32, u32) {
    let y = operands >> 16;
    let result = T::weigh([operands, operands & y | (high & CARRY) >> 4], weights);

    // Bit n is the carry into bit n. One product moves bit 12 to H and bit 16 to C, or after a shift
    // to the right, bit 7 to C.
    let carries = ((operands ^ y) & 0xFFFF ^ result) & 0x1_1080;
    let flags = carries.wrapping_mul(if shifts_right { 1 << 21 } else { 1 << 17 | 1 << 12 });
    (result, flags | if result & 0xFF00 == 0 { ZERO } else { 0 })
}

/// Returns the word of registers that holds F, with new flags. Only the top four bits of `computed`
/// and of each mask are used.
#[inline(always)]
pub(super) fn with_flags(high: u32, computed: u32, [follow, keep, set]: [u32; 3]) -> u32 {
    const FLAGS: u32 = (Flags::all().bits() as u32) << F_SHIFT;
    high & !FLAGS | (computed & follow | set | high & keep) & FLAGS
}
