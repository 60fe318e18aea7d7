//! A device's primary context.

use std::ffi::c_void;

use cust::CudaFlags;
use cust::context::{ContextHandle, CurrentContext};
use cust::device::Device;

use super::status::through_cust;
use crate::{MemoryInfo, Result};

/// Initialises the driver and counts its devices.
pub fn device_count() -> Result<u32> {
    through_cust(|| {
        cust::init(CudaFlags::empty())?;
        Device::num_devices()
    })
}

/// A reference to a GPU's primary CUDA context, which is released on drop.
#[derive(Debug)]
pub struct Context {
    primary: cust::context::Context,
}

impl Context {
    /// Retains the primary context of the device `ordinal`, which must be below [`device_count`].
    pub fn retain(ordinal: u32) -> Result<Self> {
        through_cust(|| {
            let device = Device::get_device(ordinal)?;
            let primary = cust::context::Context::new(device)?;
            Ok(Self { primary })
        })
    }

    /// Makes the context current on this thread. The call is never skipped, since other code may
    /// have changed the current context.
    pub fn bind(&self) -> Result<()> {
        through_cust(|| CurrentContext::set_current(&self.primary))
    }

    pub fn as_raw(&self) -> *mut c_void {
        self.primary.get_inner().cast()
    }

    pub fn memory(&self) -> Result<MemoryInfo> {
        self.bind()?;
        let (free, total) = through_cust(cust::memory::mem_get_info)?;
        Ok(MemoryInfo { free_bytes: free as u64, total_bytes: total as u64 })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.bind()?;
        through_cust(CurrentContext::synchronize)
    }
}
