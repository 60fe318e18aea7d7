//! The types that operands can have.

use half::{bf16, f16};

/// A type that the elements of the operands A and B can have: [`f16`](struct@f16), [`bf16`] or
/// `f32`. The trait is sealed.
pub trait Element: bytemuck::Pod + sealed::Typed {}

/// An operand's element type, as the kernels distinguish them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    F16,
    Bf16,
    /// `f32` that the tensor cores may round to tf32.
    Tf32,
    /// `f32` that must keep its full precision, and so cannot use the tensor cores.
    F32,
}

impl Type {
    pub fn bytes(self) -> usize {
        if matches!(self, Self::F16 | Self::Bf16) { 2 } else { 4 }
    }
}

pub(crate) mod sealed {
    pub trait Typed {
        fn kind(allow_tf32: bool) -> super::Type;
    }
}

impl Element for f16 {}
impl Element for bf16 {}
impl Element for f32 {}

impl sealed::Typed for f16 {
    fn kind(_: bool) -> Type {
        Type::F16
    }
}

impl sealed::Typed for bf16 {
    fn kind(_: bool) -> Type {
        Type::Bf16
    }
}

impl sealed::Typed for f32 {
    fn kind(allow_tf32: bool) -> Type {
        if allow_tf32 { Type::Tf32 } else { Type::F32 }
    }
}
