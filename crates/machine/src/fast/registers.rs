//! The processor's registers, as the fast executor holds them.

use bytemuck::{Pod, Zeroable};

use super::alu::F_SHIFT;
use super::op::Reg;
use crate::cpu::{Flags, Registers};

/// The processor's registers, packed into words so that a GPU selects them and never indexes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct RegisterFile {
    /// C, B, E and D, from the low byte.
    pub(super) low: u32,
    /// L, H, A and F, from the low byte.
    pub(super) high: u32,
    pub(super) sp: u32,
    pub(super) pc: u32,
}

impl From<Registers> for RegisterFile {
    #[inline(always)]
    fn from(Registers { c, b, e, d, l, h, a, f, sp, pc }: Registers) -> Self {
        let (low, high) =
            (u32::from_le_bytes([c, b, e, d]), u32::from_le_bytes([l, h, a, f.bits()]));
        Self { low, high, sp: sp.into(), pc: pc.into() }
    }
}

impl From<RegisterFile> for Registers {
    #[inline(always)]
    fn from(file: RegisterFile) -> Self {
        let ([c, b, e, d], [l, h, a, f]) = (file.low.to_le_bytes(), file.high.to_le_bytes());
        let (f, sp, pc) = (Flags::from_bits_retain(f), file.sp as u16, file.pc as u16);
        Self { c, b, e, d, l, h, a, f, sp, pc }
    }
}

impl RegisterFile {
    #[inline(always)]
    pub(super) fn get(&self, register: Reg) -> u32 {
        let word = if (register as u32) < 4 { self.low } else { self.high };
        word >> (register as u32 % 4 * 8) & 0xFF
    }

    /// Sets a register to the low byte of `value`.
    #[inline(always)]
    pub(super) fn set(&mut self, register: Reg, value: u32) {
        let shift = register as u32 % 4 * 8;
        let with_value = |word: u32| word & !(0xFF << shift) | (value & 0xFF) << shift;
        (self.low, self.high) = match (register as u32) < 4 {
            true => (with_value(self.low), self.high),
            false => (self.low, with_value(self.high)),
        };
    }

    /// Returns whether any of `flags` is set.
    #[inline(always)]
    pub(super) fn has(&self, flags: Flags) -> bool {
        self.high & u32::from(flags.bits()) << F_SHIFT != 0
    }

    /// Returns these registers if `keep`, or else `new`, without a branch.
    #[inline(always)]
    pub(super) fn unless(self, keep: bool, new: Self) -> Self {
        let choose = |old, new| core::hint::select_unpredictable(keep, old, new);
        Self {
            low: choose(self.low, new.low),
            high: choose(self.high, new.high),
            sp: choose(self.sp, new.sp),
            pc: choose(self.pc, new.pc),
        }
    }
}
