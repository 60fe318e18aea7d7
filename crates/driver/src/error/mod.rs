//! What can go wrong.

mod help;

use std::path::PathBuf;

use crate::size;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The driver's result codes that get a treatment of their own.
pub(crate) mod code {
    pub const INVALID_VALUE: i32 = 1;
    pub const OUT_OF_MEMORY: i32 = 2;
    pub const STUB_LIBRARY: i32 = 34;
    pub const DEVICE_UNAVAILABLE: i32 = 46;
    pub const NO_DEVICE: i32 = 100;
    pub const NO_BINARY_FOR_GPU: i32 = 209;
    pub const ECC_UNCORRECTABLE: i32 = 214;
    pub const JIT_COMPILER_NOT_FOUND: i32 = 221;
    pub const UNSUPPORTED_PTX_VERSION: i32 = 222;
    pub const JIT_COMPILATION_DISABLED: i32 = 223;
    pub const INVALID_HANDLE: i32 = 400;
    pub const ILLEGAL_ADDRESS: i32 = 700;
    pub const LAUNCH_OUT_OF_RESOURCES: i32 = 701;
    pub const LAUNCH_TIMEOUT: i32 = 702;
    pub const ASSERT: i32 = 710;
    pub const HARDWARE_STACK_ERROR: i32 = 714;
    pub const LAUNCH_FAILED: i32 = 719;
    pub const SYSTEM_NOT_READY: i32 = 802;
    pub const SYSTEM_DRIVER_MISMATCH: i32 = 803;
    pub const COMPAT_NOT_SUPPORTED: i32 = 804;
}

