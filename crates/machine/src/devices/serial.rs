//! SB and SC, a transfer with no cable plugged in, and a record of what was sent. With a cable, the
//! transfer is [`super::cable`]'s.

use bytemuck::{Pod, Zeroable};

use super::cable::Role;
use super::divider::Divider;
use crate::codec::{self, Reader, Writer, within};
use crate::time::Time;

const TRANSFERRING: u8 = 0x80;
const INTERNAL_CLOCK: u8 = 0x01;
/// Each fall of this divider bit is half a period of the serial clock, which runs at 8,192 Hz (Pan
/// Docs, "Internal Clock") in step with the divider (Mooneye's `boot_sclk_align-dmgABCmgb`).
const CLOCK_BIT: u32 = 7;
/// The bit of SC with which a CGB runs the clock 32 times as fast, from [`FAST_CLOCK_BIT`].
const FAST: u8 = 0x02;
const FAST_CLOCK_BIT: u32 = 2;
/// The edges of the serial clock in a transfer of one byte.
pub(crate) const HALF_PERIODS: u8 = 16;

/// The serial port's registers, and the progress of its transfer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Serial {
    /// The instant that `sb` and `half_periods_left` describe.
    synced: Time,
    /// The instant at which the serial transfer ends and requests the serial interrupt.
    pub next_event: Time,
    pub sb: u8,
    sc: u8,
    half_periods_left: u8,
    _padding: u8,
}

impl Serial {
    pub fn new(now: Time) -> Self {
        Self { synced: now, next_event: now.never(), ..Self::zeroed() }
    }

    #[inline]
    pub fn sb(mut self, divider: Divider, now: Time) -> u8 {
        self.settle(divider, now);
        self.sb
    }

    /// Returns what SC reads. Only a CGB that runs a colour game has the bit for the fast clock.
    #[inline]
    pub fn sc(&self, has_fast_clock: bool) -> u8 {
        self.sc | !writable(has_fast_clock)
    }

    #[inline]
    pub fn write_sb(&mut self, value: u8, divider: Divider, now: Time) {
        self.settle(divider, now);
        self.sb = value;
    }

    /// Writes SC, and returns the byte that starts to go out, if one does. A transfer on the
    /// external clock waits for ever (Pan Docs, "Timeouts").
    #[inline]
    pub fn write_sc(
        &mut self,
        value: u8,
        has_fast_clock: bool,
        divider: Divider,
        now: Time,
    ) -> Option<u8> {
        self.settle(divider, now);
        let sent = self.set_control(value, has_fast_clock);
        self.half_periods_left = if sent.is_some() { HALF_PERIODS } else { 0 };
        self.schedule(divider);
        sent
    }

    /// Like [`Self::write_sc`], but starts no transfer.
    #[inline(always)]
    pub fn set_control(&mut self, value: u8, has_fast_clock: bool) -> Option<u8> {
        self.sc = value & writable(has_fast_clock);
        (self.role() == Role::Clocking).then_some(self.sb)
    }

    /// Returns what SC asks the port to do.
    #[inline(always)]
    pub fn role(&self) -> Role {
        match (self.sc & TRANSFERRING, self.sc & INTERNAL_CLOCK) {
            (0, _) => Role::Idle,
            (_, 0) => Role::Listening,
            _ => Role::Clocking,
        }
    }

    #[inline(always)]
    pub fn end_transfer(&mut self) {
        self.sc &= !TRANSFERRING;
    }

    /// Replaces the number of edges that are left of the transfer, and returns the old one.
    pub fn set_progress(&mut self, half_periods: u8) -> u8 {
        core::mem::replace(&mut self.half_periods_left, half_periods)
    }

    /// Applies a reset of the divider, which is an edge of the serial clock if its bit was high
    /// (Gambatte's `start_late_div_write_wait_read_if` tests). Returns whether that edge ended a
    /// transfer.
    #[inline]
    pub fn reset_divider(&mut self, old: Divider, now: Time) -> bool {
        self.settle(old, now);
        let ended = self.advance(old.is_high(self.clock_bit(), now).into());
        self.schedule(Divider::new(now, 0));
        ended
    }

    /// Advances the serial port's transfer to `now`. If `now` is `next_event`, the transfer ends.
    #[inline]
    pub fn settle(&mut self, divider: Divider, now: Time) {
        self.advance(divider.falls(self.clock_bit(), self.synced, now));
        self.synced = now;
        self.schedule(divider);
    }

    /// Passes the time up to `now` with no edge of the clock, and expects none.
    #[inline(always)]
    pub fn hold(&mut self, now: Time) {
        (self.synced, self.next_event) = (now, now.never());
    }

    /// Returns the bit of the divider whose falls are the edges of the serial clock.
    #[inline]
    pub fn clock_bit(&self) -> u32 {
        if self.sc & FAST == 0 { CLOCK_BIT } else { FAST_CLOCK_BIT }
    }

    /// Shifts in the ones that an unplugged cable gives (Pan Docs, "Disconnects"), and returns
    /// whether the last bit has just come.
    #[inline]
    fn advance(&mut self, half_periods: u32) -> bool {
        let before = u32::from(self.half_periods_left);
        let after = before.saturating_sub(half_periods);
        let bits = before.div_ceil(2) - after.div_ceil(2);
        self.sb = !(u32::from(!self.sb) << bits) as u8;
        self.half_periods_left = after as u8;
        let ended = before != 0 && after == 0;
        if ended {
            self.end_transfer();
        }
        ended
    }

    #[inline]
    fn schedule(&mut self, divider: Divider) {
        self.next_event = match self.half_periods_left {
            0 => self.synced.never(),
            left => divider.nth_fall(self.clock_bit(), self.synced, left.into()),
        };
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&[self.sb, self.sc, self.half_periods_left]);
    }

    pub fn load(input: &mut Reader, is_cgb: bool, now: Time) -> codec::Result<Self> {
        let [sb, sc, left] = input.array()?;
        Ok(Self {
            sb,
            sc: sc & writable(is_cgb),
            half_periods_left: within("serial progress", left, 0..=HALF_PERIODS)?,
            ..Self::new(now)
        })
    }
}

#[inline(always)]
fn writable(has_fast_clock: bool) -> u8 {
    TRANSFERRING | INTERNAL_CLOCK | if has_fast_clock { FAST } else { 0 }
}

/// The last bytes that a machine sent through its serial port. Test ROMs print their verdict this
/// way.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SerialOutput {
    ring: [u8; SerialOutput::CAPACITY],
    /// How many bytes were ever sent.
    count: u64,
}

impl SerialOutput {
    /// The number of bytes of serial output that a machine keeps. Older bytes are dropped.
    pub const CAPACITY: usize = 1024;

    /// Returns the last bytes sent through the serial port, oldest first. There are at most
    /// [`Self::CAPACITY`].
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        let first = self.count.saturating_sub(Self::CAPACITY as u64);
        (first..self.count).map(|index| self.ring[index as usize % Self::CAPACITY])
    }

    #[inline]
    pub(crate) fn push(&mut self, byte: u8) {
        self.ring[self.count as usize % Self::CAPACITY] = byte;
        self.count = self.count.wrapping_add(1);
    }

    pub(crate) fn save(&self, out: &mut dyn Writer) {
        out.u64(self.count);
        out.bytes(&self.ring);
    }

    pub(crate) fn load(input: &mut Reader) -> codec::Result<Self> {
        Ok(Self { count: input.u64()?, ring: input.array()? })
    }
}
