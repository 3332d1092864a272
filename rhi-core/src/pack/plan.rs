//! Rust structs, matched to a shader's once and then written whole.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::block::subject;
use super::derived::{Planner, ViaStruct, write_spaced};
use super::field::Place;
use super::ty::Identity;
use super::{Block, FieldKey, Layout, Type};
use crate::error::{error, require};
use crate::{Error, Result};

/// A plain Rust struct that stands for a shader's struct. Derive it, and give it no padding fields.
///
/// Fields are matched by name and type, in any order. [`Block::pack`] writes one, and a [`Plan`]
/// writes and reads any number in bytes of your own.
///
/// | Member | Field |
/// |---|---|
/// | scalar or atomic | `f32`, `half::f16`, `u32` or `i32` |
/// | vector | an array, or a type that converts to and from mint's, such as glam's `Vec3` |
/// | matrix | the same, with an array of columns or of all its numbers |
/// | array | an array of the same length |
/// | runtime-sized array | a `Vec` |
/// | struct | a struct that derives `Pack` |
///
/// On a field, `#[rhi(name = "viewProj")]` gives the member's name, and `#[rhi(skip)]` leaves the
/// field out, to be read as its default.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not stand for a shader's struct",
    note = "put `#[derive(Pack)]` on it, or write numbers, vectors and arrays with `Block::set`"
)]
pub trait Pack: Sized {
    /// How many words its plan has.
    #[doc(hidden)]
    const WORDS: usize;

    /// Adds its words, if it matches `layout`.
    #[doc(hidden)]
    fn plan(planner: &mut Planner<'_>, layout: &Layout) -> Result<()>;

    /// Writes it at the start of `out`.
    #[doc(hidden)]
    fn write_members(&self, words: &[usize], out: &mut [u8]);

    /// Reads it from the start of `bytes`.
    #[doc(hidden)]
    fn read_members(words: &[usize], bytes: &[u8]) -> Self;

    /// The length of its `Vec`, or 0.
    #[doc(hidden)]
    fn vec_len(&self) -> usize;
}

/// Where each field of `T` goes in a layout. It is worked out once, and compares no names after that.
pub struct Plan<T> {
    words: Box<[usize]>,
    layout: Layout,
    size: usize,
    stride: usize,
    marker: PhantomData<fn(T) -> T>,
}

impl<T: Pack> Plan<T> {
    /// Matches `T` to the layout of a struct, or of an array of them.
    pub fn new(layout: &Layout) -> Result<Self> {
        let array = layout.sequence().filter(|_| matches!(layout.ty(), Type::Array(_)));
        let (layout, stride) = array.map_or((layout, layout.size()), |array| (&array.element, array.stride));
        let words = Planner::plan::<T>(&layout.subject(), "", layout)?;
        let (size, stride) = (layout.size() as usize, stride as usize);
        Ok(Self { words, layout: layout.clone(), size, stride, marker: PhantomData })
    }

    /// The layout of one value.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The bytes that `value` takes. An empty `Vec` takes the room of one element, as no less can be bound.
    #[inline]
    pub fn size_of(&self, value: &T) -> Result<usize> {
        match value.vec_len() {
            0 => Ok(self.size),
            len => self.layout.size_for(len as u64).map(|size| usize::try_from(size).unwrap_or(usize::MAX)),
        }
    }

    /// Writes `value` at the start of `out`, and leaves padding as it is.
    #[inline]
    pub fn write(&self, value: &T, out: &mut [u8]) -> Result<()> {
        let size = self.size_of(value)?;
        if out.len() < size {
            return Err(self.too_short(1, size, out.len()));
        }
        value.write_members(&self.words[..T::WORDS], out);
        Ok(())
    }

    /// Writes `values` as an array at the start of `out`, and leaves padding as it is.
    pub fn write_slice(&self, values: &[T], out: &mut [u8]) -> Result<()> {
        let size = self.array_size(values.len())?;
        if out.len() < size {
            return Err(self.too_short(values.len(), size, out.len()));
        }
        write_array(values, &self.words, self.stride, out);
        Ok(())
    }

    /// The bytes of `value`, with zeros for padding.
    pub fn bytes(&self, value: &T) -> Result<Vec<u8>> {
        let mut bytes = self.zeroed(self.size_of(value)?)?;
        self.write(value, &mut bytes).map(|()| bytes)
    }

    /// The bytes of an array of `values`, with zeros for padding.
    pub fn slice_bytes(&self, values: &[T]) -> Result<Vec<u8>> {
        let mut bytes = self.zeroed(self.array_size(values.len())?)?;
        self.write_slice(values, &mut bytes).map(|()| bytes)
    }

    /// Reads a value from the start of `bytes`. Its `Vec` has as many elements as fit.
    pub fn read(&self, bytes: &[u8]) -> Result<T> {
        if bytes.len() < self.size {
            return Err(self.too_short(1, self.size, bytes.len()));
        }
        Ok(T::read_members(&self.words, bytes))
    }

