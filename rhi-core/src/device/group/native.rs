//! Checks a group's resources against a signature, and makes the native group.

use std::fmt;

use smallvec::SmallVec;

use super::short_list::ShortList;
use super::slot::{At, Slot};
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

pub(crate) type Uses = SmallVec<[Use; 1]>;

pub(crate) struct Native {
    pub raw: RawGroup,
    pub signature: u64,
    /// Empty for an ordinary material.
    pub uses: Uses,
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

/// What fills an entry of a layout.
enum Filling<'a> {
    /// Per-draw uniforms of this many bytes.
    Fed(u32),
    Member(&'a Member),
}

impl<'a> Request<'a> {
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
    fn unbound(&self, subject: Subject, entry: &LayoutEntry, fix: fmt::Arguments) -> crate::Error {
        let slot = Slot { label: "", at: At::Entry(self, entry) };
        let or_uniforms =
            if matches!(entry.ty, BindingType::Uniform { .. }) { ", or give the pass its `uniforms`" } else { "" };
        error!(MissingBinding, subject, "{slot}, but nothing is bound to it."; "{fix}{or_uniforms}.")
    }

    /// Checks what fills each entry, and then shows it to `accept`. Returns the first entry that is
    /// left open, which is a uniform that a pass can supply.
    #[inline(always)]
    fn walk(
        &self,
        label: &str,
        members: &[Member],
        fed: &[Fed],
        mut accept: impl FnMut(&LayoutEntry, Filling),
    ) -> Result<Option<&'a LayoutEntry>> {
        let mut open = None;
        for (entry, &least) in self.signature.layout.entries.iter().zip(&self.signature.sizes) {
            let slot = || Slot { label, at: At::Entry(self, entry) };
            let takes_uniforms = || entry.ty == BindingType::Uniform { dynamic: true };
            if let Some(&Fed { len, .. }) = fed.iter().find(|fed| fed.binding == entry.binding) {
                require!(takes_uniforms(), BindingType, "uniforms", "{}, which is not a dynamic uniform in this pipeline.", slot();
                    "Use uniforms made for this pipeline. Past `max_dynamic_uniform_buffers`, bind a buffer instead.");
                require!(u64::from(len) >= least, BindingSize, "uniforms",
                    "{} and takes {least} bytes, but the uniforms given have {len}.", slot(); "Use uniforms made for this pipeline.");
                accept(entry, Filling::Fed(len));
            } else if let Some(member) = Member::find(members, entry.binding) {
                member.check(self.gpu, entry.ty, least, &slot())?;
                if member.identity.is_dynamic() {
                    check_dynamic(member, entry, &slot())?;
                }
                accept(entry, Filling::Member(member));
            } else if takes_uniforms() {
                open.get_or_insert(entry);
            } else {
                return Err(self.left_out(label, entry));
            }
        }
        Ok(open)
    }

    /// Checks the members, which may leave uniforms open.
    pub fn check(&self, label: &str, members: &[Member]) -> Result<()> {
        self.walk(label, members, &[], |_, _| {}).map(drop)
    }

    /// Checks the members and makes a native group, which reads `fed` uniforms from a chunk.
    pub fn create(&self, label: &str, members: &[Member], chunk: Option<(RawBuffer, &[Fed])>) -> Result<Native> {
        let mut uses = SmallVec::new();
        let raw = self.create_if_complete(label, members, chunk, &mut uses)?;
        let raw = self.gpu.created(raw.map_err(|open| self.left_out(label, open)))?;
        Ok(Native { raw, signature: self.signature.id, uses })
    }

    /// The same with its `uses` apart, or else the first uniform that is left open. The caller counts it.
    #[inline(always)]
    pub fn create_if_complete(
        &self,
        label: &str,
        members: &[Member],
        chunk: Option<(RawBuffer, &[Fed])>,
        uses: &mut Uses,
    ) -> Result<Result<RawGroup, &'a LayoutEntry>> {
        let mut resources = ShortList::new();
        let open = self.walk(
            label,
            members,
            chunk.map_or(&[], |(_, fed)| fed),
            #[inline(always)]
            |entry, filling| match filling {
                Filling::Fed(len) => {
                    let (buffer, _) = chunk.expect("uniforms are fed from a chunk");
                    resources.push(Bound::Buffer { buffer, offset: 0, size: len.into() });
                }
                Filling::Member(member) => {
                    resources.push(member.bound());
                    if let Some(access) = member.access(self.gpu, entry.ty) {
                        let position = || self.signature.layout.dynamic.partition_point(|it| *it < entry.binding) as u8;
                        uses.push(Use { access, offset: member.identity.is_dynamic().then(position) });
                    }
                }
            },
        )?;
        if let Some(open) = open {
            return Ok(Err(open));
        }
        // SAFETY: there is one resource of this device for each entry, and each suits its entry.
        let raw = unsafe { self.gpu.backend.create_group(label, self.signature.raw, &resources) };
        raw.map(Ok).map_err(|error| self.gpu.note_loss(error))
    }
}

/// Checks a member that was bound with `bind_dynamic`.
fn check_dynamic(member: &Member, entry: &LayoutEntry, slot: &Slot) -> Result<()> {
    require!(entry.ty.is_dynamic(), LayoutMismatch, slot.group(),
        "{slot} and is bound with `bind_dynamic`, but the layout takes no offset for it.";
        "Make its entry dynamic, or stay within `max_dynamic_uniform_buffers`.");
    // A pass aligns an offset for the kind that its buffer was bound as.
    let is_uniform = |ty| matches!(ty, BindingType::Uniform { .. });
    require!(is_uniform(member.ty) == is_uniform(entry.ty), BindingType, slot.group(),
        "{slot}, but `bind_dynamic` bound it as {:?}, whose offsets have another alignment.", member.ty;
        "Build a group for this pipeline.");
    Ok(())
}
