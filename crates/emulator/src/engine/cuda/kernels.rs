//! The emulator's kernels, loaded and ready to launch on one stream.

use bytemuck::Pod;
use swarmboy_driver::{ByValue, Device, DeviceBuffer, Function, LaunchConfig, Stream};
use swarmboy_machine::kernel_args::{Array, KERNELS, KernelArgs};

use crate::{Result, Sha256};

const PTX: &str = include_str!("../../../ptx/emulator.ptx");
const BLOCK: u32 = 128;

/// Returns the SHA-256 of the emulator's GPU code (PTX) in this build.
pub fn ptx_sha256() -> Sha256 {
    Sha256::of(PTX.as_bytes())
}

pub struct Kernels {
    pub stream: Stream,
    /// The loaded kernels, in the order of [`KERNELS`].
    functions: Vec<Function>,
}

impl Kernels {
    pub fn load(device: &Device) -> Result<Self> {
        let module = device.load_ptx(PTX)?;
        let functions =
            KERNELS.iter().map(|name| module.function(name)).collect::<Result<_, _>>()?;
        Ok(Self { stream: device.stream()?, functions })
    }

    /// Queues on the swarm's stream the GPU kernel that the type of `args` names, with `args` as
    /// its arguments.
    ///
    /// # Safety
    ///
    /// The launch and the arrays must be as the documentation of `Args` describes them, and the
    /// arrays must stay allocated until the kernel has run. A dropped `DeviceBuffer` waits for
    /// that.
    pub unsafe fn launch<Args: KernelArgs>(&self, config: LaunchConfig, args: Args) -> Result<()> {
        let index = KERNELS.iter().position(|&name| name == Args::KERNEL).expect("all are listed");
        // SAFETY: the parameters must match the kernel's signature. Every kernel takes address zero
        // of global memory and then its own struct, whose one definition the kernel crate and this
        // one share. By this function's contract, the launch size and the arrays are as that struct
        // requires, and the arrays outlive the kernel.
        Ok(unsafe { self.stream.launch(&self.functions[index], config, (0_u64, ByValue(args))) }?)
    }
}

/// Returns a buffer as a kernel's argument.
pub fn array<T: Pod>(buffer: &DeviceBuffer<T>) -> Array<T> {
    Array::at(buffer.device_ptr())
}

/// Returns the configuration of a kernel launch with at least `count` threads.
pub fn thread_for_each(count: usize) -> LaunchConfig {
    LaunchConfig::new((count as u32).div_ceil(BLOCK), BLOCK)
}

/// Returns the configuration of a kernel launch with `count` blocks.
pub fn block_for_each(count: usize) -> LaunchConfig {
    LaunchConfig::new(count as u32, BLOCK)
}
