//! Fits a bundle into a control word, by giving each byte that it needs a place in the datapath.

use super::alu::{Alu, Weights};
use super::bundle::{Base, Bundle, Byte, Destination, Pointer, Value};
use super::op::Reg;
use super::word::{Closing, Effects, Route, WEIGHTS, Word};

/// A selector's nibble with this bit takes copies of the byte's sign.
const SIGN: u32 = 8;
const RESULT: [Value; 2] = [Value::Byte(Byte::Result(0)), Value::Byte(Byte::Result(1))];

/// Returns the control word of a bundle, unless the datapath has too few places for its bytes.
pub(super) fn encode(bundle: &Bundle) -> Option<Word> {
    if bundle.sp != Pointer::SP {
        return encode_moving(bundle, bundle.sp);
    }
    // The moved address can give one pair of registers its value, or else the ALU an input.
    let inputs = bundle.alu.iter().flat_map(|alu| alu.x.into_iter().chain(alu.y));
    let sums = inputs.chain(outputs(bundle)).find_map(|value| match value {
        Value::Half(pointer, _) => Some(pointer),
        Value::Byte(_) => None,
    });
    let pairs = bundle.registers.as_chunks().0.iter().filter_map(|&pair| Pointer::of(pair));
    let changed = pairs.filter(|pointer| pointer.offset != 0 && Some(*pointer) != sums);
    let unmoved = bundle.access.map_or(Pointer::ZERO, |access| access.address);
    sums.into_iter().chain(changed).chain([unmoved]).find_map(|moved| encode_moving(bundle, moved))
}

/// Returns the bytes that a bundle leaves in the registers, stores, or jumps to.
fn outputs(bundle: &Bundle) -> impl Iterator<Item = Value> {
    bundle.registers.into_iter().chain(stored(bundle)).chain(target(bundle))
}

fn stored(bundle: &Bundle) -> impl Iterator<Item = Value> {
    let access = bundle.access.filter(|access| access.stores && !bundle.is_call);
    access.into_iter().flat_map(|access| access.bytes.into_iter().take(1 + access.is_wide as usize))
}

fn target(bundle: &Bundle) -> impl Iterator<Item = Value> {
    match bundle.jump {
        Some(Destination::Computed(target)) => Some(target).into_iter().flatten(),
        _ => None.into_iter().flatten(),
    }
}

/// Like [`encode`], but with the moved address given.
fn encode_moving(bundle: &Bundle, moved: Pointer) -> Option<Word> {
    let address = bundle.access.map_or(moved, |access| access.address);
    let step = moved.offset.wrapping_sub(address.offset) as i16;
    let is_computed = target(bundle).next().is_some();
    // The output is either stored or jumped to, and a computed jump that is not taken stores nothing.
    let is_shared = is_computed && bundle.access.is_some_and(|access| access.stores);
    if moved.base != address.base || !(-8..8).contains(&step) || bundle.clocks > 0xFF || is_shared {
        return None;
    }
    // A sprint can tell that a stepped pair is near OAM only by the word's address.
    if bundle.stepped.is_some_and(|stepped| !stepped.is_near(address)) {
        return None;
    }
    let mut places = Places::new(bundle, address, moved)?;
    let (operands, weights) = match bundle.alu.or_else(|| places.lend_alu(bundle)) {
        Some(alu) => (places.operands(alu)?, alu.weights),
        None => (0, Weights::AND),
    };
    let [move_low, write_low] = places.registers(&bundle.registers[..4])?;
    let [move_high, write_high] = places.registers(&bundle.registers[4..])?;
    let output = selector(stored(bundle).chain(target(bundle)).map(|value| places.output(value)))?;

    let (mut route, jump) = match bundle.jump.unwrap_or(Destination::Relative(0)) {
        Destination::Relative(offset) => (Route::RELATIVE, offset),
        Destination::Absolute(target) => (Route::empty(), target),
        Destination::Computed(_) => (Route::COMPUTED, 0),
    };
    route.set(Route::CALL, bundle.is_call);
    let steps = if bundle.stepped.is_some() { Closing::STEPS } else { Closing::empty() };
    route.set(Route::SHIFT_RIGHT, weights.shifts_right());
    let [follow, keep, set] = bundle.flags.masks();
    let weights = weights.packed().to_le_bytes().map(|weight| {
        WEIGHTS.iter().position(|&known| known == weight as i8).map(|index| index as u32)
    });
    let (effects, closing) = places.bits(bundle);
    let word = Word {
        pick: places.pick() | u32::from(places.offset) << 16,
        operands: operands | places.operand_constants.bytes() << 16,
        fresh: places.fresh_selector() | places.fresh_constants.bytes() << 16,
        weights: selector(weights)? | u32::from(jump) << 16,
        move_low: move_low | effects.bits() | keep,
        move_high: move_high | output << 16 | route.bits() | set,
        write_low: write_low | bundle.clocks << 16 | (step as u32 & 0xF) << 24 | follow,
        write_high: write_high
            | bundle.length << 16
            | bundle.clocks_saved << 24
            | closing.bits()
            | steps.bits(),
    };
    Some(word.then(bundle.slow_path))
}

