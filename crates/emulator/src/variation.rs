//! How the starts of episodes differ.

use swarmboy_machine::Plan;

use crate::engine::cpu::Executor;
use crate::engine::{Env, Game};
use crate::{Error, Result};

/// The most start states in all. Each number of idle frames is a state of its own, worked out
/// beforehand.
const MAX_STARTS: usize = 16_384;

/// The ways in which a reset varies the start of an episode, as a function of each env's
/// [seed](crate::Swarm::seed). By default nothing varies.
///
/// Games take their randomness from the time at which the player acts, or from DIV, or from both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Variation {
    pub(crate) idle_frames: u32,
    pub(crate) div: bool,
    /// Whether an episode that starts at power-on gets random RAM. The builder sets this.
    pub(crate) ram: bool,
}

impl Variation {
    /// Makes each episode start from 0 to `most` frames after its start state, with no button down
    /// in between.
    ///
    /// The state after each number of frames is worked out once, so a reset takes no longer. Each
    /// takes as much memory as an env, and a swarm may have at most 16,384 of them.
    pub const fn idle_frames(self, most: u32) -> Self {
        Self { idle_frames: most, ..self }
    }

    /// Sets whether each episode starts with the DIV register at any of its 256 values, as with
    /// PyBoy's `timer_div`.
    pub const fn div(self, varies: bool) -> Self {
        Self { div: varies, ..self }
    }

    /// Fails unless there is at least one start state, and not too many with their idle frames.
    pub(crate) fn check(self, states: usize) -> Result<()> {
        match states.saturating_mul(self.idle_frames as usize + 1) {
            0 => Err(Error::Zero { name: "start states" }),
            1..=MAX_STARTS => Ok(()),
            count => Err(Error::TooManyStarts { count, limit: MAX_STARTS }),
        }
    }

    /// Returns every state that an episode may start from.
    pub(crate) fn starts(self, games: &[Game], states: &[Env]) -> Result<Vec<Env>> {
        self.check(states.len())?;
        // The starts of a pair are at the same place among those of each side.
        let sides = 1 + usize::from(games[0].is_linked);
        let (each, mut starts) = (states.len() / sides, vec![Vec::new(); sides]);
        for index in 0..each {
            let mut envs =
                Vec::from_iter((0..sides).map(|side| states[side * each + index].clone()));
            for frames in 0..=self.idle_frames {
                envs.iter_mut().for_each(|env| env.machine.begin(Plan::new(frames.min(1), true)));
                Executor::Fast.finish_plainly(games, &mut Vec::from_iter(&mut envs), frames > 0);
                starts.iter_mut().zip(&envs).for_each(|(starts, env)| starts.push(env.clone()));
            }
        }
        Ok(starts.concat())
    }
}
