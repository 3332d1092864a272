//! The native passes that make up one render pass.
//!
//! A render pass is usually one native pass, but nothing says in advance whether it will be
//! interrupted, and a native pass must say at its start what it stores and resolves. So a pass that
//! discards or resolves takes one of two routes. Where a store is dear, its body is held on a tape,
//! and the native pass begins only when its end is known. Elsewhere it records straight into a native
//! pass that stores everything, and an empty pass resolves at the end.

use std::ptr::NonNull;

use super::RenderPass;
use super::binder::Bookmark;
use super::target::Framebuffer;
use crate::backend::{Barrier, Commands, Position, Work};
use crate::device::Encoder;
use crate::device::encoder::Recorder;
use crate::device::gpu::Gpu;
use crate::hazard::Listing;
use crate::{AdapterKind, Result};

/// Where the commands of a pass go.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Route {
    /// Nowhere, because no native pass is open.
    #[default]
    Sink,
    Direct,
    Tape,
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
    /// Whether one has ended, so that the next loads what it stored.
    pub resumed: bool,
}

impl Segments {
    pub fn new(gpu: &Gpu, label: &str, framebuffer: Framebuffer) -> Self {
        // An integrated GPU may draw in tiles, and so may whatever lies under a managed backend.
        let stores_are_dear = gpu.properties.managed || gpu.properties.adapter.kind == AdapterKind::Integrated;
        Self { label: label.into(), taped: stores_are_dear && framebuffer.has_ending(), framebuffer, ..Self::default() }
    }

    /// Starts the next one. The recorder is recording, outside any pass.
    pub fn begin(&mut self, recorder: &mut Recorder) {
        if self.taped {
            recorder.tape.clear();
            self.route = Route::Tape;
        } else {
            self.begin_native(recorder, false);
            self.route = Route::Direct;
        }
    }

    fn begin_native(&mut self, recorder: &mut Recorder, is_last: bool) {
        let framebuffer = self.framebuffer.segment(self.resumed, is_last);
        // SAFETY: the list is recording outside any pass, and the attachments have been checked.
        unsafe { recorder.commands.begin_render(&framebuffer.info(&self.label)) };
    }

    /// Records what belongs around a body that has ended.
    fn end(&mut self, gpu: &Gpu, recorder: &mut Recorder, listing: Listing, is_last: bool) -> Result<()> {
        let route = std::mem::take(&mut self.route);
        let scope = std::mem::take(&mut recorder.state.scope);
        let barrier = recorder.state.plan(Work::RENDER, listing, scope.accesses());
        recorder.state.scope = scope;
        let steps_back = route == Route::Direct && barrier.is_some();
        // SAFETY: the list is recording outside any pass, and just after this one if it steps back.
        // The tape holds the body of a pass on these attachments.
        unsafe {
            if steps_back {
                recorder.commands.seek(Position::BeforePass);
            }
            if let Some(barrier) = barrier {
                recorder.commands.barrier(barrier);
            }
            if steps_back {
                recorder.commands.seek(Position::End);
            }
            if route == Route::Tape {
                self.begin_native(recorder, is_last);
                recorder.tape.play(0..recorder.tape.len(), &mut *recorder.commands);
                recorder.commands.end_pass();
            }
        }
        self.resumed = true;
        if is_last {
            self.finish_attachments(recorder, route, gpu.properties.managed);
        }
        Ok(())
    }

    /// Resolves and zeroes what the last native pass has not.
    ///
    /// Even a managed backend is not left to zero what is discarded. wgpu does that at submission,
    /// and so wipes what an encoder that was finished earlier, but runs later, writes there.
    fn finish_attachments(&mut self, recorder: &mut Recorder, route: Route, managed: bool) {
        // The planner counts these as part of the pass, which wrote the same texels.
        let barrier = (!managed).then_some(Barrier { after: Work::RENDER, host_reads: false });
        // SAFETY: the list is recording outside any pass, and the attachments suit these passes too.
        unsafe {
            if route == Route::Direct && self.framebuffer.resolves() {
                barrier.into_iter().for_each(|barrier| recorder.commands.barrier(barrier));
                self.begin_native(recorder, true);
                recorder.commands.end_pass();
            }
            // An interrupted pass loads even a transient attachment when it resumes.
            if let Some(discarded) = self.framebuffer.discarded(recorder.state.is_lent()) {
                barrier.into_iter().for_each(|barrier| recorder.commands.barrier(barrier));
                recorder.commands.begin_render(&discarded.info("zero discarded"));
                recorder.commands.end_pass();
            }
        }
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
        let result = commands(&mut encoder);
        self.with_recorder(|_, recorder| recorder.take_back(encoder, loan));
        self.binder.state.scope = scope;
        self.resume(bookmark)?;
        result
    }

    /// Uses the whole recorder, and then points the binder to where commands go.
    pub(super) fn with_recorder<T>(&mut self, work: impl FnOnce(&mut Segments, &mut Recorder) -> T) -> T {
        // SAFETY: the pass borrows the recorder, and the binder's references to it are made anew below.
        let value = work(&mut self.segments, unsafe { self.recorder.0.as_mut() });
        // SAFETY: as above, for all of `'e`.
        let Recorder { commands, state, sink, tape, .. } = unsafe { self.recorder.0.as_mut() };
        let commands: &'e mut dyn Commands = match self.segments.route {
            Route::Sink => sink,
            Route::Direct => &mut **commands,
            Route::Tape => tape,
        };
        self.binder.attach(commands, state);
        value
    }

    /// Records what belongs around the body that the binder has ended.
    pub(super) fn end_segment(&mut self, is_last: bool) {
        let (gpu, listing) = (self.binder.device.gpu(), self.listing);
        let ended = self.with_recorder(|segments, recorder| segments.end(gpu, recorder, listing, is_last));
        self.binder.keep(ended);
        self.binder.state.leave_pass(&self.binder.outcome());
    }

    /// Ends the native pass, so that the recorder can take other commands.
    pub(super) fn suspend(&mut self) -> Result<Bookmark> {
        self.binder.outcome()?;
        let bookmark = self.binder.bookmark();
        // SAFETY: a pass that has not failed is open, and its commands go to the sink until it resumes.
        unsafe { self.binder.suspend() };
        self.end_segment(false);
        self.binder.outcome().map(|()| bookmark)
    }

    /// Begins the next native pass, and tells it all that was set.
    pub(super) fn resume(&mut self, bookmark: Bookmark) -> Result<()> {
        if !self.binder.keep(self.binder.state.require_recording()) || self.binder.has_failed() {
            self.binder.state.leave_pass(&self.binder.outcome());
            return self.binder.outcome();
        }
        self.binder.state.enter_pass();
        self.with_recorder(Segments::begin);
        // SAFETY: a native pass has begun on the attachments for which each state was checked.
        unsafe {
            self.binder.reopen();
            self.dynamic.iter().flatten().for_each(|state| self.binder.commands.set_state(*state));
        }
        self.rebind(bookmark);
        self.binder.outcome()
    }
}
