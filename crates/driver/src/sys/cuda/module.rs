//! A `CUmodule` and its `CUfunction`s.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use cust::sys::{CUjit_option, CUresult};

use super::{Context, Handle, api};
use crate::{Error, Result};

/// The JIT cuts its log off at this size.
const LOG_BYTES: usize = 16 * 1024;

/// A CUDA module whose code is loaded on a device. Dropping it waits for the device.
#[derive(Debug)]
pub struct Module {
    context: Arc<Context>,
    handle: Handle,
}

impl Module {
    pub fn from_ptx(context: &Arc<Context>, ptx: &CStr) -> Result<Self> {
        // The driver tells a binary image from text by its first bytes, and trusts the sizes in a
        // binary's header. After a space, nothing can be taken for one.
        let text = [b" ", ptx.to_bytes_with_nul()].concat();
        // SAFETY: `text` ends in the `CStr`'s NUL, and its leading space makes the driver read it
        // as text.
        unsafe { Self::from_image(context, &text) }
    }

    /// Loads a CUDA module onto a device, from PTX or from a binary.
    ///
    /// # Safety
    ///
    /// `image` must be text that ends in NUL, or a whole binary that a compiler made.
    pub unsafe fn from_image(context: &Arc<Context>, image: &[u8]) -> Result<Self> {
        let mut log = vec![0_u8; LOG_BYTES];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER as c_int,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES as c_int,
        ];
        // The last byte stays NUL.
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES - 1)];
        let mut handle = Handle::NULL;

        let _current = context.enter()?;
        // SAFETY: by this function's contract, `image` ends in NUL or is a whole binary, so the
        // driver reads only within it. `options` and `values` are equally long, and the log's
        // stated size is less than `log`'s.
        let outcome = unsafe {
            api::cuModuleLoadDataEx(
                &mut handle.0,
                image.as_ptr().cast(),
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        outcome.map_err(|error| with_log(error, &log))?;
        Ok(Self { context: context.clone(), handle })
    }

    /// Returns the address and the size of a `__device__` or `__constant__` variable.
    pub fn global(&self, name: &CStr) -> Result<(u64, usize)> {
        let (_current, mut address, mut bytes) = (self.context.enter()?, 0_u64, 0_usize);
        // SAFETY: the module is live, a `CStr` ends in NUL, and the driver writes an address and a size, to the
        // two locals.
        unsafe {
            api::cuModuleGetGlobal_v2(
                (&raw mut address).cast(),
                (&raw mut bytes).cast(),
                self.handle.0,
                name.as_ptr(),
            )?
        };
        Ok((address, bytes))
    }
}

/// Attaches the JIT's log to a failure, if it wrote one.
fn with_log(error: Error, log: &[u8]) -> Error {
    let log = CStr::from_bytes_until_nul(log).unwrap_or_default().to_string_lossy();
    match (error, log.trim()) {
        (Error::Driver { code, name, .. }, log) if !log.is_empty() => {
            Error::Jit { code, name, log: log.to_owned() }
        }
        (error, _) => error,
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter()
            && self.context.synchronize().is_ok()
        {
            // SAFETY: `self` owns the module, and each `Function` holds an `Arc` of it, so no
            // handle is used again. The device has just finished any queued kernels.
            let _ = unsafe { api::cuModuleUnload(self.handle.0) };
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    module: Arc<Module>,
    pub(super) handle: Handle,
}

impl Function {
    pub fn find(module: &Arc<Module>, name: &CStr) -> Result<Option<Self>> {
        let _current = module.context.enter()?;
        let mut handle = Handle::NULL;
        // SAFETY: the module is borrowed and so live, a `CStr` ends in NUL, and the driver writes
        // one handle, to the local `handle`.
        match unsafe { api::cuModuleGetFunction(&mut handle.0, module.handle.0, name.as_ptr()) } {
            Ok(()) => Ok(Some(Self { module: module.clone(), handle })),
            Err(error) if error.code() == Some(CUresult::CUDA_ERROR_NOT_FOUND as i32) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn as_raw(&self) -> *mut c_void {
        self.handle.0
    }

    /// Returns the value of a `CUfunction_attribute`.
    pub fn attribute(&self, attribute: c_int) -> Result<c_int> {
        let (_current, mut value) = (self.module.context.enter()?, 0);
        // SAFETY: `self.module` keeps the function live, and the driver writes one `int`, to the local `value`.
        unsafe {
            api::cuFuncGetAttribute((&raw mut value).cast(), attribute, self.handle.0)
                .map(|()| value)
        }
    }

    pub fn set_attribute(&self, attribute: c_int, value: c_int) -> Result<()> {
        let _current = self.module.context.enter()?;
        // SAFETY: the function's handle is live, since `self.module` keeps its module loaded.
        unsafe { api::cuFuncSetAttribute(self.handle.0, attribute, value) }
    }

    pub fn active_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        let (_current, mut blocks) = (self.module.context.enter()?, 0_u32);
        let (out, threads) =
            ((&raw mut blocks).cast(), c_int::try_from(threads).unwrap_or(c_int::MAX));
        // SAFETY: `self.module` keeps the function live, and the driver writes one `int`, to the local `blocks`.
        unsafe {
            api::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                out,
                self.handle.0,
                threads,
                shared_bytes,
            )?
        };
        Ok(blocks)
    }

    /// Returns the blocks and the threads in each that fill the GPU best. `shared_bytes_for` takes the place of
    /// `shared_bytes`, and a `limit` of 0 on the threads is none.
    pub fn best_launch(
        &self,
        shared_bytes_for: Option<extern "C" fn(c_int) -> usize>,
        shared_bytes: usize,
        limit: u32,
    ) -> Result<(u32, u32)> {
        let (_current, mut blocks, mut threads) = (self.module.context.enter()?, 0_u32, 0_u32);
        // SAFETY: `self.module` keeps the function live, the callback has the type that the driver calls, and the
        // driver writes one `int` to each local.
        unsafe {
            api::cuOccupancyMaxPotentialBlockSize(
                (&raw mut blocks).cast(),
                (&raw mut threads).cast(),
                self.handle.0,
                shared_bytes_for.map_or(ptr::null_mut(), |callback| callback as *mut c_void),
                shared_bytes,
                c_int::try_from(limit).unwrap_or(0),
            )?;
        }
        Ok((blocks, threads))
    }
}