/// A failure. `Display` says what happened, and [`help`](Self::help) gives the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The `cuda` feature is off.
    #[error("this program was built without CUDA")]
    BuiltWithoutCuda,

    /// The driver library could not be opened.
    #[error("cannot load the CUDA driver {library}: {reason}")]
    #[non_exhaustive]
    NoDriver {
        /// The name or path that was tried.
        library: String,
        /// The system loader's message.
        reason: String,
    },

    /// The driver library lacks a function.
    #[error("the CUDA driver {library} has no function {call}")]
    #[non_exhaustive]
    MissingSymbol {
        /// The name or path of the library.
        library: String,
        /// The function that it lacks.
        call: &'static str,
    },

    /// No device has the ordinal asked for.
    #[error("there is no CUDA device {ordinal}: the driver lists {count}")]
    #[non_exhaustive]
    NoSuchDevice {
        /// The ordinal asked for.
        ordinal: u32,
        /// How many devices there are.
        count: u32,
    },

    /// A driver function failed. A kernel's fault is reported by whichever call comes after it.
    #[error("{call} failed with {name} ({code})")]
    #[non_exhaustive]
    Driver {
        /// The driver function.
        call: &'static str,
        /// Its result code.
        code: i32,
        /// The code's name, from `cuGetErrorName`.
        name: String,
    },

    /// An allocation did not fit.
    #[error(
        "cannot allocate {}: {call} failed with CUDA_ERROR_OUT_OF_MEMORY (2)",
        size(*.requested_bytes)
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The driver function.
        call: &'static str,
        /// The size asked for.
        requested_bytes: u64,
        /// The device's free memory just afterwards. Unknown for pinned host memory.
        free_bytes: Option<u64>,
    },

    /// The driver's JIT compiler rejected some PTX.
    #[error("cannot compile the PTX: cuModuleLoadDataEx failed with {name} ({code})\n{log}")]
    #[non_exhaustive]
    Jit {
        /// The result code.
        code: i32,
        /// The code's name, from `cuGetErrorName`.
        name: String,
        /// The compiler's messages.
        log: String,
    },

    /// No copy of NVRTC could be used.
    #[error("cannot find a usable NVRTC, the CUDA C++ compiler{}", searched(.rejected, .folders))]
    #[non_exhaustive]
    NoNvrtc {
        /// Each copy that was found, with why it could not be used.
        rejected: Vec<String>,
        /// Where it was looked for.
        folders: Vec<PathBuf>,
    },

    /// NVRTC rejected a program or its options.
    #[error("cannot compile {name}: {reason}\n{log}")]
    #[non_exhaustive]
    Compile {
        /// The program's name.
        name: String,
        /// NVRTC's name for the failure.
        reason: String,
        /// The compiler's messages.
        log: String,
    },

    /// A file could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The system's message.
        reason: String,
    },

    /// A module has no kernel of the name asked for.
    #[error("the module has no kernel named {name:?}")]
    #[non_exhaustive]
    NoSuchFunction {
        /// The name asked for.
        name: String,
    },

    /// The kernel of [`Device::warm_up`](crate::Device::warm_up) ran, but gave a wrong result.
    #[error("the warm-up kernel gave {found} instead of {expected}")]
    #[non_exhaustive]
    WrongResult {
        /// The right result.
        expected: u32,
        /// What the device gave.
        found: u32,
    },

    /// The two sides of a copy differ in length.
    #[error("cannot copy {source_len} elements into {destination_len}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The source's length, in elements.
        source_len: usize,
        /// The destination's length, in elements.
        destination_len: usize,
    },

    /// A range is backwards or reaches past the end.
    #[error("the range {start}..{end} does not lie within {len} elements")]
    #[non_exhaustive]
    OutOfRange {
        /// The first index, capped at `usize::MAX`.
        start: usize,
        /// The index after the last, capped at `usize::MAX`.
        end: usize,
        /// The length of what was sliced.
        len: usize,
    },

    /// An allocation's size in bytes overflows.
    #[error("{len} elements of {element_bytes} bytes exceed the address space")]
    #[non_exhaustive]
    SizeOverflow {
        /// The number of elements asked for.
        len: usize,
        /// The size of one.
        element_bytes: usize,
    },

    /// An element type needs a stricter alignment than the driver gives.
    #[error("elements aligned to {alignment} bytes cannot be allocated: the limit is {limit}")]
    #[non_exhaustive]
    Overaligned {
        /// The type's alignment, in bytes.
        alignment: usize,
        /// The alignment of the driver's allocations, in bytes.
        limit: usize,
    },

    /// Resources of two devices met in one call.
    #[error("a resource of device {found} was used on device {expected}")]
    #[non_exhaustive]
    WrongDevice {
        /// The ordinal of the device that was to do the work.
        expected: u32,
        /// The ordinal of the resource's device.
        found: u32,
    },

    /// Text for the driver holds a NUL byte.
    #[error("the {what} has a NUL byte at offset {offset}")]
    #[non_exhaustive]
    NulByte {
        /// Which text it was.
        what: &'static str,
        /// Where the first NUL is, in bytes.
        offset: usize,
    },
}

impl Error {
    /// The driver's result code, even one that is newer than this crate.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Driver { code, .. } | Self::Jit { code, .. } => Some(*code),
            Self::OutOfMemory { .. } => Some(code::OUT_OF_MEMORY),
            _ => None,
        }
    }

    /// Whether the driver ran out of device or pinned memory. The device remains usable.
    pub fn is_out_of_memory(&self) -> bool {
        self.code() == Some(code::OUT_OF_MEMORY)
    }

    /// Whether there is no GPU to use: no working driver, no device, or a build without CUDA.
    ///
    /// A wrong ordinal on a machine that has devices does not count.
    pub fn is_unavailable(&self) -> bool {
        match self {
            Self::BuiltWithoutCuda | Self::NoDriver { .. } | Self::MissingSymbol { .. } => true,
            Self::NoSuchDevice { count, .. } => *count == 0,
            Self::Driver { call, code, .. } => {
                *call == "cuInit" || matches!(*code, code::NO_DEVICE | code::DEVICE_UNAVAILABLE)
            }
            _ => false,
        }
    }
}

fn searched(rejected: &[String], folders: &[PathBuf]) -> String {
    let rejected = rejected.iter().map(|copy| format!("\n  found {copy}"));
    rejected
        .chain(folders.iter().map(|folder| format!("\n  looked in {}", folder.display())))
        .collect()
}
