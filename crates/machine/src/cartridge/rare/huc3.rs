//! The controller of a HuC3's clock (Pan Docs, "HuC-3"). Its speaker is left out.

use bytemuck::{Pod, Zeroable};

use crate::cartridge::clock::{Clock, DAYS_COUNTED};

/// The values at 0000 that show the controller's three registers.
pub(super) const COMMAND: u8 = 0x0B;
const RESPONSE: u8 = 0x0C;
const SEMAPHORE: u8 = 0x0D;
/// Where the running time lies in the controller's memory: three digits of minutes, and three of days.
const TIME: u8 = 0x10;
const TIME_DIGITS: u8 = 6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Huc3 {
    _timer: [u8; 4],
    /// The last value written to 0000. A HuC1 has this register too.
    pub mode: u8,
    command: u8,
    response: u8,
    address: u8,
    /// The days that the clock's own counter has no room for, in units of [`DAYS_COUNTED`].
    more_days: u8,
    _unused: [u8; 7],
    /// The first 96 digits of the controller's memory, which are all that games use, two to a byte.
    memory: [u8; 48],
}

impl Huc3 {
    #[inline(always)]
    pub fn read(&self) -> u8 {
        // The controller is never busy, and the top bit is not wired.
        0x80 | if self.mode == RESPONSE { self.command & 0x70 | (self.response % 16) } else { 1 }
    }

    #[inline(always)]
    pub fn write(&mut self, clock: &mut Clock, value: u8) {
        match self.mode {
            COMMAND => self.command = value & 0x7F,
            SEMAPHORE if value & 1 == 0 => self.execute(clock),
            _ => {}
        }
    }

    #[inline(always)]
    fn execute(&mut self, clock: &mut Clock) {
        let (address, argument) = (self.address, self.command % 16);
        self.put_time(clock, TIME);
        match (self.command >> 4, argument) {
            (1, _) => {
                (self.response, self.address) = (self.digit(address), address.wrapping_add(1))
            }
            (3, _) => {
                self.set_digit(address, argument);
                self.address = address.wrapping_add(1);
                if address.wrapping_sub(TIME) < TIME_DIGITS {
                    self.take_time(clock, TIME);
                }
            }
            (4, _) => self.address = address & 0xF0 | argument,
            (5, _) => self.address = address & 0x0F | argument << 4,
            (6, 0) => self.put_time(clock, 0),
            (6, 1) => self.take_time(clock, 0),
            // Games ask this when they start, and go on only if the answer is 1.
            (6, 2) => self.response = 1,
            _ => {}
        }
    }

    #[inline(always)]
    pub fn time(&self, clock: &Clock) -> [u16; 2] {
        let [minutes, days] = clock.minutes_and_days();
        [minutes, (days + u16::from(self.more_days % 8) * DAYS_COUNTED) % 0x1000]
    }

    #[inline(always)]
    pub fn set_time(&mut self, clock: &mut Clock, [minutes, days]: [u16; 2]) {
        self.more_days = (days / DAYS_COUNTED % 8) as u8;
        clock.set_minutes_and_days(minutes, days % DAYS_COUNTED);
    }

    /// Copies the clock's time into the memory, from `first` on.
    #[inline(always)]
    fn put_time(&mut self, clock: &Clock, first: u8) {
        let [minutes, days] = self.time(clock).map(u32::from);
        for digit in 0..TIME_DIGITS {
            self.set_digit(first + digit, ((days << 12 | minutes) >> (4 * digit)) as u8 % 16);
        }
    }

    /// Sets the clock to the time in the memory from `first` on.
    #[inline(always)]
    fn take_time(&mut self, clock: &mut Clock, first: u8) {
        let digits = (0..TIME_DIGITS).rev().map(|digit| u32::from(self.digit(first + digit)));
        let time = digits.fold(0, |time, digit| time << 4 | digit);
        self.set_time(clock, [time as u16 % 0x1000, (time >> 12) as u16]);
    }

    #[inline(always)]
    fn digit(&self, address: u8) -> u8 {
        self.memory.get(usize::from(address / 2)).map_or(0, |pair| pair >> (address % 2 * 4) & 15)
    }

    #[inline(always)]
    fn set_digit(&mut self, address: u8, digit: u8) {
        let change = (self.digit(address) ^ digit) << (address % 2 * 4);
        if let Some(pair) = self.memory.get_mut(usize::from(address / 2)) {
            *pair ^= change;
        }
    }
}
