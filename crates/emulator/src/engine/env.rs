//! One env in the host's memory, and the game that it runs.

use std::sync::{Arc, Mutex};
use std::thread;

use bytemuck::Zeroable;
use sha2::Digest;
use swarmboy_machine::fast::{self, Word, Words};
use swarmboy_machine::{ChangeLog, Console, Either, Screen, Snapshot, Speaker};

use super::{AnyMachine, AnyPicture};
use crate::address::AddressSpace;
use crate::{Cartridge, Error, Model, Result, Sha256};

/// One game of a swarm: the cartridge, the model and the boot ROM that its envs share.
#[derive(Clone)]
pub struct Game {
    /// The game's place among the swarm's games.
    pub index: u32,
    pub cartridge: Cartridge,
    pub model: Model,
    /// The boot ROM, or no bytes if the swarm has none.
    pub boot_rom: Vec<u8>,
    /// Whether the game is one of the two whose envs are linked in pairs. Its index is then its side.
    pub is_linked: bool,
}

impl Game {
    pub fn address_space(&self) -> AddressSpace {
        AddressSpace::new(&self.cartridge, self.model)
    }

    /// Returns what `locate` gives for each of some games. Fails unless that is the same for all.
    pub fn agree<T: PartialEq>(
        games: &[Self],
        locate: impl Fn(AddressSpace) -> Result<T>,
    ) -> Result<T> {
        let first = locate(games[0].address_space())?;
        for game in &games[1..] {
            if locate(game.address_space())? != first {
                let problem = "names another byte of the ROM in each of the swarm's games".into();
                return Err(Error::Address { address: "with a bank".into(), problem });
            }
        }
        Ok(first)
    }

    /// Returns an env of this game at power-on, with an annex of zeros.
    pub fn env_at_power_on(&self) -> Env {
        let (mut machine, picture) =
            (AnyMachine::power_on(self.model), AnyPicture::white(self.model));
        (machine.game, machine.cheats) = (self.index, self.cartridge.cheats_of_machine());
        Env { machine, ram: vec![0; self.cartridge.ram_bytes()], picture, annex: Vec::new() }
    }

    pub fn with_ram<'a>(&'a self, ram: &'a mut [u8]) -> swarmboy_machine::Cartridge<'a> {
        let Self { cartridge, boot_rom, .. } = self;
        swarmboy_machine::Cartridge {
            chip: cartridge.chip(),
            rom: cartridge.mapped_rom(),
            ram,
            boot_rom,
        }
    }

    pub fn console<'a>(&'a self, env: &'a mut Env) -> Console<'a> {
        Console::new(&mut env.machine, self.with_ram(&mut env.ram))
    }

    /// Calls `run` with an env's Game Boy and cartridge, borrowed together, and with the buffers to
    /// draw in if `draw` is true.
    pub fn with_console(&self, env: &mut Env, draw: bool, run: impl FnOnce(Either)) {
        self.with_speaker(env, draw, None, run);
    }

    /// Like [`Self::with_console`], but the console may also have a speaker.
    pub fn with_speaker(
        &self,
        env: &mut Env,
        draw: bool,
        speaker: Option<&Speaker>,
        run: impl FnOnce(Either),
    ) {
        let (mut log, cartridge) = (draw.then(ChangeLog::zeroed), self.with_ram(&mut env.ram));
        run(match (&mut env.machine, &mut env.picture) {
            (AnyMachine::Dmg(machine), AnyPicture::Dmg(picture)) => {
                let screen =
                    log.as_mut().map(|log| Screen { picture: Arc::make_mut(picture), log });
                Either::Dmg(Console::new(machine, cartridge).with_speaker(speaker), screen)
            }
            (AnyMachine::Cgb(machine), AnyPicture::Cgb(picture)) => {
                let screen =
                    log.as_mut().map(|log| Screen { picture: Arc::make_mut(picture), log });
                Either::Cgb(Console::new(machine, cartridge).with_speaker(speaker), screen)
            }
            _ => unreachable!("an env's machine and its picture are of one model"),
        });
    }

    /// Returns the ROM's table of control words, made on all cores. `diverted` are the offsets that
    /// are left to the precise executor, in order.
    ///
    /// This runs within [`Watchdog::allocate`](crate::Watchdog::allocate), so it has threads of its own and
    /// never waits for rayon's.
    pub fn predecode(&self, diverted: &[usize]) -> Vec<Word> {
        let rom = self.cartridge.mapped_rom();
        let mut words = vec![Word::zeroed(); Words::len(rom.len())];
        let is_diverted = |offset| diverted.binary_search(&offset).is_ok();
        let jobs = Vec::from_iter(fast::predecode(rom, &is_diverted, &mut words));
        let (threads, jobs) = (jobs.len().min(rayon::current_num_threads()), Mutex::new(jobs));
        let next = || jobs.lock().expect("taking a job cannot panic").pop();
        let work = || std::iter::from_fn(next).for_each(|job| job());
        thread::scope(|scope| {
            // If a thread cannot be started, the others do its jobs.
            (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        drop(jobs);
        words
    }

    /// Returns an env that has not run yet.
    pub fn fresh_env(&self) -> Env {
        let mut env = self.env_at_power_on();
        if self.boot_rom.is_empty() {
            env.machine.skip_boot(self.cartridge.mapped_rom());
        }
        env.machine.set_linked(self.is_linked);
        env
    }
}

/// One env in the host's memory.
#[derive(Clone)]
pub struct Env {
    pub machine: AnyMachine,
    pub ram: Vec<u8>,
    /// The last picture that the env drew. Copies of an env share it until one of them draws.
    pub picture: AnyPicture,
    /// The words that a higher layer keeps with the env's state. Those that are missing are zero.
    pub annex: Vec<u64>,
}

impl Env {
    pub fn copy_from(&mut self, other: &Env) {
        self.machine.copy_from(&other.machine);
        self.ram.clone_from(&other.ram);
        self.annex.clone_from(&other.annex);
        self.picture.copy_from(&other.picture);
    }

    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot { machine: &self.machine, cartridge_ram: &self.ram, picture: &*self.picture }
    }

    /// Returns the SHA-256 of the env's state by version 1 of the state hash, which covers the same
    /// fields in every release.
    pub fn hash_version_1(&self) -> Sha256 {
        let mut hasher = sha2::Sha256::new();
        self.snapshot().save_original_fields(&mut |bytes: &[u8]| hasher.update(bytes));
        Sha256(hasher.finalize().into())
    }

    /// Returns the SHA-256 of the env's state, over every section that this release saves in a
    /// state file.
    pub fn hash_all_sections(&self) -> Sha256 {
        let mut hasher = sha2::Sha256::new();
        self.snapshot().save(&mut |bytes: &[u8]| hasher.update(bytes));
        Sha256(hasher.finalize().into())
    }
}
