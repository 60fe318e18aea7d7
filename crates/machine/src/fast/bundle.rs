//! Works out what several instructions in a row do together, in terms of the registers before them.
//!
//! A *bundle* is such a row that needs at most one access to memory, one operation of the ALU and
//! one jump, which is its last instruction. Moves between registers cost nothing, two accesses to
//! neighbouring bytes count as one, and so do two operations if nothing is left of the first.

use super::alu::{Alu, FlagRule};
use super::instruction::Instruction;
use super::op::{Condition, Jump, Op, Pair, Reg, SlowPath, Source};
use crate::cpu::Flags;
use crate::time::CYCLE;

/// How far apart two pointers may be and still count as near.
pub(super) const NEAR: u16 = 8;

/// A byte that does not depend on any addition to an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Byte {
    /// A register as it was before the bundle.
    Register(Reg),
    Constant(u8),
    /// The memory at this offset from the base of the bundle's access, as it was before the bundle.
    Loaded(u16),
    /// The low (0) or the high (1) byte of the ALU's result.
    Result(u8),
}

/// A byte that a bundle works out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Byte(Byte),
    /// The low (0) or the high (1) byte of a pointer.
    Half(Pointer, u8),
}

/// A 16-bit value that a constant has been added to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pointer {
    pub base: Base,
    pub offset: u16,
}

/// What a pointer counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Zero,
    /// SP as it was before the bundle.
    Sp,
    Bytes([Byte; 2]),
}

impl Pointer {
    pub const ZERO: Self = Self { base: Base::Zero, offset: 0 };
    pub const SP: Self = Self { base: Base::Sp, offset: 0 };

    /// Returns the pointer that has these low and high bytes, if there is one.
    pub fn of(halves: [Value; 2]) -> Option<Self> {
        match halves {
            [Value::Byte(Byte::Constant(low)), Value::Byte(Byte::Constant(high))] => {
                Some(Self::ZERO.plus(u16::from_le_bytes([low, high])))
            }
            [Value::Byte(low), Value::Byte(high)] => {
                Some(Self { base: Base::Bytes([low, high]), offset: 0 })
            }
            [Value::Half(low, 0), Value::Half(high, 1)] if low == high => Some(low),
            _ => None,
        }
    }

    /// Returns the pointer's low and high bytes, in their simplest form.
    pub fn halves(self) -> [Value; 2] {
        match self.base {
            Base::Zero => self.offset.to_le_bytes().map(|byte| Value::Byte(Byte::Constant(byte))),
            Base::Bytes(bytes) if self.offset == 0 => bytes.map(Value::Byte),
            _ => [Value::Half(self, 0), Value::Half(self, 1)],
        }
    }

    /// Returns whether two pointers are sure to lie within [`NEAR`] of each other.
    pub fn is_near(self, other: Self) -> bool {
        self.base == other.base
            && (self.offset.wrapping_sub(other.offset) as i16).unsigned_abs() <= NEAR
    }

    pub fn plus(self, offset: u16) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }
}

/// A bundle's access to one byte of memory, or to two in a row.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Pointer,
    pub loads: bool,
    pub stores: bool,
    pub is_wide: bool,
    /// What the two bytes from the address hold after the bundle.
    pub bytes: [Value; 2],
}

impl Access {
    fn at(address: Pointer) -> Self {
        let bytes = [0, 1].map(|index| Value::Byte(Byte::Loaded(address.plus(index).offset)));
        Self { address, loads: false, stores: false, is_wide: false, bytes }
    }

    /// Returns the byte at `address`, once the access has been widened to it if need be. Returns
    /// `None` if it cannot be.
    fn byte(&mut self, address: Pointer) -> Option<&mut Value> {
        if !self.is_wide && address.plus(1) == self.address {
            let bytes = [Self::at(address).bytes[0], self.bytes[0]];
            *self = Self { address, bytes, is_wide: true, ..*self };
        }
        let index = (0..2).position(|index| self.address.plus(index) == address)?;
        self.is_wide |= index == 1;
        Some(&mut self.bytes[index])
    }
}

