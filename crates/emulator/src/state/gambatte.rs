//! Gambatte's states, which stable-retro's integrations start from.
//!
//! After a version and a picture, a file is a row of fields. Each is a name, a zero, a length of three bytes
//! and a value. Numbers are big-endian.

use std::collections::BTreeMap;

use swarmboy_machine::Chip;

use super::StateError;
use super::portable::{BOOT, HDMA1, KEY0, Mode, NR10, Portable};
use crate::{Cartridge, Model};

/// The name and the length of the first field, which is the register A.
const FIRST_FIELD: &[u8] = b"a\0\0\0\x01";

pub struct Gambatte<'a>(BTreeMap<&'a [u8], &'a [u8]>);

/// Returns the fields of a file, if it begins as one of Gambatte's does.
fn fields(file: &[u8]) -> Option<&[u8]> {
    let mut input = file.strip_prefix(&[0, 1])?;
    take_value(&mut input)?;
    input.starts_with(FIRST_FIELD).then_some(input)
}

pub fn is_gambatte(file: &[u8]) -> bool {
    fields(file).is_some()
}

fn take_value<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = number(input.split_off(..3)?);
    input.split_off(..len as usize)
}

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

impl<'a> Gambatte<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, StateError> {
        let (mut input, mut state) = (fields(file).unwrap_or_default(), Self(BTreeMap::new()));
        // RetroArch may have padded the file with zeros.
        while input.first().is_some_and(|&first| first != 0) {
            let name =
                input.iter().position(|&byte| byte == 0).and_then(|end| input.split_off(..=end));
            let field =
                name.and_then(|name| Some((&name[..name.len() - 1], take_value(&mut input)?)));
            let (name, value) = field.ok_or_else(|| damaged("it ends within a field".into()))?;
            state.0.insert(name, value);
        }
        // The fields are in the order of their names, so a file that has the last is whole.
        let lengths: [(_, &[usize]); 4] = [
            ("hram", &[0x200]),
            ("vram", &[0x2000, 0x4000]),
            ("wram", &[0x2000, 0x8000]),
            ("xpos", &[1]),
        ];
        match lengths.iter().find(|(name, lengths)| !lengths.contains(&state.bytes(name).len())) {
            Some((name, _)) => {
                Err(damaged(format!("its field {name:?} is missing or has the wrong length")))
            }
            None => Ok(state),
        }
    }

    pub fn model(&self) -> Model {
        if self.bytes("wram").len() > 0x2000 { Model::Cgb } else { Model::Dmg }
    }

    /// Returns the machine, whose mapper is that of a cartridge.
    pub fn machine(&self, cartridge: &Cartridge) -> Portable {
        let (oam, rest) = self.bytes("hram").split_at(0x100);
        let (mut io, hram) = (rest[..0x80].to_vec(), &rest[0x80..]);
        let byte = |name| self.number(name) as u8;
        // Gambatte gives every game on a Game Boy Color all that the model has.
        (io[BOOT], io[KEY0]) = (1, 0);
        // These registers can only be written, so they are kept apart.
        for (offset, name) in
            [(3, "nr13"), (4, "nr14"), (8, "nr23"), (9, "nr24"), (13, "nr33"), (14, "nr34")]
        {
            io[NR10 + offset] = byte(name);
        }
        let addresses = ["dmasrc", "dmadst"].map(|name| (self.number(name) as u16).to_be_bytes());
        io[HDMA1..][..4].copy_from_slice(addresses.as_flattened());
        let pair = |high, low| u16::from_be_bytes([byte(high), byte(low)]);
        let [sp, pc] = ["sp", "pc"].map(|name| self.number(name) as u16);
        let since_div = self.number("cc").wrapping_sub(self.number("ldivup"));
        Portable {
            model: self.model(),
            registers: [pair("a", "f"), pair("b", "c"), pair("d", "e"), pair("h", "l"), sp, pc],
            mode: match (byte("halt"), byte("skip")) {
                (0, 0) => Mode::Running,
                (0, _) => Mode::HaltBug,
                _ => Mode::Halted,
            },
            ime: byte("ime") != 0,
            enabled: hram[0x7F],
            divider: (u16::from(io[0x04]) << 8).wrapping_add(since_div as u16),
            position: self.number("vcycles"),
            follows_hblanks: byte("hdma") != 0,
            wram: self.bytes("wram").into(),
            vram: self.bytes("vram").into(),
            oam: oam.into(),
            hram: hram.into(),
            palettes: [self.bytes("bgp"), self.bytes("objp")].concat(),
            cartridge_ram: self.bytes("sram").into(),
            mapper: self.mapper_writes(cartridge.chip()),
            // The running clock is kept as a time of the host's, so it goes on from its last latch.
            clock: Some([["rtcs", "rtcm", "rtch", "rtcdl", "rtcdh"].map(byte); 2]),
            huc3_time: None,
            io,
        }
    }

    fn mapper_writes(&self, chip: Chip) -> Vec<(u16, u8)> {
        let [low, high] = (self.number("rombank") as u16).to_le_bytes();
        let [ram_bank, mode, is_enabled] =
            ["rambank", "rambmod", "sramon"].map(|name| self.number(name) as u8);
        let (upper, last) = match chip {
            Chip::Mbc1 | Chip::Mbc1Multicart if mode == 0 => (low >> 5, (0x6000, 0)),
            Chip::Mbc1 | Chip::Mbc1Multicart => (ram_bank, (0x6000, 1)),
            Chip::Mbc5 => (ram_bank, (0x3000, high)),
            _ => (ram_bank, (0x2100, low)),
        };
        vec![(0, if is_enabled == 0 { 0 } else { 0x0A }), (0x2100, low), (0x4000, upper), last]
    }

    fn bytes(&self, name: &str) -> &'a [u8] {
        self.0.get(name.as_bytes()).copied().unwrap_or_default()
    }

    fn number(&self, name: &str) -> u32 {
        number(self.bytes(name))
    }
}

fn damaged(problem: String) -> StateError {
    StateError::DamagedForeign { format: "Gambatte", problem }
}
