//! Keys for caches of resources that should not keep them alive.

use super::{BindGroup, Resource};

impl Resource<'_> {
    /// A key that is equal only for the same part of the same resource, and is never reused.
    #[inline]
    pub fn id(&self) -> [u64; 3] {
        match self {
            Self::Buffer(buffer) => [buffer.inner.id, u64::MAX, u64::MAX],
            Self::Slice(slice) => [slice.buffer.inner.id, slice.start, slice.end],
            Self::Texture(texture) => [texture.inner.id, 0, 0],
            Self::View(view) => [view.texture.inner.id, view.inner.id, 0],
            Self::Sampler(sampler) => [sampler.inner.id, 0, 0],
        }
    }
}

impl BindGroup {
    /// A number that only its clones share, at whatever index, and that is never reused.
    #[inline]
    pub fn id(&self) -> u64 {
        self.inner.id
    }
}
