//! Allocations that are ordered on a stream, and reuse what was freed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytemuck::Pod;

use crate::buffer::Memory;
use crate::device::{allocation_size, same_device};
use crate::{Device, DeviceBuffer, Result, Stream, sys};

/// Every pool of the process, for [`Pool::trim_all`].
static POOLS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// An allocator for hot loops, made by [`Device::pool`]. Clones share it.
///
/// Allocating and dropping a buffer are both queued on the stream that it is allocated for, and wait
/// for nothing. The pool keeps what is freed until it is [trimmed](Self::trim) or dropped with its
/// last buffer, both of which wait for the device.
///
/// Another stream may use the buffer too, at a price: its first such use waits on the host for the
/// buffer's own stream, and the drop waits for the whole device.
///
/// Where the driver has no pools, before CUDA 11.2 and on some virtual GPUs, each buffer is
/// allocated on its own.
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
    raw: Option<sys::Pool>,
    device: Device,
}

/// How much memory a pool has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// What its buffers take.
    pub used_bytes: u64,
    /// What it has taken from the device, which includes the former.
    pub reserved_bytes: u64,
}

impl Pool {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let raw = sys::Pool::new(device.context(), device.ordinal())?;
        let shared = Arc::new(Shared { raw, device: device.clone() });
        pools().push(Arc::downgrade(&shared));
        Ok(Self(shared))
    }

    /// Queues allocating `len` elements with unspecified contents.
    pub fn alloc_async<T: Pod>(&self, stream: &Stream, len: usize) -> Result<DeviceBuffer<T>> {
        let Shared { raw, device } = &*self.0;
        same_device(device.ordinal(), stream.ordinal)?;
        let bytes = allocation_size::<T>(len)?;
        let Some(raw) = raw.as_ref().filter(|_| bytes > 0) else { return device.alloc(len) };
        let address =
            raw.allocate(&stream.raw, bytes).map_err(|error| device.with_sizes(error, bytes))?;
        let (pool, home) = (self.clone(), stream.clone());
        let loan = Loan { pool, home, address, has_strayed: AtomicBool::new(false) };
        Ok(DeviceBuffer::new(Memory::Pooled(loan), device.ordinal(), len))
    }

    /// Queues allocating `len` elements of zeros.
    pub fn alloc_zeros_async<T: Pod>(
        &self,
        stream: &Stream,
        len: usize,
    ) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc_async(stream, len)?;
        stream.zero_async(buffer.as_mut_slice())?;
        // Memory that is not from a pool may be used by any stream at once.
        if self.0.raw.is_none() {
            stream.synchronize()?;
        }
        Ok(buffer)
    }

    /// Allocates a copy of `values`, and waits for `stream`.
    pub fn alloc_from<T: Pod>(&self, stream: &Stream, values: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc_async(stream, values.len())?;
        stream.upload(values, buffer.as_mut_slice())?;
        Ok(buffer)
    }

    /// Its memory at this moment. All is zero where the driver has no pools.
    pub fn usage(&self) -> Result<PoolUsage> {
        let [used_bytes, reserved_bytes] =
            self.0.raw.as_ref().map_or(Ok([0; 2]), sys::Pool::usage)?;
        Ok(PoolUsage { used_bytes, reserved_bytes })
    }

    /// Gives back to the device what no buffer uses. If there is any, it waits for the device first.
    pub fn trim(&self) -> Result<()> {
        let PoolUsage { used_bytes, reserved_bytes } = self.usage()?;
        match &self.0.raw {
            Some(raw) if reserved_bytes > used_bytes => raw.trim(),
            _ => Ok(()),
        }
    }

    /// Trims each pool that this process has on a GPU. The watchdog calls it when it backs off.
    pub fn trim_all(ordinal: u32) -> Result<()> {
        let all: Vec<_> = pools().iter().filter_map(Weak::upgrade).map(Self).collect();
        all.iter().filter(|pool| pool.0.device.ordinal() == ordinal).try_for_each(Self::trim)
    }
}

fn pools() -> MutexGuard<'static, Vec<Weak<Shared>>> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    pools.retain(|pool| pool.strong_count() > 0);
    pools
}

/// Memory from a pool. It goes back on drop.
#[derive(Debug)]
pub(crate) struct Loan {
    pool: Pool,
    /// The stream on which it is allocated and freed.
    home: Stream,
    pub address: u64,
    /// Another stream has used it.
    has_strayed: AtomicBool,
}

impl Loan {
    /// Readies the memory for work on `stream`.
    #[inline]
    pub fn admit(&self, stream: &Stream) -> Result<()> {
        if stream.as_raw() != self.home.as_raw() && !self.has_strayed.load(Ordering::Acquire) {
            self.home.synchronize()?;
            self.has_strayed.store(true, Ordering::Release);
        }
        Ok(())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let Shared { raw, device } = &*self.pool.0;
        // If the wait fails, work may still use the memory, so it is left to go with the pool.
        if let Some(raw) = raw
            && (!*self.has_strayed.get_mut() || device.synchronize().is_ok())
        {
            // SAFETY: the pool allocated it, and no other stream's work still uses it.
            let _ = unsafe { raw.free(&self.home.raw, self.address) };
        }
    }
}
