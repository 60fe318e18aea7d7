//! Compiled PTX and its kernels.

use std::ffi::CString;
use std::sync::Arc;

use crate::{Error, Result, sys};

/// Kernels compiled for one device by [`Device::load_ptx`](crate::Device::load_ptx).
///
/// It is unloaded once it and its functions are dropped, after waiting for the device's work.
#[derive(Clone, Debug)]
pub struct Module {
    raw: Arc<sys::Module>,
    ordinal: u32,
}

/// A kernel, to give to [`Stream::launch`](crate::Stream::launch). It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) raw: sys::Function,
    pub(crate) ordinal: u32,
}

impl Module {
    pub(crate) fn new(context: &Arc<sys::Context>, ordinal: u32, ptx: &str) -> Result<Self> {
        let raw = sys::Module::from_ptx(context, &c_string("PTX", ptx)?)?;
        Ok(Self { raw: Arc::new(raw), ordinal })
    }

    /// Finds the kernel that the PTX declares as `.entry name`.
    pub fn function(&self, name: &str) -> Result<Function> {
        let raw = sys::Function::find(&self.raw, &c_string("kernel name", name)?)?
            .ok_or_else(|| Error::NoSuchFunction { name: name.to_owned() })?;
        Ok(Function { raw, ordinal: self.ordinal })
    }
}

fn c_string(what: &'static str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::NulByte { what, offset: error.nul_position() })
}
