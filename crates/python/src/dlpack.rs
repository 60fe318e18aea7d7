//! DLPack: arrays on a GPU that pass between libraries without a copy.

use std::any::TypeId;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use swarmboy::driver::{self, Device, DeviceBuffer, DeviceSlice, Stream};

use crate::error::Result;

/// The version of DLPack that this speaks. Arrays of before version 1 are given and taken too.
const VERSION: (u32, u32) = (1, 0);
const CUDA: i32 = 2;
// The kinds of element.
const INT: u8 = 0;
const UINT: u8 = 1;
const FLOAT: u8 = 2;
const BOOL: u8 = 6;

/// DLPack's `DLTensor`.
#[repr(C)]
struct Tensor {
    data: u64,
    device: [i32; 2],
    rank: i32,
    kind: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// The stride of each axis in elements, or null if the tensor is contiguous.
    strides: *const i64,
    byte_offset: u64,
}

/// DLPack's `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    owner: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: Tensor,
}

/// DLPack's `DLManagedTensor`, from before version 1.
#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    owner: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// A tensor with its owner, as a capsule holds it.
trait Managed: Sized {
    /// The name of a capsule that nobody has taken the tensor from.
    const UNUSED: &CStr;

    fn new(tensor: Tensor, owner: *mut c_void) -> Self;

    fn owner(&self) -> *mut c_void;

    /// Returns what a capsule holds, or null if it is no unused capsule of this kind.
    fn within(capsule: *mut ffi::PyObject) -> *mut Self {
        // SAFETY: both callers are attached to Python and hold the object. Its pointer is asked for only if it is
        // a capsule of this name.
        unsafe {
            match ffi::PyCapsule_IsValid(capsule, Self::UNUSED.as_ptr()) {
                0 => ptr::null_mut(),
                _ => ffi::PyCapsule_GetPointer(capsule, Self::UNUSED.as_ptr()).cast(),
            }
        }
    }
}

impl Managed for Versioned {
    const UNUSED: &CStr = c"dltensor_versioned";

    fn new(tensor: Tensor, owner: *mut c_void) -> Self {
        Self { version: VERSION.into(), owner, deleter: Some(delete), flags: 0, tensor }
    }

    fn owner(&self) -> *mut c_void {
        self.owner
    }
}

impl Managed for Unversioned {
    const UNUSED: &CStr = c"dltensor";

    fn new(tensor: Tensor, owner: *mut c_void) -> Self {
        Self { tensor, owner, deleter: Some(delete) }
    }

    fn owner(&self) -> *mut c_void {
        self.owner
    }
}

/// Makes the later work on the CUDA stream `second` wait until the work now queued on the stream
/// `first` is done.
pub fn order_streams(device: &Device, first: &Stream, second: &Stream) -> driver::Result<()> {
    let event = device.event()?;
    first.record(&event)?;
    second.wait(&event)
}

/// Calls `act` with another library's CUDA stream, which is borrowed through its raw `handle`.
pub fn with_stream(
    device: &Device,
    handle: usize,
    act: impl FnOnce(&Stream) -> driver::Result<()>,
) -> Result<()> {
    // SAFETY: `borrow_stream` needs null or a stream of this GPU that outlives the result. The
    // handle is a DLPack consumer's stream or the array library's current one, which its owner
    // keeps alive during the call, and the result is dropped here, on the same thread.
    let stream = unsafe { device.borrow_stream(ptr::without_provenance_mut(handle))? };
    Ok(act(&stream)?)
}

