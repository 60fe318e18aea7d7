//! The size and form of a swarm, and the memory that it takes.

use swarmboy_machine::{ChangeLog, Machine, Picture};

use super::env::Game;
use crate::watchpoint::Watchlist;
use crate::{Error, Observation, Result, Variation};

/// The bytes for an env's buttons, its place in a selection, its seed and its next start, and its
/// effort, group and place in the order of a launch.
const BOOKKEEPING_BYTES: usize = 1 + (1 + 4) + (8 + 4) + (4 + 2 + 4);
/// The size in bytes of the number that a Game Boy state holds in place of its own screen picture,
/// to identify a picture in a table that states share.
pub const PICTURE_NUMBER_BYTES: usize = 16;

/// A description of the envs that a swarm allocates: their game, their number, their outputs and
/// the number of slots for saved states.
#[derive(Clone)]
pub struct Batch {
    pub game: Game,
    pub envs: usize,
    pub observation: Observation,
    pub variation: Variation,
    pub slots: usize,
    pub watchlist: Watchlist,
    /// Whether each env has its own buffers for drawing: a picture, and a log of changes to video
    /// memory and LCD registers. In a swarm without observations, this is false until the first
    /// step that draws.
    pub has_screens: bool,
}

impl Batch {
    /// Returns how many bytes of memory the screen picture takes in each Game Boy state, whether
    /// that is an env's or a saved one.
    pub fn picture_bytes(&self) -> usize {
        if self.has_screens { size_of::<Picture>() } else { PICTURE_NUMBER_BYTES }
    }

    /// Returns the size in bytes of one state: a machine, its cartridge's RAM and its picture.
    pub fn state_bytes(&self) -> usize {
        size_of::<Machine>() + self.game.cartridge.ram_bytes() + self.picture_bytes()
    }

    /// Returns how many bytes of memory one env takes, with its state, its outputs and its
    /// bookkeeping.
    pub fn bytes_per_env(&self) -> usize {
        self.state_bytes()
            + if self.has_screens { size_of::<ChangeLog>() } else { 0 }
            + self.observation.bytes()
            + self.watchlist.bytes_per_env()
            + BOOKKEEPING_BYTES
    }

    /// Returns how many bytes of memory a swarm's stored Game Boy states take: those in its save
    /// slots, and `starts` states that envs are reset to.
    pub fn stored_bytes(&self, starts: usize) -> u64 {
        (self.slots.saturating_add(starts) as u64).saturating_mul(self.state_bytes() as u64 + 4)
    }

    /// Returns how many envs fit in a memory budget.
    pub fn fitting_envs(&self, budget: &MemoryBudget) -> usize {
        (budget.available_bytes.saturating_sub(budget.shared_bytes) / self.bytes_per_env() as u64)
            as usize
    }

    /// Fails unless the batch fits in a memory budget.
    pub fn check_fit(&self, budget: &MemoryBudget) -> Result<()> {
        let needed_bytes =
            self.envs as u128 * self.bytes_per_env() as u128 + u128::from(budget.shared_bytes);
        let (envs, fitting_envs, available_bytes) =
            (self.envs, self.fitting_envs(budget), budget.available_bytes.into());
        if needed_bytes <= available_bytes {
            return Ok(());
        }
        if self.slots > 0 && u128::from(budget.shared_bytes) > available_bytes {
            return Err(Error::NoRoom {
                what: "so many slots",
                bytes: self.stored_bytes(0).into(),
            });
        }
        let (room, is_vram) = (budget.description.clone(), budget.is_vram);
        Err(Error::TooManyEnvs { envs, room, is_vram, needed_bytes, available_bytes, fitting_envs })
    }
}

/// The amount of RAM or VRAM that a batch of envs may take.
pub struct MemoryBudget {
    pub available_bytes: u64,
    /// The number of bytes that a batch needs beyond what each env takes, such as for its slots and
    /// start states.
    pub shared_bytes: u64,
    /// A clause for [`Error::TooManyEnvs`] that says how much memory is available, and why.
    pub description: String,
    pub is_vram: bool,
}
