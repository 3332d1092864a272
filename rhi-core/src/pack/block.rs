//! A layout with its bytes.

use std::fmt;
use std::ops::RangeFull;

use bytemuck::Pod;

use super::field::{Named, Place, walk};
use super::layout::Parts;
use super::plan::Matched;
use super::value::Slot;
use super::{Field, Layout, Rules, Scalar, Type, Unpack, Value};
use crate::error::{error, require};
use crate::{Error, Result};

/// The bytes of one value of a [`Layout`], set and read field by field.
///
/// Fields keep their values until they are set again, and a refused call changes nothing.
#[derive(Clone)]
pub struct Block {
    pub(super) bytes: Box<[u8]>,
    pub(super) layout: Layout,
    /// Elements in the runtime-sized array, or 0 without one.
    pub(super) runtime_len: usize,
    name: Box<str>,
    /// The plan of each derived struct that was packed into it.
    pub(super) plans: Vec<Matched>,
}

/// Names a field: a path as a string, a [`Field`] that was resolved before, or `..` for the whole value.
pub trait FieldKey {
    /// Finds it in `root`.
    #[doc(hidden)]
    fn locate<'a>(&'a self, root: &'a Layout) -> Option<Place<'a>>;

    /// Says why it was not found.
    #[doc(hidden)]
    fn explain(&self, root: &Layout, subject: &dyn fmt::Display) -> Option<Error>;

    /// Its path.
    #[doc(hidden)]
    fn as_path(&self) -> &str;
}

impl FieldKey for str {
    #[inline(always)]
    fn locate<'a>(&'a self, root: &'a Layout) -> Option<Place<'a>> {
        #[inline(never)]
        fn nested<'a>(root: &'a Layout, path: &str) -> Option<Place<'a>> {
            walk(root, path).ok()
        }

        // Most paths are one name, which needs no parsing.
        if let Parts::Struct(members) = root.parts()
            && let Some(member) = members.find(self.as_bytes())
        {
            return Some(Place::new(&member.layout, member.offset, 0));
        }
        nested(root, self)
    }

    fn explain(&self, root: &Layout, subject: &dyn fmt::Display) -> Option<Error> {
        walk(root, self).err().map(|miss| miss.explain(subject, self))
    }

    fn as_path(&self) -> &str {
        self
    }
}

impl FieldKey for Field {
    #[inline(always)]
    fn locate<'a>(&'a self, root: &'a Layout) -> Option<Place<'a>> {
        (self.root_id == root.id()).then(|| self.place())
    }

    fn explain(&self, root: &Layout, subject: &dyn fmt::Display) -> Option<Error> {
        (self.root != *root).then(|| {
            error!(UnknownField, subject,
                "{} was resolved in {:?}, whose members or offsets differ from this block's {root:?}.",
                    Named(self.path()), self.root;
                "Resolve it again with `block.layout().field({:?})`.", self.path())
        })
    }

    fn as_path(&self) -> &str {
        self.path()
    }
}

impl FieldKey for RangeFull {
    #[inline(always)]
    fn locate<'a>(&'a self, root: &'a Layout) -> Option<Place<'a>> {
        Some(Place::new(root, 0, 0))
    }

    fn explain(&self, _: &Layout, _: &dyn fmt::Display) -> Option<Error> {
        None
    }

    fn as_path(&self) -> &str {
        ""
    }
}

macro_rules! forward_key {
    ($(impl$(<$param:ident>)? for $ty:ty;)+) => {$(
        impl$(<$param: FieldKey + ?Sized>)? FieldKey for $ty {
            #[inline(always)]
            fn locate<'a>(&'a self, root: &'a Layout) -> Option<Place<'a>> {
                (**self).locate(root)
            }

            fn explain(&self, root: &Layout, subject: &dyn fmt::Display) -> Option<Error> {
                (**self).explain(root, subject)
            }

            fn as_path(&self) -> &str {
                (**self).as_path()
            }
        }
    )+};
}

forward_key! {
    impl<K> for &K;
    impl for String;
}

impl Block {
    /// A zeroed block of the layout's least size. Errors call it by `name`.
    pub fn new(name: &str, layout: &Layout) -> Result<Self> {
        Self::zeroed(name, layout, layout.size(), layout.len_in(layout.size()).unwrap_or(0))
    }

