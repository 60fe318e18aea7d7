//! A machine with its cartridge plugged in: the bus, and the events that run on it.

mod cable;
mod cheats;
mod colour;
mod events;
mod inspect;
mod io;
mod memory;
mod oam;
mod video;

use crate::cartridge::{Cartridge, ReadRam};
use crate::devices::sound::speaker::Speaker;
use crate::machine::Machine;
use crate::memories::{Cgb, Dmg, Memories};
use crate::screen::{ChangeLog, Screen};
use crate::time::{ByTiming, CYCLE, Time};

/// A halted processor samples its interrupts this many clocks into each machine cycle. On a DMG,
/// Mooneye's `hblank_ly_scx_timing-GS` fails with one more or one less. A CGB samples them
/// as it does while it runs (Gambatte's `halt` tests).
pub(crate) const HALT_SAMPLE: ByTiming = ByTiming(CYCLE / 2, 0, 0);

/// A console of either model, with the screen to draw on if anything is to be drawn. The host's
/// executors take this, so that their code for both models is compiled here.
pub enum Either<'a> {
    /// An original Game Boy.
    Dmg(Console<'a, Dmg>, Option<Screen<'a, Dmg>>),
    /// A Game Boy Color.
    Cgb(Console<'a, Cgb>, Option<Screen<'a, Cgb>>),
}

impl Either<'_> {
    /// Returns the console's machine.
    pub fn machine(&mut self) -> &mut Machine {
        match self {
            Self::Dmg(console, _) => console.machine,
            Self::Cgb(console, _) => console.machine,
        }
    }

    /// Borrows the console and its screen again, for one call of an executor.
    pub fn reborrow(&mut self) -> Either<'_> {
        match self {
            Self::Dmg(console, screen) => {
                Either::Dmg(console.reborrow(), screen.as_mut().map(Screen::reborrow))
            }
            Self::Cgb(console, screen) => {
                Either::Cgb(console.reborrow(), screen.as_mut().map(Screen::reborrow))
            }
        }
    }
}

/// A machine and its cartridge, borrowed for a run or an access.
pub struct Console<'a, M: ?Sized = dyn Memories> {
    /// The machine that the console has borrowed to run or to access.
    pub machine: &'a mut Machine<M>,
    /// The machine's cartridge.
    pub cartridge: Cartridge<'a>,
    /// The change log, where changes to the picture are noted, during a run that has a screen.
    pub(crate) log: Option<&'a mut ChangeLog>,
    /// The speaker that collects the machine's sound during a run, if that is wanted.
    pub(crate) speaker: Option<&'a Speaker<'a>>,
}

impl<'a, M: Memories + ?Sized> Console<'a, M> {
    /// Returns a console made of a machine and the cartridge that is plugged into it.
    #[inline(always)]
    pub fn new(machine: &'a mut Machine<M>, cartridge: Cartridge<'a>) -> Self {
        Self { machine, cartridge, log: None, speaker: None }
    }

    /// Returns the console with a speaker, which collects its sound while it runs.
    #[inline(always)]
    pub fn with_speaker(self, speaker: Option<&'a Speaker<'a>>) -> Self {
        Self { speaker, ..self }
    }

    /// Returns a copy of the console to pass to a function that is not inlined. The original's
    /// address is then never taken, so it can stay in a GPU's registers.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Console<'_, M> {
        let Cartridge { chip, rom, ref mut ram, boot_rom } = self.cartridge;
        let cartridge = Cartridge { chip, rom, ram: &mut **ram, boot_rom };
        Console {
            machine: self.machine,
            cartridge,
            log: self.log.as_deref_mut(),
            speaker: self.speaker,
        }
    }

    /// Gives the speaker, if there is one, the sound up to `now`. This must be done before anything
    /// else brings the sound unit there.
    #[inline(always)]
    pub(crate) fn listen(&mut self, now: Time) {
        if let Some(speaker) = self.speaker {
            let (timing, core) = (self.machine.timing(), &mut self.machine.core);
            core.sound.play(core.divider, timing, now, speaker);
        }
    }
}

impl<M: Memories + ?Sized> Machine<M> {
    /// Returns whether the boot ROM lies over an address. A CGB's has a second part, after the
    /// cartridge's header.
    #[inline(always)]
    pub(crate) fn is_in_boot_rom(&self, address: u16) -> bool {
        (address < 0x100 || (self.is_cgb() && matches!(address, 0x200..0x900)))
            && self.core.boot_rom_mapped
    }

    /// Returns the byte at an index in the memories.
    #[inline(always)]
    fn byte(&self, index: usize) -> u8 {
        self.memories.bytes().get(index).copied().unwrap_or(0xFF)
    }

    /// Reads an address below the I/O registers, with no regard to locks. E000 to FDFF mirrors work
    /// RAM (Pan Docs, "Echo RAM"). The bytes after OAM read zero on a DMG, and on a CGB-E a digit
    /// of their address twice (Pan Docs, "FEA0–FEFF range").
    #[inline]
    fn read_memory(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        match address {
            ..0x8000 if self.is_in_boot_rom(address) => {
                cartridge.boot_rom.get(usize::from(address)).copied().unwrap_or(0xFF)
            }
            ..0x8000 => self.core.mapper.read_rom(cartridge, address),
            0x8000..0xA000 => self.byte(self.banks().vram_index(address)),
            0xA000..0xC000 => self.core.mapper.read_external(cartridge, address),
            0xC000..0xFE00 => self.byte(self.banks().wram_index(address)),
            _ => {
                let unused = if self.is_cgb() { (address as u8 >> 4) * 0x11 } else { 0 };
                self.memories.oam.0.get(usize::from(address % 0x100)).copied().unwrap_or(unused)
            }
        }
    }

    /// Reads an address as OAM DMA does. Only a CGB's reads from E000 up, where it finds nothing.
    #[inline(always)]
    fn read_for_dma(&self, cartridge: &Cartridge, address: u16) -> u8 {
        if self.is_cgb() && address >= 0xE000 { 0xFF } else { self.read_memory(cartridge, address) }
    }
}
