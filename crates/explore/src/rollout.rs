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
}

impl Rollout {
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
