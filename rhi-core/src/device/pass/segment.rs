//! The native passes that make up one render pass.
//!
//! A render pass is usually one native pass, but nothing says in advance whether it will be
//! interrupted, and a native pass must say at its start what it stores and resolves. So a pass that
//! discards or resolves takes one of two routes. Where a store is dear, its body is held on a tape,
//! and the native pass begins only when its end is known. Elsewhere it records straight into a native
//! pass that stores everything, and an empty pass resolves at the end.
//!
//! A pass that records straight in must be able to step back for its barrier, which on Vulkan takes a
//! command buffer. That is most of the cost of a short pass, so once an encoder has drawn, each pass
//! starts on the tape and leaves it only if it turns out to be long.

use std::ptr::NonNull;

use super::RenderPass;
use super::binder::Bookmark;
use super::checks::{Checks, Draws};
use super::occlusion::Occlusion;
use super::target::Framebuffer;
use crate::backend::{Barrier, Commands, PassInfo, PassQueries, Position, Work};
use crate::device::encoder::Recorder;
use crate::device::gpu::Gpu;
use crate::device::{Device, Encoder};
use crate::error::{Subject, error};
use crate::hazard::Listing;
use crate::{AdapterKind, Error, Result};

/// The draws after which the tape has cost about as much as stepping back does.
const SHORT_PASS: u64 = 32;

/// Where the commands of a pass go.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Route {
    /// Nowhere, because no native pass is open.
    #[default]
    Sink,
    Direct,
    Tape,
}

/// When a native pass begins.
#[derive(Clone, Copy)]
enum Start {
    BeforeBody,
    /// Its barrier has been recorded, and it is known whether the render pass ends with it.
    AfterBody {
        is_last: bool,
    },
}

/// The recorder that a pass borrows, from which its binder's references are made.
pub(super) struct Lent(pub NonNull<Recorder>);

// SAFETY: it stands for a `&mut Recorder`, which is `Send`.
unsafe impl Send for Lent {}

/// What each native pass of a render pass needs to know.
#[derive(Default)]
pub(super) struct Segments {
    pub label: Box<str>,
    pub framebuffer: Framebuffer,
    pub route: Route,
    /// Whether to hold the body of each on the tape.
    pub taped: bool,
    /// The encoder's count of draws at which the open one leaves the tape, or 0.
    pub long_from: u64,
    /// Whether one has ended, so that the next loads what it stored.
    pub resumed: bool,
    /// Whether one has ended, and the next has yet to begin.
    pub suspended: bool,
    /// Whether it is a part of a split pass, and so all that its encoder holds.
    pub is_part: bool,
    pub checks: Checks,
    /// In a bundle: the draws to check each time that it runs, with their places on the tape.
    pub deferred: Option<Vec<(usize, Draws)>>,
    pub occlusion: Option<Occlusion>,
    /// Its place among the encoder's timed passes.
    pub timed: Option<usize>,
}

impl Segments {
    /// Names them and chooses their route, once they have their attachments.
    pub fn set_up(&mut self, gpu: &Gpu, label: &str) {
        // An integrated GPU may draw in tiles, and so may whatever lies under a managed backend.
        let stores_are_dear = gpu.properties.managed || gpu.properties.adapter.kind == AdapterKind::Integrated;
        (self.label, self.taped) = (label.into(), stores_are_dear && self.framebuffer.has_ending());
    }

    /// Starts the next one. The recorder is recording, outside any pass.
    pub fn begin(&mut self, device: &Device, recorder: &mut Recorder) -> Result<()> {
        let draws = recorder.state.counts.draws;
        let may_be_short = !self.taped && draws != 0 && !device.gpu().properties.managed;
        self.long_from = if may_be_short { draws + SHORT_PASS } else { 0 };
        recorder.tape.clear();
        if self.taped || may_be_short {
            self.route = Route::Tape;
            return Ok(());
        }
        self.go_direct(device, recorder)
    }

    /// Begins the native pass with what the tape holds, and has all else go straight into it.
    fn go_direct(&mut self, device: &Device, recorder: &mut Recorder) -> Result<()> {
        self.begin_native(device, recorder, Start::BeforeBody)?;
        // SAFETY: the tape holds the start of a pass on these attachments.
        unsafe { recorder.tape.play(0..recorder.tape.len(), &mut *recorder.commands) };
        (self.route, self.long_from) = (Route::Direct, 0);
        Ok(())
    }

