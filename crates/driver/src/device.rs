//! A GPU, and the maker of its resources.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::buffer::Memory;
use crate::{
    DeviceBuffer, DeviceInfo, Error, Event, LaunchConfig, Module, PinnedBuffer, Pool, Result,
    Stream, sys,
};

/// One GPU. Clones share it, and so do devices opened with the same ordinal.
///
/// It retains the GPU's primary context, which it shares with any other CUDA library in the
/// process, and leaves that context's flags alone. Resources keep the context alive by themselves.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    context: Arc<sys::Context>,
    info: DeviceInfo,
    /// Fills new buffers, so that an allocation waits for none of the caller's streams.
    setup: Stream,
}

/// How much memory a device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// What no process is using.
    pub free_bytes: u64,
    /// All that can be allocated.
    pub total_bytes: u64,
}

impl Device {
    /// The number of GPUs that CUDA can see: zero if there is a driver but no device.
    pub fn count() -> Result<u32> {
        match sys::device_count() {
            Err(error) if error.code() == Some(crate::error::code::NO_DEVICE) => Ok(0),
            count => count,
        }
    }

    /// Opens a GPU. Ordinals count from zero, after `CUDA_VISIBLE_DEVICES` is applied.
    pub fn open(ordinal: u32) -> Result<Self> {
        let info = Self::describe(ordinal)?;
        let context = Arc::new(sys::Context::retain(ordinal)?);
        Ok(Self(Arc::new(Shared { info, setup: Stream::new(&context, ordinal)?, context })))
    }

    /// The facts about it that never change.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The ordinal that it was opened with.
    pub fn ordinal(&self) -> u32 {
        self.0.info.ordinal
    }

    /// The product name, such as `NVIDIA H100 80GB HBM3`.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// The compute capability, as major and minor version.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.0.info.compute_capability
    }

    /// The number of streaming multiprocessors.
    pub fn multiprocessors(&self) -> u32 {
        self.0.info.multiprocessors
    }

    /// The device's memory at this moment.
    pub fn memory(&self) -> Result<MemoryInfo> {
        self.0.context.memory()
    }

    /// Waits for the work of every stream, those of other libraries included.
    pub fn synchronize(&self) -> Result<()> {
        self.0.context.synchronize()
    }

    /// Pays for the first allocation, compilation, launch and copies now, so that they stay out of
    /// later timings. It runs a tiny kernel and checks the result.
    pub fn warm_up(&self) -> Result<()> {
        let stream = &self.0.setup;
        let increment = self.load_ptx(include_str!("warm_up.ptx"))?.function("increment")?;
        let mut word = self.alloc_zeros::<u32>(1)?;
        stream.upload(&[41], word.as_mut_slice())?;
        // SAFETY: the kernel takes one pointer and touches the one `u32` behind it.
        unsafe { stream.launch(&increment, LaunchConfig::new(1, 1), (&word,))? };
        let mut result = [0];
        stream.download(word.as_slice(), &mut result)?;
        match result {
            [42] => Ok(()),
            [found] => Err(Error::WrongResult { expected: 42, found }),
        }
    }

    /// Makes a stream. It does not synchronise with CUDA's default stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(&self.0.context, self.ordinal())
    }

    /// Lets work be queued on another library's `CUstream` or `cudaStream_t`, which is not destroyed
    /// on drop. Null is CUDA's default stream.
    ///
    /// # Safety
    ///
    /// `raw` must be null, or a stream of this GPU's primary context that outlives the result, its
    /// clones and the buffers that a [`Pool`] allocates for it. It must not be the per-thread
    /// default stream, unless all of those stay on this thread.
    pub unsafe fn borrow_stream(&self, raw: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller vouches for it.
        let raw = Arc::new(unsafe { sys::Stream::borrow(&self.0.context, raw)? });
        Ok(Stream { raw, ordinal: self.ordinal() })
    }

    /// The `CUcontext`: the GPU's primary context, which CUDA's runtime API also uses.
    pub fn raw_context(&self) -> *mut c_void {
        self.0.context.as_raw()
    }

    /// Makes its context current on this thread, for another library. This crate's own calls do
    /// that by themselves.
    pub fn bind_to_thread(&self) -> Result<()> {
        self.0.context.bind()
    }

    /// Makes a pool, which starts empty.
    pub fn pool(&self) -> Result<Pool> {
        Pool::new(self)
    }

    /// Makes an event, to order streams or to time them.
    pub fn event(&self) -> Result<Event> {
        Event::new(&self.0.context, self.ordinal())
    }

    /// Compiles PTX for this GPU. On failure, [`Error::Jit`] holds the compiler's log.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        Module::from_ptx(self, ptx)
    }

    /// Allocates `len` elements of zeros. Any stream may use them at once.
    pub fn alloc_zeros<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc(len)?;
        self.0.setup.zero_async(buffer.as_mut_slice())?;
        self.0.setup.synchronize()?;
        Ok(buffer)
    }

    /// Allocates a copy of `values`. Any stream may use it at once.
    pub fn alloc_from<T: Pod>(&self, values: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc(values.len())?;
        self.0.setup.upload(values, buffer.as_mut_slice())?;
        Ok(buffer)
    }

    /// Allocates `len` elements of zeros in page-locked host memory.
    pub fn alloc_pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = allocation_size::<T>(len)?;
        let memory = sys::HostMemory::zeroed(&self.0.context, bytes)
            .map_err(|error| with_sizes(error, bytes, || None))?;
        Ok(PinnedBuffer::new(self.clone(), memory, len, self.event()?))
    }

    /// Allocates `len` elements with unspecified contents.
    pub(crate) fn alloc<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let bytes = allocation_size::<T>(len)?;
        let memory = sys::DeviceMemory::new(&self.0.context, bytes)
            .map_err(|error| self.with_sizes(error, bytes))?;
        Ok(DeviceBuffer::new(Memory::Plain(memory), self.ordinal(), len))
    }

    pub(crate) fn with_sizes(&self, error: Error, bytes: usize) -> Error {
        with_sizes(error, bytes, || self.memory().ok().map(|memory| memory.free_bytes))
    }

    pub(crate) fn context(&self) -> &Arc<sys::Context> {
        &self.0.context
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("ordinal", &self.ordinal())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

/// Checks that a resource of the device `found` may be used on the device `expected`.
pub(crate) fn same_device(expected: u32, found: u32) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::WrongDevice { expected, found }) }
}

/// The bytes that `len` elements take, if the driver's allocators can be asked for them.
pub(crate) fn allocation_size<T>(len: usize) -> Result<usize> {
    let (element_bytes, alignment) = (size_of::<T>(), align_of::<T>());
    if alignment > sys::ALIGNMENT {
        return Err(Error::Overaligned { alignment, limit: sys::ALIGNMENT });
    }
    len.checked_mul(element_bytes)
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .ok_or(Error::SizeOverflow { len, element_bytes })
}

/// Adds the figures to an allocator's report that it ran out of memory.
fn with_sizes(error: Error, bytes: usize, free_bytes: impl FnOnce() -> Option<u64>) -> Error {
    match error {
        Error::Driver { call, .. } if error.is_out_of_memory() => {
            Error::OutOfMemory { call, requested_bytes: bytes as u64, free_bytes: free_bytes() }
        }
        other => other,
    }
}
