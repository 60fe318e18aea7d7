//! One machine's end of a link cable.
//!
//! The two machines of a pair run in turns, so either may be ahead of the other. A machine therefore only
//! *posts* a write that concerns the cable. [`crate::link`] carries the writes out, with the edges of
//! the serial clock, in the order of their instants.

use bitflags::bitflags;
use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::serial::HALF_PERIODS;
use crate::codec::{self, InvalidState, Reader, Writer, require, within};
use crate::time::DotTime;

/// The most dots from a state's present to the end of its pair's frame, which is three frames.
const LATEST_FRAME_END: u32 = 3 * 70_224;

/// What a serial port does on the cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Role {
    Idle,
    /// It has a transfer, and waits for the other machine's clock.
    Listening,
    /// It has a transfer, and gives the clock.
    Clocking,
}

/// The writes that a machine has made and the cable has not seen yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Posted(u8);

bitflags! {
    impl Posted: u8 {
        const SB = 1;
        const SC = 2;
        const DIV = 4;
        const IF = 8;
    }
}

/// The times of a serial clock.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edges {
    pub next: DotTime,
    /// The dots from one edge to the next. Every second edge moves a bit.
    pub half_period: u32,
}

/// A serial port as the cable sees it, and how far its machine may run.
#[derive(Clone, Copy, Zeroable, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Cable {
    /// The instant at which the pair's frame ends. It is the same moment for both machines, and relates
    /// their two clocks.
    pub frame_end: DotTime,
    /// The instant up to which the cable has been worked out.
    pub settled: DotTime,
    /// The earliest instant at which the port's transfer can end, if it has one.
    pub earliest_end: DotTime,
    /// The port's clock, while it is [`Role::Clocking`].
    pub edges: Edges,
    /// The clock as a posted write to SC or DIV leaves it.
    pub posted_edges: Edges,
    /// The instant of the posted writes, or of the read that the machine waits to make.
    pub access: DotTime,
    /// The instant at which the transfer ends, if the machine `has_not_seen_end`.
    pub end: DotTime,
    pub role: Role,
    /// The half periods that the transfer still takes.
    pub left: u8,
    pub posted: Posted,
    /// What SB holds until a posted write to it is carried out.
    pub old_sb: u8,
    /// Whether the machine stands before an instruction whose read needs the other machine's past.
    pub waits_to_read: bool,
    /// Whether a transfer has ended a few clocks ahead of the machine.
    pub has_not_seen_end: bool,
    _padding: [u8; 2],
}

impl Cable {
    /// Returns an idle end of a cable, at `now` in a frame that ends at `frame_end`.
    pub fn new(now: DotTime, frame_end: DotTime) -> Self {
        Self { frame_end, settled: now, earliest_end: now, ..Self::zeroed() }
    }

    /// Returns the dots from the end of the pair's frame to an instant, by which the instants of the two
    /// machines compare.
    #[inline(always)]
    pub fn shared(&self, instant: DotTime) -> i32 {
        instant.since(self.frame_end) as i32
    }

    /// Converts a time that [`Self::shared`] has given in either machine to this machine's clock.
    #[inline(always)]
    pub fn own(&self, shared: i32) -> DotTime {
        self.frame_end + shared as u32
    }

    /// Writes the cable's section of a state. What is not in use is written as zeros.
    pub fn save(&self, out: &mut dyn Writer, now: DotTime) {
        let old_sb = if self.posted.contains(Posted::SB) { self.old_sb } else { 0 };
        out.bytes(&[
            self.role as u8,
            self.left,
            self.posted.0,
            old_sb,
            self.has_not_seen_end.into(),
        ]);
        let (clocks, posts_clock) =
            (self.role == Role::Clocking, self.posted.intersects(Posted::SC | Posted::DIV));
        for (is_used, dots) in [
            (true, self.frame_end.since(now)),
            (clocks, self.edges.next.since(now)),
            (clocks, self.edges.half_period),
            (posts_clock, self.posted_edges.next.since(now)),
            (posts_clock, self.posted_edges.half_period),
            (!self.posted.is_empty(), self.access.since(now)),
            (self.has_not_seen_end, self.end.since(now)),
        ] {
            out.u32(if is_used { dots } else { 0 });
        }
    }

    pub fn load(input: &mut Reader, now: DotTime) -> codec::Result<Self> {
        const NAME: &str = "link cable";
        let [role, left, posted, old_sb] = input.array()?;
        let roles = [Role::Idle, Role::Listening, Role::Clocking];
        let role = *roles.get(usize::from(role)).ok_or(InvalidState::Field(NAME))?;
        require(NAME, left <= HALF_PERIODS && (left == 0) == (role == Role::Idle))?;
        require(NAME, role != Role::Listening || left % 2 == 0)?;
        let posted = Posted::from_bits(posted).ok_or(InvalidState::Field(NAME))?;
        let has_not_seen_end = input.bool(NAME)?;
        let mut dots = |most: u32| {
            within(NAME, input.u32()? as i32, -(most as i32)..=most as i32).map(i32::cast_unsigned)
        };
        let frame_end = now + dots(LATEST_FRAME_END)?;
        let mut edges =
            || Ok(Edges { next: now + dots(512)?, half_period: within(NAME, dots(256)?, ..=256)? });
        let (edges, posted_edges) = (edges()?, edges()?);
        let (access, end) = (now + dots(64)?, now + dots(64)?);
        let cable = Self::new(now, frame_end);
        Ok(Self {
            edges,
            posted_edges,
            access,
            end,
            role,
            left,
            posted,
            old_sb,
            has_not_seen_end,
            ..cable
        })
    }
}
