//! The sweep of channel 1's frequency (Pan Docs, "Pulse channel with sweep (CH1)").

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::{CONTROL, FREQUENCY, MAX_FREQUENCY, NR10, SWEPT, Sound};
use crate::time::Timing;

const DOWN: u8 = 0x08;

#[derive(Clone, Copy, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(super) struct Sweep {
    /// The sweep's own copy of the channel's frequency.
    pub frequency: u16,
    pub timer: u8,
    pub is_enabled: bool,
    /// Whether the sweep has subtracted since the trigger. Turning the sweep upwards then stops the
    /// channel (Blargg's `05-sweep_details`).
    pub has_gone_down: bool,
    /// The ticks until the next frequency is known and is checked for overflow, or 0 if none is
    /// being worked out.
    pub check_in: u8,
    /// The ticks after a trigger for which the sweep has not taken its copy yet.
    pub copy_in: u8,
    _padding: u8,
}

impl Sweep {
    #[inline(always)]
    pub fn power_off(&mut self) {
        (self.is_enabled, self.has_gone_down, self.check_in, self.copy_in) = (false, false, 0, 0);
    }
}

impl Sound {
    /// Returns the sweep's pace and shift, from NR10.
    #[inline(always)]
    pub(super) fn sweep_settings(&self) -> (u8, u8) {
        (self.registers[NR10] >> 4 & 7, self.registers[NR10] & 7)
    }

    /// Reloads the sweep's timer. A pace of 0 counts as 8 (Pan Docs, "Obscure Behavior").
    #[inline(always)]
    fn restart_sweep_timer(&mut self) {
        self.sweep.timer = match self.sweep_settings() {
            (0, _) => 8,
            (pace, _) => pace,
        };
    }

    /// Follows a write to NR10.
    #[inline(always)]
    pub(super) fn change_sweep(&mut self) {
        // Shifting stops with a shift of 0, so the check never comes (`channel_1_sweep_restart`).
        if self.sweep_settings().1 == 0 {
            self.sweep.check_in = 0;
        }
        if self.sweep.has_gone_down && self.registers[NR10] & DOWN == 0 {
            self.stop(SWEPT);
        }
    }

    /// Restarts the sweep, which checks the next frequency if it has a shift.
    #[inline(always)]
    pub(super) fn trigger_sweep(&mut self, was_playing: bool, timing: Timing) {
        let (pace, shift) = self.sweep_settings();
        self.restart_sweep_timer();
        self.sweep.frequency = self.frequency(SWEPT);
        (self.sweep.is_enabled, self.sweep.has_gone_down) = (pace != 0 || shift != 0, false);
        self.sweep.check_in = 0;
        self.sweep.copy_in = if timing.is_cgb() { 3 } else { 1 } + (self.ticks % 2) as u8;
        if shift != 0 {
            self.begin_sweep_check(if was_playing { 2 } else { 3 });
        }
    }

    /// Clocks the sweep's timer. When that runs out, the channel takes the next frequency, and the
    /// one after is checked once `lead` cycles and the shifts have passed.
    #[inline(always)]
    pub(super) fn clock_sweep(&mut self, lead: u8) {
        if !self.sweep.is_enabled {
            return;
        }
        self.sweep.timer = self.sweep.timer.saturating_sub(1);
        if self.sweep.timer != 0 {
            return;
        }
        self.restart_sweep_timer();
        let (pace, shift) = self.sweep_settings();
        if pace == 0 || (self.sweep.copy_in > 0 && shift == 0) {
            return;
        }
        if shift != 0
            && let Some(frequency) = self.next_frequency()
        {
            self.catch_up(SWEPT);
            self.sweep.frequency = frequency;
            self.registers[FREQUENCY] = frequency as u8;
            self.registers[CONTROL] = self.registers[CONTROL] & !7 | (frequency >> 8) as u8;
        }
        self.begin_sweep_check(lead);
    }

    /// The sweep shifts by one bit in each cycle of a clock that has half the rate of the ticks
    /// (`channel_1_sweep`).
    #[inline(always)]
    fn begin_sweep_check(&mut self, lead: u8) {
        self.sweep.check_in = 2 * (lead + self.sweep_settings().1) - 1 + (self.ticks % 2) as u8;
    }

    /// Passes some ticks, which must not go beyond the sweep's check.
    #[inline(always)]
    pub(super) fn pass_sweep_ticks(&mut self, ticks: u32) {
        let take = |left: u8| u32::from(left).saturating_sub(ticks) as u8;
        let was_checking = self.sweep.check_in > 0;
        (self.sweep.check_in, self.sweep.copy_in) =
            (take(self.sweep.check_in), take(self.sweep.copy_in));
        if was_checking && self.sweep.check_in == 0 {
            self.next_frequency();
        }
    }

    /// Works out the sweep's next frequency. One that overflows stops the channel.
    #[inline(always)]
    fn next_frequency(&mut self) -> Option<u16> {
        let change = self.sweep.frequency >> self.sweep_settings().1;
        if self.registers[NR10] & DOWN != 0 {
            self.sweep.has_gone_down = true;
            return Some(self.sweep.frequency - change);
        }
        let frequency = self.sweep.frequency + change;
        if frequency > MAX_FREQUENCY {
            self.stop(SWEPT);
            self.sweep.is_enabled = false;
            return None;
        }
        Some(frequency)
    }
}
