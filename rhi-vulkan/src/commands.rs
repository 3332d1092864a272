//! Command lists.
//!
//! A list owns one pool and a run of its command buffers, which are submitted in order. A render
//! pass may start the next buffer while the one before stays open, so that the core can step back and
//! add what the pass turned out to need. At most two are open at once. A reset keeps the buffers
//! and the pool's memory, so a steady frame allocates nothing.

use std::ops::Range;
use std::sync::Arc;

use ash::{khr, vk};
use rhi_core::backend::{
    Barrier, Commands, CopyInfo, DynamicState, IndexInfo, IndirectInfo, PassInfo, Position, PrepareInfo, RawBuffer,
    RawGroup, RawPipeline, RawQueries, RawSurface, RawTexture,
};
use rhi_core::{Error, IndexFormat, Result};

use crate::aside::Half;
use crate::convert::{self, native};
use crate::device::Gpu;
use crate::failure::Call;
use crate::pipeline::{IMMEDIATE_STAGES, Pipeline};
use crate::query::Queries;
use crate::surface::Surface;
use crate::transfer::{GENERAL, Region};

const RECORD: Call = Call("encoder", "");

/// The entry points that a list holds itself: those of the hot path, and those whose name depends
/// on the device's version.
#[derive(Clone, Copy)]
pub struct Calls {
    bind_sets: vk::PFN_vkCmdBindDescriptorSets,
    bind_vertices: vk::PFN_vkCmdBindVertexBuffers,
    bind_indices: vk::PFN_vkCmdBindIndexBuffer,
    push_constants: vk::PFN_vkCmdPushConstants,
    draw: vk::PFN_vkCmdDraw,
    draw_indexed: vk::PFN_vkCmdDrawIndexed,
    dispatch: vk::PFN_vkCmdDispatch,
    update_buffer: vk::PFN_vkCmdUpdateBuffer,
    barrier: vk::PFN_vkCmdPipelineBarrier2,
    pub begin_rendering: vk::PFN_vkCmdBeginRendering,
    end_rendering: vk::PFN_vkCmdEndRendering,
}

impl Calls {
    fn new(gpu: &Gpu) -> Self {
        let (v1_0, v1_3) = (gpu.raw.fp_v1_0(), gpu.raw.fp_v1_3());
        let (barrier, begin_rendering, end_rendering) = if gpu.adapter.is_1_3 {
            (v1_3.cmd_pipeline_barrier2, v1_3.cmd_begin_rendering, v1_3.cmd_end_rendering)
        } else {
            let sync = khr::synchronization2::Device::new(&gpu.instance.raw, &gpu.raw);
            let rendering = khr::dynamic_rendering::Device::new(&gpu.instance.raw, &gpu.raw);
            let rendering = rendering.fp();
            (sync.fp().cmd_pipeline_barrier2_khr, rendering.cmd_begin_rendering_khr, rendering.cmd_end_rendering_khr)
        };
        Self {
            bind_sets: v1_0.cmd_bind_descriptor_sets,
            bind_vertices: v1_0.cmd_bind_vertex_buffers,
            bind_indices: v1_0.cmd_bind_index_buffer,
            push_constants: v1_0.cmd_push_constants,
            draw: v1_0.cmd_draw,
            draw_indexed: v1_0.cmd_draw_indexed,
            dispatch: v1_0.cmd_dispatch,
            update_buffer: v1_0.cmd_update_buffer,
            barrier,
            begin_rendering,
            end_rendering,
        }
    }
}

/// A command list.
pub struct List {
    /// The command buffer that commands go to.
    pub current: vk::CommandBuffer,
    /// The current pipeline's layout.
    layout: vk::PipelineLayout,
    /// The kind of the open pass.
    bind_point: vk::PipelineBindPoint,
    pub calls: Calls,
    /// Whether the open pass has a debug group of its own.
    labelled: bool,
    pub queries: Queries,
    pool: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    /// How many of `buffers` have begun. The last two of those are open until the list is finished.
    used: usize,
    family: u32,
    /// Whether the pool must be replaced before it is used again. That is so from `begin` until the
    /// list is finished, and after a reset that failed. NVIDIA's driver keeps a pending buffer update
    /// across the reset of a command buffer that has not ended, and runs it with the next commands.
    stale: bool,
    /// Whether the open buffers are recording, outside any pass, so that they can be ended.
    can_end: bool,
    failure: Option<Error>,
    /// What its submission signals for a present to wait for.
    pub signal: Option<vk::Semaphore>,
    pub gpu: Arc<Gpu>,
}

