//! The page from FF00: I/O registers, high RAM and IE.

use super::Console;
use crate::devices::interrupts::Interrupts;
use crate::lcd::registers::{LCDC, LY, LYC, STAT, WX};
use crate::machine::{Core, Machine};
use crate::memories::WRAM_BYTES;
use crate::time::Time;

const P1: u16 = 0xFF00;
const SB: u16 = 0xFF01;
const SC: u16 = 0xFF02;
const DIV: u16 = 0xFF04;
const TIMA: u16 = 0xFF05;
const TMA: u16 = 0xFF06;
const TAC: u16 = 0xFF07;
pub(super) const IF: u16 = 0xFF0F;
const SOUND: u16 = 0xFF10;
const LAST_WAVE: u16 = 0xFF3F;
const DMA: u16 = 0xFF46;
const BOOT: u16 = 0xFF50;
const HRAM: u16 = 0xFF80;
const IE: u16 = 0xFFFF;

impl Machine {
    /// Reads an address from FF00 up.
    #[inline(always)]
    pub(super) fn read_high_page(&mut self, address: u16, now: Time) -> u8 {
        match address {
            SOUND..=LAST_WAVE => {
                self.core.sound.read(usize::from(address - SOUND), self.core.divider, now)
            }
            STAT => self.core.lcd.stat(&self.memories.video.oam, self.core.speed.dots(now)),
            _ => self.read_stateless(address, now),
        }
    }

    /// Reads an address from FF00 up with no side effect: the two devices that catch up when they
    /// are read do so in a copy.
    #[inline]
    pub(super) fn peek_high_page(&self, address: u16, now: Time) -> u8 {
        match address {
            SOUND..=LAST_WAVE => {
                { self.core.sound }.read(usize::from(address - SOUND), self.core.divider, now)
            }
            STAT => { self.core.lcd }.stat(&self.memories.video.oam, self.core.speed.dots(now)),
            _ => self.read_stateless(address, now),
        }
    }

    /// Reads an address from FF00 up whose device need not catch up. Unused addresses and bits read
    /// as ones (Mooneye's `unused_hwio-GS`).
    #[inline(always)]
    fn read_stateless(&self, address: u16, now: Time) -> u8 {
        match address {
            P1 => self.core.joypad.read(),
            SB => self.core.serial.sb(self.core.divider, now),
            SC => self.core.serial.sc(),
            DIV => (self.core.divider.count(now) >> 8) as u8,
            TIMA => self.core.timer.tima(self.core.divider, now),
            TMA => self.core.timer.tma,
            TAC => self.core.timer.tac(),
            IF => 0xE0 | self.core.interrupts.requested.bits(),
            LY => self.core.lcd.ly(self.core.speed.dots(now)),
            DMA => self.core.dma.page,
            LCDC..=WX => self.core.lcd.registers.get(address),
            HRAM..IE => self.memories.ram[WRAM_BYTES + usize::from(address % 0x80)],
            IE => self.core.interrupts.enabled,
            _ => 0xFF,
        }
    }
}

impl Console<'_> {
    /// Writes an address from FF00 up.
    #[inline(always)]
    pub(super) fn write_high_page(&mut self, address: u16, value: u8, now: Time) {
        let Machine { core, memories, serial_output, .. } = &mut *self.machine;
        match address {
            P1 => core.interrupts.requested |= core.joypad.write(value),
            SB | SC => {
                if address == SB {
                    core.serial.write_sb(value, core.divider, now);
                } else if let Some(byte) = core.serial.write_sc(value, core.divider, now) {
                    serial_output.push(byte);
                }
                core.find_next_event();
            }
            DIV => core.reset_divider(now),
            TIMA..=TAC => {
                core.timer.write((address - DIV) as u8, value, core.divider, now);
                core.find_next_event();
            }
            IF => self.machine.set_requested(Interrupts::from_bits_truncate(value), now),
            SOUND..=LAST_WAVE => {
                core.sound.write(usize::from(address - SOUND), value, core.divider, now)
            }
            LY => {}
            DMA => {
                core.dma.start(value, now);
                core.find_next_event();
            }
            LCDC..=WX => self.write_lcd(address, value, now),
            BOOT => core.boot_rom_mapped &= value & 1 == 0,
            HRAM..IE => memories.ram[WRAM_BYTES + usize::from(address % 0x80)] = value,
            IE => core.interrupts.enabled = value,
            _ => {}
        }
    }

    #[inline(always)]
    fn write_lcd(&mut self, address: u16, value: u8, now: Time) {
        let Machine { core, memories, .. } = &mut *self.machine;
        let (old, was_on) = (core.lcd.registers.get(address), core.lcd.is_on());
        let (oam, dot) = (&memories.video.oam, core.speed.dots(now));
        let is_status = matches!(address, STAT | LYC);
        if is_status {
            core.interrupts.requested |= core.lcd.write_status(address, value, oam, dot);
        } else if value != old {
            core.interrupts.requested |= core.lcd.write(address, value, oam, dot);
            self.log_change(address, old, value, now);
        }
        if is_status || self.machine.core.lcd.is_on() != was_on {
            self.machine.schedule_lcd(now);
        }
    }
}

impl Core {
    /// Returns until when reads of `address` have the value that they had at `then`, as long as
    /// nothing is written and no event runs. For an address that is not listed, that is `then`.
    #[inline]
    pub(crate) fn steady_until(&self, address: u16, then: Time) -> Time {
        match address {
            DIV => self.divider.nth_fall(7, then, 1),
            TIMA => self.timer.steady_until(self.divider, then),
            STAT => self.speed.time(self.lcd.stat_steady_until(self.speed.dots(then))),
            LY => self.speed.time(self.lcd.ly_steady_until(self.speed.dots(then))),
            P1 | SC | TMA | TAC | IF | LCDC..=WX | HRAM.. => then.never(),
            _ => then,
        }
    }
}
