//! The shapes of loop that the fast executor does not run round by round.

use super::instruction::Instruction;
use super::op::{Jump, Reg, SlowPath, Source};
use super::table::{PREFIX, operand};
use crate::time::CYCLE;

/// The bytes of a `jr nz` to the one-byte instruction before it.
const REPEAT_UNLESS_ZERO: [u8; 2] = [0x20, 0xFD];
/// The bytes of `ld [hl], a`, `cp [hl]` and a `jr nz` back to the first. With this loop a game writes to
/// VRAM until the LCD lets the byte through.
pub(super) const RETRY: [u8; 4] = [0x77, 0xBE, 0x20, 0xFC];
/// The clocks in one round of [`RETRY`].
pub(super) const RETRY_ROUND: u32 = 7 * CYCLE;
/// The longest loop, in bytes, that is checked for idling.
const LONGEST_IDLE_LOOP: u32 = 48;

/// Returns the slow path that the instruction at `pc` has as part of a loop. `bytes` are the three
/// from `pc`, which may reach into the next instruction.
#[inline(always)]
pub(super) fn slow_path(bytes @ [opcode, low, high]: [u8; 3], pc: u32) -> Option<SlowPath> {
    if opcode & 0xC7 == 0x05
        && [low, high] == REPEAT_UNLESS_ZERO
        && let Source::Register(counter) = operand(opcode >> 3)
    {
        return Some(SlowPath::Countdown(counter));
    }
    (distance_back(bytes, pc)? <= LONGEST_IDLE_LOOP).then_some(SlowPath::MayIdle)
}

/// Returns how far the target of a `jr` or a `jp` at `pc` lies before it.
#[inline(always)]
fn distance_back([opcode, low, high]: [u8; 3], pc: u32) -> Option<u32> {
    let target = match opcode {
        0x18 | 0x20 | 0x28 | 0x30 | 0x38 => (pc + 2).wrapping_add_signed((low as i8).into()),
        0xC3 | 0xC2 | 0xCA | 0xD2 | 0xDA => u16::from_le_bytes([low, high]).into(),
        _ => return None,
    };
    Some(pc.wrapping_sub(target) & 0xFFFF)
}

/// Returns whether every pass through the loop that a jump closes is seen to write or to count. The
/// jump lies at `end` in `code`, and its address is `pc`. Checking such a loop for idling would only
/// cost time. A wrong answer either way changes no result.
pub(super) fn is_busy(code: &[u8], end: usize, pc: u32) -> bool {
    let bytes = |offset: usize| code[offset..].first_chunk().copied().unwrap_or_default();
    let start = distance_back(bytes(end), pc).and_then(|back| end.checked_sub(back as usize));
    let (mut offset, mut loaded, mut counted) = (start.unwrap_or(end), 0, 0);
    while offset < end {
        let (instruction @ Instruction { op, immediate }, opcode) =
            (Instruction::new(bytes(offset)), code[offset]);
        let target = offset as isize + 2 + isize::from(immediate as i16);
        let written = op.writes.iter().flatten().map(|&(register, _)| register);
        let written = written.filter(|&register| register != Reg::F);
        let written = written.fold(0, |mask, register| mask | 1 << register as u32);
        if instruction.stores() || op.slow_path == Some(SlowPath::Halt) {
            return true;
        } else if matches!(op.jump, Some(Jump::Relative))
            && (offset as isize..=end as isize).contains(&target)
        {
            // What this jump may pass over is not in every pass.
            offset = (target as usize).max(offset + 2);
            continue;
        } else if op.step != 0 || opcode & 0xC6 == 0x04 {
            counted |= written;
        } else {
            loaded |= written;
        }
        offset += op.length.max(1) as usize;
    }
    counted & !loaded != 0
}

/// A loop that only reads a byte, tests it and jumps back, such as `ldh a, [rSTAT]`, `and 2` and
/// `jr nz`. Each round overwrites all that the one before has changed.
#[derive(Clone, Copy)]
pub(super) struct Poll {
    mask: u8,
    compared: u8,
    /// The condition of the jump: NZ, Z, NC or C, from 0 to 3.
    condition: u8,
    /// The clocks that a round takes.
    round: u32,
}

impl Poll {
    /// The most bytes that such a loop has.
    pub const BYTES: usize = 10;

    /// Returns the loop that starts with `code`, which lies at `pc`, if it is of this shape.
    #[inline(always)]
    pub fn parse(code: [u8; Self::BYTES], pc: u32) -> Option<Self> {
        let [first, second, ..] = code;
        let (mut mask, mut compared, mut has_carry) = (0xFF, None, false);
        let tests_bit = |opcode: u8, operand: u8| opcode & 0xC7 == 0x40 | operand;
        let (mut length, mut cycles, mut is_in_a) = match first {
            0x0A | 0x1A | 0x7E | 0xF2 => (1, 2, true),
            0xF0 => (2, 3, true),
            0xFA => (3, 4, true),
            PREFIX if tests_bit(second, 6) => (2, 3, false),
            _ => return None,
        };
        // The code is shifted and not indexed, so that it can stay in a GPU's registers.
        let [a, b, c, d, e, f, g, h, i, j] = code;
        let code = u128::from_le_bytes([a, b, c, d, e, f, g, h, i, j, 0, 0, 0, 0, 0, 0]);
        let at = |offset: u32| {
            let [opcode, low, high, _] = ((code >> (8 * offset)) as u32).to_le_bytes();
            [opcode, low, high]
        };
        let tested = match at(length) {
            _ if !is_in_a => Some((1 << (second >> 3 & 7), 0)),
            [0xA7 | 0xB7, ..] => Some((0xFF, 1)),
            [0xE6, bits, _] => Some((bits, 2)),
            [PREFIX, opcode, _] if tests_bit(opcode, 7) => {
                is_in_a = false;
                Some((1 << (opcode >> 3 & 7), 2))
            }
            _ => None,
        };
        // Each instruction between the read and the jump takes a machine cycle for each byte.
        if let Some((bits, bytes)) = tested {
            (mask, compared, length, cycles) = (bits, Some(0), length + bytes, cycles + bytes);
        }
        match at(length) {
            [0xD6 | 0xFE, value, _] if is_in_a => {
                (compared, has_carry, length, cycles) = (Some(value), true, length + 2, cycles + 2)
            }
            [0x3D, ..] if is_in_a => (compared, length, cycles) = (Some(1), length + 1, cycles + 1),
            _ => {}
        }
        let jump @ [opcode, ..] = at(length);
        let condition = opcode >> 3 & 3;
        let is_closed =
            distance_back(jump, pc + length)? == length && !matches!(opcode, 0x18 | 0xC3);
        let round = CYCLE * (cycles + if opcode < 0xC0 { 3 } else { 4 });
        (is_closed && (condition < 2 || has_carry)).then_some(Self {
            mask,
            compared: compared?,
            condition,
            round,
        })
    }

    /// Returns the clocks of the rounds that can be skipped, from one that reads `value`. The byte
    /// keeps that value for `steady` clocks from that read, and the round starts `available` clocks
    /// before the deadline.
    #[inline(always)]
    pub fn wait(self, value: u8, steady: u32, available: u32) -> u32 {
        let value = value & self.mask;
        let flag = if self.condition < 2 { value == self.compared } else { value < self.compared };
        if flag != (self.condition % 2 == 1) {
            return 0;
        }
        // A whole round must follow before the deadline, since the skipped ones set no registers.
        let clocks = (steady.max(1) + self.round - 1).min(available.saturating_sub(self.round));
        clocks - clocks.checked_rem(self.round).unwrap_or(0)
    }
}
