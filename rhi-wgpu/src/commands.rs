//! Command lists. Each command is one call to wgpu, which reports any mistake when the list ends.

use std::ops::Range;
use std::sync::Arc;

use rhi_core::backend::{
    AttachmentsInfo, Barrier, BufferRows, Commands, CopyInfo, DynamicState, IndexInfo, IndirectInfo, PassInfo,
    Position, PrepareInfo, RawBuffer, RawBundle, RawGroup, RawPipeline, RawQueries, RawSurface, RawTexture,
};
use rhi_core::{Error, Result};

use crate::buffer::Buffer;
use crate::device::Context;
use crate::faults::refused;
use crate::pipeline::Pipeline;
use crate::surface::Surface;
use crate::texture::Texture;
use crate::transfer::{self, Copier, Texels};
use crate::{convert, pass};

pub(crate) struct List {
    // Before the encoder, so that they are dropped first.
    pass: Pass,
    /// A compute pass that the core has ended, kept open in case the next one can continue it. Each
    /// of wgpu's passes costs as much as a dozen dispatches.
    parked: Option<wgpu::ComputePass<'static>>,
    /// The label of the last compute pass, unless it is timed.
    continuable: Option<String>,
    encoder: Option<wgpu::CommandEncoder>,
    /// The buffers that it copies to, and that the host then reads with no mapping in between.
    landings: Vec<wgpu::Buffer>,
    finished: Option<wgpu::CommandBuffer>,
    failure: Option<Error>,
    context: Context,
    copier: Arc<Copier>,
}

