//! DLPack: arrays on a GPU that pass between libraries without a copy.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use swarmboy::driver::{self, Device, DeviceBuffer, DeviceSlice, Stream};

use crate::error::Result;

/// The name of a capsule that nobody has taken the tensor from.
const UNUSED: &CStr = c"dltensor";
const CUDA: i32 = 2;
// The kinds of element.
const INT: u8 = 0;
const UINT: u8 = 1;
const BOOL: u8 = 6;

/// `DLManagedTensor`.
#[repr(C)]
struct Tensor {
    data: u64,
    device: [i32; 2],
    rank: i32,
    kind: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null if it is contiguous.
    strides: *const i64,
    byte_offset: u64,
    owner: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Tensor)>,
}

/// Holds back the later work on `follower` until the work now on `leader` is done.
pub fn follow(device: &Device, leader: &Stream, follower: &Stream) -> driver::Result<()> {
    let event = device.event()?;
    leader.record(&event)?;
    follower.wait(&event)
}

/// Does something with the stream that another library has named by its handle.
pub fn with_stream(
    device: &Device,
    handle: usize,
    act: impl FnOnce(&Stream) -> driver::Result<()>,
) -> Result<()> {
    // SAFETY: by DLPack's rules the handle is a live stream of this GPU, and it is used only here.
    let stream = unsafe { device.borrow_stream(ptr::without_provenance_mut(handle))? };
    Ok(act(&stream)?)
}

/// Another library's array. Its caller must keep that from being reused until the work on it is done.
pub struct Borrowed<T> {
    _capsule: Py<PyAny>,
    device: Device,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Borrowed<T> {
    /// Has the library order `stream` after the array's making.
    pub fn new(array: &Bound<'_, PyAny>, device: &Device, stream: &Stream) -> PyResult<Self> {
        let options = [("stream", stream.as_raw().addr())].into_py_dict(array.py())?;
        let capsule = array.call_method("__dlpack__", (), Some(&options))?;
        // SAFETY: it gives null for anything but a capsule of that name, which holds a tensor.
        let tensor = unsafe {
            ffi::PyCapsule_GetPointer(capsule.as_ptr(), UNUSED.as_ptr()).cast::<Tensor>().as_ref()
        };
        let tensor = tensor.ok_or_else(|| PyErr::fetch(array.py()))?;
        let axes = |values: *const i64| match values.is_null() {
            true => &[][..],
            // SAFETY: each of the two has a value for each axis.
            false => unsafe { slice::from_raw_parts(values, tensor.rank as usize) },
        };
        let (shape, strides) = (axes(tensor.shape), axes(tensor.strides));
        let after = |axis: usize| shape[axis..].iter().product::<i64>();
        let is_contiguous =
            (0..strides.len()).all(|axis| shape[axis] <= 1 || strides[axis] == after(axis + 1));
        let has_type = [INT, UINT, BOOL].contains(&tensor.kind)
            && (usize::from(tensor.bits), tensor.lanes) == (8 * size_of::<T>(), 1);
        let (address, ordinal) = (tensor.data + tensor.byte_offset, device.ordinal());
        if tensor.device != [CUDA, ordinal as i32] {
            return Err(PyValueError::new_err(format!(
                "the array is not on the swarm's GPU, which is number {ordinal}"
            )));
        }
        if !(is_contiguous && has_type && address.is_multiple_of(size_of::<T>() as u64)) {
            return Err(PyValueError::new_err(format!(
                "the array must be contiguous, of {}-byte integers",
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
        // SAFETY: the tensor has been checked, and `Swarm` in the Python half orders its reuse after
        // the swarm's work.
        unsafe { DeviceSlice::from_raw_parts(&self.device, self.address, self.len) }
    }
}

/// The start of one of a swarm's buffers, which it keeps alive, for any library's `from_dlpack`.
#[pyclass(frozen, module = "swarmboy._native")]
pub struct DeviceArray {
    pub buffer: Arc<DeviceBuffer<u8>>,
    pub device: Device,
    pub stream: Stream,
    pub shape: Vec<usize>,
    /// Bytes are unsigned, and anything wider signed.
    pub element_bytes: usize,
}

/// What a tensor that has been handed out owns.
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
        max_version: Option<Bound<'py, PyAny>>,
        dl_device: Option<(i32, u32)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        // Every consumer takes the first form of capsule.
        drop(max_version);
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__())
        {
            return Err(PyBufferError::new_err("it is handed over only in place").into());
        }
        // None is the default stream, and -1 asks for no ordering.
        if let Ok(handle) = usize::try_from(stream.unwrap_or(0)) {
            with_stream(&self.device, handle, |consumer| {
                follow(&self.device, &self.stream, consumer)
            })?;
        }
        let shape = Vec::from_iter(self.shape.iter().map(|&len| len as i64));
        let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
        let owner = Box::new(Owner { _buffer: self.buffer.clone(), shape, strides });
        let tensor = Box::into_raw(Box::new(Tensor {
            data: self.buffer.device_ptr(),
            device: [CUDA, self.device.ordinal() as i32],
            rank: self.shape.len() as i32,
            kind: if self.element_bytes == 1 { UINT } else { INT },
            bits: 8 * self.element_bytes as u8,
            lanes: 1,
            shape: owner.shape.as_ptr(),
            strides: owner.strides.as_ptr(),
            byte_offset: 0,
            owner: Box::into_raw(owner).cast(),
            deleter: Some(delete),
        }));
        // SAFETY: the capsule owns the tensor, or if there is none, it is deleted here.
        unsafe {
            let capsule =
                ffi::PyCapsule_New(tensor.cast(), UNUSED.as_ptr(), Some(delete_if_unused));
            Ok(Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(tensor))?)
        }
    }
}

/// # Safety
///
/// It must be given each tensor of [`DeviceArray`] once.
unsafe extern "C" fn delete(tensor: *mut Tensor) {
    // SAFETY: both were boxes.
    drop(unsafe { Box::from_raw(Box::from_raw(tensor).owner.cast::<Owner>()) });
}

/// # Safety
///
/// It must be the destructor of a capsule of [`DeviceArray`].
unsafe extern "C" fn delete_if_unused(capsule: *mut ffi::PyObject) {
    // SAFETY: a consumer that has taken the tensor has renamed the capsule.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, UNUSED.as_ptr()) != 0 {
            delete(ffi::PyCapsule_GetPointer(capsule, UNUSED.as_ptr()).cast());
        }
    }
}
