//! Where a swarm runs.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::Error;

/// The choice of what emulates a swarm's envs: the fast emulator on a GPU or the CPU, or the slow
/// reference emulator on the CPU. Every backend gives the same results, to the clock and the pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Whichever of `Cpu` and `Cuda` is faster for the batch size.
    #[default]
    Auto,
    /// The fast executor on the CPU, by default on every core.
    Cpu,
    /// The fast executor on an NVIDIA GPU. This backend never falls back to the CPU.
    Cuda,
    /// The plain, slow executor on the CPU: the reference that the other backends are checked
    /// against.
    Precise,
}

impl Backend {
    /// The list of all the backends that a swarm can be asked to run on, with [`Self::Auto`] first.
    pub const ALL: &[Self] = &[Self::Auto, Self::Cpu, Self::Cuda, Self::Precise];

    /// Returns the backend's name in lower case, such as `cuda`, which `parse` takes.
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

/// Parses a backend's name in any letter case. `warp_vec_cpu` and `warp_vec_cuda`, which older
/// scripts use, stand for `cpu` and `cuda`.
impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        static KNOWN: LazyLock<String> = LazyLock::new(|| {
            Vec::from_iter(Backend::ALL.iter().map(|backend| backend.name())).join(", ")
        });
        match &*name.to_ascii_lowercase() {
            "warp_vec_cpu" => Ok(Self::Cpu),
            "warp_vec_cuda" => Ok(Self::Cuda),
            lower => {
                Self::ALL.iter().copied().find(|backend| backend.name() == lower).ok_or_else(|| {
                    Error::UnknownName { what: "backend", name: name.into(), known: &KNOWN }
                })
            }
        }
    }
}
