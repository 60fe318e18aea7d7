//! What the states of other emulators have in common: the processor, the I/O registers and the memories.

use swarmboy_machine::{Chip, Place, Tag};

use super::{SECTIONED, State, StateError, load};
use crate::engine::{Env, Game};
use crate::{Cartridge, Model};

// Registers, counted from FF00.
pub const SB: usize = 0x01;
pub const SC: usize = 0x02;
pub const TIMA: usize = 0x05;
pub const IF: usize = 0x0F;
pub const NR10: usize = 0x10;
pub const NR52: usize = 0x26;
pub const WAVE: usize = 0x30;
pub const LCDC: usize = 0x40;
pub const KEY0: usize = 0x4C;
pub const KEY1: usize = 0x4D;
pub const VBK: usize = 0x4F;
pub const BOOT: usize = 0x50;
pub const HDMA1: usize = 0x51;
pub const BCPS: usize = 0x68;
pub const OCPS: usize = 0x6A;
pub const SVBK: usize = 0x70;

pub const LINE: u32 = 456;
const FRAME: u32 = 154 * LINE;
/// A frame ends this many dots into line 0.
const FRAME_LAG: u32 = 8;
/// The bytes of work RAM and of VRAM that both models have.
const SHARED: usize = 0x2000;

/// What the processor is doing, by its number in a state's section.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Running,
    HaltBug,
    Halted,
    Stopped,
}

/// A machine, without the progress of its devices within a line or a note.
#[derive(Default)]
pub struct Portable {
    pub model: Model,
    /// AF, BC, DE, HL, SP and PC.
    pub registers: [u16; 6],
    pub mode: Mode,
    pub ime: bool,
    pub enabled: u8,
    /// The 128 registers from FF00, with the bits that can only be written too.
    pub io: Vec<u8>,
    pub divider: u16,
    /// The dots since the LCD began line 0.
    pub position: u32,
    /// Whether a DMA to VRAM is following the HBlanks.
    pub follows_hblanks: bool,
    // A memory that is too short is filled up with zeros, and one that is too long is cut.
    pub wram: Vec<u8>,
    pub vram: Vec<u8>,
    pub oam: Vec<u8>,
    pub hram: Vec<u8>,
    pub palettes: Vec<u8>,
    pub cartridge_ram: Vec<u8>,
    /// The addresses and the values of the writes that set up the mapper.
    pub mapper: Vec<(u16, u8)>,
    /// The live and the latched registers of an MBC3's clock.
    pub clock: Option<[[u8; 5]; 2]>,
    /// The minutes and the days of a HuC3's clock.
    pub huc3_time: Option<[u16; 2]>,
}

impl Portable {
    /// Returns the machine of an env, which is taken to stand at the start of line 0.
    pub fn of(mut env: Env, game: &Game) -> Self {
        env.machine.set_linked(false);
        let (state, chip) = (State::encode(&env, game), game.cartridge.chip());
        let section =
            |tag: &Tag| state.sections().find(|(own, _)| own == tag).map_or(&[][..], |own| own.1);
        let (machine, cartridge) = (&*env.machine, game.with_ram(&mut env.ram));
        let peek = |address| machine.peek(&cartridge, Place::Bus(address));
        let mut io = Vec::from_iter((0xFF00..0xFF80).map(peek));
        let (cpu, sound, ram, video) =
            (section(b"CPU "), section(b"SND "), section(b"RAM "), section(b"VRAM"));
        io[NR10..NR52].copy_from_slice(&sound[..NR52 - NR10]);
        io[WAVE..LCDC].copy_from_slice(&sound[WAVE - NR10..LCDC - NR10]);
        io[BOOT] = (!machine.is_booting()).into();
        let (mut more_vram, mut more_wram, mut palettes) = (&[][..], &[][..], &[][..]);
        if let &[source_low, source_high, low, high, ..] = section(b"HDMA") {
            io[HDMA1..][..4].copy_from_slice(&[source_high, source_low, high, low]);
            io[KEY0] = if section(b"CREG")[0] == 0 { 0x80 } else { 0x04 };
            (more_vram, more_wram) = section(b"CMEM").split_at(SHARED);
            (more_wram, palettes) = more_wram.split_at(3 * SHARED);
        }
        let pair = |index: usize| [cpu[2 * index], cpu[2 * index + 1]];
        let [af, bc, de, hl] = [0, 1, 2, 3].map(pair).map(u16::from_be_bytes);
        let [sp, pc] = [4, 5].map(pair).map(u16::from_le_bytes);
        let modes = [Mode::Running, Mode::HaltBug, Mode::Halted, Mode::Stopped];
        Self {
            model: game.model,
            registers: [af, bc, de, hl, sp, pc],
            mode: modes.get(usize::from(cpu[12])).copied().unwrap_or_default(),
            ime: cpu[13] | cpu[14] != 0,
            enabled: peek(0xFFFF),
            divider: u16::from_le_bytes([section(b"DIV ")[0], section(b"DIV ")[1]]),
            position: FRAME_LAG,
            follows_hblanks: section(b"HDMA").get(5) == Some(&1),
            wram: [&ram[..SHARED], more_wram].concat(),
            hram: ram[SHARED..][..0x7F].into(),
            oam: video[..0xA0].into(),
            vram: [&video[0xA0..], more_vram].concat(),
            palettes: palettes.into(),
            cartridge_ram: cartridge.ram.to_vec(),
            mapper: if chip == Chip::None {
                Vec::new()
            } else {
                machine.mapper_writes(chip).into()
            },
            clock: (chip == Chip::Mbc3Clock).then(|| machine.cartridge_clock()),
            huc3_time: (chip == Chip::Huc3).then(|| machine.huc3_time()),
            io,
        }
    }

