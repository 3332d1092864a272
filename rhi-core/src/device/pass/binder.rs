//! The pipeline, groups and uniforms of a pass, and what the backend has yet to be told of them.
//!
//! Setters only note what changed, in one mask. A draw whose mask is clear goes straight to the
//! backend. Otherwise it first binds what is *dirty*, after finding the native group for what is
//! *stale*. The usual setters leave nothing stale, so that path has no lock, hash or allocation.

mod resume;
mod uses;

pub(super) use resume::Bookmark;
use smallvec::SmallVec;
pub(super) use uses::usage_conflict;

use super::DebugGroups;
use crate::backend::{Commands, RawGroup};
use crate::device::encoder::{Recorder, RecorderState};
use crate::device::gpu::{aligned, within};
use crate::device::group::{Fed, GroupInner, Held, Native, Request};
use crate::device::layout::{MOST_GROUPS, MOST_OFFSETS};
use crate::device::pipeline::{Compiled, PipelineInner};
use crate::device::uniforms::Destination;
use crate::device::{BindGroup, Device, Pipeline, Uniforms};
use crate::error::{Subject, error, require};
use crate::prefetch::prefetch;
use crate::{BindingType, Error, Limits, Result};

// The bits of `Binder::pending`. The first two are shifted by a group's index.
const DIRTY: u32 = 1;
const STALE: u32 = 1 << MOST_GROUPS;
const IMMEDIATES: u32 = STALE << MOST_GROUPS;
/// There is no pipeline, or the groups may need another variant of it.
const PIPELINE: u32 = IMMEDIATES << 1;
/// A group has brought uses that have yet to be checked against the others.
const USES: u32 = PIPELINE << 1;
const FAILED: u32 = USES << 1;
const ALL_DIRTY: u32 = STALE - 1;

/// Stands for the signature of a group that is not used. No group has it.
const UNUSED: u64 = u64::MAX;

/// A dynamic offset: one that the user gave, or that of per-draw uniforms in the current chunk.
#[derive(Clone, Copy)]
struct Offset {
    binding: u32,
    value: u32,
    /// The bytes of the uniforms, or 0 for the user's offset.
    fed_len: u32,
    /// Its place in `Slot::native_offsets`, if the slot is not stale and the pipeline uses it.
    position: Option<u8>,
}

struct Slot<'e> {
    group: Option<&'e GroupInner>,
    /// The id of the signature that the pipeline has here.
    signature: u64,
    // The next four say what to bind, unless the slot is stale.
    native: Option<RawGroup>,
    /// That native group, if it has uses to list.
    listed: Option<&'e Native>,
    native_offsets: [u32; MOST_OFFSETS],
    offset_count: usize,
    /// While this is empty, the native offsets are all 0.
    offsets: SmallVec<[Offset; 2]>,
}

impl Slot<'_> {
    const EMPTY: Self = Self {
        group: None,
        signature: UNUSED,
        native: None,
        listed: None,
        native_offsets: [0; _],
        offset_count: 0,
        offsets: SmallVec::new_const(),
    };
}

pub(super) struct Binder<'e> {
    pub commands: &'e mut dyn Commands,
    pub state: &'e mut RecorderState,
    pub device: &'e Device,
    pub device_id: u64,
    pending: u32,
    /// The bits of `pending` that matter to the current pipeline.
    wanted: u32,
    /// One bit for each slot whose group may need a variant of the pipeline.
    unusual: u32,
    uniform_alignment: usize,
    slots: [Slot<'e>; MOST_GROUPS],
    pipeline: Option<(&'e PipelineInner, &'e Compiled)>,
    /// Whether each use must also go with all the others of the pass, as in a render pass.
    shares_scope: bool,
    immediates: [u8; Limits::CEILING.max_immediate_size as usize],
    debug_groups: DebugGroups,
    /// Whether a native pass is open.
    open: bool,
    error: Option<Error>,
}

