//! Instants on the machine's clock.

use core::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};

/// Clocks in a second.
pub const CLOCKS_PER_SECOND: u32 = 1 << 22;
/// Clocks in a machine cycle, the time of one bus access.
pub const CYCLE: u32 = 4;

/// The low 32 bits of the clock count.
///
/// It wraps every 17 minutes of play, so instants compare only when they lie within 2^31 clocks of
/// each other. They do, because every device is caught up at the end of each run, and a run is at
/// most [`Plan::MAX_FRAMES`](crate::Plan::MAX_FRAMES) long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Time(pub u32);

impl Time {
    /// Clocks from `earlier` to this instant.
    #[inline(always)]
    pub fn since(self, earlier: Time) -> u32 {
        self.0.wrapping_sub(earlier.0)
    }

    /// Whether this instant is `other` or later.
    #[inline(always)]
    pub fn reached(self, other: Time) -> bool {
        self.since(other) as i32 >= 0
    }

    /// Clocks left until `later`, or zero if it has passed.
    #[inline(always)]
    pub fn until(self, later: Time) -> u32 {
        (later.since(self) as i32).max(0) as u32
    }

    /// The earlier of two instants.
    #[inline(always)]
    pub fn min(self, other: Time) -> Time {
        if self.reached(other) { other } else { self }
    }

    /// An instant that no run starting now will reach.
    #[inline(always)]
    pub fn never(self) -> Time {
        self + (1 << 30)
    }

    /// The first start of a machine cycle at or after this instant.
    #[inline(always)]
    pub fn next_cycle(self) -> Time {
        Time(self.0.wrapping_add(CYCLE - 1) & !(CYCLE - 1))
    }
}

impl Add<u32> for Time {
    type Output = Time;

    #[inline(always)]
    fn add(self, clocks: u32) -> Time {
        Time(self.0.wrapping_add(clocks))
    }
}

impl AddAssign<u32> for Time {
    #[inline(always)]
    fn add_assign(&mut self, clocks: u32) {
        *self = *self + clocks;
    }
}

impl Sub<u32> for Time {
    type Output = Time;

    #[inline(always)]
    fn sub(self, clocks: u32) -> Time {
        Time(self.0.wrapping_sub(clocks))
    }
}
