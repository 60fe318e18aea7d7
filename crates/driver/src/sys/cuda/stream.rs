//! A `CUstream`, and the work that can be queued on it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cust::sys::CUstream_flags;

use super::{Context, Event, Function, Handle, api};
use crate::Result;

#[derive(Debug)]
pub struct Stream {
    context: Arc<Context>,
    handle: Handle,
    is_owned: bool,
}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        context.bind()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let mut handle = Handle::NULL;
        // SAFETY: the driver writes one handle.
        unsafe { api::cuStreamCreateWithPriority(&mut handle.0, flags, 0)? };
        Ok(Self { context: context.clone(), handle, is_owned: true })
    }

    /// # Safety
    ///
    /// `raw` must be null, or a stream of `context` that outlives the result.
    pub unsafe fn borrow(context: &Arc<Context>, raw: *mut c_void) -> Result<Self> {
        Ok(Self { context: context.clone(), handle: Handle(raw), is_owned: false })
    }

    pub fn as_raw(&self) -> *mut c_void {
        self.handle.0
    }

    /// Binds the context, and gives the handle to call the driver with.
    pub(super) fn enter(&self) -> Result<*mut c_void> {
        self.context.bind().map(|()| self.handle.0)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { api::cuStreamSynchronize(self.enter()?) }
    }

    /// Waits for a copy of borrowed host memory. That may be pinned, and the copy then outlasts the
    /// call that queued it, so a failed wait falls back on waiting for the whole device. If that
    /// fails too, the driver offers no other way to wait.
    pub fn finish_host_copy(&self) -> Result<()> {
        self.synchronize().inspect_err(|_| {
            let _ = self.context.synchronize();
        })
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { api::cuEventRecord(event.handle.0, self.enter()?) }
    }

    pub fn wait(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { api::cuStreamWaitEvent(self.enter()?, event.handle.0, 0) }
    }

    /// # Safety
    ///
    /// Both sides must hold `bytes`, and nothing may write `from`, until the copy is done.
    pub unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the handle is live, and the caller vouches for the memory.
        unsafe { api::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.enter()?) }
    }

    /// # Safety
    ///
    /// Both sides must hold `bytes`, and nothing may touch `to`, until the copy is done.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the handle is live, and the caller vouches for the memory.
        unsafe { api::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.enter()?) }
    }

    /// # Safety
    ///
    /// Both sides must hold `bytes` until the copy is done, and must not overlap.
    pub unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the handle is live, and the caller vouches for the memory.
        unsafe { api::cuMemcpyDtoDAsync_v2(to, from, bytes, self.enter()?) }
    }

    /// # Safety
    ///
    /// `address` must hold `bytes` until the fill is done.
    pub unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the handle is live, and the caller vouches for the memory.
        unsafe { api::cuMemsetD8Async(address, 0, bytes, self.enter()?) }
    }

    /// # Safety
    ///
    /// `parameters` must point at the kernel's parameters, with which it must be sound to run.
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: [u32; 3],
        block: [u32; 3],
        shared_bytes: u32,
        parameters: &[*const c_void],
    ) -> Result<()> {
        // An empty slice's pointer dangles, and the driver takes null for "no parameters".
        let parameters = match parameters {
            [] => ptr::null_mut(),
            _ => parameters.as_ptr().cast_mut().cast(),
        };
        // SAFETY: both handles are live, and the caller vouches for the kernel. The driver only
        // reads the parameters, and has copied them when it returns.
        unsafe {
            api::cuLaunchKernel(
                function.handle.0,
                grid[0],
                grid[1],
                grid[2],
                block[0],
                block[1],
                block[2],
                shared_bytes,
                self.enter()?,
                parameters,
                ptr::null_mut(),
            )
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_owned
            && let Ok(handle) = self.enter()
        {
            // SAFETY: the handle is not used again, and the driver finishes the queued work.
            let _ = unsafe { api::cuStreamDestroy_v2(handle) };
        }
    }
}
