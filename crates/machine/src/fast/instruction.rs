//! Runs one instruction from its description, as a CPU does.
//!
//! Where the opcode is a constant, the compiler folds all this down to what that opcode does.

use super::alu::{compute, with_flags};
use super::op::{Jump, Op, Pair, SlowPath, Source};
use super::registers::RegisterFile;
use super::table::{OPS, index_of};
use super::target::Host;
use crate::time::{CYCLE, Time};
use crate::watchpoints::Trigger;

/// The interface through which an [`Instruction`] reads and writes memory. Addresses are below
/// 0x10000.
pub trait Port {
    /// Returns whether the two bytes from `address` are RAM whose accesses never need timing.
    fn is_ram(&self, address: u32) -> bool;
    /// Returns whether it may do harm to step a pair of registers that holds `address`.
    fn minds_step(&self, _address: u32) -> bool {
        false
    }
    /// Returns whether only the precise executor can read an address in an instruction that ends at `end`.
    fn minds_read(&self, _address: u32, _end: Time) -> bool {
        false
    }
    /// Reads one byte at the instant `at`, or two of such RAM if `wide`. The caller ignores the other
    /// bits of the result.
    fn load(&mut self, address: u32, wide: bool, at: Time) -> u32;
    /// Writes the low byte of `value` at the instant `at`, or two bytes of such RAM if `wide`.
    fn store(&mut self, address: u32, value: u32, wide: bool, at: Time);
}

/// The outcome of giving an instruction to the fast executor: it has run, still needs a slow path,
/// or was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The instruction has run.
    Done,
    /// The instruction has run, except for this slow path.
    Then(SlowPath),
    /// Nothing has changed: the precise executor must run the instruction.
    Refused,
}

/// The description of an opcode, with the immediate that follows it in a program.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(super) op: &'static Op,
    pub(super) immediate: u16,
}

/// All that the bytes of an instruction can come from.
#[derive(Clone, Copy)]
struct Values {
    regs: RegisterFile,
    immediate: u32,
    loaded: u32,
    moved: u32,
    result: u32,
}

impl Values {
    #[inline(always)]
    fn byte(&self, source: Source) -> u32 {
        let (word, index) = match source {
            Source::Register(register) => return self.regs.get(register),
            Source::Constant(value) => return value.into(),
            Source::Sp(index) => (self.regs.sp, index),
            Source::Immediate(index) => (self.immediate, index),
            Source::Loaded(index) => (self.loaded, index),
            Source::Moved(index) => (self.moved, index),
            Source::Result(index) => (self.result, index),
        };
        word >> (8 * index) & 0xFF
    }

    #[inline(always)]
    fn pair(&self, [low, high]: Pair) -> u32 {
        self.byte(low) | self.byte(high) << 8
    }
}

impl Instruction {
    /// Returns the instruction that starts with these bytes.
    #[inline(always)]
    pub fn new(bytes: [u8; 3]) -> Self {
        Self::of(&OPS[index_of(bytes)], bytes)
    }

    /// Like [`Self::new`], but with the description of the opcode given.
    #[inline(always)]
    pub(super) fn of(op: &'static Op, bytes: [u8; 3]) -> Self {
        Self { op, immediate: Op::immediate(op.length, bytes) }
    }

    /// Runs the instruction on some registers, and moves the clock on.
    #[inline(always)]
    pub fn execute(self, regs: &mut RegisterFile, now: &mut Time, port: &mut impl Port) -> Outcome {
        let (op, address) = (self.op, self.address(*regs));
        if !self.is_taken(*regs) {
            (regs.pc, *now) = (self.next(regs.pc), *now + CYCLE * op.cycles_if_not);
            return Outcome::Done;
        } else if op.is_refused()
            | (op.is_wide && !port.is_ram(address))
            | (op.only_steps() && port.minds_step(address))
            | (op.loads && port.minds_read(address, *now + CYCLE * op.cycles))
        {
            return Outcome::Refused;
        }
        // A read follows the instruction's own bytes, and a write is its last cycle.
        let loaded =
            if op.loads { port.load(address, op.is_wide, *now + CYCLE * op.length) } else { 0 };
        *now += CYCLE * op.cycles;
        if let Some(value) = self.complete(regs, address, loaded) {
            port.store(address, value, op.is_wide, *now - CYCLE);
        }
        op.slow_path.map_or(Outcome::Done, Outcome::Then)
    }

    /// Returns whether the instruction's condition holds.
    #[inline(always)]
    pub(super) fn is_taken(self, regs: RegisterFile) -> bool {
        regs.has(self.op.condition.flag) == self.op.condition.is_set
    }

    /// Returns the address of the next instruction, given that of this one.
    #[inline(always)]
    pub(super) fn next(self, pc: u32) -> u32 {
        (pc + self.op.length) & 0xFFFF
    }

    #[inline(always)]
    pub(super) fn address(self, regs: RegisterFile) -> u32 {
        let values = self.values(regs);
        (values.pair(self.op.base) + values.pair(self.op.offset)) & 0xFFFF
    }

    #[inline(always)]
    pub(super) fn stores(self) -> bool {
        self.op.stored.is_some() || matches!(self.op.jump, Some(Jump::Call(_)))
    }

    /// Returns the bits of the [`Trigger`]s that the instruction's access has.
    #[inline(always)]
    pub(super) fn triggers(self) -> u8 {
        (u8::from(self.op.loads) * Trigger::Read as u8)
            | (u8::from(self.stores()) * Trigger::Write as u8)
    }

    /// Does all that follows the read of an instruction whose condition holds, and returns the value
    /// to be stored, if there is one.
    #[inline(always)]
    pub(super) fn complete(
        self,
        regs: &mut RegisterFile,
        address: u32,
        loaded: u32,
    ) -> Option<u32> {
        let (op, next) = (self.op, self.next(regs.pc));
        let moved = address.wrapping_add_signed(op.step.into()) & 0xFFFF;
        let (mut values, mut flags) = (Values { loaded, moved, ..self.values(*regs) }, 0);
        if let Some(alu) = op.alu {
            let input = |pair| match values.pair(pair) {
                input if alu.weights.extends_sign => i16::from(input as i8) as u16 as u32,
                input => input,
            };
            let (operands, weights) = (input(alu.x) | input(alu.y) << 16, alu.weights);
            (values.result, flags) =
                compute::<Host>(operands, regs.high, weights.packed(), weights.shifts_right());
        }
        let mut write = |write| {
            if let Some((register, source)) = write {
                regs.set(register, values.byte(source));
            }
        };
        write(op.writes[0]);
        write(op.writes[1]);
        write(op.writes[2]);
        regs.high = with_flags(regs.high, flags, op.flags.masks());
        regs.sp = if op.moves_sp { moved } else { regs.sp };
        regs.pc = match op.jump {
            None => next,
            Some(Jump::Relative) => (next + values.immediate) & 0xFFFF,
            Some(Jump::To(target) | Jump::Call(target)) => values.pair(target),
        };
        match (op.jump, op.stored) {
            (Some(Jump::Call(_)), _) => Some(next),
            (_, Some(value)) => Some(values.pair(value)),
            _ => None,
        }
    }

    #[inline(always)]
    fn values(self, regs: RegisterFile) -> Values {
        Values { regs, immediate: self.immediate.into(), loaded: 0, moved: 0, result: 0 }
    }
}
