//! The button matrix behind P1 (Pan Docs, "FF00 — P1/JOYP: Joypad").

use bytemuck::{Pod, Zeroable};

use super::interrupts::Interrupts;
use crate::codec::{self, Reader, Writer, within};
use crate::time::Time;

/// The bits of P1 that, when low, connect each half of the buttons.
const NOT_DIRECTIONS: u8 = 0x10;
const NOT_ACTIONS: u8 = 0x20;
/// The clocks for which each half still pulls a DMG's lines low after it has been deselected. That is
/// why games read P1 several times. The figures are SameBoy's, and no test ROM here shows them.
const DIRECTIONS_LINGER: u32 = 24;
const ACTIONS_LINGER: u32 = 12;

/// The buttons that are down, and the halves of them that P1 selects.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Joypad {
    /// A bit for each button that is down: right, left, up, down, A, B, select and start, from bit
    /// 0.
    pub held: u8,
    select: u8,
    /// The lines that a deselected half still pulls low, until `settles`.
    lingering: u8,
    _padding: u8,
    settles: Time,
}

impl Joypad {
    /// A joypad with neither half selected, as a CGB's boot ROM leaves it.
    pub fn deselected() -> Self {
        Self::zeroed().with(0, 0xFF)
    }

    #[inline(always)]
    fn with(self, held: u8, p1: u8) -> Self {
        Self { held, select: p1 & (NOT_DIRECTIONS | NOT_ACTIONS), ..self }
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&[self.held, self.read(self.settles)]);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        input.array().map(|[held, p1]| Self::zeroed().with(held, p1))
    }

    /// Writes the lines that linger, and for how many clocks.
    pub fn save_lingering(&self, out: &mut dyn Writer, now: Time) {
        let lines = self.lingering_lines(now);
        out.bytes(&[lines, if lines == 0 { 0 } else { now.until(self.settles) as u8 }]);
    }

    pub fn load_lingering(&mut self, input: &mut Reader, now: Time) -> codec::Result<()> {
        self.lingering = within("joypad", input.u8()?, ..16)?;
        self.settles = now + within("joypad", input.u8()?.into(), ..=DIRECTIONS_LINGER)?;
        Ok(())
    }

    #[inline(always)]
    fn lingering_lines(self, now: Time) -> u8 {
        if now.reached(self.settles) { 0 } else { self.lingering }
    }

    #[inline(always)]
    pub fn settle(&mut self, now: Time) {
        self.lingering = self.lingering_lines(now);
    }

    /// Returns the first instant after `now` at which P1 may read differently, if no button changes.
    #[inline(always)]
    pub fn steady_until(self, now: Time) -> Time {
        if self.lingering_lines(now) == 0 { now.never() } else { self.settles }
    }

    /// Returns the joypad's four input lines, with a bit set where a held button pulls one low.
    #[inline]
    pub fn active_lines(self) -> u8 {
        let half = |deselect, buttons| if self.select & deselect == 0 { buttons } else { 0 };
        half(NOT_DIRECTIONS, self.held & 0x0F) | half(NOT_ACTIONS, self.held >> 4)
    }

    #[inline]
    pub fn read(self, now: Time) -> u8 {
        0xC0 | self.select | (!(self.active_lines() | self.lingering_lines(now)) & 0x0F)
    }

    /// Writes P1, which selects the buttons that the joypad reports. Returns the joypad interrupt
    /// if the new selection requests it.
    #[inline]
    pub fn write(&mut self, p1: u8, is_cgb: bool, now: Time) -> Interrupts {
        let mut next = self.with(self.held, p1);
        let released = self.active_lines() & !next.active_lines();
        if released != 0 && !is_cgb {
            let drops_directions = !self.select & p1 & NOT_DIRECTIONS != 0;
            next.lingering = released | self.lingering_lines(now);
            next.settles = now + if drops_directions { DIRECTIONS_LINGER } else { ACTIONS_LINGER };
        }
        self.change_to(next)
    }

    /// Replaces the buttons that are down, and returns the interrupt that a press may request.
    #[inline]
    pub fn hold(&mut self, held: u8) -> Interrupts {
        self.change_to(Self { held, ..*self })
    }

    /// Takes on the state `next`. Any line that falls requests the interrupt, be it by a press or
    /// by a new selection (Pan Docs, "INT $60 — Joypad interrupt").
    #[inline]
    fn change_to(&mut self, next: Self) -> Interrupts {
        let fallen = next.active_lines() & !self.active_lines();
        *self = next;
        if fallen == 0 { Interrupts::empty() } else { Interrupts::JOYPAD }
    }
}
