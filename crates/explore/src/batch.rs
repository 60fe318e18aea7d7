//! The envs of a search, and their players.

use swarmboy::{Addresses, Backend, Register, Step, Swarm, SwarmBuilder};

use crate::archive::Archive;
use crate::features::Features;
use crate::gpu::Gpu;
use crate::novelty::{self, Arrivals};
use crate::player::{Dice, Player};
use crate::{Result, Site};

/// How many states are drawn for a cycle to set out from.
const SLOTS: usize = 64;
/// A fifth of the envs is restored after each of these numbers of cycles. The patient ones get past
/// screens on which nothing happens for a while.
const LIFETIMES: [u64; 5] = [1, 2, 4, 8, 16];

pub struct Batch {
    pub swarm: Swarm,
    pub players: Vec<Player>,
    features: Features,
    gpu: Option<Gpu>,
}

impl Batch {
    /// Every env begins at the start state.
    pub fn new(settings: SwarmBuilder, features: Features) -> Result<Self> {
        let mut swarm = settings.slots(SLOTS).build()?;
        let is_on_gpu = swarm.backend() == Backend::Cuda;
        let gpu = is_on_gpu.then(|| Gpu::new(&mut swarm, features.clone())).transpose()?;
        let players = vec![Player { is_done: true, ..Player::default() }; swarm.envs()];
        Ok(Self { swarm, players, features, gpu })
    }

    /// Restores the envs whose time has come.
    pub fn restore(&mut self, archive: &mut Archive, cycle: u64, dice: &mut Dice) -> Result<()> {
        let parents = archive.visit(SLOTS.min(self.players.len()), dice);
        for (slot, &parent) in parents.iter().enumerate() {
            self.swarm.set_slot(slot, &archive.nodes()[parent].state)?;
        }
        let slots = Vec::from_iter(self.players.iter_mut().enumerate().map(|(env, player)| {
            let (turn, lifetime) = (env / LIFETIMES.len(), LIFETIMES[env % LIFETIMES.len()]);
            if !player.is_done && !(cycle + turn as u64).is_multiple_of(lifetime) {
                return -1;
            }
            let slot = dice.below(parents.len() as u64) as usize;
            *player = Player { parent: parents[slot], ..Player::default() };
            slot as i32
        }));
        Ok(self.swarm.restore(&slots)?)
    }

    pub fn play(&mut self, steps: u32, step: Step, dice: &mut Dice) -> Result<()> {
        (0..steps).try_for_each(|_| {
            let buttons = Vec::from_iter(self.players.iter_mut().map(|player| player.press(dice)));
            Ok(self.swarm.step_with(&buttons, step)?)
        })
    }

    pub fn arrivals(&mut self, archived: &[u8]) -> Result<Arrivals> {
        if let Some(gpu) = &mut self.gpu {
            return gpu.arrivals(&mut self.swarm, archived);
        }
        let rows = self.features.read(&mut self.swarm)?;
        Ok(Arrivals { guesses: novelty::nearest(&rows, archived, self.features.len()), rows })
    }

    /// For each env that has locked up, where.
    pub fn lock_ups(&mut self) -> Result<Vec<Option<Site>>> {
        let registers = [Register::LockedUp, Register::PcBank, Register::Pc];
        let rows = self
            .swarm
            .gather(&registers.into_iter().fold(Addresses::new(), Addresses::register))?;
        let site = |row: &[u8]| {
            let word = |at: usize| u16::from_le_bytes([row[at], row[at + 1]]);
            (row[0] != 0).then(|| Site { bank: word(1), pc: word(3) })
        };
        Ok(rows.chunks(5).map(site).collect())
    }

    pub fn is_short_of_vram(&mut self) -> bool {
        self.swarm.watchdog().is_some_and(|watchdog| {
            // If the sample fails, the last verdict stands, and a lost GPU fails the next step.
            let _ = watchdog.poll();
            watchdog.is_backing_off()
        })
    }
}
