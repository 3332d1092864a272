//! Occlusion queries.
//!
//! A user names results in a buffer. Each begun query takes the next native one, and when a native
//! pass ends a kernel marks the results whose queries saw a sample. So a result is exactly 0 or 1 on
//! every driver, a query can span native passes, and no native query is read that was not written.

use super::RenderPass;
use super::binder::usage_conflict;
use super::kernels::{Kernel, Launch};
use super::scratch::POOL_SIZE;
use super::segment::Route;
use crate::backend::{Bound, DynamicState, PassInfo, RawQueries, Work};
use crate::device::encoder::{Recorder, RecorderState};
use crate::device::gpu::{aligned, within};
use crate::device::{BufferSlice, Device};
use crate::error::{Subject, error, require};
use crate::hazard::{Access, Listing, Role};
use crate::{BufferUsage, Result};

#[derive(Clone)]
pub(super) struct Occlusion {
    pub pool: RawQueries,
    results: Bound,
    access: Access,
    /// The word of the first result in that binding.
    first: u32,
    count: u32,
    /// The result of each native query that this native pass has begun.
    begun: Vec<u32>,
    /// The result of the query that is open.
    pub open: Option<u32>,
}

impl Occlusion {
    /// Checks a pass's results, adds them to its scope and zeroes them. The recorder is recording.
    pub fn new(device: &Device, recorder: &mut Recorder, results: BufferSlice) -> Result<Self> {
        const CALL: &str = "occlusion results";
        let (limits, subject) = (device.limits(), results.subject(CALL));
        let buffer = results.check(device.gpu(), CALL, BufferUsage::STORAGE)?;
        aligned(subject, "the offset", results.start, 4)?;
        aligned(subject, "the size", results.len(), 4)?;
        // A multiple of every device's alignment, so that the error below is the same on all.
        let offset = results.start / 256 * 256;
        let size = results.end - offset;
        within(
            subject,
            "the size of their binding",
            size,
            "max_storage_binding_size",
            limits.max_storage_binding_size,
        )?;
        let access = buffer.access(offset..results.end, Role::CopyDestination);
        let added = recorder.state.scope.add(access);
        added.map_err(|earlier| usage_conflict(CALL, &buffer.label, earlier, access.role))?;
        let pool = recorder.state.scratch.occlusion_pool(device)?;
        recorder.clear_buffer(buffer, results.start..results.end);
        Ok(Self {
            pool,
            results: Bound::Buffer { buffer: buffer.raw, offset, size },
            access,
            first: ((results.start - offset) / 4) as u32,
            count: u32::try_from(results.len() / 4).unwrap_or(u32::MAX),
            begun: Vec::new(),
            open: None,
        })
    }

    /// The same results, for a pass in another encoder.
    pub fn share(&self, device: &Device, state: &mut RecorderState) -> Result<Self> {
        Ok(Self { pool: state.scratch.occlusion_pool(device)?, ..self.clone() })
    }

    /// Marks the results of the native pass that has just ended.
    pub fn collect(&mut self, device: &Device, recorder: &mut Recorder) -> Result<()> {
        let (Recorder { commands, state, .. }, threads) = (recorder, self.begun.len() as u32);
        if threads == 0 {
            return Ok(());
        }
        let counts = state.scratch.take(device, 8 * u64::from(threads))?;
        let (header, source) = ([threads, self.first, 0], counts.bound());
        let (kernel, items) = (Kernel::MarkVisible, &self.begun);
        let launch = Launch { kernel, threads, header, items, source, counters: source, output: self.results };
        // SAFETY: the list is recording outside any pass, just after the one that wrote these
        // queries. The barrier covers their copy and every earlier use of the results.
        unsafe {
            commands.resolve_queries(self.pool, threads, counts.buffer, counts.offset);
            if let Some(barrier) = state.wait_for_all(Work::TRANSFER) {
                commands.barrier(barrier);
            }
            state.plan(Work::COMPUTE, Listing::Watched, &[self.access][..]);
            commands.begin_pass(&PassInfo::compute("occlusion results"));
            let recorded = launch.record(device, &mut **commands, state);
            commands.end_pass();
            self.begun.clear();
            recorded
        }
    }
}

impl RenderPass<'_> {
    /// Starts an occlusion query. The `u32` at `index` in the pass's
    /// [results](crate::RenderPassDesc::occlusion) becomes 1 if any sample passes the depth, stencil
    /// and other tests before [`end_query`](Self::end_query). An index may be used more than once.
    pub fn begin_query(&mut self, index: u32) -> &mut Self {
        let result = self.try_begin_query(index);
        self.binder.keep(result);
        self
    }

    fn try_begin_query(&mut self, index: u32) -> Result<()> {
        let subject = Subject("begin query", &self.segments.label);
        let Some(occlusion) = &self.segments.occlusion else {
            return Err(error!(OcclusionQuery, subject, "the pass has no buffer for results.";
                "Give it one with `RenderPassDesc::occlusion`."));
        };
        require!(index < occlusion.count, OutOfBounds, subject,
            "result {index} was asked for, but the buffer holds {}.", occlusion.count; "Give 4 bytes for each result.");
        self.require_no_query("begin query")?;
        if occlusion.begun.len() == POOL_SIZE as usize {
            let bookmark = self.suspend()?;
            self.resume(bookmark)?;
        }
        self.segments.occlusion.iter_mut().for_each(|occlusion| occlusion.open = Some(index));
        self.begin_native_query();
        Ok(())
    }

    /// Ends the occlusion query that is open.
    pub fn end_query(&mut self) -> &mut Self {
        self.end_native_query();
        if self.segments.occlusion.as_mut().and_then(|occlusion| occlusion.open.take()).is_none() {
            let subject = Subject("end query", &self.segments.label);
            self.binder.fail(error!(OcclusionQuery, subject, "none is open."; "End each query once."));
        }
        self
    }

    pub(super) fn require_no_query(&self, call: &str) -> Result<()> {
        self.segments.occlusion.as_ref().and_then(|occlusion| occlusion.open).map_or(Ok(()), |index| {
            Err(error!(OcclusionQuery, Subject(call, &self.segments.label), "query {index} is still open.";
                "Call `end_query` first."))
        })
    }

    /// Gives any open query the next native one.
    pub(super) fn begin_native_query(&mut self) {
        if let Some(Occlusion { begun, open: Some(index), .. }) = &mut self.segments.occlusion {
            // SAFETY: the native pass has the pool, no query is open in it, and the pool has room.
            unsafe { self.binder.commands.set_state(DynamicState::OcclusionQuery(Some(begun.len() as u32))) };
            begun.push(*index);
        }
    }

    pub(super) fn end_native_query(&mut self) {
        let is_open = self.segments.occlusion.as_ref().is_some_and(|occlusion| occlusion.open.is_some());
        if is_open && self.segments.route != Route::Sink {
            // SAFETY: while a query and a native pass are open, so is a native query.
            unsafe { self.binder.commands.set_state(DynamicState::OcclusionQuery(None)) };
        }
    }
}
