//! What writes to OAM besides the processor: its DMA, and a DMG's own fault.

use core::ops::{BitAnd, BitOr};

use super::Console;
use crate::lcd::Access;
use crate::lcd::registers::{DMA_ORIGIN, DMA_RATE, HELD_X, HELD_Y};
use crate::lcd::sprites::Oam;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::time::{Time, Timing};

/// The bytes in a row of OAM, which the scan reads in one machine cycle.
const ROW: usize = 8;
const ROWS: usize = Oam::BYTES / ROW;

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns the [`DMA_RATE`] of a transfer that runs.
    #[inline(always)]
    pub(crate) fn dma_rate(&self) -> u8 {
        1 + u8::from(self.timing() == Timing::DoubleSpeed)
    }
}

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Writes the DMA register. A transfer that the LCD is sure not to see begin needs no event for
    /// that.
    #[inline(always)]
    pub(super) fn start_dma(&mut self, page: u8, now: Time) {
        if self.machine.core.dma.active {
            let passed = self.machine.core.dma.bytes_due(now);
            self.reborrow().copy_to_oam(passed, now);
        }
        let is_seen = self.machine.core.lcd.is_near_picture(self.machine.moment(now));
        self.machine.core.dma.start(page, is_seen, now);
        if !is_seen {
            self.set_lcd_register(DMA_RATE, self.machine.dma_rate(), now);
        }
        self.machine.find_next_event();
    }

    /// Runs the event at the beginning of a transfer or at its end.
    #[inline(always)]
    pub(super) fn run_dma_event(&mut self, now: Time) {
        let ends = self.machine.core.dma.run_event();
        if !ends {
            self.reborrow().hold_scan(now);
        }
        self.reborrow().copy_to_oam(Oam::BYTES, now);
        self.set_lcd_register(DMA_RATE, if ends { 0 } else { self.machine.dma_rate() }, now);
        let held = [HELD_Y, HELD_X].map(|address| self.machine.core.lcd.registers.get(address));
        if ends && held != [0; 2] {
            self.reborrow().hold_scan_at([0; 2], now);
        }
    }

    /// Tells the LCD what it sees of OAM during a transfer that begins now.
    #[inline(never)]
    fn hold_scan(&mut self, now: Time) {
        let (moment, lcd) = (self.machine.moment(now), &self.machine.core.lcd);
        let origin = lcd.dma_origin(0, self.machine.dma_rate(), moment);
        if lcd.registers.get(DMA_RATE) == 0 {
            self.hold_scan_at(lcd.last_scanned(&self.machine.memories.oam, moment), now);
        }
        self.set_lcd_register(DMA_ORIGIN, origin, now);
    }

    #[inline(never)]
    fn hold_scan_at(&mut self, [y, x]: [u8; 2], now: Time) {
        self.set_lcd_register(HELD_Y, y, now);
        self.set_lcd_register(HELD_X, x, now);
    }

    /// Copies those of a transfer's bytes before `end` that have not been copied.
    #[inline(never)]
    pub(super) fn copy_to_oam(&mut self, end: usize, now: Time) {
        let (moment, banks) = (self.machine.moment(now), self.machine.banks());
        let is_logged = self.machine.logs_changes();
        let Machine { core, memories, .. } = &mut *self.machine;
        let (source, offsets) = (core.dma.source(memories.is_cgb()), core.dma.take_bytes(end));
        let is_unseen = !is_logged && (!core.lcd.is_on() || core.lcd.has_ended_picture(moment.dot));
        if is_unseen && matches!(source, 0xC000..0xE000) && offsets == (0..Oam::BYTES) {
            return copy_work_ram_to_oam(memories, banks.wram_index(source));
        }
        for offset in offsets {
            let value = self.machine.read_for_dma(&self.cartridge, source | offset as u16);
            self.write_oam(offset, value, now);
        }
    }

    /// Applies an access by the processor to the bus on which DMA is reading `source`. What the
    /// processor writes reaches OAM too. A DMG's work RAM can only pull bits of it low, and a CGB's
    /// VRAM gives zeros to any such access (Gambatte's `oamdma_busypush` and `oamdma_busypop` tests).
    #[inline(never)]
    pub(super) fn collide_with_dma(&mut self, source: u16, written: Option<u8>, now: Time) {
        let offset = usize::from(source % 0x100);
        let value = match (self.machine.is_cgb(), source, written) {
            (true, 0x8000..0xA000, _) => 0,
            (true, 0xC000..0xE000, _) | (_, _, None) => return,
            (false, 0xC000.., Some(value)) => {
                value & self.machine.read_for_dma(&self.cartridge, source)
            }
            (_, _, Some(value)) => value,
        };
        self.copy_to_oam(offset + 1, now);
        self.write_oam(offset, value, now);
    }

    /// Applies an address from FE00 to FEFF on a DMG's bus. During the scan it mixes the row that
    /// the LCD is reading with those before it (Pan Docs, "OAM Corruption Bug"; Blargg's `oam_bug`).
    #[inline(never)]
    pub(crate) fn corrupt_oam(&mut self, access: Access, now: Time) {
        let row = self.machine.core.lcd.row_being_scanned(self.machine.moment(now));
        let Some(row @ 1..ROWS) = row else { return };
        let oam = &self.machine.memories.oam.0;
        let word = |back: usize, index: usize| {
            let bytes = oam.as_chunks().0.get(row.wrapping_sub(back).wrapping_mul(4) + index);
            bytes.map_or(0, |&bytes| u16::from_le_bytes(bytes))
        };
        let (own, before, third) = (word(0, 0), word(1, 0), word(1, 2));
        // The new first word goes into a row with the rest of the row before, and that into each of
        // the rows that lie this far back.
        let (first, rows_back): (u16, u32) = match (access, row % 4) {
            (Access::Write, _) => (majority(own, before, third), 0b1),
            (Access::Read, 1 | 3) => (before | own & third, 0b11),
            (Access::Read, 2) => {
                let earlier = word(2, 0);
                (before & (earlier | own | third) | earlier & own & third, 0b111)
            }
            (Access::Read, _) => {
                let others = [own, third, word(2, 0), word(4, 0)];
                let all = others[0] & others[1] & others[2] & others[3];
                (before & (others[0] | others[1] | others[2] | others[3]) | all, 0b1_0111)
            }
        };
        let rest = [1, 2, 3].map(|index| u64::from(word(1, index)) << (16 * index));
        let bytes = u64::from(first) | rest[0] | rest[1] | rest[2];
        for back in (0..5).filter(|back| rows_back >> back & 1 == 1) {
            for at in 0..ROW {
                self.write_oam(ROW * (row - back) + at, (bytes >> (8 * at)) as u8, now);
            }
        }
    }

    /// Writes a byte of a DMG's OAM that is not locked. In the first and the last machine cycle of the
    /// scan, the LCD has a row open too, and one of the two rows runs into the other (AGE's
    /// `oam-write-dmgC`; the mix of bits is that of SameBoy).
    #[inline(never)]
    pub(super) fn write_oam_beside_scan(&mut self, offset: usize, value: u8, now: Time) {
        let row = self.machine.core.lcd.row_being_scanned(self.machine.moment(now));
        let (own, word, last) = (offset / ROW * ROW, offset & 6, Oam::BYTES - ROW);
        let byte =
            |this: &Self, at: usize| this.machine.memories.oam.0.get(at).copied().unwrap_or(0);
        for at in (0..ROW).filter(|_| row == Some(ROWS)) {
            let mixed = majority(byte(self, own + at), byte(self, last + 4), byte(self, last + at));
            self.write_oam(
                own + at,
                if at & 6 == word { mixed } else { byte(self, last + at) },
                now,
            );
        }
        self.write_oam(offset, value, now);
        for at in (0..ROW).filter(|_| row == Some(0) && offset < Oam::BYTES) {
            let mixed = majority(byte(self, at), byte(self, own + at), byte(self, own + word + at));
            self.write_oam(at, if at < 2 { mixed } else { byte(self, own + at) }, now);
        }
    }
}

/// Returns the bits that are set in at least two of three values.
#[inline(always)]
fn majority<T: Copy + BitAnd<Output = T> + BitOr<Output = T>>(a: T, b: T, c: T) -> T {
    a & b | a & c | b & c
}

/// Copies 16 bytes at a time, which a GPU moves with one instruction.
#[inline]
fn copy_work_ram_to_oam(memories: &mut (impl Memories + ?Sized), index: usize) {
    for chunk in 0..Oam::BYTES / 16 {
        if let Some(&bytes) = memories.bytes().as_chunks::<16>().0.get(index / 16 + chunk) {
            memories.oam.0.as_chunks_mut().0[chunk] = bytes;
        }
    }
}
