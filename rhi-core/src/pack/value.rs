//! The Rust types that can be written to a field or read from one.
//!
//! Vectors, matrices and arrays are all sequences, and so are Rust's arrays and slices. A value
//! fits a field when their lengths agree at every level and they end in the same scalar. Writing
//! starts only after the whole value is known to fit, so a refusal changes nothing.

use std::marker::PhantomData;

use half::f16;

use super::{Layout, Scalar, Type};

/// A scalar and the lengths of the sequences around it, with no padding anywhere, as one number.
/// It is a constant for a Rust type, so the usual write is one comparison and one copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dense(u64);

impl Dense {
    /// A type with padding, members, or a length that is not fixed or is too long to encode.
    pub(super) const NONE: Self = Self(0);

    pub(super) const fn number(scalar: Scalar) -> Self {
        Self(scalar as u64 + 1)
    }

    pub(super) const fn repeated(self, len: usize) -> Self {
        if self.0 == 0 || self.0 >> 48 != 0 || len >> 16 != 0 { Self::NONE } else { Self(self.0 << 16 | len as u64) }
    }

    /// The side of the `f32` matrix that it can fill, flat or by columns, if that is 3 or 4.
    pub(super) const fn square_side(self) -> Option<u32> {
        const FLOAT: Dense = Dense::number(Scalar::F32);
        if self.0 == FLOAT.repeated(9).0 || self.0 == FLOAT.repeated(3).repeated(3).0 {
            Some(3)
        } else if self.0 == FLOAT.repeated(16).0 {
            Some(4)
        } else {
            None
        }
    }

    #[inline]
    pub(super) fn matches(self, other: Self) -> bool {
        self != Self::NONE && self == other
    }
}

/// The layout of a field in a particular block.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub(super) layout: &'a Layout,
    pub(super) runtime_len: usize,
}

impl Slot<'_> {
    /// The slot of each element, their number and their stride.
    #[inline]
    pub(super) fn elements(self) -> Option<(Self, usize, usize)> {
        let sequence = self.layout.sequence()?;
        let len = sequence.len.map_or(self.runtime_len, |len| len as usize);
        Some((Self { layout: &sequence.element, ..self }, len, sequence.stride as usize))
    }

    /// The rows and column stride of a matrix that is given as `len` numbers of kind `number`.
    #[inline]
    pub(super) fn flat_matrix(self, number: Dense, len: usize) -> Option<(usize, usize)> {
        let Type::Matrix { scalar, columns, rows } = *self.layout.ty() else { return None };
        let stride = self.layout.sequence()?.stride;
        (number == Dense::number(scalar) && len == (columns * rows) as usize)
            .then_some((rows as usize, stride as usize))
    }
}

/// What [`Block::set`](super::Block::set) takes.
///
/// | Field | Value |
/// |---|---|
/// | scalar or atomic | `f32`, `half::f16`, `u32` or `i32` |
/// | vector | an array or slice of its components |
/// | matrix | an array or slice of its columns, or of all its numbers, column by column |
/// | array | an array, slice or `Vec` of values for its elements |
///
/// A reference to a value is a value too. So is any vector, point, quaternion or matrix that
/// implements [`mint::IntoMint`], as glam's do, and so are nalgebra's vectors, points and matrices
/// that convert to `mint`'s. Both libraries need their feature for mint.
///
/// `Via` is inferred. It only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written to a shader's field",
    note = "use f32, f16, u32 or i32, arrays or slices of them, or a type that implements `mint::IntoMint`",
    note = "glam and nalgebra need their feature for mint; a `bool` goes in as `u32::from(value)`"
)]
pub trait Value<Via> {
    /// Its pattern, if every value of the type has the same one.
    #[doc(hidden)]
    const DENSE: Dense = Dense::NONE;

    /// The bytes that its pattern covers.
    #[doc(hidden)]
    const DENSE_SIZE: usize = 0;

