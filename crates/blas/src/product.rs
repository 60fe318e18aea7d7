//! A product as the kernels take it. These are twins of the structs in `kernels/blas/product.cuh`.

use bytemuck::{Pod, Zeroable};

/// A or B, as lines of k elements: A's rows, or B's columns. One of the strides is 1.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Operand {
    pub address: u64,
    pub line_stride: u64,
    pub k_stride: u64,
}

impl Operand {
    pub fn lies_along_k(&self) -> bool {
        self.k_stride == 1
    }

    /// The elements from one contiguous run to the next.
    pub fn stride(&self) -> u64 {
        if self.lies_along_k() { self.line_stride } else { self.k_stride }
    }

    /// Whether every run starts on a 16-byte boundary.
    pub fn is_aligned(&self, element_bytes: usize) -> bool {
        (self.address | (self.stride() * element_bytes as u64)).is_multiple_of(16)
    }
}

/// C is in rows of `n`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Product {
    pub a: Operand,
    pub b: Operand,
    pub c: u64,
    pub ldc: u64,
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub alpha: f32,
    pub beta: f32,
    pub padding: u32,
}
