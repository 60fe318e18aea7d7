//! The IF and IE registers.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use crate::codec::{self, InvalidState, Reader, Writer};

bitflags! {
    /// A set of interrupts. A lower bit has the higher priority (Pan Docs, "Interrupt priorities").
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
    #[repr(transparent)]
    pub struct Interrupts: u8 {
        /// The LCD has finished a picture.
        const VBLANK = 0x01;
        /// A condition chosen in STAT has begun to hold.
        const STAT = 0x02;
        /// TIMA has overflowed.
        const TIMER = 0x04;
        /// A serial transfer has ended.
        const SERIAL = 0x08;
        /// A joypad line has gone low.
        const JOYPAD = 0x10;
    }
}

impl Interrupts {
    /// Returns the interrupt of this set that has the highest priority, or an empty set.
    #[inline(always)]
    pub(crate) fn first(self) -> Self {
        Self::from_bits_retain(self.bits() & self.bits().wrapping_neg())
    }

    /// Returns where the handler of the first interrupt starts. A dispatch that finds none left
    /// jumps to 0000 (Mooneye's `ie_push`).
    #[inline(always)]
    pub(crate) fn vector(self) -> u16 {
        match self.bits() {
            0 => 0,
            bits => 0x40 + 8 * bits.trailing_zeros() as u16,
        }
    }
}

/// The interrupts that are requested (IF) and those that are enabled (IE).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Controller {
    pub requested: Interrupts,
    /// The IE register, with a bit for each interrupt that is enabled. Its three spare bits can be
    /// written and read.
    pub enabled: u8,
}

impl Controller {
    /// Returns the interrupts that are both requested and enabled.
    #[inline(always)]
    pub fn pending(&self) -> Interrupts {
        self.requested & Interrupts::from_bits_retain(self.enabled)
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&[self.requested.bits(), self.enabled]);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        let [requested, enabled] = input.array()?;
        let requested = Interrupts::from_bits(requested).ok_or(InvalidState::Field("IF"))?;
        Ok(Self { requested, enabled })
    }
}
