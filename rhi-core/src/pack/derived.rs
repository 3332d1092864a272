//! What the code of `#[derive(Pack)]` calls.
//!
//! A plan is a flat list of words: each member's offset, followed by the words of its type. Every
//! type takes a constant number of them, so once inlined a write is a load and a store per member.

use std::any::type_name;
use std::fmt;

use half::f16;

use super::field::Named;
use super::layout::Parts;
use super::math::{AsArray, Mints, ViaMint, array_of};
use super::value::{Dense, Slot, ViaInner, ViaNumber};
use super::{Layout, Pack, Scalar, Type};
use crate::error::{error, require, suggest};
use crate::{Error, Result};

/// Matches a Rust type to a layout, and collects the plan.
pub struct Planner<'a> {
    subject: &'a dyn fmt::Display,
    words: Vec<usize>,
    /// The path of the member that is being matched, with its Rust struct and its types on both sides.
    path: String,
    rust: (&'static str, &'static str),
    ty: Type,
}

impl<'a> Planner<'a> {
    pub(super) fn plan<T: Pack>(subject: &'a dyn fmt::Display, path: &str, layout: &Layout) -> Result<Box<[usize]>> {
        require!(usize::try_from(layout.size()).is_ok(), InvalidSize, subject,
            "{} takes {} bytes, which this machine cannot address.", layout.ty(), layout.size(); "Use shorter arrays.");
        let (words, rust) = (Vec::with_capacity(T::WORDS), ("the program", type_name::<T>()));
        let mut planner = Self { subject, words, path: path.into(), rust, ty: layout.ty().clone() };
        T::plan(&mut planner, layout)?;
        Ok(planner.words.into())
    }

    /// Checks that `layout` is a struct whose members are exactly the `fields` of the Rust struct.
    pub fn structure(&self, layout: &Layout, rust: &str, fields: &[&str]) -> Result<()> {
        let (Parts::Struct(members), ty) = (layout.parts(), layout.ty()) else { return Err(self.mismatch()) };
        let mut lacking = members.list.iter().filter(|member| !fields.contains(&&*member.name));
        if let Some(extra) = fields.iter().find(|field| members.find(field.as_bytes()).is_none()) {
            let names: Vec<&str> = lacking.map(|member| &*member.name).collect();
            let fix = if names.is_empty() {
                "Declare it in the shader, or mark it `#[rhi(skip)]`.".into()
            } else {
                suggest(extra, names)
            };
            return Err(error!(UnknownField, self.subject,
                "Rust's `{rust}` has a field `{extra}`, but the shader's `{ty}` has no such member."; "{fix}"));
        }
        lacking.next().map_or(Ok(()), |member| {
            Err(error!(UnknownField, self.subject,
                "the shader's `{ty}` has a member `{}: {}`, but Rust's `{rust}` has no such field.",
                    member.name, member.layout.ty();
                "Add the field, or set members one at a time with `Block::set`."))
        })
    }

    /// Plans the member `name`, which [`Planner::structure`] has found.
    pub fn member<T: Part<Via>, Via>(&mut self, layout: &Layout, rust: &'static str, name: &str) -> Result<()> {
        let Parts::Struct(members) = layout.parts() else { return Err(self.mismatch()) };
        let member = members.find(name.as_bytes()).ok_or_else(|| self.mismatch())?;
        let parent = self.path.len();
        self.path.extend([if parent == 0 { "" } else { "." }, name]);
        (self.rust, self.ty) = ((rust, type_name::<T>()), member.layout.ty().clone());
        self.words.push(member.offset as usize);
        T::plan(self, &member.layout)?;
        self.path.truncate(parent);
        Ok(())
    }

    #[cold]
    fn mismatch(&self) -> Error {
        let (owner, rust) = self.rust;
        let fix = match &self.ty {
            Type::Array(array) if array.count().is_none() => "Use a `Vec` of its element's type.".into(),
            ty => match super::block::rust_type(ty, 0) {
                Some(rust) => format!("Use {rust}, or change the shader."),
                None => {
                    "Use a struct that derives `Pack` for each of the shader's, in arrays of the same length.".into()
                }
            },
        };
        error!(FieldType, self.subject,
            "{} is {} in the shader, but {rust} in {owner}.", Named(&self.path), self.ty; "{fix}")
    }

    fn require(&self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.mismatch()) }
    }
}

/// Writes the member whose words start `words`, and moves past them.
#[inline(always)]
pub fn write_member<T: Part<Via>, Via>(value: &T, words: &mut &[usize], out: &mut [u8]) {
    let (own, rest) = words.split_at(1 + T::WORDS);
    *words = rest;
    value.write(&own[1..], &mut out[own[0]..]);
}