/// Returns the selector that has these nibbles, from the lowest, unless one is missing.
fn selector(nibbles: impl IntoIterator<Item = Option<u32>>) -> Option<u32> {
    nibbles.into_iter().zip(0..).map(|(nibble, index)| Some(nibble? << (4 * index))).sum()
}

/// The bytes of one word of the datapath, some of which may still be free.
struct Slots<T, const N: usize>([Option<T>; N]);

impl<T: Copy + PartialEq, const N: usize> Slots<T, N> {
    fn find(&self, value: T) -> Option<u32> {
        self.0.iter().position(|&slot| slot == Some(value)).map(|index| index as u32)
    }

    /// Returns the slot that holds `value`, which is put in a free one if need be.
    fn place(&mut self, value: T) -> Option<u32> {
        if self.find(value).is_none() {
            *self.0.iter_mut().find(|slot| slot.is_none())? = Some(value);
        }
        self.find(value)
    }
}

impl Slots<u8, 2> {
    fn bytes(&self) -> u32 {
        u16::from_le_bytes(self.0.map(Option::unwrap_or_default)).into()
    }
}

/// What each word of the datapath holds, as far as that has been decided. A method that returns a
/// nibble of a selector returns `None` if it finds no place for a value.
struct Places {
    picked: Slots<Value, 4>,
    /// Whether each byte of the base counts towards the address, and what is added to them.
    base: [bool; 2],
    offset: u16,
    loaded: Slots<Value, 2>,
    /// The ALU's result, and then the moved address.
    computed: Slots<Value, 4>,
    /// The nibbles of the selector of new bytes.
    fresh: Slots<u32, 4>,
    operand_constants: Slots<u8, 2>,
    fresh_constants: Slots<u8, 2>,
}

impl Places {
    fn new(bundle: &Bundle, address: Pointer, moved: Pointer) -> Option<Self> {
        let (mut picked, mut offset) = (Slots([None; 4]), address.offset);
        let base = match address.base {
            Base::Zero => [Value::Byte(Byte::Constant(0)); 2],
            Base::Sp => Pointer::SP.halves(),
            Base::Bytes(bytes) => bytes.map(Value::Byte),
        };
        for (index, value) in base.into_iter().enumerate() {
            match value {
                Value::Byte(Byte::Constant(byte)) => {
                    offset = offset.wrapping_add(u16::from(byte) << (8 * index))
                }
                Value::Byte(Byte::Loaded(_) | Byte::Result(_)) => return None,
                _ => picked.0[2 + index] = Some(value),
            }
        }
        let loaded = match bundle.access {
            Some(access) if access.loads => {
                [0, 1].map(|index| Value::Byte(Byte::Loaded(address.plus(index).offset)))
            }
            _ => moved.halves(),
        };
        Some(Self {
            base: [picked.0[2].is_some(), picked.0[3].is_some()],
            picked,
            offset,
            loaded: Slots(loaded.map(Some)),
            computed: Slots([RESULT[0], RESULT[1], moved.halves()[0], moved.halves()[1]].map(Some)),
            fresh: Slots([None; 4]),
            operand_constants: Slots([None; 2]),
            fresh_constants: Slots([None; 2]),
        })
    }

