//! BESS 1.1, the "best effort save state" that SameBoy and others put at the end of their own. BESS.md in
//! SameBoy's repository specifies it.

use super::StateError;
use super::portable::{LCDC, LINE, Mode, Portable};
use crate::battery::{clock_of, clock_trailer, huc3_time_of, huc3_trailer};
use crate::{Cartridge, Model};

const FOOTER: &[u8; 4] = b"BESS";
const CORE_BYTES: usize = 0xD0;
/// Where CORE has the sizes and the offsets of the memories.
const MEMORIES: usize = 0x98;
const MODES: [Mode; 3] = [Mode::Running, Mode::Halted, Mode::Stopped];
/// A dot that lies in each of STAT's modes. BESS has no finer position.
const DOT_OF_MODE: [u32; 4] = [384, 8, 8, 88];

/// What a BESS file holds.
pub struct Bess<'a> {
    pub machine: Portable,
    /// The title and the global checksum of the ROM, if the file has them.
    info: Option<&'a [u8]>,
}

pub fn is_bess(file: &[u8]) -> bool {
    file.ends_with(FOOTER)
}

impl<'a> Bess<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, StateError> {
        let cut = || damaged("a block lies outside the file");
        let first = file.len().checked_sub(8).and_then(|at| number(file, at)).ok_or_else(cut)?;
        let (mut input, mut blocks) = (file.get(first..).ok_or_else(cut)?, Vec::new());
        while blocks.last().is_none_or(|&(tag, _)| tag != b"END ") {
            let (tag, len) = input.split_off(..8).ok_or_else(cut)?.split_at(4);
            blocks.push((
                tag,
                number(len, 0).and_then(|len| input.split_off(..len)).ok_or_else(cut)?,
            ));
        }
        let block = |wanted: &str, has_length: fn(usize) -> bool| {
            let found = blocks.iter().filter(|(tag, _)| *tag == wanted.as_bytes());
            match Vec::from_iter(found)[..] {
                [] => Ok(None),
                [&(_, bytes)] if has_length(bytes.len()) => Ok(Some(bytes)),
                [_] => Err(damaged(&format!("its block {wanted:?} has the wrong length"))),
                _ => Err(damaged(&format!("it has the block {wanted:?} twice"))),
            }
        };
        let core = block("CORE", |len| len >= CORE_BYTES)?
            .ok_or_else(|| damaged("it has no CORE block"))?;
        let writes = block("MBC ", |len| len % 3 == 0)?.unwrap_or_default().as_chunks().0.iter();
        let machine = Portable {
            mapper: writes
                .map(|&[low, high, value]| (u16::from_le_bytes([low, high]), value))
                .collect(),
            clock: block("RTC ", |len| len == 0x30)?.map(clock_of),
            huc3_time: block("HUC3", |len| len == 0x11)?.map(huc3_time_of),
            ..read_core(core, file)?
        };
        match machine.mapper.iter().all(|(address, _)| matches!(address, ..0x8000 | 0xA000..0xC000))
        {
            true => Ok(Self { machine, info: block("INFO", |len| len == 0x12)? }),
            false => Err(damaged("it writes to the mapper outside the cartridge")),
        }
    }

    /// Fails if the file names another ROM.
    pub fn check_fits(&self, cartridge: &Cartridge) -> Result<(), StateError> {
        match self.info {
            Some(saved) if saved != info(cartridge) => {
                let title = saved[..16].iter().take_while(|byte| matches!(byte, b' '..=b'~'));
                Err(StateError::OtherGame { title: title.map(|&byte| char::from(byte)).collect() })
            }
            _ => Ok(()),
        }
    }
}

