//! The timer: TIMA, TMA and TAC.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::divider::Divider;
use crate::codec::{self, InvalidState, Reader, Writer, within};
use crate::time::{CYCLE, Time};

const ENABLE: u8 = 0x04;

/// How far an overflow of TIMA has come. An overflow takes two machine cycles, in which writes
/// behave differently (Pan Docs, "Timer overflow behavior").
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
enum Phase {
    Counting,
    /// TIMA reads zero. Writing it cancels the reload and the interrupt.
    Overflowed,
    /// TIMA follows TMA, whichever of the two is written (Mooneye's `tima_write_reloading` and
    /// `tma_write_reloading`).
    Reloading,
}

/// The timer's registers, from which TIMA at any later instant is worked out.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Timer {
    /// The instant that `tima` and `phase` describe.
    synced: Time,
    /// The instant at which the timer next reloads TIMA from TMA and requests its interrupt.
    pub next_event: Time,
    tima: u8,
    pub tma: u8,
    tac: u8,
    phase: Phase,
}

impl Timer {
    pub fn new(now: Time) -> Self {
        Self {
            synced: now,
            next_event: now.never(),
            tima: 0,
            tma: 0,
            tac: 0,
            phase: Phase::Counting,
        }
    }

    #[inline]
    pub fn tima(&self, divider: Divider, now: Time) -> u8 {
        self.count(divider, now) as u8
    }

    #[inline]
    pub fn tac(&self) -> u8 {
        0xF8 | self.tac
    }

    /// Returns the first instant after `now` at which TIMA may read differently.
    #[inline]
    pub fn steady_until(&self, divider: Divider, now: Time) -> Time {
        divider.nth_fall(self.bit(), now, 1)
    }

    /// Writes TIMA, TMA or TAC, numbered from 1 as their addresses are. A write to TAC that makes
    /// the timer's input fall counts as a tick (Mooneye's `rapid_toggle`).
    #[inline]
    pub fn write(&mut self, register: u8, value: u8, divider: Divider, now: Time) {
        self.sync(divider, now);
        match (register, self.phase) {
            (1, Phase::Reloading) => {}
            (1, _) => (self.tima, self.phase) = (value, Phase::Counting),
            (2, Phase::Reloading) => (self.tima, self.tma) = (value, value),
            (2, _) => self.tma = value,
            _ => {
                let was_high = self.input(divider, now);
                self.tac = value & 7;
                if was_high && !self.input(divider, now) {
                    self.tick();
                }
            }
        }
        self.schedule(divider);
    }

    /// Applies a reset of the divider to the timer, which ticks if it is enabled and the divider
    /// bit that TAC chooses was high (Pan Docs, "Relation between Timer and Divider register").
    #[inline]
    pub fn reset_divider(&mut self, old: Divider, now: Time) {
        self.sync(old, now);
        if self.input(old, now) {
            self.tick();
        }
        self.schedule(Divider::new(now, 0));
    }

    /// Reloads TIMA from TMA, at `next_event`. The caller requests the interrupt.
    #[inline]
    pub fn reload(&mut self, divider: Divider) {
        (self.tima, self.phase, self.synced) = (self.tma, Phase::Reloading, self.next_event);
        self.schedule(divider);
    }

    #[inline]
    pub fn settle(&mut self, divider: Divider, now: Time) {
        self.sync(divider, now);
        self.schedule(divider);
    }

    /// Passes the time up to `now` with no tick, and expects none. A reload that is due still comes.
    #[inline(always)]
    pub fn hold(&mut self, now: Time) {
        if now != self.synced {
            (self.synced, self.phase) = (now, Phase::Counting);
        }
        self.next_event = if self.phase == Phase::Overflowed { now + CYCLE } else { now.never() };
    }

    /// Returns the divider bit that TAC chooses: 9, 3, 5 or 7.
    #[inline]
    fn bit(&self) -> u32 {
        u32::from(self.tac.wrapping_sub(1) & 3) * 2 + 3
    }

    /// Returns the signal whose falling edges TIMA counts.
    #[inline]
    fn input(&self, divider: Divider, now: Time) -> bool {
        self.tac & ENABLE != 0 && divider.is_high(self.bit(), now)
    }

    /// Returns TIMA, or 256 in the cycle in which it overflows.
    #[inline]
    fn count(&self, divider: Divider, now: Time) -> u32 {
        let running = self.tac & ENABLE != 0;
        let ticks = if running { divider.falls(self.bit(), self.synced, now) } else { 0 };
        u32::from(self.tima) + ticks
    }

    #[inline]
    fn sync(&mut self, divider: Divider, now: Time) {
        if now != self.synced {
            let count = self.count(divider, now);
            self.phase = if count > 0xFF { Phase::Overflowed } else { Phase::Counting };
            (self.tima, self.synced) = (count as u8, now);
        }
    }

    #[inline]
    fn tick(&mut self) {
        self.tima = self.tima.wrapping_add(1);
        if self.tima == 0 {
            self.phase = Phase::Overflowed;
        }
    }

    #[inline]
    fn schedule(&mut self, divider: Divider) {
        self.next_event = if self.phase == Phase::Overflowed {
            self.synced + CYCLE
        } else if self.tac & ENABLE != 0 {
            divider.nth_fall(self.bit(), self.synced, 0x100 - u32::from(self.tima)) + CYCLE
        } else {
            self.synced.never()
        };
    }

    pub fn save(&self, out: &mut dyn Writer) {
        let phase = match self.phase {
            Phase::Counting => 0,
            Phase::Overflowed => 1,
            Phase::Reloading => 2,
        };
        out.bytes(&[self.tima, self.tma, self.tac, phase]);
    }

    pub fn load(input: &mut Reader, now: Time) -> codec::Result<Self> {
        let [tima, tma, tac, phase] = input.array()?;
        let phase = match phase {
            0 => Phase::Counting,
            1 => Phase::Overflowed,
            2 => Phase::Reloading,
            _ => return Err(InvalidState::Field("timer phase")),
        };
        Ok(Self { tima, tma, tac: within("TAC", tac, 0..8)?, phase, ..Self::new(now) })
    }
}
