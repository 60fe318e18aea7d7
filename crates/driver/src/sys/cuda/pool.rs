//! A `CUmemoryPool`.

use std::ffi::c_int;
use std::sync::Arc;

use super::{Context, Handle, Stream, api};
use crate::Result;

const POOLS_SUPPORTED: c_int = 115;
// A pool's attributes.
const RELEASE_THRESHOLD: c_int = 4;
const RESERVED_BYTES: c_int = 5;
const USED_BYTES: c_int = 7;

/// `CUmemPoolProps`.
#[repr(C)]
struct Properties {
    kind: c_int,
    handle_kinds: c_int,
    location_kind: c_int,
    device: c_int,
    rest: [u64; 9],
}

#[derive(Debug)]
pub struct Pool {
    context: Arc<Context>,
    handle: Handle,
}

impl Pool {
    /// A pool that keeps what is freed until it is trimmed. None if the driver or device has none.
    pub fn new(context: &Arc<Context>, ordinal: u32) -> Result<Option<Self>> {
        const PINNED: c_int = 1;
        const ON_DEVICE: c_int = 1;
        let (mut device, mut supported): (c_int, c_int) = (0, 0);
        context.bind()?;
        // SAFETY: each call writes one `int`. A driver that does not know the attribute refuses it.
        unsafe {
            api::cuDeviceGet((&raw mut device).cast(), ordinal as c_int)?;
            let _ = api::cuDeviceGetAttribute((&raw mut supported).cast(), POOLS_SUPPORTED, device);
        }
        if supported == 0 {
            return Ok(None);
        }
        let properties = Properties {
            kind: PINNED,
            handle_kinds: 0,
            location_kind: ON_DEVICE,
            device,
            rest: [0; 9],
        };
        let mut handle = Handle::NULL;
        // SAFETY: the properties have the driver's layout, and it writes one handle.
        unsafe { api::cuMemPoolCreate(&mut handle.0, (&raw const properties).cast())? };
        let pool = Self { context: context.clone(), handle };
        // SAFETY: the handle is live, and the attribute is a `u64`.
        unsafe { api::cuMemPoolSetAttribute(handle.0, RELEASE_THRESHOLD, &u64::MAX)? };
        Ok(Some(pool))
    }

    /// The address of `bytes`, at least one, that `stream` may use from here on.
    pub fn allocate(&self, stream: &Stream, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: both handles are live, and the driver writes one address.
        unsafe {
            api::cuMemAllocFromPoolAsync(&mut address, bytes, self.handle.0, stream.enter()?)?
        };
        Ok(address)
    }

    /// # Safety
    ///
    /// `address` must come from [`Self::allocate`]. No work may use it but what is on `stream` now.
    pub unsafe fn free(&self, stream: &Stream, address: u64) -> Result<()> {
        // SAFETY: the stream is live, and the caller vouches for the rest.
        unsafe { api::cuMemFreeAsync(address, stream.enter()?) }
    }

    /// The bytes in use, and those taken from the device.
    pub fn usage(&self) -> Result<[u64; 2]> {
        self.context.bind()?;
        let mut values = [0; 2];
        for (attribute, value) in [USED_BYTES, RESERVED_BYTES].into_iter().zip(&mut values) {
            // SAFETY: the handle is live, and the attribute is a `u64`.
            unsafe { api::cuMemPoolGetAttribute(self.handle.0, attribute, value)? };
        }
        Ok(values)
    }

    pub fn trim(&self) -> Result<()> {
        // Memory counts as free only once the host has seen its stream pass the free.
        self.context.synchronize()?;
        // SAFETY: the handle is live.
        unsafe { api::cuMemPoolTrimTo(self.handle.0, 0) }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.context.synchronize().is_ok() {
            // SAFETY: the handle is not used again, and nothing queued uses the pool.
            let _ = unsafe { api::cuMemPoolDestroy(self.handle.0) };
        }
    }
}
