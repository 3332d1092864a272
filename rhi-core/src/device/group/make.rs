//! Checking what a builder has collected, and making a group of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::builder::{Given, Handle, Source, Target};
use super::cache::Miss;
use super::slot::{At, Slot};
use super::{GroupBuilder, GroupInner, Held, Member, Native, Plain, Request};
use crate::device::gpu::within;
use crate::device::layout::Signature;
use crate::device::lifetime::{Room, Shared, Stock};
use crate::device::{Texture, TextureView, ViewDesc};
use crate::prefetch::prefetch;
use crate::{Aspect, BindingType, Result, SampleType};

/// How many groups are made between two looks at what the GPU has finished.
const POLL_INTERVAL: u64 = 1024;

impl GroupBuilder<'_> {
    /// Makes the group that the cache lacks.
    #[inline(never)]
    pub(super) fn make(&self, hash: u64, miss: Miss) -> Result<Shared<GroupInner>> {
        let (gpu, given) = (self.device.gpu(), &*self.given);
        for given in given {
            if let Handle::Buffer(buffer) = given.handle {
                // Each is about to be touched, and their misses can overlap.
                buffer.inner.prefetch();
                buffer.hot.raw.prefetch::<256>();
                buffer.hot.raw.prefetch_data();
                prefetch(Arc::as_ptr(&buffer.owner).addr(), 1);
            }
        }
        let (claim, room) = miss.claim(gpu, hash);
        let groups = &self.device.0.groups;
        let made = self.build_in(room, claim.id, given).inspect_err(|_| groups.abandon(claim))?;
        let owners = given.iter().filter_map(|given| given.handle.owner());
        let group = groups.insert(claim, |group| self.matches(group), made, owners);
        if group.id == claim.id { Ok(group) } else { self.check_found(group) }
    }

    #[inline]
    fn build_in(&self, room: Room<GroupInner>, id: u64, given: &[Given]) -> Result<Stock<GroupInner>> {
        self.check_index()?;
        // Evicted groups wait for the work in flight, which a program that only makes groups never retires.
        if id.is_multiple_of(POLL_INTERVAL) {
            self.device.0.queue.poll()?;
        }
        let gpu = self.device.gpu();
        Stock::build(gpu, room, || GroupInner::empty(gpu.id, id), |group| self.fill(given, group))
    }

    /// Checks a group that was made before against what the source asks of it.
    #[inline(never)]
    pub(super) fn check_found(&self, group: Shared<GroupInner>) -> Result<Shared<GroupInner>> {
        self.check_index()?;
        self.with_request(&group.members, group.needs_variant, |request| {
            request.check(self.label, &group.members)?;
            group.checked.store(request.signature.id, Relaxed);
            Ok(())
        })?;
        Ok(group)
    }

    /// The comparison comes first, since `within` sets up its error's arguments even when it passes.
    #[inline(always)]
    fn check_index(&self) -> Result<()> {
        let most = self.device.limits().max_groups;
        if self.index < most {
            return Ok(());
        }
        within(self.subject(), "one more than its index", u64::from(self.index) + 1, "max_groups", most)
    }

    /// Calls `then` with what the source asks of the group, unless it uses nothing in it.
    #[inline]
    fn with_request(
        &self,
        members: &[Member],
        needs_variant: bool,
        then: impl FnOnce(&Request) -> Result<()>,
    ) -> Result<()> {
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
        signature.map_or(Ok(()), |signature| then(&Request { gpu, signature, index, names }))
    }

    #[inline]
    fn fill(&self, given: &[Given], group: &mut GroupInner) -> Result<()> {
        let (gpu, mut is_plain) = (self.device.gpu(), true);
        if !self.label.is_empty() {
            group.label = self.label.into();
        }
        group.members.reserve(given.len());
        for (index, given) in given.iter().enumerate() {
            let member = Member { identity: given.identity, ty: given.target.ty(), held: self.hold(given)? };
            // `push` would copy it by way of the stack, and stall on that.
            // SAFETY: there is room for all of them, and those before `index` are written.
            let member = unsafe {
                let place = group.members.as_mut_ptr().add(index);
                place.write(member);
                group.members.set_len(index + 1);
                &group.members[index]
            };
            // A binding that this pipeline does not use is checked too, since another may use it.
            if let Target::Declared(declared) = given.target
                && declared.stages.is_empty()
            {
                member.check(
                    gpu,
                    declared.loosest_type(),
                    0,
                    &Slot { label: self.label, at: At::Declared(declared) },
                )?;
            }
            is_plain &= !given.identity.is_dynamic();
            group.needs_variant |= match member.ty {
                BindingType::Storage { .. } => given.identity.is_dynamic(),
                BindingType::Texture { sample: SampleType::Float | SampleType::UnfilterableFloat, .. } => {
                    member.is_unfilterable(gpu)
                }
                _ => false,
            };
        }

        self.with_request(&group.members, group.needs_variant, |request| {
            *group.checked.get_mut() = request.signature.id;
            // A layout's signature knows no sizes, so no pipeline would ever ask for its native group.
            if request.names.is_none() {
                return request.check(self.label, &group.members);
            }
            let mut uses = SmallVec::new();
            if let Ok(raw) = request.create_if_complete(self.label, &group.members, None, &mut uses)? {
                let signature = request.signature.id;
                let first = group.first.insert(Native { raw, signature, uses: SmallVec::new() });
                // Most groups have none, and are spared the copy.
                if !uses.is_empty() {
                    first.uses = uses;
                }
                if is_plain && !group.needs_variant && !first.conflicts() {
                    (group.plain, group.has_uses) = (Some(Plain { raw, signature }), !first.uses.is_empty());
                }
            }
            Ok(())
        })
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
