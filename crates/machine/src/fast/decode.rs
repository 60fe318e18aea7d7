//! From the bytes of an instruction to its control word.

use super::op::{Compute, Effects, Op, SlowPath};
use super::table::OPS;
use crate::cartridge::ROM_BANK;

pub(super) const PREFIX: u8 = 0xCB;
/// The bytes of a `jr nz` to the one-byte instruction before it.
const REPEAT_UNLESS_ZERO: [u8; 2] = [0x20, 0xFD];
/// The longest loop, in bytes, that is checked for idling.
const LONGEST_IDLE_LOOP: u32 = 48;

/// Returns the instruction at `pc`, which starts with `bytes`, decoded into a control word: the
/// settings with which the fast executor's datapath runs it.
#[inline(always)]
pub fn decode(bytes: [u8; 3], pc: u32) -> Op {
    match bytes {
        [PREFIX, opcode, _] => OPS[256 + usize::from(opcode)],
        [opcode, ..] => complete(OPS[usize::from(opcode)], bytes, pc),
    }
}

/// Completes the control word of an unprefixed opcode from the next two bytes, which may give it an
/// immediate or a slow path.
#[inline(always)]
pub(super) fn complete(op: Op, [opcode, low, high]: [u8; 3], pc: u32) -> Op {
    let op = match op.length() {
        2 => op.with_immediate(i16::from(low as i8) as u16),
        3 => op.with_immediate(u16::from_le_bytes([low, high])),
        _ if is_register_decrement(opcode) && [low, high] == REPEAT_UNLESS_ZERO => {
            return op.then(SlowPath::Countdown);
        }
        _ => return op,
    };
    let is_jump = op.effects().contains(Effects::JUMP) && !op.effects().contains(Effects::STORE);
    if is_jump && distance_back(op, pc) <= LONGEST_IDLE_LOOP {
        op.then(SlowPath::MayIdle)
    } else {
        op
    }
}

#[inline(always)]
fn is_register_decrement(opcode: u8) -> bool {
    opcode & 0xC7 == 0x05 && opcode != 0x35
}

/// Returns how far the target of the jump at `pc` lies before it.
#[inline(always)]
fn distance_back(jump: Op, pc: u32) -> u32 {
    let origin = if jump.computes(Compute::RELATIVE) { pc + jump.length() } else { 0 };
    pc.wrapping_sub(origin + jump.immediate()) & 0xFFFF
}

/// Decodes the instruction at each byte offset of a ROM in advance, and returns a control word for
/// each: the settings with which the fast executor's datapath runs it.
///
/// The last two offsets of each bank are refused, since what follows them depends on the mapper.
/// Nothing else in a word depends on the window that its bank appears in.
pub fn predecode(rom: &[u8]) -> impl Iterator<Item = Op> {
    rom.chunks(ROM_BANK).enumerate().flat_map(|(number, bank)| {
        let window = if number == 0 { 0 } else { ROM_BANK };
        let op_at = move |offset: usize| match bank[offset..].first_chunk() {
            Some(&bytes) => decode(bytes, (window + offset) as u32),
            None => Op::REFUSED,
        };
        (0..bank.len()).map(move |offset| {
            let op = op_at(offset);
            let start = offset.checked_sub(distance_back(op, (window + offset) as u32) as usize);
            match (op.effects().slow_path(), start) {
                (Some(SlowPath::MayIdle), Some(start)) if is_busy(start, offset, op_at) => {
                    op.without(Effects::SLOW_PATH)
                }
                _ => op,
            }
        })
    })
}

/// Returns whether every pass through a loop's body is seen to write or to count. Checking such a
/// loop for idling would only cost time. A wrong answer either way changes no result.
fn is_busy(start: usize, end: usize, op_at: impl Fn(usize) -> Op) -> bool {
    let (mut offset, mut loaded, mut counted) = (start, 0, 0);
    while offset < end {
        let op = op_at(offset);
        let target = offset as isize + 2 + isize::from(op.immediate() as i16);
        if op.effects().contains(Effects::STORE) || op.effects().slow_path() == Some(SlowPath::Halt)
        {
            return true;
        } else if op.computes(Compute::RELATIVE)
            && (offset as isize..=end as isize).contains(&target)
        {
            // What this jump may pass over is not in every pass.
            offset = (target as usize).max(offset + 2);
            continue;
        } else if op.only_counts() {
            counted |= op.written_registers();
        } else {
            loaded |= op.written_registers();
        }
        offset += op.length() as usize;
    }
    counted & !loaded != 0
}
