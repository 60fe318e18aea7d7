//! The buttons that one env holds.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use swarmboy_machine::mix;

use crate::Error;

/// A set of buttons, as one byte: right, left, up, down, A, B, select and start from bit 0.
///
/// ```
/// use swarmboy::Buttons;
///
/// assert_eq!(Buttons::RIGHT | Buttons::A, Buttons::from_bits(0x11));
/// assert_eq!("right+A".parse::<Buttons>()?.bits(), 0x11);
/// # Ok::<(), swarmboy::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Buttons(u8);

const NAMES: [&str; 8] = ["right", "left", "up", "down", "a", "b", "select", "start"];

#[allow(missing_docs, reason = "the buttons' own names")]
impl Buttons {
    /// The empty set of buttons, in which none is down.
    pub const NONE: Self = Self(0);
    pub const RIGHT: Self = Self(1 << 0);
    pub const LEFT: Self = Self(1 << 1);
    pub const UP: Self = Self(1 << 2);
    pub const DOWN: Self = Self(1 << 3);
    pub const A: Self = Self(1 << 4);
    pub const B: Self = Self(1 << 5);
    pub const SELECT: Self = Self(1 << 6);
    pub const START: Self = Self(1 << 7);
}

impl Buttons {
    /// Returns the set of buttons with these bits: right, left, up, down, A, B, select and start
    /// from bit 0.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Returns the set of buttons as a byte: right, left, up, down, A, B, select and start from bit
    /// 0.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Returns whether this set has every button of `other`.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Returns the random policy's button for one env and step: right, left, up, down, A or B. The
    /// result is a fixed function of the arguments, so an env's buttons do not depend on the size
    /// of its batch.
    pub fn random(seed: u64, env: usize, step: u64) -> Self {
        let hash = mix(mix(mix(seed) ^ env as u64) ^ step);
        Self(1 << (((hash >> 32) * 6) >> 32))
    }
}

impl BitOr for Buttons {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Buttons {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Prints names joined by `+`, or `none`.
impl fmt::Display for Buttons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: Vec<_> =
            (0..8).filter(|bit| self.0 >> bit & 1 == 1).map(|bit| NAMES[bit]).collect();
        if held.is_empty() { f.pad("none") } else { f.pad(&held.join("+")) }
    }
}

/// Parses names joined by `+`, or `none`, in any letter case.
impl FromStr for Buttons {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.split('+').try_fold(Self::NONE, |buttons, name| {
            match NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)) {
                Some(bit) => Ok(buttons | Self(1 << bit)),
                None if name.eq_ignore_ascii_case("none") => Ok(buttons),
                None => Err(Error::UnknownName {
                    what: "button",
                    name: name.into(),
                    known: "right, left, up, down, a, b, select, start",
                }),
            }
        })
    }
}
