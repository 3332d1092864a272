//! Values that change from draw to draw.

use std::ops::{Deref, DerefMut};

use super::Shader;
use super::gpu::fresh_id;
use crate::error::{Subject, error, suggest};
use crate::pack::{Block, FieldKey, Value};
use crate::reflect::Binding;
use crate::{BindingType, Result};

/// The value of one `var<uniform>` or `var<immediate>`, kept on the CPU and set by name.
///
/// A pass copies it each time it is given, so one of these serves any number of draws, each with
/// the values it had then. It needs no buffer and no place in a bind group. It works with every
/// pipeline, on any device, that declares that type at the same group and binding.
#[derive(Debug)]
pub struct Uniforms {
    block: Block,
    pub(super) destination: Destination,
    id: u64,
    revision: u64,
}

impl Uniforms {
    /// A zeroed value for the first uniform among `bindings`, or else of `immediates`, called `name`.
    pub(super) fn find<'a>(
        subject: Subject,
        name: &str,
        bindings: impl Iterator<Item = &'a Binding>,
        immediates: &'a [Binding],
    ) -> Result<Self> {
        let uniforms = bindings.filter(|binding| matches!(binding.ty, BindingType::Uniform { .. }));
        let known: Vec<_> = uniforms
            .map(|found| (found, Destination::Binding { group: found.group, binding: found.binding }))
            .chain(immediates.iter().map(|found| (found, Destination::Immediates)))
            .collect();
        let Some(&(Binding { layout: Some(layout), .. }, destination)) =
            known.iter().find(|(known, _)| known.name == name)
        else {
            return Err(error!(UnknownBinding, subject, "it has no uniform called `{name}`.";
                "{}", suggest(name, known.iter().map(|(known, _)| &*known.name))));
        };
        Ok(Self { block: Block::new(name, layout)?, destination, id: fresh_id(), revision: 0 })
    }

    /// Gives a field its first value, as [`Block::set`] does.
    pub fn with<Via, V: Value<Via>>(mut self, field: impl FieldKey, value: V) -> Result<Self> {
        self.set(field, value)?;
        Ok(self)
    }

    /// A number that no other uniforms have, not even a clone.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// A number that rises whenever the value may have changed.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.revision
    }
}

impl Clone for Uniforms {
    fn clone(&self) -> Self {
        Self { block: self.block.clone(), id: fresh_id(), ..*self }
    }
}

impl Shader {
    /// A zeroed value for the `var<uniform>` or `var<immediate>` called `name`, to give to a pass.
    pub fn uniforms(&self, name: &str) -> Result<Uniforms> {
        let module = self.reflection();
        Uniforms::find(Subject("shader", module.name()), name, module.bindings().iter(), module.immediates())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Destination {
    Binding { group: u32, binding: u32 },
    Immediates,
}

impl Uniforms {
    /// Whether a pass copies them to a buffer, as it does all but immediates.
    pub(super) fn is_bound(&self) -> bool {
        matches!(self.destination, Destination::Binding { .. })
    }
}

impl Deref for Uniforms {
    type Target = Block;

    #[inline]
    fn deref(&self) -> &Block {
        &self.block
    }
}

impl DerefMut for Uniforms {
    #[inline]
    fn deref_mut(&mut self) -> &mut Block {
        self.revision += 1;
        &mut self.block
    }
}
