//! Tells a ROM from other files, and reads its header.

use swarmboy_machine::{Chip, ROM_BANK};

use super::{MAX_ROM_BYTES, RomError, RomWarning};

const ENTRY: usize = 0x100;
const LOGO: usize = 0x104;
const TITLE: usize = 0x134;
pub const COLOR: usize = 0x143;
const KIND: usize = 0x147;
const ROM_SIZE: usize = 0x148;
const RAM_SIZE: usize = 0x149;
const CHECKSUM: usize = 0x14D;
const GLOBAL_CHECKSUM: usize = 0x14E;
const END: usize = 0x150;

const LOGO_START: [u8; 4] = [0xCE, 0xED, 0x66, 0x66];
/// The bit of the byte at [`COLOR`] that says that the game has colour, and the value that says
/// that it needs it.
pub const HAS_COLOR: u8 = 0x80;
pub const COLOR_ONLY: u8 = 0xC0;
pub const MIN_ROM_BYTES: usize = 2 * ROM_BANK;
/// The size of the header that some copiers put in front of a ROM.
pub const COPIER_BYTES: usize = 512;
/// The cartridge types that have RAM beside their mapper.
const WITH_RAM: &[u8] =
    &[0x02, 0x03, 0x08, 0x09, 0x0C, 0x0D, 0x10, 0x12, 0x13, 0x1A, 0x1B, 0x1D, 0x1E, 0xFE, 0xFF];

/// Files that get mistaken for a ROM: an offset, the bytes there, and what that makes it.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (0x04, &[0x24, 0xFF, 0xAE, 0x51], "a Game Boy Advance ROM"),
    (0xC0, &[0x24, 0xFF, 0xAE, 0x51], "a Nintendo DS ROM"),
    (LOGO, &[0x01, 0x10, 0xCE, 0xEF], "an Analogue Pocket ROM"),
    (0, b"NES\x1A", "a NES ROM"),
    (0, b"GBS\x01", "a GBS music file"),
    (0, b"PATCH", "an IPS patch"),
    (0, b"BPS1", "a BPS patch"),
    (0, b"\x1F\x8B\x08", "a gzip archive"),
    (0, b"7z\xBC\xAF", "a 7z archive"),
    (0, b"Rar!", "a RAR archive"),
    (0, b"\x89PNG", "a PNG picture"),
    (0, b"\x7FELF", "an ELF program"),
    (0, b"version https://git-lfs", "a Git LFS pointer"),
    (0, crate::state::MAGIC, "a Swarmboy state"),
];

pub struct Header {
    pub title: String,
    pub chip: Chip,
    /// The size in bytes to run the ROM at, which the header may have wrong.
    pub rom_bytes: usize,
    /// The byte that pads a ROM whose file is shorter than the size that it runs at, `rom_bytes`.
    pub filler: u8,
    pub ram_bytes: usize,
    /// Whether the ROM is a compilation that starts in its last 32 KiB, whose header this is.
    pub has_menu_at_end: bool,
    pub warnings: Vec<RomWarning>,
}

impl Header {
    pub fn read(file: &[u8]) -> Result<Self, RomError> {
        let menu = menu_at_end(file);
        let (rom, mut warnings) = (menu.unwrap_or(file), Vec::new());
        recognise(rom)?;
        let (stored, computed) = (rom[CHECKSUM], checksum(rom));
        if stored != computed {
            warnings.push(RomWarning::HeaderChecksum { stored, computed });
        }
        let chip = if menu.is_some() { Chip::Mmm01 } else { chip(rom)? };
        let (rom_bytes, filler) = if menu.is_some() {
            (file.len(), 0xFF)
        } else {
            settle_size(rom, chip, &mut warnings)?
        };
        let chip = match chip {
            Chip::Mbc1 if rom_bytes == 1 << 20 && has_second_logo(rom) => Chip::Mbc1Multicart,
            // MBC3 takes a plain number for any bank, which is what such ROMs write.
            Chip::None if rom_bytes > MIN_ROM_BYTES => {
                warnings.push(RomWarning::NoMapper);
                Chip::Mbc3
            }
            chip => chip,
        };
        if declared_rom_bytes(rom) != Some(rom_bytes) || file.len() < rom_bytes {
            warnings.push(RomWarning::RomSize { code: rom[ROM_SIZE], bytes: file.len() });
        }
        let ram_bytes = match chip {
            Chip::Mbc2 => 512,
            Chip::Mbc7 => 256,
            Chip::Camera => 128 << 10,
            _ if rom[RAM_SIZE] == 0 && WITH_RAM.contains(&rom[KIND]) => {
                warnings.push(RomWarning::NoRamSize);
                8 << 10
            }
            _ => declared_ram_bytes(rom).unwrap_or_else(|| {
                warnings.push(RomWarning::RamSize { code: rom[RAM_SIZE] });
                32 << 10
            }),
        };
        let title = rom[TITLE..=COLOR].iter().take_while(|byte| matches!(byte, b' '..=b'~'));
        let title = title.map(|&byte| char::from(byte)).collect::<String>().trim().into();
        Ok(Self {
            title,
            chip,
            rom_bytes,
            filler,
            ram_bytes,
            has_menu_at_end: menu.is_some(),
            warnings,
        })
    }
}

