//! The types that operands can have.

use half::{bf16, f16};

/// [`f16`](struct@f16), [`bf16`] or `f32`. The trait is sealed.
pub trait Element: bytemuck::Pod + sealed::Typed {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    F16,
    Bf16,
    /// `f32`, which the tensor cores may round.
    Tf32,
    /// `f32`, which they may not.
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
