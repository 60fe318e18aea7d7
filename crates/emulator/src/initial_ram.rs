//! What RAM holds at power-on.

use std::str::FromStr;

use swarmboy_machine::noise;

use crate::engine::{Env, Game};
use crate::{Error, Result};

/// How many different contents of random RAM a swarm's start states have between them.
const RANDOM_STARTS: u64 = 16;

/// What work RAM, high RAM and the cartridge's RAM hold at power-on. On hardware that is left to
/// chance, and some games take their random numbers from it.
///
/// A start state of the builder brings its own RAM, and a battery save takes the place of the cartridge's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InitialRam {
    /// Every byte is 00.
    #[default]
    Zeros,
    /// Every byte is FF, as some games expect of a cartridge that has never saved.
    Ones,
    /// The bytes are random. The swarm's seed gives 16 contents, from which any opening and idle
    /// frames are played beforehand, and the env's seed picks one for each episode. An episode that
    /// starts at power-on itself also gets its own work RAM and high RAM, from the env's seed, if every
    /// game of the swarm was built with this setting and no start state.
    Random,
}

impl InitialRam {
    /// Returns the name that [`FromStr`] parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zeros => "zeros",
            Self::Ones => "ff",
            Self::Random => "random",
        }
    }

    /// Returns the states in which a game may be switched on.
    pub(crate) fn fresh_envs(self, game: &Game, seed: u64) -> Vec<Env> {
        let filled = |byte: &dyn Fn(usize) -> u8| {
            let mut env = game.fresh_env();
            env.machine.fill_ram(byte);
            env.ram.iter_mut().zip(1 << 16..).for_each(|(own, index)| *own = byte(index));
            env
        };
        match self {
            Self::Zeros => vec![game.fresh_env()],
            Self::Ones => vec![filled(&|_| 0xFF)],
            Self::Random => Vec::from_iter((0..RANDOM_STARTS).map(|start| {
                filled(&|index| noise(seed.wrapping_mul(RANDOM_STARTS).wrapping_add(start), index))
            })),
        }
    }
}

/// Parses `zeros`, `ff` or `random`.
impl FromStr for InitialRam {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = [Self::Zeros, Self::Ones, Self::Random].into_iter();
        all.find(|ram| ram.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            Error::UnknownName {
                what: "initial RAM",
                name: name.into(),
                known: "zeros, ff, random",
            }
        })
    }
}
