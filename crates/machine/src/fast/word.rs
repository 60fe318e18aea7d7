//! The control word: a bundle of instructions as the settings of the GPU's one datapath.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use super::bundle::NEAR;
use super::op::{Reg, SlowPath};
use super::target::Target;
use crate::cpu::Flags;

/// A control word: a bundle of one or more instructions, predecoded into the settings of the
/// datapath that a GPU runs.
///
/// The low half of each field is a selector for [`Target::permute`], which ignores the rest. Each
/// nibble of a selector is the number of a byte:
///
/// | Field | Gives | From bytes 0 to 3 | And bytes 4 to 7 |
/// |---|---|---|---|
/// | `pick` | Two spare bytes and the base | C, B, E and D | L, H, A and F |
/// | `operands` | X and Y | What was picked | What was loaded, and this field's constants |
/// | `fresh` | Up to four new bytes | The result and the moved address | What was loaded, and this field's constants |
/// | `weights` | The ALU's weights | `WEIGHTS` | |
/// | `move_low`, `move_high` | Four registers, after moves | C, B, E and D | L, H, A and F |
/// | `write_low`, `write_high` | Those four registers, at the end | Those after moves | The new bytes |
///
/// The high halves hold the rest. Flags lie where the register file has them.
///
/// ```text
///             31     28 27     24 23                16
/// pick       |        the address's offset            |
/// operands   |            two constants               |
/// fresh      |            two constants               |
/// weights    |          the jump's offset             |
/// move_low   |  keep   | SlowPath|      Effects       |
/// move_high  |   set   |  Route  |       output       |
/// write_low  | follow  |  step   |       clocks       |
/// write_high | Closing |saved|S|0|B|      length      |
/// ```
///
/// The *output* is the value to store, or the target of a computed jump. It is chosen by two more
/// nibbles, from what was picked and the new bytes. The *step*, which is signed, is added to the
/// address to give the moved address, and that also stands in for what was loaded if nothing is.
/// *Saved* is the clocks that are not spent if the condition fails, *S* is `Closing::STEPS`, and
/// *B* is `Closing::HIGH_BASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Word {
    pub(super) pick: u32,
    pub(super) operands: u32,
    pub(super) fresh: u32,
    pub(super) weights: u32,
    pub(super) move_low: u32,
    pub(super) move_high: u32,
    pub(super) write_low: u32,
    pub(super) write_high: u32,
}

/// The weights that a control word can choose among. The last is only padding.
pub(super) const WEIGHTS: [i8; 8] = [0, 1, -1, -2, 8, 64, i8::MIN, 0];

bitflags! {
    /// The bits of a control word that say what happens to memory and to SP.
    #[derive(Clone, Copy)]
    pub(super) struct Effects: u32 {
        const LOAD = 1 << 16;
        const STORE = 1 << 17;
        /// The access is of two bytes.
        const WIDE = 1 << 18;
        /// SP takes the place of the base that was picked.
        const FROM_SP = 1 << 19;
        /// The moved address goes to SP.
        const TO_SP = 1 << 20;
        /// The word holds more than one instruction.
        const BUNDLED = 1 << 21;
        /// The store cannot be left until after the sprint, since it is of two bytes or is bundled.
        const STORE_AT_ONCE = 1 << 22;
        /// The base's low byte counts towards the address.
        const LOW_BASE = 1 << 23;
        /// The field that holds a [`SlowPath`].
        const SLOW_PATH = 0xF << 24;
    }

    /// The bits of a control word that steer the carry and the jump.
    #[derive(Clone, Copy)]
    pub(super) struct Route: u32 {
        const SHIFT_RIGHT = 1 << 24;
        /// The jump's offset counts from the next instruction.
        const RELATIVE = 1 << 25;
        /// The jump's offset counts from the output.
        const COMPUTED = 1 << 26;
        /// The address of the next instruction is stored in place of the output.
        const CALL = 1 << 27;
    }

    /// The bits of a control word that hold its condition, mark a poll, and select the base's high byte.
    #[derive(Clone, Copy)]
    pub(super) struct Closing: u32 {
        /// The base's high byte counts towards the address.
        const HIGH_BASE = 1 << 23;
        /// The word holds an INC or DEC of a pair whose value is near its address.
        const STEPS = 1 << 25;
        const IF_C = (Flags::C.bits() as u32) << 24;
        /// The instruction is the read of a loop that may poll a register.
        const POLLS = 1 << 29;
        /// The tested flag must be set, not clear. With no flag tested and this bit clear, the
        /// condition always holds.
        const IF_SET = 1 << 30;
        const IF_Z = (Flags::Z.bits() as u32) << 24;
    }
}

