//! The mapper's registers, and the banks that they choose.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::clock::Clock;
use super::rare::{Registers, Surroundings};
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
    pub(super) rom_bank: u16,
    /// The register at 4000: a RAM bank, MBC1's upper bits, or one of MBC3's clock registers.
    pub(super) upper: u8,
    pub(super) ram_enabled: bool,
    /// Whether an MBC1 is in mode 1, in which `upper` also switches the RAM and the window at 0000
    /// (Pan Docs, "6000–7FFF — Banking Mode Select").
    advanced: bool,
    _padding: [u8; 3],
    pub clock: Clock,
    pub rare: Registers,
}

/// What answers at A000 to BFFF.
pub(super) enum External {
    Nothing,
    Ram(usize),
    Clock(usize),
    /// Something of a rare mapper's own, such as a sensor.
    Device,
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
            rare: Registers::zeroed(),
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
            (chip, _) if chip.is_rare() => self.write_rare_register(chip, address, value),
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

    /// Returns the writes that bring the mapper's registers from power-on to what they are.
    pub fn writes(&self, chip: Chip) -> [(u16, u8); 4] {
        let (enable, [low, high]) =
            (if self.ram_enabled { 0x0A } else { 0 }, self.rom_bank.to_le_bytes());
        let last = match chip {
            _ if chip.is_rare() => return self.rare_writes(chip),
            Chip::Mbc1 | Chip::Mbc1Multicart => (0x6000, self.advanced.into()),
            Chip::Mbc5 => (0x3000, high),
            _ => (0, enable),
        };
        [(0, enable), (0x2100, low), (0x4000, self.upper), last]
    }

    /// Returns whether a read from A000 to BFFF is sure to find RAM, at any time. It may do so otherwise too.
    #[inline(always)]
    pub fn surely_shows_ram(&self, cartridge: &Cartridge) -> bool {
        let is_selected = match cartridge.chip {
            Chip::None => true,
            Chip::Mbc5 => self.ram_enabled,
            chip => self.ram_enabled & !chip.is_rare() & (self.upper < 4),
        };
        is_selected & !cartridge.ram.is_empty()
    }

    /// Returns whether anything in the cartridge answers a read of an address from A000 to BFFF.
    #[inline]
    pub fn answers(&self, cartridge: &Cartridge, address: u16) -> bool {
        match self.external(cartridge, address) {
            External::Nothing => false,
            External::Ram(_) => !cartridge.ram.is_empty(),
            External::Clock(_) | External::Device => true,
        }
    }

    /// Reads the cartridge's RAM or clock, at an address from A000 to BFFF. If nothing [answers](Self::answers),
    /// the result is FF.
    #[inline]
    pub fn read_external(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> u8 {
        let unwired = cartridge.chip.unwired_ram_bits();
        match self.external(cartridge, address) {
            External::Nothing => 0xFF,
            External::Ram(offset) => cartridge.ram.get(offset).map_or(0xFF, |byte| byte | unwired),
            External::Clock(register) => self.clock.read(register),
            External::Device => self.read_device(cartridge.chip, address),
        }
    }

    /// Writes the cartridge's RAM or clock, at an address from A000 to BFFF.
    #[inline]
    pub fn write_external(
        &mut self,
        cartridge: &mut Cartridge,
        address: u16,
        value: u8,
        around: Surroundings,
    ) {
        let chip = cartridge.chip;
        if chip == Chip::Camera {
            self.settle(around.now);
        }
        match self.external(cartridge, address) {
            External::Nothing => {}
            // These two let their RAM be read while it is disabled.
            External::Ram(_) if matches!(chip, Chip::Huc3 | Chip::Camera) && !self.ram_enabled => {}
            External::Device => self.write_device(chip, cartridge.ram, address, value, around),
            External::Ram(offset) => {
                if let Some(byte) = cartridge.ram.get_mut(offset) {
                    *byte = value;
                }
            }
            External::Clock(register) => self.clock.write(register, value, around.now),
        }
    }

    /// Returns what answers at an address from A000 to BFFF. Nothing does when an MBC3 selects
    /// neither RAM nor a register of its clock (CasualPokePlayer's `rtc-invalid-banks-test`).
    #[inline]
    fn external(&self, cartridge: &Cartridge<impl ReadRam>, address: u16) -> External {
        let upper = usize::from(self.upper);
        let bank = match cartridge.chip {
            Chip::None => 0,
            chip if chip.is_rare() => match self.rare_external(chip) {
                External::Ram(bank) => bank,
                other => return other,
            },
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
        let banks = match cartridge.chip {
            Chip::Mmm01 => self.mmm01_banks(),
            _ => [if self.advanced { outer } else { 0 }, outer | inner],
        };
        let last_byte = (cartridge.rom.len() as u32).wrapping_sub(1);
        self.windows = banks.map(|bank| (bank * ROM_BANK as u32) & last_byte);
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.u16(self.rom_bank);
        out.bytes(&[self.upper, self.ram_enabled.into(), self.advanced.into()]);
    }

    /// Reads a rare mapper's further registers from a saved state.
    pub fn load_rare(&mut self, input: &mut Reader, cartridge: &Cartridge) -> codec::Result<()> {
        self.rare = Registers(input.array()?);
        self.place_windows(cartridge);
        codec::require("kind of mapper", cartridge.chip.is_rare())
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
