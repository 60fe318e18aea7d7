//! The table of control words that a GPU runs a ROM from.
//!
//! The table starts with a template for each opcode, from which the words of code in RAM are made.
//! Then comes the longest bundle at each offset of the ROM, and last the single instruction at each
//! offset, which a lane falls back on when it cannot run the bundle.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::bundle::{Access, Base, Bundle, Byte};
use super::encode::encode;
use super::instruction::Instruction;
use super::loops::{self, Poll};
use super::op::{Op, SlowPath};
use super::table::{OPS, index_of};
use super::target::Target;
use super::transfer::Transfer;
use super::word::{Closing, Word};
use crate::cartridge::ROM_BANK;

/// The words that the templates take.
const TEMPLATE_WORDS: usize = OPS.len() * size_of::<Template>() / size_of::<Word>();
/// The most instructions in a bundle. Longer ones would often cross a deadline.
const LONGEST_BUNDLE: usize = 8;
/// The most bytes from an offset on that its two words depend on.
const REACH: usize = 3 * LONGEST_BUNDLE + 2;

/// The control word of an opcode whose immediate is 0, and where an immediate goes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Template {
    word: Word,
    /// For the immediate's low byte and for its high byte, a 1 in each byte of the word's first four
    /// fields that takes it.
    places: [[u32; 4]; 2],
}

impl Template {
    /// Finds the places of an opcode's immediate, as the bytes in which two words with different
    /// immediates differ.
    fn new(op: &'static Op) -> Self {
        const LOW: u8 = 0x95;
        let [mut word, other]: [[u8; size_of::<Word>()]; 2] = [[0, LOW, 0xC7], [0, 0x62, 0xD3]]
            .map(|bytes| {
                let word = Bundle::new().then(Instruction::of(op, bytes)).as_ref().and_then(encode);
                bytemuck::must_cast(word.unwrap_or(Word::REFUSED))
            });
        let mut places = [[0_u8; 16]; 2];
        for (index, byte) in word.iter_mut().enumerate().filter(|(at, byte)| **byte != other[*at]) {
            places[usize::from(core::mem::take(byte) != LOW)][index] = 1;
        }
        Self { word: bytemuck::must_cast(word), places: bytemuck::must_cast(places) }
    }

    /// Returns the word of the instruction that has this template and starts with `bytes`.
    #[inline(always)]
    fn fill(self, bytes: [u8; 3]) -> Word {
        let [low, high] = Op::immediate(self.word.length(), bytes).to_le_bytes().map(u32::from);
        let filled = |field: usize| self.places[0][field] * low + self.places[1][field] * high;
        let Word { pick, operands, fresh, weights, .. } = self.word;
        Word {
            pick: pick + filled(0),
            operands: operands + filled(1),
            fresh: fresh + filled(2),
            weights: weights + filled(3),
            ..self.word
        }
    }
}

/// A ROM's table of control words, as [`predecode`] has filled it.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    table: &'a [Word],
}

impl<'a> Words<'a> {
    /// Returns how many words the table of a ROM with this many bytes has.
    #[inline(always)]
    pub const fn len(rom_bytes: usize) -> usize {
        TEMPLATE_WORDS + 2 * rom_bytes
    }

    /// Takes a table that [`predecode`] has filled.
    #[inline(always)]
    pub fn new(table: &'a [Word]) -> Self {
        Self { table }
    }

    /// Returns the word of the bundle at an offset of the ROM, or of its first instruction alone if
    /// `is_single`. An offset outside the ROM gives some other word.
    #[inline(always)]
    pub(super) fn fetch<T: Target>(self, offset: u32, is_single: bool) -> Word {
        let singles = (self.table.len() + TEMPLATE_WORDS) / 2;
        T::fetch(
            self.table,
            offset + select_unpredictable(is_single, singles as u32, TEMPLATE_WORDS as u32),
        )
    }

    /// Returns the word of an instruction outside the ROM, which lies at `pc` and starts with `bytes`.
    #[inline(always)]
    pub(super) fn decode<T: Target>(self, bytes: [u8; 3], pc: u32) -> Word {
        let fetch = |index| T::fetch(self.table, index as u32);
        let halves = [fetch(2 * index_of(bytes)), fetch(2 * index_of(bytes) + 1)];
        bytemuck::must_cast::<_, Template>(halves).fill(bytes).then(loops::slow_path(bytes, pc))
    }
}

