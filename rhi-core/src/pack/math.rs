//! The vectors and matrices of maths libraries, which reach fields through `mint`.

use std::ops::Index;

use mint::IntoMint;

use super::value::{Dense, Slot};
use super::{Type, Unpack, Value};

/// Marks the implementation for types that convert to `mint`'s.
pub struct ViaMint<Via>(Via);

/// A `mint` type, as the array that holds its components or columns.
pub trait AsArray {
    /// That array.
    type Array;
    /// Whether it is a matrix. As an array, a vector of four would pass for a flat `mat2x2`.
    const IS_MATRIX: bool;
    /// Converts it.
    fn into_array(self) -> Self::Array;
    /// The bytes of one of the array's elements.
    fn element_size(array: &Self::Array) -> usize;
    /// Converts it back.
    fn from_array(array: Self::Array) -> Self;
}

/// A type that stands for one of `mint`'s. `How` keeps the implementations apart.
pub trait Mints<How>: Clone + Into<Self::MintType> {
    /// That type.
    type MintType: AsArray;
}

/// Marks the types that name their `mint` type, as glam's do.
pub struct Named;

impl<T: IntoMint<MintType: AsArray> + Clone> Mints<Named> for T {
    type MintType = T::MintType;
}

/// nalgebra's types convert to `mint`'s without naming one. Arrays and glam's types convert too, so
/// each row starts with a bound that they do not meet.
macro_rules! unnamed {
    ($($bound:path => $($ty:ident),+;)+) => {$($(
        impl<S: Clone, T: $bound + Into<mint::$ty<S>> + Clone> Mints<mint::$ty<S>> for T {
            type MintType = mint::$ty<S>;
        }
    )+)+};
}

unnamed! {
    Index<(usize, usize), Output = S> => Vector2, Vector3, Vector4;
    Index<(usize, usize), Output = S> => ColumnMatrix2, ColumnMatrix2x3, ColumnMatrix3, ColumnMatrix3x4, ColumnMatrix4;
    AsRef<mint::Point2<S>> => Point2;
    AsRef<mint::Point3<S>> => Point3;
}

pub(super) fn array_of<How, T: Mints<How>>(value: &T) -> <T::MintType as AsArray>::Array {
    value.clone().into().into_array()
}

fn suits<T: AsArray>(slot: Slot<'_>) -> bool {
    T::IS_MATRIX || !matches!(slot.layout.ty(), Type::Matrix { .. })
}

impl<How, Via, T> Value<ViaMint<(How, Via)>> for T
where
    T: Mints<How, MintType: AsArray<Array: Value<Via>>>,
{
    const DENSE: Dense = <T::MintType as AsArray>::Array::DENSE;
    const DENSE_SIZE: usize = <T::MintType as AsArray>::Array::DENSE_SIZE;

    #[inline]
    fn fits(&self, slot: Slot<'_>) -> bool {
        suits::<T::MintType>(slot) && array_of(self).fits(slot)
    }

    #[inline]
    fn write(&self, slot: Slot<'_>, out: &mut [u8]) {
        array_of(self).write(slot, out);
    }

    #[inline]
    fn write_dense(&self, out: &mut [u8]) {
        array_of(self).write_dense(out);
    }

    fn describe(&self) -> String {
        std::any::type_name::<T>().into()
    }
}

/// Each row: a `mint` type, the column-major type that it goes through, and that type's array.
macro_rules! mint_types {
    ($is_matrix:literal: $($ty:ident => $columns:ident, $array:ty;)+) => {$(
        impl<T: Clone> AsArray for mint::$ty<T> {
            type Array = $array;
            const IS_MATRIX: bool = $is_matrix;

            #[inline]
            fn into_array(self) -> $array {
                mint::$columns::from(self).into()
            }

            #[inline(always)]
            fn element_size(array: &$array) -> usize {
                size_of_val(&array[0])
            }

            #[inline]
            fn from_array(array: $array) -> Self {
                mint::$columns::from(array).into()
            }
        }

        impl<T: Unpack + Clone> Unpack for mint::$ty<T> {
            fn read(slot: Slot<'_>, bytes: &[u8]) -> Option<Self> {
                let array = <$array>::read(slot, bytes).filter(|_| suits::<Self>(slot))?;
                Some(Self::from_array(array))
            }

            fn describe() -> String {
                format!("mint::{}<{}>", stringify!($ty), T::describe())
            }
        }
    )+};
}

mint_types! { false:
    Vector2 => Vector2, [T; 2];
    Vector3 => Vector3, [T; 3];
    Vector4 => Vector4, [T; 4];
    Point2 => Point2, [T; 2];
    Point3 => Point3, [T; 3];
    Quaternion => Quaternion, [T; 4];
}

// `mint` names rows first, where WGSL names columns first.
mint_types! { true:
    ColumnMatrix2 => ColumnMatrix2, [[T; 2]; 2];
    ColumnMatrix2x3 => ColumnMatrix2x3, [[T; 2]; 3];
    ColumnMatrix2x4 => ColumnMatrix2x4, [[T; 2]; 4];
    ColumnMatrix3x2 => ColumnMatrix3x2, [[T; 3]; 2];
    ColumnMatrix3 => ColumnMatrix3, [[T; 3]; 3];
    ColumnMatrix3x4 => ColumnMatrix3x4, [[T; 3]; 4];
    ColumnMatrix4x2 => ColumnMatrix4x2, [[T; 4]; 2];
    ColumnMatrix4x3 => ColumnMatrix4x3, [[T; 4]; 3];
    ColumnMatrix4 => ColumnMatrix4, [[T; 4]; 4];
    RowMatrix2 => ColumnMatrix2, [[T; 2]; 2];
    RowMatrix2x3 => ColumnMatrix2x3, [[T; 2]; 3];
    RowMatrix2x4 => ColumnMatrix2x4, [[T; 2]; 4];
    RowMatrix3x2 => ColumnMatrix3x2, [[T; 3]; 2];
    RowMatrix3 => ColumnMatrix3, [[T; 3]; 3];
    RowMatrix3x4 => ColumnMatrix3x4, [[T; 3]; 4];
    RowMatrix4x2 => ColumnMatrix4x2, [[T; 4]; 2];
    RowMatrix4x3 => ColumnMatrix4x3, [[T; 4]; 3];
    RowMatrix4 => ColumnMatrix4, [[T; 4]; 4];
}