    /// Lets an ALU that the bundle has no use for work out a second pointer, if one is needed.
    fn lend_alu(&mut self, bundle: &Bundle) -> Option<Alu<Value>> {
        let pointer = outputs(bundle).find_map(|value| match value {
            Value::Half(pointer, _) if self.computed.find(value).is_none() => Some(pointer),
            _ => None,
        })?;
        self.computed.0[..2].copy_from_slice(&pointer.halves().map(Some));
        let (x, y) = (Pointer { offset: 0, ..pointer }, Pointer::ZERO.plus(pointer.offset));
        Some(Alu { x: x.halves(), y: y.halves(), weights: Weights::ADD })
    }

    /// Returns the selector of the ALU's inputs.
    fn operands(&mut self, Alu { x, y, weights }: Alu<Value>) -> Option<u32> {
        let nibbles =
            [x[0], x[1], y[0], y[1]].map(|value| match (self.loaded.find(value), value) {
                (Some(index), _) => Some(4 + index),
                (_, Value::Byte(Byte::Constant(byte))) => {
                    Some(6 + self.operand_constants.place(byte)?)
                }
                _ => self.picked(value),
            });
        Some(selector(nibbles)? | if weights.extends_sign { SIGN << 4 | SIGN << 12 } else { 0 })
    }

    /// Returns the two selectors that give four registers their values: for moves, and for new bytes.
    fn registers(&mut self, values: &[Value]) -> Option<[u32; 2]> {
        let (mut moves, mut writes) = (0, 0);
        for (&value, index) in values.iter().zip(0..) {
            let (moved, written) = match value {
                Value::Byte(Byte::Register(register)) => (register as u32, index),
                _ => (0, 4 + self.fresh(value)?),
            };
            (moves, writes) = (moves | moved << (4 * index), writes | written << (4 * index));
        }
        Some([moves, writes])
    }

    /// Returns the nibble that takes a byte to the output.
    fn output(&mut self, value: Value) -> Option<u32> {
        self.picked(value).or_else(|| Some(4 + self.fresh(value)?))
    }

    /// Returns the place of a register, or of a byte of SP, among the picked bytes.
    fn picked(&mut self, value: Value) -> Option<u32> {
        match value {
            Value::Byte(Byte::Register(_)) => self.picked.place(value),
            Value::Half(Pointer::SP, _) => {
                if self.picked.0[2..] == [None; 2] {
                    self.picked.0[2..].copy_from_slice(&Pointer::SP.halves().map(Some));
                }
                self.picked.find(value)
            }
            _ => None,
        }
    }

    /// Returns the place of a value among the new bytes.
    fn fresh(&mut self, value: Value) -> Option<u32> {
        let nibble = match (self.computed.find(value), value) {
            (Some(index), _) => index,
            (_, Value::Byte(Byte::Constant(byte))) => 6 + self.fresh_constants.place(byte)?,
            _ => 4 + self.loaded.find(value)?,
        };
        self.fresh.place(nibble)
    }

    fn pick(&self) -> u32 {
        let nibbles = self.picked.0.map(|slot| match slot {
            Some(Value::Byte(Byte::Register(register))) => Some(register as u32),
            _ => Some(Reg::C as u32),
        });
        selector(nibbles).unwrap_or_default()
    }

    fn fresh_selector(&self) -> u32 {
        selector(self.fresh.0.map(|nibble| nibble.or(Some(0)))).unwrap_or_default()
    }

    fn bits(&self, bundle: &Bundle) -> (Effects, Closing) {
        let (mut effects, is_bundled) = (Effects::empty(), bundle.instructions > 1);
        if let Some(access) = bundle.access {
            effects.set(Effects::LOAD, access.loads);
            effects.set(Effects::STORE, access.stores);
            effects.set(Effects::WIDE, access.is_wide);
            effects.set(Effects::STORE_AT_ONCE, access.stores && (access.is_wide || is_bundled));
        }
        effects.set(Effects::FROM_SP, self.picked.0[2] == Some(Pointer::SP.halves()[0]));
        effects.set(Effects::TO_SP, bundle.sp != Pointer::SP);
        effects.set(Effects::BUNDLED, is_bundled);
        effects.set(Effects::LOW_BASE, self.base[0]);
        let mut closing = Closing::from_bits_retain(u32::from(bundle.condition.flag.bits()) << 24);
        closing.set(Closing::IF_SET, bundle.condition.is_set);
        closing.set(Closing::HIGH_BASE, self.base[1]);
        (effects, closing)
    }
}

#[cfg(test)]
mod tests;
