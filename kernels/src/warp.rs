//! The three instructions that the fast executor needs of a GPU.

use core::arch::asm;

use swarmboy_machine::fast::Target;

/// The lanes of a warp that have an env. The others have exited, so no vote waits for them.
pub struct Warp;

impl Target for Warp {
    #[inline(always)]
    fn any(condition: bool) -> bool {
        let any: u32;
        // SAFETY: it touches only registers, and every lane that has not exited comes here.
        unsafe {
            asm!(
                "{{ .reg .pred p; setp.ne.u32 p, {own}, 0; vote.sync.any.pred p, p, -1; selp.u32 {any}, 1, 0, p; }}",
                own = in(reg32) u32::from(condition),
                any = out(reg32) any,
                options(nomem, nostack),
            );
        }
        any != 0
    }

    #[inline(always)]
    fn reconverge() {
        // SAFETY: every lane that has not exited comes here.
        unsafe { asm!("bar.warp.sync -1;", options(nomem, nostack)) }
    }

    #[inline(always)]
    fn permute(low: u32, high: u32, selector: u32) -> u32 {
        let result;
        // SAFETY: it touches only registers.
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
