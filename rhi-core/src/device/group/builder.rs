//! Collecting the resources of a bind group, by name or by number, and finding the group that has them.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::FixedState;

use super::member::{Identity, Kind};
use super::short_list::ShortList;
use super::{BindGroup, GroupInner, Owner};
use crate::device::layout::Layout;
use crate::device::lifetime::Shared;
use crate::device::pipeline::{Declared, PipelineInner};
use crate::device::{Buffer, BufferSlice, Device, GroupLayout, Pipeline, Sampler, Texture, TextureView};
use crate::error::{Subject, error, require};
use crate::{BindingType, BufferUsage, Error, LayoutEntry, Result};

/// Something to bind. References to each of these convert into it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Resource<'a> {
    /// A whole buffer.
    Buffer(&'a Buffer),
    /// A range of a buffer.
    Slice(BufferSlice<'a>),
    /// A whole texture, in the dimension and aspect that the binding declares. As storage, its first level.
    Texture(&'a Texture),
    /// A view of a texture.
    View(&'a TextureView),
    /// A sampler.
    Sampler(&'a Sampler),
}

/// A [`Resource`] without its range, which fits in two registers.
#[derive(Clone, Copy)]
pub(super) enum Handle<'a> {
    Buffer(&'a Buffer),
    Texture(&'a Texture),
    View(&'a TextureView),
    Sampler(&'a Sampler),
}

impl<'a> Handle<'a> {
    #[inline]
    pub fn owner(self) -> Option<&'a Owner> {
        match self {
            Self::Buffer(buffer) => Some(&buffer.owner),
            Self::Texture(texture) | Self::View(TextureView { texture, .. }) => Some(&texture.owner),
            Self::Sampler(_) => None,
        }
    }
}

/// A binding's variable name or `@binding` number. A `&str` or a `u32` converts into it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BindingKey<'a> {
    /// The name of its variable in the shader.
    Name(&'a str),
    /// Its `@binding` number.
    Number(u32),
}

impl BindingKey<'_> {
    #[inline(always)]
    pub(crate) fn names(self, declared: &Declared) -> bool {
        match self {
            Self::Name(name) => declared.binding.name == name,
            Self::Number(number) => declared.binding.binding == number,
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ident::$variant:ident,)+) => {
        $(impl<'a> From<$from> for $to<'a> {
            #[inline]
            fn from(value: $from) -> Self {
                Self::$variant(value)
            }
        })+
    };
}

conversions! {
    &'a Buffer => Resource::Buffer,
    BufferSlice<'a> => Resource::Slice,
    &'a Texture => Resource::Texture,
    &'a TextureView => Resource::View,
    &'a Sampler => Resource::Sampler,
    &'a str => BindingKey::Name,
    u32 => BindingKey::Number,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Pipeline(&'a PipelineInner),
    Layout(&'a Arc<Layout>),
}

/// What a resource is bound to.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Declared(&'a Declared),
    /// An entry of an explicit layout that no shader declares.
    Entry(&'a LayoutEntry),
}

impl Target<'_> {
    #[inline(always)]
    pub fn ty(self) -> BindingType {
        match self {
            Self::Declared(declared) => declared.binding.ty,
            Self::Entry(entry) => entry.ty,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub identity: Identity,
    pub handle: Handle<'a>,
    pub target: Target<'a>,
}

/// Collects the resources of a bind group. The first mistake is kept for [`GroupBuilder::build`].
///
/// Bind everything that the pipeline uses, except uniforms that a pass will
/// [supply for each draw](crate::Uniforms). Bindings that the shader declares but does not use may
/// be bound or left out.
pub struct GroupBuilder<'a> {
    pub(super) device: &'a Device,
    pub(super) source: Source<'a>,
    pub(super) index: u32,
    pub(super) label: &'a str,
    /// In rising order of binding.
    pub(super) given: ShortList<Given<'a>>,
    /// The group's variables from the last that was given on. Most callers bind the first of them next.
    expected: &'a [Declared],
    hash: u64,
    error: Option<Error>,
}

impl Pipeline {
    /// Starts a bind group for `@group(index)`.
    #[inline(always)]
    pub fn group(&self, index: u32) -> GroupBuilder<'_> {
        GroupBuilder::new(&self.device, Source::Pipeline(&self.inner), index)
    }
}

impl<'a> GroupBuilder<'a> {
    #[inline(always)]
    fn new(device: &'a Device, source: Source<'a>, index: u32) -> Self {
        let expected = if let Source::Pipeline(pipeline) = source { pipeline.bindings.in_group(index) } else { &[] };
        Self { device, source, index, label: "", given: ShortList::new(), expected, hash: 0, error: None }
    }

    pub(crate) fn for_layout(layout: &'a GroupLayout, index: u32) -> Self {
        Self::new(&layout.device, Source::Layout(&layout.inner), index)
    }

    /// Names the group in errors and debuggers. Call it first.
    pub fn label(&mut self, label: &'a str) -> &mut Self {
        self.label = label;
        self
    }

    /// Binds a resource.
    #[inline(always)]
    pub fn bind<'k>(&mut self, key: impl Into<BindingKey<'k>>, resource: impl Into<Resource<'a>>) -> &mut Self {
        // Inlined, so that a literal name and the kind of resource are known where they are compared.
        let (key, resource) = (key.into(), resource.into());
        if let [next, rest @ ..] = self.expected
            && next.is_first
            && key.names(next)
            && self.given.has_room()
            && !matches!(resource, Resource::Slice(slice) if !slice.is_in_range())
        {
            self.expected = rest;
            let given = self.identify(Target::Declared(next), resource);
            self.hash = self.hash.wrapping_add(given.identity.hash());
            self.given.push(given);
            return self;
        }
        self.add(key, resource, false)
    }

    /// Binds a window onto a buffer, which [`RenderPass::group_at`](crate::RenderPass::group_at)
    /// moves. The window is the slice, or for a whole buffer the size of the shader's type.
    pub fn bind_dynamic<'k>(&mut self, key: impl Into<BindingKey<'k>>, buffer: impl Into<Resource<'a>>) -> &mut Self {
        self.add(key.into(), buffer.into(), true)
    }

    #[inline(never)]
    fn add(&mut self, key: BindingKey, resource: Resource<'a>, dynamic: bool) -> &mut Self {
        if let Err(error) = self.try_add(key, resource, dynamic) {
            self.error.get_or_insert(error);
        }
        self
    }

    pub(super) fn subject(&self) -> Subject<'a> {
        Subject("bind group", self.label)
    }

    /// A slice is in range. This follows no pointer of the resource's, since only a group that has
    /// to be made checks more: one that is found was made from the same, and was checked then.
    #[inline(always)]
    fn identify(&self, target: Target<'a>, resource: Resource<'a>) -> Given<'a> {
        let (handle, address, part) = match resource {
            Resource::Buffer(buffer) => {
                let size = match target.ty() {
                    // No uniform is larger than the limit, so nothing past it could be read.
                    BindingType::Uniform { .. } => buffer.size().min(self.device.limits().max_uniform_binding_size),
                    _ => buffer.size().next_multiple_of(4),
                };
                (Handle::Buffer(buffer), buffer.inner.address(), [0, size])
            }
            Resource::Slice(slice) => {
                (Handle::Buffer(slice.buffer), slice.buffer.inner.address(), [slice.start, slice.len()])
            }
            Resource::Texture(texture) => (Handle::Texture(texture), texture.inner.address(), [0, 0]),
            Resource::View(view) => {
                (Handle::View(view), view.texture.inner.address(), [Arc::as_ptr(&view.inner).addr() as u64, 0])
            }
            Resource::Sampler(sampler) => (Handle::Sampler(sampler), sampler.inner.address(), [0, 0]),
        };
        let (binding, kind) = match target {
            Target::Declared(declared) => (declared.binding.binding, declared.kind),
            Target::Entry(entry) => (entry.binding, Kind::new(entry.ty)),
        };
        Given { identity: Identity { binding, kind, address, part }, handle, target }
    }

    fn try_add(&mut self, key: BindingKey, resource: Resource<'a>, dynamic: bool) -> Result<()> {
        let target = self.find(key)?;
        if let Resource::Slice(slice) = resource {
            slice.check(self.device.gpu(), "bind", BufferUsage::empty())?;
        }
        let mut given = self.identify(target, resource);
        let binding = given.identity.binding;
        if dynamic {
            require!(matches!(resource, Resource::Buffer(_) | Resource::Slice(_)), BindingType, self.subject(),
                "binding {binding} is given to `bind_dynamic`, but is not a buffer."; "Use `bind`.");
            given.identity.kind = given.identity.kind.dynamic();
            if let (Resource::Buffer(buffer), Target::Declared(declared)) = (resource, given.target) {
                given.identity.part[1] = buffer.size().min(declared.binding.min_size.next_multiple_of(4));
            }
        }
        let Err(position) = self.given.binary_search_by_key(&binding, |given| given.identity.binding) else {
            return Err(
                error!(DuplicateBinding, self.subject(), "binding {binding} ({key:?}) is bound twice."; "Bind it once."),
            );
        };
        self.given.insert(position, given);
        self.hash = self.hash.wrapping_add(given.identity.hash());
        self.expected = &self.expected[self.expected.partition_point(|declared| declared.binding.binding <= binding)..];
        Ok(())
    }

    fn find(&self, key: BindingKey) -> Result<Target<'a>> {
        if let Source::Pipeline(pipeline) = self.source
            && let Some(declared) = pipeline.bindings.find(self.index, key)
        {
            return Ok(Target::Declared(declared));
        }
        let layout = match self.source {
            Source::Pipeline(pipeline) => pipeline.bindings.explicit(self.index),
            Source::Layout(layout) => Some(layout),
        };
        let entry =
            if let BindingKey::Number(number) = key { layout.and_then(|layout| layout.entry(number)) } else { None };
        entry.map(Target::Entry).ok_or_else(|| match self.source {
            Source::Pipeline(pipeline) => pipeline.bindings.unknown(self.subject(), self.index, key),
            Source::Layout(layout) => {
                let numbers: Vec<u32> = layout.entries.iter().map(|entry| entry.binding).collect();
                error!(UnknownBinding, self.subject(), "the layout has no binding {key:?}."; "Bind by number: it has {numbers:?}.")
            }
        })
    }

    /// The group. Asking again for the same resources gives the same group, at the cost of a lookup.
    #[inline(always)]
    pub fn build(&mut self) -> Result<BindGroup> {
        let inner = self.find_or_make()?;
        Ok(BindGroup { plain: inner.plain, has_uses: inner.has_uses, inner, index: self.index })
    }

    fn find_or_make(&self) -> Result<Shared<GroupInner>> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let mut hash = self.hash;
        if !self.label.is_empty() {
            hash ^= FixedState::default().hash_one(self.label);
        }
        let found = self.device.0.groups.get(
            hash,
            #[inline(always)]
            |group| self.matches(group),
        );
        // A group that was made for another pipeline has yet to be checked against this one.
        match found {
            Ok(group) if self.has_checked(&group) => Ok(group),
            Ok(group) => self.check_found(group),
            Err(miss) => self.make(hash, miss),
        }
    }

    #[inline(always)]
    pub(super) fn matches(&self, group: &GroupInner) -> bool {
        let (members, given) = (&*group.members, &*self.given);
        members.len() == given.len()
            && members.iter().zip(given).all(|(member, given)| member.identity.difference(&given.identity) == 0)
            && group.label.len() == self.label.len()
            && (self.label.is_empty() || *group.label == *self.label)
    }

    /// Whether the group was last checked against what the source asks of it.
    #[inline(always)]
    pub(super) fn has_checked(&self, group: &GroupInner) -> bool {
        let Source::Pipeline(pipeline) = self.source else { return false };
        let signature = pipeline.base.groups.get(self.index as usize).and_then(Option::as_ref);
        !group.needs_variant && signature.is_some_and(|signature| signature.id == group.checked.load(Relaxed))
    }
}

impl std::fmt::Debug for GroupBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GroupBuilder").field("label", &self.label).field("index", &self.index).finish_non_exhaustive()
    }
}