impl List {
    pub fn new(gpu: Arc<Gpu>, family: u32) -> Result<Self> {
        Ok(Self {
            current: vk::CommandBuffer::null(),
            layout: vk::PipelineLayout::null(),
            bind_point: vk::PipelineBindPoint::GRAPHICS,
            calls: Calls::new(&gpu),
            labelled: false,
            queries: Queries::default(),
            pool: new_pool(&gpu, family)?,
            family,
            buffers: Vec::new(),
            used: 0,
            stale: false,
            can_end: false,
            failure: None,
            signal: None,
            gpu,
        })
    }

    /// The command buffers of a finished list, in order.
    pub fn recorded(&self) -> &[vk::CommandBuffer] {
        &self.buffers[..self.used]
    }

    /// The command buffers that are recording: the last, and the one before it if there is one.
    fn open(&self) -> &[vk::CommandBuffer] {
        &self.buffers[self.used.saturating_sub(2)..self.used]
    }

    /// Begins the next command buffer and ends the one that can no longer be sought. If this fails,
    /// the current buffer is still recording, so later commands have somewhere to go.
    fn advance(&mut self) -> Result<()> {
        let device = &self.gpu.raw;
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: `&mut self` guards the pool. Buffers past `used` are in their initial state, and
        // the one that is ended is recording, outside any pass.
        unsafe {
            if self.used == self.buffers.len() {
                let count = self.used.max(2) as u32;
                let allocate =
                    vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(count);
                self.buffers.extend(RECORD.check(device.allocate_command_buffers(&allocate))?);
            }
            let next = self.buffers[self.used];
            RECORD.check(device.begin_command_buffer(next, &begin))?;
            let ended = match *self.open() {
                [oldest, _] => device.end_command_buffer(oldest),
                _ => Ok(()),
            };
            self.current = next;
            self.used += 1;
            RECORD.check(ended)
        }
    }

    /// Records barriers.
    ///
    /// # Safety
    /// The list is recording outside a render pass, and `info` is valid.
    pub unsafe fn depend(&self, info: vk::DependencyInfo) {
        // SAFETY: the caller's promise.
        unsafe { (self.calls.barrier)(self.current, &info) };
    }
}

fn new_pool(gpu: &Gpu, family: u32) -> Result<vk::CommandPool> {
    let create = vk::CommandPoolCreateInfo::default().queue_family_index(family);
    // SAFETY: the device has a queue of this family.
    RECORD.check(unsafe { gpu.raw.create_command_pool(&create, None) })
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: the core drops a list only while none of its work runs.
        unsafe { self.gpu.raw.destroy_command_pool(self.pool, None) };
    }
}

impl Commands for List {
    unsafe fn begin(&mut self, label: &str) -> Result<()> {
        if self.stale {
            let old = std::mem::replace(&mut self.pool, new_pool(&self.gpu, self.family)?);
            // SAFETY: none of the list's work is running, and its buffers are forgotten with the pool.
            unsafe { self.gpu.raw.destroy_command_pool(old, None) };
            self.buffers.clear();
        }
        self.stale = true;
        self.advance()?;
        self.can_end = true;
        // SAFETY: `&mut self` guards the command buffer.
        unsafe { self.gpu.labels.name(self.current, label) };
        Ok(())
    }

    unsafe fn finish(&mut self) -> Result<()> {
        self.can_end = false;
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        // SAFETY: the open buffers are recording, outside any pass.
        self.open().iter().try_for_each(|&buffer| RECORD.check(unsafe { self.gpu.raw.end_command_buffer(buffer) }))?;
        self.stale = false;
        Ok(())
    }

