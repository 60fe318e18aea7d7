//! A `CUtensorMap`.

use std::ffi::c_int;

use super::{Context, api};
use crate::{Result, TensorElement, TensorMap};

/// Encodes the tensor map of a matrix with 128-byte swizzling. `sizes` and `box_sizes` are each in
/// elements, as columns and then rows.
pub fn encode_tensor_map(
    context: &Context,
    element: TensorElement,
    address: u64,
    sizes: [u64; 2],
    row_bytes: u64,
    box_sizes: [u32; 2],
) -> Result<TensorMap> {
    const SWIZZLE_128: c_int = 3;
    const PROMOTE_128: c_int = 2;
    let element = match element {
        TensorElement::Bits16 => 1,
        TensorElement::Tf32 => 11,
    };
    let mut map: TensorMap = bytemuck::Zeroable::zeroed();
    let _current = context.enter()?;
    // SAFETY: `TensorMap` has the size and alignment of `CUtensorMap`. For a rank of two the driver
    // reads two sizes, one stride, two box sizes and two steps, which is what it is given.
    // `address` is stored and not dereferenced.
    unsafe {
        api::cuTensorMapEncodeTiled(
            (&raw mut map).cast(),
            element,
            2,
            address,
            sizes.as_ptr(),
            &row_bytes,
            box_sizes.as_ptr(),
            [1, 1].as_ptr(),
            0,
            SWIZZLE_128,
            PROMOTE_128,
            0,
        )?;
    }
    Ok(map)
}
