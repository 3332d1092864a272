//! Carrying values from one layout to another, by name.

use super::layout::Parts;
use super::value::Slot;
use super::{Block, Type};

impl Block {
    /// Takes from `other` each value that has the same path and type here, wherever it lies. The
    /// rest keep theirs. Arrays and vectors that differ in length share the elements that both have.
    pub fn copy_matching(&mut self, other: &Block) -> &mut Self {
        let to = Slot { layout: &self.layout, runtime_len: self.runtime_len };
        copy(to, &mut self.bytes, Slot { layout: &other.layout, runtime_len: other.runtime_len }, &other.bytes);
        self
    }
}

fn copy(to: Slot<'_>, out: &mut [u8], from: Slot<'_>, bytes: &[u8]) {
    if to.layout == from.layout && !to.layout.ty().is_runtime_sized() {
        let size = to.layout.size() as usize;
        return out[..size].copy_from_slice(&bytes[..size]);
    }
    match (to.layout.parts(), from.layout.parts()) {
        (Parts::Number(new), Parts::Number(old)) if new == old => {
            let size = new.size() as usize;
            out[..size].copy_from_slice(&bytes[..size]);
        }
        (Parts::Struct(new), Parts::Struct(old)) => {
            for new in &new.list {
                let Some(old) = old.find(new.name.as_bytes()) else { continue };
                let (to, from) = (Slot { layout: &new.layout, ..to }, Slot { layout: &old.layout, ..from });
                copy(to, &mut out[new.offset as usize..], from, &bytes[old.offset as usize..]);
            }
        }
        _ if std::mem::discriminant::<Type>(to.layout.ty()) == std::mem::discriminant(from.layout.ty()) => {
            let Some(((to, len, stride), (from, old_len, old_stride))) = to.elements().zip(from.elements()) else {
                return;
            };
            for index in 0..len.min(old_len) {
                copy(to, &mut out[index * stride..], from, &bytes[index * old_stride..]);
            }
        }
        _ => {}
    }
}
