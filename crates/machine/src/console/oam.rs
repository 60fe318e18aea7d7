//! What writes to OAM besides the processor: its DMA, and a DMG's own fault.

use core::ops::{BitAnd, BitOr};

use super::Console;
use crate::lcd::Access;
use crate::lcd::registers::{DMA_ORIGIN, DMA_RATE, HELD_X, HELD_Y};
use crate::lcd::sprites::Oam;
use crate::machine::Machine;
use crate::memories::Memories;
use crate::time::{Time, Timing};

/// What the LCD keeps of a transfer, and clears at its end.
const SEEN_OF_DMA: [u16; 3] = [DMA_RATE, HELD_Y, HELD_X];
/// The bytes in a row of OAM, which the scan reads in one machine cycle.
const ROW: usize = 8;
const ROWS: usize = Oam::BYTES / ROW;

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns the [`DMA_RATE`] of a transfer that runs.
    #[inline(always)]
    pub(crate) fn dma_rate(&self) -> u8 {
        1 + u8::from(self.timing() == Timing::DoubleSpeed)
    }

    /// Runs DMA's event and returns true, if that ends a transfer which the LCD cannot see.
    #[inline(always)]
    pub(super) fn end_unseen_dma(&mut self, now: Time) -> bool {
        let is_unseen = !self.core.dma.waits && self.is_past_picture(now) && self.copy_at_once();
        if is_unseen {
            self.core.dma.run_event();
            SEEN_OF_DMA.into_iter().for_each(|at| *self.core.lcd.registers.get_mut(at) = 0);
        }
        is_unseen
    }

    /// Copies a whole transfer from work RAM that needs no log, since the LCD's timing does not
    /// depend on OAM during DMA. Returns whether nothing is left to copy.
    #[inline(always)]
    fn copy_at_once(&mut self) -> bool {
        let (is_logged, banks) = (self.logs_changes(), self.banks());
        let Self { core, memories, .. } = self;
        let source = core.dma.source(memories.is_cgb());
        if core.dma.copied == 0 && !is_logged && matches!(source, 0xC000..0xE000) {
            copy_work_ram_to_oam(memories, banks.wram_index(source));
            core.dma.copied = Oam::BYTES as u8;
        }
        usize::from(core.dma.copied) == Oam::BYTES
    }

    /// Returns whether an address on a DMG's bus meets the scan of OAM.
    #[inline(always)]
    pub(super) fn is_scanned(&self, address: u16, now: Time) -> bool {
        address >> 8 == 0xFE
            && !self.is_cgb()
            && !self.core.dma.is_running(now)
            && self.core.lcd.row_being_scanned(self.moment(now)).is_some()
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
            let (moment, rate) = (self.machine.moment(now), self.machine.dma_rate());
            let lcd = &self.machine.core.lcd;
            let origin = lcd.dma_origin(0, rate, moment);
            if lcd.registers.get(DMA_RATE) == 0 {
                let [y, x] = lcd.last_scanned(&self.machine.memories.oam, moment);
                self.set_lcd_register(HELD_Y, y, now);
                self.set_lcd_register(HELD_X, x, now);
            }
            self.set_lcd_register(DMA_ORIGIN, origin, now);
            self.set_lcd_register(DMA_RATE, rate, now);
        }
        if !self.machine.copy_at_once() {
            self.copy_to_oam(Oam::BYTES, now);
        }
        if ends {
            SEEN_OF_DMA.into_iter().for_each(|at| self.set_lcd_register(at, 0, now));
        }
    }

    /// Copies those of a transfer's bytes before `end` that have not been copied.
    #[inline(never)]
    pub(super) fn copy_to_oam(&mut self, end: usize, now: Time) {
        let source = self.machine.core.dma.source(self.machine.is_cgb());
        for offset in self.machine.core.dma.take_bytes(end) {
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
        // The result is a new first word, and the other three words of the row before. Bit n of
        // `rows_back` says that it replaces the row that lies n before the one being read.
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
    let Some(chunks) = memories.bytes().as_chunks::<16>().0.get(index / 16..) else { return };
    if let Some(chunks) = chunks.first_chunk::<{ Oam::BYTES / 16 }>() {
        memories.oam = bytemuck::must_cast(chunks.map(u128::from_ne_bytes));
    }
}
