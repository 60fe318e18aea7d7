//! The mapper's registers, and the banks that they choose.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::clock::Clock;
use super::{Cartridge, Chip, ROM_BANK, ReadRam};
use crate::codec::{self, Reader, Writer, within};
use crate::location::Place;
use crate::time::DotTime;

const RAM_BANK: usize = 0x2000;
/// The largest ROM of an MBC3. Above it, the chip is an MBC30, which has an eighth bank bit (Pan
/// Docs, "MBC30").
const MBC3_ROM: usize = 2 << 20;

/// The registers of a cartridge's mapper, of whichever [`Chip`], and its real-time clock.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Mapper {
    /// Where in the ROM the windows at 0000 and 4000 start. These offsets follow from the
    /// registers.
    pub windows: [u32; 2],
    rom_bank: u16,
    /// The register at 4000: a RAM bank, MBC1's upper bits, or one of MBC3's clock registers.
    upper: u8,
    ram_enabled: bool,
    /// Whether an MBC1 is in mode 1, in which `upper` also switches the RAM and the window at 0000
    /// (Pan Docs, "6000–7FFF — Banking Mode Select").
    advanced: bool,
    _padding: [u8; 3],
    pub clock: Clock,
}

/// What answers at A000 to BFFF.
enum External {
    Nothing,
    Ram(usize),
    Clock(usize),
}

impl Mapper {
    pub fn new(now: DotTime) -> Self {
        Self {
            windows: [0, ROM_BANK as u32],
            rom_bank: 1,
            upper: 0,
            ram_enabled: false,
            advanced: false,
            _padding: [0; 3],
            clock: Clock::new(now),
        }
    }

    #[inline]
    pub fn read_rom(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        cartridge.rom.get(self.rom_offset(address)).copied().unwrap_or(0xFF)
    }

    /// Returns the ROM bank that an address leads to, or 0 outside the ROM.
    #[inline]
    pub fn rom_bank_at(&self, address: u16) -> usize {
        if address < 0x8000 { self.rom_offset(address) / ROM_BANK } else { 0 }
    }