/// Returns the last 32 KiB of a file, if they are the menu of an MMM01. Some menus call themselves an MBC3
/// without RAM, as SameBoy knows, and the first game then does not.
fn menu_at_end(file: &[u8]) -> Option<&[u8]> {
    let (games, menu) = file.split_last_chunk::<MIN_ROM_BYTES>()?;
    let first_kind =
        *games.get(KIND).filter(|_| file.len().is_power_of_two() && file.len() <= MAX_ROM_BYTES)?;
    let is_menu = matches!((first_kind, menu[KIND]), (_, 0x0B..=0x0D) | (..=0x03, 0x11));
    (is_menu && is_certainly_a_rom(menu)).then_some(menu)
}

/// Fills up a file that ends just before the global checksum, which nothing checks.
pub fn complete(file: &mut Vec<u8>) {
    if (GLOBAL_CHECKSUM..END).contains(&file.len()) && file[LOGO..].starts_with(&LOGO_START) {
        file.resize(END, 0);
    }
}

/// Returns how many bytes a copier has put in front of a ROM, which is 0 for most files.
pub fn copier_bytes(file: &[u8]) -> usize {
    let has_one = file.len() % ROM_BANK == COPIER_BYTES
        && recognise(&file[COPIER_BYTES..]).is_ok()
        && !is_certainly_a_rom(file);
    if has_one { COPIER_BYTES } else { 0 }
}

/// Succeeds if the bytes are meant as a Game Boy ROM. Homebrew may lack the logo and a patched ROM
/// its checksum, so it is enough that the logo is there or that the header makes sense.
pub fn recognise(rom: &[u8]) -> Result<(), RomError> {
    let holds =
        |offset: usize, bytes: &[u8]| rom.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    let has_logo = holds(LOGO, &LOGO_START);
    if !has_logo {
        if let Some(&(.., kind)) = FOREIGN.iter().find(|(offset, bytes, _)| holds(*offset, bytes)) {
            return Err(RomError::Foreign { kind });
        }
        // Homebrew for the Advance may lack its logo too. It starts with an ARM branch.
        if holds(0x03, &[0xEA]) && holds(0xB2, &[0x96]) {
            return Err(RomError::Foreign { kind: FOREIGN[0].2 });
        }
    }
    let is_text = || str::from_utf8(rom).is_ok_and(|text| !text.contains('\0'));
    match rom.len() {
        0 => Err(RomError::Empty),
        bytes if bytes > MAX_ROM_BYTES => Err(RomError::TooLarge),
        _ if is_text() => Err(RomError::Foreign { kind: "text" }),
        bytes @ ..END => Err(RomError::Truncated { bytes, expected_bytes: MIN_ROM_BYTES }),
        _ if has_logo || is_plausible(rom) => Ok(()),
        _ => Err(RomError::NoHeader),
    }
}

/// Returns whether the bytes are beyond doubt a ROM. [`recognise`] would also take many battery
/// saves.
pub fn is_certainly_a_rom(bytes: &[u8]) -> bool {
    let has_logo = bytes.get(LOGO..).is_some_and(|rest| rest.starts_with(&LOGO_START));
    let has_title = || bytes[TITLE..COLOR].iter().all(|byte| matches!(byte, 0 | b' '..=b'~'));
    has_logo
        || (bytes.len() >= MIN_ROM_BYTES
            && bytes[CHECKSUM] == checksum(bytes)
            && has_title()
            && declared_rom_bytes(bytes).is_some()
            && chip(bytes).is_ok())
}

fn is_plausible(rom: &[u8]) -> bool {
    let sizes = declared_rom_bytes(rom).is_some() && declared_ram_bytes(rom).is_some();
    let whole_banks = rom.len().is_multiple_of(ROM_BANK);
    // Nearly every game begins with NOP and JP.
    let jumps = rom[ENTRY..].starts_with(&[0x00, 0xC3]);
    let evidence = [rom[CHECKSUM] == checksum(rom), sizes && chip(rom).is_ok(), whole_banks, jumps];
    evidence.into_iter().filter(|&holds| holds).count() >= 2 && !is_filler(rom)
}

