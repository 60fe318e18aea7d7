//! The page from FF00: I/O registers, high RAM and IE.

use crate::devices::interrupts::Interrupts;
use crate::lcd::registers::{LCDC, LY, LYC, STAT, WX};
use crate::machine::{Machine, WRAM_BYTES};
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
    #[inline(always)]
    pub(super) fn read_high_page(&mut self, address: u16, now: Time) -> u8 {
        match address {
            SOUND..=LAST_WAVE => self.sound.read(usize::from(address - SOUND), self.divider, now),
            STAT => self.lcd.stat(&self.memories.video.oam, now),
            _ => self.read_stateless(address, now),
        }
    }

    /// The two devices that catch up when they are read do so in a copy.
    #[inline]
    pub(crate) fn peek_high_page(&self, address: u16, now: Time) -> u8 {
        match address {
            SOUND..=LAST_WAVE => {
                { self.sound }.read(usize::from(address - SOUND), self.divider, now)
            }
            STAT => { self.lcd }.stat(&self.memories.video.oam, now),
            _ => self.read_stateless(address, now),
        }
    }

    #[inline(always)]
    fn read_stateless(&self, address: u16, now: Time) -> u8 {
        match address {
            P1 => self.joypad.read(),
            SB => self.serial.sb(self.divider, now),
            SC => self.serial.sc(),
            DIV => (self.divider.count(now) >> 8) as u8,
            TIMA => self.timer.tima(self.divider, now),
            TMA => self.timer.tma,
            TAC => self.timer.tac(),
            IF => 0xE0 | self.interrupts.requested.bits(),
            LY => self.lcd.ly(now),
            DMA => self.dma.page,
            LCDC..=WX => self.lcd.registers.get(address),
            HRAM..IE => self.memories.ram[WRAM_BYTES + usize::from(address % 0x80)],
            IE => self.interrupts.enabled,
            _ => 0xFF,
        }
    }

    #[inline(always)]
    pub(super) fn write_high_page(&mut self, address: u16, value: u8, now: Time) {
        match address {
            P1 => self.interrupts.requested |= self.joypad.write(value),
            SB | SC => self.write_serial(address, value, now),
            DIV => self.reset_divider(now),
            TIMA..=TAC => {
                self.timer.write((address - DIV) as u8, value, self.divider, now);
                self.find_next_event();
            }
            IF => self.set_requested(Interrupts::from_bits_truncate(value), now),
            SOUND..=LAST_WAVE => {
                self.sound.write(usize::from(address - SOUND), value, self.divider, now)
            }
            LY => {}
            DMA => {
                self.dma.start(value, now);
                self.find_next_event();
            }
            LCDC..=WX => self.write_lcd(address, value, now),
            BOOT => self.boot_rom_mapped &= value & 1 == 0,
            HRAM..IE => self.memories.ram[WRAM_BYTES + usize::from(address % 0x80)] = value,
            IE => self.interrupts.enabled = value,
            _ => {}
        }
    }

    #[inline]
    fn write_serial(&mut self, address: u16, value: u8, now: Time) {
        if address == SB {
            self.serial.write_sb(value, self.divider, now);
        } else if let Some(byte) = self.serial.write_sc(value, self.divider, now) {
            self.serial_output.push(byte);
        }
        self.find_next_event();
    }

    #[inline]
    fn write_lcd(&mut self, address: u16, value: u8, now: Time) {
        let (old, was_on) = (self.lcd.registers.get(address), self.lcd.is_on());
        let is_status = matches!(address, STAT | LYC);
        if is_status {
            self.interrupts.requested |=
                self.lcd.write_status(address, value, &self.memories.video.oam, now);
        } else if value != old {
            self.interrupts.requested |=
                self.lcd.write(address, value, &self.memories.video.oam, now);
            self.log_change(address, old, value, now);
        }
        if is_status || self.lcd.is_on() != was_on {
            self.schedule_lcd(now);
        }
    }

    /// Until when reads of `address` have the value that they had at `then`, as long as nothing is
    /// written and no event runs. For anything not listed, that is no time at all.
    #[inline]
    pub(crate) fn steady_until(&self, address: u16, then: Time) -> Time {
        match address {
            DIV => self.divider.nth_fall(7, then, 1),
            TIMA => self.timer.steady_until(self.divider, then),
            STAT => self.lcd.stat_steady_until(then),
            LY => self.lcd.ly_steady_until(then),
            P1 | SC | TMA | TAC | IF | LCDC..=WX | HRAM.. => then.never(),
            _ => then,
        }
    }
}
