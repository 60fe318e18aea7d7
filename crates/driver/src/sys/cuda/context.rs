//! A device's primary context.

use std::ffi::{c_int, c_void};

use cust::CudaFlags;
use cust::context::{ContextHandle, CurrentContext};
use cust::device::Device;

use super::api;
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
        // `cust` makes the context current.
        let _callers = Restore(Some(current()?));
        through_cust(|| {
            let device = Device::get_device(ordinal)?;
            let primary = cust::context::Context::new(device)?;
            Ok(Self { primary })
        })
    }

    /// Makes the context current on this thread, and leaves it so.
    pub fn bind(&self) -> Result<()> {
        through_cust(|| CurrentContext::set_current(&self.primary))
    }

    /// Makes the context current on this thread until the result is dropped.
    pub(super) fn enter(&self) -> Result<Restore> {
        match current()? {
            callers if callers == self.as_raw() => Ok(Restore(None)),
            callers => self.bind().map(|()| Restore(Some(callers))),
        }
    }

    /// Returns the value of a `CUlimit`.
    pub fn limit(&self, limit: c_int) -> Result<usize> {
        let (_current, mut value) = (self.enter()?, 0_usize);
        // SAFETY: the driver writes one `size_t`, to the local `value`.
        unsafe { api::cuCtxGetLimit((&raw mut value).cast(), limit).map(|()| value) }
    }

    pub fn set_limit(&self, limit: c_int, value: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the call takes only numbers, which the driver checks.
        unsafe { api::cuCtxSetLimit(limit, value) }
    }

    /// Returns the context's `CUfunc_cache`.
    pub fn cache_config(&self) -> Result<c_int> {
        let (_current, mut config) = (self.enter()?, 0);
        // SAFETY: the driver writes one `int`, to the local `config`.
        unsafe { api::cuCtxGetCacheConfig((&raw mut config).cast()).map(|()| config) }
    }

    pub fn set_cache_config(&self, config: c_int) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the call takes only a number, which the driver checks.
        unsafe { api::cuCtxSetCacheConfig(config) }
    }

    pub fn as_raw(&self) -> *mut c_void {
        self.primary.get_inner().cast()
    }

    pub fn memory(&self) -> Result<MemoryInfo> {
        let _current = self.enter()?;
        let (free, total) = through_cust(cust::memory::mem_get_info)?;
        Ok(MemoryInfo { free_bytes: free as u64, total_bytes: total as u64 })
    }

    pub fn synchronize(&self) -> Result<()> {
        let _current = self.enter()?;
        through_cust(CurrentContext::synchronize)
    }
}

/// Makes the caller's context current again when it is dropped, unless that has been current all along.
/// Libraries such as PyTorch take their current device from it.
#[must_use]
pub(super) struct Restore(Option<*mut c_void>);

impl Drop for Restore {
    fn drop(&mut self) {
        if let Some(callers) = self.0 {
            // SAFETY: the driver gave this handle on this thread within the same call, and null means none.
            let _ = unsafe { api::cuCtxSetCurrent(callers) };
        }
    }
}

/// Returns this thread's current context, or null if it has none.
fn current() -> Result<*mut c_void> {
    let mut context = std::ptr::null_mut::<c_void>();
    // SAFETY: the driver writes one handle, to the local `context`.
    unsafe { api::cuCtxGetCurrent((&raw mut context).cast()).map(|()| context) }
}
