//! Descriptions of types, before any layout rules apply.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock};

use hashbrown::HashSet;

use crate::Result;
use crate::error::require;

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `f32`.
    F32,
    /// `f16`.
    F16,
    /// `u32`.
    U32,
    /// `i32`.
    I32,
    /// `bool`, which an override can be but no buffer can hold.
    Bool,
}

impl Scalar {
    /// Its size in bytes.
    pub const fn size(self) -> u32 {
        match self {
            Self::F16 => 2,
            _ => 4,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::Bool => "bool",
        })
    }
}

/// A shader's data type. It is cheap to clone and compare, and displays as WGSL.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar(Scalar),
    /// `atomic<u32>` or `atomic<i32>`, which the host treats as a plain number.
    Atomic(Scalar),
    /// A vector of 2, 3 or 4 components.
    Vector(Scalar, u32),
    /// A column-major matrix of `f32` or `f16`.
    Matrix {
        /// The type of each entry.
        scalar: Scalar,
        /// 2, 3 or 4.
        columns: u32,
        /// 2, 3 or 4.
        rows: u32,
    },
    /// An array, from [`Type::array`] or [`Type::runtime_array`].
    Array(Arc<ArrayType>),
    /// A struct, from [`Type::structure`].
    Struct(Arc<StructType>),
}