/// Fills the table of control words that a GPU runs a ROM from, which must have [`Words::len`]
/// words. Returns one job for each bank, all of which must be called, on any threads.
///
/// `is_diverted` says of an offset whether it is among a watchpoint's
/// [diverted offsets](crate::Trigger::diverted_offsets). The instruction there is left to the precise
/// executor, as are those at the last two offsets of a bank, since what follows them depends on the
/// mapper. No word depends on the window that its bank appears in.
pub fn predecode<'a>(
    rom: &'a [u8],
    is_diverted: &'a (impl Fn(usize) -> bool + Sync),
    table: &'a mut [Word],
) -> impl Iterator<Item = impl FnOnce() + Send> {
    assert_eq!(table.len(), Words::len(rom.len()));
    let (templates, of_rom) = table.split_at_mut(TEMPLATE_WORDS);
    let templates: &mut [Template] = bytemuck::cast_slice_mut(templates);
    templates.iter_mut().zip(OPS).for_each(|(template, op)| *template = Template::new(op));
    let (templates, (bundles, singles)) = (&*templates, of_rom.split_at_mut(rom.len()));
    let words = bundles.chunks_mut(ROM_BANK).zip(singles.chunks_mut(ROM_BANK));
    rom.chunks(ROM_BANK).zip(words).enumerate().map(move |(number, (code, (bundles, singles)))| {
        move || {
            let is_diverted = |offset| is_diverted(number * ROM_BANK + offset);
            let window = if number == 0 { 0 } else { ROM_BANK };
            let bank = Bank { code, window, templates };
            for (offset, single) in singles.iter_mut().enumerate() {
                *single = bank.single(offset, is_diverted).unwrap_or(Word::REFUSED);
            }
            for offset in 0..code.len() {
                // Much of most ROMs is padding, in which each bundle is like the one before.
                let earlier = offset.checked_sub(1).and_then(|at| singles.get(at..=at + REACH));
                bundles[offset] = match earlier {
                    Some(run) if run.iter().all(|word| *word == run[0]) => bundles[offset - 1],
                    _ => bank.bundle(offset, singles).unwrap_or(singles[offset]),
                };
            }
        }
    })
}

/// One bank of a ROM, and the address at which it is usually seen.
struct Bank<'a> {
    code: &'a [u8],
    window: usize,
    templates: &'a [Template],
}

impl Bank<'_> {
    /// Returns the word of the one instruction at an offset, unless it is refused.
    fn single(&self, offset: usize, is_diverted: impl Fn(usize) -> bool) -> Option<Word> {
        let (code, pc) = (&self.code[offset..], (self.window + offset) as u32);
        let bytes = *code.first_chunk().filter(|_| !is_diverted(offset))?;
        let mut word = self.templates[index_of(bytes)].fill(bytes);
        let poll = code.first_chunk().and_then(|&code| Poll::parse(code, pc));
        if poll.is_some() && !(offset..offset + Poll::BYTES).any(&is_diverted) {
            word.write_high |= Closing::POLLS.bits();
        }
        Some(word.then(match loops::slow_path(bytes, pc) {
            Some(SlowPath::MayIdle) if self.closes_transfer(offset, is_diverted) => {
                Some(SlowPath::Transfer)
            }
            Some(SlowPath::MayIdle) if loops::is_busy(self.code, offset, pc) => None,
            other => other,
        }))
    }

    /// Returns whether the jump at an offset closes a [`Transfer`] in which nothing is diverted.
    fn closes_transfer(&self, jump: usize, is_diverted: impl Fn(usize) -> bool) -> bool {
        let length = usize::from(self.code[jump + 1].wrapping_neg());
        let Some(start) = (jump + 2).checked_sub(length) else { return false };
        let transfer = self.code[start..].first_chunk().and_then(Transfer::parse);
        transfer.is_some_and(|(_, found)| found == length) && !(start..jump).any(is_diverted)
    }

    /// Returns the word of the longest bundle from an offset, if that has several instructions.
    fn bundle(&self, offset: usize, singles: &[Word]) -> Option<Word> {
        let mut prefixes = [Bundle::new(); LONGEST_BUNDLE + 1];
        let mut count = 0;
        while count < LONGEST_BUNDLE
            && let at = offset + prefixes[count].length as usize
            && let Some(single) = singles.get(at).filter(|&&single| single != Word::REFUSED)
            && let Some(&bytes) = self.code[at..].first_chunk()
            && let Some(longer) = prefixes[count].then(Instruction::new(bytes))
            && !longer.access.is_some_and(is_likely_slow)
        {
            count += 1;
            prefixes[count] = Bundle { slow_path: single.effects().slow_path(), ..longer };
        }
        prefixes[..=count].iter().skip(2).rev().find_map(encode)
    }
}

/// Returns whether an access will most likely need the bus, which would waste the pass that tries
/// its bundle. A wrong answer changes no result.
fn is_likely_slow(Access { address, stores, .. }: Access) -> bool {
    match (address.base, address.offset) {
        (Base::Zero, ..0x8000 | 0xFF00 | 0xFF41) => stores,
        (Base::Zero, 0xA000..0xC000 | 0xE000..0xFF80 | 0xFFFF) => true,
        (Base::Bytes([_, Byte::Constant(0xFF)]), _) => true,
        _ => false,
    }
}