/// Reads the member whose words start `words`, and moves past them.
#[inline(always)]
pub fn read_member<T: Part<Via>, Via>(words: &mut &[usize], bytes: &[u8]) -> T {
    let (own, rest) = words.split_at(1 + T::WORDS);
    *words = rest;
    T::read(&own[1..], &bytes[own[0]..])
}

/// The type of a field of a struct that derives [`Pack`]. `Via` keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be packed for a shader",
    label = "no shader type matches this",
    note = "use f32, f16, u32, i32, a struct that derives `Pack`, a vector or matrix that converts to and from mint's, \
            or an array or `Vec` of these",
    note = "glam and nalgebra need their feature for mint; use u32 for a bool; `#[rhi(skip)]` leaves a field out"
)]
pub trait Part<Via>: Sized {
    /// How many words its plan has.
    const WORDS: usize;
    /// Its pattern, if it is a number or arrays of them.
    const DENSE: Dense = Dense::NONE;

    /// Adds its words, if it matches `layout`.
    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()>;

    /// Writes it at the start of `out`, and leaves padding alone.
    fn write(&self, words: &[usize], out: &mut [u8]);

    /// Reads it from the start of `bytes`. A runtime-sized array takes as many elements as fit.
    fn read(words: &[usize], bytes: &[u8]) -> Self;

    /// The length of the `Vec` in it, or 0.
    #[inline(always)]
    fn runtime_len(&self) -> usize {
        0
    }

    /// The memory of `values`, if the type has a pattern and is stored as the GPU stores it.
    #[inline(always)]
    fn as_dense(_values: &[Self]) -> Option<&[u8]> {
        None
    }
}

