//! Compute passes.

use super::binder::Binder;
use super::binding_methods;
use super::checks::Place;
use super::indirect::locate;
use super::kernels::{Kernel, Launch};
use crate::Result;
use crate::backend::{PassInfo, PassQueries, RawBuffer, Work};
use crate::device::gpu::within;
use crate::device::{Buffer, ComputePipeline, Encoder};
use crate::error::Subject;
use crate::hazard::{Access, Listing};

/// The bytes of an indirect dispatch's counts.
const COUNTS_SIZE: u64 = 12;

/// Records dispatches. Each sees what the ones before it wrote; independent ones run side by side.
pub struct ComputePass<'e> {
    binder: Binder<'e>,
    /// `Complete` only in the core's own passes, which watch every view that they bind.
    pub(crate) listing: Listing,
}

impl Encoder {
    /// Begins a compute pass.
    pub fn compute(&mut self) -> ComputePass<'_> {
        self.labeled_compute("")
    }

    /// Begins a compute pass that debuggers call `label`.
    pub fn labeled_compute(&mut self, label: &str) -> ComputePass<'_> {
        let (device, recorder) = self.parts();
        let begun = recorder.state.require_recording().and_then(|()| {
            let timestamps = recorder.state.time_pass(device, label, &mut None)?;
            let queries = PassQueries { timestamps, occlusion: None };
            // SAFETY: the list is recording, outside any pass.
            unsafe { recorder.commands.begin_pass(&PassInfo { queries, ..PassInfo::compute(label) }) };
            Ok(())
        });
        ComputePass { binder: Binder::new(device, recorder, begun, false), listing: Listing::Watched }
    }
}

impl ComputePass<'_> {
    /// Sets the pipeline. Groups and uniforms stay bound.
    pub fn pipeline(&mut self, pipeline: &ComputePipeline) -> &mut Self {
        if !self.binder.has_pipeline(pipeline) {
            // SAFETY: it is a compute pipeline.
            let result = self.binder.adopt(pipeline).map(|inner| unsafe { self.binder.set_pipeline(inner) });
            self.binder.keep(result);
        }
        self
    }

    binding_methods!();

    /// Runs `x` by `y` by `z` workgroups.
    #[inline]
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) -> &mut Self {
        let binder = &mut self.binder;
        if !binder.flush("dispatch") {
            return self;
        }
        if x.max(y).max(z) > binder.device.limits().max_workgroups_per_axis {
            self.refuse_count(x.max(y).max(z));
        } else if x.min(y).min(z) != 0 {
            // SAFETY: the pipeline has all that it uses, and the counts are within the limit.
            unsafe {
                binder.before_dispatch(self.listing, None);
                binder.commands.dispatch([x, y, z]);
            }
        }
        self
    }

    #[cold]
    fn refuse_count(&mut self, count: u32) {
        let binder = &mut self.binder;
        let (subject, most) =
            (Subject("dispatch", binder.pipeline_label()), binder.device.limits().max_workgroups_per_axis);
        binder.keep(within(subject, "a count of workgroups", count.into(), "max_workgroups_per_axis", most));
    }

    /// Runs as many workgroups as the three `u32`s at `offset` say, in a buffer that has
    /// [`INDIRECT`](crate::BufferUsage::INDIRECT) usage. If any is past the device's limit, none runs.
    pub fn dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) -> &mut Self {
        let result = self.try_dispatch_indirect(buffer, offset);
        self.binder.keep(result);
        self
    }

    fn try_dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) -> Result<()> {
        const CALL: &str = "dispatch indirect";
        self.binder.outcome()?;
        let gpu = self.binder.device.gpu();
        let (place, read) = locate(gpu, CALL, buffer, offset, COUNTS_SIZE)?;
        let (counts, at) =
            if gpu.check_policy.dispatches { self.check_counts(place, read)? } else { (place.buffer, offset) };
        let binder = &mut self.binder;
        if !binder.flush(CALL) {
            return Ok(());
        }
        binder.check_uses(CALL, read.map(|read| (read, buffer.label())))?;
        // SAFETY: the pipeline has all that it uses, and the core or the backend checks the counts.
        unsafe {
            binder.before_dispatch(self.listing, read);
            binder.commands.dispatch_indirect(counts, at);
        }
        Ok(())
    }

    /// Records the check of a dispatch's counts, and returns where their checked copy is.
    fn check_counts(&mut self, counts: Place, read: Option<Access>) -> Result<(RawBuffer, u64)> {
        let bookmark = self.binder.bookmark();
        let Binder { commands, state, device, .. } = &mut self.binder;
        let (source, copy) = (counts.window(), state.scratch.take(device, COUNTS_SIZE)?);
        let (kernel, header) = (Kernel::CheckDispatch, [counts.word(), device.limits().max_workgroups_per_axis, 0]);
        let launch = Launch { kernel, threads: 1, header, items: &[], source, counters: source, output: copy.bound() };
        // SAFETY: a compute pass is open, and each side of the check has its barrier.
        unsafe {
            if let Some(barrier) = state.plan(Work::COMPUTE, Listing::Watched, read.as_slice()) {
                commands.barrier(barrier);
            }
            launch.record(device, *commands, state)?;
            if let Some(barrier) = state.wait_for_all(Work::COMPUTE) {
                commands.barrier(barrier);
            }
        }
        self.binder.rebind(bookmark);
        Ok((copy.buffer, copy.offset))
    }

    fn close(&mut self) -> Result<()> {
        self.binder.end();
        self.binder.outcome()
    }
}

impl Drop for ComputePass<'_> {
    fn drop(&mut self) {
        // The encoder keeps any error, and `submit` returns it.
        _ = self.close();
    }
}

impl std::fmt::Debug for ComputePass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ComputePass").finish_non_exhaustive()
    }
}