impl<'e> Binder<'e> {
    /// `begun` says whether the native pass has begun. If not, the backend is told nothing.
    #[inline(always)]
    pub fn new(device: &'e Device, recorder: &'e mut Recorder, begun: Result<()>, shares_scope: bool) -> Self {
        let Recorder { commands, state, sink, .. } = recorder;
        let error = begun.err();
        match &error {
            None => state.enter_pass(),
            Some(error) => state.leave_pass(&Err(error.clone())),
        }
        Self {
            commands: if error.is_none() { &mut **commands } else { sink },
            state,
            device,
            device_id: device.gpu().id,
            pending: if error.is_none() { PIPELINE } else { FAILED },
            wanted: PIPELINE | FAILED,
            unusual: 0,
            uniform_alignment: device.limits().uniform_alignment as usize,
            slots: [const { Slot::EMPTY }; _],
            pipeline: None,
            shares_scope,
            immediates: [0; _],
            debug_groups: DebugGroups::default(),
            open: error.is_none(),
            error,
        }
    }

    /// Keeps the first error. Returns whether there was none in `result`.
    #[inline]
    pub fn keep(&mut self, result: Result<()>) -> bool {
        result.map_err(|error| self.fail(error)).is_ok()
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
        self.pending |= FAILED;
    }

    /// Ends the native pass. Returns whether it was open and has no error.
    pub fn end(&mut self) -> bool {
        if !std::mem::take(&mut self.open) {
            return false;
        }
        if self.debug_groups.depth() != 0 {
            self.fail(error!(DebugGroup, "end pass", "{} debug groups are still open.", self.debug_groups.depth(); "Pop each group that you push."));
        }
        // SAFETY: a pass is open, and no command follows.
        unsafe { self.suspend() };
        let outcome = self.outcome();
        self.state.leave_pass(&outcome);
        outcome.is_ok()
    }

    pub fn outcome(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    pub fn push_debug_group(&mut self, label: &str) {
        self.debug_groups.push(label);
        // SAFETY: `end` closes any group that is left open.
        unsafe { self.commands.push_debug_group(label) };
    }

    pub fn pop_debug_group(&mut self) {
        if !self.debug_groups.pop() {
            return self
                .fail(error!(DebugGroup, "pop debug group", "none is open in this pass."; "Pop each group once."));
        }
        // SAFETY: a group is open in this pass.
        unsafe { self.commands.pop_debug_group() };
    }

    #[inline]
    pub fn has_pipeline(&self, pipeline: &Pipeline) -> bool {
        self.pipeline.is_some_and(|(current, _)| std::ptr::eq(current, &*pipeline.inner))
    }

    pub fn pipeline_label(&self) -> &'e str {
        self.pipeline.map_or("", |(pipeline, _)| &pipeline.label)
    }

