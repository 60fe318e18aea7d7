//! What a step gives the learner.

use std::fmt;

use bytemuck::CheckedBitPattern;
use swarmboy_gym_core::{Column, Layout};

/// The results of a [`VectorEnv`](crate::VectorEnv)'s last step or reset, on the host. Each method
/// returns an element or a row for each env.
///
/// After an [`Autoreset::SameStep`](crate::Autoreset::SameStep), the variables, the RAM and the tiles
/// are those of the new episode, and the rest still describe the step that ended the old one.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) layout: &'a Layout,
}

macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident: $column:ident as $element:ty,)*) => {
        impl<'a> Results<'a> {$(
            $(#[$doc])*
            pub fn $name(self) -> &'a [$element] {
                self.column(Column::$column)
            }
        )*}
    };
}

getters! {
    /// Returns each env's reward for the step.
    rewards: Rewards as f32,
    /// Returns the terms of each env's reward, in the order of
    /// [`VectorEnv::reward_terms`](crate::VectorEnv::reward_terms).
    reward_terms: Terms as f32,
    /// Returns whether each env's episode has come to its end.
    terminated: Terminated as bool,
    /// Returns whether each env's episode has been cut short, by a limit or a lock-up.
    truncated: Truncated as bool,
    /// Returns the sum of the rewards of each env's episode.
    returns: Returns as f32,
    /// Returns the number of steps in each env's episode.
    lengths: Lengths as i32,
    /// Returns the action that each env took, which is the one before if it was sticky.
    actions: Actions as i32,
    /// Returns whether each env completed a step, rather than waited or was only reset.
    active: Active as bool,
    /// Returns whether each env is in a wait that goes on through the next step, and so ignores its
    /// next action.
    waiting: Waiting as bool,
    /// Returns how many frames each env has waited after its action.
    waited_frames: Waited as i32,
    /// Returns whether each env's wait was given up at its limit.
    wait_timed_out: TimedOut as bool,
    /// Returns how often each env hit each of [`VectorEnv::hooks`](crate::VectorEnv::hooks) in the step.
    hits: Hits as i32,
    /// Returns the bytes that each env's hooks captured in the step, one hook after another.
    captures: Captures as u8,
    /// Returns whether each env has just begun an episode.
    restarted: Restarted as bool,
    /// Returns the index of the game that each env runs.
    games: Games as i32,
    /// Returns whether each env's processor has hung on an illegal opcode.
    locked_up: LockedUp as bool,
    /// Returns whether each env's `first_visit` has no room for another visit.
    visits_full: VisitsFull as bool,
    /// Returns each env's value of each of [`VectorEnv::variables`](crate::VectorEnv::variables).
    variables: Variables as i64,
    /// Returns each env's value of each variable before the step.
    previous_variables: PreviousVariables as i64,
    /// Returns each env's bytes of [`Game::ram`](crate::Game::ram).
    ram: Ram as u8,
    /// Returns each env's bytes of [`Game::ram`](crate::Game::ram) before the step.
    previous_ram: PreviousRam as u8,
    /// Returns each env's grid of tile numbers, if the game shows both a screen and tiles. Tiles alone
    /// are the env's [observations](crate::VectorEnv::observations).
    tiles: Tiles as i16,
    /// Returns each env's twelve bytes of [`Part::Sound`](crate::Part::Sound), if the game shows that.
    sound: Sound as u8,
}

impl<'a> Results<'a> {
    /// Returns the buffer in which the columns lie.
    #[doc(hidden)]
    pub fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    fn column<T: CheckedBitPattern>(self, column: Column) -> &'a [T] {
        bytemuck::checked::cast_slice(&self.bytes[self.layout.range(column)])
    }
}

impl fmt::Debug for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").field("rewards", &self.rewards()).finish_non_exhaustive()
    }
}
