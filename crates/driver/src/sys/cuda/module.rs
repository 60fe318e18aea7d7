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

        context.bind()?;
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
        if self.context.synchronize().is_ok() {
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
        module.context.bind()?;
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

    pub fn allow_shared_bytes(&self, bytes: u32) -> Result<()> {
        const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
        self.module.context.bind()?;
        let bytes = c_int::try_from(bytes).unwrap_or(c_int::MAX);
        // SAFETY: the function's handle is live, since `self.module` keeps its module loaded.
        unsafe { api::cuFuncSetAttribute(self.handle.0, MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes) }
    }
}
