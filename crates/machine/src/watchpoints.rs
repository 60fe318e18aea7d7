//! Counting the runs of chosen instructions and the accesses to chosen bytes, capturing bytes at
//! each, and changing what the game does there.
//!
//! Only the precise executor looks at watchpoints. The fast one hands it each instruction that may
//! be watched. In ROM that is known beforehand, and the [marks](Watchpoints::marks) tell the rest.

use core::cell::Cell;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::cpu::Mode;
use crate::episode::mix;
use crate::location::{Location, Place};
use crate::program::{Field, Instruction, Notes, evaluate};
use crate::screen::Model;
use crate::span::Span;
use crate::time::{CYCLE, Time};

/// What the processor must do with a byte to hit a watchpoint on it. Each is also a bit of the
/// [marks](Watchpoints::marks).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Trigger {
    /// An instruction reads the byte as data.
    Read = 1,
    /// An instruction writes to the byte.
    Write = 2,
    /// An instruction starts at the byte.
    Run = 4,
}

impl Trigger {
    /// Returns the ROM offsets whose instructions must be emulated one machine cycle at a time,
    /// since the faster interpreter would miss a watchpoint of this kind at `place`. They include the
    /// offset before a watched instruction, because that interpreter runs `dec r` and a `jr nz` back
    /// to it as one.
    pub fn diverted_offsets(self, place: Place, rom_bytes: usize) -> impl Iterator<Item = usize> {
        let offsets = match (self, place) {
            (Self::Run, Place::Rom(offset)) => offset as usize..offset as usize + 1,
            (Self::Run, Place::Bus(address @ ..0x8000)) => {
                usize::from(address) % ROM_BANK..rom_bytes
            }
            _ => 0..0,
        };
        offsets.step_by(ROM_BANK).flat_map(|offset| [offset.saturating_sub(1), offset])
    }

    /// Returns the addresses whose [marks](Watchpoints::marks) need this trigger's bit, for a
    /// watchpoint at `place`. They include the address before it, where a wide access or a pair of
    /// instructions may begin.
    pub fn marked_addresses(self, place: Place) -> impl Iterator<Item = u16> {
        let addresses = match (self, place) {
            (Self::Run, Place::Rom(_) | Place::Bus(..0x8000)) => [None; 2],
            (_, Place::Bus(address) | Place::Banked { address, .. }) => [Some(address), None],
            (_, Place::Rom(offset)) => {
                [0, 0x4000].map(|window| Some(window + offset as u16 % 0x4000))
            }
            (_, Place::CartridgeRam(offset)) => [Some(0xA000 + offset as u16 % 0x2000), None],
            _ => [None; 2],
        };
        addresses.into_iter().flatten().flat_map(|address| [address.wrapping_sub(1), address])
    }
}

/// What happens when one watchpoint is hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// The program in [`Watchpoints::code`] that must not give 0, or none if every hit counts.
    pub condition: Span,
    /// The locations in [`Watchpoints::captured`] of the bytes that a hit captures.
    pub captured: Span,
    /// The index in [`Watchpoints::captures`] from which this watchpoint's captures lie.
    pub first_capture: u32,
    /// For how many of a step's first hits the captures are kept, or 0 to keep those of the last.
    pub kept_hits: u32,
    /// The writes in [`Watchpoints::assignments`] that a hit makes, after it has captured.
    pub assignments: Span,
    /// 1 if a RET runs in place of the watched instruction, and otherwise 0.
    pub returns: u32,
}

/// A write that a watchpoint makes when it is hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Assignment {
    /// The number in memory or in a register that is written. It must lie in work RAM, high RAM,
    /// the cartridge's RAM or a register of the processor.
    pub target: Field,
    /// The program in [`Watchpoints::code`] that gives the value.
    pub value: Span,
}

/// A place in the hash table that finds the watchpoints on a byte. A free place is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    key: u64,
    point: u64,
}

impl Entry {
    /// Returns the entry that leads to watchpoint number `point` when an env that runs game number
    /// `game` accesses a byte in the way that `trigger` says.
    #[inline(always)]
    pub fn new(game: u32, trigger: Trigger, location: Location, point: u32) -> Self {
        let key = u64::from(game) << 40 | (trigger as u64) << 32;
        Self { key: key | u64::from(bytemuck::must_cast::<_, u32>(location)), point: point.into() }
    }

    /// Puts the entry into a table, whose length must be a power of two and more than the number of
    /// its entries. Entries for one byte are found in the order in which they were put in.
    pub fn insert(self, table: &mut [Self]) {
        let free = self.search(table.len()).find(|&index| table[index].key == 0);
        table[free.expect("the table has a free place")] = self;
    }

    /// Returns the indices at which the entry may lie in a table, in the order to try them.
    #[inline(always)]
    fn search(self, len: usize) -> impl Iterator<Item = usize> {
        let start = mix(self.key) as usize;
        (0..len).map(move |step| start.wrapping_add(step) & (len - 1))
    }
}

/// The watchpoints of a batch, and where one machine's hits and captured bytes go.
#[derive(Default)]
pub struct Watchpoints<'a> {
    /// The hash table that finds the watchpoints on a byte. It is empty if there are none.
    pub table: &'a [Entry],
    /// For each address on the bus, the bits of the [`Trigger`]s that may hit a watchpoint near it.
    /// It is empty if only instructions in ROM are watched.
    pub marks: &'a [u8],
    /// What happens at a hit of each watchpoint.
    pub points: &'a [Point],
    /// The locations of the bytes that the watchpoints capture, one watchpoint after another.
    pub captured: &'a [Location],
    /// The writes that the watchpoints make, one watchpoint after another.
    pub assignments: &'a [Assignment],
    /// The programs of the watchpoints' conditions and values.
    pub code: &'a [Instruction],
    /// The machine's hit counts, and what else those programs can see.
    pub notes: Notes<'a>,
    /// The bytes that the machine's hits have captured.
    pub captures: &'a [Cell<u8>],
}

