//! One render pass, recorded on several threads.
//!
//! Each part is a native pass that loads and stores, in a list of its own with its own memory and
//! books, so the parts share nothing while they record. Their lists then take their place in the
//! encoder, in order.

use super::RenderPass;
use super::segment::Segments;
use crate::Result;
use crate::device::Encoder;
use crate::error::{Subject, error, require};

/// Each part has a native list and its memory.
const MOST_PARTS: usize = 256;

impl RenderPass<'_> {
    /// Gives `record` from 1 to 256 passes on the same attachments, to send to other threads. The
    /// picture is that of their draws in order, here, whichever thread ends first.
    ///
    /// A part starts with nothing bound, and with this pass's viewport, scissor, blend constant and
    /// stencil reference. End or drop it on its thread, which then also does the work of finishing
    /// it. Afterwards this pass goes on with all that it had set. If a part fails, so does this pass.
    pub fn split<T>(&mut self, parts: usize, record: impl FnOnce(Vec<RenderPass<'_>>) -> T) -> Result<T> {
        let result = self.try_split(parts, record);
        if let Err(error) = &result {
            self.abandon(error.clone());
        }
        result
    }

    fn try_split<T>(&mut self, parts: usize, record: impl FnOnce(Vec<RenderPass<'_>>) -> T) -> Result<T> {
        self.binder.outcome()?;
        require!((1..=MOST_PARTS).contains(&parts), LimitExceeded, Subject("split pass", &self.segments.label),
            "{parts} parts were asked for."; "Ask for 1 to {MOST_PARTS}: about one for each thread.");
        self.require_no_query("split pass")?;
        let bookmark = self.suspend()?;
        let (device, inherited) = (self.binder.device, self.binder.state.scope.accesses().len());
        let mut encoders: Vec<Encoder> = (0..parts).map(|_| device.labeled_encoder(&self.binder.state.label)).collect();
        let passes = encoders.iter_mut().map(|encoder| self.part(encoder)).collect::<Result<_>>()?;

        // If `record` panics, the encoder is left inside this pass and can never run.
        self.binder.state.enter_pass();
        let value = self.while_suspended(|| record(passes));
        self.binder.state.leave_pass(&Ok(()));

        for (index, encoder) in encoders.iter_mut().enumerate() {
            encoder.finish()?;
            for access in encoder.parts().1.state.scope.accesses().skip(inherited) {
                self.binder.state.scope.add(access).map_err(|earlier| {
                    error!(UsageConflict, Subject("split pass", &self.segments.label),
                        "a resource is {} in part {index}, and also {} in an earlier part.", access.role.describe(), earlier.describe();
                        "Write it in one pass and use it in the next, or use two resources.")
                })?;
            }
        }
        let next = device.labeled_encoder(&self.binder.state.label);
        // wgpu notes a clear only if it holds the texture as unwritten when the list is finished, and
        // would otherwise zero it before the parts. A transient one is unwritten except in mid-submission.
        let is_tracked = device.gpu().properties.managed && self.segments.framebuffer.has_transient();
        let no_submissions = is_tracked.then(|| device.0.queue.hold_submissions());
        self.with_recorder(|_, recorder| recorder.splice(encoders, next))?;
        drop(no_submissions);
        self.resume(bookmark).map(|()| value)
    }

    fn part<'p>(&self, encoder: &'p mut Encoder) -> Result<RenderPass<'p>> {
        let (state, whole) = (&*self.binder.state, &self.segments);
        state
            .debug_groups
            .iter()
            .chain(self.binder.debug_groups())
            .try_for_each(|label| encoder.push_debug_group(label))?;
        let (device, recorder) = encoder.ready()?;
        // The attachments may be dropped already, and `interrupt` can let a part's list outlive the pass.
        recorder.state.share_ticket(state);
        recorder.state.scope.clone_from(&state.scope);
        let mut segments = Segments {
            occlusion: whole.occlusion.as_ref().map(|whole| whole.share(device, &mut recorder.state)).transpose()?,
            is_part: true,
            framebuffer: whole.framebuffer.segment(true, false),
            ..Segments::default()
        };
        segments.set_up(device.gpu(), &whole.label);
        let mut part = RenderPass::new(device, recorder, segments, Ok(()));
        part.dynamic = self.dynamic;
        part.restore_dynamic_state();
        Ok(part)
    }

    /// Finishes the encoder of a part that has ended.
    pub(super) fn finish_part(&mut self) {
        let finished = self.with_recorder(|_, recorder| {
            recorder.close_debug_groups();
            recorder.state.debug_groups.clear();
            recorder.finish()
        });
        self.binder.keep(finished);
    }
}