    /// Whether it has the type and lengths of `slot`.
    #[doc(hidden)]
    fn fits(&self, slot: Slot<'_>) -> bool;

    /// Writes to a slot that it fits, which starts `out`. Padding is left alone.
    #[doc(hidden)]
    fn write(&self, slot: Slot<'_>, out: &mut [u8]);

    /// Writes its numbers one after another. It is only called where the type has a pattern.
    #[doc(hidden)]
    fn write_dense(&self, out: &mut [u8]);

    /// What writing each of `values` densely gives, if that is their own memory.
    #[doc(hidden)]
    #[inline]
    fn as_dense(_values: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }

    /// Its type and lengths, for an error.
    #[doc(hidden)]
    fn describe(&self) -> String;
}

/// What [`Block::get`](super::Block::get) returns: a scalar, an array or `Vec` of such values, or
/// a [`mint`] type, which converts into glam's and nalgebra's. Shapes match as for [`Value`].
pub trait Unpack: Sized {
    /// Its pattern, if it is a scalar.
    #[doc(hidden)]
    const NUMBER: Dense = Dense::NONE;

    /// Reads the slot that starts `bytes`, if the types agree.
    #[doc(hidden)]
    fn read(slot: Slot<'_>, bytes: &[u8]) -> Option<Self>;

    /// Its type, for an error.
    #[doc(hidden)]
    fn describe() -> String;
}

/// Marks the implementations for scalars.
pub struct ViaNumber;

/// Marks the implementations for things that hold or point to other values.
pub struct ViaInner<Via>(PhantomData<Via>);

macro_rules! numbers {
    ($($ty:ident: $scalar:ident),+) => {$(
        impl Value<ViaNumber> for $ty {
            const DENSE: Dense = Dense::number(Scalar::$scalar);
            const DENSE_SIZE: usize = size_of::<$ty>();

            #[inline]
            fn fits(&self, slot: Slot<'_>) -> bool {
                slot.layout.dense() == Self::NUMBER
            }

            #[inline]
            fn write(&self, _: Slot<'_>, out: &mut [u8]) {
                self.write_dense(out);
            }

            #[inline]
            fn write_dense(&self, out: &mut [u8]) {
                out[..size_of::<$ty>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn as_dense(values: &[Self]) -> Option<&[u8]> {
                cfg!(target_endian = "little").then(|| bytemuck::cast_slice(values))
            }

            fn describe(&self) -> String {
                stringify!($ty).into()
            }
        }

        impl Unpack for $ty {
            const NUMBER: Dense = Dense::number(Scalar::$scalar);

            #[inline]
            fn read(slot: Slot<'_>, bytes: &[u8]) -> Option<Self> {
                bytes.first_chunk().filter(|_| slot.layout.dense() == Self::NUMBER).map(|bytes| Self::from_le_bytes(*bytes))
            }

            fn describe() -> String {
                stringify!($ty).into()
            }
        }
    )+};
}

numbers!(f32: F32, f16: F16, u32: U32, i32: I32);

impl<Via, T: Value<Via>> Value<ViaInner<Via>> for [T] {
    #[inline]
    fn fits(&self, slot: Slot<'_>) -> bool {
        let Some((element, len, _)) = slot.elements() else { return false };
        if len != self.len() {
            return slot.flat_matrix(T::DENSE, self.len()).is_some();
        }
        T::DENSE.matches(element.layout.dense()) || self.iter().all(|value| value.fits(element))
    }

    #[inline]
    fn write(&self, slot: Slot<'_>, out: &mut [u8]) {
        let Some((element, len, stride)) = slot.elements() else { return };
        if len != self.len() {
            let Some((rows, stride)) = slot.flat_matrix(T::DENSE, self.len()) else { return };
            // A constant height turns each column into a move or two, in place of a call to `memcpy`.
            match rows {
                2 => write_strided(self.as_chunks::<2>().0, stride, out),
                3 => write_strided(self.as_chunks::<3>().0, stride, out),
                _ => write_strided(self.as_chunks::<4>().0, stride, out),
            }
        } else if !T::DENSE.matches(element.layout.dense()) {
            for (index, value) in self.iter().enumerate() {
                value.write(element, &mut out[index * stride..]);
            }
        } else if stride == T::DENSE_SIZE {
            self.write_dense(out);
        } else {
            write_strided(self, stride, out);
        }
    }

    #[inline]
    fn write_dense(&self, out: &mut [u8]) {
        let out = &mut out[..self.len() * T::DENSE_SIZE];
        // One wide copy. Number by number, the stores would stall the wide loads that follow them.
        if let Some(bytes) = T::as_dense(self) {
            return out.copy_from_slice(bytes);
        }
        for (value, out) in self.iter().zip(out.chunks_exact_mut(T::DENSE_SIZE.max(1))) {
            value.write_dense(out);
        }
    }

    fn describe(&self) -> String {
        let mut kinds = self.iter().map(T::describe);
        let Some(first) = kinds.next() else { return "an empty slice".into() };
        match kinds.find(|kind| *kind != first) {
            Some(other) => format!("[{first} and {other}; {}]", self.len()),
            None => format!("[{first}; {}]", self.len()),
        }
    }
}

#[inline(always)]
fn write_strided<Via>(values: &[impl Value<Via>], stride: usize, out: &mut [u8]) {
    for (index, value) in values.iter().enumerate() {
        value.write_dense(&mut out[index * stride..]);
    }
}

/// Implements [`Value`] as that of another type, which `$this` gives a reference to.
macro_rules! forward_value {
    ($self:ident => $this:expr) => {
        #[inline]
        fn fits(&$self, slot: Slot<'_>) -> bool {
            ($this).fits(slot)
        }

        #[inline]
        fn write(&$self, slot: Slot<'_>, out: &mut [u8]) {
            ($this).write(slot, out);
        }

        #[inline]
        fn write_dense(&$self, out: &mut [u8]) {
            ($this).write_dense(out);
        }

        fn describe(&$self) -> String {
            ($this).describe()
        }
    };
}

impl<Via, T: Value<Via>, const N: usize> Value<ViaInner<Via>> for [T; N] {
    const DENSE: Dense = T::DENSE.repeated(N);
    const DENSE_SIZE: usize = T::DENSE_SIZE.saturating_mul(N);

    #[inline]
    fn as_dense(values: &[Self]) -> Option<&[u8]> {
        T::as_dense(values.as_flattened())
    }

    forward_value!(self => self[..]);
}

impl<Via, T: Value<Via>> Value<ViaInner<Via>> for Vec<T> {
    forward_value!(self => self[..]);
}

impl<Via, T: Value<Via> + ?Sized> Value<ViaInner<Via>> for &T {
    const DENSE: Dense = T::DENSE;
    const DENSE_SIZE: usize = T::DENSE_SIZE;

    forward_value!(self => **self);
}

/// Reads `len` values from a sequence of that length, or from a matrix of that many numbers.
fn read_each<T: Unpack>(slot: Slot<'_>, bytes: &[u8], len: usize) -> Option<impl Iterator<Item = Option<T>>> {
    let (element, own_len, stride) = slot.elements()?;
    let (element, rows, step) = match slot.flat_matrix(T::NUMBER, len) {
        Some(_) => element.elements()?,
        None if own_len == len => (element, 1, 0),
        None => return None,
    };
    Some((0..len).map(move |index| T::read(element, &bytes[index / rows * stride + index % rows * step..])))
}

impl<T: Unpack, const N: usize> Unpack for [T; N] {
    fn read(slot: Slot<'_>, bytes: &[u8]) -> Option<Self> {
        let mut each = read_each(slot, bytes, N)?;
        let values: [Option<T>; N] = std::array::from_fn(|_| each.next().flatten());
        values.iter().all(Option::is_some).then(|| values.map(|value| value.expect("every element was read")))
    }

    fn describe() -> String {
        format!("[{}; {N}]", T::describe())
    }
}

impl<T: Unpack> Unpack for Vec<T> {
    fn read(slot: Slot<'_>, bytes: &[u8]) -> Option<Self> {
        let len = match *slot.layout.ty() {
            Type::Matrix { columns, rows, .. } if T::NUMBER != Dense::NONE => (columns * rows) as usize,
            _ => slot.elements()?.1,
        };
        read_each(slot, bytes, len)?.collect()
    }

    fn describe() -> String {
        format!("Vec<{}>", T::describe())
    }
}