fn is_filler(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == bytes[0])
}

fn checksum(rom: &[u8]) -> u8 {
    rom[TITLE..CHECKSUM].iter().fold(0, |sum: u8, &byte| sum.wrapping_sub(byte).wrapping_sub(1))
}

fn chip(rom: &[u8]) -> Result<Chip, RomError> {
    let code = rom[KIND];
    let unsupported = |name| Err(RomError::UnsupportedMapper { name, code });
    match code {
        0x00 | 0x08 | 0x09 => Ok(Chip::None),
        0x01..=0x03 => Ok(Chip::Mbc1),
        0x05 | 0x06 => Ok(Chip::Mbc2),
        0x0F | 0x10 => Ok(Chip::Mbc3Clock),
        0x11..=0x13 => Ok(Chip::Mbc3),
        0x19..=0x1E => Ok(Chip::Mbc5),
        0x0B..=0x0D => Ok(Chip::Mmm01),
        0x22 => Ok(Chip::Mbc7),
        0xFC => Ok(Chip::Camera),
        0xFE => Ok(Chip::Huc3),
        0xFF => Ok(Chip::Huc1),
        0x20 => unsupported("MBC6"),
        0xFD => unsupported("TAMA5"),
        _ => unsupported("unknown"),
    }
}

/// Returns whether there is a logo 256 KiB into the ROM. No header field marks a multicart, but
/// each of its games has its own logo.
fn has_second_logo(rom: &[u8]) -> bool {
    rom.get((256 << 10) + LOGO..).is_some_and(|rest| rest.starts_with(&LOGO_START))
}

fn declared_rom_bytes(rom: &[u8]) -> Option<usize> {
    (rom[ROM_SIZE] <= 8).then(|| MIN_ROM_BYTES << rom[ROM_SIZE])
}

fn declared_ram_bytes(rom: &[u8]) -> Option<usize> {
    [0, 2, 8, 32, 128, 64].get(usize::from(rom[RAM_SIZE])).map(|kibibytes| kibibytes << 10)
}

/// Decides between the file's size and the header's. Returns the ROM's size, and the byte to pad
/// the file with.
fn settle_size(
    file: &[u8],
    chip: Chip,
    warnings: &mut Vec<RomWarning>,
) -> Result<(usize, u8), RomError> {
    let rounded = file.len().next_power_of_two().max(MIN_ROM_BYTES);
    let declared = declared_rom_bytes(file).unwrap_or(rounded);
    if let Some(beyond) = file.get(declared..) {
        return Ok((if is_filler(beyond) { declared } else { rounded }, 0xFF));
    }
    // The file is short. The header may be wrong, or padding left off, or data missing; only the
    // global checksum can tell.
    let stored = u16::from_be_bytes([file[GLOBAL_CHECKSUM], file[GLOBAL_CHECKSUM + 1]]);
    let excess = |rom: &[u8]| {
        let summed = rom[..GLOBAL_CHECKSUM].iter().chain(&rom[END..]);
        summed.fold(stored.wrapping_neg(), |sum, &byte| sum.wrapping_add(byte.into()))
    };
    for size in [rounded, rounded / 2].into_iter().filter(|&size| size >= MIN_ROM_BYTES) {
        if let Some((rom, padding)) = file.split_at_checked(size)
            && is_filler(padding)
            // Changing the size and the header checksum alters the sum by less than this.
            && ((excess(rom) as i16).unsigned_abs() < 0x200 || stored == 0 || chip == Chip::None)
        {
            return Ok((size, 0xFF));
        }
    }
    let missing = (declared - file.len()) as u16;
    let restores =
        |&filler: &u8| excess(file).wrapping_add(missing.wrapping_mul(filler.into())) == 0;
    let filler =
        [0x00, 0xFF].into_iter().find(restores).filter(|_| file.len().is_multiple_of(ROM_BANK));
    // Some linkers do not pad. The header then gives the next size that it can, and the file ends with a
    // bank, or has no checksum, or has that of its own bytes.
    let is_unpadded = rounded == declared
        && (file.len().is_multiple_of(ROM_BANK) && file.len() > MIN_ROM_BYTES
            || stored == 0
            || excess(file) == 0);
    if filler.is_none() && excess(file) != 0 {
        warnings.push(RomWarning::MayBeTruncated { missing_bytes: declared - file.len() });
    }
    let truncated = RomError::Truncated { bytes: file.len(), expected_bytes: declared };
    filler.or(is_unpadded.then_some(0xFF)).map(|filler| (declared, filler)).ok_or(truncated)
}
