//! The crate's error type.

mod help;

use std::path::PathBuf;

use crate::size;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The driver's result codes that this crate handles specially or has advice for.
pub(crate) mod code {
    pub const INVALID_VALUE: i32 = 1;
    pub const OUT_OF_MEMORY: i32 = 2;
    pub const NOT_INITIALIZED: i32 = 3;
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

/// An error from the CUDA driver, from NVRTC, or from this crate's checks of its arguments.
/// `Display` says what happened, and [`help`](Self::help) gives the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The crate was built without its `cuda` feature, so no GPU can be used.
    #[error("this program was built without CUDA")]
    BuiltWithoutCuda,

    /// The driver library could not be opened.
    #[error("cannot load the CUDA driver {library}: {reason}")]
    #[non_exhaustive]
    NoDriver {
        /// The name or path of the library that was tried.
        library: String,
        /// The system loader's message.
        reason: String,
    },

    /// The driver library lacks a function that was called.
    #[error("the CUDA driver {library} has no function {call}")]
    #[non_exhaustive]
    MissingSymbol {
        /// The name or path of the driver library.
        library: String,
        /// The name of the missing function.
        call: &'static str,
    },

    /// No device has the ordinal asked for.
    #[error("there is no CUDA device {ordinal}: the driver lists {count}")]
    #[non_exhaustive]
    NoSuchDevice {
        /// The ordinal asked for.
        ordinal: u32,
        /// The number of devices that the driver lists.
        count: u32,
    },

    /// A driver function failed. A kernel's fault is reported by whichever call comes after it.
    #[error("{call} failed with {name} ({code})")]
    #[non_exhaustive]
    Driver {
        /// The name of the driver function that failed.
        call: &'static str,
        /// The `CUresult` code that the function returned.
        code: i32,
        /// The result code's name, from `cuGetErrorName`.
        name: String,
    },

    /// An allocation of device memory or pinned host memory did not fit.
    #[error(
        "cannot allocate {}: {call} failed with CUDA_ERROR_OUT_OF_MEMORY (2)",
        size(*.requested_bytes)
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The name of the driver function that failed to allocate.
        call: &'static str,
        /// The size of the failed allocation, in bytes.
        requested_bytes: u64,
        /// The device's free memory in bytes just after the failure. `None` for pinned host memory,
        /// or if the driver could not say.
        free_bytes: Option<u64>,
    },

    /// The driver's JIT compiler rejected some PTX.
    #[error("cannot compile the PTX: cuModuleLoadDataEx failed with {name} ({code})\n{log}")]
    #[non_exhaustive]
    Jit {
        /// The `CUresult` code that `cuModuleLoadDataEx` returned.
        code: i32,
        /// The result code's name, from `cuGetErrorName`.
        name: String,
        /// The compiler's messages.
        log: String,
    },

    /// No copy of NVRTC could be used.
    #[error("cannot find a usable NVRTC, the CUDA C++ compiler{}", searched(.rejected, .folders))]
    #[non_exhaustive]
    NoNvrtc {
        /// Each copy of NVRTC that was found, with why it could not be used.
        rejected: Vec<String>,
        /// The folders that were searched for NVRTC.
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

    /// A PTX file could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    File {
        /// The path of the file that could not be read.
        path: PathBuf,
        /// The operating system's error message.
        reason: String,
    },

    /// A module has no kernel of the name asked for.
    #[error("the module has no kernel named {name:?}")]
    #[non_exhaustive]
    NoSuchFunction {
        /// The kernel name asked for.
        name: String,
    },

    /// The kernel of [`Device::warm_up`](crate::Device::warm_up) ran, but gave a wrong result.
    #[error("the warm-up kernel gave {found} instead of {expected}")]
    #[non_exhaustive]
    WrongResult {
        /// The value that the warm-up kernel should have computed.
        expected: u32,
        /// The value that was read back from the device.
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

    /// A range of elements ends before it starts, or reaches past the end of its buffer or slice.
    #[error("the range {start}..{end} does not lie within {len} elements")]
    #[non_exhaustive]
    OutOfRange {
        /// The range's first index, capped at `usize::MAX`.
        start: usize,
        /// The index after the range's last, capped at `usize::MAX`.
        end: usize,
        /// The length of the buffer or slice, in elements.
        len: usize,
    },

    /// An allocation's size in bytes overflows.
    #[error("{len} elements of {element_bytes} bytes exceed the address space")]
    #[non_exhaustive]
    SizeOverflow {
        /// The number of elements asked for.
        len: usize,
        /// The size of one element, in bytes.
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

    /// A buffer, stream, event or kernel of one device was used with another device.
    #[error("a resource of device {found} was used on device {expected}")]
    #[non_exhaustive]
    WrongDevice {
        /// The ordinal of the device that was to do the work.
        expected: u32,
        /// The ordinal of the resource's device.
        found: u32,
    },

    /// Text for the driver or NVRTC holds a NUL byte, which a C string cannot.
    #[error("the {what} has a NUL byte at offset {offset}")]
    #[non_exhaustive]
    NulByte {
        /// The kind of text, such as `"PTX"` or `"kernel name"`.
        what: &'static str,
        /// The offset of the first NUL in the text, in bytes.
        offset: usize,
    },
}

impl Error {
    /// Returns the driver's result code, even one that is newer than this crate, or `None` if the
    /// error did not come from a driver function.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Driver { code, .. } | Self::Jit { code, .. } => Some(*code),
            Self::OutOfMemory { .. } => Some(code::OUT_OF_MEMORY),
            _ => None,
        }
    }

    /// Returns whether the driver ran out of device or pinned memory. The device remains usable.
    pub fn is_out_of_memory(&self) -> bool {
        self.code() == Some(code::OUT_OF_MEMORY)
    }

    /// Returns whether the error means that there is no GPU to use: no working driver, no available
    /// device, or a build without CUDA.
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

/// Lists the rejected copies of NVRTC and the searched folders, one to a line.
fn searched(rejected: &[String], folders: &[PathBuf]) -> String {
    let rejected = rejected.iter().map(|copy| format!("\n  found {copy}"));
    rejected
        .chain(folders.iter().map(|folder| format!("\n  looked in {}", folder.display())))
        .collect()
}