    /// A zeroed block whose runtime-sized array has `len` elements, in [`Layout::size_for`] bytes.
    pub fn with_len(name: &str, layout: &Layout, len: u64) -> Result<Self> {
        require!(layout.ty().is_runtime_sized(), InvalidSize, subject(name, layout),
            "a length of {len} was given, but {} has no runtime-sized array.", layout.ty();
            "Use `Block::new`.");
        Self::zeroed(name, layout, layout.size_for(len)?, len)
    }

    /// A block that holds `bytes`, such as those read back from a buffer. A runtime-sized array
    /// has as many elements as fit. Bytes past the end of the value are kept, as a buffer may be
    /// longer than its type.
    pub fn from_bytes(name: &str, layout: &Layout, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes: Vec<u8> = bytes.into();
        require!(bytes.len() as u64 >= layout.size(), DataSize, subject(name, layout),
            "{} takes at least {} bytes, but {} were given.", layout.ty(), layout.size(), bytes.len();
            "Read back the whole binding.");
        let runtime_len = layout.len_in(bytes.len() as u64).unwrap_or(0) as usize;
        Ok(Self { bytes: bytes.into(), layout: layout.clone(), runtime_len, name: name.into(), plans: Vec::new() })
    }

    fn zeroed(name: &str, layout: &Layout, size: u64, runtime_len: u64) -> Result<Self> {
        let bytes = usize::try_from(size).ok().and_then(|size| bytemuck::try_zeroed_slice_box(size).ok());
        let bytes = bytes.ok_or_else(|| {
            error!(OutOfMemory, subject(name, layout), "{size} bytes of host memory are not available."; "Use shorter arrays.")
        })?;
        Ok(Self {
            bytes,
            layout: layout.clone(),
            runtime_len: runtime_len as usize,
            name: name.into(),
            plans: Vec::new(),
        })
    }

    /// The name that errors call it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its bytes, ready for a buffer.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its layout.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of elements in its runtime-sized array, if it has one.
    pub fn runtime_len(&self) -> Option<u64> {
        self.layout.ty().is_runtime_sized().then_some(self.runtime_len as u64)
    }

    /// Sets one field, without allocating. `field` is a path such as `lights[2].color`, a [`Field`],
    /// or `..` for the whole value. [`Value`] lists what each type takes.
    #[inline(always)]
    pub fn set<Via, V: Value<Via>>(&mut self, field: impl FieldKey, value: V) -> Result<&mut Self> {
        if let Some(place) = field.locate(&self.layout)
            && place.needs_len <= self.runtime_len as u64
        {
            let out = &mut self.bytes[place.offset as usize..];
            if V::DENSE.matches(place.dense) {
                value.write_dense(out);
                return Ok(self);
            }
            if let Some(side) = const { V::DENSE.square_side() }
                && matches!(*place.layout.ty(), Type::Matrix { scalar: Scalar::F32, columns, rows } if [columns, rows] == [side; 2])
            {
                write_square(&value, side as usize, out);
                return Ok(self);
            }
            let slot = Slot { layout: place.layout, runtime_len: self.runtime_len };
            return match write_padded(value, slot, out) {
                Ok(()) => Ok(self),
                Err(given) => Err(self.refuse(&field, &given)),
            };
        }
        Err(self.refuse(&field, &""))
    }

    /// Reads one field.
    pub fn get<T: Unpack>(&self, field: impl FieldKey) -> Result<T> {
        let place = field.locate(&self.layout).filter(|place| place.needs_len <= self.runtime_len as u64);
        let value = place.and_then(|place| {
            T::read(Slot { layout: place.layout, runtime_len: self.runtime_len }, &self.bytes[place.offset as usize..])
        });
        value.ok_or_else(|| self.refuse(&field, &format_args!("it was read as {}", T::describe())))
    }