/// Where a bundle's jump leads.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    /// This far from the instruction after the bundle.
    Relative(u16),
    Absolute(u16),
    Computed([Value; 2]),
}

/// The effect of some instructions in a row.
#[derive(Clone, Copy)]
pub(super) struct Bundle {
    pub instructions: u32,
    pub length: u32,
    /// The clocks that the bundle takes if its condition holds, and how many fewer if not.
    pub clocks: u32,
    pub clocks_saved: u32,
    /// The value of each register after the bundle. `flags` is still to be applied to F.
    pub registers: [Value; 8],
    pub flags: FlagRule,
    pub sp: Pointer,
    pub access: Option<Access>,
    pub alu: Option<Alu<Value>>,
    /// The condition of the jump, on the flags as they are after the bundle.
    pub condition: Condition,
    pub jump: Option<Destination>,
    /// Whether the access stores the address of the instruction after the bundle.
    pub is_call: bool,
    pub slow_path: Option<SlowPath>,
    /// The value of the pair that the bundle's first INC or DEC of a pair steps. Any other steps a
    /// value near it.
    pub stepped: Option<Pointer>,
}

impl Bundle {
    /// Returns a bundle of no instructions.
    pub fn new() -> Self {
        Self {
            instructions: 0,
            length: 0,
            clocks: 0,
            clocks_saved: 0,
            registers: Reg::ALL.map(|register| Value::Byte(Byte::Register(register))),
            flags: FlagRule::KEEP,
            sp: Pointer::SP,
            access: None,
            alu: None,
            condition: Op::REFUSED.condition,
            jump: None,
            is_call: false,
            slow_path: None,
            stepped: None,
        }
    }

    /// Returns this bundle with one more instruction at its end, unless that is no bundle.
    pub fn then(&self, instruction: Instruction) -> Option<Self> {
        let (op, mut next) = (instruction.op, *self);
        let is_call = matches!(op.jump, Some(Jump::Call(_)));
        // A call or a return that is not taken undoes all that the bundle does to the stack.
        let may_undo = op.moves_sp && !op.condition.flag.is_empty();
        let is_closed = self.jump.is_some() || self.slow_path.is_some();
        if is_closed
            || op.is_refused()
            || ((is_call || may_undo) && self.access.is_some())
            || (may_undo && self.sp != Pointer::SP)
        {
            return None;
        }
        let mut values =
            Values { before: self, instruction, address: Pointer::ZERO, loaded: [None; 2] };
        let offset = Pointer::of(values.pair(op.offset)?)?.offset;
        values.address = Pointer::of(values.pair(op.base)?)?.plus(offset);
        if op.only_steps() && !next.stepped.get_or_insert(values.address).is_near(values.address) {
            return None;
        }
        next.access_memory(&mut values)?;
        next.write_registers(&values)?;
        next.compute(&values)?;
        next.jump = match op.jump {
            None => None,
            Some(Jump::Relative) => Some(Destination::Relative(instruction.immediate)),
            Some(Jump::To(target) | Jump::Call(target)) => {
                let target = values.pair(target)?;
                Some(match Pointer::of(target) {
                    Some(Pointer { base: Base::Zero, offset }) => Destination::Absolute(offset),
                    _ => Destination::Computed(target),
                })
            }
        };
        Some(Self {
            instructions: self.instructions + 1,
            length: self.length + op.length,
            clocks: self.clocks + CYCLE * op.cycles,
            clocks_saved: CYCLE * (op.cycles - op.cycles_if_not),
            condition: op.condition,
            is_call,
            slow_path: op.slow_path,
            ..next
        })
    }

