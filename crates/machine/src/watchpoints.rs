//! Counting the runs of chosen instructions, and capturing bytes just before each.
//!
//! Only the precise executor looks at watchpoints. The fast one hands it each instruction that may
//! be watched, which in ROM is known beforehand.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::location::{Location, Place};
use crate::time::Time;

/// One watched instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// The location of the watched instruction's first byte. An address on the bus is watched in
    /// every bank.
    pub code: Location,
    /// The index in [`Watchpoints::captured`] of the first byte that this watchpoint captures.
    pub first: u32,
    /// How many bytes this watchpoint captures at each hit.
    pub len: u32,
}

/// The instructions that are watched, and where one machine's hits and captured bytes go.
#[derive(Default)]
pub struct Watchpoints<'a> {
    /// The watched instructions.
    pub points: &'a [Point],
    /// Whether any watched instruction [is in RAM](Point::is_in_ram).
    pub reach_into_ram: bool,
    /// The locations of the bytes that the watchpoints capture, one watchpoint after another.
    pub captured: &'a [Location],
    /// For each watchpoint, how often its instruction has run.
    pub hits: &'a [Cell<u32>],
    /// The value that each captured byte had at the last hit of its watchpoint.
    pub captures: &'a [Cell<u8>],
}

impl Watchpoints<'_> {
    /// Counts a hit and captures its bytes, if the instruction at PC is watched. The instruction
    /// starts at `now`.
    #[inline(always)]
    pub(crate) fn visit(&self, console: &Console, now: Time) {
        if !self.points.is_empty() {
            self.record(console, now);
        }
    }

    #[inline(never)]
    fn record(&self, Console { machine, cartridge, .. }: &Console, now: Time) {
        let pc = machine.core.status.cpu.regs.pc;
        if machine.core.boot_rom_mapped && pc < 0x100 {
            return;
        }
        let on_bus = Location::from(Place::Bus(pc));
        let in_bank = machine.core.mapper.place_of(cartridge, pc).map_or(on_bus, Location::from);
        for (point, hits) in self.points.iter().zip(self.hits) {
            if point.code == on_bus || point.code == in_bank {
                hits.set(hits.get().wrapping_add(1));
                for index in (point.first..point.first + point.len).map(|index| index as usize) {
                    if let (Some(location), Some(capture)) =
                        (self.captured.get(index), self.captures.get(index))
                    {
                        capture.set(machine.peek_at(cartridge, location.place(), now));
                    }
                }
            }
        }
    }

    /// Returns whether the instruction at `pc`, outside the ROM, must go to the precise executor.
    #[inline(never)]
    pub(crate) fn diverts_in_ram(&self, pc: u32) -> bool {
        let near = |address: u16| u32::from(address).wrapping_sub(pc) <= 1;
        self.points
            .iter()
            .any(|point| matches!(point.code.place(), Place::Bus(address) if near(address)))
    }
}

impl Point {
    /// Returns whether the watched instruction lies outside the ROM, where it cannot be marked
    /// beforehand and the emulator must look for it while running.
    pub fn is_in_ram(&self) -> bool {
        matches!(self.code.place(), Place::Bus(0x8000..))
    }

    /// Returns the ROM offsets whose instructions must be emulated one machine cycle at a time,
    /// since the faster interpreter would miss this watchpoint. They include the offset before the
    /// watched one, because that interpreter runs `dec r` and a `jr nz` back to it as one.
    pub fn diverted_offsets(self, rom_bytes: usize) -> impl Iterator<Item = usize> {
        let offsets = match self.code.place() {
            Place::Rom(offset) => offset as usize..offset as usize + 1,
            Place::Bus(address @ ..0x8000) => usize::from(address) % ROM_BANK..rom_bytes,
            _ => 0..0,
        };
        offsets.step_by(ROM_BANK).flat_map(|offset| [offset.saturating_sub(1), offset])
    }
}
