//! What a game file says, as tables that the host and a GPU read alike.

use core::cell::Cell;

use bytemuck::NoUninit;
use swarmboy_machine::program::{Instruction, VisitedSet};
use swarmboy_machine::{Conditions, Location, Plan, Span, TileGrid};

use crate::episode::HEADER_WORDS;

/// The rules of all the games of an env.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The sizes that all the games share.
    pub shape: &'a Shape,
    /// The rules of each game.
    pub games: &'a [GameRules],
    /// Each game's actions and reward terms, as parts of `presses` and of `code`.
    pub spans: &'a [Span],
    /// The values that the games' episodes keep track of.
    pub tracked: &'a [Tracked],
    /// For each game, the index in `tracked` of each variable, or `u32::MAX` if it has none of that
    /// name.
    pub variables: &'a [u32],
    /// The hooks of all the games, in the order of their watchpoints.
    pub hooks: &'a [Hook],
    /// The programs of the games' expressions.
    pub code: &'a [Instruction],
    /// The presses of buttons that the actions are made of.
    pub presses: &'a [Plan],
    /// The locations of the bytes of the `ram` result.
    pub ram: &'a [Location],
}

/// The sizes and settings that all the games of an env share.
#[derive(Clone, Copy, Debug, Default, NoUninit)]
#[repr(C)]
pub struct Shape {
    /// The number of reward terms.
    pub terms: u32,
    /// The number of variables.
    pub variables: u32,
    /// The number of hooks.
    pub hooks: u32,
    /// The number of bytes that the hooks capture.
    pub capture_bytes: u32,
    /// The number of bytes in the `ram` result.
    pub ram_bytes: u32,
    /// The number of cells in the `tiles` result.
    pub tiles: u32,
    /// The number of bytes in the `sound` result.
    pub sound_bytes: u32,
    /// The number of observations in a stack, or 1 if they are not stacked.
    pub frame_stack: u32,
    /// The size in bytes of one element of an observation.
    pub element_bytes: u32,
    /// How many of the first envs draw their steps.
    pub drawn_envs: u32,
    /// 1 if the envs are linked in pairs, and otherwise 0.
    pub is_linked: u32,
}

impl Shape {
    /// Returns the first of the words of the annex that count each hook's hits since the last reward.
    #[inline(always)]
    pub fn hits_word(&self) -> u32 {
        HEADER_WORDS
    }

    /// Returns the first of the words of the annex that hold the captures since the last reward.
    #[inline(always)]
    pub(crate) fn captures_word(&self) -> u32 {
        self.hits_word() + self.hooks
    }

    /// Returns the first of the words of the annex that hold the `ram` result of the last reward.
    #[inline(always)]
    pub(crate) fn ram_word(&self) -> u32 {
        self.captures_word() + self.capture_bytes.div_ceil(8)
    }

    /// Returns the first word of the annex that is left for a game's own use.
    pub fn free_word(&self) -> u32 {
        self.ram_word() + self.ram_bytes.div_ceil(8)
    }
}

/// The rules of one game.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct GameRules {
    /// The actions in [`Rules::spans`], and after them the same again for an env that does not draw.
    pub actions: Span,
    /// The reward terms in [`Rules::spans`].
    pub terms: Span,
    /// The game's part of [`Rules::tracked`].
    pub tracked: Span,
    /// The program in [`Rules::code`] that truncates an episode, unless it gives 0.
    pub truncated: Span,
    /// The conditions of the game's end and of its waits.
    pub conditions: Conditions,
    /// The set of what an episode has visited. It has no capacity if the game has no use for it.
    pub visited: VisitedSet,
    /// The number of steps after which an episode is truncated.
    pub max_steps: u32,
    /// The chance that a step repeats the last action, in units of 2^-31.
    pub stickiness: u32,
    /// The most frames that a step of a wait runs, or 0 if a step lasts as long as its wait.
    pub frames_per_waiting_step: u32,
    /// The rectangle of the tile map that the `tiles` result shows.
    pub grid: TileGrid,
}

/// What an episode keeps of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u16)]
pub enum Keep {
    /// The value at the last reward.
    Previous,
    /// The greatest value at any reward so far.
    Best,
    /// Every value at a reward so far, in the game's visited set.
    Visits,
}

/// A value that an episode keeps track of.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Tracked {
    /// The program in [`Rules::code`] that gives the value.
    pub program: Span,
    /// The word of the annex that holds what is kept. The next one holds the value as last seen.
    pub word: u32,
    /// What the episode keeps of the value.
    pub keep: Keep,
    /// 1 if the value is in floating point, and otherwise 0.
    pub is_real: u16,
}

/// Where the captures of one hook lie among those of an env.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Hook {
    /// The bytes that the hook's first kept hit captures.
    pub captures: Span,
    /// How many of the first hits are kept, or 0 to keep the last.
    pub kept_hits: u32,
}

/// Returns a word of an annex, or 0 if there is none at `index`.
#[inline(always)]
pub(crate) fn word(annex: &[Cell<u64>], index: u32) -> u64 {
    annex.get(index as usize).map_or(0, Cell::get)
}

#[inline(always)]
pub(crate) fn set_word(annex: &[Cell<u64>], index: u32, value: u64) {
    annex.get(index as usize).inspect(|word| word.set(value));
}

/// Returns byte `index` of those that are packed into the words of an annex from `first` on.
#[inline(always)]
pub(crate) fn byte(annex: &[Cell<u64>], first: u32, index: u32) -> u8 {
    (word(annex, first + index / 8) >> (index % 8 * 8)) as u8
}

#[inline(always)]
pub(crate) fn set_byte(annex: &[Cell<u64>], first: u32, index: u32, value: u8) {
    let change = u64::from(byte(annex, first, index) ^ value) << (index % 8 * 8);
    set_word(annex, first + index / 8, word(annex, first + index / 8) ^ change);
}
