//! Telling the backend again what a pass has bound, after other commands have come between.

use super::{Binder, FAILED, STALE};
use crate::Result;
use crate::backend::{Commands, RawBuffer};
use crate::device::encoder::RecorderState;

/// The chunk that held a pass's uniforms before other commands used the arena.
#[derive(Clone, Copy, Default)]
pub(in crate::device::pass) struct Bookmark(Option<RawBuffer>);

impl<'e> Binder<'e> {
    /// Sends its commands somewhere else from now on.
    pub fn attach(&mut self, commands: &'e mut dyn Commands, state: &'e mut RecorderState) {
        (self.commands, self.state) = (commands, state);
    }

    pub fn debug_groups(&self) -> impl Iterator<Item = &str> {
        self.debug_groups.iter()
    }

    pub fn has_failed(&self) -> bool {
        self.pending & FAILED != 0
    }

    /// Ends the native pass, and keeps what is bound.
    ///
    /// # Safety
    /// A native pass is open, and another begins before the next command unless the pass fails.
    pub unsafe fn suspend(&mut self) {
        // SAFETY: a pass is open, with that many groups open inside it.
        unsafe {
            self.debug_groups.iter().for_each(|_| self.commands.pop_debug_group());
            self.commands.end_pass();
        }
        self.open = false;
    }

    /// Opens its debug groups in a native pass that has just begun.
    ///
    /// # Safety
    /// It follows [`Binder::suspend`].
    pub unsafe fn reopen(&mut self) {
        self.open = true;
        // SAFETY: `end` closes any group that is left open.
        self.debug_groups.iter().for_each(|label| unsafe { self.commands.push_debug_group(label) });
    }

    /// Lets go of the native groups, before other commands use the encoder.
    pub fn bookmark(&mut self) -> Bookmark {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            (slot.native, slot.listed) = (None, None);
            self.pending |= STALE << index;
        }
        Bookmark(self.state.memory.uniforms.chunk().map(|chunk| chunk.raw))
    }

    /// Binds its pipeline again, and has the next draw or dispatch bind all else.
    pub fn rebind(&mut self, bookmark: Bookmark) {
        let carried = self.carry_uniforms(bookmark);
        if self.keep(carried)
            && let Some((pipeline, compiled)) = self.pipeline.take()
        {
            // SAFETY: it was set in this pass before.
            unsafe { self.switch(pipeline, compiled) };
        }
    }

    /// Copies its uniforms to the current chunk, if the arena has moved on.
    fn carry_uniforms(&mut self, Bookmark(old): Bookmark) -> Result<()> {
        let current = self.state.memory.uniforms.chunk().map(|chunk| chunk.raw);
        let Some(old) = old.filter(|old| Some(*old) != current) else { return Ok(()) };
        // SAFETY: the encoder still leases the chunk, and has not been submitted.
        let base = unsafe { self.device.gpu().backend.mapped(old) }?;
        let mut fed = Vec::new();
        for (group, slot) in (0..).zip(&mut self.slots) {
            fed.extend(slot.offsets.iter().filter(|offset| offset.fed_len != 0).map(|offset| (group, *offset)));
            slot.offsets.retain(|offset| offset.fed_len == 0);
        }
        fed.into_iter().try_for_each(|(group, offset)| {
            // SAFETY: this pass wrote that range of the chunk, and nothing writes it again.
            let bytes = unsafe {
                std::slice::from_raw_parts(base.add(offset.value as usize).as_ptr(), offset.fed_len as usize)
            };
            self.feed(group, offset.binding, bytes)
        })
    }
}