impl Effects {
    /// Returns whether any bit of `other` is set, by the target's own test.
    #[inline(always)]
    pub fn has<T: Target>(self, other: Self) -> bool {
        T::test(self.bits(), other.bits())
    }

    /// Returns the bits of the [`Trigger`](crate::Trigger)s that the access has.
    #[inline(always)]
    pub fn triggers(self) -> u8 {
        (self.intersection(Self::LOAD.union(Self::STORE)).bits() / Self::LOAD.bits()) as u8
    }

    #[inline(always)]
    pub fn slow_path(self) -> Option<SlowPath> {
        Some(match self.intersection(Self::SLOW_PATH).bits() >> 24 {
            0 => return None,
            1 => SlowPath::MayIdle,
            2 => SlowPath::DecimalAdjust,
            3 => SlowPath::DisableInterrupts,
            4 => SlowPath::EnableInterrupts,
            5 => SlowPath::ReturnFromInterrupt,
            6 => SlowPath::Halt,
            7 => SlowPath::Stop,
            8 => SlowPath::Transfer,
            number => SlowPath::Countdown(Reg::ALL[(number as usize - 9) % 8]),
        })
    }
}

impl Word {
    /// The control word of an instruction that is left to the precise executor. It is an access
    /// to the ROM that no sprint makes.
    pub(super) const REFUSED: Self = bytemuck::must_cast([
        0,
        0,
        0,
        0,
        Effects::STORE_AT_ONCE.union(Effects::WIDE).bits(),
        0,
        0,
        0,
    ]);

    #[inline(always)]
    pub(super) fn effects(self) -> Effects {
        Effects::from_bits_retain(self.move_low)
    }

    #[inline(always)]
    pub(super) fn polls(self) -> bool {
        self.write_high & Closing::POLLS.bits() != 0
    }

    /// Returns whether the word, whose address this is, may step a pair that points into OAM's page.
    #[inline(always)]
    pub(super) fn steps_near_oam<T: Target>(self, address: u32) -> bool {
        let margin = 2 * u32::from(NEAR);
        T::test(self.write_high, Closing::STEPS.bits())
            & (address.wrapping_sub(0xFE00 - margin) < 0x100 + 2 * margin)
    }

    /// Returns whether the word has any bit of `route`.
    #[inline(always)]
    pub(super) fn routes<T: Target>(self, route: Route) -> bool {
        T::test(self.move_high, route.bits())
    }

    /// Returns the length of the word's instructions, in bytes.
    #[inline(always)]
    pub(super) fn length(self) -> u32 {
        self.write_high >> 16 & 0x7F
    }

    /// Returns the clocks that the word's instructions take if the condition holds.
    #[inline(always)]
    pub(super) fn clocks(self) -> u32 {
        self.write_low >> 16 & 0xFF
    }

    /// Returns how many fewer clocks they take if the condition fails.
    #[inline(always)]
    pub(super) fn clocks_saved(self) -> u32 {
        self.write_high >> 24 & 0xC
    }

    #[inline(always)]
    pub(super) fn step(self) -> i32 {
        (self.write_low << 4) as i32 >> 28
    }

    /// Gives a word that has no slow path the one in `slow_path`, if there is one.
    #[inline(always)]
    pub(super) fn then(self, slow_path: Option<SlowPath>) -> Self {
        let number = match slow_path {
            None => 0,
            Some(SlowPath::MayIdle) => 1,
            Some(SlowPath::DecimalAdjust) => 2,
            Some(SlowPath::DisableInterrupts) => 3,
            Some(SlowPath::EnableInterrupts) => 4,
            Some(SlowPath::ReturnFromInterrupt) => 5,
            Some(SlowPath::Halt) => 6,
            Some(SlowPath::Stop) => 7,
            Some(SlowPath::Transfer) => 8,
            Some(SlowPath::Countdown(register)) => 9 + register as u32,
        };
        Self { move_low: self.move_low | number << 24, ..self }
    }
}
