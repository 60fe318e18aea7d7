//! One machine with its cartridge, and the three ways to run it.

#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::Cell;

use bytemuck::Zeroable;
use proptest::test_runner::{Config, RngSeed};
use swarmboy_machine::fast::{self, Host, Op, Target};
use swarmboy_machine::{
    Cartridge, ChangeLog, Chip, Console, Limit, Location, Machine, Mode, Picture, Place, Plan,
    Point, Screen, Snapshot, Watchpoints, precise,
};

#[derive(Clone, Copy, Debug)]
pub enum Executor {
    Precise,
    /// The fast executor as the cpu backend runs it.
    Specialised,
    /// The fast executor as a lane of a GPU runs it.
    Predecoded,
}

pub const EXECUTORS: [Executor; 3] =
    [Executor::Precise, Executor::Specialised, Executor::Predecoded];

#[derive(Clone)]
pub struct GameBoy {
    pub machine: Box<Machine>,
    pub picture: Box<Picture>,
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
    diverted: Vec<bool>,
    hits: Vec<Cell<u32>>,
    captures: Vec<Cell<u8>>,
}

impl GameBoy {
    pub fn new(rom: &[u8], executor: Executor) -> Self {
        let ram_bytes =
            if rom[0x147] == 6 { 512 } else { [0, 2, 8, 32][usize::from(rom[0x149])] << 10 };
        Self {
            machine: Box::new(Machine::post_boot(rom[0x14D])),
            picture: Box::new(Picture::zeroed()),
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
        watched.diverted.resize(self.rom.len(), false);
        for offset in point.diverted_offsets(self.rom.len()) {
            watched.diverted[offset] = true;
            if let Some(op) = self.ops.get_mut(offset) {
                *op = Op::REFUSED;
            }
        }
        watched.points.push(point);
        watched.captured.extend(captured.iter().map(|&place| Location::from(place)));
        watched.hits.push(Cell::new(0));
        watched.captures.resize(watched.captured.len(), Cell::new(0));
    }

    pub fn hits(&self) -> Vec<u32> {
        self.watched.hits.iter().map(Cell::get).collect()
    }

    pub fn run(&mut self, plan: Plan) {
        self.machine.begin(plan);
        self.resume(Limit::frames(Limit::MAX_FRAMES));
    }

    pub fn resume(&mut self, limit: Limit) {
        self.resume_on::<Host>(limit, 0);
    }

    /// Goes on with the machine's plan. [`Executor::Predecoded`] does so as a lane of `T`.
    pub fn resume_on<T: Target>(&mut self, limit: Limit, max_wait: u32) {
        if self.machine.frames_left() == 0 {
            return;
        }
        let (executor, ops, mut instructions) = (self.executor, std::mem::take(&mut self.ops), 0);
        let watched = std::mem::take(&mut self.watched);
        let Watched { points, captured, diverted, hits, captures } = &watched;
        let watchpoints = &Watchpoints {
            points,
            reach_into_ram: points.iter().any(Point::is_in_ram),
            captured,
            hits,
            captures,
        };
        // The log is new in each call, as nothing in it may outlast one.
        let (mut picture, mut log) = (*self.picture, ChangeLog::zeroed());
        let (console, screen) =
            (self.console(), Some(Screen { picture: &mut picture, log: &mut log }));
        match executor {
            Executor::Precise => {
                precise::trace(console, screen, limit, watchpoints, |console, _| {
                    instructions +=
                        u64::from(console.machine.core.status.cpu.mode == Mode::Running);
                })
            }
            Executor::Specialised => fast::run(console, screen, limit, watchpoints, diverted),
            Executor::Predecoded => {
                _ = fast::run_predecoded::<T>(console, screen, &ops, limit, watchpoints, max_wait)
            }
        }
        (self.ops, self.watched, *self.picture) = (ops, watched, picture);
        self.instructions += instructions;
    }

    pub fn run_frames(&mut self, frames: u32) {
        self.run(Plan::new(frames, true));
    }

    pub fn peek<const N: usize>(&mut self, address: u16) -> [u8; N] {
        let Console { machine, cartridge, .. } = self.console();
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
        let snapshot =
            Snapshot { machine: &self.machine, cartridge_ram: &self.ram, picture: &self.picture };
        snapshot.save(&mut |more: &[u8]| bytes.extend_from_slice(more));
        bytes
    }

    pub fn load(&mut self, state: &[u8]) -> Result<(), swarmboy_machine::InvalidState> {
        (*self.machine, *self.picture) =
            swarmboy_machine::load_state(3, state, &mut self.console().cartridge)?;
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
        Console::new(
            &mut self.machine,
            Cartridge { chip, rom: &self.rom, ram: &mut self.ram, boot_rom: &[] },
        )
    }
}

/// Fails with the first byte in which two machines' states differ.
#[track_caller]
pub fn assert_same(expected: &GameBoy, found: &GameBoy, context: impl std::fmt::Display) {
    let executor = found.executor;
    assert_eq!(
        expected.machine.core.status, found.machine.core.status,
        "{context} on {executor:?}"
    );
    let results = |game_boy: &GameBoy| (game_boy.hits(), game_boy.watched.captures.clone());
    assert_eq!(results(expected), results(found), "the watchpoints, {context} on {executor:?}");
    let difference =
        expected.save().into_iter().zip(found.save()).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!(
        difference, None,
        "(offset, (expected, found)) in the state, {context} on {executor:?}"
    );
}

/// Returns the settings of a property test, whose seed is fixed unless the environment gives one.
pub fn config() -> Config {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 0, ..Default::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// Returns plans for a dozen short steps.
pub fn steps(seed: u64) -> impl Iterator<Item = Plan> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..12).map(move |_| {
        let (buttons, frames, hold) = (rng.u8(..), rng.u32(1..4), rng.u32(0..4));
        Plan::new(frames, rng.u8(..4) != 0).holding(buttons, hold)
    })
}
