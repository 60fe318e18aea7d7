//! MBC7's sensor of tilt, and its serial EEPROM of 128 words (Pan Docs, "MBC7").

use core::mem::offset_of;

use bytemuck::{Pod, Zeroable};

/// The value at 4000 without which the registers do not answer.
pub(super) const UNLOCK: u8 = 0x40;
/// Where the two bytes of tilt lie among a rare mapper's registers.
pub const TILT_OFFSET: usize = offset_of!(Mbc7, tilt);
/// What the sensor reads when it has been erased, and by how much more when it lies level.
const ERASED: u16 = 0x8000;
const LEVEL: i16 = 0x1D0;
/// The tilt that a direction button gives, which is half of gravity.
const BUTTON_TILT: i8 = 0x38;

// The EEPROM's pins.
const DATA_IN: u8 = 0x02;
const CLOCK: u8 = 0x40;
const SELECT: u8 = 0x80;
/// The bits of a command, with the 1 that starts it, and of one that is followed by a word.
const COMMAND_BITS: u32 = 11;
const WRITE_BITS: u32 = COMMAND_BITS + 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mbc7 {
    _timer: [u8; 4],
    /// The bits of the EEPROM's command so far, from its first 1.
    command: u32,
    /// The complement of the bits to send, from the top, so that an EEPROM at rest sends ones.
    output: u32,
    /// How far each axis reads above [`ERASED`].
    latched: [u16; 2],
    /// How far the right side and the bottom side are tilted down, as signed bytes.
    tilt: [u8; 2],
    /// Unless this is 0, the tilt has been set and does not follow the buttons.
    has_tilt: u8,
    pins: u8,
    /// Unless this is 0, the EEPROM may be written.
    is_writable: u8,
    _unused: [u8; 43],
}

impl Mbc7 {
    #[inline(always)]
    pub fn set_tilt(&mut self, axis: u32, value: u8) {
        (self.tilt[axis as usize % 2], self.has_tilt) = (value, 1);
    }

    #[inline(always)]
    pub fn read(&self, address: u16) -> u8 {
        match address >> 4 & 0x10F {
            register @ 2..=5 => {
                let value = ERASED.wrapping_add(self.latched[usize::from(register >= 4)]);
                (value >> (register % 2 * 8)) as u8
            }
            6 => 0,
            8 => self.pins | (!self.output >> 31) as u8,
            _ => 0xFF,
        }
    }

    #[inline(always)]
    pub fn write(&mut self, eeprom: &mut [u8], address: u16, value: u8, buttons: u8) {
        match (address >> 4 & 0x10F, value) {
            (0, 0x55) => self.latched = [0; 2],
            (1, 0xAA) if self.latched == [0; 2] => {
                let pressed = |bit: u8| (buttons >> bit & 1) as i8 * BUTTON_TILT;
                let tilt = match self.has_tilt {
                    0 => [pressed(0) - pressed(1), pressed(3) - pressed(2)],
                    _ => self.tilt.map(u8::cast_signed),
                };
                self.latched = tilt.map(|tilt| (LEVEL - i16::from(tilt)) as u16);
            }
            (8, _) => {
                if value & SELECT == 0 {
                    (self.command, self.output) = (0, 0);
                } else if value & !self.pins & CLOCK != 0 {
                    self.shift(eeprom.as_chunks_mut().0, value & DATA_IN != 0);
                }
                self.pins = value & (SELECT | CLOCK | DATA_IN);
            }
            _ => {}
        }
    }

    /// Clocks one bit into the EEPROM and one out. Writes take no time, so it is always ready.
    #[inline(always)]
    fn shift(&mut self, words: &mut [[u8; 2]], bit: bool) {
        self.output <<= 1;
        self.command = self.command << 1 | u32::from(bit);
        let bits = u32::BITS - self.command.leading_zeros();
        let (head, word) = match bits {
            COMMAND_BITS => (self.command, 0xFFFF),
            WRITE_BITS.. => (self.command >> 16, self.command as u16),
            _ => return,
        };
        let address = head as usize % 0x80;
        let written = match (head >> 6 & 0xF, bits) {
            // WRAL and WRITE wait for their word.
            (0x1 | 0x4..=0x7, COMMAND_BITS) => return,
            // EWDS and EWEN.
            (code @ (0x0 | 0x3), _) => {
                self.is_writable = code as u8;
                0..0
            }
            // READ sends a 0 and then the word.
            (0x8..=0xB, _) => {
                let word = words.get(address).copied().map_or(0, u16::from_le_bytes);
                self.output = 1 << 31 | u32::from(!word) << 15;
                0..0
            }
            _ if self.is_writable == 0 => 0..0,
            // WRAL and ERAL.
            (0x1 | 0x2, _) => 0..words.len(),
            // WRITE and ERASE.
            _ => address..address + 1,
        };
        words.get_mut(written).unwrap_or_default().fill(word.to_le_bytes());
        self.command = 0;
    }
}
