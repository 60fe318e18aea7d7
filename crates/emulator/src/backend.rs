//! Where a swarm runs.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// Where a swarm runs. Every backend gives the same results, to the clock and the pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Whichever of `Cpu` and `Cuda` is faster for the batch size.
    #[default]
    Auto,
    /// The fast executor on every core.
    Cpu,
    /// The fast executor on an NVIDIA GPU. It never falls back to the CPU.
    Cuda,
    /// The plain, slow executor on every core: the reference that the others are checked against.
    Precise,
}

impl Backend {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Precise => "precise",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut all = [Self::Auto, Self::Cpu, Self::Cuda, Self::Precise].into_iter();
        all.find(|backend| backend.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::UnknownName {
                what: "backend",
                name: name.into(),
                known: "auto, cpu, cuda, precise",
            }
        })
    }
}
