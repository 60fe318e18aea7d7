//! A machine with its cartridge plugged in: the bus, and the events that run on it.

mod events;
mod inspect;
mod io;
mod memory;

use crate::cartridge::{Cartridge, ReadRam};
use crate::machine::Machine;
use crate::memories::WRAM_BYTES;
use crate::screen::ChangeLog;
use crate::time::{CYCLE, Time};

/// A halted processor samples its interrupts this many clocks into each machine cycle. Mooneye's
/// `hblank_ly_scx_timing-GS` fails with one more or one less.
pub(crate) const HALT_SAMPLE: u32 = CYCLE / 2;

/// A machine and its cartridge, borrowed for a run or an access.
pub struct Console<'a> {
    /// The machine that the console has borrowed to run or to access.
    pub machine: &'a mut Machine,
    /// The machine's cartridge.
    pub cartridge: Cartridge<'a>,
    /// The change log, where changes to the picture are noted, during a run that has a screen.
    pub(crate) log: Option<&'a mut ChangeLog>,
}

impl<'a> Console<'a> {
    /// Returns a console made of a machine and the cartridge that is plugged into it.
    #[inline(always)]
    pub fn new(machine: &'a mut Machine, cartridge: Cartridge<'a>) -> Self {
        Self { machine, cartridge, log: None }
    }

    /// Returns a copy of the console to pass to a function that is not inlined. The original's
    /// address is then never taken, so it can stay in a GPU's registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Console<'_> {
        let Cartridge { chip, rom, ref mut ram, boot_rom } = self.cartridge;
        let cartridge = Cartridge { chip, rom, ram: &mut **ram, boot_rom };
        Console { machine: self.machine, cartridge, log: self.log.as_deref_mut() }
    }

    /// Notes in the change log a write to something that the picture is made from.
    #[inline(always)]
    fn log_change(&mut self, address: u16, old: u8, new: u8, now: Time) {
        let core = &mut self.machine.core;
        if let Some(line) = core.cursor.line_to_log(&core.lcd, core.speed.dots(now))
            && old != new
            && let Some(log) = &mut self.log
        {
            log.push(&mut core.cursor, line, address, old);
        }
    }

    /// Writes a byte of OAM. Offsets beyond its end are ignored.
    #[inline]
    fn write_oam(&mut self, offset: usize, value: u8, now: Time) {
        if let Some(byte) = self.machine.memories.video.oam.0.get_mut(offset) {
            let old = core::mem::replace(byte, value);
            self.log_change(0xFE00 | offset as u16, old, value, now);
        }
    }
}

impl Machine {
    /// Reads an address below the I/O registers, with no regard to locks. E000 to FDFF mirrors work
    /// RAM (Pan Docs, "Echo RAM"), and the bytes after OAM read zero (Pan Docs, "FEA0–FEFF range").
    #[inline]
    fn read_memory(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        let offset = usize::from(address);
        match address {
            ..0x0100 if self.core.boot_rom_mapped => {
                cartridge.boot_rom.get(offset).copied().unwrap_or(0xFF)
            }
            ..0x8000 => self.core.mapper.read_rom(cartridge, address),
            0x8000..0xA000 => self.memories.video.vram[offset % 0x2000],
            0xA000..0xC000 => self.core.mapper.read_external(cartridge, address),
            0xC000..0xFE00 => self.memories.ram[offset % WRAM_BYTES],
            _ => self.memories.video.oam.0.get(offset % 0x100).copied().unwrap_or(0),
        }
    }
}
