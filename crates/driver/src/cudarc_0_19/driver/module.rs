//! Loaded code, with its kernels and its variables.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::Arc;

use super::order::LastUse;
use super::slice::Span;
use super::sys::{CUfunction_attribute, CUoccupancy_flags};
use super::{CudaContext, CudaStream, CudaViewMut, Result, Wrap};
use crate::cudarc::nvrtc::Ptx;
use crate::device::same_device;
use crate::module::c_string;
use crate::slice::Region;
use crate::{Function, Module};

/// Compiled kernels that are loaded on one GPU.
#[derive(Debug)]
pub struct CudaModule {
    module: Module,
    ordinal: u32,
    /// The last use of a view of any of its variables.
    last_use: LastUse,
}

/// A kernel, for [`CudaStream::launch_builder`].
#[derive(Clone, Debug)]
pub struct CudaFunction(pub(super) Function);

impl CudaContext {
    /// Compiles PTX for this GPU and loads it.
    pub fn load_module(self: &Arc<Self>, ptx: Ptx) -> Result<Arc<CudaModule>> {
        let module = self.device.load_ptx(&ptx.text().wrap()?).wrap()?;
        Ok(Arc::new(CudaModule {
            module,
            ordinal: self.device.ordinal(),
            last_use: LastUse::new(self)?,
        }))
    }
}

impl CudaModule {
    /// Finds a kernel by its name.
    pub fn load_function(self: &Arc<Self>, fn_name: &str) -> Result<CudaFunction> {
        Ok(CudaFunction(self.module.function(fn_name).wrap()?))
    }

    /// Returns the bytes of a `__constant__` or `__device__` variable.
    pub fn get_global<'a>(
        self: &'a Arc<Self>,
        name: &str,
        stream: &'a Arc<CudaStream>,
    ) -> Result<CudaViewMut<'a, u8>> {
        same_device(self.ordinal, stream.stream.ordinal).wrap()?;
        let (address, len) =
            self.module.raw.global(&c_string("variable name", name).wrap()?).wrap()?;
        let region = Region { address, len, ordinal: self.ordinal };
        Ok(CudaViewMut(Span { region, stream, last_use: &self.last_use }, PhantomData))
    }
}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident = $attribute:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Result<i32> {
            self.get_attribute(CUfunction_attribute::$attribute)
        }
    )*};
}

impl CudaFunction {
    /// Returns one of the kernel's attributes.
    pub fn get_attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        self.0.raw.attribute(attribute as i32).wrap()
    }

    /// Sets one of the kernel's attributes.
    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result<()> {
        self.0.raw.set_attribute(attribute as i32, value).wrap()
    }

    attributes! {
        /// Returns the registers of each thread.
        num_regs = CU_FUNC_ATTRIBUTE_NUM_REGS;
        /// Returns the bytes of static shared memory in each block.
        shared_size_bytes = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        /// Returns the bytes of constant memory that the kernel needs.
        const_size_bytes = CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES;
        /// Returns the bytes of local memory of each thread.
        local_size_bytes = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
        /// Returns the most threads that a block may have.
        max_threads_per_block = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        /// Returns the compute capability that the PTX is for, times ten.
        ptx_version = CU_FUNC_ATTRIBUTE_PTX_VERSION;
        /// Returns the compute capability that the binary is for, times ten.
        binary_version = CU_FUNC_ATTRIBUTE_BINARY_VERSION;
    }

    /// Returns how many blocks of this size one multiprocessor can run at once.
    pub fn occupancy_max_active_blocks_per_multiprocessor(
        &self,
        block_size: u32,
        dynamic_smem_size: usize,
        _flags: Option<CUoccupancy_flags>,
    ) -> Result<u32> {
        self.0.raw.active_blocks(block_size, dynamic_smem_size).wrap()
    }

    /// Returns the fewest blocks, and the threads in each, that occupy the GPU as fully as the kernel can.
    pub fn occupancy_max_potential_block_size(
        &self,
        block_size_to_dynamic_smem_size: extern "C" fn(block_size: c_int) -> usize,
        dynamic_smem_size: usize,
        block_size_limit: u32,
        _flags: Option<CUoccupancy_flags>,
    ) -> Result<(u32, u32)> {
        self.0
            .raw
            .best_launch(Some(block_size_to_dynamic_smem_size), dynamic_smem_size, block_size_limit)
            .wrap()
    }

    /// Returns this kernel as a [`Function`] of this crate's own API. cudarc has no such method.
    pub fn as_function(&self) -> &Function {
        &self.0
    }
}
