//! Bind groups.
//!
//! A bind group is a set of resources, not a native object. Pipelines reflect only the bindings
//! that they use, so two of them may ask different things of one group. The group keeps a native
//! group for each [signature](super::layout::Signature) that it has met, made when first needed.
//! That is what lets one group serve every pipeline that declares it. Native groups that also read
//! per-draw uniforms belong to the chunk that holds those, since one encoder owns it.

mod builder;
mod cache;
mod chunk;
mod index;
mod make;
mod member;
mod native;
mod short_list;
mod slot;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

pub use builder::{BindingKey, GroupBuilder, Resource};
pub(crate) use cache::{GroupCache, Owner};
pub(crate) use chunk::{ChunkGroups, Fed};
pub(crate) use member::{Held, Kind, Member};
pub(crate) use native::{Native, Request, Use};
use smallvec::SmallVec;

use super::gpu::Gpu;
use super::lifetime::{Release, Shared, Spares};
use crate::Result;
use crate::backend::RawGroup;

/// Resources for one `@group` of a shader. It keeps them alive.
///
/// It serves any pipeline that finds in it, by number and type, the bindings that it uses.
#[derive(Clone)]
pub struct BindGroup {
    pub(super) inner: Shared<GroupInner>,
    /// A copy of the inner one, so that binding follows no pointer.
    pub(super) plain: Option<Plain>,
    /// Whether `plain` has uses to list.
    pub(super) has_uses: bool,
    pub(super) index: u32,
}

impl BindGroup {
    /// The `@group` that it is bound to.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The same resources, for `@group(index)`.
    pub fn with_index(&self, index: u32) -> Self {
        Self { index, ..self.clone() }
    }

    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        &self.inner.label
    }
}

impl PartialEq for BindGroup {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.inner == other.inner && self.index == other.index
    }
}

impl Eq for BindGroup {}

impl std::fmt::Debug for BindGroup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("BindGroup").field(&self.index).field(&self.label()).finish()
    }
}

/// A native group that can be bound as it is: with no offset, no variant and no conflict among its uses.
#[derive(Clone, Copy)]
pub(crate) struct Plain {
    pub raw: RawGroup,
    pub signature: u64,
}

pub(crate) struct GroupInner {
    pub plain: Option<Plain>,
    /// Whether `plain` has uses to list.
    pub has_uses: bool,
    pub first: Option<Native>,
    pub device: u64,
    /// Never 0, and never that of another group of the device.
    pub id: u64,
    /// Whether it may need another [variant](super::pipeline::PipelineInner::variant) of a pipeline.
    pub needs_variant: bool,
    /// The signature that a builder last checked it against.
    checked: AtomicU64,
    more: OnceLock<Box<Link>>,
    /// In rising order of binding.
    pub members: SmallVec<[Member; 2]>,
    pub label: Box<str>,
}

/// A list that only grows, so that passes on any thread read it without a lock.
struct Link {
    native: Native,
    next: OnceLock<Box<Link>>,
}

impl GroupInner {
    #[inline]
    fn empty(device: u64, id: u64) -> Self {
        Self {
            plain: None,
            has_uses: false,
            first: None,
            device,
            id,
            needs_variant: false,
            checked: AtomicU64::new(0),
            more: OnceLock::new(),
            members: SmallVec::new(),
            label: Box::default(),
        }
    }

    #[inline]
    pub fn member(&self, binding: u32) -> Option<&Member> {
        Member::find(&self.members, binding)
    }

    /// Its native group for a signature, with no per-draw uniforms.
    #[inline]
    pub fn native(&self, request: &Request) -> Result<&Native> {
        let found =
            self.first.iter().chain(self.later_natives()).find(|native| native.signature == request.signature.id);
        found.map_or_else(|| self.add_native(request), Ok)
    }

    #[inline]
    fn later_natives(&self) -> impl Iterator<Item = &Native> {
        std::iter::successors(self.more.get(), |link| link.next.get()).map(|link| &link.native)
    }

    #[cold]
    fn add_native(&self, request: &Request) -> Result<&Native> {
        let native = request.create(&self.label, &self.members, None)?;
        let mut new = Some(Box::new(Link { native, next: OnceLock::new() }));
        // A thread that loses a race for the tail tries the next one, even with an equal group.
        let mut tail = &self.more;
        loop {
            let link = tail.get_or_init(|| new.take().expect("the loop ends once it is taken"));
            if new.is_none() {
                return Ok(&link.native);
            }
            tail = &link.next;
        }
    }
}

impl Release for GroupInner {
    #[inline]
    unsafe fn release(&mut self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        let destroy = |native: &Native| unsafe { gpu.destroy(native.raw) };
        self.first.iter().for_each(destroy);
        self.later_natives().for_each(destroy);
    }

    #[inline]
    fn spares(gpu: &Gpu) -> Option<&Spares<Self>> {
        Some(&gpu.spare_groups)
    }
}