    /// Returns an env of a game with this machine. Its first frame is the rest of the LCD's.
    pub fn to_env(&self, game: &Game) -> Result<Env, StateError> {
        let mut body = Vec::new();
        for (tag, fields) in self.sections(&game.cartridge) {
            body.extend(
                [tag, &1_u32.to_le_bytes(), &(fields.len() as u32).to_le_bytes()]
                    .into_iter()
                    .flatten(),
            );
            body.extend(fields);
        }
        let mut env = load(game, SECTIONED, &body)?;
        // A write to the RAM itself is of no use, since all of that has been loaded.
        for &(address, value) in self.mapper.iter().filter(|(address, _)| *address < 0x8000) {
            game.console(&mut env).poke(Place::Bus(address), value);
        }
        env.machine.was_written = false;
        match (game.cartridge.chip(), self.clock, self.huc3_time) {
            (Chip::Mbc3Clock, Some(clock), _) => env.machine.set_cartridge_clock(clock),
            (Chip::Huc3, _, Some(time)) => env.machine.set_huc3_time(time),
            _ => {}
        }
        Ok(env)
    }

    /// Returns version 1 of each section of a state that this machine has anything for.
    fn sections(&self, cartridge: &Cartridge) -> Vec<(&'static Tag, Vec<u8>)> {
        let sized = |bytes: &[u8], len| {
            Vec::from_iter(bytes.iter().copied().chain(std::iter::repeat(0)).take(len))
        };
        let (io, wram, vram) =
            (sized(&self.io, 0x80), sized(&self.wram, 4 * SHARED), sized(&self.vram, 2 * SHARED));
        let [af, bc, de, hl, sp, pc] = self.registers;
        let pairs =
            [(af & !0x0F).swap_bytes(), bc.swap_bytes(), de.swap_bytes(), hl.swap_bytes(), sp, pc];
        let cpu =
            [pairs.map(u16::to_le_bytes).as_flattened(), &[self.mode as u8, self.ime.into(), 0]]
                .concat();
        let (lcd, is_on) = (&io[LCDC..], io[LCDC] & 0x80 != 0);
        // The last dots of a frame lie in line 0 of the next, where it is simply over.
        let left =
            FRAME + FRAME_LAG - (if is_on { self.position % FRAME } else { 0 } & !3).max(FRAME_LAG);
        let lcd = [
            &[lcd[0], lcd[1] & 0x78, lcd[2], lcd[3], 0, lcd[5], 0],
            &lcd[7..12],
            &left.to_le_bytes(),
            &[0, 0],
        ];
        // No channel plays, and the length counters and the sweep are at rest.
        let sound =
            [&io[NR10..NR52], &[0; WAVE - NR52], &io[WAVE..LCDC], &[io[NR52] >> 7], &[0; 15]];
        let mut sections = vec![
            (b"CPU ", cpu),
            (b"INTR", vec![io[IF] & 0x1F, self.enabled]),
            (b"JOYP", vec![0, io[0]]),
            (b"BOOT", vec![!io[BOOT] & 1]),
            (b"DIV ", (self.divider & !3).to_le_bytes().into()),
            (b"DMA ", vec![io[LCDC + 6], 0, 0, 0, 0, 0]),
            (b"LCD ", lcd.concat()),
            (b"TIMR", vec![io[TIMA], io[TIMA + 1], io[TIMA + 2] & 7, 0]),
            (
                b"SERL",
                vec![
                    io[SB],
                    io[SC] & if io[KEY0] & 4 == 0 { 0xFF } else { 0x81 },
                    if io[SC] & 0x81 == 0x81 { 16 } else { 0 },
                ],
            ),
            (b"SND ", sound.concat()),
            (b"RAM ", [&wram[..SHARED], &sized(&self.hram, 0x7F), &[0]].concat()),
            (b"VRAM", [&sized(&self.oam, 0xA0), &vram[..SHARED]].concat()),
            (b"CRAM", sized(&self.cartridge_ram, cartridge.ram_bytes())),
        ];
        if self.model == Model::Cgb {
            let own =
                |register: usize, bits: u8| if io[KEY0] & 4 == 0 { io[register] & bits } else { 0 };
            let banks = [io[KEY0] & 4, own(KEY1, 1), own(VBK, 1), own(SVBK, 7), 0];
            let others = [
                io[BCPS] & 0xBF,
                io[OCPS] & 0xBF,
                io[KEY0] >> 2 & 1,
                io[0x72],
                io[0x73],
                io[0x74],
                io[0x75] & 0x70,
            ];
            let dma = &io[HDMA1..];
            let length = if self.follows_hblanks { dma[4] & 0x7F } else { 0x7F };
            sections.extend([
                (b"SPED", vec![own(KEY1, 0x80) >> 7, 0, 0, 0, 0]),
                (b"CREG", [&banks[..], &others].concat()),
                (
                    b"HDMA",
                    vec![
                        dma[1] & 0xF0,
                        dma[0],
                        dma[3] & 0xF0,
                        dma[2],
                        length,
                        self.follows_hblanks.into(),
                        0,
                        0,
                        0,
                    ],
                ),
                (
                    b"CMEM",
                    [&vram[SHARED..], &wram[SHARED..], &sized(&self.palettes, 0x80)].concat(),
                ),
            ]);
        }
        sections
    }
}
