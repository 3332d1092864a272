//! A type with every offset, size and stride worked out.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::ty::Identity;
use super::value::Dense;
use super::{Field, Fields, Layouter, Rules, Scalar, Type};
use crate::Result;
use crate::error::error;

/// A [`Type`] laid out under [`Rules`]. It is cheap to clone and compare.
///
/// Two layouts are equal when they put the same type at the same offsets, whichever shader or
/// rules they came from.
#[derive(Clone)]
pub struct Layout(Arc<Node>);

struct Node {
    dense: Dense,
    parts: Parts,
    id: Identity,
    ty: Type,
    rules: Rules,
    size: u64,
    align: u64,
}

pub(super) enum Parts {
    Number(Scalar),
    Sequence(Sequence),
    Struct(Members),
}

/// The components of a vector, the columns of a matrix or the elements of an array.
pub(super) struct Sequence {
    pub element: Layout,
    /// `None` for a runtime-sized array.
    pub len: Option<u32>,
    pub stride: u64,
}

#[derive(Hash)]
pub(super) struct Placed {
    pub name: Box<str>,
    pub offset: u64,
    pub layout: Layout,
}

pub(super) struct Members {
    pub list: Box<[Placed]>,
    /// Indices into `list`, by linear probing from each name's hash. Its length is a power of two,
    /// and most entries are vacant, so a search is nearly always one comparison.
    by_name: Box<[usize]>,
}

impl Members {
    pub fn new(list: Vec<Placed>) -> Self {
        const VACANT: usize = usize::MAX;

        let mut by_name = vec![VACANT; (list.len() * 4).next_power_of_two()];
        let mask = by_name.len() - 1;
        for (index, member) in list.iter().enumerate() {
            let mut at = hash_name(member.name.as_bytes());
            while by_name[at & mask] != VACANT {
                at += 1;
            }
            by_name[at & mask] = index;
        }
        Self { list: list.into(), by_name: by_name.into() }
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<&Placed> {
        let mut at = hash_name(name);
        loop {
            let member = self.list.get(self.by_name[at & (self.by_name.len() - 1)])?;
            if member.name.as_bytes() == name {
                return Some(member);
            }
            at += 1;
        }
    }
}

// It has no seed, so the compiler works it out for a name that is a literal.
#[inline(always)]
fn hash_name(name: &[u8]) -> usize {
    let mut folded = 0_u64;
    for &byte in name {
        folded = folded.rotate_left(7) ^ u64::from(byte);
    }
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

impl Layout {
    /// Lays `ty` out. The cost is that of its description, however long its arrays are.
    pub fn new(ty: &Type, rules: Rules) -> Result<Self> {
        Layouter::new(rules).layout(ty)
    }

    pub(super) fn from_parts(ty: Type, rules: Rules, size: u64, align: u64, parts: Parts) -> Self {
        let (id, dense) = match &parts {
            Parts::Number(scalar) => (Identity::of(&ty), Dense::number(*scalar)),
            Parts::Sequence(Sequence { element, len, stride }) => {
                let packed = len.filter(|_| *stride == element.size());
                let dense = packed.map_or(Dense::NONE, |len| element.dense().repeated(len as usize));
                (Identity::of((&ty, align, element, stride)), dense)
            }
            Parts::Struct(members) => (Identity::of((&ty, align, size, &members.list)), Dense::NONE),
        };
        Self(Arc::new(Node { dense, parts, id, ty, rules, size, align }))
    }

    /// The type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// The rules it was laid out under.
    pub fn rules(&self) -> Rules {
        self.0.rules
    }

    /// Its least size in bytes, which counts one element of a runtime-sized array.
    #[inline]
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// Its alignment in bytes.
    pub fn align(&self) -> u64 {
        self.0.align
    }

    /// Bytes from one array element, matrix column or vector component to the next.
    pub fn stride(&self) -> Option<u64> {
        self.sequence().map(|sequence| sequence.stride)
    }

    /// The layout of one array element, matrix column or vector component.
    pub fn element(&self) -> Option<&Layout> {
        self.sequence().map(|sequence| &sequence.element)
    }

    /// The name, offset and layout of each member of a struct. Other types have none.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, u64, &Layout)> {
        self.placed().iter().map(|member| (&*member.name, member.offset, &member.layout))
    }

    /// The bytes that give its runtime-sized array `len` elements. It is never less than
    /// [`Layout::size`], the least that can be bound, and is that size if there is no such array.
    pub fn size_for(&self, len: u64) -> Result<u64> {
        let Some((offset, stride)) = self.runtime_array() else { return Ok(self.size()) };
        // Rounding up to the struct's alignment would make `arrayLength` count the padding.
        let end = stride.checked_mul(len).and_then(|bytes| bytes.checked_add(offset));
        end.map(|end| end.max(self.size())).ok_or_else(|| {
            error!(InvalidSize, self.subject(),
                "{len} elements of {stride} bytes do not fit in 64 bits.";
                "Use fewer elements.")
        })
    }

    /// How many elements its runtime-sized array has in `bytes` bytes, as `arrayLength` counts
    /// them, or `None` if it has no such array.
    pub fn len_in(&self, bytes: u64) -> Option<u64> {
        self.runtime_array().map(|(offset, stride)| bytes.saturating_sub(offset) / stride)
    }

    /// Every struct member at any depth, in declaration order, each parent before its members.
    /// An array is one field. They are found lazily, as there can be exponentially many.
    pub fn fields(&self) -> Fields<'_> {
        Fields::new(self)
    }

    /// Resolves a path such as `lights[2].color`, `model[3]` or `tint.x`. The empty path is the
    /// whole value.
    pub fn field(&self, path: &str) -> Result<Field> {
        Field::resolve(self, path)
    }

    /// The offset and stride of its runtime-sized array.
    pub(super) fn runtime_array(&self) -> Option<(u64, u64)> {
        let (offset, last) = self.placed().last().map_or((0, self), |last| (last.offset, &last.layout));
        last.sequence().filter(|sequence| sequence.len.is_none()).map(|sequence| (offset, sequence.stride))
    }

    pub(super) fn subject(&self) -> impl fmt::Display {
        format!("layout of `{}`", self.ty())
    }

    #[inline]
    pub(super) fn id(&self) -> Identity {
        self.0.id
    }

    #[inline]
    pub(super) fn dense(&self) -> Dense {
        self.0.dense
    }

    #[inline]
    pub(super) fn parts(&self) -> &Parts {
        &self.0.parts
    }

    #[inline]
    pub(super) fn sequence(&self) -> Option<&Sequence> {
        if let Parts::Sequence(sequence) = self.parts() { Some(sequence) } else { None }
    }

    pub(super) fn placed(&self) -> &[Placed] {
        if let Parts::Struct(members) = self.parts() { &members.list } else { &[] }
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Layout {}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({}, {}, {} bytes)", self.ty(), self.rules(), self.size())
    }
}