    /// Replaces every byte in one copy. Only the size is checked: `value` has the layout's own
    /// offsets and padding.
    #[inline]
    pub fn set_pod<T: Pod>(&mut self, value: &T) -> Result<&mut Self> {
        if self.bytes.len() != size_of::<T>() {
            return Err(self.refuse_pod(std::any::type_name::<T>(), size_of::<T>()));
        }
        self.bytes.copy_from_slice(bytemuck::bytes_of(value));
        Ok(self)
    }

    #[cold]
    fn refuse_pod(&self, ty: &str, size: usize) -> Error {
        error!(DataSize, subject(&self.name, &self.layout),
            "{} takes {} bytes, but {ty} has {size}.", self.layout.ty(), self.bytes.len();
            "Set the fields by name, or pad the Rust type to the offsets in `Layout::fields`.")
    }

    #[cold]
    pub(super) fn refuse(&self, field: &dyn FieldKey, given: &dyn fmt::Display) -> Error {
        let (subject, path, len) = (subject(&self.name, &self.layout), Named(field.as_path()), self.runtime_len);
        let Some(place) = field.locate(&self.layout) else {
            return field.explain(&self.layout, &subject).expect("a key that is not found says why");
        };
        if place.needs_len > len as u64 {
            return error!(OutOfBounds, subject,
                "{path} is in element {}, but the array has {len} in this block.", place.needs_len - 1;
                "Use a smaller index, or make a longer block with `Block::with_len`.");
        }
        let ty = place.layout.ty();
        let length =
            if matches!(ty, Type::Array(_)) && ty.is_runtime_sized() { format!(" of {len}") } else { String::new() };
        let fix = match (rust_type(ty, len), ty) {
            (Some(rust), Type::Matrix { scalar, columns, rows }) => {
                format!("Use {rust} or [{scalar}; {}].", columns * rows)
            }
            (Some(rust), _) => format!("Use {rust}."),
            (None, _) => "Name the members one at a time, or derive `Pack` and use `Block::pack_at`.".into(),
        };
        error!(FieldType, subject, "{path} is {ty}{length}, but {given}."; "{fix}")
    }
}

/// Writes a `mat3x3f` or a `mat4x4f`, whose columns are 16 bytes apart under all rules.
#[inline(always)]
fn write_square<Via>(value: &impl Value<Via>, side: usize, out: &mut [u8]) {
    let (mut numbers, out, column) = ([0; 64], &mut out[..side * 16], side * 4);
    value.write_dense(&mut numbers);
    for index in 0..side {
        // A load that spans two of the 16-byte stores that put the value on the stack would stall.
        let (from, to) = (&numbers[index * column..][..column], &mut out[index * 16..][..column]);
        let split = column.min(16 - index * column % 16);
        to[..split].copy_from_slice(&from[..split]);
        to[split..].copy_from_slice(&from[split..]);
    }
}

/// Writes any value that fits, or else says what it is.
// Out of line and by value, so that the usual writes stay small and keep the value in registers.
#[inline(never)]
fn write_padded<Via>(value: impl Value<Via>, slot: Slot<'_>, out: &mut [u8]) -> Result<(), String> {
    if !value.fits(slot) {
        return Err(format!("the value is {}", value.describe()));
    }
    value.write(slot, out);
    Ok(())
}

pub(super) fn subject(name: &str, layout: &Layout) -> String {
    let kind = if matches!(layout.rules(), Rules::WgslUniform | Rules::Std140) { "uniforms" } else { "block" };
    format!("{kind} `{name}`")
}

/// The plainest Rust type that fits `ty`. A struct has none.
pub(super) fn rust_type(ty: &Type, runtime_len: usize) -> Option<String> {
    Some(match ty {
        Type::Scalar(Scalar::F16) => "half::f16".into(),
        Type::Scalar(scalar) | Type::Atomic(scalar) => scalar.to_string(),
        Type::Vector(scalar, len) => format!("[{scalar}; {len}]"),
        Type::Matrix { scalar, columns, rows } => format!("[[{scalar}; {rows}]; {columns}]"),
        Type::Array(array) => {
            let len = array.count().map_or(runtime_len, |len| len as usize);
            format!("[{}; {len}]", rust_type(array.element(), runtime_len)?)
        }
        Type::Struct(_) => return None,
    })
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({:?}: {}, {} bytes)", self.name, self.layout.ty(), self.bytes.len())
    }
}
