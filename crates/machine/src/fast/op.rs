//! A description of an instruction, from which the fast executor works on a CPU and on a GPU.

use super::alu::{Alu, FlagRule, Weights};
use crate::cpu::Flags;

/// A byte of the register file, in the order in which they lie there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the registers' own names")]
pub enum Reg {
    C,
    B,
    E,
    D,
    L,
    H,
    A,
    F,
}

impl Reg {
    pub(super) const ALL: [Self; 8] =
        [Self::C, Self::B, Self::E, Self::D, Self::L, Self::H, Self::A, Self::F];

    /// Returns the register that three bits of an opcode name. They must not be 6, which is (HL).
    #[inline(always)]
    pub(super) const fn numbered(number: u8) -> Self {
        if number == 7 { Self::A } else { Self::ALL[(number as usize ^ 1) % 8] }
    }
}

/// A slow path: the work that the fast executor still has to do for a rare instruction after the
/// stages that all instructions share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlowPath {
    /// After a short jump backwards, skips passes of the loop if it only waits.
    MayIdle,
    /// After a `dec r` that is followed by a `jr nz` back to it, runs many rounds of that loop at
    /// once.
    Countdown(Reg),
    /// After the jump that closes a loop which copies or fills memory, runs many rounds of it at once.
    Transfer,
    /// Corrects A to binary-coded decimal, for DAA.
    DecimalAdjust,
    /// Clears the interrupt master enable, for DI.
    DisableInterrupts,
    /// Sets the interrupt master enable one instruction late, for EI.
    EnableInterrupts,
    /// Sets the interrupt master enable at once, for RETI.
    ReturnFromInterrupt,
    /// Puts the processor to sleep until an interrupt is pending, for HALT.
    Halt,
    /// Puts the processor to sleep until a button is down, for STOP.
    Stop,
}

/// Where a byte that an instruction uses comes from. An index of 0 means the low byte of two, and 1
/// the high byte.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Register(Reg),
    Sp(u8),
    Constant(u8),
    /// The bytes after the opcode. A single one is extended with its sign.
    Immediate(u8),
    /// The memory at the instruction's address.
    Loaded(u8),
    /// The instruction's address plus its [step](Op::step).
    Moved(u8),
    /// The ALU's result. That of an operation on single bytes is the high byte.
    Result(u8),
}

/// The sources of a 16-bit value, with the low byte first.
pub(super) type Pair = [Source; 2];

pub(super) const ZERO: Source = Source::Constant(0);
pub(super) const SP: Pair = [Source::Sp(0), Source::Sp(1)];
pub(super) const IMMEDIATE: Pair = [Source::Immediate(0), Source::Immediate(1)];
pub(super) const LOADED: Pair = [Source::Loaded(0), Source::Loaded(1)];
const MOVED: Pair = [Source::Moved(0), Source::Moved(1)];
pub(super) const RESULT: Pair = [Source::Result(0), Source::Result(1)];

/// Where an instruction sends PC, if its condition holds.
#[derive(Clone, Copy)]
pub(super) enum Jump {
    /// To the next instruction plus the immediate.
    Relative,
    To(Pair),
    /// To this target, with the address of the next instruction as the value to store.
    Call(Pair),
}

/// The state of a flag that a jump depends on. With no flag, the condition always holds.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub flag: Flags,
    pub is_set: bool,
}

/// What one opcode does, as settings of the stages that every instruction goes through: work out an
/// address, load from it, compute, write registers, store, and jump.
#[derive(Clone, Copy)]
pub(super) struct Op {
    /// The length in bytes, or 0 for an opcode that only the precise executor runs.
    pub(super) length: u32,
    pub(super) cycles: u32,
    pub(super) condition: Condition,
    /// The machine cycles that the instruction takes if its condition fails. It then does nothing.
    pub(super) cycles_if_not: u32,
    /// The address is this base plus the offset.
    pub(super) base: Pair,
    pub(super) offset: Pair,
    /// What is added to the address to give [`Source::Moved`].
    pub(super) step: i16,
    pub(super) loads: bool,
    /// Whether the load or the store is of two bytes.
    pub(super) is_wide: bool,
    pub(super) alu: Option<Alu<Source>>,
    pub(super) flags: FlagRule,
    pub(super) writes: [Option<(Reg, Source)>; 3],
    /// Whether SP becomes [`Source::Moved`].
    pub(super) moves_sp: bool,
    pub(super) stored: Option<Pair>,
    pub(super) jump: Option<Jump>,
    pub(super) slow_path: Option<SlowPath>,
}

