//! A GPU, with its stream and its modules.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, PoisonError, RwLock};

use super::{CudaFunction, Result};
use crate::cudarc::nvrtc::Ptx;
use crate::{Device, Function, Pool, Stream};

/// A GPU. All its allocations, copies and launches are ordered on one stream.
#[derive(Debug)]
pub struct CudaDevice {
    device: Device,
    pub(super) stream: Stream,
    pub(super) pool: Pool,
    modules: RwLock<BTreeMap<String, BTreeMap<&'static str, Function>>>,
}

impl CudaDevice {
    /// Opens a GPU, to work on CUDA's default stream.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        // SAFETY: null is the default stream.
        Self::open(ordinal, |device| unsafe { device.borrow_stream(ptr::null_mut()) })
    }

    /// Opens a GPU, to work on a stream of its own.
    pub fn new_with_stream(ordinal: usize) -> Result<Arc<Self>> {
        Self::open(ordinal, Device::stream)
    }

    fn open(
        ordinal: usize,
        stream: impl FnOnce(&Device) -> crate::Result<Stream>,
    ) -> Result<Arc<Self>> {
        let device = Device::open(ordinal.try_into().unwrap_or(u32::MAX))?;
        let (stream, pool) = (stream(&device)?, device.pool()?);
        Ok(Arc::new(Self { device, stream, pool, modules: RwLock::default() }))
    }

    /// The number of GPUs.
    pub fn count() -> Result<i32> {
        Ok(Device::count()?.cast_signed())
    }

    /// The ordinal that it was opened with.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal() as usize
    }

    /// The product name.
    pub fn name(&self) -> Result<String> {
        Ok(self.device.name().into())
    }

    /// Makes its context current on this thread. Only other libraries need that.
    pub fn bind_to_thread(&self) -> Result<()> {
        Ok(self.device.bind_to_thread()?)
    }

    /// Waits for the work on its stream.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Loads PTX, and keeps the named kernels under `module_name`, in place of any that were there.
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

    /// Whether [`Self::get_func`] would find that kernel.
    pub fn has_func(self: &Arc<Self>, module_name: &str, func_name: &str) -> bool {
        self.get_func(module_name, func_name).is_some()
    }

    /// A kernel that [`Self::load_ptx`] has loaded.
    pub fn get_func(self: &Arc<Self>, module_name: &str, func_name: &str) -> Option<CudaFunction> {
        let modules = self.modules.read().unwrap_or_else(PoisonError::into_inner);
        let function = modules.get(module_name)?.get(func_name)?.clone();
        Some(CudaFunction { function, device: self.clone() })
    }

    /// The same GPU in this crate's own API. cudarc has no such method.
    pub fn as_device(&self) -> &Device {
        &self.device
    }

    /// Its stream in this crate's own API. cudarc has no such method.
    pub fn as_stream(&self) -> &Stream {
        &self.stream
    }
}
