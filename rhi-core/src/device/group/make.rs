//! Checking what a builder has collected, and making a group of it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::builder::{Given, Handle, Source, Target};
use super::member::Slot;
use super::{GroupBuilder, GroupInner, Held, Member, Plain, Request};
use crate::device::gpu::within;
use crate::device::layout::Signature;
use crate::device::lifetime::{Shared, Stock};
use crate::device::{Texture, TextureView, ViewDesc};
use crate::{Aspect, BindingType, Result, SampleType};

/// How many groups are made between two looks at what the GPU has finished.
const POLL_INTERVAL: u64 = 1024;

impl GroupBuilder<'_> {
    /// Makes the group, or checks the one that the cache has. In place of that, the cache gives a new id.
    #[inline(never)]
    pub(super) fn finish(&self, hash: u64, found: Result<Shared<GroupInner>, u64>) -> Result<Shared<GroupInner>> {
        let (groups, most) = (u64::from(self.index) + 1, self.device.limits().max_groups);
        within(self.subject(), "one more than its index", groups, "max_groups", most)?;
        let group = match found {
            Ok(group) => group,
            Err(id) => {
                let owners = self.given.iter().filter_map(|given| given.handle.owner());
                self.device.0.groups.insert(hash, |group| self.matches(group), self.make(id)?, owners)
            }
        };
        if !self.has_checked(&group) {
            self.recheck(&group)?;
        }
        Ok(group)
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

    #[inline]
    fn make(&self, id: u64) -> Result<Stock<GroupInner>> {
        // Evicted groups wait for the work in flight, which a program that only makes groups never retires.
        if id.is_multiple_of(POLL_INTERVAL) {
            self.device.0.queue.poll()?;
        }
        for given in self.given.iter() {
            if let Handle::Buffer(buffer) = given.handle {
                // Each is about to be touched, and their misses can overlap.
                buffer.inner.prefetch();
                buffer.hot.raw.prefetch();
                buffer.hot.raw.prefetch_data();
                crate::prefetch::prefetch(Arc::as_ptr(&buffer.owner).addr(), 1);
            }
        }
        let gpu = self.device.gpu();
        let empty = || GroupInner {
            plain: None,
            has_uses: false,
            first: None,
            device: gpu.id,
            id,
            needs_variant: false,
            checked: AtomicU64::new(0),
            more: OnceLock::new(),
            members: SmallVec::new(),
            label: Box::default(),
        };
        Stock::build(gpu, empty, |group| self.fill(group))
    }

    #[inline]
    fn fill(&self, group: &mut GroupInner) -> Result<()> {
        let (gpu, mut is_plain) = (self.device.gpu(), true);
        if !self.label.is_empty() {
            group.label = self.label.into();
        }
        for given in self.given.iter() {
            group.members.push(Member { identity: given.identity, ty: given.target.ty(), held: self.hold(given)? });
            let member = &group.members[group.members.len() - 1];
            // A binding that this pipeline does not use is checked too, since another may use it.
            if let Target::Declared(declared) = given.target
                && declared.stages.is_empty()
            {
                let slot = Slot { group: self.subject(), describe: &|f| write!(f, "{declared}") };
                member.check(gpu, declared.loosest_type(), 0, &slot)?;
            }
            is_plain &= !given.identity.is_dynamic();
            group.needs_variant |= match given.target.ty() {
                BindingType::Storage { .. } => given.identity.is_dynamic(),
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
                    group.has_uses = !first.uses.is_empty();
                }
            }
            Ok(())
        })
        .map(drop)
    }

    #[inline]
    fn hold(&self, given: &Given) -> Result<Held> {
        const CALL: &str = "bind";
        let gpu = self.device.gpu();
        match given.handle {
            Handle::Buffer(buffer) => {
                gpu.require_own(CALL, buffer.inner.device, buffer.label())?;
                Ok(Held::Buffer(buffer.inner.clone()))
            }
            Handle::Texture(texture) => {
                gpu.require_own(CALL, texture.inner.device, texture.label())?;
                // Where the declared view cannot be had, the check of the default one says why.
                let declared = texture.inner.view(gpu, &view_for(texture, given.target.ty()));
                Ok(Held::View(texture.inner.clone(), declared.or_else(|_| texture.inner.view(gpu, &ViewDesc::new()))?))
            }
            Handle::View(TextureView { texture, inner, .. }) => {
                gpu.require_own(CALL, texture.inner.device, texture.label())?;
                Ok(Held::View(texture.inner.clone(), inner.clone()))
            }
            Handle::Sampler(sampler) => {
                gpu.require_own("bind sampler", sampler.inner.device, "")?;
                Ok(Held::Sampler(sampler.inner.clone()))
            }
        }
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
