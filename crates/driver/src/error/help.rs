//! What to do about each error.

use super::{Error, code};
use crate::size;

impl Error {
    /// Returns advice on how to fix this error, or `None` if no remedy is known.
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

/// Returns the remedy for the driver function `call` failing with `code`, if one is known.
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
        (_, NOT_INITIALIZED) => {
            "CUDA does not survive a fork: start this process with `spawn`, or fork before \
             anything uses the GPU; if it was not forked, check that nvidia-smi works"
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
