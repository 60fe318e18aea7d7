//! The LCD's registers.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

pub const LCDC: u16 = 0xFF40;
pub const STAT: u16 = 0xFF41;
pub const SCY: u16 = 0xFF42;
pub const SCX: u16 = 0xFF43;
pub const LY: u16 = 0xFF44;
pub const LYC: u16 = 0xFF45;
pub const BGP: u16 = 0xFF47;
pub const OBP0: u16 = 0xFF48;
pub const OBP1: u16 = 0xFF49;
pub const WY: u16 = 0xFF4A;
pub const WX: u16 = 0xFF4B;

// The LCD's own state that lines are drawn from. It is kept and logged as if it were registers, but
// no program can address it.
/// The line on which LY has met WY in this frame, or is going to, or else 255.
pub const WINDOW_TOP: u16 = 0xFF4C;
/// The dots from the first fetch of that line until the window is armed.
pub const WINDOW_DOT: u16 = 0xFF4D;
/// The bytes that OAM DMA copies in four dots, which is 0 unless it runs.
pub const DMA_RATE: u16 = 0xFF4E;
/// The instant at which that transfer began, as the bytes that it would copy from the start of line 0
/// until then, modulo 256.
pub const DMA_ORIGIN: u16 = 0xFF4F;
/// The Y and the X that the scan is left with while a transfer runs, and otherwise 0. They take the
/// places of LY and DMA, which are kept elsewhere.
pub const HELD_Y: u16 = 0xFF44;
pub const HELD_X: u16 = 0xFF46;

bitflags! {
    /// The bits of LCDC (Pan Docs, "FF40 — LCDC: LCD control").
    #[derive(Clone, Copy)]
    pub struct Control: u8 {
        /// When clear, background and window are colour 0.
        const BACKGROUND = 0x01;
        const SPRITES = 0x02;
        const TALL_SPRITES = 0x04;
        const HIGH_BACKGROUND_MAP = 0x08;
        /// Tiles count up from 8000, not both ways from 9000.
        const UNSIGNED_TILES = 0x10;
        const WINDOW = 0x20;
        const HIGH_WINDOW_MAP = 0x40;
        const ON = 0x80;
    }

    /// The conditions that STAT can raise its interrupt on.
    #[derive(Clone, Copy)]
    pub struct Sources: u8 {
        const HBLANK = 0x08;
        const VBLANK = 0x10;
        const OAM_SCAN = 0x20;
        const LINE_MATCH = 0x40;
    }
}

/// The values that were last written to the LCD's registers, FF40 to FF4B, and its own state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Registers(pub [u8; 16]);

impl Registers {
    #[inline(always)]
    pub fn get(&self, address: u16) -> u8 {
        self.0[usize::from(address) % 16]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, address: u16) -> &mut u8 {
        &mut self.0[usize::from(address) % 16]
    }

    /// Returns whether all of `bits` are set in LCDC.
    #[inline(always)]
    pub fn has(&self, bits: Control) -> bool {
        Control::from_bits_retain(self.get(LCDC)).contains(bits)
    }

    /// Returns how many lines high the sprites are.
    #[inline(always)]
    pub fn sprite_height(&self) -> u32 {
        if self.has(Control::TALL_SPRITES) { 16 } else { 8 }
    }

    /// Returns the sources of the STAT interrupt that are enabled.
    #[inline(always)]
    pub fn sources(&self) -> Sources {
        Sources::from_bits_truncate(self.get(STAT))
    }
}
