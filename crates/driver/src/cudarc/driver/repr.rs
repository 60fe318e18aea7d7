//! What may be given to a GPU.

use std::ffi::c_void;
use std::ptr;

/// A type that can be an argument of a kernel, or an element of a [`CudaSlice`](super::CudaSlice).
///
/// # Safety
///
/// It must be laid out as the kernel's type is, and a copy of its bytes must be a valid value. It
/// may have padding, and need not be `Copy`.
pub unsafe trait DeviceRepr {
    /// The address of the argument's bytes.
    fn as_kernel_param(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// A reference to a slice is an argument but no element, since a copy could outlive the slice.
    #[doc(hidden)]
    fn is_borrow() -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// A type of which zero bytes are a value.
///
/// # Safety
///
/// They must be.
pub unsafe trait ValidAsZeroBits {}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: it is plain data, with a twin in CUDA C++.
        unsafe impl DeviceRepr for $number {}
        // SAFETY: zero bytes are its zero.
        unsafe impl ValidAsZeroBits for $number {}
    )*};
}

numbers!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64);
#[cfg(feature = "f16")]
numbers!(half::f16, half::bf16);

// SAFETY: each element is.
unsafe impl<T: ValidAsZeroBits, const N: usize> ValidAsZeroBits for [T; N] {}

macro_rules! tuples {
    () => {};
    ($First:ident $($Rest:ident)*) => {
        // SAFETY: each element is.
        unsafe impl<$First: ValidAsZeroBits, $($Rest: ValidAsZeroBits),*> ValidAsZeroBits
            for ($First, $($Rest),*)
        {
        }
        tuples!($($Rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
