//! Checks a group's resources against a signature, and makes the native group.

use std::fmt;

use smallvec::SmallVec;

use super::member::Slot;
use super::{Fed, Member};
use crate::backend::{Bound, RawBuffer, RawGroup};
use crate::device::gpu::Gpu;
use crate::device::layout::Signature;
use crate::device::pipeline::Bindings;
use crate::error::{Subject, error, require};
use crate::hazard::{Access, first_conflict};
use crate::{BindingType, LayoutEntry, Result};

/// A use that a draw or dispatch must list.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub access: Access,
    /// Which of the group's dynamic offsets moves it.
    pub offset: Option<u8>,
}

pub(crate) struct Native {
    pub raw: RawGroup,
    pub signature: u64,
    /// Empty for an ordinary material.
    pub uses: SmallVec<[Use; 1]>,
}

impl Native {
    /// Whether two of its uses, with no offset added, cannot go together.
    #[inline]
    pub fn conflicts(&self) -> bool {
        self.uses.len() > 1 && first_conflict(&self.uses.iter().map(|used| used.access).collect::<Vec<_>>()).is_some()
    }
}

/// What a pipeline or layout asks of the group at `index`.
pub(crate) struct Request<'a> {
    pub gpu: &'a Gpu,
    pub signature: &'a Signature,
    pub index: u32,
    /// Where the names in errors come from.
    pub names: Option<&'a Bindings>,
}

impl Request<'_> {
    pub fn describe(&self, entry: &LayoutEntry, f: &mut fmt::Formatter) -> fmt::Result {
        match self.names.and_then(|names| names.at(self.index, entry.binding)) {
            Some(declared) => write!(f, "{declared}"),
            None => write!(f, "binding {} of group {} is {:?}", entry.binding, self.index, entry.ty),
        }
    }

    /// The error for a group that is not bound at all.
    #[cold]
    pub fn missing_group(&self) -> crate::Error {
        self.unbound(
            Subject("pass", ""),
            &self.signature.layout.entries[0],
            format_args!("Bind it in a group for @group({}) and give that to the pass", self.index),
        )
    }

    /// The error for an entry that a group was built without.
    #[cold]
    fn left_out(&self, label: &str, entry: &LayoutEntry) -> crate::Error {
        self.unbound(
            Subject("bind group", label),
            entry,
            format_args!("Bind it when you build the group for @group({})", self.index),
        )
    }

    #[cold]
    fn unbound(&self, group: Subject, entry: &LayoutEntry, fix: fmt::Arguments) -> crate::Error {
        let slot = Slot { group, describe: &|f| self.describe(entry, f) };
        let or_uniforms =
            if matches!(entry.ty, BindingType::Uniform { .. }) { ", or give the pass its `uniforms`" } else { "" };
        error!(MissingBinding, slot.group, "{slot}, but nothing is bound to it."; "{fix}{or_uniforms}.")
    }

    /// Checks the members. Returns whether they fill every entry; those that they leave open are
    /// uniforms, which a pass can supply.
    #[inline(always)]
    pub fn check(&self, label: &str, members: &[Member], fed: &[Fed]) -> Result<bool> {
        let mut complete = true;
        for (entry, &least) in self.signature.layout.entries.iter().zip(&self.signature.sizes) {
            let slot = Slot { group: Subject("bind group", label), describe: &|f| self.describe(entry, f) };
            let takes_uniforms = entry.ty == BindingType::Uniform { dynamic: true };
            if let Some(&Fed { len, .. }) = fed.iter().find(|fed| fed.binding == entry.binding) {
                require!(takes_uniforms, BindingType, "uniforms", "{slot}, which is not a dynamic uniform in this pipeline.";
                    "Use uniforms made for this pipeline. Past `max_dynamic_uniform_buffers`, bind a buffer instead.");
                require!(u64::from(len) >= least, BindingSize, "uniforms",
                    "{slot} and takes {least} bytes, but the uniforms given have {len}."; "Use uniforms made for this pipeline.");
            } else if let Some(member) = Member::find(members, entry.binding) {
                member.check(self.gpu, entry.ty, least, &slot)?;
                require!(entry.ty.is_dynamic() || !member.identity.is_dynamic(), LayoutMismatch, slot.group,
                    "{slot} and is bound with `bind_dynamic`, but the layout takes no offset for it.";
                    "Make its entry dynamic, or stay within `max_dynamic_uniform_buffers`.");
                // A pass aligns an offset for the kind that its buffer was bound as.
                let is_uniform = |ty| matches!(ty, BindingType::Uniform { .. });
                require!(!member.identity.is_dynamic() || is_uniform(member.ty) == is_uniform(entry.ty), BindingType, slot.group,
                    "{slot}, but `bind_dynamic` bound it as {:?}, whose offsets have another alignment.", member.ty;
                    "Build a group for this pipeline.");
            } else if takes_uniforms {
                complete = false;
            } else {
                return Err(self.left_out(label, entry));
            }
        }
        Ok(complete)
    }

    /// Checks the members and makes a native group, which reads `fed` uniforms from a chunk.
    pub fn create(&self, label: &str, members: &[Member], chunk: Option<(RawBuffer, &[Fed])>) -> Result<Native> {
        self.check(label, members, chunk.map_or(&[], |(_, fed)| fed))?;
        // SAFETY: they have just been checked.
        unsafe { self.create_checked(label, members, chunk) }
    }

    /// # Safety
    /// The members and uniforms have passed [`Request::check`].
    #[inline(always)]
    pub unsafe fn create_checked(
        &self,
        label: &str,
        members: &[Member],
        chunk: Option<(RawBuffer, &[Fed])>,
    ) -> Result<Native> {
        let layout = &self.signature.layout;
        let (mut resources, mut uses) = (SmallVec::<[Bound; 8]>::new(), SmallVec::new());
        let mut offsets = 0;
        for entry in &layout.entries {
            let fed =
                chunk.and_then(|(buffer, fed)| Some((buffer, fed.iter().find(|fed| fed.binding == entry.binding)?)));
            if let Some((buffer, fed)) = fed {
                resources.push(Bound::Buffer { buffer, offset: 0, size: fed.len.into() });
            } else if let Some(member) = Member::find(members, entry.binding) {
                resources.push(member.bound());
                let offset = member.identity.is_dynamic().then_some(offsets);
                if let Some(access) = member.access(self.gpu, entry.ty) {
                    uses.push(Use { access, offset });
                }
            } else {
                return Err(self.left_out(label, entry));
            }
            offsets += u8::from(entry.ty.is_dynamic());
        }
        // SAFETY: there is one resource of this device for each entry, and each suits its entry.
        let raw = self.gpu.created(unsafe { self.gpu.backend.create_group(label, self.signature.raw, &resources) })?;
        Ok(Native { raw, signature: self.signature.id, uses })
    }
}
