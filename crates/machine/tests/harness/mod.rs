//! One machine with its cartridge, and the three ways to run it.

#![allow(dead_code, reason = "each test file uses a part")]

use swarmboy_machine::fast::{self, Host, Op};
use swarmboy_machine::{Cartridge, Chip, Console, Machine, Mode, Plan, precise};

#[derive(Clone, Copy, Debug)]
pub enum Executor {
    Precise,
    /// The fast executor as the cpu backend runs it.
    Specialised,
    /// The fast executor as a GPU runs it.
    Predecoded,
}

pub const EXECUTORS: [Executor; 3] =
    [Executor::Precise, Executor::Specialised, Executor::Predecoded];

#[derive(Clone)]
pub struct GameBoy {
    pub machine: Box<Machine>,
    executor: Executor,
    rom: Vec<u8>,
    ram: Vec<u8>,
    ops: Vec<Op>,
    /// How many instructions and interrupts the precise executor has run.
    pub instructions: u64,
}

impl GameBoy {
    pub fn new(rom: &[u8], executor: Executor) -> Self {
        let ram_bytes =
            if rom[0x147] == 6 { 512 } else { [0, 2, 8, 32][usize::from(rom[0x149])] << 10 };
        Self {
            machine: Box::new(Machine::post_boot(rom[0x14D])),
            executor,
            rom: rom.into(),
            ram: vec![0; ram_bytes],
            ops: if let Executor::Predecoded = executor {
                fast::predecode(rom).collect()
            } else {
                Vec::new()
            },
            instructions: 0,
        }
    }

    pub fn assemble(source: &str, executor: Executor) -> Self {
        Self::new(
            swarmboy_roms::assemble(source).unwrap_or_else(|error| panic!("{error}")).bytes(),
            executor,
        )
    }

    pub fn run(&mut self, buttons: u8, plan: Plan) {
        let (executor, ops, mut instructions) = (self.executor, std::mem::take(&mut self.ops), 0);
        let mut console = self.console();
        match executor {
            Executor::Precise => precise::trace(&mut console, buttons, plan, |console, _| {
                instructions += u64::from(console.machine.status.cpu.mode == Mode::Running);
            }),
            Executor::Specialised => fast::run(console, buttons, plan),
            Executor::Predecoded => {
                _ = fast::run_predecoded::<Host>(console, &ops, buttons, plan, 0)
            }
        }
        (self.ops, self.instructions) = (ops, self.instructions + instructions);
    }

    pub fn run_frames(&mut self, frames: u32) {
        self.run(0, Plan::new(frames, 0, true));
    }

    pub fn peek<const N: usize>(&mut self, address: u16) -> [u8; N] {
        let Console { machine, cartridge } = self.console();
        std::array::from_fn(|index| machine.peek(&cartridge, address + index as u16))
    }

    /// The whole state, picture included.
    pub fn save(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut out = |more: &[u8]| bytes.extend_from_slice(more);
        self.machine.save(&self.ram, &mut out);
        self.machine.picture().save(&mut out);
        bytes
    }

    pub fn load(&mut self, state: &[u8]) -> Result<(), swarmboy_machine::InvalidState> {
        *self.machine = Machine::load(state, &mut self.console().cartridge)?;
        Ok(())
    }

    pub fn console(&mut self) -> Console<'_> {
        let chip = match self.rom[0x147] {
            0x01..=0x03 => Chip::Mbc1,
            0x06 => Chip::Mbc2,
            0x10 => Chip::Mbc3Clock,
            0x13 => Chip::Mbc3,
            0x1B => Chip::Mbc5,
            _ => Chip::None,
        };
        Console {
            machine: &mut self.machine,
            cartridge: Cartridge { chip, rom: &self.rom, ram: &mut self.ram, boot_rom: &[] },
        }
    }
}

/// Fails with the first byte in which two machines' states differ.
#[track_caller]
pub fn assert_same(expected: &GameBoy, found: &GameBoy, context: impl std::fmt::Display) {
    let executor = found.executor;
    assert_eq!(expected.machine.status, found.machine.status, "{context} on {executor:?}");
    let difference =
        expected.save().into_iter().zip(found.save()).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!(
        difference, None,
        "(offset, (expected, found)) in the state, {context} on {executor:?}"
    );
}
