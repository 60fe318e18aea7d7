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

/// The driver's `CUmemPoolProps`, field for field.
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
    /// Creates a pool of device memory, which keeps freed memory until it is trimmed. Returns
    /// `None` if the driver or the device does not support pools.
    pub fn new(context: &Arc<Context>, ordinal: u32) -> Result<Option<Self>> {
        const PINNED: c_int = 1;
        const ON_DEVICE: c_int = 1;
        let (mut device, mut supported): (c_int, c_int) = (0, 0);
        let _current = context.enter()?;
        // SAFETY: each call writes one `int`, to a local `c_int`. A driver that does not know the
        // attribute returns an error.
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
        // SAFETY: `Properties` has the layout of `CUmemPoolProps`, and the driver writes one
        // handle, to the local `handle`.
        unsafe { api::cuMemPoolCreate(&mut handle.0, (&raw const properties).cast())? };
        let pool = Self { context: context.clone(), handle };
        // SAFETY: the pool has just been created, and this attribute's value is a `u64`.
        unsafe { api::cuMemPoolSetAttribute(handle.0, RELEASE_THRESHOLD, &u64::MAX)? };
        Ok(Some(pool))
    }

    /// Queues allocating `bytes` of device memory from the pool, and returns an address that work
    /// queued on `stream` from now on may use. `bytes` must not be zero.
    pub fn allocate(&self, stream: &Stream, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the pool and the stream are borrowed and so live, and the driver writes one
        // address, to the local `address`.
        unsafe {
            api::cuMemAllocFromPoolAsync(
                &mut address,
                bytes,
                self.handle.0,
                stream.enter()?.handle,
            )?
        };
        Ok(address)
    }

    /// Queues on `stream` the freeing of an allocation.
    ///
    /// # Safety
    ///
    /// `address` must come from [`Self::allocate`], and not have been freed. Only work that is
    /// already queued on `stream` may still use the memory.
    pub unsafe fn free(&self, stream: &Stream, address: u64) -> Result<()> {
        // SAFETY: the stream is borrowed and so live. By this function's contract, `address` is a
        // live allocation whose every remaining use comes before the free on `stream`.
        unsafe { api::cuMemFreeAsync(address, stream.enter()?.handle) }
    }

    /// Returns the bytes of GPU memory that a memory pool has in use, and the bytes that it has
    /// taken from the device.
    pub fn usage(&self) -> Result<[u64; 2]> {
        let _current = self.context.enter()?;
        let mut values = [0; 2];
        for (attribute, value) in [USED_BYTES, RESERVED_BYTES].into_iter().zip(&mut values) {
            // SAFETY: the pool is live until `drop`, and the driver writes either attribute as one
            // `u64`, which `value` is.
            unsafe { api::cuMemPoolGetAttribute(self.handle.0, attribute, value)? };
        }
        Ok(values)
    }

    pub fn trim(&self) -> Result<()> {
        // Memory counts as free only once the host has seen its stream pass the free.
        let _current = self.context.enter()?;
        self.context.synchronize()?;
        // SAFETY: the pool is live until `drop`, and trimming releases only unused memory.
        unsafe { api::cuMemPoolTrimTo(self.handle.0, 0) }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter()
            && self.context.synchronize().is_ok()
        {
            // SAFETY: `self` owns the pool, whose handle is not used after `drop`. The device has
            // just finished all the work that could use the pool.
            let _ = unsafe { api::cuMemPoolDestroy(self.handle.0) };
        }
    }
}
