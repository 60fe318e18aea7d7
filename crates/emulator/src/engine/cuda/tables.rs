//! What the kernels that run envs only read: the games, the watchpoints and a step's course.

use swarmboy_driver::{Device, DeviceBuffer};
use swarmboy_machine::fast::{Word, Words};
use swarmboy_machine::kernel_args::{self, GameDescriptor, Slice};
use swarmboy_machine::program::Instruction;
use swarmboy_machine::{Assignment, Conditions, Entry, Location, Plan, Point, Span};

use super::kernels::{Table, array};
use crate::Result;
use crate::engine::{Batch, Course, Game, Watchlist};

/// The games of a batch on a GPU.
pub struct GameTables {
    /// Each game's ROM with its boot ROM, and its control words.
    _buffers: Vec<(DeviceBuffer<u8>, DeviceBuffer<Word>)>,
    pub descriptors: Vec<GameDescriptor>,
    pub table: Table<GameDescriptor>,
}

impl GameTables {
    /// Copies games to a GPU, with the instructions that `watchlist` watches diverted.
    pub fn new(device: &Device, games: &[Game], watchlist: &Watchlist) -> Result<Self> {
        let (mut buffers, mut descriptors) = (Vec::new(), Vec::new());
        let mut previous = None;
        for game @ Game { cartridge, boot_rom, .. } in games {
            // The two sides of a link are often one game, which then has one copy in the GPU's caches.
            let diverted = Vec::from_iter(watchlist.diverted_offsets(game));
            let own = Some((cartridge.sha256(), boot_rom, diverted.clone()));
            if std::mem::replace(&mut previous, own) != previous {
                let roms = device.alloc_from(&[cartridge.mapped_rom(), boot_rom].concat())?;
                buffers.push((roms, device.alloc_from(&game.predecode(&diverted))?));
            }
            let (roms, words) = buffers.last().expect("the first game has its own");
            descriptors.push(GameDescriptor {
                roms: array(roms),
                words: array(words),
                chip: cartridge.chip(),
                rom_bytes: cartridge.rom().len() as u32,
                ram_bytes: cartridge.ram_bytes() as u32,
                boot_rom_bytes: boot_rom.len() as u32,
                starts: Span::default(),
            });
        }
        Ok(Self { _buffers: buffers, table: Table::new(device, &descriptors)?, descriptors })
    }

    /// Returns how many bytes the games of a batch take on a GPU.
    pub fn bytes(batch: &Batch) -> usize {
        let roms = batch.games.iter().map(|game| game.cartridge.rom().len());
        roms.map(|bytes| bytes + Words::len(bytes) * size_of::<Word>()).sum()
    }

    /// Tells each game which of the batch's start states are its own.
    pub fn set_starts(
        &mut self,
        device: &Device,
        starts: impl IntoIterator<Item = Span>,
    ) -> Result<()> {
        let games = self.descriptors.iter().zip(starts);
        let descriptors =
            Vec::from_iter(games.map(|(&game, starts)| GameDescriptor { starts, ..game }));
        (self.table, self.descriptors) = (Table::new(device, &descriptors)?, descriptors);
        Ok(())
    }
}

/// The watchpoints of a batch on a GPU, with every env's results.
pub struct WatchTables {
    table: Table<Entry>,
    marks: Table<u8>,
    points: Table<Point>,
    captured: Table<Location>,
    assignments: Table<Assignment>,
    code: Table<Instruction>,
    pub hits: DeviceBuffer<u32>,
    pub captures: DeviceBuffer<u8>,
    envs: usize,
}

impl WatchTables {
    pub fn new(device: &Device, list: &Watchlist, envs: usize) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, &list.table)?,
            marks: Table::new(device, &list.marks)?,
            points: Table::new(device, &list.points)?,
            captured: Table::new(device, &list.captured)?,
            assignments: Table::new(device, &list.assignments)?,
            code: Table::new(device, &list.code)?,
            hits: device.alloc_zeros(envs * list.points.len())?,
            captures: device.alloc_zeros(envs * list.capture_bytes)?,
            envs,
        })
    }

    pub fn args(&self) -> kernel_args::Watchlist {
        kernel_args::Watchlist {
            table: self.table.slice,
            marks: self.marks.slice,
            points: self.points.slice,
            captured: self.captured.slice,
            assignments: self.assignments.slice,
            code: self.code.slice,
            hits: Slice::new(array(&self.hits), self.hits.len() / self.envs),
            captures: Slice::new(array(&self.captures), self.captures.len() / self.envs),
        }
    }
}

/// The course of a step on a GPU.
pub struct CourseTables {
    /// The course that the tables were made from.
    pub course: Course,
    pub conditions: Table<Conditions>,
    pub code: Table<Instruction>,
    pub presses: Table<Plan>,
}

impl CourseTables {
    pub fn new(device: &Device, course: &Course) -> Result<Self> {
        Ok(Self {
            course: course.clone(),
            conditions: Table::new(device, &course.conditions)?,
            code: Table::new(device, &course.code)?,
            presses: Table::new(device, &course.presses)?,
        })
    }
}