    fn begin_native(&mut self, device: &Device, recorder: &mut Recorder, start: Start) -> Result<()> {
        let queries = PassQueries {
            occlusion: self.occlusion.as_ref().map(|occlusion| occlusion.pool),
            timestamps: recorder.state.time_pass(device, &self.label, &mut self.timed)?,
        };
        let (is_last, segment) = (matches!(start, Start::AfterBody { is_last: true }), &mut None);
        let framebuffer = match self.resumed || !is_last && self.framebuffer.has_ending() {
            true => segment.insert(self.framebuffer.segment(self.resumed, is_last)),
            false => &self.framebuffer,
        };
        let may_step_back = matches!(start, Start::BeforeBody);
        // SAFETY: the list is recording outside any pass, and the attachments have been checked.
        unsafe { recorder.commands.begin_pass(&PassInfo { queries, may_step_back, ..framebuffer.info(&self.label) }) };
        Ok(())
    }

    /// Records what belongs around a body that has ended.
    fn end(&mut self, device: &Device, recorder: &mut Recorder, listing: Listing, is_last: bool) -> Result<()> {
        let route = std::mem::take(&mut self.route);
        self.prepare(device, recorder, listing, route)?;
        if route == Route::Tape {
            self.begin_native(device, recorder, Start::AfterBody { is_last })?;
            // SAFETY: the tape holds the body of a pass on these attachments.
            unsafe {
                recorder.tape.play(0..recorder.tape.len(), &mut *recorder.commands);
                recorder.commands.end_pass();
            }
        }
        self.resumed = true;
        if is_last {
            self.finish_attachments(device, recorder, route)?;
        }
        self.occlusion.as_mut().map_or(Ok(()), |occlusion| occlusion.collect(device, recorder))
    }

    /// Records the barrier and the checks that the body has turned out to need before it.
    fn prepare(&mut self, device: &Device, recorder: &mut Recorder, listing: Listing, route: Route) -> Result<()> {
        let Recorder { commands, state, .. } = recorder;
        let scope = std::mem::take(&mut state.scope);
        let barrier = state.plan(Work::RENDER, listing, &scope);
        state.scope = scope;
        let steps_back = route == Route::Direct && (barrier.is_some() || !self.checks.is_empty());
        // SAFETY: the list is recording outside any pass, and just after this one if it steps back.
        // The pass's barrier also covers the arguments that the checks read.
        unsafe {
            if steps_back {
                commands.seek(Position::BeforePass);
            }
            if let Some(barrier) = barrier {
                commands.barrier(barrier);
            }
            if !self.checks.is_empty() {
                self.checks.record(device, &mut **commands, state)?;
                if !device.gpu().properties.managed {
                    state.counts.barriers += 1;
                    commands.barrier(Barrier::after(Work::COMPUTE));
                }
            }
            if steps_back {
                commands.seek(Position::End);
            }
        }
        Ok(())
    }

    /// Resolves and zeroes what the last native pass has not.
    ///
    /// Even a managed backend is not left to zero what is discarded. wgpu does that at submission,
    /// and so wipes what an encoder that was finished earlier, but runs later, writes there.
    fn finish_attachments(&mut self, device: &Device, recorder: &mut Recorder, route: Route) -> Result<()> {
        let managed = device.gpu().properties.managed;
        // The planner counts these as part of the pass, which wrote the same texels.
        let barrier = (!managed).then_some(Barrier { indirect_reads: false, ..Barrier::after(Work::RENDER) });
        // SAFETY: the list is recording outside any pass, and the attachments suit these passes too.
        unsafe {
            if route == Route::Direct && self.framebuffer.resolves() {
                barrier.into_iter().for_each(|barrier| recorder.commands.barrier(barrier));
                self.begin_native(device, recorder, Start::AfterBody { is_last: true })?;
                recorder.commands.end_pass();
            }
            // An interrupted pass loads even a transient attachment when it resumes. A managed backend
            // zeroes those itself, which is sound because it holds them as unwritten between submissions.
            if let Some(discarded) = self.framebuffer.discarded(recorder.state.is_lent() && !managed) {
                barrier.into_iter().for_each(|barrier| recorder.commands.barrier(barrier));
                recorder.commands.begin_pass(&discarded.info("zero discarded"));
                recorder.commands.end_pass();
            }
        }
        Ok(())
    }
}

impl<'e> RenderPass<'e> {
    /// Runs encoder commands in the middle of the pass: writes, copies, mips, even other passes.
    /// They see the draws before them, and the draws after them see what they wrote.
    ///
    /// The attachments are stored, with nothing resolved or discarded yet, and loaded again. All
    /// that is set stays set. The closure's error is returned and the pass goes on, as an encoder
    /// does after a command that it refuses. If the pass has failed, the closure is not called.
    pub fn interrupt<T>(&mut self, commands: impl FnOnce(&mut Encoder) -> Result<T>) -> Result<T> {
        let bookmark = self.suspend()?;
        let device = self.binder.device;
        let scope = std::mem::take(&mut self.binder.state.scope);
        let (recorder, loan) = self.with_recorder(|_, recorder| recorder.lend());
        let mut encoder = Encoder::over(device, recorder);
        let result = self.while_suspended(|| commands(&mut encoder));
        self.with_recorder(|_, recorder| recorder.take_back(encoder, loan));
        self.binder.state.scope = scope;
        self.resume(bookmark)?;
        result
    }

