//! Layouts whose offsets and strides a shader gives, as GLSL's and SPIR-V's do.

use super::layout::{Members, Parts, Placed, Sequence};
use super::{Layout, Rules, Type};
use crate::Result;
use crate::error::require;

const FIX: &str = "Use std140 or std430, and declare members in the order of their offsets.";

impl Layout {
    /// The array `ty`, with its elements `stride` bytes apart.
    pub(crate) fn declared_array(ty: &Type, rules: Rules, element: Layout, stride: u64) -> Result<Self> {
        let len = if let Type::Array(array) = ty { array.count() } else { None };
        let size = stride * u64::from(len.unwrap_or(1));
        require!(stride >= element.size() && size <= u32::MAX.into(), InvalidLayout, "layout",
            "{ty} has a stride of {stride}, so its elements of {} bytes overlap or pass 4 GiB.", element.size(); "{FIX}");
        let align = element.align();
        Ok(Self::from_parts(ty.clone(), rules, size, align, Parts::Sequence(Sequence { element, len, stride })))
    }

    /// The struct `ty` of at least `size` bytes, from the offset and layout of each member.
    pub(crate) fn declared_struct(ty: &Type, rules: Rules, members: Vec<(u64, Layout)>, size: u64) -> Result<Self> {
        let names = if let Type::Struct(structure) = ty { structure.members() } else { &[] };
        let (mut placed, mut end, mut align) = (Vec::new(), 0, 1);
        for (member, (offset, layout)) in names.iter().zip(members) {
            require!(offset >= end, InvalidLayout, "layout",
                "`{ty}.{}` is at offset {offset}, but the member before it ends at {end}.", member.name; "{FIX}");
            (end, align) = (offset + layout.size(), layout.align().max(align));
            placed.push(Placed { name: member.name.as_str().into(), offset, layout });
        }
        Ok(Self::from_parts(ty.clone(), rules, size.max(end), align, Parts::Struct(Members::new(placed))))
    }
}
