//! Turns the driver's result codes into errors, and carries them past `cust`.
//!
//! To `cust` a result is a closed enum from CUDA 11.4, so a newer code would be undefined
//! behaviour, and it folds many of the codes that it does know into one. A forwarder therefore
//! leaves the real error in a thread-local slot, from which [`through_cust`] takes it.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use cust::error::CudaResult;
use cust::sys::CUresult;

use super::library::Symbol;
use crate::{Error, Result};

thread_local! {
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Converts the `code` that the driver function `call` returned into a `Result`.
pub fn check(call: &'static str, code: c_int) -> Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(driver_error(call, code)),
    }
}

/// Converts the outcome of a driver call into a result code that the `cust` crate can represent. If
/// the call failed, records its real error for [`through_cust`].
pub fn forward(outcome: Result<()>) -> c_int {
    let Err(error) = outcome else { return 0 };
    let code = match error {
        Error::Driver { code, .. } if cust_knows(code) => code,
        Error::NoDriver { .. } => CUresult::CUDA_ERROR_NO_DEVICE as c_int,
        Error::MissingSymbol { .. } => CUresult::CUDA_ERROR_NOT_SUPPORTED as c_int,
        _ => CUresult::CUDA_ERROR_UNKNOWN as c_int,
    };
    replace_last_error(Some(error));
    code
}

/// Makes a call into the `cust` crate. If the call fails, returns the real error that the driver
/// function's wrapper recorded, in place of `cust`'s own.
pub fn through_cust<T>(call: impl FnOnce() -> CudaResult<T>) -> Result<T> {
    replace_last_error(None);
    call().map_err(|error| {
        // Nothing is recorded if the forwarders were bypassed, which leaves only cust's code.
        replace_last_error(None).unwrap_or_else(|| driver_error("cust", error as c_int))
    })
}

/// Swaps the error in this thread's slot. Does nothing if the slot has been destroyed, as it may be
/// while the thread exits and other thread-locals still drop resources.
fn replace_last_error(error: Option<Error>) -> Option<Error> {
    LAST_ERROR.try_with(|slot| slot.replace(error)).ok().flatten()
}

/// Returns whether `code` is an error variant of [`CUresult`].
fn cust_knows(code: c_int) -> bool {
    matches!(
        code,
        1..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600
            | 700..=705 | 708..=720 | 800..=809 | 900..=911 | 999
    )
}

#[cold]
fn driver_error(call: &'static str, code: c_int) -> Error {
    let name = error_name(code).unwrap_or_else(|| "an unnamed error".to_owned());
    Error::Driver { call, code, name }
}

fn error_name(code: c_int) -> Option<String> {
    type GetErrorName = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
    // SAFETY: `GetErrorName` is the signature that `cuda.h` gives `cuGetErrorName`.
    static GET_ERROR_NAME: Symbol<GetErrorName> = unsafe { Symbol::new("cuGetErrorName") };

    let get_error_name = GET_ERROR_NAME.get().ok()?;
    let mut name = ptr::null();
    // SAFETY: the function accepts any code, and on success points `name` at a static C string.
    unsafe {
        (get_error_name(code, &mut name) == 0 && !name.is_null())
            .then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}
