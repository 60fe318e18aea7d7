//! The timing of OAM DMA.
//!
//! A transfer locks OAM and takes over the bus of its source (Pan Docs, "OAM DMA bus conflicts"),
//! so the processor can neither see the bytes arrive nor change those still to go. They are
//! therefore copied all at once: as the transfer begins if the LCD may fetch a sprite meanwhile, and
//! otherwise at its end. An access that collides with the transfer has those before it copied first.

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use crate::codec::{self, Reader, Writer, require, within};
use crate::time::{CYCLE, Time};

/// The clocks from the write to the DMA register until the first byte is copied (Mooneye's
/// `oam_dma_start`).
const DELAY: u32 = 2 * CYCLE;
/// The clocks that the copy takes (Pan Docs, "OAM DMA Transfer").
const DURATION: u32 = BYTES as u32 * CYCLE;
const BYTES: u8 = 160;

/// What becomes of an access by the processor to a bus that OAM DMA holds.
#[derive(Clone, Copy)]
pub(crate) enum Conflict {
    /// It collides with DMA's read of this address, whose byte a read gets.
    Collides(u16),
    /// The access goes to this address instead.
    Diverted(u16),
}

/// The DMA register, and the progress of its transfer to OAM.
#[derive(Clone, Copy, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Dma {
    /// The instant at which the OAM DMA transfer begins, if it `waits`, and otherwise ends.
    pub next_event: Time,
    /// The DMA register, which is the high byte of the source's address.
    pub page: u8,
    /// Whether an OAM DMA transfer has been asked for and has not ended.
    pub active: bool,
    /// Whether this transfer replaced a running one, which holds the locks during the delay
    /// (Mooneye's `oam_dma_start`).
    restarted: bool,
    /// Whether the transfer has an event for its beginning, which has not come.
    pub waits: bool,
    /// How many bytes have been copied.
    pub copied: u8,
    _padding: [u8; 3],
}

impl Dma {
    pub fn new(now: Time) -> Self {
        Self { next_event: now.never(), page: 0xFF, ..Self::zeroed() }
    }

    /// Writes the DMA register, which starts a transfer from `page`. If `waits`, that has an event
    /// for its beginning.
    #[inline]
    pub fn start(&mut self, page: u8, waits: bool, now: Time) {
        self.restarted = self.is_running(now + CYCLE);
        (self.page, self.active, self.waits, self.copied) = (page, true, waits, 0);
        self.next_event = now + DELAY + if waits { 0 } else { DURATION };
    }

    /// Runs the event at `next_event`, and returns whether it has ended the transfer. The caller
    /// copies the bytes.
    #[inline]
    pub fn run_event(&mut self) -> bool {
        let ends = !core::mem::take(&mut self.waits);
        (self.active, self.restarted) = (!ends, self.restarted && !ends);
        self.next_event = if ends { self.next_event.never() } else { self.next_event + DURATION };
        ends
    }

    /// Returns whether the LCD has been told that a transfer runs.
    pub fn is_known_to_lcd(&self) -> bool {
        self.active && (!self.waits || self.restarted)
    }

    /// Returns the clocks until the transfer ends.
    #[inline(always)]
    fn left(&self, now: Time) -> u32 {
        now.until(self.next_event) + if self.waits { DURATION } else { 0 }
    }

    /// Returns how many bytes the transfer has passed by `now`.
    #[inline(always)]
    pub fn bytes_due(&self, now: Time) -> usize {
        (DURATION.saturating_sub(self.left(now)) / CYCLE) as usize
    }

    /// Returns the offsets before `end` that have not been copied, for the caller to copy.
    #[inline(always)]
    pub fn take_bytes(&mut self, end: usize) -> Range<usize> {
        let start = usize::from(self.copied);
        self.copied = self.copied.max(end as u8);
        start..end
    }

    /// Keeps the DMA unit's `next_event` far ahead of `now` while there is no transfer, so that it
    /// never falls due.
    #[inline]
    pub fn settle(&mut self, now: Time) {
        if !self.active {
            self.next_event = now.never();
        }
    }

    /// Returns whether a transfer holds OAM and its source's bus at `now`.
    #[inline]
    pub fn is_running(&self, now: Time) -> bool {
        let left = self.left(now);
        self.active && left > 0 && (self.restarted || left <= DURATION)
    }

    /// Returns the address of the first byte that OAM DMA copies. On a DMG, pages from E0 up all
    /// mirror work RAM (Gambatte's `oamdma_srcFF00_busypop7FFF`). On a CGB they read FF.
    #[inline]
    pub fn source(&self, is_cgb: bool) -> u16 {
        let page = if self.page >= 0xE0 && !is_cgb { self.page - 0x20 } else { self.page };
        u16::from(page) << 8
    }

    /// Returns what becomes of the processor's access to `address`, if a transfer holds the bus
    /// that it is on. VRAM has a bus of its own, and the cartridge and work RAM share the other
    /// (Gambatte's `oamdma_src0000_busypop7FFF`). A CGB has a third bus for work RAM, but takes the
    /// line that chooses its bank from the cartridge's (Gambatte's `oamdma_src0000_busypopDFFF`).
    #[inline]
    pub fn conflict(&self, address: u16, is_cgb: bool, now: Time) -> Option<Conflict> {
        let in_vram = |address| matches!(address, 0x8000..0xA000);
        let source = self.source(is_cgb);
        if address >= 0xFE00 || in_vram(address) != in_vram(source) || !self.is_running(now) {
            return None;
        }
        let copied = self.bytes_due(now);
        match (address >= 0xC000, matches!(source, 0xC000..0xE000)) {
            (false, true) if is_cgb => None,
            (true, false) if is_cgb => {
                Some(Conflict::Diverted(0xC000 | source & 0x1000 | address & 0xFFF))
            }
            _ => Some(Conflict::Collides(source | copied as u16)),
        }
    }

    pub fn save(&self, out: &mut dyn Writer, now: Time) {
        out.bytes(&[self.page, self.restarted.into()]);
        out.u32(if self.active { self.left(now) } else { 0 });
    }

    pub fn load(input: &mut Reader, now: Time) -> codec::Result<Self> {
        let (page, restarted) = (input.u8()?, input.bool("DMA restart")?);
        let left = within("DMA progress", input.u32()?, 0..=DELAY + DURATION)?;
        require("DMA progress", left % CYCLE == 0)?;
        Ok(Self { next_event: now + left, page, active: left > 0, restarted, ..Self::zeroed() })
    }

    /// Writes how far the copy has come.
    pub fn save_copy(&self, out: &mut dyn Writer) {
        out.bytes(&[self.waits.into(), if self.active { self.copied } else { 0 }]);
    }

    pub fn load_copy(&mut self, input: &mut Reader, now: Time) -> codec::Result<()> {
        if input.bool("DMA progress")? {
            require("DMA progress", self.active && self.left(now) > DURATION)?;
            (self.waits, self.next_event) = (true, self.next_event - DURATION);
        }
        self.copied = within("DMA progress", input.u8()?, ..=BYTES)?;
        Ok(())
    }
}
