//! What the bound groups use: whether it goes together, and which barrier it needs.

use super::{ALL_DIRTY, Binder, Slot};
use crate::backend::Work;
use crate::device::group::Use;
use crate::device::layout::MOST_GROUPS;
use crate::error::error;
use crate::hazard::{Access, Accesses, Listing, Role, first_conflict};
use crate::{Error, Result};

/// The uses of a draw or dispatch. No slot that its pipeline uses is stale.
struct Uses<'a, 'e> {
    slots: &'a [Slot<'e>; MOST_GROUPS],
    /// One bit for each slot that the pipeline uses.
    wanted: u32,
    /// The command's own.
    extra: Option<Access>,
}

impl Accesses for Uses<'_, '_> {
    #[inline(always)]
    fn any(&self, mut test: impl FnMut(Access) -> bool) -> bool {
        let mut left = self.wanted & ALL_DIRTY;
        while left != 0 {
            let slot = &self.slots[left.trailing_zeros() as usize % MOST_GROUPS];
            for Use { access, offset } in slot.listed.map_or(&[][..], |native| &native.uses) {
                let by = offset.map_or(0, |position| slot.native_offsets[position as usize]);
                if test(Access { span: access.span.shifted(by), ..*access }) {
                    return true;
                }
            }
            left &= left - 1;
        }
        self.extra.is_some_and(test)
    }
}

impl Binder<'_> {
    /// Places any barrier that a dispatch needs, which also makes the `extra` access.
    ///
    /// # Safety
    /// A compute pass is open, and has been flushed.
    #[inline(always)]
    pub unsafe fn before_dispatch(&mut self, listing: Listing, extra: Option<Access>) {
        self.state.counts.dispatches += 1;
        let uses = Uses { slots: &self.slots, wanted: self.wanted, extra };
        if let Some(barrier) = self.state.plan(Work::COMPUTE, listing, uses) {
            // SAFETY: the caller's promise.
            unsafe { self.commands.barrier(barrier) };
        }
    }

    /// Checks that the uses go with each other, and with an `extra` one of the object that has that label.
    pub fn check_uses(&mut self, call: &'static str, extra: Option<(Access, &str)>) -> Result<()> {
        let accesses = &mut self.state.accesses;
        accesses.clear();
        Uses { slots: &self.slots, wanted: self.wanted, extra: extra.map(|(access, _)| access) }.any(|access| {
            accesses.push(access);
            false
        });
        let mut conflict = first_conflict(accesses).map(|(index, earlier)| (accesses[index], earlier));
        if self.shares_scope && conflict.is_none() {
            conflict = accesses.iter().find_map(|access| Some((*access, self.state.scope.add(*access).err()?)));
        }
        conflict.map_or(Ok(()), |(access, earlier)| {
            let mut members = self.slots.iter().filter_map(|slot| slot.group).flat_map(|group| &group.members);
            let member = members.find(|member| member.resource() == access.resource).map(|member| member.label());
            Err(usage_conflict(
                call,
                member.or(extra.map(|(_, label)| label)).unwrap_or_default(),
                earlier,
                access.role,
            ))
        })
    }
}

#[cold]
pub(in crate::device::pass) fn usage_conflict(call: &str, label: &str, earlier: Role, later: Role) -> Error {
    if !earlier.writes() && !later.writes() {
        let feature = crate::Features::SAMPLED_WITH_STORAGE;
        return error!(MissingFeature, call,
            "{label:?} is sampled and also read as storage, which needs {feature:?}, and this device lacks that.";
            "Read it one way within each render pass or dispatch.");
    }
    error!(UsageConflict, call, "{label:?} is {} and also {}, within one render pass or dispatch.", earlier.describe(), later.describe();
        "Write it in one pass or dispatch and use it in the next, or use two resources.")
}