    unsafe fn reset(&mut self) {
        // A new pool takes milliseconds, so an encoder that was merely dropped is ended instead.
        if self.can_end {
            // SAFETY: the list is recording, outside any pass. If this fails, the pool stays stale.
            _ = unsafe { self.finish() };
        }
        // SAFETY: none of the list's work is running.
        self.stale |=
            unsafe { self.gpu.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty()) }.is_err();
        self.used = 0;
        self.queries = Queries::default();
        self.failure = None;
        self.signal = None;
    }

    unsafe fn barrier(&mut self, barrier: Barrier) {
        // lavapipe skips a barrier that ends a command buffer, and Mesa 22 then lets the next buffer's
        // copies overtake this one's draws. Of two barriers, the first is not at the end.
        for _ in 0..if self.gpu.adapter.info.kind == rhi_core::AdapterKind::Software { 2 } else { 1 } {
            // SAFETY: the trait's contract.
            unsafe { self.depend(vk::DependencyInfo::default().memory_barriers(&[convert::barrier(barrier)])) };
        }
    }

    unsafe fn seek(&mut self, position: Position) {
        self.current = match position {
            Position::BeforePass => self.open()[0],
            Position::End => self.buffers[self.used - 1],
        };
    }

    unsafe fn push_debug_group(&mut self, label: &str) {
        // SAFETY: the trait's contract.
        unsafe { self.gpu.labels.push(self.current, label) };
    }

    unsafe fn pop_debug_group(&mut self) {
        // SAFETY: the trait's contract.
        unsafe { self.gpu.labels.pop(self.current) };
    }

    unsafe fn prepare(&mut self, info: PrepareInfo) {
        // SAFETY: the trait's contract, and every texture's data is a `Texture`.
        unsafe {
            match info {
                PrepareInfo::Unwritten(texture) => self.prepare_image(texture.data(), false),
                PrepareInfo::Zeroed(texture) => self.prepare_image(texture.data(), true),
                PrepareInfo::FilledAside(resource) => self.hand_over(resource, Half::Acquire),
            }
        }
    }

    unsafe fn clear_buffer(&mut self, buffer: RawBuffer, range: Range<u64>) {
        // NVIDIA's driver fills 4,096 bytes or more correctly only from a multiple of 16.
        let split = if range.end - range.start < 4096 { range.start } else { range.start.next_multiple_of(16) };
        for part in [range.start..split, split..range.end].into_iter().filter(|part| !part.is_empty()) {
            // SAFETY: the trait's contract.
            unsafe { self.gpu.raw.cmd_fill_buffer(self.current, native(buffer), part.start, part.end - part.start, 0) };
        }
    }

    unsafe fn update_buffer(&mut self, buffer: RawBuffer, offset: u64, data: &[u8]) {
        // SAFETY: the trait's contract.
        unsafe {
            (self.calls.update_buffer)(self.current, native(buffer), offset, data.len() as u64, data.as_ptr().cast())
        };
    }

    unsafe fn copy(&mut self, copy: &CopyInfo) {
        let (device, commands) = (&self.gpu.raw, self.current);
        // SAFETY: the trait's contract.
        unsafe {
            match *copy {
                CopyInfo::Buffer { src, src_offset, dst, dst_offset, size } => {
                    let bytes = vk::BufferCopy { src_offset, dst_offset, size };
                    device.cmd_copy_buffer(commands, native(src), native(dst), &[bytes]);
                }
                CopyInfo::BufferToTexture { ref src, ref dst, size } => {
                    let rows = Region::at(dst, size).with_rows(src);
                    device.cmd_copy_buffer_to_image(
                        commands,
                        native(src.buffer),
                        native(dst.texture),
                        GENERAL,
                        &[rows],
                    );
                }
                CopyInfo::TextureToBuffer { ref src, ref dst, size } => {
                    let rows = Region::at(src, size).with_rows(dst);
                    device.cmd_copy_image_to_buffer(
                        commands,
                        native(src.texture),
                        GENERAL,
                        native(dst.buffer),
                        &[rows],
                    );
                }
                CopyInfo::Texture { ref src, ref dst, size } => {
                    self.copy_regions(&Region::at(src, size), &Region::at(dst, size))
                }
            }
        }
    }

    unsafe fn copy_to_surface(&mut self, texture: RawTexture, surface: RawSurface) {
        // SAFETY: the trait's contract, and every texture's data is a `Texture`.
        unsafe { Surface::of(surface).swapchain().iter().for_each(|images| images.copy_from(self, texture.data())) };
    }

    unsafe fn begin_pass(&mut self, info: &PassInfo) {
        self.bind_point = info.attachments.map_or(vk::PipelineBindPoint::COMPUTE, |_| vk::PipelineBindPoint::GRAPHICS);
        // Occlusion queries are reset ahead of the pass, once it is known how many it has.
        if (info.may_step_back || info.queries.occlusion.is_some())
            && let Err(error) = self.advance()
        {
            self.failure.get_or_insert(error);
        }
        self.can_end = false;
        self.labelled = !info.label.is_empty();
        self.queries = Queries::new(info.queries);
        // SAFETY: the trait's contract, by which the list is recording outside any pass.
        unsafe {
            if self.labelled {
                self.gpu.labels.push(self.current, info.label);
            }
            self.queries.before_pass(&self.gpu, self.current);
            if let Some(attachments) = &info.attachments {
                self.begin_rendering(attachments);
            }
        }
    }

    unsafe fn end_pass(&mut self) {
        self.can_end = true;
        // SAFETY: a pass of this kind is open, inside its own debug group if it is labelled.
        unsafe {
            if self.bind_point == vk::PipelineBindPoint::GRAPHICS {
                (self.calls.end_rendering)(self.current);
            }
            std::mem::take(&mut self.queries).after_pass(&self.gpu, self.open()[0], self.current);
            if self.labelled {
                self.gpu.labels.pop(self.current);
            }
        }
    }

    unsafe fn set_pipeline(&mut self, pipeline: RawPipeline) {
        // SAFETY: every pipeline's data is a `Pipeline`.
        let pipeline: &Pipeline = unsafe { pipeline.data() };
        self.layout = pipeline.layout;
        // SAFETY: the trait's contract, by which it is of the open pass's kind.
        unsafe { self.gpu.raw.cmd_bind_pipeline(self.current, self.bind_point, pipeline.raw) };
    }

    unsafe fn set_group(&mut self, index: u32, group: RawGroup, offsets: &[u32]) {
        let (set, count) = (native(group), offsets.len() as u32);
        // SAFETY: the trait's contract.
        unsafe {
            (self.calls.bind_sets)(self.current, self.bind_point, self.layout, index, 1, &set, count, offsets.as_ptr())
        };
    }

    unsafe fn set_immediates(&mut self, data: &[u8]) {
        let (size, bytes) = (data.len() as u32, data.as_ptr().cast());
        // SAFETY: the trait's contract.
        unsafe { (self.calls.push_constants)(self.current, self.layout, IMMEDIATE_STAGES, 0, size, bytes) };
    }

    // Robust buffer access keeps reads inside the buffer, so the size is not needed.
    unsafe fn set_vertices(&mut self, slot: u32, buffer: RawBuffer, offset: u64, _size: u64) {
        // SAFETY: the trait's contract.
        unsafe { (self.calls.bind_vertices)(self.current, slot, 1, &native(buffer), &offset) };
    }

    unsafe fn set_indices(&mut self, indices: &IndexInfo) {
        let ty = match indices.format {
            IndexFormat::Uint16 => vk::IndexType::UINT16,
            IndexFormat::Uint32 => vk::IndexType::UINT32,
        };
        // SAFETY: the trait's contract.
        unsafe { (self.calls.bind_indices)(self.current, native(indices.buffer), indices.offset, ty) };
    }

    unsafe fn set_state(&mut self, state: DynamicState) {
        // SAFETY: the trait's contract.
        unsafe { self.apply(state) };
    }

    unsafe fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        let (count, copies) = (vertices.end - vertices.start, instances.end - instances.start);
        // SAFETY: the trait's contract.
        unsafe { (self.calls.draw)(self.current, count, copies, vertices.start, instances.start) };
    }

    unsafe fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        let (count, copies) = (indices.end - indices.start, instances.end - instances.start);
        // SAFETY: the trait's contract.
        unsafe { (self.calls.draw_indexed)(self.current, count, copies, indices.start, base_vertex, instances.start) };
    }

    unsafe fn draw_indirect(&mut self, info: &IndirectInfo) {
        let (v1_0, v1_2) = (self.gpu.raw.fp_v1_0(), self.gpu.raw.fp_v1_2());
        let (draw, draw_counted, stride) = if info.indexed {
            (v1_0.cmd_draw_indexed_indirect, v1_2.cmd_draw_indexed_indirect_count, 20)
        } else {
            (v1_0.cmd_draw_indirect, v1_2.cmd_draw_indirect_count, 16)
        };
        let (commands, buffer) = (self.current, native(info.buffer));
        // SAFETY: the trait's contract. With multi-draw, every device takes 65,535 draws at once.
        unsafe {
            if let Some((counter, at)) = info.count_from {
                draw_counted(commands, buffer, info.offset, native(counter), at, info.count, stride);
            } else if self.gpu.adapter.enabled.v1_0.multi_draw_indirect == vk::TRUE {
                draw(commands, buffer, info.offset, info.count, stride);
            } else {
                for index in 0..info.count {
                    draw(commands, buffer, info.offset + u64::from(index * stride), 1, stride);
                }
            }
        }
    }

    unsafe fn resolve_queries(&mut self, queries: RawQueries, count: u32, buffer: RawBuffer, offset: u64) {
        let (pool, flags) = (native(queries), vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        // SAFETY: the trait's contract, by which each query was written and so the wait ends.
        unsafe {
            self.gpu.raw.cmd_copy_query_pool_results(self.current, pool, 0, count, native(buffer), offset, 8, flags)
        };
    }

    unsafe fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        // SAFETY: the trait's contract.
        unsafe { (self.calls.dispatch)(self.current, x, y, z) };
    }

    unsafe fn dispatch_indirect(&mut self, buffer: RawBuffer, offset: u64) {
        // SAFETY: the trait's contract.
        unsafe { self.gpu.raw.cmd_dispatch_indirect(self.current, native(buffer), offset) };
    }
}
