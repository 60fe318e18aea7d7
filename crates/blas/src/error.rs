//! Why a product was not made.

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error. Its message says what happened, and [`Error::help`] what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error(transparent)]
    Driver(#[from] swarmboy_driver::Error),
    #[error("{name} is {value}, and the limit is {limit}")]
    #[non_exhaustive]
    Dimension { name: char, value: usize, limit: usize },
    #[error(
        "the leading dimension of {matrix} is {given}, but each of its stored {lines} has {needed} elements"
    )]
    #[non_exhaustive]
    LeadingDimension { matrix: char, given: usize, needed: usize, lines: &'static str },
    #[error("{matrix} has {given} elements, and its shape takes {needed}")]
    #[non_exhaustive]
    Length { matrix: char, given: usize, needed: u128 },
    #[error("there is no room on the host for a product of {m} by {n}")]
    #[non_exhaustive]
    HostMemory { m: usize, n: usize },
    #[error("{gpu} has compute capability {major}.{minor}, and the kernels need 6.1")]
    #[non_exhaustive]
    OldGpu { gpu: String, major: u32, minor: u32 },
}

impl Error {
    /// What the user can do about it.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::Driver(error) => return error.help(),
            Self::Dimension { .. } | Self::HostMemory { .. } => "make the product in parts",
            Self::LeadingDimension { .. } => {
                "check the transposes, and the layout: it is by columns unless `row_major` is asked for"
            }
            Self::Length { .. } => "A is m by k, B is k by n, and C is m by n",
            Self::OldGpu { .. } => "use `matmul`, which falls back on the CPU",
        };
        Some(help.into())
    }

    /// Whether the cause lies in what the caller gave, and not in the computer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Dimension { .. } | Self::LeadingDimension { .. } | Self::Length { .. })
    }
}
