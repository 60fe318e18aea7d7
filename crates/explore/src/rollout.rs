//! Random buttons, and what each env has pressed since it was restored.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use swarmboy::Buttons;

const DIRECTIONS: [Buttons; 4] = [Buttons::RIGHT, Buttons::LEFT, Buttons::UP, Buttons::DOWN];

/// A generator of random numbers that gives the same sequence on every platform.
pub struct Rng(SplitMix64);

impl Rng {
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(SplitMix64::seed_from_u64(SplitMix64::seed_from_u64(seed).next_u64() ^ stream))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(limit)) >> 64) as u64
    }
}

/// One env's random play since it was last restored.
#[derive(Clone, Default)]
pub struct Rollout {
    /// The number of the archived state that the env was restored from.
    pub parent: usize,
    /// The buttons pressed since the restore, one set for each step.
    pub pressed: Vec<Buttons>,
    /// Whether a search is to restore the env to a saved state before the next round of random
    /// play, even if the env's regular turn for a restore has not come.
    pub is_done: bool,
    /// Whether the env's state was accepted in the last cycle, for which it is spared one restore.
    pub has_found: bool,
    /// A hash of the env's features at the end of the last cycle, or at its restore.
    pub features_hash: u64,
    /// For how many cycles those features have not changed.
    pub still_cycles: u32,
}

/// Returns a hash of some bytes, which is the same on every platform.
pub fn hash(bytes: &[u8]) -> u64 {
    // This is FNV-1a.
    let add = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, add)
}

impl Rollout {
    /// Begins the play of an env that stands in an archived state, which has these features.
    pub fn from(parent: usize, row: &[u8]) -> Self {
        Self { parent, features_hash: hash(row), ..Self::default() }
    }

    /// Notes the env's features at the end of a cycle.
    pub fn see(&mut self, row: &[u8]) {
        let before = std::mem::replace(&mut self.features_hash, hash(row));
        self.still_cycles = if before == self.features_hash { self.still_cycles + 1 } else { 0 };
    }

    /// Chooses and records the next step's buttons. Half the time, they repeat the last step's.
    pub fn press(&mut self, rng: &mut Rng) -> Buttons {
        let again = self.pressed.last().copied().filter(|_| rng.below(2) == 0);
        let buttons = again.unwrap_or_else(|| any_buttons(rng));
        self.pressed.push(buttons);
        buttons
    }
}

fn any_buttons(rng: &mut Rng) -> Buttons {
    let direction = DIRECTIONS[rng.below(4) as usize];
    match rng.below(32) {
        0..16 => direction,
        16..20 => direction | Buttons::A,
        20 => direction | Buttons::B,
        21..25 => Buttons::A,
        25..27 => Buttons::B,
        27..29 => Buttons::START,
        29 => Buttons::SELECT,
        _ => Buttons::NONE,
    }
}
