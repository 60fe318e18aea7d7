//! Finds the ROM in a zip.

use std::io::Cursor;

use zip::ZipArchive;

use super::{MAX_FILE_BYTES, MAX_ROM_BYTES, RomError, header};
use crate::files::read_limited;

/// How many entries are unpacked in search of a ROM that its name does not give away.
const MAX_UNPACKED: usize = 32;

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

/// Unpacks the ROM from a zip: the one entry that is named like a ROM, or failing that, the one
/// that looks like a ROM.
pub fn only_rom(zip: &[u8]) -> Result<Vec<u8>, RomError> {
    if zip.len() > MAX_FILE_BYTES {
        return Err(RomError::TooLarge);
    }
    let mut archive = ZipArchive::new(Cursor::new(zip)).map_err(bad_zip)?;
    let files: Vec<String> =
        archive.file_names().filter(|name| is_content(name)).map(String::from).collect();
    let mut unpack = |name: &str| {
        read_limited(archive.by_name(name).map_err(bad_zip)?, MAX_ROM_BYTES + header::COPIER_BYTES)
            .map_err(bad_zip)
    };
    let recognise = |rom: &[u8]| header::recognise(&rom[header::copier_bytes(rom)..]);
    let mut names: Vec<String> =
        files.iter().filter(|name| is_named_like_a_rom(name)).cloned().collect();
    if names.is_empty() {
        let only = files.len() == 1;
        let looks_right =
            |name: &String| only || unpack(name).is_ok_and(|rom| recognise(&rom).is_ok());
        names = files.into_iter().take(MAX_UNPACKED).filter(looks_right).collect();
    }
    // A zip may hold one ROM in several folders.
    let mut sums = std::collections::BTreeSet::new();
    if (2..=MAX_UNPACKED).contains(&names.len()) {
        names.retain(|name| sums.insert(unpack(name).map(|rom| crate::Sha256::of(&rom).0).ok()));
    }
    match &names[..] {
        [] => Err(RomError::NoRomInZip),
        [name] => match unpack(name)? {
            rom if is_named_like_a_rom(name) => Ok(rom),
            rom => match recognise(&rom) {
                Err(RomError::NoHeader | RomError::Foreign { kind: "text" }) => {
                    Err(RomError::NoRomInZip)
                }
                _ => Ok(rom),
            },
        },
        _ => Err(RomError::SeveralRomsInZip { names }),
    }
}

/// Returns whether an entry is neither a folder nor the metadata that macOS stores beside each
/// file.
fn is_content(name: &str) -> bool {
    let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
    !base.is_empty() && !base.starts_with("._")
}

fn is_named_like_a_rom(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["gb", "gbc", "sgb"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

fn bad_zip(cause: impl ToString) -> RomError {
    RomError::BadZip { cause: cause.to_string() }
}
