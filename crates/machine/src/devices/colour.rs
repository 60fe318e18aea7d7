//! The registers that only a Game Boy Color has, apart from those of its DMA to VRAM.

use bytemuck::{Pod, Zeroable};

use crate::codec::{self, Reader, Writer, require};

pub const KEY0: u16 = 0xFF4C;
pub const KEY1: u16 = 0xFF4D;
pub const VBK: u16 = 0xFF4F;
const RP: u16 = 0xFF56;
pub const BCPS: u16 = 0xFF68;
pub const BCPD: u16 = 0xFF69;
pub const OCPS: u16 = 0xFF6A;
pub const OCPD: u16 = 0xFF6B;
const OPRI: u16 = 0xFF6C;
pub const SVBK: u16 = 0xFF70;
pub const PCM12: u16 = 0xFF76;
pub const PCM34: u16 = 0xFF77;

/// The bit of KEY0 with which the boot ROM asks for the mode that runs DMG cartridges.
const DMG_MODE: u8 = 0x04;
/// The bit of BCPS and OCPS that moves the index on after each write to the palettes.
const AUTO_INCREMENT: u8 = 0x80;
/// The bits of RP that switch on the infrared LED and the sensor, which then sees that light (Pan
/// Docs, "FF56 — RP (CGB Mode only): Infrared communications port").
const SEES_OWN_LIGHT: u8 = 0xC1;
const NO_LIGHT: u8 = 0x02;

/// What a register is like, apart from what it controls.
#[derive(Clone, Copy)]
struct Kind {
    /// Where in [`ColourRegisters`] it is stored.
    index: usize,
    writable: u8,
    /// Whether it can be read and written in the mode for DMG cartridges too (Mooneye's
    /// `unused_hwio-C`).
    outlasts_dmg_mode: bool,
}

/// Returns what the register at an address is like. FF72 to FF75 do nothing (Pan Docs,
/// "Undocumented registers").
#[inline(always)]
fn kind(address: u16) -> Option<Kind> {
    let (index, writable, outlasts_dmg_mode) = match address {
        KEY0 => (0, DMG_MODE, false),
        KEY1 => (1, 0x01, false),
        VBK => (2, 0x01, false),
        SVBK => (3, 0x07, false),
        RP => (4, SEES_OWN_LIGHT, false),
        BCPS => (5, 0xBF, true),
        OCPS => (6, 0xBF, true),
        OPRI => (7, 0x01, false),
        0xFF72 => (8, 0xFF, true),
        0xFF73 => (9, 0xFF, true),
        0xFF74 => (10, 0xFF, false),
        0xFF75 => (11, 0x70, true),
        _ => return None,
    };
    Some(Kind { index, writable, outlasts_dmg_mode })
}

/// The bits that were last written to each register.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct ColourRegisters([u8; 12]);

impl ColourRegisters {
    /// Returns the registers as the boot ROM leaves them, having filled the palettes (Mooneye's
    /// `boot_hwio-C`).
    pub fn post_boot(is_for_dmg: bool) -> Self {
        let mut registers = Self::zeroed();
        let written: &[_] = match is_for_dmg {
            true => &[(KEY0, DMG_MODE), (OPRI, 1), (BCPS, 0x88), (OCPS, 0x90)],
            false => &[(BCPS, 0x80), (OCPS, 0x81)],
        };
        written.iter().for_each(|&(address, value)| registers.write(address, value, false));
        registers
    }

    /// Returns the bits that were last written to a register.
    #[inline(always)]
    pub fn get(&self, address: u16) -> u8 {
        kind(address).map_or(0, |kind| self.0[kind.index])
    }

    /// Returns whether KEY0 asks for the mode that runs DMG cartridges.
    #[inline(always)]
    pub fn asks_for_dmg_mode(&self) -> bool {
        self.get(KEY0) != 0
    }

    /// Reads a register.
    #[inline]
    pub fn read(&self, address: u16, is_in_dmg_mode: bool, is_double_speed: bool) -> u8 {
        let value = self.get(address);
        match (address, kind(address)) {
            (VBK, _) => 0xFE | value,
            (KEY0, _) | (_, None) => 0xFF,
            (_, Some(kind)) if is_in_dmg_mode && !kind.outlasts_dmg_mode => 0xFF,
            (KEY1, _) => 0x7E | value | u8::from(is_double_speed) << 7,
            (RP, _) if value == SEES_OWN_LIGHT => !NO_LIGHT,
            (_, Some(kind)) => value | !kind.writable,
        }
    }

    #[inline]
    pub fn write(&mut self, address: u16, value: u8, is_in_dmg_mode: bool) {
        if let Some(kind) = kind(address).filter(|kind| kind.outlasts_dmg_mode || !is_in_dmg_mode) {
            self.0[kind.index] = value & kind.writable;
        }
    }

    /// Returns which byte of the palettes BCPD or OCPD leads to.
    #[inline(always)]
    pub fn palette_offset(&self, address: u16) -> usize {
        match address {
            BCPD => usize::from(self.get(BCPS) % 64),
            _ => usize::from(self.get(OCPS) % 64) + 64,
        }
    }

    /// Moves on the index of BCPD or OCPD after a write, if it is set to. It does so even if the
    /// palettes were locked (Pan Docs, "FF68 — BCPS/BGPI").
    #[inline(always)]
    pub fn advance_palette_index(&mut self, address: u16) {
        let register = if address == BCPD { BCPS } else { OCPS };
        let index = self.get(register);
        if index & AUTO_INCREMENT != 0 {
            self.write(register, index.wrapping_add(1) | AUTO_INCREMENT, false);
        }
    }

    pub fn save(&self, out: &mut dyn Writer) {
        out.bytes(&self.0);
    }

    pub fn load(input: &mut Reader) -> codec::Result<Self> {
        let registers = Self(input.array()?);
        let mut kinds = (KEY0..PCM12).filter_map(kind);
        let is_valid = kinds.all(|kind| registers.0[kind.index] & !kind.writable == 0);
        require("colour register", is_valid).map(|()| registers)
    }
}