    /// Adds an instruction's load and store to the bundle's access.
    fn access_memory(&mut self, values: &mut Values) -> Option<()> {
        let (op, stores) = (values.instruction.op, values.instruction.stores());
        if !op.loads && !stores {
            return Some(());
        }
        let access = self.access.get_or_insert(Access::at(values.address));
        (access.loads, access.stores) = (access.loads | op.loads, access.stores | stores);
        for index in 0..=usize::from(op.is_wide) {
            let byte = access.byte(values.address.plus(index as u16))?;
            values.loaded[index] = Some(*byte);
            if let Some(stored) = op.stored {
                *byte = values.byte(stored[index])?;
            }
        }
        Some(())
    }

    fn write_registers(&mut self, values: &Values) -> Option<()> {
        let op = values.instruction.op;
        self.flags = self.flags.then(op.flags);
        for (register, source) in op.writes.into_iter().flatten() {
            self.registers[register as usize] = values.byte(source)?;
            if register == Reg::F {
                self.flags = FlagRule::KEEP;
            }
        }
        if op.moves_sp {
            self.sp = values.moved();
        }
        Some(())
    }

    /// Gives the ALU to an instruction that needs it, unless an earlier operation is still in use.
    fn compute(&mut self, values: &Values) -> Option<()> {
        let (Values { before, instruction, .. }, op) = (values, values.instruction.op);
        let Some(Alu { x, y, mut weights }) = instruction.op.alu else { return Some(()) };
        let FlagRule { follow, keep, set } = before.flags;
        if before.values().any(Value::needs_result) || follow.intersects(op.flags.keep) {
            return None;
        }
        if !(follow | keep | set).contains(Flags::C) {
            weights.carry = 0;
        }
        let has_first_carry = keep.contains(Flags::C)
            && before.registers[Reg::F as usize] == Value::Byte(Byte::Register(Reg::F));
        self.alu = Some(Alu { x: values.pair(x)?, y: values.pair(y)?, weights });
        (weights.carry == 0 || has_first_carry).then_some(())
    }

    /// Returns the values that the bundle leaves in the registers and in memory, or takes its address
    /// from.
    fn values(&self) -> impl Iterator<Item = Value> {
        let access = self.access.iter().flat_map(|access| [access.bytes, access.address.halves()]);
        self.registers.into_iter().chain(self.sp.halves()).chain(access.flatten())
    }
}

impl Value {
    fn needs_result(self) -> bool {
        let is_result = |byte| matches!(byte, Byte::Result(_));
        match self {
            Self::Byte(byte) => is_result(byte),
            Self::Half(Pointer { base: Base::Bytes(bytes), .. }, _) => {
                bytes.into_iter().any(is_result)
            }
            Self::Half(..) => false,
        }
    }
}

/// All that the bytes of an instruction at the end of a bundle can come from.
struct Values<'a> {
    before: &'a Bundle,
    instruction: Instruction,
    address: Pointer,
    loaded: [Option<Value>; 2],
}

impl Values<'_> {
    fn byte(&self, source: Source) -> Option<Value> {
        let constant = |value| Value::Byte(Byte::Constant(value));
        Some(match source {
            // New flags are put together only at the end of the bundle.
            Source::Register(Reg::F) if self.before.flags != FlagRule::KEEP => return None,
            Source::Register(register) => self.before.registers[register as usize],
            Source::Sp(index) => self.before.sp.halves()[usize::from(index)],
            Source::Constant(value) => constant(value),
            Source::Immediate(index) => constant((self.instruction.immediate >> (8 * index)) as u8),
            Source::Loaded(index) => self.loaded[usize::from(index)]?,
            Source::Moved(index) => self.moved().halves()[usize::from(index)],
            Source::Result(index) => Value::Byte(Byte::Result(index)),
        })
    }

    fn pair(&self, [low, high]: Pair) -> Option<[Value; 2]> {
        Some([self.byte(low)?, self.byte(high)?])
    }

    fn moved(&self) -> Pointer {
        self.address.plus(self.instruction.op.step as u16)
    }
}
