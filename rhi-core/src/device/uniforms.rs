//! Values that change from draw to draw.

use std::ops::{Deref, DerefMut};

use crate::pack::Block;

/// The value of one `var<uniform>` or `var<immediate>`, kept on the CPU and set by name.
///
/// A pass copies it each time it is given, so one of these serves any number of draws, each with
/// the values it had then. It needs no buffer and no place in a bind group. It works with every
/// pipeline, on any device, that declares that type at the same group and binding.
#[derive(Clone, Debug)]
pub struct Uniforms {
    pub(super) block: Block,
    pub(super) destination: Destination,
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
        &mut self.block
    }
}
