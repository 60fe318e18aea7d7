//! The few operations in which a GPU and a CPU differ for the fast executor.

use bytemuck::Pod;

/// A kind of processor that the fast executor runs on: a warp of a GPU, or a core of a CPU.
pub trait Target {
    /// Waits for all the lanes that run together, and counts those in which `condition` holds.
    fn count(condition: bool) -> u32;

    /// Counts the lanes that are making this call together, and waits for no others.
    fn count_running() -> u32;

    /// Waits until all the lanes that run together have come to this call.
    fn reconverge();

    /// Permutes bytes, as PTX's `prmt` does. Nibble n of `selector` picks byte n of the result from
    /// the eight bytes of `low` and `high`. If its top bit is set, the byte is replaced by copies
    /// of its sign.
    fn permute(low: u32, high: u32, selector: u32) -> u32;

    /// Returns whether `word` has any bit of `mask`. A GPU does that in one instruction, if the
    /// compiler is kept from rewriting it as shifts.
    fn test(word: u32, mask: u32) -> bool;

    /// Returns the 16-byte word at `index` if `condition` holds and there is one, or else
    /// `or_else`.
    fn fetch_if<W: Pod>(condition: bool, words: &[W], index: u32, or_else: W) -> W;

    /// Returns the byte at `index` if `condition` holds and there is one, or else `or_else`.
    fn load_if(condition: bool, bytes: &[u8], index: u32, or_else: u32) -> u32;

    /// Writes the low byte of `value` at `index`, if `condition` holds and there is such a byte.
    fn store_if(condition: bool, bytes: &mut [u8], index: u32, value: u32);
}

/// A core of a CPU as a [`Target`]: it has one lane, and no instruction to permute bytes.
pub struct Host;

impl Target for Host {
    #[inline(always)]
    fn count(condition: bool) -> u32 {
        condition.into()
    }

    #[inline(always)]
    fn count_running() -> u32 {
        1
    }

    #[inline(always)]
    fn test(word: u32, mask: u32) -> bool {
        word & mask != 0
    }

    #[inline(always)]
    fn fetch_if<W: Pod>(condition: bool, words: &[W], index: u32, or_else: W) -> W {
        words.get(index as usize).copied().filter(|_| condition).unwrap_or(or_else)
    }

    #[inline(always)]
    fn load_if(condition: bool, bytes: &[u8], index: u32, or_else: u32) -> u32 {
        if condition {
            bytes.get(index as usize).map_or(or_else, |&byte| byte.into())
        } else {
            or_else
        }
    }

    #[inline(always)]
    fn store_if(condition: bool, bytes: &mut [u8], index: u32, value: u32) {
        if condition && let Some(byte) = bytes.get_mut(index as usize) {
            *byte = value as u8;
        }
    }

    #[inline(always)]
    fn reconverge() {}

    #[inline(always)]
    fn permute(low: u32, high: u32, selector: u32) -> u32 {
        let byte = |index: u32| {
            let nibble = selector >> (4 * index);
            let byte = if nibble & 4 == 0 { low } else { high } >> (8 * (nibble & 3)) & 0xFF;
            (if nibble & 8 == 0 { byte } else { (byte >> 7) * 0xFF }) << (8 * index)
        };
        byte(0) | byte(1) | byte(2) | byte(3)
    }
}
