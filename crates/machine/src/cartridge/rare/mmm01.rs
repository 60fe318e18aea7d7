//! MMM01, the mapper of compilations (Pan Docs, "MMM01"). A menu sets it up and then locks it, after
//! which one game sees an MBC1.

use bytemuck::{Pod, Zeroable};

/// The bit at 0000 that maps the game.
const MAPPED: u8 = 0x40;
/// The bit at 4000 that keeps the game from changing MBC1's mode.
const MODE_LOCK: u8 = 0x40;
/// The bit at 6000 that lets the game's two bits at 4000 choose the ROM's bank, and not the RAM's.
const MULTIPLEX: u8 = 0x40;
/// The menu lies in the chip's last two banks. The ROM here has those first, where a header belongs.
const MENU_BANKS: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mmm01 {
    _timer: [u8; 4],
    /// The registers at 0000, 2000, 4000 and 6000.
    registers: [u8; 4],
    _unused: [u8; 56],
}

impl Mmm01 {
    /// Returns the bits of the ROM's bank and of the RAM's that the menu has kept for itself.
    #[inline(always)]
    fn masks(&self) -> (u8, u8) {
        (self.registers[3] >> 1 & 0x1E, self.registers[0] >> 4 & 3)
    }

    #[inline(always)]
    pub fn write(&mut self, address: u16, value: u8) {
        let (index, (rom_mask, ram_mask)) = (usize::from(address >> 13) % 4, self.masks());
        let (open_to_game, kept) = match index {
            0 => (0x0F, 0),
            1 => (0x1F, rom_mask),
            2 => (0x03, ram_mask),
            _ => (0x01, u8::from(self.registers[2] & MODE_LOCK != 0)),
        };
        let bits = if self.registers[0] & MAPPED == 0 { 0x7F } else { open_to_game } & !kept;
        self.registers[index] = self.registers[index] & !bits | value & bits;
    }

    /// Returns the writes that lead to these registers. Each comes before the one that would lock it.
    pub fn writes(&self) -> [(u16, u8); 4] {
        [1, 3, 2, 0].map(|index| (index << 13, self.registers[usize::from(index)]))
    }

    /// Returns the two bits at 4000 as MBC1's mode lets them through to the RAM or to the ROM at 0000.
    #[inline(always)]
    fn bits_by_mode(&self) -> u8 {
        self.registers[2] & if self.registers[3] & 1 == 0 { self.masks().1 } else { 3 }
    }

    #[inline(always)]
    pub fn rom_banks(&self) -> [u32; 2] {
        let ([control, low, upper, mode], (mask, _)) = (self.registers, self.masks());
        if control & MAPPED == 0 {
            return [0, 1];
        }
        let middles = match mode & MULTIPLEX {
            0 => [low >> 5 & 3; 2],
            _ => [self.bits_by_mode(), upper & 3],
        };
        let lows = [low & mask, low & 0x1F | u8::from(low & 0x1F & !mask == 0)];
        let bank = |window: usize| {
            let high = u32::from(upper >> 4 & 3) << 7;
            (high | u32::from(middles[window] << 5 | lows[window])) + MENU_BANKS
        };
        [bank(0), bank(1)]
    }

    #[inline(always)]
    pub fn ram_bank(&self) -> usize {
        let [_, low, upper, mode] = self.registers;
        usize::from(
            upper & 0x0C | if mode & MULTIPLEX == 0 { self.bits_by_mode() } else { low >> 5 & 3 },
        )
    }
}
