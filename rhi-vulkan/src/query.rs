//! Pools of queries, and the queries of a pass.

use ash::vk;
use rhi_core::Result;
use rhi_core::backend::{PassQueries, QueryKind};

use crate::convert::native;
use crate::device::Gpu;
use crate::failure::Call;

/// # Safety
/// As [`Backend::create_queries`](rhi_core::backend::Backend::create_queries).
pub unsafe fn create(gpu: &Gpu, kind: QueryKind, count: u32) -> Result<vk::QueryPool> {
    let ty = match kind {
        QueryKind::Occlusion => vk::QueryType::OCCLUSION,
        QueryKind::Timestamp => vk::QueryType::TIMESTAMP,
    };
    let info = vk::QueryPoolCreateInfo::default().query_type(ty).query_count(count);
    // SAFETY: the count is not 0.
    Call("queries", "").check(unsafe { gpu.raw.create_query_pool(&info, None) })
}

/// The queries of the pass that is open.
#[derive(Default)]
pub struct Queries {
    pools: PassQueries,
    /// How many occlusion queries it has begun.
    begun: u32,
}

// Both timestamps wait for all earlier work, so the times of passes do not overlap.
const STAGE: vk::PipelineStageFlags = vk::PipelineStageFlags::BOTTOM_OF_PIPE;

impl Queries {
    pub fn new(pools: PassQueries) -> Self {
        Self { pools, begun: 0 }
    }

    /// # Safety
    /// `commands` is recording, just before the pass.
    pub unsafe fn before_pass(&self, gpu: &Gpu, commands: vk::CommandBuffer) {
        if let Some((pool, first)) = self.pools.timestamps {
            // SAFETY: the caller's promise, and the pool has both queries.
            unsafe {
                gpu.raw.cmd_reset_query_pool(commands, native(pool), first, 2);
                gpu.raw.cmd_write_timestamp(commands, STAGE, native(pool), first);
            }
        }
    }

    /// # Safety
    /// `commands` is in the pass, and the contract of [`OcclusionQuery`](rhi_core::backend::DynamicState::OcclusionQuery) holds.
    pub unsafe fn begin(&mut self, gpu: &Gpu, commands: vk::CommandBuffer, index: u32) {
        if let Some(pool) = self.pools.occlusion {
            self.begun = index + 1;
            // SAFETY: the caller's promise, and `after_pass` has the query reset before it runs.
            unsafe { gpu.raw.cmd_begin_query(commands, native(pool), index, vk::QueryControlFlags::empty()) };
        }
    }

    /// # Safety
    /// `commands` is in the pass, and the contract of [`OcclusionQuery`](rhi_core::backend::DynamicState::OcclusionQuery) holds.
    pub unsafe fn end(&self, gpu: &Gpu, commands: vk::CommandBuffer) {
        if let Some(pool) = self.pools.occlusion {
            // SAFETY: the caller's promise.
            unsafe { gpu.raw.cmd_end_query(commands, native(pool), self.begun - 1) };
        }
    }

    /// # Safety
    /// Both command buffers are recording outside any pass: `before` up to a render pass's start,
    /// and `after` from the pass's end.
    pub unsafe fn after_pass(self, gpu: &Gpu, before: vk::CommandBuffer, after: vk::CommandBuffer) {
        // SAFETY: the caller's promise, and the pools have these queries.
        unsafe {
            if let Some(pool) = self.pools.occlusion.filter(|_| self.begun != 0) {
                gpu.raw.cmd_reset_query_pool(before, native(pool), 0, self.begun);
            }
            if let Some((pool, first)) = self.pools.timestamps {
                gpu.raw.cmd_write_timestamp(after, STAGE, native(pool), first + 1);
            }
        }
    }
}
