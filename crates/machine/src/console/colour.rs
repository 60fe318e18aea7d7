//! The accesses to a Game Boy Color's own registers, and the copies that its DMA to VRAM makes.

use super::Console;
use crate::cpu::Mode;
use crate::devices::colour::{BCPD, KEY0, OCPD, SVBK, VBK};
use crate::devices::vram_dma::{BLOCK, BLOCK_DOTS, HDMA1, HDMA5, HeldUp};
use crate::machine::Machine;
use crate::memories::{Memories, PALETTES};
use crate::time::{CYCLE, Time};

impl<M: Memories + ?Sized> Machine<M> {
    /// Reads a register that only a CGB has, with no regard to the lock on the palettes.
    #[inline(always)]
    pub(super) fn read_colour_register(&self, address: u16) -> u8 {
        let (cgb, is_in_dmg_mode) = (&self.core.cgb, self.is_in_dmg_mode());
        match address {
            BCPD | OCPD | HDMA5 if is_in_dmg_mode => 0xFF,
            BCPD | OCPD => self.byte(PALETTES + cgb.registers.palette_offset(address)),
            HDMA5 => cgb.vram_dma.status(),
            _ => cgb.registers.read(address, is_in_dmg_mode, cgb.speed.is_double()),
        }
    }

    /// Writes a register that only a CGB has, and that does nothing but hold its value.
    #[inline(always)]
    pub(crate) fn write_colour_setting(&mut self, address: u16, value: u8) {
        self.core.cgb.registers.write(address, value, self.is_in_dmg_mode());
    }

    /// Returns whether an address leads to a CGB's palettes while the LCD has them locked.
    #[inline(always)]
    pub(super) fn is_locked_palette(&mut self, address: u16, now: Time) -> bool {
        let moment = self.moment(now);
        self.is_cgb()
            && matches!(address, BCPD | OCPD)
            && self.core.lcd.locks_palettes(&self.memories.oam, moment)
    }

    /// Asks a CGB's DMA to VRAM for a block, if an HBlank does so at `now`.
    #[inline(always)]
    pub(crate) fn ask_for_block(&mut self, now: Time) {
        let (moment, Self { core, memories, .. }) = (self.moment(now), &mut *self);
        if core.cgb.vram_dma.follows_hblanks && core.lcd.asks_for_block(&memories.oam, moment) {
            match core.status.cpu.mode {
                Mode::Running | Mode::HaltBug => core.cgb.vram_dma.is_due = true,
                _ => core.cgb.vram_dma.has_missed_hblank = true,
            }
        }
    }

    /// Returns whether an interrupt is to be taken at this instruction boundary.
    #[inline(always)]
    pub(crate) fn is_interrupted(&self) -> bool {
        let has_fetched = self.is_cgb() && self.core.cgb.vram_dma.held_up == HeldUp::Instruction;
        self.core.status.cpu.ime & !self.core.interrupts.pending().is_empty() & !has_fetched
    }

    /// Returns whether DMA is to copy a block to VRAM before the next instruction.
    #[inline(always)]
    pub(crate) fn is_block_due(&self) -> bool {
        self.is_cgb() && self.core.cgb.vram_dma.is_due
    }

