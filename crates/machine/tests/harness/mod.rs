//! One machine with its cartridge, and the three ways to run it.

#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::Cell;

use swarmboy_machine::fast::{self, Host, Op};
use swarmboy_machine::{
    Cartridge, Chip, Console, Location, Machine, Mode, Place, Plan, Point, Watchpoints, precise,
};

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
    watched: Watched,
    /// How many instructions and interrupts the precise executor has run.
    pub instructions: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Watched {
    points: Vec<Point>,
    captured: Vec<Location>,
    claimed: Vec<bool>,
    hits: Vec<Cell<u32>>,
    captures: Vec<Cell<u8>>,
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
            watched: Watched::default(),
            instructions: 0,
        }
    }

    pub fn assemble(source: &str, executor: Executor) -> Self {
        Self::new(
            swarmboy_roms::assemble(source).unwrap_or_else(|error| panic!("{error}")).bytes(),
            executor,
        )
    }

    /// Watches an instruction, and captures some bytes at it.
    pub fn watch(&mut self, code: Place, captured: &[Place]) {
        let watched = &mut self.watched;
        let point = Point {
            code: code.into(),
            first: watched.captured.len() as u32,
            len: captured.len() as u32,
        };
        watched.claimed.resize(self.rom.len(), false);
        for offset in point.claims(self.rom.len()) {
            watched.claimed[offset] = true;
            self.ops.get_mut(offset).into_iter().for_each(|op| *op = Op::REFUSED);
        }
        watched.points.push(point);
        watched.captured.extend(captured.iter().map(|&place| Location::from(place)));
        watched.hits.push(Cell::new(0));
        watched.captures.resize(watched.captured.len(), Cell::new(0));
    }

    pub fn hits(&self) -> Vec<u32> {
        self.watched.hits.iter().map(Cell::get).collect()
    }

    pub fn run(&mut self, buttons: u8, plan: Plan) {
        let (executor, ops, mut instructions) = (self.executor, std::mem::take(&mut self.ops), 0);
        let watched = std::mem::take(&mut self.watched);
        let Watched { points, captured, claimed, hits, captures } = &watched;
        let watchpoints = &Watchpoints {
            points,
            reach_into_ram: points.iter().any(Point::is_in_ram),
            captured,
            hits,
            captures,
        };
        let mut console = self.console();
        match executor {
            Executor::Precise => {
                precise::trace(&mut console, buttons, plan, watchpoints, |console, _| {
                    instructions += u64::from(console.machine.status.cpu.mode == Mode::Running);
                })
            }
            Executor::Specialised => fast::run(console, buttons, plan, watchpoints, claimed),
            Executor::Predecoded => {
                _ = fast::run_predecoded::<Host>(console, &ops, buttons, plan, watchpoints, 0)
            }
        }
        (self.ops, self.watched, self.instructions) =
            (ops, watched, self.instructions + instructions);
    }

    pub fn run_frames(&mut self, frames: u32) {
        self.run(0, Plan::new(frames, 0, true));
    }

    pub fn peek<const N: usize>(&mut self, address: u16) -> [u8; N] {
        let Console { machine, cartridge } = self.console();
        std::array::from_fn(|index| machine.peek(&cartridge, Place::Bus(address + index as u16)))
    }

    pub fn poke(&mut self, address: u16, bytes: &[u8]) {
        (address..)
            .zip(bytes)
            .for_each(|(address, &byte)| self.console().poke(Place::Bus(address), byte));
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
        *self.machine = Machine::load(2, state, &mut self.console().cartridge)?;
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
    let results = |game_boy: &GameBoy| (game_boy.hits(), game_boy.watched.captures.clone());
    assert_eq!(results(expected), results(found), "the watchpoints, {context} on {executor:?}");
    let difference =
        expected.save().into_iter().zip(found.save()).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!(
        difference, None,
        "(offset, (expected, found)) in the state, {context} on {executor:?}"
    );
}
