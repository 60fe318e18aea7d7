//! Random buttons, and what each env has pressed since it was restored.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use swarmboy::Buttons;

const DIRECTIONS: [Buttons; 4] = [Buttons::RIGHT, Buttons::LEFT, Buttons::UP, Buttons::DOWN];

/// Random numbers that are the same on every platform.
pub struct Dice(SplitMix64);

impl Dice {
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(SplitMix64::seed_from_u64(SplitMix64::seed_from_u64(seed).next_u64() ^ stream))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(limit)) >> 64) as u64
    }
}

#[derive(Clone, Default)]
pub struct Player {
    /// The number of the archived state that it set out from.
    pub parent: usize,
    /// Its buttons since, one set for each step.
    pub trail: Vec<Buttons>,
    /// Whether it is to be restored before its time.
    pub is_done: bool,
}

impl Player {
    /// Half the time, it presses what it pressed last.
    pub fn press(&mut self, dice: &mut Dice) -> Buttons {
        let again = self.trail.last().copied().filter(|_| dice.below(2) == 0);
        let buttons = again.unwrap_or_else(|| any_buttons(dice));
        self.trail.push(buttons);
        buttons
    }
}

fn any_buttons(dice: &mut Dice) -> Buttons {
    let direction = DIRECTIONS[dice.below(4) as usize];
    match dice.below(32) {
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