    /// Passes an instruction boundary at which no interrupt is taken.
    #[inline(always)]
    pub(crate) fn begin_instruction(&mut self) {
        self.core.status.cpu.takes_interrupt(false);
        if self.is_cgb() {
            self.core.cgb.vram_dma.held_up = HeldUp::Nothing;
        }
    }
}

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Writes a register that only a CGB has, with no regard to the lock on the palettes.
    #[inline(always)]
    pub(super) fn write_colour_register(&mut self, address: u16, value: u8, now: Time) {
        let (is_in_dmg_mode, moment) = (self.machine.is_in_dmg_mode(), self.machine.moment(now));
        let Machine { core, memories, .. } = &mut *self.machine;
        match address {
            BCPD | OCPD | HDMA1..=HDMA5 if is_in_dmg_mode => {}
            KEY0 if !core.boot_rom_mapped => {}
            BCPD | OCPD => {
                let index = PALETTES + core.cgb.registers.palette_offset(address);
                core.cgb.registers.advance_palette_index(address);
                self.write_video(index, value, now);
            }
            HDMA1..HDMA5 => core.cgb.vram_dma.write(address, value, false),
            HDMA5 => {
                let is_in_hblank = value >= 0x80 && core.lcd.is_in_hblank(&memories.oam, moment);
                core.cgb.vram_dma.write(address, value, is_in_hblank);
                self.machine.schedule_vram_dma(now);
            }
            VBK | SVBK if core.dma.active => {
                // The rest of an OAM DMA comes from the new bank (Gambatte's `wrambankchange` tests).
                let passed = core.dma.bytes_due(now + CYCLE);
                self.reborrow().copy_to_oam(passed, now);
                self.machine.core.dma.copied = passed as u8;
                self.machine.write_colour_setting(address, value);
            }
            _ => self.machine.write_colour_setting(address, value),
        }
    }

    /// Copies the blocks that are due, from `now` up to the next pause or event at most, or only one
    /// if `is_single`. Returns the instant at which the last of them ends.
    #[inline(never)]
    pub(crate) fn copy_blocks(&mut self, mut now: Time, is_single: bool) -> Time {
        let block_clocks = self.machine.speed().clocks(BLOCK_DOTS);
        let end = self.machine.core.next_event.min(self.machine.next_pause());
        // The processor needs a machine cycle to hand over the bus (Gambatte's `gdma_cycles`).
        let mut hand_over = 0;
        if self.machine.core.cgb.vram_dma.held_up == HeldUp::Nothing {
            let next =
                if self.machine.is_interrupted() { HeldUp::Interrupt } else { HeldUp::Instruction };
            (self.machine.core.cgb.vram_dma.held_up, hand_over) = (next, CYCLE);
        }
        loop {
            let (source, destination) = self.machine.core.cgb.vram_dma.take_block();
            self.write_block(destination, self.read_block(source), now);
            now += core::mem::take(&mut hand_over) + block_clocks;
            let core = &mut self.machine.core;
            let vram_dma = &mut core.cgb.vram_dma;
            if !vram_dma.is_due && vram_dma.held_up == HeldUp::Interrupt {
                vram_dma.held_up = HeldUp::Nothing;
            }
            if !vram_dma.is_due || is_single || now.reached(end) || core.cursor.log_is_full() {
                return now;
            }
        }
    }

    /// Reads a block for DMA, which finds nothing in VRAM or from E000 up.
    #[inline(always)]
    fn read_block(&self, address: u16) -> [u8; BLOCK] {
        let (machine, mapper) = (&*self.machine, &self.machine.core.mapper);
        let (bytes, offset) = match address {
            ..0x8000 if !machine.core.boot_rom_mapped => {
                (self.cartridge.rom, mapper.rom_offset(address))
            }
            0xC000..0xE000 => (machine.memories.bytes(), machine.banks().wram_index(address)),
            0x8000..0xA000 | 0xE000.. => (&[][..], 0),
            _ => {
                return core::array::from_fn(|at| {
                    machine.read_memory(&self.cartridge, address | at as u16)
                });
            }
        };
        bytes.as_chunks().0.get(offset / BLOCK).copied().unwrap_or([0xFF; BLOCK])
    }

    #[inline(always)]
    fn write_block(&mut self, address: u16, block: [u8; BLOCK], now: Time) {
        let index = self.machine.banks().vram_index(address);
        if self.machine.logs_changes() {
            (0..BLOCK).for_each(|at| self.write_video(index + at, block[at], now));
        } else if let Some(bytes) =
            self.machine.memories.bytes_mut().as_chunks_mut().0.get_mut(index / BLOCK)
        {
            *bytes = block;
        }
    }
}