macro_rules! shorthands {
    ($($name:ident = $wgsl:literal, $ty:expr;)+) => {
        $(#[doc = concat!("`", $wgsl, "`.")] pub const $name: Self = $ty;)+
    };
}

impl Type {
    /// How deep arrays and structs can nest. WGSL guarantees 15.
    pub const MAX_DEPTH: u32 = 32;

    shorthands! {
        F32 = "f32", Self::Scalar(Scalar::F32);
        F16 = "f16", Self::Scalar(Scalar::F16);
        U32 = "u32", Self::Scalar(Scalar::U32);
        I32 = "i32", Self::Scalar(Scalar::I32);
        VEC2F = "vec2f", Self::Vector(Scalar::F32, 2);
        VEC3F = "vec3f", Self::Vector(Scalar::F32, 3);
        VEC4F = "vec4f", Self::Vector(Scalar::F32, 4);
        MAT2X2F = "mat2x2f", Self::Matrix { scalar: Scalar::F32, columns: 2, rows: 2 };
        MAT3X3F = "mat3x3f", Self::Matrix { scalar: Scalar::F32, columns: 3, rows: 3 };
        MAT4X4F = "mat4x4f", Self::Matrix { scalar: Scalar::F32, columns: 4, rows: 4 };
    }

    /// An array of `len` of this type.
    pub fn array(&self, len: u32) -> Result<Self> {
        require!(len > 0, InvalidLayout, format_args!("array of `{self}`"),
            "its length is 0.";
            "Give it at least one element, or use `runtime_array`.");
        self.repeated(Some(len))
    }

    /// An array of this type whose length is that of its buffer.
    pub fn runtime_array(&self) -> Result<Self> {
        self.repeated(None)
    }

    fn repeated(&self, len: Option<u32>) -> Result<Self> {
        let subject = format_args!("array of `{self}`");
        require!(!self.is_runtime_sized(), InvalidLayout, subject,
            "its element has no fixed size.";
            "Give the inner array a length.");
        let depth = deeper(self.depth(), &subject)?;
        Ok(Self::Array(Arc::new(ArrayType { element: self.clone(), len, depth, id: Identity::of((self, len)) })))
    }

    /// A struct. Only its last member can be a runtime-sized array.
    pub fn structure(name: impl Into<String>, members: impl IntoIterator<Item = Member>) -> Result<Self> {
        let (name, members): (String, Box<[Member]>) = (name.into(), members.into_iter().collect());
        let subject = format_args!("struct `{name}`");
        require!(!members.is_empty(), InvalidLayout, subject, "it has no members."; "Give it at least one.");
        let mut seen = HashSet::with_capacity(members.len());
        for (index, Member { name, ty, align, size }) in members.iter().enumerate() {
            require!(!name.is_empty() && !name.contains(['.', '[', ']']), InvalidLayout, subject,
                "no path can name the member {name:?}.";
                "Give it a name that is not empty and has no dot or square bracket.");
            require!(seen.insert(name), InvalidLayout, subject, "two members are named `{name}`."; "Rename one.");
            require!(align.is_none_or(u32::is_power_of_two), InvalidLayout, subject,
                "`{name}` has @align({}).", align.unwrap_or_default();
                "Use a power of two.");
            if ty.is_runtime_sized() {
                require!(matches!(ty, Self::Array(_)) && index + 1 == members.len(), InvalidLayout, subject,
                    "`{name}` is {ty}, which has no fixed size.";
                    "Make the runtime-sized array the last member of the outermost struct, or give it a length.");
                require!(size.is_none(), InvalidLayout, subject,
                    "`{name}` is {ty}, which has no fixed size, but it has @size.";
                    "Remove the attribute, or give the array a length.");
            }
        }
        drop(seen);
        let depth = deeper(members.iter().map(|member| member.ty.depth()).max().unwrap_or(0), &subject)?;
        let id = Identity::of((&name, &members));
        Ok(Self::Struct(Arc::new(StructType { name, members, depth, id })))
    }

    /// Whether it is a runtime-sized array, or a struct that ends in one.
    pub fn is_runtime_sized(&self) -> bool {
        match self {
            Self::Array(array) => array.len.is_none(),
            Self::Struct(ty) => ty.members.last().is_some_and(|last| last.ty.is_runtime_sized()),
            _ => false,
        }
    }

    fn depth(&self) -> u32 {
        match self {
            Self::Array(array) => array.depth,
            Self::Struct(ty) => ty.depth,
            _ => 0,
        }
    }
}

// Every walk over a type recurses, dropping it included, so none can be built too deep.
fn deeper(inner: u32, subject: &dyn fmt::Display) -> Result<u32> {
    require!(inner < Type::MAX_DEPTH, ShaderTooLarge, subject,
        "arrays and structs nest more than {} deep.", Type::MAX_DEPTH;
        "Flatten some of the levels.");
    Ok(inner + 1)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Atomic(scalar) => write!(f, "atomic<{scalar}>"),
            Self::Vector(scalar, len) => write!(f, "vec{len}<{scalar}>"),
            Self::Matrix { scalar, columns, rows } => write!(f, "mat{columns}x{rows}<{scalar}>"),
            Self::Array(array) => match array.len {
                Some(len) => write!(f, "array<{}, {len}>", array.element),
                None => write!(f, "array<{}>", array.element),
            },
            Self::Struct(ty) => f.write_str(&ty.name),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The parts of an array type.
#[derive(Debug)]
pub struct ArrayType {
    element: Type,
    len: Option<u32>,
    depth: u32,
    id: Identity,
}

impl ArrayType {
    /// The type of each element.
    pub fn element(&self) -> &Type {
        &self.element
    }

    /// How many elements it has, or `None` if its buffer decides.
    pub fn count(&self) -> Option<u32> {
        self.len
    }
}

/// The parts of a struct type.
#[derive(Debug)]
pub struct StructType {
    name: String,
    members: Box<[Member]>,
    depth: u32,
    id: Identity,
}

impl StructType {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its members, in declaration order.
    pub fn members(&self) -> &[Member] {
        &self.members
    }
}

macro_rules! compare_by_identity {
    ($($ty:ty),+) => {$(
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl Eq for $ty {}

        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }
    )+};
}

compare_by_identity!(ArrayType, StructType);

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its `@align` attribute.
    pub align: Option<u32>,
    /// Its `@size` attribute.
    pub size: Option<u32>,
}

impl Member {
    /// A member with no attributes.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, align: None, size: None }
    }

    /// Adds `@align(bytes)`.
    pub fn align(mut self, bytes: u32) -> Self {
        self.align = Some(bytes);
        self
    }

    /// Adds `@size(bytes)`.
    pub fn size(mut self, bytes: u32) -> Self {
        self.size = Some(bytes);
        self
    }
}

/// A 128-bit digest that stands for a whole tree. Types share their parts, so a tree can be
/// exponentially larger than its description; digests compare in constant time. The keys are
/// random, so no input can be made to collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity([u64; 2]);

impl Identity {
    pub fn of(parts: impl Hash) -> Self {
        static KEYS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
        Self(KEYS.each_ref().map(|key| key.hash_one(&parts)))
    }
}