macro_rules! numbers {
    ($($ty:ident: $scalar:ident),+) => {$(
        impl Part<ViaNumber> for $ty {
            const WORDS: usize = 0;
            const DENSE: Dense = Dense::number(Scalar::$scalar);

            fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()> {
                planner.require(layout.dense() == Dense::number(Scalar::$scalar))
            }

            #[inline(always)]
            fn write(&self, _: &[usize], out: &mut [u8]) {
                out[..size_of::<$ty>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn read(_: &[usize], bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("the plan lies within the layout"))
            }

            #[inline(always)]
            fn as_dense(values: &[Self]) -> Option<&[u8]> {
                <Self as super::Value<ViaNumber>>::as_dense(values)
            }
        }
    )+};
}

numbers!(f32: F32, f16: F16, u32: U32, i32: I32);

/// How the elements of a sequence lie. It takes the first two of the sequence's words.
#[derive(Clone, Copy)]
struct Spacing {
    stride: usize,
    /// 0 where there is no padding at all, the numbers in a column of a matrix that is given flat, or else 1.
    rows: usize,
}

impl Spacing {
    #[inline(always)]
    fn split(words: &[usize]) -> (Self, &[usize]) {
        (Self { stride: words[0], rows: words[1] }, &words[2..])
    }

    /// Plans a sequence of `len` values of `T`, or one whose length is its buffer's.
    fn plan<T: Part<Via>, Via>(planner: &mut Planner<'_>, layout: &Layout, len: Option<usize>) -> Result<()> {
        let sequence = layout.sequence().ok_or_else(|| planner.mismatch())?;
        let flat = len.and_then(|len| Slot { layout, runtime_len: 0 }.flat_matrix(T::DENSE, len));
        if let Some((rows, stride)) = flat {
            planner.words.extend([stride, rows]);
            return Ok(());
        }
        planner.require(sequence.len.map(|len| len as usize) == len)?;
        let unpadded = T::DENSE.matches(sequence.element.dense()) && sequence.stride == sequence.element.size();
        planner.words.extend([sequence.stride as usize, usize::from(!unpadded)]);
        T::plan(planner, &sequence.element)
    }
}

#[inline(always)]
fn write_all<T: Part<Via>, Via>(values: &[T], words: &[usize], out: &mut [u8]) {
    let (Spacing { stride, rows }, words) = Spacing::split(words);
    match (T::as_dense(values), rows) {
        (Some(bytes), 0) => out[..bytes.len()].copy_from_slice(bytes),
        // A constant height turns each column into a move or two.
        (_, 2) if T::WORDS == 0 => write_columns::<T, Via, 2>(values, stride, out),
        (_, 3) if T::WORDS == 0 => write_columns::<T, Via, 3>(values, stride, out),
        (_, 4) if T::WORDS == 0 => write_columns::<T, Via, 4>(values, stride, out),
        _ => write_spaced(values, words, stride, out),
    }
}

#[inline(always)]
pub(super) fn write_spaced<T: Part<Via>, Via>(values: &[T], words: &[usize], stride: usize, out: &mut [u8]) {
    let (words, mut rest) = (&words[..T::WORDS], out);
    for value in values {
        // Every element's slice has one length, so the checks of its members leave the loop.
        let (element, after) = rest.split_at_mut(stride);
        value.write(words, element);
        rest = after;
    }
}

#[inline(always)]
fn write_columns<T: Part<Via>, Via, const ROWS: usize>(numbers: &[T], stride: usize, out: &mut [u8]) {
    for (index, column) in numbers.as_chunks::<ROWS>().0.iter().enumerate() {
        write_spaced(column, &[], size_of::<T>(), &mut out[index * stride..][..size_of_val(column)]);
    }
}

#[inline(always)]
fn read_one<T: Part<Via>, Via>(words: &[usize], bytes: &[u8], index: usize) -> T {
    let (Spacing { stride, rows }, words) = Spacing::split(words);
    let at = if rows > 1 { index / rows * stride + index % rows * size_of::<T>() } else { index * stride };
    T::read(words, &bytes[at..])
}

impl<Via, T: Part<Via>, const N: usize> Part<ViaInner<Via>> for [T; N] {
    const WORDS: usize = 2 + T::WORDS;
    const DENSE: Dense = T::DENSE.repeated(N);

    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()> {
        Spacing::plan::<T, Via>(planner, layout, Some(N))
    }

    #[inline(always)]
    fn write(&self, words: &[usize], out: &mut [u8]) {
        write_all(self, words, out);
    }

    #[inline]
    fn read(words: &[usize], bytes: &[u8]) -> Self {
        std::array::from_fn(|index| read_one(words, bytes, index))
    }

    #[inline(always)]
    fn as_dense(values: &[Self]) -> Option<&[u8]> {
        T::as_dense(values.as_flattened())
    }
}

impl<Via, T: Part<Via>> Part<ViaInner<Via>> for Vec<T> {
    const WORDS: usize = 2 + T::WORDS;

    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()> {
        Spacing::plan::<T, Via>(planner, layout, None)
    }

    #[inline]
    fn write(&self, words: &[usize], out: &mut [u8]) {
        write_all(self, words, out);
    }

    fn read(words: &[usize], bytes: &[u8]) -> Self {
        (0..bytes.len() / Spacing::split(words).0.stride).map(|index| read_one(words, bytes, index)).collect()
    }

    #[inline(always)]
    fn runtime_len(&self) -> usize {
        self.len()
    }
}

type ArrayOf<How, T> = <<T as Mints<How>>::MintType as AsArray>::Array;

impl<How, Via, T> Part<ViaMint<(How, Via)>> for T
where
    T: Mints<How, MintType: AsArray<Array: Part<Via>>> + From<<T as Mints<How>>::MintType>,
{
    const WORDS: usize = ArrayOf::<How, T>::WORDS;

    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()> {
        planner.require(match layout.ty() {
            Type::Matrix { .. } => T::MintType::IS_MATRIX,
            ty => matches!(ty, Type::Vector(..)) && !T::MintType::IS_MATRIX,
        })?;
        ArrayOf::<How, T>::plan(planner, layout)
    }

    #[inline(always)]
    fn write(&self, words: &[usize], out: &mut [u8]) {
        // A vector or a column never has padding inside, and saying so here removes the branches.
        const VECTOR: [usize; 2] = [0, 0];
        let array = array_of(self);
        match (cfg!(target_endian = "little"), T::MintType::IS_MATRIX) {
            (true, false) => array.write(&VECTOR, out),
            (true, true) => {
                // Columns of more than 8 bytes are 16 apart under all rules.
                let stride = if T::MintType::element_size(&array) > 8 { 16 } else { words[0] };
                array.write(&[stride, 1, VECTOR[0], VECTOR[1]], out);
            }
            (false, _) => array.write(words, out),
        }
    }

    #[inline]
    fn read(words: &[usize], bytes: &[u8]) -> Self {
        T::MintType::from_array(Part::read(words, bytes)).into()
    }
}

/// Marks the implementation for structs that derive [`Pack`].
pub struct ViaStruct;

impl<T: Pack> Part<ViaStruct> for T {
    const WORDS: usize = <T as Pack>::WORDS;

    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()> {
        <T as Pack>::plan(planner, layout)
    }

    #[inline(always)]
    fn write(&self, words: &[usize], out: &mut [u8]) {
        self.write_members(words, out);
    }

    #[inline]
    fn read(words: &[usize], bytes: &[u8]) -> Self {
        T::read_members(words, bytes)
    }
}