/// The [marks](Watchpoints::marks) of every address.
pub(crate) type Marks = [u8; 0x1_0000];

/// Returns the bits of the triggers that may be watched for at an address.
#[inline(always)]
pub(crate) fn mark(marks: Option<&Marks>, address: u32) -> u8 {
    marks.map_or(0, |marks| marks[usize::from(address as u16)])
}

/// The reads and writes of data that one instruction has made, of which there are at most two.
///
/// ```text
/// 63      48 47     32 31      16 15      0
/// | trigger | address | trigger  | address |   with the later access in the low half
/// ```
#[derive(Clone, Copy, Default)]
pub(crate) struct Accesses(u64);

impl Accesses {
    #[inline(always)]
    pub fn push(&mut self, trigger: Trigger, address: u16) {
        self.0 = self.0 << 32 | (trigger as u64) << 16 | u64::from(address);
    }
}

impl Watchpoints<'_> {
    /// Acts on the watchpoints of the instruction at PC, which starts at `now`. If they have sent
    /// the processor elsewhere in its place, returns when that ends.
    #[inline(always)]
    pub(crate) fn before_instruction(
        &self,
        console: &mut Console<impl Model>,
        now: Time,
    ) -> Option<Time> {
        let pc = console.machine.core.status.cpu.regs.pc;
        if console.machine.is_in_boot_rom(pc) {
            return None;
        }
        let returns = self.hit(console, Trigger::Run, pc, now);
        let regs = console.machine.core.status.cpu.regs;
        let (sp, pc, cycles) = if returns {
            let target = Field { bytes: 2, ..Field::byte(regs.sp) }.read(console, now);
            (regs.sp.wrapping_add(2), target as u16, 4)
        } else if regs.pc != pc {
            (regs.sp, regs.pc, 1)
        } else {
            return None;
        };
        let cpu = &mut console.machine.core.status.cpu;
        (cpu.regs.sp, cpu.regs.pc, cpu.mode) = (sp, pc, Mode::Running);
        Some(now + cycles * CYCLE)
    }

    /// Acts on the watchpoints of the bytes that the instruction at `pc` has accessed, now that it
    /// has ended. Meanwhile PC reads as `pc`, to show which instruction it was.
    #[inline(always)]
    pub(crate) fn after_instruction(
        &self,
        console: &mut Console<impl Model>,
        pc: u16,
        accesses: Accesses,
        now: Time,
    ) {
        for access in [accesses.0 >> 32, accesses.0] {
            let (bits, address) = ((access >> 16) as u8, access as u16);
            if mark(self.marks.first_chunk(), address.into()) & bits != 0 {
                let trigger =
                    if bits == Trigger::Read as u8 { Trigger::Read } else { Trigger::Write };
                console.catch_up(now);
                let next = core::mem::replace(&mut console.machine.core.status.cpu.regs.pc, pc);
                self.hit(console, trigger, address, now);
                console.machine.core.status.cpu.regs.pc = next;
            }
        }
    }

    /// Acts on every watchpoint on the byte at `address`, and returns whether one of them asks for
    /// a return from the routine.
    #[inline(never)]
    fn hit(
        &self,
        console: &mut Console<impl Model>,
        trigger: Trigger,
        address: u16,
        now: Time,
    ) -> bool {
        let in_bank = console.machine.place_of(&console.cartridge, address);
        let mut returns = false;
        for place in [Some(Place::Bus(address)), in_bank].into_iter().flatten() {
            let wanted = Entry::new(console.machine.game, trigger, place.into(), 0);
            let entries = wanted.search(self.table.len()).filter_map(|index| self.table.get(index));
            for entry in entries.take_while(|entry| entry.key != 0) {
                returns |= entry.key == wanted.key
                    && self.act(console, entry.point as usize, now) == Some(true);
            }
        }
        returns
    }

    /// Counts a hit of one watchpoint if its condition holds, captures its bytes and makes its
    /// writes. Then returns whether it asks for a return from the routine.
    #[inline(always)]
    fn act(&self, console: &mut Console<impl Model>, index: usize, now: Time) -> Option<bool> {
        let (point, hits) = (self.points.get(index)?, self.notes.hits.get(index)?);
        let condition = point.condition.of(self.code);
        if !condition.is_empty() && evaluate(condition, console, &self.notes, now) == 0 {
            return None;
        }
        let earlier = hits.replace(hits.get().wrapping_add(1));
        if point.kept_hits == 0 || earlier < point.kept_hits {
            let skipped = earlier.min(point.kept_hits) * point.captured.len;
            let captures = Span { first: point.first_capture + skipped, ..point.captured };
            for (&first, capture) in
                point.captured.of(self.captured).iter().zip(captures.of(self.captures))
            {
                capture.set(console.machine.peek_at(&console.cartridge, first.place(), now));
            }
        }
        for Assignment { target, value } in point.assignments.of(self.assignments) {
            let value = evaluate(value.of(self.code), console, &self.notes, now);
            target.write(console, value as i64, now);
        }
        Some(point.returns != 0)
    }
}
