//! The instructions that the fast executor needs of a GPU.

use core::arch::asm;

use bytemuck::Pod;
use swarmboy_machine::fast::Target;

/// The lanes of a warp that have an env. The others have exited, so no vote waits for them.
pub struct Warp;

impl Target for Warp {
    #[inline(always)]
    fn count(condition: bool) -> u32 {
        let votes: u32;
        // SAFETY: the vote touches only registers, and every lane that has not exited comes to it.
        unsafe {
            asm!(
                "{{ .reg .pred p; setp.ne.u32 p, {own}, 0; vote.sync.ballot.b32 {votes}, p, -1; }}",
                own = in(reg32) u32::from(condition),
                votes = out(reg32) votes,
                options(nomem, nostack),
            );
        }
        votes.count_ones()
    }

    #[inline(always)]
    fn count_running() -> u32 {
        let lanes: u32;
        // SAFETY: the assembly touches only the registers that it names.
        unsafe { asm!("activemask.b32 {};", out(reg32) lanes, options(nomem, nostack)) };
        lanes.count_ones()
    }

    #[inline(always)]
    fn test(word: u32, mask: u32) -> bool {
        let any: u32;
        // SAFETY: the assembly touches only the registers that it names.
        unsafe {
            asm!(
                "{{ .reg .pred p; .reg .b32 t; and.b32 t, {word}, {mask}; setp.ne.u32 p, t, 0; selp.u32 {any}, 1, 0, p; }}",
                word = in(reg32) word,
                mask = in(reg32) mask,
                any = out(reg32) any,
                options(pure, nomem, nostack),
            );
        }
        any != 0
    }

    #[inline(always)]
    fn fetch_if<W: Pod>(condition: bool, words: &[W], index: u32, or_else: W) -> W {
        const { assert!(align_of::<W>() == 16) };
        let [mut w0, mut w1, mut w2, mut w3]: [u32; 4] = bytemuck::must_cast(or_else);
        // SAFETY: the load happens only if the index is within the slice, which lies in global memory and
        // does not change while a kernel runs.
        unsafe {
            asm!(
                "{{ .reg .pred p; .reg .u64 a; setp.ne.u32 p, {condition}, 0; cvta.to.global.u64 a, {address};",
                "@p ld.global.nc.v4.u32 {{{w0}, {w1}, {w2}, {w3}}}, [a]; }}",
                condition = in(reg32) u32::from(condition & (index < words.len() as u32)),
                address = in(reg64) words.as_ptr().wrapping_add(index as usize),
                w0 = inout(reg32) w0,
                w1 = inout(reg32) w1,
                w2 = inout(reg32) w2,
                w3 = inout(reg32) w3,
                options(readonly, nostack),
            );
        }
        bytemuck::must_cast([w0, w1, w2, w3])
    }

    #[inline(always)]
    fn load_if(condition: bool, bytes: &[u8], index: u32, mut value: u32) -> u32 {
        // SAFETY: the load happens only if the index is within the slice, which lies in global memory.
        unsafe {
            asm!(
                "{{ .reg .pred p; .reg .u64 a; setp.ne.u32 p, {condition}, 0; cvta.to.global.u64 a, {address}; @p ld.global.u8 {value}, [a]; }}",
                condition = in(reg32) u32::from(condition & (index < bytes.len() as u32)),
                address = in(reg64) bytes.as_ptr().wrapping_add(index as usize),
                value = inout(reg32) value,
                options(readonly, nostack),
            );
        }
        value
    }

    #[inline(always)]
    fn store_if(condition: bool, bytes: &mut [u8], index: u32, value: u32) {
        // SAFETY: the store happens only if the index is within the slice, which lies in global memory.
        unsafe {
            asm!(
                "{{ .reg .pred p; .reg .u64 a; setp.ne.u32 p, {condition}, 0; cvta.to.global.u64 a, {address}; @p st.global.u8 [a], {value}; }}",
                condition = in(reg32) u32::from(condition & (index < bytes.len() as u32)),
                address = in(reg64) bytes.as_mut_ptr().wrapping_add(index as usize),
                value = in(reg32) value,
                options(nostack),
            );
        }
    }

    #[inline(always)]
    fn reconverge() {
        // SAFETY: every lane that has not exited comes to this barrier, so none waits for ever.
        unsafe { asm!("bar.warp.sync -1;", options(nomem, nostack)) }
    }

    #[inline(always)]
    fn permute(low: u32, high: u32, selector: u32) -> u32 {
        let result;
        // SAFETY: the assembly touches only the registers that it names.
        unsafe {
            asm!(
                "prmt.b32 {}, {}, {}, {};",
                out(reg32) result,
                in(reg32) low,
                in(reg32) high,
                in(reg32) selector,
                options(pure, nomem, nostack),
            );
        }
        result
    }
}