fn read_core(core: &[u8], file: &[u8]) -> Result<Portable, StateError> {
    let word = |offset: usize| u16::from_le_bytes([core[offset], core[offset + 1]]);
    let model = match (word(0), core[4]) {
        // A Super Game Boy runs its games as a DMG does.
        (1, b'G' | b'S') => Model::Dmg,
        (1, b'C') => Model::Cgb,
        (1, _) => return Err(damaged("its model is no Game Boy")),
        (major, _) => {
            return Err(damaged(&format!("it has version {major}, and this release reads 1")));
        }
    };
    let memory = |index: usize| {
        let at = MEMORIES + 8 * index;
        let range = number(core, at).zip(number(core, at + 4));
        let bytes = range.and_then(|(len, offset)| file.get(offset..)?.get(..len));
        bytes.map(Vec::from).ok_or_else(|| damaged("a memory lies outside the file"))
    };
    let io = &core[0x18..MEMORIES];
    let (mode, line) = (io[LCDC + 1] % 4, io[LCDC + 4]);
    // LY reads 0 for most of the last line.
    let line = if (mode, line) == (1, 0) { 153 } else { line.min(153) };
    Ok(Portable {
        model,
        registers: [0x0A, 0x0C, 0x0E, 0x10, 0x12, 0x08].map(word),
        ime: core[0x14] != 0,
        enabled: core[0x15],
        mode: *MODES
            .get(usize::from(core[0x16]))
            .ok_or_else(|| damaged("its processor has no known state"))?,
        io: io.into(),
        divider: u16::from(io[0x04]) << 8,
        position: u32::from(line) * LINE + DOT_OF_MODE[if line < 144 { mode.into() } else { 1 }],
        wram: memory(0)?,
        vram: memory(1)?,
        cartridge_ram: memory(2)?,
        oam: memory(3)?,
        hram: memory(4)?,
        palettes: [memory(5)?, memory(6)?].concat(),
        ..Portable::default()
    })
}

/// Returns the BESS file of a machine.
pub fn write(machine: &Portable, cartridge: &Cartridge) -> Vec<u8> {
    let [af, bc, de, hl, sp, pc] = machine.registers;
    let mode = MODES.iter().position(|&mode| mode == machine.mode).unwrap_or(0) as u8;
    let mut core = [
        &[1, 0, 1, 0],
        if machine.model == Model::Cgb { b"CCE " } else { b"GDB " },
        [pc, af, bc, de, hl, sp].map(u16::to_le_bytes).as_flattened(),
        &[machine.ime.into(), machine.enabled, mode, 0],
        &machine.io,
    ]
    .concat();
    // Other emulators look at the start of a file for their own format, which this must not resemble.
    let mut file = b"Swarmboy".to_vec();
    let (background, sprites) = machine.palettes.split_at(machine.palettes.len() / 2);
    let Portable { wram, vram, cartridge_ram, oam, hram, .. } = machine;
    for memory in [wram, vram, cartridge_ram, oam, hram, background, sprites] {
        core.extend(
            [memory.len(), file.len()].into_iter().flat_map(|number| (number as u32).to_le_bytes()),
        );
        file.extend(memory);
    }
    let writes = machine
        .mapper
        .iter()
        .flat_map(|&(address, value)| [address as u8, (address >> 8) as u8, value]);
    let blocks = [
        (b"NAME", Some(concat!("Swarmboy ", env!("CARGO_PKG_VERSION")).into())),
        (b"INFO", Some(info(cartridge))),
        (b"CORE", Some(core)),
        (b"MBC ", (!machine.mapper.is_empty()).then(|| writes.collect())),
        (b"RTC ", machine.clock.map(clock_trailer)),
        (b"HUC3", machine.huc3_time.map(huc3_trailer)),
        (b"END ", Some(Vec::new())),
    ];
    let first = file.len() as u32;
    for (tag, bytes) in blocks.into_iter().filter_map(|(tag, bytes)| Some((tag, bytes?))) {
        file.extend([tag, &(bytes.len() as u32).to_le_bytes(), &bytes[..]].concat());
    }
    [&file[..], &first.to_le_bytes(), FOOTER].concat()
}

fn info(cartridge: &Cartridge) -> Vec<u8> {
    [&cartridge.rom()[0x134..0x144], &cartridge.rom()[0x14E..0x150]].concat()
}

fn number(bytes: &[u8], offset: usize) -> Option<usize> {
    bytes.get(offset..)?.first_chunk().map(|&bytes| u32::from_le_bytes(bytes) as usize)
}

fn damaged(problem: &str) -> StateError {
    StateError::DamagedForeign { format: "BESS", problem: problem.into() }
}
