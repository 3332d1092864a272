//! Making a bind group, by name or by number.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::member::{Identity, Slot};
use super::short_list::ShortList;
use super::{BindGroup, GroupInner, Held, Member, Owner, Plain, Request};
use crate::device::gpu::within;
use crate::device::layout::{Layout, Signature};
use crate::device::lifetime::Shared;
use crate::device::pipeline::{Declared, PipelineInner};
use crate::device::{Buffer, BufferSlice, Device, GroupLayout, Pipeline, Sampler, Texture, TextureView, ViewDesc};
use crate::error::{Subject, error, require};
use crate::{Aspect, BindingType, BufferUsage, Error, LayoutEntry, Result, SampleType};

/// How many groups are made between two looks at what the GPU has finished.
const POLL_INTERVAL: u64 = 1024;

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

impl<'a> Resource<'a> {
    fn owner(self) -> Option<&'a Owner> {
        match self {
            Self::Buffer(buffer) | Self::Slice(BufferSlice { buffer, .. }) => Some(&buffer.owner),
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
enum Source<'a> {
    Pipeline(&'a PipelineInner),
    Layout(&'a Arc<Layout>),
}

#[derive(Clone, Copy)]
struct Given<'a> {
    identity: Identity,
    resource: Resource<'a>,
    declared: Option<&'a Declared>,
}

/// Collects the resources of a bind group. The first mistake is kept for [`GroupBuilder::build`].
///
/// Bind everything that the pipeline uses, except uniforms that a pass will
/// [supply for each draw](crate::Uniforms). Bindings that the shader declares but does not use may
/// be bound or left out.
pub struct GroupBuilder<'a> {
    device: &'a Device,
    source: Source<'a>,
    index: u32,
    label: &'a str,
    /// In rising order of binding.
    given: ShortList<Given<'a>>,
    error: Option<Error>,
}

impl Pipeline {
    /// Starts a bind group for `@group(index)`.
    #[inline]
    pub fn group(&self, index: u32) -> GroupBuilder<'_> {
        GroupBuilder::new(&self.device, Source::Pipeline(&self.inner), index)
    }
}

impl<'a> GroupBuilder<'a> {
    #[inline]
    fn new(device: &'a Device, source: Source<'a>, index: u32) -> Self {
        Self { device, source, index, label: "", given: ShortList::new(), error: None }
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
        self.add(key.into(), resource.into(), false)
    }

