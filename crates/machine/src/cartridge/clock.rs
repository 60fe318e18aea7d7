//! A cartridge's real-time clock, with MBC3's registers. It follows the machine's clock, never the host's.

use bytemuck::{Pod, Zeroable};

use crate::codec::{self, Reader, Writer, require, within};
use crate::time::{DOTS_PER_SECOND, DotTime};

const SECONDS: usize = 0;
const DAYS: usize = 3;
const CONTROL: usize = 4;
/// The bits that each register has: seconds, minutes, hours, days and control. Pan Docs ("Clock
/// Counter Registers") gives the ranges, and the bits of the control register.
const BITS: [u8; 5] = [0x3F, 0x3F, 0x1F, 0xFF, DAY_CARRY | HALT | DAY_BIT_8];

/// The days after which the day counter sets its carry.
pub(crate) const DAYS_COUNTED: u16 = 512;

const DAY_BIT_8: u8 = 0x01;
const HALT: u8 = 0x40;
const DAY_CARRY: u8 = 0x80;

/// The registers of MBC3's real-time clock, from which its time at any later instant is worked out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Clock {
    /// The instant that `live` and `fraction` describe.
    synced: DotTime,
    /// The dots that have passed of the current second.
    fraction: u32,
    live: [u8; 5],
    /// The registers as of the last latch, which are what a program reads.
    latched: [u8; 5],
    _padding: [u8; 2],
}

impl Clock {
    pub fn new(now: DotTime) -> Self {
        Self { synced: now, ..Self::zeroed() }
    }

    #[inline]
    pub fn read(&self, register: usize) -> u8 {
        self.latched[register % 5]
    }

    /// Writes a live register of MBC3's real-time clock. Writing the seconds also restarts the
    /// current second, which neither Pan Docs nor a listed test ROM confirms.
    #[inline]
    pub fn write(&mut self, register: usize, value: u8, now: DotTime) {
        self.settle(now);
        self.live[register % 5] = value & BITS[register % 5];
        if register == SECONDS {
            self.fraction = 0;
        }
    }

    /// Copies the real-time clock's live registers to its latched ones. Programs write 0 and then 1
    /// to latch (Pan Docs, "6000-7FFF - Latch Clock Data"), but the chip also latches on other
    /// values (`latch-rtc-test`), so here any write does.
    #[inline]
    pub fn latch(&mut self, now: DotTime) {
        self.settle(now);
        self.latched = self.live;
    }

    /// Advances the real-time clock's live registers by the seconds that have passed up to `now`,
    /// unless the clock is halted.
    #[inline]
    pub fn settle(&mut self, now: DotTime) {
        if self.live[CONTROL] & HALT == 0 {
            self.fraction += now.since(self.synced);
            while self.fraction >= DOTS_PER_SECOND {
                self.fraction -= DOTS_PER_SECOND;
                self.count_second();
            }
        }
        self.synced = now;
    }

    /// Adds a second. The day counter's carry stays set (Pan Docs, "The Day Counter").
    ///
    /// A counter set beyond its limit runs on until its bits wrap, and then carries nothing.
    /// Neither Pan Docs nor a listed test ROM confirms that.
    #[inline]
    fn count_second(&mut self) {
        for (register, limit) in [60, 60, 24].into_iter().enumerate() {
            let counter = &mut self.live[register % 5];
            *counter = counter.wrapping_add(1) & BITS[register % 5];
            if *counter != limit {
                return;
            }
            *counter = 0;
        }
        self.live[DAYS] = self.live[DAYS].wrapping_add(1);
        if self.live[DAYS] == 0 {
            self.live[CONTROL] ^= DAY_BIT_8;
            if self.live[CONTROL] & DAY_BIT_8 == 0 {
                self.live[CONTROL] |= DAY_CARRY;
            }
        }
    }

    /// Returns the dots from the instant up to which the clock has been advanced, to `now`.
    #[inline(always)]
    pub fn dots_until(&self, now: DotTime) -> u32 {
        now.since(self.synced)
    }

    /// Returns the minute of the day, and the days with their carry.
    #[inline(always)]
    pub fn minutes_and_days(&self) -> [u16; 2] {
        let [_, minutes, hours, days, control] = self.live.map(u16::from);
        [60 * hours + minutes, days | (control & 1) << 8 | ((control >> 7) * DAYS_COUNTED)]
    }

    /// Sets the clock to the start of a minute of a day below [`DAYS_COUNTED`].
    #[inline(always)]
    pub fn set_minutes_and_days(&mut self, minutes: u16, days: u16) {
        self.live =
            [0, minutes % 60, minutes / 60 % 24, days, days >> 8 & 1].map(|part| part as u8);
        self.fraction = 0;
    }

    /// Returns the real-time clock's live and latched registers, as a cartridge's battery keeps
    /// them.
    pub fn registers(&self) -> [[u8; 5]; 2] {
        [self.live, self.latched]
    }

    pub fn set_registers(&mut self, registers: [[u8; 5]; 2]) {
        [self.live, self.latched] =
            registers.map(|five| core::array::from_fn(|index| five[index] & BITS[index]));
        self.fraction = 0;
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&self.live);
        out.bytes(&self.latched);
        out.u32(self.fraction);
    }

    pub fn load(input: &mut Reader, now: DotTime) -> codec::Result<Self> {
        let (live, latched) = (input.array()?, input.array()?);
        let fits = |registers: [u8; 5]| registers.iter().zip(BITS).all(|(r, bits)| r & !bits == 0);
        require("cartridge clock", fits(live) && fits(latched))?;
        let fraction = within("cartridge clock", input.u32()?, 0..DOTS_PER_SECOND)?;
        Ok(Self { fraction, live, latched, ..Self::new(now) })
    }
}