    /// Checks that the pipeline is this device's, and borrows it for the rest of the pass.
    pub fn adopt(&self, pipeline: &Pipeline) -> Result<&'e PipelineInner> {
        self.device.gpu().require_own("set pipeline", pipeline.inner.device, pipeline.label())?;
        // SAFETY: the encoder is of the pipeline's device, and holds its ticket for all of `'e`.
        Ok(unsafe { pipeline.inner.under_ticket() })
    }

    /// # Safety
    /// The pipeline is of the pass's kind, and suits its attachments.
    pub unsafe fn set_pipeline(&mut self, pipeline: &'e PipelineInner) {
        // SAFETY: the caller's promise.
        unsafe { self.switch(pipeline, &pipeline.base) };
        self.pending = self.pending & !PIPELINE | if self.unusual == 0 { 0 } else { PIPELINE };
    }

    /// # Safety
    /// As for [`Binder::set_pipeline`], and `compiled` is that pipeline's.
    unsafe fn switch(&mut self, pipeline: &'e PipelineInner, compiled: &'e Compiled) {
        let previous = self.pipeline.replace((pipeline, compiled)).map(|(_, previous)| previous);
        self.state.counts.pipeline_binds += 1;
        // SAFETY: the caller's promise.
        unsafe { self.commands.set_pipeline(compiled.raw) };

        self.wanted = PIPELINE | USES | FAILED | if compiled.immediate_size == 0 { 0 } else { IMMEDIATES };
        self.pending |= IMMEDIATES;
        // Natively, groups survive only below the first layout that differs.
        let mut surviving = previous.is_some_and(|previous| previous.immediate_size == compiled.immediate_size);
        for (index, (slot, signature)) in self.slots.iter_mut().zip(&compiled.groups).enumerate() {
            let id = signature.as_ref().map_or(UNUSED, |signature| signature.id);
            if std::mem::replace(&mut slot.signature, id) != id {
                self.pending |= STALE << index;
                surviving = false;
            }
            if !surviving {
                self.pending |= DIRTY << index;
            }
            if let Some(signature) = signature {
                slot.offset_count = signature.layout.dynamic.len();
                self.wanted |= (DIRTY | STALE) << index;
            }
        }
    }

    #[inline(always)]
    pub fn set_group(&mut self, group: &BindGroup) {
        let index = group.index as usize;
        let Some(slot) = self.slots.get_mut(index) else { return self.set_group_at(group, &[]) };
        // Signature ids are never reused, so a match also proves that the group is this device's.
        match &group.plain {
            Some(plain) if plain.signature == slot.signature && slot.offsets.is_empty() && self.unusual == 0 => {
                // SAFETY: the encoder is of the group's device, and holds its ticket for all of `'e`.
                let inner = unsafe { group.inner.under_ticket() };
                (slot.group, slot.listed) = (Some(inner), None);
                if group.has_uses {
                    // SAFETY: a plain group has its first native group. Nothing waits for the group's memory here.
                    let first = unsafe { inner.first.as_ref().unwrap_unchecked() };
                    prefetch(std::ptr::from_ref(first).addr(), 2);
                    slot.listed = Some(first);
                    // Its uses go with each other, so only other groups or draws can conflict with them.
                    if self.shares_scope || self.wanted & ALL_DIRTY != DIRTY << index {
                        self.pending |= USES;
                    }
                }
                self.pending &= !(STALE << index);
                if slot.native != Some(plain.raw) {
                    plain.raw.prefetch::<128>();
                    slot.native = Some(plain.raw);
                    self.pending |= DIRTY << index;
                }
            }
            _ => self.set_group_at(group, &[]),
        }
    }

    #[inline(never)]
    pub fn set_group_at(&mut self, group: &BindGroup, offsets: &[u32]) {
        let result = self.try_set_group(group, offsets);
        self.keep(result);
    }

    #[inline]
    fn try_set_group(&mut self, group: &BindGroup, offsets: &[u32]) -> Result<()> {
        let (gpu, index, subject) = (self.device.gpu(), group.index as usize, Subject("set group", group.label()));
        gpu.require_own(subject.0, group.inner.device, subject.1)?;
        within(subject, "one more than its index", u64::from(group.index) + 1, "max_groups", gpu.limits().max_groups)?;
        // SAFETY: the encoder is of the group's device, and holds its ticket for all of `'e`.
        let inner: &'e GroupInner = unsafe { group.inner.under_ticket() };
        let slot = &mut self.slots[index];
        let same = slot.group.is_some_and(|bound| std::ptr::eq(bound, inner));
        let had_offsets = slot.offsets.len();
        slot.offsets.retain(|offset| offset.fed_len != 0 && inner.member(offset.binding).is_none());
        if same && offsets.is_empty() && slot.offsets.len() == had_offsets {
            return Ok(());
        }
        if slot.offsets.len() != had_offsets && slot.offsets.is_empty() && offsets.is_empty() {
            // The fast path compares only native groups, so it must not find this one bound.
            (slot.native, slot.native_offsets) = (None, [0; MOST_OFFSETS]);
        }
        slot.group = Some(inner);
        self.pending |= STALE << index;
        if !same && (inner.needs_variant || self.unusual & 1 << index != 0) {
            self.unusual = self.unusual & !(1 << index) | u32::from(inner.needs_variant) << index;
            self.pending |= PIPELINE;
        }

        let dynamic = || inner.members.iter().filter(|member| member.identity.is_dynamic());
        require!(dynamic().count() == offsets.len(), DynamicOffsetCount, subject,
            "it has {} dynamic bindings, but {} offsets were given.", dynamic().count(), offsets.len();
            "Give `group_at` one offset for each buffer that was bound with `bind_dynamic`.");
        for (member, &value) in dynamic().zip(offsets) {
            let (binding, [start, size], limits) = (member.identity.binding, member.identity.part, gpu.limits());
            let Held::Buffer(buffer) = &member.held else { unreachable!("only buffers are dynamic") };
            let uniform = matches!(member.ty, BindingType::Uniform { .. });
            let alignment = if uniform { limits.uniform_alignment } else { limits.storage_alignment };
            aligned(subject, "a dynamic offset", value.into(), alignment)?;
            require!(start + u64::from(value) + size <= buffer.size.next_multiple_of(4), OutOfBounds, subject,
                "at offset {value}, binding {binding} covers {size} bytes from {}, but buffer {:?} has {}.",
                start + u64::from(value), buffer.label, buffer.size; "Use a smaller offset, or bind a slice of one element.");
            slot.offsets.push(Offset { binding, value, fed_len: 0, position: None });
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_uniforms(&mut self, uniforms: &Uniforms) {
        match uniforms.destination {
            Destination::Binding { group, binding } => self.set_uniforms_at(group, binding, uniforms.bytes()),
            Destination::Immediates => self.set_immediates(0, uniforms.bytes()),
        }
    }

    #[inline(always)]
    pub fn set_uniforms_at(&mut self, group: u32, binding: u32, bytes: &[u8]) {
        // The same uniforms as before only move an offset.
        if let Some(slot) = self.slots.get_mut(group as usize)
            && let Some(offset) = slot.offsets.iter_mut().find(|offset| offset.binding == binding)
            && offset.fed_len as usize == bytes.len()
            && offset.fed_len != 0
            && let Some(value) = self.state.memory.uniforms.push(bytes, self.uniform_alignment)
        {
            offset.value = value;
            if let Some(position) = offset.position {
                slot.native_offsets[position as usize] = value;
                self.pending |= DIRTY << group;
            }
            return;
        }
        let result = self.feed(group, binding, bytes);
        self.keep(result);
    }

    #[inline(never)]
    fn feed(&mut self, group: u32, binding: u32, bytes: &[u8]) -> Result<()> {
        if self.pending & FAILED != 0 {
            return Ok(());
        }
        let (limits, subject) = (self.device.limits(), Subject("set uniforms", ""));
        within(subject, "one more than their group", u64::from(group) + 1, "max_groups", limits.max_groups)?;
        within(subject, "their size", bytes.len() as u64, "max_uniform_binding_size", limits.max_uniform_binding_size)?;
        require!(!bytes.is_empty(), BindingSize, subject, "they have no bytes."; "Use uniforms made by a pipeline.");
        let arena = &mut self.state.memory.uniforms;
        let value = loop {
            if let Some(value) = arena.push(bytes, self.uniform_alignment) {
                break value;
            }
            let mut live = SmallVec::<[_; 8]>::new();
            for (index, slot) in self.slots.iter_mut().enumerate() {
                for offset in slot.offsets.iter_mut().filter(|offset| offset.fed_len != 0) {
                    live.push((&mut offset.value, offset.fed_len));
                    self.pending |= STALE << index;
                }
            }
            arena.roll_over(self.device, &mut live, bytes.len())?;
        };
        let offsets = &mut self.slots[group as usize].offsets;
        offsets.retain(|offset| offset.binding != binding);
        offsets.push(Offset { binding, value, fed_len: bytes.len() as u32, position: None });
        self.pending |= STALE << group;
        Ok(())
    }

    #[inline]
    pub fn set_immediates(&mut self, offset: u32, bytes: &[u8]) {
        let (end, most) = (u64::from(offset) + bytes.len() as u64, self.device.limits().max_immediate_size);
        if self.keep(within(Subject("set immediates", ""), "their end", end, "max_immediate_size", most)) {
            self.immediates[offset as usize..end as usize].copy_from_slice(bytes);
            self.pending |= IMMEDIATES;
        }
    }

    /// Brings the backend up to date for a draw or dispatch. False if the pass has failed.
    #[inline(always)]
    pub fn flush(&mut self, call: &'static str) -> bool {
        if self.pending & self.wanted & !ALL_DIRTY != 0 && !self.settle(call) {
            return false;
        }
        let mut dirty = self.pending & self.wanted;
        self.pending &= !dirty;
        while dirty != 0 {
            let index = dirty.trailing_zeros();
            let slot = &self.slots[index as usize % MOST_GROUPS];
            if let Some(native) = slot.native {
                self.state.counts.group_binds += 1;
                // SAFETY: the slot is not stale, so its group has the pipeline's layout and passed
                // its checks, and each offset keeps its binding within the buffer.
                unsafe { self.commands.set_group(index, native, &slot.native_offsets[..slot.offset_count]) };
            }
            dirty &= dirty - 1;
        }
        true
    }

    /// Does all that is pending but bind groups.
    #[inline(never)]
    fn settle(&mut self, call: &'static str) -> bool {
        if self.pending & FAILED != 0 {
            return false;
        }
        let result = self.try_settle(call);
        self.keep(result)
    }

    #[inline]
    fn try_settle(&mut self, call: &'static str) -> Result<()> {
        let (pipeline, mut compiled) = self
            .pipeline
            .ok_or_else(|| error!(MissingPipeline, call, "no pipeline is set."; "Call `pipeline` first."))?;
        if self.pending & PIPELINE != 0 {
            let member = |group: u32, binding| self.slots[group as usize].group?.member(binding);
            let variant = pipeline.variant(self.device.gpu(), &member)?;
            if !std::ptr::eq(compiled, variant) {
                compiled = variant;
                // SAFETY: a variant differs from its pipeline only in its layouts.
                unsafe { self.switch(pipeline, variant) };
            }
        }

        let mut stale = (self.pending & self.wanted) >> MOST_GROUPS & ALL_DIRTY;
        let mut has_uses = self.pending & USES != 0;
        while stale != 0 {
            has_uses |= self.resolve(pipeline, compiled, stale.trailing_zeros() as usize)?;
            stale &= stale - 1;
        }
        if has_uses {
            self.check_uses(call, None)?;
        }
        if self.pending & self.wanted & IMMEDIATES != 0 {
            // SAFETY: this is all of the current pipeline's data.
            unsafe { self.commands.set_immediates(&self.immediates[..compiled.immediate_size as usize]) };
        }
        self.pending &= !(self.wanted & !ALL_DIRTY);
        Ok(())
    }

    /// Finds the native group and offsets of a stale slot. Returns whether it has uses to list.
    #[inline]
    fn resolve(&mut self, pipeline: &'e PipelineInner, compiled: &'e Compiled, index: usize) -> Result<bool> {
        let (slot, Some(signature)) = (&mut self.slots[index], &compiled.groups[index]) else { return Ok(false) };
        let request =
            Request { gpu: self.device.gpu(), signature, index: index as u32, names: Some(&pipeline.bindings) };
        let (mut native_offsets, mut fed) = ([0; MOST_OFFSETS], SmallVec::<[Fed; 4]>::new());
        for offset in &mut slot.offsets {
            let position = signature.layout.dynamic.iter().position(|binding| *binding == offset.binding);
            offset.position = position.map(|position| position as u8);
            if let Some(position) = position {
                native_offsets[position] = offset.value;
            }
            // Uniforms left from another pipeline give way to a group's texture or storage.
            let is_uniform = |entry: &crate::LayoutEntry| matches!(entry.ty, BindingType::Uniform { .. });
            if offset.fed_len != 0
                && (position.is_some() || signature.layout.entry(offset.binding).is_some_and(is_uniform))
            {
                fed.push(Fed { binding: offset.binding, len: offset.fed_len });
            }
        }

        let native: &'e Native = match (slot.group, self.state.memory.uniforms.chunk()) {
            (group, Some(chunk)) if !fed.is_empty() => {
                let raw = chunk.raw;
                // SAFETY: it stays where it is until the lease ends, and the encoder has that for `'e`.
                unsafe { &*std::ptr::from_ref(chunk.groups.native(raw, &request, group, &fed)?) }
            }
            (Some(group), _) => group.native(&request)?,
            (None, _) => return Err(request.missing_group()),
        };
        if slot.native != Some(native.raw) || slot.native_offsets != native_offsets {
            (slot.native, slot.native_offsets) = (Some(native.raw), native_offsets);
            self.pending |= DIRTY << index;
        }
        slot.listed = Some(native).filter(|native| !native.uses.is_empty());
        Ok(slot.listed.is_some())
    }
}
