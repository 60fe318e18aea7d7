//! *Honey Run*, the game of [`Builtin::Demo`](crate::Builtin::Demo): its rules, and where it keeps
//! its state.
//!
//! A bee flies home over a meadow of five lanes, past [`MAX_SCORE`] flowers and ever more wasps.
//! Each flower that it touches scores 1. Each sting costs one of five lives, and dazes the bee for
//! 96 frames in which it touches nothing. The game ends with the last life or at the hive.
//!
//! | Button | Effect |
//! |---|---|
//! | Up, Down | Changes lane: once for a press of up to 12 frames |
//! | Left, Right | Moves the bee along its lane |
//! | A, B | Doubles or halves the meadow's speed while held |
//! | Start | Begins a new game once this one is over |
//!
//! The game plays from power-on, with no title screen. Each frame's buttons are mixed into the
//! random generator, and nothing else is.
//!
//! Each address in this module holds one byte. At 24 frames a step, with a button held for 8 of
//! them, random play scores about 25 in 185 steps. This bot reaches the hive in 420 steps with a
//! score of about 233:
//!
//! ```
//! use swarmboy_roms::demo::{BEE_LANE, FLOWER_LANE, LANES, WASP_LANES};
//!
//! /// Of the bee's lane and its neighbours, takes the one without a wasp nearest to the flower.
//! fn bot(read: impl Fn(u16) -> u8) -> &'static str {
//!     let (bee, flower, wasps) = (read(BEE_LANE), read(FLOWER_LANE), read(WASP_LANES));
//!     let moves = [("left", bee), ("up", bee.wrapping_sub(1)), ("down", bee + 1)];
//!     let possible = moves.into_iter().filter(|&(_, lane)| lane < LANES);
//!     let best = possible.min_by_key(|&(_, lane)| (wasps >> lane & 1, lane.abs_diff(flower)));
//!     best.map_or("left", |(button, _)| button)
//! }
//!
//! // The bee is in the top lane with a wasp ahead.
//! assert_eq!(bot(|address| u8::from(address == WASP_LANES)), "down");
//! ```

/// The memory address of the demo game's score, which is the number of flowers gathered, from 0 to
/// [`MAX_SCORE`]. The score never falls within a game.
pub const SCORE: u16 = 0xC000;

/// The address of the game-over flag, which is 0 during a game, and 1 from the game's end until
/// Start is pressed.
pub const GAME_OVER: u16 = 0xC001;

/// The memory address of the number of lives left in the demo game, from 5 to 0. If a game is over
/// with lives left, the bee reached the hive.
pub const LIVES: u16 = 0xC002;

/// The memory address of the lane that the demo game's bee is in or is moving to. Lanes are counted
/// from 0 at the top.
pub const BEE_LANE: u16 = 0xC003;

/// The memory address of the lane of the nearest flower that the demo game's bee has not yet
/// passed.
pub const FLOWER_LANE: u16 = 0xC004;

/// The memory address of a mask of the demo game's lanes that have a wasp nearby. Bit `n` is set
/// while lane `n` has a wasp beside the bee or less than 56 pixels ahead of it.
pub const WASP_LANES: u16 = 0xC005;

/// The number of lanes that the demo game's bee can fly in.
pub const LANES: u8 = 5;

/// The highest possible score in the demo game, which is the number of flowers in a whole game.
pub const MAX_SCORE: u8 = 250;
