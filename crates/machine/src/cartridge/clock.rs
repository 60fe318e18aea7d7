//! MBC3's real-time clock. It follows the machine's clock, never the host's.

use bytemuck::{Pod, Zeroable};

use crate::codec::{self, Reader, Writer, require, within};
use crate::time::{DOTS_PER_SECOND, DotTime};

const SECONDS: usize = 0;
const DAYS: usize = 3;
const CONTROL: usize = 4;
/// The bits that each register has: seconds, minutes, hours, days and control.
const BITS: [u8; 5] = [0x3F, 0x3F, 0x1F, 0xFF, DAY_CARRY | HALT | DAY_BIT_8];

const DAY_BIT_8: u8 = 0x01;
const HALT: u8 = 0x40;
const DAY_CARRY: u8 = 0x80;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Clock {
    /// The instant that `live` and `fraction` describe.
    synced: DotTime,
    /// Clocks into the current second.
    fraction: u32,
    live: [u8; 5],
    /// What a program reads.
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

    #[inline]
    pub fn write(&mut self, register: usize, value: u8, now: DotTime) {
        self.settle(now);
        self.live[register % 5] = value & BITS[register % 5];
        if register == SECONDS {
            self.fraction = 0;
        }
    }

    /// Programs write 0 and then 1 to latch, but the chip latches on any write.
    #[inline]
    pub fn latch(&mut self, now: DotTime) {
        self.settle(now);
        self.latched = self.live;
    }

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

    /// A counter set beyond its limit runs on until its bits wrap, and then carries nothing.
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

    /// The live registers and the latched, as a battery keeps them.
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
