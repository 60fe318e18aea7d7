//! Descriptions of matrices for the copy engine (TMA) of Hopper and later GPUs.

use bytemuck::{Pod, Zeroable};

use crate::{Device, Result, sys};

/// A `CUtensorMap`, to pass [`ByValue`](crate::ByValue) to a `__grid_constant__` parameter.
///
/// It is public only for `swarmboy-blas`, and may change in any release.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct TensorMap([u64; 16]);

/// How the copy engine treats each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TensorElement {
    /// Two bytes, copied as they are.
    Bits16,
    /// An `f32`, rounded to tf32.
    Tf32,
}

impl TensorMap {
    /// Describes a matrix at `address`, in the form that `wgmma` reads: each copy takes a box of
    /// `box_rows` rows of 128 bytes, swizzles it, and fills what lies outside with zeros.
    ///
    /// `address` and `row_bytes`, the distance between rows, must be multiples of 16. The map
    /// borrows nothing, so whoever launches a kernel with it vouches for the memory.
    pub fn swizzled_matrix(
        device: &Device,
        element: TensorElement,
        address: u64,
        (rows, columns): (u64, u64),
        row_bytes: u64,
        box_rows: u32,
    ) -> Result<Self> {
        let box_columns = match element {
            TensorElement::Bits16 => 64,
            TensorElement::Tf32 => 32,
        };
        let (sizes, box_sizes) = ([columns, rows], [box_columns, box_rows]);
        sys::encode_tensor_map(device.context(), element, address, sizes, row_bytes, box_sizes)
    }
}
