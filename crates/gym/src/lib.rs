//! Turns a Game Boy game into a learning environment, on one NVIDIA GPU or on the CPU.
//!
//! A [`Game`] is a ROM with a start, actions, a reward and an end, as a game file describes them. A
//! [`VectorEnv`] runs its episodes on a [`Swarm`](swarmboy::Swarm). Rewards, ends and resets are
//! worked out where the envs are, to the same bits on every backend. The [`catalogue`] has game files
//! for openly licensed games.
//!
//! ```
//! use swarmboy_gym::{Game, VectorEnv};
//!
//! let game = Game::open("Demo")?; // or "Snake" from the catalogue, or "game.toml"
//! let mut env = VectorEnv::builder(game).build(|swarm| swarm.envs(8))?;
//! for step in 0..20 {
//!     env.step(&[step % 6; 8])?;
//! }
//! let results = env.results()?;
//! assert_eq!(results.lengths(), [20; 8]);
//! assert!(results.returns().iter().any(|&score| score > 0.0));
//! # Ok::<(), swarmboy_gym::Error>(())
//! ```

pub mod catalogue;
mod env;
mod error;
mod file;
mod game;

pub use env::{Autoreset, EnvBuilder, Outcome, Results, VectorEnv};
pub use error::{Error, Result};
#[doc(hidden)]
pub use file::Draft;
pub use file::Setting;
pub use game::{Game, Part};
#[doc(hidden)]
pub use swarmboy_gym_core::{Column, Layout};