impl Op {
    pub(super) const REFUSED: Self = Self::new(0, 0);

    /// Returns an instruction that does nothing but take `length` bytes and `cycles` machine
    /// cycles.
    pub(super) const fn new(length: u32, cycles: u32) -> Self {
        Self {
            length,
            cycles,
            condition: Condition { flag: Flags::empty(), is_set: false },
            cycles_if_not: cycles,
            base: [ZERO; 2],
            offset: [ZERO; 2],
            step: 0,
            loads: false,
            is_wide: false,
            alu: None,
            flags: FlagRule::KEEP,
            writes: [None; 3],
            moves_sp: false,
            stored: None,
            jump: None,
            slow_path: None,
        }
    }

    #[inline(always)]
    pub(super) const fn is_refused(&self) -> bool {
        self.length == 0
    }

    /// Returns the immediate of an instruction that starts with these bytes.
    #[inline(always)]
    pub(super) fn immediate(length: u32, [_, low, high]: [u8; 3]) -> u16 {
        if length == 2 { i16::from(low as i8) as u16 } else { u16::from_le_bytes([low, high]) }
    }

    /// Makes the instruction conditional on NZ, Z, NC or C, by the low two bits of `condition`.
    pub(super) const fn when(self, condition: u8, cycles_if_not: u32) -> Self {
        let flag = if condition & 2 == 0 { Flags::Z } else { Flags::C };
        Self { condition: Condition { flag, is_set: condition & 1 == 1 }, cycles_if_not, ..self }
    }

    /// Sets the base of the instruction's address.
    pub(super) const fn at(self, base: Pair) -> Self {
        Self { base, ..self }
    }

    /// Sets the offset of the instruction's address.
    pub(super) const fn plus(self, offset: Pair) -> Self {
        Self { offset, ..self }
    }

    pub(super) const fn stepping(self, step: i16) -> Self {
        Self { step, ..self }
    }

    /// Returns whether this is an INC or a DEC of a pair. A DMG's OAM can suffer from that.
    #[inline(always)]
    pub(super) const fn only_steps(&self) -> bool {
        self.step != 0 && !self.loads && self.stored.is_none() && self.jump.is_none()
    }

    pub(super) const fn loading(self) -> Self {
        Self { loads: true, ..self }
    }

    pub(super) const fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub(super) const fn computing(self, x: Pair, y: Pair, weights: Weights) -> Self {
        Self { alu: Some(Alu { x, y, weights }), ..self }
    }

    /// Sets what happens to Z, N, H and C, in the notation of [`FlagRule::new`].
    pub(super) const fn flags(self, rule: &[u8; 4]) -> Self {
        Self { flags: FlagRule::new(rule), ..self }
    }

    /// Writes a byte to `place`, which is a register, or the memory as [`Source::Loaded`].
    pub(super) const fn set(mut self, place: Source, value: Source) -> Self {
        let Source::Register(register) = place else {
            return self.storing([value, ZERO]);
        };
        let mut free = 0;
        while self.writes[free].is_some() {
            free += 1;
        }
        self.writes[free] = Some((register, value));
        self
    }

    /// Writes two bytes to a pair of registers.
    pub(super) const fn set_pair(self, [low, high]: Pair, values: Pair) -> Self {
        self.set(low, values[0]).set(high, values[1])
    }

    /// Writes [`Source::Moved`] to SP or to a pair of registers.
    pub(super) const fn moving(self, pair: Pair) -> Self {
        match pair[0] {
            Source::Sp(_) => Self { moves_sp: true, ..self },
            _ => self.set_pair(pair, MOVED),
        }
    }

    pub(super) const fn storing(self, value: Pair) -> Self {
        Self { stored: Some(value), ..self }
    }

    pub(super) const fn jumping(self, jump: Jump) -> Self {
        Self { jump: Some(jump), ..self }
    }

    pub(super) const fn then(self, slow_path: SlowPath) -> Self {
        Self { slow_path: Some(slow_path), ..self }
    }
}