    /// Reads an array of as many values as fit in `bytes`.
    pub fn read_vec(&self, bytes: &[u8]) -> Result<Vec<T>> {
        self.array_size(0)?;
        Ok(bytes.chunks_exact(self.stride).map(|bytes| T::read_members(&self.words, bytes)).collect())
    }

    fn array_size(&self, len: usize) -> Result<usize> {
        require!(!self.layout.ty().is_runtime_sized(), InvalidLayout, self.layout.subject(),
            "it ends in a runtime-sized array, so there can be no array of it."; "Write or read one value.");
        Ok(self.stride.saturating_mul(len))
    }

    fn zeroed(&self, size: usize) -> Result<Vec<u8>> {
        bytemuck::try_zeroed_vec(size).map_err(|()| {
            error!(OutOfMemory, self.layout.subject(), "{size} bytes of host memory are not available."; "Use shorter arrays.")
        })
    }

    #[cold]
    fn too_short(&self, count: usize, size: usize, given: usize) -> Error {
        error!(DataSize, self.layout.subject(),
            "{size} bytes hold {count} of {}, but {given} were given.", type_name::<T>(); "Use a longer slice.")
    }
}

// As parameters, the slices are known not to overlap, so the plan stays in registers.
#[inline(never)]
fn write_array<T: Pack>(values: &[T], words: &[usize], stride: usize, out: &mut [u8]) {
    write_spaced::<T, ViaStruct>(values, words, stride, out);
}

impl<T> Clone for Plan<T> {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), layout: self.layout.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({} as {:?})", type_name::<T>(), self.layout)
    }
}

/// A plan that a block keeps, with the Rust type and the layout that it joins.
#[derive(Clone)]
pub(super) struct Matched {
    key: (TypeId, Identity),
    words: Box<[usize]>,
}

impl Block {
    /// Sets the whole value from a struct that derives [`Pack`]. The block matches each Rust type
    /// once, and keeps its plan. A runtime-sized array takes the length of the struct's `Vec`.
    #[inline]
    pub fn pack<T: Pack + 'static>(&mut self, value: &T) -> Result<&mut Self> {
        self.pack_at(.., value)
    }

    /// Sets one struct, such as `lights[2]`, as [`Block::pack`] sets the whole value.
    #[inline]
    pub fn pack_at<T: Pack + 'static>(&mut self, field: impl FieldKey, value: &T) -> Result<&mut Self> {
        let place = self.place::<T>(&field)?;
        let (key, offset) = ((TypeId::of::<T>(), place.layout.id()), place.offset as usize);
        let is_whole = key.1 == self.layout.id();
        let index = match self.plans.iter().position(|plan| plan.key == key) {
            Some(index) => index,
            None => {
                let words = self.plan::<T>(&field, place)?;
                self.plans.push(Matched { key, words });
                self.plans.len() - 1
            }
        };
        if is_whole && value.vec_len() != self.runtime_len {
            let Self { bytes, runtime_len, .. } = Self::with_len(self.name(), &self.layout, value.vec_len() as u64)?;
            (self.bytes, self.runtime_len) = (bytes, runtime_len);
        }
        value.write_members(&self.plans[index].words[..T::WORDS], &mut self.bytes[offset..]);
        Ok(self)
    }

    /// Reads the whole value into a struct that derives [`Pack`].
    pub fn unpack<T: Pack>(&self) -> Result<T> {
        self.unpack_at(..)
    }

    /// Reads one struct, such as `lights[2]`. A [`Plan`] is quicker for many.
    pub fn unpack_at<T: Pack>(&self, field: impl FieldKey) -> Result<T> {
        let place = self.place::<T>(&field)?;
        let words = self.plan::<T>(&field, place)?;
        // The least size can have room for more elements than the block holds.
        let end =
            self.layout.runtime_array().map(|(offset, stride)| (offset + stride * self.runtime_len as u64) as usize);
        Ok(T::read_members(&words, &self.bytes[place.offset as usize..end.unwrap_or(self.bytes.len())]))
    }

    #[inline(always)]
    fn place<'a, T>(&'a self, field: &'a impl FieldKey) -> Result<Place<'a>> {
        let place =
            if field.as_path().is_empty() { Some(Place::new(&self.layout, 0, 0)) } else { field.locate(&self.layout) };
        let place = place.filter(|place| place.needs_len <= self.runtime_len as u64);
        place.ok_or_else(|| self.refuse(field, &type_name::<T>()))
    }

    #[cold]
    fn plan<T: Pack>(&self, field: &dyn FieldKey, place: Place<'_>) -> Result<Box<[usize]>> {
        Planner::plan::<T>(&subject(self.name(), &self.layout), field.as_path(), place.layout)
    }
}