/// Another library's array on the GPU. The caller must keep its memory from being reused until the
/// swarm's work on it is done.
pub struct Borrowed<T> {
    _capsule: Py<PyAny>,
    device: Device,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Borrowed<T> {
    /// Borrows an array by DLPack, whose library makes `stream` wait until the array is ready.
    /// Fails unless it is on `device` and is contiguous, with numbers of the size and kind of `T`.
    pub fn new(array: &Bound<'_, PyAny>, device: &Device, stream: &Stream) -> PyResult<Self>
    where
        T: 'static,
    {
        let options = [("stream", stream.as_raw().addr())].into_py_dict(array.py())?;
        let versioned = options.copy()?;
        versioned.set_item("max_version", VERSION)?;
        let capsule = match array.call_method("__dlpack__", (), Some(&versioned)) {
            // That is how a library of before version 1 refuses the keyword.
            Err(error) if error.is_instance_of::<PyTypeError>(array.py()) => {
                array.call_method("__dlpack__", (), Some(&options))
            }
            capsule => capsule,
        }?;
        // SAFETY: by DLPack's rules, a capsule of either name holds a valid tensor for as long as it lives. Every
        // later version begins with its number too, and nothing else is read of one.
        let tensor = unsafe {
            match Versioned::within(capsule.as_ptr()) {
                managed if managed.is_null() => {
                    Unversioned::within(capsule.as_ptr()).as_ref().map(|old| &old.tensor)
                }
                managed => ((*managed).version[0] == VERSION.0).then(|| &(*managed).tensor),
            }
        };
        let tensor = tensor.ok_or_else(|| {
            PyBufferError::new_err("the array has no DLPack capsule of version 1 or earlier")
        })?;
        let axes = |values: *const i64| match values.is_null() {
            true => &[][..],
            // SAFETY: `values` is the tensor's shape or strides and is not null, so by DLPack's
            // rules it points to `rank` values, which live as long as `capsule`.
            false => unsafe { slice::from_raw_parts(values, tensor.rank as usize) },
        };
        let (shape, strides) = (axes(tensor.shape), axes(tensor.strides));
        let after = |axis: usize| shape[axis..].iter().product::<i64>();
        let is_contiguous =
            (0..strides.len()).all(|axis| shape[axis] <= 1 || strides[axis] == after(axis + 1));
        let (kinds, name) = match TypeId::of::<T>() == TypeId::of::<f32>() {
            true => (&[FLOAT][..], "floats"),
            false => (&[INT, UINT, BOOL][..], "integers"),
        };
        let has_type = kinds.contains(&tensor.kind)
            && (usize::from(tensor.bits), tensor.lanes) == (8 * size_of::<T>(), 1);
        let (address, ordinal) = (tensor.data + tensor.byte_offset, device.ordinal());
        if tensor.device != [CUDA, ordinal as i32] {
            return Err(PyValueError::new_err(format!(
                "the array is not on the swarm's GPU, which is number {ordinal}"
            )));
        }
        if !(is_contiguous && has_type && address.is_multiple_of(size_of::<T>() as u64)) {
            return Err(PyValueError::new_err(format!(
                "the array must be contiguous, of {}-byte {name}",
                size_of::<T>()
            )));
        }
        Ok(Self {
            len: after(0) as usize,
            _capsule: capsule.unbind(),
            device: device.clone(),
            address,
            element: PhantomData,
        })
    }

    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        // SAFETY: the elements must be on `device`, be aligned, and stay allocated until the work
        // on them has run. `new` has checked the device, the alignment and the contiguity, and the
        // Python half's `Swarm._ordered` orders any reuse of the memory after the swarm's work.
        unsafe { DeviceSlice::from_raw_parts(&self.device, self.address, self.len) }
    }
}

/// An array at the start of one of a swarm's GPU buffers, for any library's `from_dlpack`. The
/// array keeps the buffer alive.
#[pyclass(frozen, module = "swarmboy._native")]
pub struct DeviceArray {
    pub buffer: Arc<DeviceBuffer<u8>>,
    pub device: Device,
    pub stream: Stream,
    pub shape: Vec<usize>,
    /// The size in bytes of an element of the GPU array. Single bytes are unsigned, and wider
    /// elements are signed.
    pub element_bytes: usize,
}

/// The memory that an exported tensor keeps alive until its deleter runs.
struct Owner {
    _buffer: Arc<DeviceBuffer<u8>>,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

#[pymethods]
impl DeviceArray {
    fn __dlpack_device__(&self) -> (i32, u32) {
        (CUDA, self.device.ordinal())
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, u32)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__())
        {
            return Err(PyBufferError::new_err("it is handed over only in place").into());
        }
        // None is the default stream, and -1 asks for no ordering.
        if let Ok(handle) = usize::try_from(stream.unwrap_or(0)) {
            with_stream(&self.device, handle, |consumer| {
                order_streams(&self.device, &self.stream, consumer)
            })?;
        }
        let shape = Vec::from_iter(self.shape.iter().map(|&len| len as i64));
        let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
        let owner = Box::new(Owner { _buffer: self.buffer.clone(), shape, strides });
        let tensor = Tensor {
            data: self.buffer.device_ptr(),
            device: [CUDA, self.device.ordinal() as i32],
            rank: self.shape.len() as i32,
            kind: if self.element_bytes == 1 { UINT } else { INT },
            bits: 8 * self.element_bytes as u8,
            lanes: 1,
            shape: owner.shape.as_ptr(),
            strides: owner.strides.as_ptr(),
            byte_offset: 0,
        };
        Ok(match max_version {
            Some((1.., _)) => capsule::<Versioned>(py, tensor, owner),
            _ => capsule::<Unversioned>(py, tensor, owner),
        }?)
    }
}

fn capsule<Form: Managed>(py: Python, tensor: Tensor, owner: Box<Owner>) -> PyResult<Bound<PyAny>> {
    let managed = Box::into_raw(Box::new(Form::new(tensor, Box::into_raw(owner).cast())));
    // SAFETY: the thread is attached to Python, the name is static, and `PyCapsule_New` returns
    // a new reference or null. The tensor is deleted once: by the capsule or its consumer, or
    // here if no capsule was made.
    unsafe {
        let capsule = ffi::PyCapsule_New(
            managed.cast(),
            Form::UNUSED.as_ptr(),
            Some(delete_if_unused::<Form>),
        );
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(managed))
    }
}

/// # Safety
///
/// `managed` must come from [`capsule`], and must not have been deleted before.
unsafe extern "C" fn delete<Form: Managed>(managed: *mut Form) {
    // SAFETY: by this function's contract, it and its owner both came from `Box::into_raw`, and neither has been
    // freed.
    drop(unsafe { Box::from_raw(Box::from_raw(managed).owner().cast::<Owner>()) });
}

/// # Safety
///
/// Only Python may call this, as the destructor of a [`capsule`].
unsafe extern "C" fn delete_if_unused<Form: Managed>(capsule: *mut ffi::PyObject) {
    let managed = Form::within(capsule);
    if !managed.is_null() {
        // SAFETY: a consumer that takes the tensor renames the capsule, so under its first name the capsule still
        // owns a tensor that nobody has deleted.
        unsafe { delete(managed) };
    }
}
