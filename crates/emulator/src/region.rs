//! A range of addresses.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::str::FromStr;

use crate::{Error, Result};

const END_OF_MEMORY: usize = 0x1_0000;

/// A range of at least one address, written `C000:C100` in hexadecimal with its end excluded.
///
/// A region can be passed wherever a range of addresses is taken.
///
/// ```
/// let region: swarmboy::Region = "ff80:10000".parse()?;
/// assert_eq!((region.first(), region.last(), region.size()), (0xFF80, 0xFFFF, 128));
/// assert_eq!(region.to_string(), "FF80:10000");
/// # Ok::<(), swarmboy::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    first: u16,
    last: u16,
}

impl Region {
    /// Returns the region that covers a range of addresses. Fails if the range is empty.
    pub fn new(range: impl RangeBounds<u16>) -> Result<Self> {
        let (start, end) = bounds(range);
        Self::between(start, end)
    }

    pub(crate) fn between(start: usize, end: usize) -> Result<Self> {
        let problem = match end {
            _ if start.max(end) > END_OF_MEMORY => "runs past the end of memory",
            _ if end < start => "ends before it starts",
            _ if end == start => "is empty",
            _ => return Ok(Self { first: start as u16, last: (end - 1) as u16 }),
        };
        Err(Error::Region { text: format!("{start:04X}:{end:04X}"), problem })
    }

    /// Returns the region's first address.
    pub fn first(self) -> u16 {
        self.first
    }

    /// Returns the region's last address, which is included.
    pub fn last(self) -> u16 {
        self.last
    }

    /// Returns the number of bytes in the region.
    pub fn size(self) -> usize {
        usize::from(self.last - self.first) + 1
    }
}

/// Returns a range's start (included) and end (excluded).
pub(crate) fn bounds(range: impl RangeBounds<u16>) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start.into(),
        Bound::Excluded(&before) => usize::from(before) + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => usize::from(last) + 1,
        Bound::Excluded(&end) => end.into(),
        Bound::Unbounded => END_OF_MEMORY,
    };
    (start, end)
}

impl RangeBounds<u16> for Region {
    fn start_bound(&self) -> Bound<&u16> {
        Bound::Included(&self.first)
    }

    fn end_bound(&self) -> Bound<&u16> {
        Bound::Included(&self.last)
    }
}

/// Parses `START:END` in hexadecimal. Each address may have `0x` or `$` before it.
impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let error = |problem| Error::Region { text: text.into(), problem };
        let address = |part: &str| {
            let part = part.trim();
            let digits = ["0x", "0X", "$"]
                .iter()
                .find_map(|prefix| part.strip_prefix(prefix))
                .unwrap_or(part);
            if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Err(error("has an address that is not hexadecimal"));
            }
            usize::from_str_radix(digits, 16).map_err(|_| error("runs past the end of memory"))
        };
        let (start, end) = text.split_once(':').ok_or_else(|| error("has no colon"))?;
        Self::between(address(start)?, address(end)?)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04X}:{:04X}", self.first, u32::from(self.last) + 1)
    }
}
