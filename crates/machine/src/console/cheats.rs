//! GameShark codes, which write to RAM once in every frame (Pan Docs, "Game Shark (RAM patches)").

use super::Console;
use crate::location::Place;
use crate::memories::Memories;

/// The bit of a code's first byte which says that its low half is a bank.
const NAMES_BANK: u8 = 0x80;

impl<M: Memories + ?Sized> Console<'_, M> {
    /// Makes the write of each of the machine's codes.
    #[inline(never)]
    pub(crate) fn apply_cheats(&mut self) {
        for index in 0..self.machine.cheats.len() {
            let [kind, value, low, high] = self.machine.cheats[index];
            let (address, bank) = (u16::from_le_bytes([low, high]), kind % 16);
            let place = match address {
                0 => return,
                0xA000..0xC000 if kind & NAMES_BANK != 0 => {
                    Place::CartridgeRam(u32::from(bank) << 13 | u32::from(address % 0x2000))
                }
                0xD000..0xE000 if kind & NAMES_BANK != 0 => {
                    Place::Banked { bank: (bank % 8).max(1), address }
                }
                _ => Place::Bus(address),
            };
            self.store(place, value);
        }
    }
}