    /// Returns the place in the cartridge's ROM or RAM that the mapper gives an address, if there
    /// is one.
    #[inline]
    pub fn place_of(&self, cartridge: &Cartridge, address: u16) -> Option<Place> {
        match (address, self.external(cartridge, address)) {
            (..0x8000, _) => Some(Place::Rom(self.rom_offset(address) as u32)),
            (0xA000..0xC000, External::Ram(offset)) => Some(Place::CartridgeRam(offset as u32)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn rom_offset(&self, address: u16) -> usize {
        let address = usize::from(address);
        self.windows[address / ROM_BANK % 2] as usize + address % ROM_BANK
    }

    /// Writes the mapper's register at `address`, which lies below 8000 (Pan Docs, "MBC1", "MBC2",
    /// "MBC3" and "MBC5").
    #[inline]
    pub fn write_register(&mut self, cartridge: &Cartridge, address: u16, value: u8, now: DotTime) {
        use Chip::{Mbc1, Mbc1Multicart, Mbc2, Mbc3, Mbc3Clock, Mbc5};
        let bank = u16::from(value);
        match (cartridge.chip, address) {
            (Mbc2, ..0x4000) if address & 0x100 != 0 => self.rom_bank = (bank & 0x0F).max(1),
            (Mbc2, ..0x4000) | (_, ..0x2000) => self.ram_enabled = value & 0x0F == 0x0A,
            (Mbc1 | Mbc1Multicart, ..0x4000) => self.rom_bank = (bank & 0x1F).max(1),
            (Mbc1 | Mbc1Multicart, ..0x6000) => self.upper = value & 3,
            (Mbc1 | Mbc1Multicart, _) => self.advanced = value & 1 == 1,
            (Mbc3 | Mbc3Clock, ..0x4000) => {
                let bits = if cartridge.rom.len() > MBC3_ROM { 0xFF } else { 0x7F };
                self.rom_bank = (bank & bits).max(1);
            }
            (Mbc5, ..0x3000) => self.rom_bank = self.rom_bank & 0x100 | bank,
            (Mbc5, ..0x4000) => self.rom_bank = self.rom_bank & 0xFF | (bank & 1) << 8,
            (Mbc3 | Mbc3Clock | Mbc5, ..0x6000) => self.upper = value & 0x0F,
            (Mbc3Clock, _) => self.clock.latch(now),
            _ => {}
        }
        self.place_windows(cartridge);
    }

    /// Reads the cartridge's RAM or clock, at an address from A000 to BFFF.
    #[inline]
    pub fn read_external(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        let unwired = cartridge.chip.unwired_ram_bits();
        match self.external(cartridge, address) {
            External::Nothing => 0xFF,
            External::Ram(offset) => cartridge.ram.get(offset).map_or(0xFF, |byte| byte | unwired),
            External::Clock(register) => self.clock.read(register),
        }
    }

    /// Writes the cartridge's RAM or clock, at an address from A000 to BFFF.
    #[inline]
    pub fn write_external(
        &mut self,
        cartridge: &mut Cartridge,
        address: u16,
        value: u8,
        now: DotTime,
    ) {
        match self.external(cartridge, address) {
            External::Nothing => {}
            External::Ram(offset) => {
                if let Some(byte) = cartridge.ram.get_mut(offset) {
                    *byte = value;
                }
            }
            External::Clock(register) => self.clock.write(register, value, now),
        }
    }

    /// Returns what answers at an address from A000 to BFFF. Nothing does when an MBC3 selects
    /// neither RAM nor a register of its clock (CasualPokePlayer's `rtc-invalid-banks-test`).
    #[inline]
    fn external(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> External {
        let upper = usize::from(self.upper);
        let bank = match cartridge.chip {
            Chip::None => 0,
            _ if !self.ram_enabled => return External::Nothing,
            Chip::Mbc1 | Chip::Mbc1Multicart if !self.advanced => 0,
            Chip::Mbc3Clock if matches!(upper, 8..=12) => return External::Clock(upper - 8),
            Chip::Mbc3Clock if upper >= 4 && cartridge.ram.len() <= 4 * RAM_BANK => {
                return External::Nothing;
            }
            Chip::Mbc3 | Chip::Mbc3Clock if upper >= 8 => return External::Nothing,
            _ => upper,
        };
        // A RAM smaller than what the mapper can address repeats (Pan Docs, "MBC Unmapped RAM Bank
        // Access").
        let offset = bank * RAM_BANK + usize::from(address) % RAM_BANK;
        External::Ram(offset & cartridge.ram.len().wrapping_sub(1))
    }

    /// Works out `windows` from the registers. A bank beyond the ROM's end wraps around (Pan Docs,
    /// "2000–3FFF — ROM Bank Number").
    #[inline]
    fn place_windows(&mut self, cartridge: &Cartridge) {
        let (bank, upper) = (u32::from(self.rom_bank), u32::from(self.upper));
        let (outer, inner) = match cartridge.chip {
            Chip::None => (0, 1),
            Chip::Mbc1 => (upper << 5, bank),
            Chip::Mbc1Multicart => (upper << 4, bank & 0x0F),
            _ => (0, bank),
        };
        let banks = [if self.advanced { outer } else { 0 }, outer | inner];
        let last_byte = (cartridge.rom.len() as u32).wrapping_sub(1);
        self.windows = banks.map(|bank| (bank * ROM_BANK as u32) & last_byte);
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.u16(self.rom_bank);
        out.bytes(&[self.upper, self.ram_enabled.into(), self.advanced.into()]);
    }

    /// Reads the mapper's registers from a saved state, and leaves its real-time clock as it is.
    pub fn load(&mut self, input: &mut Reader, cartridge: &Cartridge) -> codec::Result<()> {
        self.rom_bank = within("ROM bank", input.u16()?, 0..0x200)?;
        self.upper = within("RAM bank", input.u8()?, 0..0x10)?;
        self.ram_enabled = input.bool("RAM enable")?;
        self.advanced = input.bool("banking mode")?;
        self.place_windows(cartridge);
        Ok(())
    }
}
