//! A GPU, with its stream and its modules.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, PoisonError, RwLock};

use super::{CudaFunction, Result};
use crate::cudarc::nvrtc::Ptx;
use crate::{Device, Function, Pool, Stream};

/// A GPU in the cudarc-style API. All its allocations, copies and launches are ordered on one
/// stream.
#[derive(Debug)]
pub struct CudaDevice {
    device: Device,
    pub(super) stream: Stream,
    pub(super) pool: Pool,
    modules: RwLock<BTreeMap<String, BTreeMap<&'static str, Function>>>,
}

impl CudaDevice {
    /// Opens a GPU whose work is queued on CUDA's default stream.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        // SAFETY: `borrow_stream` accepts null, which is the default stream and is never destroyed.
        Self::open(ordinal, |device| unsafe { device.borrow_stream(ptr::null_mut()) })
    }

    /// Opens a GPU whose work is queued on a new stream of its own.
    pub fn new_with_stream(ordinal: usize) -> Result<Arc<Self>> {
        Self::open(ordinal, Device::stream)
    }

    fn open(
        ordinal: usize,
        stream: impl FnOnce(&Device) -> crate::Result<Stream>,
    ) -> Result<Arc<Self>> {
        let device = Device::open(ordinal.try_into().unwrap_or(u32::MAX))?;
        // As in cudarc, the caller may go on with raw calls.
        device.bind_to_thread()?;
        let (stream, pool) = (stream(&device)?, device.pool()?);
        Ok(Arc::new(Self { device, stream, pool, modules: RwLock::default() }))
    }

    /// Returns the number of GPUs that CUDA can see.
    pub fn count() -> Result<i32> {
        Ok(Device::count()?.cast_signed())
    }

    /// Returns the ordinal that this device was opened with.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal() as usize
    }

    /// Returns the GPU's product name.
    pub fn name(&self) -> Result<String> {
        Ok(self.device.name().into())
    }

    /// Makes the GPU's primary context current on this thread. Only other CUDA libraries need this
    /// call.
    pub fn bind_to_thread(&self) -> Result<()> {
        Ok(self.device.bind_to_thread()?)
    }

    /// Blocks until the work queued on this device's own stream is done.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Loads PTX, and keeps the kernels `func_names` under `module_name`, replacing any module of
    /// that name. Fails if the PTX does not compile or lacks one of the kernels.
    pub fn load_ptx(&self, ptx: Ptx, module_name: &str, func_names: &[&'static str]) -> Result<()> {
        let module = self.device.load_ptx(&ptx.text()?)?;
        let functions = func_names.iter().map(|&name| Ok((name, module.function(name)?)));
        let functions = functions.collect::<Result<_>>()?;
        self.modules
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(module_name.into(), functions);
        Ok(())
    }

    /// Returns whether [`Self::load_ptx`] has loaded the kernel `func_name` under `module_name`.
    pub fn has_func(self: &Arc<Self>, module_name: &str, func_name: &str) -> bool {
        self.get_func(module_name, func_name).is_some()
    }

    /// Returns the kernel `func_name` that [`Self::load_ptx`] has loaded under `module_name`, or
    /// `None` if there is none.
    pub fn get_func(self: &Arc<Self>, module_name: &str, func_name: &str) -> Option<CudaFunction> {
        let modules = self.modules.read().unwrap_or_else(PoisonError::into_inner);
        let function = modules.get(module_name)?.get(func_name)?.clone();
        Some(CudaFunction { function, device: self.clone() })
    }

    /// Returns this GPU as a [`Device`] of this crate's own API. cudarc has no such method.
    pub fn as_device(&self) -> &Device {
        &self.device
    }

    /// Returns this device's stream as a [`Stream`] of this crate's own API. cudarc has no such
    /// method.
    pub fn as_stream(&self) -> &Stream {
        &self.stream
    }
}
