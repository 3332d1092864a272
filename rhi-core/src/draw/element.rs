//! The Rust types that an attribute can be given as.

use bytemuck::NoUninit;
use half::f16;

use crate::pack::Mints;
use crate::{Encoding, NumberKind, VertexFormat};

/// An element of an attribute's data: a number, an array of them, or a vector of a maths library
/// that converts to `mint`'s. Rust infers `Via`.
///
/// A float input takes `f32` and `f16`, and 8 and 16-bit integers as fractions of their range. An
/// integer input takes integers of its sign. Plain numbers are the components of each vertex in turn.
pub trait Element<Via>: NoUninit {
    #[doc(hidden)]
    const SHAPE: Shape;
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub(super) name: &'static str,
    kind: NumberKind,
    bytes: u32,
    /// `None` for a plain number.
    pub(super) components: Option<u32>,
}

impl Shape {
    const fn times(self, components: usize) -> Self {
        Self { components: Some(components as u32), ..self }
    }

    /// The format in which `components` of these numbers supply an input of `kind`.
    pub(super) fn format(self, kind: NumberKind, components: u32) -> Option<VertexFormat> {
        let encoding = match (self.kind, kind) {
            (NumberKind::Float, NumberKind::Float) => Encoding::Float,
            (NumberKind::Uint, NumberKind::Uint) => Encoding::Uint,
            (NumberKind::Sint, NumberKind::Sint) => Encoding::Sint,
            (NumberKind::Uint, NumberKind::Float) => Encoding::Unorm,
            (NumberKind::Sint, NumberKind::Float) => Encoding::Snorm,
            _ => return None,
        };
        VertexFormat::find(encoding, components, self.bytes)
    }
}

pub struct ViaNumber;
pub struct ViaArray;
pub struct ViaMint<How>(How);

macro_rules! numbers {
    ($($ty:ident: $kind:ident),+) => {$(
        impl Element<ViaNumber> for $ty {
            const SHAPE: Shape =
                Shape { name: stringify!($ty), kind: NumberKind::$kind, bytes: size_of::<$ty>() as u32, components: None };
        }
    )+};
}

numbers!(f32: Float, f16: Float, u32: Uint, u16: Uint, u8: Uint, i32: Sint, i16: Sint, i8: Sint);

impl<T: Element<ViaNumber> + bytemuck::Pod, const N: usize> Element<ViaArray> for [T; N] {
    const SHAPE: Shape = T::SHAPE.times(N);
}

pub trait Vector {
    const SHAPE: Shape;
}

macro_rules! vectors {
    ($($ty:ident: $len:literal),+) => {$(
        impl<T: Element<ViaNumber>> Vector for mint::$ty<T> {
            const SHAPE: Shape = T::SHAPE.times($len);
        }
    )+};
}

vectors!(Vector2: 2, Vector3: 3, Vector4: 4, Point2: 2, Point3: 3);

impl<How, T: Mints<How, MintType: Vector> + NoUninit> Element<ViaMint<How>> for T {
    const SHAPE: Shape = <T::MintType as Vector>::SHAPE;
}
