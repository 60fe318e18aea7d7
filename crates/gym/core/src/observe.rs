//! The larger results of an env, which a GPU shares out among a block of threads.

use core::cell::Cell;

use swarmboy_machine::{Machine, Memories, Place, Scrolling};

use crate::columns::{Column, Row};
use crate::rules::{Rules, set_word, word};

/// What a phase leaves for [`observe`] to do.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Chore {
    None,
    /// The machine may have run, but has completed no step.
    Read,
    /// The machine has completed a step.
    Step,
    /// A reward has covered the step.
    Commit,
    /// An episode has begun.
    Start,
    /// The env has been given the state of another.
    Move,
    /// The env's memory has been written from outside.
    Write,
}

/// What [`observe`] reads of an env.
pub struct Sight<'a, M: ?Sized, Peek> {
    /// The env's machine.
    pub machine: &'a Machine<M>,
    /// A function that reads a byte of the env.
    pub peek: Peek,
    /// The env's annex.
    pub annex: &'a [Cell<u64>],
    /// How the env's picture was scrolled, if it has one.
    pub scrolling: Option<&'a Scrolling>,
    /// The env's latest observation.
    pub observation: &'a [u8],
}

/// Renews one env's `ram`, `sound` and `tiles` results and its `stack` of observations, as the last phase has
/// asked. `share` gives the caller's part of a range of indices.
#[inline(always)]
pub fn observe<Indices: Iterator<Item = usize>>(
    rules: &Rules,
    env: Sight<impl Memories + ?Sized, impl Fn(Place) -> u8>,
    row: Row,
    stack: &[Cell<u8>],
    share: impl Fn(usize) -> Indices,
) {
    let (shape, chore) = (rules.shape, row.get(Column::Chores) as u8);
    let is = |wanted: Chore| chore == wanted as u8;
    if is(Chore::None) {
        return;
    }
    for at in share(rules.ram.len().div_ceil(8)).map(|at| at as u32) {
        let mut previous = word(env.annex, shape.ram_word() + at).to_le_bytes();
        let locations = rules.ram.get(8 * at as usize..).unwrap_or_default();
        for ((previous, location), index) in previous.iter_mut().zip(locations).zip(8 * at..) {
            let seen = row.at(Column::Ram, index) as u8;
            if is(Chore::Commit) {
                *previous = seen;
                continue;
            }
            let byte = (env.peek)(location.place());
            if is(Chore::Start) || (is(Chore::Write) && byte != seen) {
                *previous = byte;
            }
            row.set_at(Column::Ram, index, byte);
            row.set_at(Column::PreviousRam, index, *previous);
        }
        set_word(env.annex, shape.ram_word() + at, u64::from_le_bytes(previous));
    }
    if is(Chore::Commit) {
        return;
    }
    for index in share(shape.sound_bytes as usize).map(|index| index as u32) {
        row.set_at(Column::Sound, index, (env.peek)(Place::Voice(index)));
    }
    if let Some((game, scrolling)) = rules.games.first().zip(env.scrolling) {
        for index in share(shape.tiles as usize) {
            row.set_at(
                Column::Tiles,
                index as u32,
                game.grid.number(env.machine, scrolling, index),
            );
        }
    }
    if !stack.is_empty() && (is(Chore::Step) || is(Chore::Start) || is(Chore::Move)) {
        // Each element of the observation has its history side by side, with the oldest first.
        let (size, depth) = (shape.element_bytes as usize, shape.frame_stack as usize);
        for index in share(env.observation.len()) {
            let first = if size == 1 {
                index * depth
            } else {
                index * depth - index.checked_rem(size).unwrap_or(0) * (depth - 1)
            };
            let mut newer = env.observation.get(index).copied().unwrap_or_default();
            for cell in (0..depth).rev().filter_map(|age| stack.get(first + age * size)) {
                let older = cell.replace(newer);
                newer = if is(Chore::Step) { older } else { newer };
            }
        }
    }
}