#[allow(clippy::large_enum_variant, reason = "a list holds one, and a box would cost each command a hop")]
enum Pass {
    None,
    Render(wgpu::RenderPass<'static>),
    Compute(wgpu::ComputePass<'static>),
}

/// Makes the same call on whichever kind of pass is open.
macro_rules! in_pass {
    ($list:ident.$($call:tt)+) => {
        match &mut $list.pass {
            Pass::Render(pass) => pass.$($call)+,
            Pass::Compute(pass) => pass.$($call)+,
            Pass::None => $list.misplaced(),
        }
    };
}

impl List {
    pub fn new(context: Context, copier: Arc<Copier>) -> Self {
        Self {
            pass: Pass::None,
            parked: None,
            continuable: None,
            encoder: None,
            landings: Vec::new(),
            finished: None,
            failure: None,
            context,
            copier,
        }
    }

    pub fn take_finished(&mut self) -> Option<wgpu::CommandBuffer> {
        self.finished.take()
    }

    #[inline]
    fn render(&mut self, record: impl FnOnce(&mut wgpu::RenderPass<'static>)) {
        match &mut self.pass {
            Pass::Render(pass) => record(pass),
            _ => self.misplaced(),
        }
    }

    #[inline]
    fn compute(&mut self, record: impl FnOnce(&mut wgpu::ComputePass<'static>)) {
        match &mut self.pass {
            Pass::Compute(pass) => record(pass),
            _ => self.misplaced(),
        }
    }

    #[inline]
    fn encode(&mut self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        self.parked = None;
        match &mut self.encoder {
            Some(encoder) => record(encoder),
            None => self.misplaced(),
        }
    }

    #[inline]
    fn transfer(&mut self, record: impl FnOnce(&Copier, &Context, &mut wgpu::CommandEncoder) -> Result<()>) {
        self.parked = None;
        let Some(encoder) = &mut self.encoder else { return self.misplaced() };
        if let Err(error) = record(&self.copier, &self.context, encoder) {
            self.failure.get_or_insert(error);
        }
    }

    /// # Safety
    /// As [`Commands::begin_pass`].
    unsafe fn begin_render(&mut self, pass: &PassInfo, info: &AttachmentsInfo) {
        self.parked = None;
        let Some(encoder) = &mut self.encoder else { return self.misplaced() };
        // SAFETY: the caller's promise.
        self.pass = Pass::Render(unsafe { pass::begin_render(encoder, pass, info) });
    }

    /// # Safety
    /// As [`Commands::begin_pass`].
    unsafe fn begin_compute(&mut self, &PassInfo { label, queries, .. }: &PassInfo) {
        let untimed = queries.timestamps.is_none();
        if let Some(pass) = self.parked.take().filter(|_| untimed && self.continuable.as_deref() == Some(label)) {
            self.pass = Pass::Compute(pass);
            return;
        }
        self.continuable = untimed.then(|| label.into());
        let Some(encoder) = &mut self.encoder else { return self.misplaced() };
        // SAFETY: the caller's promise.
        self.pass = Pass::Compute(unsafe { pass::begin_compute(encoder, label, queries) });
    }

    #[cold]
    #[inline(never)]
    fn misplaced(&mut self) {
        self.failure.get_or_insert_with(misplaced);
    }
}

fn misplaced() -> Error {
    refused("encoder", "", "a command came where this backend cannot take it.")
}

impl Commands for List {
    unsafe fn begin(&mut self, label: &str) -> Result<()> {
        let Context { device, faults } = &self.context;
        let desc = wgpu::CommandEncoderDescriptor { label: convert::label(label) };
        self.encoder = Some(faults.catch("encoder", label, || device.create_command_encoder(&desc))?);
        Ok(())
    }

    unsafe fn finish(&mut self) -> Result<()> {
        self.parked = None;
        let mut encoder = self.encoder.take().ok_or_else(misplaced)?;
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        transfer::show_to_host(&mut encoder, &self.landings);
        // wgpu validates and encodes here, so this work is spread over the threads that record.
        self.finished = Some(self.context.faults.catch("encoder", "", || encoder.finish())?);
        Ok(())
    }

    unsafe fn reset(&mut self) {
        // It may hold the last reference to a texture.
        let _turn = self.context.faults.turn();
        self.pass = Pass::None;
        self.parked = None;
        self.encoder = None;
        self.landings.clear();
        self.finished = None;
        self.failure = None;
    }

    unsafe fn barrier(&mut self, _: Barrier) {
        self.misplaced();
    }

    unsafe fn seek(&mut self, _: Position) {
        self.misplaced();
    }

    unsafe fn push_debug_group(&mut self, label: &str) {
        match self.pass {
            Pass::None => self.encode(|encoder| encoder.push_debug_group(label)),
            _ => in_pass!(self.push_debug_group(label)),
        }
    }

    unsafe fn pop_debug_group(&mut self) {
        match self.pass {
            Pass::None => self.encode(|encoder| encoder.pop_debug_group()),
            _ => in_pass!(self.pop_debug_group()),
        }
    }

    // wgpu zeroes each part of a texture before it is first read.
    unsafe fn prepare(&mut self, _: PrepareInfo) {}

    unsafe fn clear_buffer(&mut self, buffer: RawBuffer, range: Range<u64>) {
        // SAFETY: the core's handles are this backend's, and alive.
        let buffer = unsafe { Buffer::of(buffer) };
        self.encode(|encoder| encoder.clear_buffer(&buffer.raw, range.start, Some(range.end - range.start)));
    }

    unsafe fn copy(&mut self, copy: &CopyInfo) {
        if let CopyInfo::Buffer { dst, .. } | CopyInfo::TextureToBuffer { dst: BufferRows { buffer: dst, .. }, .. } =
            *copy
        {
            // SAFETY: the core's handles are this backend's, and alive.
            let dst = unsafe { Buffer::of(dst) };
            if dst.is_read_in_place() && self.landings.last() != Some(&dst.raw) {
                self.landings.push(dst.raw.clone());
            }
        }
        // SAFETY: the core's handles are this backend's, and alive.
        self.transfer(|copier, context, encoder| unsafe {
            match *copy {
                CopyInfo::Buffer { src, src_offset, dst, dst_offset, size } => {
                    let (src, dst) = (&Buffer::of(src).raw, &Buffer::of(dst).raw);
                    copier.copy_buffer(encoder, (src, src_offset), (dst, dst_offset), size);
                }
                CopyInfo::BufferToTexture { ref src, ref dst, size } => {
                    let dst = Texels::at(dst);
                    encoder.copy_buffer_to_texture(transfer::rows(src), dst.info, dst.extent(size));
                }
                CopyInfo::TextureToBuffer { ref src, ref dst, size } => {
                    copier.copy_texture_to_buffer(context, encoder, Texels::at(src), transfer::rows(dst), size)?;
                }
                CopyInfo::Texture { ref src, ref dst, size } => {
                    let src = Texels::at(src);
                    transfer::copy_texture(encoder, src.info, Texels::at(dst).info, src.extent(size));
                }
            }
            Ok(())
        });
    }

    unsafe fn copy_to_surface(&mut self, texture: RawTexture, surface: RawSurface) {
        // SAFETY: the core's handles are this backend's, and alive.
        let (texture, surface) = unsafe { (Texture::of(texture), Surface::of(surface)) };
        self.transfer(|_, context, encoder| surface.copy_from(context, encoder, texture));
    }

    unsafe fn begin_pass(&mut self, info: &PassInfo) {
        // SAFETY: the same contract.
        unsafe {
            match &info.attachments {
                Some(attachments) => self.begin_render(info, attachments),
                None => self.begin_compute(info),
            }
        }
    }

    unsafe fn end_pass(&mut self) {
        if let Pass::Compute(pass) = std::mem::replace(&mut self.pass, Pass::None) {
            self.parked = Some(pass);
        }
    }

    unsafe fn set_pipeline(&mut self, pipeline: RawPipeline) {
        // SAFETY: the core's handles are this backend's, and alive.
        match unsafe { Pipeline::of(pipeline) } {
            Pipeline::Render(pipeline) => self.render(|pass| pass.set_pipeline(pipeline)),
            Pipeline::Compute(pipeline) => self.compute(|pass| pass.set_pipeline(pipeline)),
        }
    }

    unsafe fn set_group(&mut self, index: u32, group: RawGroup, offsets: &[u32]) {
        // SAFETY: the handle is alive, and holds wgpu's group.
        let group = unsafe { crate::group::handle::borrow(group) };
        in_pass!(self.set_bind_group(index, &*group, offsets));
    }

    unsafe fn set_immediates(&mut self, data: &[u8]) {
        in_pass!(self.set_immediates(0, data));
    }

    unsafe fn set_vertices(&mut self, slot: u32, buffer: RawBuffer, offset: u64, size: u64) {
        // SAFETY: the core's handles are this backend's, and alive.
        let buffer = unsafe { Buffer::of(buffer) };
        self.render(|pass| pass.set_vertex_buffer(slot, buffer.raw.slice(offset..offset + size)));
    }

    unsafe fn set_indices(&mut self, indices: &IndexInfo) {
        let IndexInfo { buffer, offset, size, format } = *indices;
        // SAFETY: the core's handles are this backend's, and alive.
        let buffer = unsafe { Buffer::of(buffer) };
        self.render(|pass| {
            pass.set_index_buffer(buffer.raw.slice(offset..offset + size), convert::index_format(format))
        });
    }

    unsafe fn set_state(&mut self, state: DynamicState) {
        self.render(|pass| match state {
            DynamicState::Viewport { rect: [x, y, width, height], depth: [near, far] } => {
                pass.set_viewport(x, y, width, height, near, far);
            }
            DynamicState::Scissor([x, y, width, height]) => pass.set_scissor_rect(x, y, width, height),
            DynamicState::BlendConstant(color) => pass.set_blend_constant(convert::color(color.map(f64::from))),
            DynamicState::StencilReference(reference) => pass.set_stencil_reference(reference.into()),
            DynamicState::OcclusionQuery(Some(index)) => pass.begin_occlusion_query(index),
            DynamicState::OcclusionQuery(None) => pass.end_occlusion_query(),
        });
    }

    unsafe fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.render(|pass| pass.draw(vertices, instances));
    }

    unsafe fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.render(|pass| pass.draw_indexed(indices, base_vertex, instances));
    }

    unsafe fn draw_indirect(&mut self, info: &IndirectInfo) {
        // SAFETY: the core's handles are this backend's, and alive.
        let buffer = &unsafe { Buffer::of(info.buffer) }.raw;
        match (info.indexed, info.count_from) {
            (false, None) => self.render(|pass| pass.multi_draw_indirect(buffer, info.offset, info.count)),
            (true, None) => self.render(|pass| pass.multi_draw_indexed_indirect(buffer, info.offset, info.count)),
            // The device does not offer `DRAW_INDIRECT_COUNT`.
            (_, Some(_)) => self.misplaced(),
        }
    }

    unsafe fn run_bundle(&mut self, bundle: RawBundle) {
        // SAFETY: the handle is alive, and holds wgpu's bundle.
        self.render(|pass| pass.execute_bundles([unsafe { bundle.data() }]));
    }

    unsafe fn resolve_queries(&mut self, queries: RawQueries, count: u32, buffer: RawBuffer, offset: u64) {
        // SAFETY: the core's handles are this backend's, and alive.
        let (queries, buffer) = unsafe { (queries.data(), Buffer::of(buffer)) };
        self.encode(|encoder| encoder.resolve_query_set(queries, 0..count, &buffer.raw, offset));
    }

    unsafe fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        self.compute(|pass| pass.dispatch_workgroups(x, y, z));
    }

    unsafe fn dispatch_indirect(&mut self, buffer: RawBuffer, offset: u64) {
        // SAFETY: the core's handles are this backend's, and alive.
        let buffer = unsafe { Buffer::of(buffer) };
        self.compute(|pass| pass.dispatch_workgroups_indirect(&buffer.raw, offset));
    }
}
