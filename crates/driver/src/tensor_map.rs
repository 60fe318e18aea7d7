//! Descriptions of matrices for the copy engine (TMA) of Hopper and later GPUs.

use bytemuck::{Pod, Zeroable};

use crate::{Device, Result, sys};

/// A `CUtensorMap`, which describes a matrix to the copy engine (TMA) of Hopper and later GPUs.
/// Pass it [`ByValue`](crate::ByValue) to a `__grid_constant__` parameter.
///
/// This type is public only for `swarmboy-blas`, and may change in any release.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct TensorMap([u64; 16]);

/// How the copy engine (TMA) treats each element of the matrix that a [`TensorMap`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TensorElement {
    /// Each element is two bytes, which are copied unchanged.
    Bits16,
    /// Each element is an `f32`, which is rounded to tf32 as it is copied.
    Tf32,
}

impl TensorMap {
    /// Describes a matrix at `address`, in the form that `wgmma` reads: each copy takes a box of
    /// `box_rows` rows of 128 bytes, swizzles it, and fills what lies outside with zeros.
    ///
    /// `address` and `row_bytes`, the distance between rows, must be multiples of 16. The map
    /// borrows nothing, so whoever launches a kernel with it must keep the matrix allocated until
    /// that kernel has run.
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
