//! The forms of observation.

use swarmboy_machine::View;

/// What a step leaves for each env: rows of bytes, top to bottom. The greys are 255, 153, 85 and 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Observation {
    /// 144 rows of 160: the whole screen.
    Full,
    /// 72 rows of 80: the mean of each 2x2 block, rounded down.
    #[default]
    HalfMean,
}

impl Observation {
    /// Its rows, and the bytes in a row.
    pub const fn shape(self) -> (usize, usize) {
        self.view().shape()
    }

    /// The bytes of one env's observation.
    pub const fn bytes(self) -> usize {
        self.shape().0 * self.shape().1
    }

    pub(crate) const fn view(self) -> View {
        match self {
            Self::Full => View::Full,
            Self::HalfMean => View::Mean,
        }
    }
}
