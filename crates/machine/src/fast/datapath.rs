//! The one path that every control word takes on a GPU. It has no branch, so a warp stays together.

use super::alu::{compute, with_flags};
use super::registers::RegisterFile;
use super::target::Target;
use super::word::{Closing, Effects, Route, WEIGHTS, Word};

/// What the datapath has worked out of a control word before its read from memory.
#[derive(Clone, Copy)]
pub(super) struct Located {
    pub address: u32,
    /// The address plus the word's step, in the low half.
    pub moved: u32,
    picked: u32,
}

/// What a control word comes to. Nothing has been changed yet.
pub(super) struct Completed {
    pub regs: RegisterFile,
    /// The word's effects, less those that a failed condition cancels.
    pub effects: Effects,
    /// The value to store.
    pub value: u32,
    pub clocks_saved: u32,
}

impl RegisterFile {
    /// Runs the stage before a word's read: picks four bytes of the registers, and works out the
    /// address from the upper two.
    #[inline(always)]
    pub(super) fn locate<T: Target>(&self, word: Word) -> Located {
        let picked = T::permute(self.low, self.high, word.pick);
        let with_sp = T::permute(picked, self.sp, 0x5410);
        let picked = if word.effects().has::<T>(Effects::FROM_SP) { with_sp } else { picked };
        // The bits `LOW_BASE` and `HIGH_BASE` each fill a byte of the mask, and a clear bit the rest.
        let base = picked & T::permute(word.move_low, word.write_high, 0xEA88);
        let address = base.wrapping_add(word.pick) >> 16;
        Located { address, moved: address.wrapping_add_signed(word.step()), picked }
    }

    /// Runs the stages after a word's read: the ALU, the writes to registers, and the jump.
    #[inline(always)]
    pub(super) fn complete<T: Target>(&self, word: Word, at: Located, loaded: u32) -> Completed {
        let with_constants = |field| T::permute(loaded, field, 0x7610);
        let operands = T::permute(at.picked, with_constants(word.operands), word.operands);
        let [first_weights, last_weights] = bytemuck::must_cast(WEIGHTS);
        let weights = T::permute(first_weights, last_weights, word.weights);
        let (result, flags) =
            compute::<T>(operands, self.high, weights, word.routes::<T>(Route::SHIFT_RIGHT));

        let computed = T::permute(result, at.moved, 0x5410);
        let fresh = T::permute(computed, with_constants(word.fresh), word.fresh);
        let write =
            |moves, writes| T::permute(T::permute(self.low, self.high, moves), fresh, writes);
        let low = write(word.move_low, word.write_low);
        let high = write(word.move_high, word.write_high);
        let high = with_flags(high, flags, [word.write_low, word.move_low, word.move_high]);
        let output = T::permute(at.picked, fresh, word.move_high >> 16);

        let is_taken = T::test(high & word.write_high, (Closing::IF_Z | Closing::IF_C).bits())
            == T::test(word.write_high, Closing::IF_SET.bits());
        let next = self.pc + word.length();
        let origin = if word.routes::<T>(Route::RELATIVE) { next } else { 0 };
        let origin = if word.routes::<T>(Route::COMPUTED) { output } else { origin };
        let pc = if is_taken { origin.wrapping_add(word.weights >> 16) } else { next } & 0xFFFF;
        // A call or a return that is not taken leaves the stack alone.
        let is_undone = !is_taken & word.routes::<T>(Route::CALL | Route::COMPUTED);
        let effects = if is_undone { Effects::empty() } else { word.effects() };
        let sp = if effects.has::<T>(Effects::TO_SP) { at.moved & 0xFFFF } else { self.sp };
        Completed {
            regs: Self { low, high, sp, pc },
            effects: if is_taken { effects } else { effects - Effects::SLOW_PATH },
            value: if word.routes::<T>(Route::CALL) { next } else { output },
            clocks_saved: if is_taken { 0 } else { word.clocks_saved() },
        }
    }
}
