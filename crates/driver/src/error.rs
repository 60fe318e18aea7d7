//! What can go wrong, and what to do about it.

use std::path::PathBuf;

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

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::BuiltWithoutCuda => "rebuild it with the `cuda` feature",
            Self::NoDriver { .. } => {
                "install the NVIDIA driver, start a container with `--gpus all`, or set \
                 SWARMBOY_CUDA_DRIVER to the library's path"
            }
            Self::MissingSymbol { .. } => {
                "update the NVIDIA driver, and check SWARMBOY_CUDA_DRIVER if it is set"
            }
            Self::NoSuchDevice { count: 0, .. } => FIND_THE_DEVICE,
            Self::NoSuchDevice { count, .. } => {
                return Some(format!("use an ordinal below {count}"));
            }
            Self::Driver { call, code, .. } => driver_help(call, *code)?,
            Self::OutOfMemory { free_bytes: Some(free), .. } => {
                return Some(format!("the device has {} free: {FREE_MEMORY}", size(*free)));
            }
            Self::OutOfMemory { .. } => FREE_MEMORY,
            Self::Jit { code, .. } => driver_help("cuModuleLoadDataEx", *code)
                .unwrap_or("correct the PTX where the log points"),
            Self::NoNvrtc { .. } => {
                "install the CUDA toolkit or `pip install nvidia-cuda-nvrtc-cu12`, or set \
                 SWARMBOY_NVRTC to the library or its folder"
            }
            Self::Compile { .. } => "correct the source or the options where the log points",
            Self::File { .. } => "give the path of PTX text; a cubin or a fatbin is not taken",
            Self::NoSuchFunction { .. } => {
                "C++ mangles a kernel's name unless it is `extern \"C\"`: use the name after \
                 `.entry` in the PTX, or give its own to `Program::kernel`"
            }
            Self::WrongResult { .. } => CHECK_THE_HARDWARE,
            Self::LengthMismatch { .. } => "slice the longer side to the length of the shorter",
            Self::OutOfRange { len, .. } => {
                return Some(format!("use a range with start <= end <= {len}"));
            }
            Self::SizeOverflow { .. } => "ask for fewer elements",
            Self::Overaligned { .. } => "lower the type's `repr(align)`",
            Self::WrongDevice { .. } => {
                "make everything that one call uses from one device; copy through the host"
            }
            Self::NulByte { .. } => "remove it: the text needs no terminator",
        };
        Some(help.to_owned())
    }
}

const FIND_THE_DEVICE: &str =
    "check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it";
const FREE_MEMORY: &str = "ask for less, or stop other programs that use the memory";
const CHECK_THE_HARDWARE: &str =
    "the GPU may be faulty: check `nvidia-smi -q` and the system log for Xid errors";

fn driver_help(call: &str, code: i32) -> Option<&'static str> {
    use code::*;

    Some(match (call, code) {
        (_, OUT_OF_MEMORY) => FREE_MEMORY,
        (_, STUB_LIBRARY) => "take the CUDA toolkit's `stubs` folder off the library path",
        (_, DEVICE_UNAVAILABLE) => {
            "another process may hold the GPU exclusively: check its compute mode with nvidia-smi"
        }
        (_, NO_DEVICE) => FIND_THE_DEVICE,
        (_, NO_BINARY_FOR_GPU) => "build the PTX for this GPU's compute capability or a lower one",
        (_, ECC_UNCORRECTABLE) => CHECK_THE_HARDWARE,
        (_, JIT_COMPILER_NOT_FOUND) => "install the driver's libnvidia-ptxjitcompiler library",
        (_, UNSUPPORTED_PTX_VERSION) => {
            "update the NVIDIA driver, or build the PTX with a toolkit or an NVRTC no newer than the \
             CUDA version that nvidia-smi shows"
        }
        (_, JIT_COMPILATION_DISABLED) => "unset CUDA_DISABLE_PTX_JIT",
        (_, LAUNCH_OUT_OF_RESOURCES) => "launch fewer threads per block",
        (_, LAUNCH_TIMEOUT) => {
            "a kernel outran the display driver's time limit: restart the process, and do less \
             in each launch"
        }
        (_, ILLEGAL_ADDRESS | ASSERT | HARDWARE_STACK_ERROR..=LAUNCH_FAILED) => {
            "a kernel faulted, and this process cannot use the GPU again: restart it, under \
             compute-sanitizer to find the fault"
        }
        (_, SYSTEM_NOT_READY) => "start the driver's services, such as nvidia-fabricmanager",
        (_, SYSTEM_DRIVER_MISMATCH | COMPAT_NOT_SUPPORTED) => {
            "the driver library does not match the kernel module: reboot after a driver update, \
             or take `cuda/compat` off the library path"
        }
        ("cuInit", _) => "check that nvidia-smi works; if it does not, reinstall the NVIDIA driver",
        ("cuLaunchKernel", INVALID_VALUE) => {
            "use 1 to 1,024 threads per block, and a grid and shared memory within the GPU's limits"
        }
        ("cuFuncSetAttribute", INVALID_VALUE) => "ask for no more shared memory than the GPU has",
        ("cuEventElapsedTime", INVALID_HANDLE) => "record both events on a stream first",
        _ => return None,
    })
}

fn searched(rejected: &[String], folders: &[PathBuf]) -> String {
    let rejected = rejected.iter().map(|copy| format!("\n  found {copy}"));
    rejected
        .chain(folders.iter().map(|folder| format!("\n  looked in {}", folder.display())))
        .collect()
}

/// A number of bytes in the largest binary unit that it fills.
fn size(bytes: u64) -> String {
    [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift != 0)
        .map_or_else(
            || format!("{bytes} bytes"),
            |(shift, unit)| format!("{:.1} {unit}", bytes as f64 / (1_u64 << shift) as f64),
        )
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_take_the_largest_unit() {
        assert_eq!(size(1023), "1023 bytes");
        assert_eq!(size(1024), "1.0 KiB");
        assert_eq!(size(3 << 29), "1.5 GiB");
    }
}
