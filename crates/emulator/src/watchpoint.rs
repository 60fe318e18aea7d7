//! Watchpoints, which count how often an instruction runs.

use swarmboy_machine::{Location, Point};

use crate::{Address, Addresses, Cartridge, Result};

/// An instruction whose runs are counted in each step, with bytes to capture just before it runs.
///
/// A watchpoint changes nothing that the game does. An address without a bank is watched in every
/// bank.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Watchpoint {
    code: Address,
    captured: Addresses,
}

impl Watchpoint {
    /// Returns a watchpoint on the instruction that starts at an address, in ROM or in RAM.
    pub fn at(code: impl Into<Address>) -> Self {
        Self { code: code.into(), captured: Addresses::new() }
    }

    /// Sets the bytes that the watchpoint captures at each hit.
    /// [`Swarm::captures`](crate::Swarm::captures) returns those of a step's last hit.
    pub fn capture(self, captured: Addresses) -> Self {
        Self { captured, ..self }
    }
}

/// Watchpoints as the executors take them.
#[derive(Clone, Default)]
pub(crate) struct Watchlist {
    pub points: Vec<Point>,
    pub reach_into_ram: bool,
    pub captured: Vec<Location>,
}

impl Watchlist {
    pub fn new(watchpoints: &[Watchpoint], cartridge: &Cartridge) -> Result<Self> {
        let mut list = Self::default();
        for Watchpoint { code, captured } in watchpoints {
            let (first, captured) = (list.captured.len() as u32, captured.locate(cartridge)?);
            list.points.push(Point {
                code: code.place(cartridge)?.into(),
                first,
                len: captured.len() as u32,
            });
            list.captured.extend(captured);
        }
        Ok(Self { reach_into_ram: list.points.iter().any(Point::is_in_ram), ..list })
    }

    /// Returns the number of bytes that one env's watchpoint hit counts and captures take.
    pub fn bytes_per_env(&self) -> usize {
        size_of::<u32>() * self.points.len() + self.captured.len()
    }

    /// Returns the offsets in the ROM whose instructions the fast executor must leave to the
    /// precise one, so that the watchpoints see them run.
    pub fn diverted_offsets(&self, cartridge: &Cartridge) -> impl Iterator<Item = usize> {
        let rom_bytes = cartridge.rom().len();
        self.points.iter().flat_map(move |point| point.diverted_offsets(rom_bytes))
    }
}
