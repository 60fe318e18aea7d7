//! Allocations that are ordered on a stream, and reuse what was freed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytemuck::Pod;

use crate::buffer::Memory;
use crate::device::{allocation_size, same_device};
use crate::{Device, DeviceBuffer, Result, Stream, sys};

/// Every pool of the process, for [`Pool::trim_all`].
static POOLS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// An allocator of device memory for hot loops, made by [`Device::pool`]. Clones share one pool.
///
/// Allocating and freeing a buffer are both queued on the stream that the buffer is allocated for,
/// and neither blocks. The pool keeps freed memory until it is [trimmed](Self::trim) or dropped
/// with its last buffer, both of which wait for the device.
///
/// Other streams may use a buffer too, at a price: the first such use blocks the host until the
/// buffer's own stream is idle, and dropping the buffer then waits for the whole device.
///
/// Where the driver has no pools, before CUDA 11.2 and on some virtual GPUs, each buffer is
/// allocated on its own, and dropping it waits for the device.
///
/// ```no_run
/// # let device = swarmboy_driver::Device::open(0)?;
/// let (pool, stream) = (device.pool()?, device.stream()?);
/// for _ in 0..1000 {
///     let scratch = pool.alloc_zeros_async::<f32>(&stream, 1 << 20)?;
///     // Launch on `stream` here. The next round gets the same memory.
/// }
/// pool.trim()?;
/// # Ok::<(), swarmboy_driver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    /// The driver's pool, or `None` where the driver has no pools.
    raw: Option<sys::Pool>,
    device: Device,
}

/// The device memory that a pool holds, from [`Pool::usage`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// The bytes of GPU memory that a memory pool's live buffers take.
    pub used_bytes: u64,
    /// The bytes of GPU memory that a memory pool has taken from the device, including
    /// `used_bytes`.
    pub reserved_bytes: u64,
}

impl Pool {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let raw = sys::Pool::new(device.context(), device.ordinal())?;
        let shared = Arc::new(Shared { raw, device: device.clone() });
        pools().push(Arc::downgrade(&shared));
        Ok(Self(shared))
    }

    /// Queues on `stream` the allocation of `len` elements with unspecified contents.
    pub fn alloc_async<T: Pod>(&self, stream: &Stream, len: usize) -> Result<DeviceBuffer<T>> {
        let Shared { raw, device } = &*self.0;
        same_device(device.ordinal(), stream.ordinal)?;
        let bytes = allocation_size::<T>(len)?;
        let Some(raw) = raw.as_ref().filter(|_| bytes > 0) else { return device.alloc(len) };
        let address =
            raw.allocate(&stream.raw, bytes).map_err(|error| device.with_sizes(error, bytes))?;
        let (pool, own_stream) = (self.clone(), stream.clone());
        let pool_allocation =
            PoolAllocation { pool, own_stream, address, is_used_elsewhere: AtomicBool::new(false) };
        Ok(DeviceBuffer::new(Memory::Pooled(pool_allocation), device.ordinal(), len))
    }

    /// Queues on `stream` the allocation of `len` zeroed elements. Where the driver has no pools,
    /// the call blocks until the elements are zeroed.
    pub fn alloc_zeros_async<T: Pod>(
        &self,
        stream: &Stream,
        len: usize,
    ) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc_async(stream, len)?;
        stream.zero_async(buffer.as_mut_slice())?;
        // Any stream may use unpooled memory without waiting, so the fill must be done first.
        if self.0.raw.is_none() {
            stream.synchronize()?;
        }
        Ok(buffer)
    }

    /// Allocates a copy of `values` on `stream`, and blocks until the copy is done.
    pub fn alloc_from<T: Pod>(&self, stream: &Stream, values: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc_async(stream, values.len())?;
        stream.upload(values, buffer.as_mut_slice())?;
        Ok(buffer)
    }

    /// Returns the pool's used and reserved memory at this moment. Both are zero where the driver
    /// has no pools.
    pub fn usage(&self) -> Result<PoolUsage> {
        let [used_bytes, reserved_bytes] =
            self.0.raw.as_ref().map_or(Ok([0; 2]), sys::Pool::usage)?;
        Ok(PoolUsage { used_bytes, reserved_bytes })
    }

    /// Gives the pool's unused memory back to the device. If there is any, the call first blocks
    /// until the device's queued work is done.
    pub fn trim(&self) -> Result<()> {
        let PoolUsage { used_bytes, reserved_bytes } = self.usage()?;
        match &self.0.raw {
            Some(raw) if reserved_bytes > used_bytes => raw.trim(),
            _ => Ok(()),
        }
    }

    /// Gives the unused GPU memory of every memory pool that this process has on the GPU `ordinal`
    /// back to the device. The watchdog does this when memory is short.
    pub fn trim_all(ordinal: u32) -> Result<()> {
        let all: Vec<_> = pools().iter().filter_map(Weak::upgrade).map(Self).collect();
        all.iter().filter(|pool| pool.0.device.ordinal() == ordinal).try_for_each(Self::trim)
    }
}

/// Locks the list of the process's pools, and removes those that have been dropped.
fn pools() -> MutexGuard<'static, Vec<Weak<Shared>>> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    pools.retain(|pool| pool.strong_count() > 0);
    pools
}

/// Memory allocated from a pool, to which it returns on drop.
#[derive(Debug)]
pub(crate) struct PoolAllocation {
    pool: Pool,
    /// The stream on which the memory is allocated and freed.
    own_stream: Stream,
    pub address: u64,
    /// Whether a stream other than `own_stream` has used the memory.
    is_used_elsewhere: AtomicBool,
}

impl PoolAllocation {
    /// Makes this pool allocation safe to use on `stream`. The first use on a stream other than
    /// `own_stream`, which allocated it, blocks until `own_stream` is idle, since the allocation
    /// may still be queued there.
    #[inline]
    pub fn prepare_for(&self, stream: &Stream) -> Result<()> {
        if stream.as_raw() != self.own_stream.as_raw()
            && !self.is_used_elsewhere.load(Ordering::Acquire)
        {
            self.own_stream.synchronize()?;
            self.is_used_elsewhere.store(true, Ordering::Release);
        }
        Ok(())
    }
}

impl Drop for PoolAllocation {
    fn drop(&mut self) {
        let Shared { raw, device } = &*self.pool.0;
        // If the wait fails, work may still use the memory, so it is left to go with the pool.
        if let Some(raw) = raw
            && (!*self.is_used_elsewhere.get_mut() || device.synchronize().is_ok())
        {
            // SAFETY: `address` came from this pool's `allocate`, and is freed only here. Either no
            // other stream has used the memory, or the device has just finished all its work.
            let _ = unsafe { raw.free(&self.own_stream.raw, self.address) };
        }
    }
}