    /// Uses the whole recorder, and then points the binder to where commands go.
    pub(super) fn with_recorder<T>(&mut self, work: impl FnOnce(&mut Segments, &mut Recorder) -> T) -> T {
        // SAFETY: the pass borrows the recorder, and the binder's references to it are made anew below.
        let value = work(&mut self.segments, unsafe { self.recorder.0.as_mut() });
        self.reattach();
        value
    }

    /// Counts a draw that is about to be made.
    #[inline(always)]
    pub(super) fn count_draw(&mut self) {
        self.binder.state.counts.draws += 1;
        if self.binder.state.counts.draws == self.segments.long_from {
            self.treat_as_long();
        }
    }

    /// Takes a pass off the tape, if it is there only in case it is short. It has not failed.
    #[cold]
    #[inline(never)]
    pub(super) fn treat_as_long(&mut self) {
        if self.segments.long_from != 0 && self.segments.route == Route::Tape {
            let device = self.binder.device;
            let begun = self.with_recorder(|segments, recorder| segments.go_direct(device, recorder));
            self.binder.keep(begun);
        }
    }

    pub(super) fn reattach(&mut self) {
        // SAFETY: the pass borrows the recorder for `'e`, and these replace its only references to it.
        let Recorder { commands, state, sink, tape, .. } = unsafe { self.recorder.0.as_mut() };
        let commands: &'e mut dyn Commands = match self.segments.route {
            Route::Sink => sink,
            Route::Direct => &mut **commands,
            Route::Tape => tape,
        };
        self.binder.attach(commands, state);
    }

    /// Records what belongs around the body that the binder has ended.
    pub(super) fn end_segment(&mut self, is_last: bool) {
        let (device, listing) = (self.binder.device, self.listing);
        let ended = self.with_recorder(|segments, recorder| segments.end(device, recorder, listing, is_last));
        self.binder.keep(ended);
        self.binder.state.leave_pass(&self.binder.outcome());
    }

    /// Fails the pass and its encoder, whether or not a native pass is open.
    pub(super) fn abandon(&mut self, error: Error) {
        self.binder.fail(error);
        self.binder.state.leave_pass(&self.binder.outcome());
    }

    /// Runs a user's closure. A panic fails the pass at once, since its caller may catch that and go on.
    pub(super) fn while_suspended<T>(&mut self, closure: impl FnOnce() -> T) -> T {
        struct Unwinding<'p, 'e>(&'p mut RenderPass<'e>);
        impl Drop for Unwinding<'_, '_> {
            fn drop(&mut self) {
                self.0.notice_panic();
            }
        }
        let unwinding = Unwinding(self);
        let value = closure();
        std::mem::forget(unwinding);
        value
    }

    /// Fails a pass that never resumed, because a user's closure panicked.
    pub(super) fn notice_panic(&mut self) {
        if self.segments.suspended {
            let subject = Subject("render pass", &self.segments.label);
            self.abandon(error!(UnfinishedPass, subject, "a closure of `interrupt` or `split` panicked.";
                "Record it again in a new encoder."));
        }
    }

    /// Ends the native pass, so that the recorder can take other commands.
    pub(super) fn suspend(&mut self) -> Result<Bookmark> {
        self.notice_panic();
        self.binder.outcome()?;
        self.segments.suspended = true;
        self.end_native_query();
        let bookmark = self.binder.bookmark();
        // SAFETY: a pass that has not failed is open, and its commands go to the sink until it resumes.
        unsafe { self.binder.suspend() };
        self.end_segment(false);
        self.binder.outcome().map(|()| bookmark)
    }

    /// Begins the next native pass, and tells it all that was set.
    pub(super) fn resume(&mut self, bookmark: Bookmark) -> Result<()> {
        let device = self.binder.device;
        let ready = self.binder.state.require_recording();
        let begun = ready.and_then(|()| self.with_recorder(|segments, recorder| segments.begin(device, recorder)));
        begun.inspect_err(|error| self.abandon(error.clone()))?;
        self.segments.suspended = false;
        self.binder.state.enter_pass();
        // SAFETY: a native pass has just begun.
        unsafe { self.binder.reopen() };
        self.restore_dynamic_state();
        self.begin_native_query();
        self.rebind(bookmark);
        self.binder.outcome()
    }

    pub(super) fn restore_dynamic_state(&mut self) {
        // SAFETY: each was checked for attachments of this size.
        self.dynamic.iter().flatten().for_each(|state| unsafe { self.binder.commands.set_state(*state) });
    }
}