    /// Binds a window onto a buffer, which [`RenderPass::group_at`](crate::RenderPass::group_at)
    /// moves. The window is the slice, or for a whole buffer the size of the shader's type.
    pub fn bind_dynamic<'k>(&mut self, key: impl Into<BindingKey<'k>>, buffer: impl Into<Resource<'a>>) -> &mut Self {
        self.add(key.into(), buffer.into(), true)
    }

    // Inlined, so that a literal name and the kind of resource are known where they are compared.
    #[inline(always)]
    fn add(&mut self, key: BindingKey, resource: Resource<'a>, dynamic: bool) -> &mut Self {
        if let Err(error) = self.try_add(key, resource, dynamic) {
            self.error.get_or_insert(error);
        }
        self
    }

    fn subject(&self) -> Subject<'a> {
        Subject("bind group", self.label)
    }

    #[inline(always)]
    fn try_add(&mut self, key: BindingKey, resource: Resource<'a>, dynamic: bool) -> Result<()> {
        const CALL: &str = "bind";
        let (gpu, (binding, ty, declared)) = (self.device.gpu(), self.find(key)?);
        let (resource_id, part) = match resource {
            Resource::Buffer(buffer) => {
                let inner = buffer.slice(..).check(gpu, CALL, BufferUsage::empty())?;
                let size = match (declared, ty) {
                    (Some(declared), _) if dynamic => inner.size.min(declared.binding.min_size.next_multiple_of(4)),
                    // No uniform is larger than the limit, so nothing past it could be read.
                    (_, BindingType::Uniform { .. }) => inner.size.min(gpu.limits().max_uniform_binding_size),
                    _ => inner.size.next_multiple_of(4),
                };
                (inner.id, [0, size])
            }
            Resource::Slice(slice) => (slice.check(gpu, CALL, BufferUsage::empty())?.id, [slice.start, slice.len()]),
            Resource::Texture(texture) | Resource::View(TextureView { texture, .. }) => {
                gpu.require_own(CALL, texture.inner.device, texture.label())?;
                (texture.inner.id, [if let Resource::View(view) = resource { view.inner.id } else { 0 }, 0])
            }
            Resource::Sampler(sampler) => {
                gpu.require_own("bind sampler", sampler.inner.device, "")?;
                (sampler.inner.id, [0, 0])
            }
        };
        let given =
            Given { identity: Identity { binding, ty, dynamic, resource: resource_id, part }, resource, declared };
        if !dynamic && self.given.last().is_none_or(|last| last.identity.binding < binding) {
            self.given.push(given);
            return Ok(());
        }
        self.insert(key, given)
    }

    #[inline(never)]
    fn insert(&mut self, key: BindingKey, given: Given<'a>) -> Result<()> {
        let Identity { binding, dynamic, .. } = given.identity;
        require!(!dynamic || matches!(given.resource, Resource::Buffer(_) | Resource::Slice(_)), BindingType, self.subject(),
            "binding {binding} is given to `bind_dynamic`, but is not a buffer."; "Use `bind`.");
        let Err(position) = self.given.binary_search_by_key(&binding, |given| given.identity.binding) else {
            return Err(
                error!(DuplicateBinding, self.subject(), "binding {binding} ({key:?}) is bound twice."; "Bind it once."),
            );
        };
        self.given.insert(position, given);
        Ok(())
    }

    /// The number and type of a binding, with its declaration if there is one.
    #[inline(always)]
    fn find(&self, key: BindingKey) -> Result<(u32, BindingType, Option<&'a Declared>)> {
        if let Source::Pipeline(pipeline) = self.source
            && let Some(declared) = pipeline.bindings.find(self.index, key)
        {
            return Ok((declared.binding.binding, declared.binding.ty, Some(declared)));
        }
        self.find_in_layout(key).map(|entry| (entry.binding, entry.ty, None))
    }

    #[inline(never)]
    fn find_in_layout(&self, key: BindingKey) -> Result<&'a LayoutEntry> {
        let layout = match self.source {
            Source::Pipeline(pipeline) => pipeline.bindings.explicit(self.index),
            Source::Layout(layout) => Some(layout),
        };
        let entry =
            if let BindingKey::Number(number) = key { layout.and_then(|layout| layout.entry(number)) } else { None };
        entry.ok_or_else(|| match self.source {
            Source::Pipeline(pipeline) => pipeline.bindings.unknown(self.subject(), self.index, key),
            Source::Layout(layout) => {
                let numbers: Vec<u32> = layout.entries.iter().map(|entry| entry.binding).collect();
                error!(UnknownBinding, self.subject(), "the layout has no binding {key:?}."; "Bind by number: it has {numbers:?}.")
            }
        })
    }

    /// The group. Asking again for the same resources gives the same group, at the cost of a lookup.
    pub fn build(&mut self) -> Result<BindGroup> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let groups = u64::from(self.index) + 1;
        within(self.subject(), "one more than its index", groups, "max_groups", self.device.limits().max_groups)?;

        let mut hasher = FixedState::default().build_hasher();
        for Given { identity, .. } in self.given.iter() {
            hasher.write_u128(
                u128::from(identity.resource ^ u64::from(identity.binding) << 48) << 64
                    | u128::from(identity.part[0] ^ identity.part[1] << 32),
            );
        }
        if !self.label.is_empty() {
            hasher.write(self.label.as_bytes());
        }
        let hash = hasher.finish();
        let matches = |group: &GroupInner| {
            group.members.len() == self.given.len()
                && group.members.iter().zip(self.given.iter()).all(|(member, given)| member.identity == given.identity)
                && group.label.len() == self.label.len()
                && (self.label.is_empty() || *group.label == *self.label)
        };
        let owners = self.given.iter().filter_map(|given| given.resource.owner());
        let inner = self.device.0.groups.get_or_make(hash, matches, owners, |id| self.make(id))?;

        // A group that was made for another pipeline has yet to be checked against this one.
        let signature = match self.source {
            Source::Pipeline(pipeline) if !inner.needs_variant => pipeline.base.groups[self.index as usize].as_ref(),
            _ => None,
        };
        if signature.is_none_or(|signature| signature.id != inner.checked.load(Relaxed)) {
            self.recheck(&inner)?;
        }
        let has_uses = inner.first.as_ref().is_some_and(|first| !first.uses.is_empty());
        Ok(BindGroup { plain: inner.plain, has_uses, inner, index: self.index })
    }

    #[inline(never)]
    fn recheck(&self, group: &GroupInner) -> Result<Option<()>> {
        self.with_request(&group.members, group.needs_variant, |request| {
            request.check(self.label, &group.members, &[])?;
            group.checked.store(request.signature.id, Relaxed);
            Ok(())
        })
    }

    /// Calls `then` with what the source asks of the group, unless it uses nothing in it.
    #[inline]
    fn with_request<T>(
        &self,
        members: &[Member],
        needs_variant: bool,
        then: impl FnOnce(&Request) -> Result<T>,
    ) -> Result<Option<T>> {
        let (gpu, index) = (&**self.device.gpu(), self.index);
        let interned: Arc<Signature>;
        let (signature, names) = match self.source {
            Source::Pipeline(pipeline) => {
                let member = |group, binding| Member::find(members, binding).filter(|_| group == index);
                let compiled = if needs_variant { pipeline.variant(gpu, &member)? } else { &pipeline.base };
                (compiled.groups[index as usize].as_deref(), Some(&pipeline.bindings))
            }
            Source::Layout(layout) => {
                interned = gpu.signature(layout.clone(), layout.entries.iter().map(|_| 0).collect())?;
                (Some(&*interned).filter(|_| !layout.entries.is_empty()), None)
            }
        };
        signature.map(|signature| then(&Request { gpu, signature, index, names })).transpose()
    }

    #[inline(never)]
    fn make(&self, id: u64) -> Result<Shared<GroupInner>> {
        // Evicted groups wait for the work in flight, which a program that only makes groups never retires.
        if id.is_multiple_of(POLL_INTERVAL) {
            self.device.0.queue.poll()?;
        }
        for given in self.given.iter() {
            if let Resource::Buffer(buffer) | Resource::Slice(BufferSlice { buffer, .. }) = given.resource {
                // Each is about to be touched, and their misses can overlap.
                buffer.inner.prefetch();
                buffer.hot.raw.prefetch();
                crate::prefetch::prefetch(Arc::as_ptr(&buffer.owner).addr(), 1);
            }
        }
        let gpu = self.device.gpu();
        let empty = || GroupInner {
            plain: None,
            first: None,
            device: gpu.id,
            id,
            needs_variant: false,
            checked: AtomicU64::new(0),
            more: OnceLock::new(),
            members: SmallVec::new(),
            label: self.label.into(),
        };
        Shared::build(gpu, empty, |group| self.fill(group))
    }

    #[inline]
    fn fill(&self, group: &mut GroupInner) -> Result<()> {
        let (gpu, mut is_plain) = (self.device.gpu(), true);
        for given in self.given.iter() {
            group.members.push(Member { identity: given.identity, held: self.hold(given)? });
            let member = &group.members[group.members.len() - 1];
            // A binding that this pipeline does not use is checked too, since another may use it.
            if let Some(declared) = given.declared.filter(|declared| declared.stages.is_empty()) {
                let slot = Slot { group: self.subject(), describe: &|f| write!(f, "{declared}") };
                member.check(gpu, declared.loosest_type(), 0, &slot)?;
            }
            is_plain &= !given.identity.dynamic;
            group.needs_variant |= match given.identity.ty {
                BindingType::Storage { .. } => given.identity.dynamic,
                BindingType::Texture { sample: SampleType::Float | SampleType::UnfilterableFloat, .. } => {
                    member.is_unfilterable(gpu)
                }
                _ => false,
            };
        }

        self.with_request(&group.members, group.needs_variant, |request| {
            let complete = request.check(self.label, &group.members, &[])?;
            *group.checked.get_mut() = request.signature.id;
            // A layout's signature knows no sizes, so no pipeline would ever ask for its native group.
            if complete && request.names.is_some() {
                // SAFETY: the members have just been checked.
                let first = group.first.insert(unsafe { request.create_checked(self.label, &group.members, None) }?);
                if is_plain && !group.needs_variant && !first.conflicts() {
                    group.plain = Some(Plain { raw: first.raw, signature: first.signature });
                }
            }
            Ok(())
        })
        .map(drop)
    }

    #[inline]
    fn hold(&self, given: &Given) -> Result<Held> {
        Ok(match given.resource {
            Resource::Buffer(buffer) | Resource::Slice(BufferSlice { buffer, .. }) => {
                Held::Buffer(buffer.inner.clone())
            }
            Resource::Texture(texture) => {
                let gpu = self.device.gpu();
                // Where the declared view cannot be had, the check of the default one says why.
                let declared = texture.inner.view(gpu, &view_for(texture, given.identity.ty));
                Held::View(texture.inner.clone(), declared.or_else(|_| texture.inner.view(gpu, &ViewDesc::new()))?)
            }
            Resource::View(view) => Held::View(view.texture.inner.clone(), view.inner.clone()),
            Resource::Sampler(sampler) => Held::Sampler(sampler.inner.clone()),
        })
    }
}

/// The view of a whole texture that a binding of type `ty` wants.
fn view_for(texture: &Texture, ty: BindingType) -> ViewDesc {
    let aspect = |sample| match sample {
        SampleType::Uint if texture.format().has_stencil() => Aspect::Stencil,
        _ if texture.format().has_depth() => Aspect::Depth,
        _ => Aspect::All,
    };
    match ty {
        BindingType::Texture { dimension, sample } => ViewDesc::new().dimension(dimension).aspect(aspect(sample)),
        BindingType::MultisampledTexture { sample } => ViewDesc::new().aspect(aspect(sample)),
        BindingType::StorageTexture { dimension, .. } => ViewDesc::new().dimension(dimension).mip(0),
        _ => ViewDesc::new(),
    }
}

impl std::fmt::Debug for GroupBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GroupBuilder").field("label", &self.label).field("index", &self.index).finish_non_exhaustive()
    }
}
