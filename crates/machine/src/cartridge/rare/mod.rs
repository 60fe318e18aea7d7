//! The mappers that few games have. They share one block of registers, and their code stays out of
//! the way of the common ones.

mod camera;
mod huc3;
mod mbc7;
mod mmm01;

use bytemuck::{Pod, Zeroable, must_cast_mut, must_cast_ref};

use self::camera::Camera;
use self::huc3::Huc3;
use self::mbc7::Mbc7;
pub use self::mbc7::TILT_OFFSET;
use self::mmm01::Mmm01;
use super::Chip;
use super::mapper::{External, Mapper};
use crate::time::DotTime;

/// What a HuC1 or a HuC3 reads from its infrared sensor, which sees no light.
const NO_LIGHT: u8 = 0xC0;
/// The value at 0000 with which those two show that sensor.
const INFRARED: u8 = 0x0E;

/// The registers that a rare mapper has beyond those of [`Mapper`]. Each chip has its own view of them,
/// in which any bytes are valid. A state stores them as they are, so no view may change. Only the camera
/// uses the first four, which count down as time passes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Registers(pub [u8; 64]);

/// What a cartridge may sense of the world when it is written to.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    pub now: DotTime,
    /// The buttons that are down.
    pub buttons: u8,
    pub is_double_speed: bool,
}

impl Mapper {
    /// Writes a rare mapper's register at `address`, which lies below 8000 (Pan Docs, "HuC1", "HuC-3",
    /// "MBC7", "MMM01" and "Game Boy Camera").
    #[inline(never)]
    pub(super) fn write_rare_register(&mut self, chip: Chip, address: u16, value: u8) {
        if address < 0x2000 {
            self.ram_enabled = value & 0x0F == 0x0A;
        }
        match (chip, address) {
            (Chip::Mmm01, _) => self.view_mut::<Mmm01>().write(address, value),
            (Chip::Huc1 | Chip::Huc3, ..0x2000) => self.view_mut::<Huc3>().mode = value & 0x0F,
            (_, ..0x2000 | 0x6000..) => {}
            (_, ..0x4000) => self.rom_bank = value.into(),
            (Chip::Mbc7, _) => self.upper = (value == mbc7::UNLOCK).into(),
            _ => {
                self.upper = value & 0x0F;
                if chip == Chip::Camera {
                    self.view_mut::<Camera>().is_shown = value & camera::SHOW;
                }
            }
        }
    }

    /// Returns the writes that bring a rare mapper's registers from power-on to what they are.
    pub(super) fn rare_writes(&self, chip: Chip) -> [(u16, u8); 4] {
        let mut first = if self.ram_enabled { 0x0A } else { 0 };
        let mut upper = self.upper;
        match chip {
            Chip::Mmm01 => return self.view::<Mmm01>().writes(),
            Chip::Mbc7 => upper = if upper == 0 { 0 } else { mbc7::UNLOCK },
            Chip::Camera => upper |= self.view::<Camera>().is_shown,
            _ => first = self.view::<Huc3>().mode,
        }
        [(0, first), (0x2000, self.rom_bank as u8), (0x4000, upper), (0x6000, 0)]
    }

    /// Returns the banks of ROM that an MMM01 shows at 0000 and at 4000.
    #[inline(never)]
    pub(super) fn mmm01_banks(&self) -> [u32; 2] {
        self.view::<Mmm01>().rom_banks()
    }

    /// Returns what a rare mapper shows from A000 to BFFF. For RAM, the number is its bank.
    #[inline(never)]
    pub(super) fn rare_external(&self, chip: Chip) -> External {
        let (bank, mode) = (self.upper.into(), self.view::<Huc3>().mode);
        match chip {
            Chip::Mmm01 if self.ram_enabled => External::Ram(self.view::<Mmm01>().ram_bank()),
            Chip::Huc1 if mode != INFRARED => External::Ram(bank),
            Chip::Huc3 if matches!(mode, 0 | 0x0A) => External::Ram(bank),
            Chip::Huc3 if !matches!(mode, huc3::COMMAND..=INFRARED) => External::Nothing,
            Chip::Camera if self.view::<Camera>().shows_ram() => External::Ram(bank),
            Chip::Mmm01 => External::Nothing,
            _ => External::Device,
        }
    }

    /// Reads the device that a rare mapper shows at an address from A000 to BFFF.
    #[inline(never)]
    pub(super) fn read_device(&self, chip: Chip, address: u16) -> u8 {
        match chip {
            Chip::Mbc7 if self.ram_enabled && self.upper != 0 => self.view::<Mbc7>().read(address),
            Chip::Mbc7 => 0xFF,
            Chip::Camera => self.view::<Camera>().read(address),
            _ if self.view::<Huc3>().mode == INFRARED => NO_LIGHT,
            _ => self.view::<Huc3>().read(),
        }
    }

    /// Writes the device that a rare mapper shows at an address from A000 to BFFF.
    #[inline(never)]
    pub(super) fn write_device(
        &mut self,
        chip: Chip,
        ram: &mut [u8],
        address: u16,
        value: u8,
        around: Surroundings,
    ) {
        self.settle(around.now);
        match chip {
            Chip::Mbc7 if self.ram_enabled && self.upper != 0 => {
                self.view_mut::<Mbc7>().write(ram, address, value, around.buttons)
            }
            Chip::Camera => {
                self.view_mut::<Camera>().write(ram, address, value, around.is_double_speed)
            }
            Chip::Huc3 => must_cast_mut::<_, Huc3>(&mut self.rare).write(&mut self.clock, value),
            _ => {}
        }
    }

    /// Brings the cartridge's clock, and a camera's capture, up to `now`.
    #[inline(always)]
    pub fn settle(&mut self, now: DotTime) {
        let dots = self.clock.dots_until(now);
        self.view_mut::<Camera>().pass(dots);
        self.clock.settle(now);
    }

    /// Returns a HuC3's minute of the day, and its count of days.
    pub fn huc3_time(&self) -> [u16; 2] {
        self.view::<Huc3>().time(&self.clock)
    }

    pub fn set_huc3_time(&mut self, time: [u16; 2]) {
        must_cast_mut::<_, Huc3>(&mut self.rare).set_time(&mut self.clock, time);
    }

    /// Sets one axis of the tilt that an MBC7 senses, which from then on does not follow the buttons.
    #[inline(always)]
    pub fn set_tilt(&mut self, axis: u32, value: u8) {
        self.view_mut::<Mbc7>().set_tilt(axis, value);
    }

    #[inline(always)]
    fn view<View: Pod>(&self) -> &View {
        must_cast_ref(&self.rare)
    }

    #[inline(always)]
    fn view_mut<View: Pod>(&mut self) -> &mut View {
        must_cast_mut(&mut self.rare)
    }
}
