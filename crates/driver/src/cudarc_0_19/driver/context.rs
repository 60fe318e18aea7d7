//! A GPU.

use std::sync::Arc;

use super::sys::{CUfunc_cache, CUlimit};
use super::{Result, Wrap};
use crate::{Device, Pool};

/// The primary context of a GPU, which makes streams, events, modules and pinned memory.
#[derive(Debug)]
pub struct CudaContext {
    pub(super) device: Device,
    pub(super) pool: Pool,
}

impl CudaContext {
    /// Opens a GPU, and as in cudarc makes its context current on this thread.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        let device = Device::open(ordinal.try_into().unwrap_or(u32::MAX)).wrap()?;
        device.bind_to_thread().wrap()?;
        Ok(Arc::new(Self { pool: device.pool().wrap()?, device }))
    }

    /// Returns the number of GPUs that CUDA can see.
    pub fn device_count() -> Result<i32> {
        Ok(Device::count().wrap()?.cast_signed())
    }

    /// Returns the ordinal that this context was opened with.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal() as usize
    }

    /// Returns the GPU's product name.
    pub fn name(&self) -> Result<String> {
        Ok(self.device.name().into())
    }

    /// Returns the GPU's compute capability, as major and minor version.
    pub fn compute_capability(&self) -> Result<(i32, i32)> {
        let (major, minor) = self.device.compute_capability();
        Ok((major.cast_signed(), minor.cast_signed()))
    }

    /// Returns the bytes of the GPU's memory.
    pub fn total_mem(&self) -> Result<usize> {
        Ok(self.device.info().total_bytes as usize)
    }

    /// Returns the free and the total bytes of the GPU's memory.
    pub fn mem_get_info(&self) -> Result<(usize, usize)> {
        let memory = self.device.memory().wrap()?;
        Ok((memory.free_bytes as usize, memory.total_bytes as usize))
    }

    /// Makes the context current on this thread. Only other CUDA libraries need this call.
    pub fn bind_to_thread(&self) -> Result<()> {
        self.device.bind_to_thread().wrap()
    }

    /// Blocks until the work of every stream on the GPU is done.
    pub fn synchronize(&self) -> Result<()> {
        self.device.synchronize().wrap()
    }

    /// Returns one of the context's limits, such as the size of each thread's stack.
    pub fn get_limit(&self, limit: CUlimit) -> Result<usize> {
        self.device.context().limit(limit as i32).wrap()
    }

    /// Sets one of the context's limits.
    pub fn set_limit(&self, limit: CUlimit, value: usize) -> Result<()> {
        self.device.context().set_limit(limit as i32, value).wrap()
    }

    /// Returns how kernels prefer to divide memory between the L1 cache and shared memory.
    pub fn get_cache_config(&self) -> Result<CUfunc_cache> {
        Ok(match self.device.context().cache_config().wrap()? {
            1 => CUfunc_cache::CU_FUNC_CACHE_PREFER_SHARED,
            2 => CUfunc_cache::CU_FUNC_CACHE_PREFER_L1,
            3 => CUfunc_cache::CU_FUNC_CACHE_PREFER_EQUAL,
            _ => CUfunc_cache::CU_FUNC_CACHE_PREFER_NONE,
        })
    }

    /// Sets how kernels prefer to divide memory between the L1 cache and shared memory.
    pub fn set_cache_config(&self, config: CUfunc_cache) -> Result<()> {
        self.device.context().set_cache_config(config as i32).wrap()
    }

    /// Returns this GPU as a [`Device`] of this crate's own API. cudarc has no such method.
    pub fn as_device(&self) -> &Device {
        &self.device
    }
}
