//! A cartridge's clock as PyBoy stores it, in a state or in a `.rtc` file.

const HALTED: u8 = 0x40;
const CARRY: u8 = 0x80;

/// Returns the bytes that the clock takes in a version of PyBoy's state.
pub(super) fn clock_bytes(version: u8) -> usize {
    match version {
        ..14 => 6,
        14..29 => 10,
        29.. => 33,
    }
}

/// Returns the clock's five registers and its fraction of a second, unless `bytes` are no such clock.
///
/// Before 2.8, PyBoy stores only the Unix time at which the clock read zero. Its reading then needs
/// `saved_at`, the Unix time at which it was stored.
pub(crate) fn read_clock(bytes: &[u8], saved_at: Option<f64>) -> Option<([u8; 5], u32)> {
    let (start, rest) = match bytes.len() {
        6 => bytes
            .split_first_chunk()
            .map(|(time, rest)| (f32::from_le_bytes(*time).into(), rest))?,
        10 | 33 => {
            bytes.split_first_chunk().map(|(time, rest)| (f64::from_le_bytes(*time), rest))?
        }
        _ => return None,
    };
    let flags = ((rest[0] & 1) * HALTED) | ((rest[1] & 1) * CARRY);
    if let [_, _, seconds, minutes, hours, days, day_8, _, _, a, b, c, ..] = *rest {
        let registers = [seconds & 0x3F, minutes & 0x3F, hours & 0x1F, days, day_8 & 1 | flags];
        return Some((registers, u32::from_le_bytes([a, b, c & 0x3F, 0])));
    }
    let seconds = (saved_at? - start) as u64;
    let days = seconds / 86_400;
    let high = (days >> 8 & 1) as u8 | flags | if days >= 512 { CARRY } else { 0 };
    let [seconds, minutes, hours] = [seconds % 60, seconds / 60 % 60, seconds / 3600 % 24];
    Some(([seconds as u8, minutes as u8, hours as u8, days as u8, high], 0))
}
