//! A swarm's watchpoints as the tables that the executors take.

use std::collections::BTreeSet;

use swarmboy_machine::program::Instruction;
use swarmboy_machine::{Assignment, Entry, Location, Point, Span, Trigger};

use super::Game;
use crate::{Addresses, Error, Register, Result, Watchpoint};

/// The most bytes that the watchpoints may watch in all, and the most that they may capture for one
/// env.
const MAX_BYTES: usize = 1 << 20;

/// The tables of [`swarmboy_machine::Watchpoints`] for all the games of a swarm.
#[derive(Clone, Default)]
pub struct Watchlist {
    /// The watchpoints that the tables were made from.
    pub watchpoints: Vec<Watchpoint>,
    pub table: Vec<Entry>,
    pub marks: Vec<u8>,
    pub points: Vec<Point>,
    pub captured: Vec<Location>,
    pub assignments: Vec<Assignment>,
    pub code: Vec<Instruction>,
    /// How many captured bytes each env keeps.
    pub capture_bytes: usize,
    /// Each game's index and ROM offset at which the fast executor must leave the instruction to
    /// the precise one, so that the watchpoints see it run.
    diverted: BTreeSet<(u32, usize)>,
}

impl Watchlist {
    pub fn new(watchpoints: Vec<Watchpoint>, games: &[Game]) -> Result<Self> {
        let (mut list, mut entries) = (Self::default(), Vec::new());
        for (index, watchpoint) in watchpoints.iter().enumerate() {
            let Watchpoint { trigger, first, len, game, .. } = *watchpoint;
            let own_games = match game {
                Some(game) => {
                    games.get(game..=game).ok_or(Error::NoSuchGame { game, games: games.len() })?
                }
                None => games,
            };
            list.add_point(watchpoint, own_games)?;
            for game in own_games {
                for location in Addresses::new().range(first, len).locate(game.address_space())? {
                    entries.push(Entry::new(game.index, trigger, location, index as u32));
                    let offsets =
                        trigger.diverted_offsets(location.place(), game.cartridge.rom().len());
                    list.diverted.extend(offsets.map(|offset| (game.index, offset)));
                    for address in trigger.marked_addresses(location.place()) {
                        list.marks.resize(0x1_0000, 0);
                        list.marks[usize::from(address)] |= trigger as u8;
                    }
                }
            }
            if entries.len().max(list.capture_bytes) > MAX_BYTES {
                return Err(invalid(
                    watchpoint,
                    "takes the bytes that are watched or captured past 1 MiB",
                ));
            }
        }
        if !entries.is_empty() {
            list.table = vec![Entry::default(); (2 * entries.len()).next_power_of_two()];
            entries.into_iter().for_each(|entry| entry.insert(&mut list.table));
        }
        Ok(Self { watchpoints, ..list })
    }

    fn add_point(&mut self, watchpoint: &Watchpoint, games: &[Game]) -> Result<()> {
        let jumps = watchpoint.assignments.iter().any(|(target, _)| *target == Register::Pc.into());
        if watchpoint.trigger != Trigger::Run && (jumps || watchpoint.returns) {
            return Err(invalid(watchpoint, "is on data, so it cannot return or set PC"));
        }
        if watchpoint.len == 0 {
            return Err(invalid(watchpoint, "watches no bytes"));
        }
        let mut point = Point {
            first_capture: self.capture_bytes as u32,
            kept_hits: watchpoint.kept_hits,
            returns: watchpoint.returns.into(),
            ..Point::default()
        };
        if let Some(condition) = &watchpoint.condition {
            let program = Game::agree(games, |space| condition.truth().compile(space, None))?;
            point.condition = append(&mut self.code, program);
        }
        let captured = Game::agree(games, |space| watchpoint.captured.locate(space))?;
        point.captured = append(&mut self.captured, captured);
        let mut assignments = Vec::new();
        for (target, value) in &watchpoint.assignments {
            value.check_whole()?;
            let target = Game::agree(games, |space| target.writable_field(space))?;
            let value = Game::agree(games, |space| value.compile(space, None))?;
            assignments.push(Assignment { target, value: append(&mut self.code, value) });
        }
        point.assignments = append(&mut self.assignments, assignments);
        self.capture_bytes = self.capture_bytes.saturating_add(watchpoint.captured_bytes());
        self.points.push(point);
        Ok(())
    }

    /// Returns the number of bytes that one env's watchpoint hit counts and captures take.
    pub fn bytes_per_env(&self) -> usize {
        size_of::<u32>() * self.points.len() + self.capture_bytes
    }

    /// Returns whether two lists have the same [diverted offsets](Self::diverted_offsets).
    pub fn diverts_like(&self, other: &Self) -> bool {
        self.diverted == other.diverted
    }

    /// Returns the offsets in a game's ROM whose instructions the fast executor must leave to the
    /// precise one, so that the watchpoints see them run.
    pub fn diverted_offsets(&self, game: &Game) -> impl Iterator<Item = usize> {
        self.diverted.range((game.index, 0)..(game.index + 1, 0)).map(|&(_, offset)| offset)
    }
}

/// Adds elements to the end of an array, and returns where in it they lie.
pub fn append<T>(array: &mut Vec<T>, more: impl IntoIterator<Item = T>) -> Span {
    let first = array.len() as u32;
    array.extend(more);
    Span { first, len: array.len() as u32 - first }
}

fn invalid(watchpoint: &Watchpoint, problem: &'static str) -> Error {
    Error::Watchpoint { address: watchpoint.first, problem }
}
