//! A device's primary context.

use cust::CudaFlags;
use cust::context::CurrentContext;
use cust::device::{Device, DeviceAttribute};

use super::status::through_cust;
use crate::sys::Properties;
use crate::{MemoryInfo, Result};

/// Initialises the driver and counts its devices.
pub fn device_count() -> Result<u32> {
    through_cust(|| {
        cust::init(CudaFlags::empty())?;
        Device::num_devices()
    })
}

/// A reference to a primary context, released on drop.
#[derive(Debug)]
pub struct Context {
    device: Device,
    primary: cust::context::Context,
}

impl Context {
    /// `ordinal` must be below [`device_count`].
    pub fn retain(ordinal: u32) -> Result<Self> {
        through_cust(|| {
            let device = Device::get_device(ordinal)?;
            let primary = cust::context::Context::new(device)?;
            Ok(Self { device, primary })
        })
    }

    /// Makes it current on this thread. That is never cached, since other code may change it.
    pub(super) fn bind(&self) -> Result<()> {
        through_cust(|| CurrentContext::set_current(&self.primary))
    }

    pub fn properties(&self) -> Result<Properties> {
        let attribute = |which| self.device.get_attribute(which).map(i32::cast_unsigned);
        through_cust(|| {
            Ok(Properties {
                name: self.device.name()?,
                compute_capability: (
                    attribute(DeviceAttribute::ComputeCapabilityMajor)?,
                    attribute(DeviceAttribute::ComputeCapabilityMinor)?,
                ),
                multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
            })
        })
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
