//! Compute passes.

use super::binder::Binder;
use super::binding_methods;
use crate::Result;
use crate::backend::Work;
use crate::device::gpu::within;
use crate::device::{ComputePipeline, Encoder};
use crate::error::Subject;
use crate::hazard::Listing;

/// Records dispatches. Each sees what the ones before it wrote; independent ones run side by side.
pub struct ComputePass<'e> {
    binder: Binder<'e>,
    /// `Complete` only in the core's own passes, which watch every view that they bind.
    pub(crate) listing: Listing,
}

impl Encoder {
    /// Begins a compute pass.
    pub fn compute(&mut self) -> ComputePass<'_> {
        self.labelled_compute("")
    }

    /// Begins a compute pass that debuggers call `label`.
    pub fn labelled_compute(&mut self, label: &str) -> ComputePass<'_> {
        let (device, recorder) = self.parts();
        // SAFETY: the list is recording, outside any pass.
        let begun = recorder.state.require_recording().map(|()| unsafe { recorder.commands.begin_compute(label) });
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
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) -> &mut Self {
        const CALL: &str = "dispatch";
        let binder = &mut self.binder;
        let (subject, most) = (Subject(CALL, binder.pipeline_label()), binder.device.limits().max_workgroups_per_axis);
        let fits = within(subject, "a count of workgroups", x.max(y).max(z).into(), "max_workgroups_per_axis", most);
        if binder.flush(CALL) && binder.keep(fits) && x.min(y).min(z) != 0 {
            let mut accesses = std::mem::take(&mut binder.state.accesses);
            binder.list_uses(&mut accesses);
            let barrier = binder.state.plan(Work::COMPUTE, self.listing, &accesses);
            binder.state.accesses = accesses;
            binder.state.counts.dispatches += 1;
            // SAFETY: the pipeline has all that it uses, and the counts are within the limit.
            unsafe {
                if let Some(barrier) = barrier {
                    binder.commands.barrier(barrier);
                }
                binder.commands.dispatch([x, y, z]);
            }
        }
        self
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
