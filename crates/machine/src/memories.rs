//! The machine's own RAM.

use core::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use crate::lcd::sprites::Oam;

pub(crate) const WRAM_BYTES: usize = 0x2000;
const HRAM_BYTES: usize = 0x80;

/// All of the machine's RAM, in one piece so that one index reaches any byte.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Memories {
    /// The bytes of the machine's work RAM, followed by those of its high RAM.
    pub ram: [u8; WRAM_BYTES + HRAM_BYTES],
    pub video: Video,
}

/// The memories that a picture is made from.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Video {
    pub oam: Oam,
    pub vram: [u8; 0x2000],
}

impl Memories {
    /// Where work RAM starts in [`Self::bytes`].
    pub const WRAM: usize = offset_of!(Self, ram);
    /// Where high RAM starts in [`Self::bytes`].
    pub const HRAM: usize = Self::WRAM + WRAM_BYTES;
    /// Where VRAM starts in [`Self::bytes`].
    pub const VRAM: usize = offset_of!(Self, video.vram);

    #[inline(always)]
    pub fn bytes(&self) -> &[u8; size_of::<Self>()] {
        bytemuck::must_cast_ref(self)
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::must_cast_slice_mut(core::slice::from_mut(self))
    }
}
