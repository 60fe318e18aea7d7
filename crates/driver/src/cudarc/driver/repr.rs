//! Traits for the types that can be copied to a GPU or passed to a kernel.

use std::ffi::c_void;
use std::ptr;

/// A type that can be an argument of a kernel, or an element of a [`CudaSlice`](super::CudaSlice).
///
/// # Safety
///
/// The type must have the layout of the kernel's corresponding type, and a copy of its bytes must
/// be a valid value. The type may have padding, and need not be `Copy`.
pub unsafe trait DeviceRepr {
    /// Returns the address of the bytes that a kernel receives for this argument.
    fn as_kernel_param(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// Returns whether the type is a reference to a slice or a view. Such a reference can be an
    /// argument but not an element, since a copy of it could outlive the slice.
    #[doc(hidden)]
    fn is_borrow() -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// A type for which all-zero bytes are a valid value.
///
/// # Safety
///
/// A value of the type whose every byte is zero must be valid.
pub unsafe trait ValidAsZeroBits {}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: each of these types is plain data, laid out as its counterpart in CUDA C++ is.
        unsafe impl DeviceRepr for $number {}
        // SAFETY: all-zero bytes are the number 0, or `false` for `bool`.
        unsafe impl ValidAsZeroBits for $number {}
    )*};
}

numbers!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64);
#[cfg(feature = "f16")]
numbers!(half::f16, half::bf16);

// SAFETY: an array is only its elements, each of which may be copied by its bound.
unsafe impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {
    fn is_borrow() -> bool {
        T::is_borrow()
    }
}

// SAFETY: an array is only its elements, and all-zero bytes are valid for each by its bound.
unsafe impl<T: ValidAsZeroBits, const N: usize> ValidAsZeroBits for [T; N] {}

macro_rules! tuples {
    () => {};
    ($First:ident $($Rest:ident)*) => {
        // SAFETY: a tuple is only its fields and padding, and all-zero bytes are valid for each
        // field by its bound.
        unsafe impl<$First: ValidAsZeroBits, $($Rest: ValidAsZeroBits),*> ValidAsZeroBits
            for ($First, $($Rest),*)
        {
        }
        tuples!($($Rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
