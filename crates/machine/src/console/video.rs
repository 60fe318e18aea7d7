//! Changes to what the picture is made from: the LCD's registers, VRAM, OAM and the palettes.

use super::Console;
use crate::cpu::Mode;
use crate::devices::interrupts::Interrupts;
use crate::lcd::registers::{BGP, Control, LCDC, LYC, OBP1, SCX, SCY, STAT};
use crate::lcd::registers::{WINDOW_DOT, WINDOW_TOP, WX, WY};
use crate::lcd::{Landing, Reach, sprites::Oam};
use crate::machine::Machine;
use crate::memories::{Memories, OAM};
use crate::screen::ChangeLog;
use crate::time::{Time, Timing};

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns the clocks by which a write to a register of the LCD acts later than other writes.
    ///
    /// The processor drives the bus for most of a machine cycle, and some registers pass a new value
    /// on before that ends. Mealybug Tearoom has a test of each that shows the dot. A CGB takes STAT and
    /// LYC only as the cycle ends (Gambatte's `lycEnable` tests, and Wilbert Pol's `ly_lyc_write-C`).
    #[inline(always)]
    pub(super) fn lcd_write_delay(&self, address: u16, value: u8) -> i32 {
        let switches = (value & Control::ON.bits() != 0) != self.core.lcd.is_on();
        match (address, self.timing()) {
            (LCDC, _) if switches => 0,
            (LCDC | SCX, Timing::Dmg | Timing::DoubleSpeed) => -2,
            (BGP..=OBP1, Timing::Dmg | Timing::Cgb) => -2,
            (SCY, Timing::Dmg) => -1,
            (WX, Timing::Cgb) => 1,
            (LYC, Timing::Cgb) => 4,
            (STAT, Timing::Cgb) => 2,
            _ => 0,
        }
    }

    /// Finds the events again that depend on the end of a line's mode 3.
    #[inline(always)]
    fn reschedule_hblank(&mut self, now: Time) {
        if self.is_cgb() {
            self.schedule_vram_dma(now);
        }
        self.schedule_lcd(now);
    }

    /// Changes between ticking the LCD and the fast executor's way.
    pub(crate) fn set_ticked(&mut self, is_ticked: bool, now: Time) {
        let moment = self.moment(now);
        self.core.lcd.set_ticked(is_ticked, moment);
        self.reschedule_hblank(now);
    }

    /// Passes on the LCD's interrupts. With VBlank's, the frame's window has ended, and this returns
    /// the next frame's [`WINDOW_TOP`].
    #[inline(always)]
    pub(super) fn request_for_lcd(&mut self, requested: Interrupts, now: Time) -> Option<u8> {
        // During STOP, a DMG's LCD stands still. Only a button ends that, and so a whole number of
        // frames passes, which leaves the LCD where it was.
        if self.is_cgb() || self.core.status.cpu.mode != Mode::Stopped {
            self.core.interrupts.requested |= requested;
        }
        let moment = self.moment(now);
        requested.contains(Interrupts::VBLANK).then(|| self.core.lcd.end_window(moment))
    }

    /// Returns whether this frame's picture is over, and waits for no drawing. Most games make most
    /// of their changes then.
    #[inline(always)]
    pub(super) fn is_past_picture(&self, now: Time) -> bool {
        self.core.lcd.has_ended_picture(self.speed().dots(now))
            && !self.core.cursor.has_lines_left()
    }

    /// Returns whether changes must be logged, as they must while lines wait to be drawn from them.
    #[inline(always)]
    pub(super) fn logs_changes(&self) -> bool {
        let core = &self.core;
        core.cursor.has_lines_left() && core.lcd.shows_picture() && !core.lcd.is_ticked
    }
}

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Writes a register of the LCD, but for LY and DMA.
    #[inline(always)]
    pub(super) fn write_lcd(&mut self, address: u16, value: u8, now: Time) {
        let (moment, Machine { core, memories, .. }) =
            (self.machine.moment(now), &mut *self.machine);
        if matches!(address, STAT | LYC) {
            core.interrupts.requested |=
                core.lcd.write_status(address, value, &memories.oam, moment);
            self.machine.schedule_lcd(now);
        } else if address == LCDC && (value & Control::ON.bits() != 0) != core.lcd.is_on() {
            core.interrupts.requested |= core.lcd.switch(value, moment);
            self.machine.reschedule_hblank(now);
        } else if value != core.lcd.registers.get(address) {
            self.set_lcd_register(address, value, now);
            if matches!(address, LCDC | WY) {
                self.set_window_top(self.machine.core.lcd.window_after_write(moment), now);
            }
        }
    }

    /// Like [`Machine::request_for_lcd`], but also sets the next frame's window.
    #[inline(always)]
    pub(crate) fn request_for_lcd(&mut self, requested: Interrupts, now: Time) {
        if let Some(top) = self.machine.request_for_lcd(requested, now) {
            self.set_window_top([top, 0], now);
        }
    }

    #[inline(always)]
    fn set_window_top(&mut self, [top, dot]: [u8; 2], now: Time) {
        self.set_lcd_register(WINDOW_TOP, top, now);
        self.set_lcd_register(WINDOW_DOT, dot, now);
    }

    /// Gives a new value to a register that lines are drawn from.
    #[inline(always)]
    pub(super) fn set_lcd_register(&mut self, address: u16, value: u8, now: Time) {
        if self.machine.is_past_picture(now) {
            *self.machine.core.lcd.registers.get_mut(address) = value;
        } else if value != self.machine.core.lcd.registers.get(address) {
            self.change(address, value, now);
        }
    }

    /// Writes a byte of VRAM or the palettes, by its index in the memories.
    #[inline(always)]
    pub(super) fn write_video(&mut self, index: usize, value: u8, now: Time) {
        let is_logged = self.machine.logs_changes();
        match self.machine.memories.bytes_mut().get_mut(index) {
            Some(byte) if !is_logged => *byte = value,
            Some(&mut old) if old != value => self.change(index as u16, value, now),
            _ => {}
        }
    }

    /// Writes a byte of OAM. Offsets beyond its end are ignored.
    #[inline(always)]
    pub(super) fn write_oam(&mut self, offset: usize, value: u8, now: Time) {
        if self.machine.memories.oam.0.get(offset).is_some_and(|&old| old != value) {
            self.change((OAM + offset) as u16, value, now);
        }
    }

    /// Changes a register of the LCD, or a byte of the memories by its index, just after `now`.
    #[inline(always)]
    fn change(&mut self, address: u16, value: u8, now: Time) {
        let (machine, mut log) = (&mut *self.machine, self.log.as_deref_mut());
        if !machine.change::<false>(log.as_deref_mut(), address, value, now) {
            machine.change::<true>(log, address, value, now);
        }
    }
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Makes a change and returns true. Unless it `MAY_RUN_DOTS`, it refuses one that can alter the
    /// length of the line that is being drawn, and then has few of a GPU's registers to save.
    #[inline(never)]
    fn change<const MAY_RUN_DOTS: bool>(
        &mut self,
        log: Option<&mut ChangeLog>,
        address: u16,
        value: u8,
        now: Time,
    ) -> bool {
        let (moment, is_logged) = (self.moment(now), self.logs_changes());
        let Self { core, memories, .. } = self;
        let (lcd, oam) = (&mut core.lcd, &memories.oam);
        let (mut landing, mut moves_hblank) = (None, false);
        if !lcd.is_ticked && lcd.is_on() && (is_logged || !lcd.has_ended_picture(moment.dot)) {
            let reach = match address {
                LCDC.. => lcd.reach(address, value, moment),
                index if (OAM..OAM + Oam::BYTES).contains(&index.into()) => Reach::Scan,
                _ => Reach::Pixels,
            };
            landing =
                (is_logged || reach >= Reach::Length).then(|| lcd.landing(reach, oam, moment));
            if let Some(Landing { line, dot }) = landing.filter(|_| reach >= Reach::Length) {
                match dot {
                    Some(_) if !MAY_RUN_DOTS => return false,
                    Some(dot) => {
                        // OAM and its DMA do nothing to the dots of mode 3 once the scan is over.
                        let only_scans = reach == Reach::Scan && address != LCDC;
                        lcd.run_up_to(line, dot, only_scans, oam, moment);
                        moves_hblank = true;
                    }
                    None => {}
                }
                lcd.settle_carry(line, moment);
            }
        }
        let byte = match address {
            LCDC.. => Some(lcd.registers.get_mut(address)),
            index => memories.bytes_mut().get_mut(usize::from(index)),
        };
        let old = byte.map_or(value, |byte| core::mem::replace(byte, value));
        if let (true, Some(landing), Some(log)) = (is_logged, landing, log) {
            log.push(&mut core.cursor, landing, address, old);
        }
        if moves_hblank {
            self.reschedule_hblank(now);
        }
        true
    }
}
