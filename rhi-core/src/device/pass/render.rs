//! Render passes.

use std::ops::Range;
use std::ptr::NonNull;

use super::binder::{Binder, Bookmark, usage_conflict};
use super::occlusion::Occlusion;
use super::segment::{Lent, Route, Segments};
use super::{Color, RenderPassDesc, binding_methods};
use crate::backend::{DynamicState, IndexInfo, RawBuffer};
use crate::device::encoder::Recorder;
use crate::device::gpu::{aligned, within};
use crate::device::pipeline::VertexNeed;
use crate::device::{BufferSlice, Device, Encoder, RenderPipeline};
use crate::error::{Subject, error, require};
use crate::hazard::{Listing, Role};
use crate::{BufferUsage, Error, IndexFormat, Limits, Result, Topology};

const MOST_VERTEX_BUFFERS: usize = Limits::CEILING.max_vertex_buffers as usize;

#[derive(Clone, Copy, Default, PartialEq)]
struct VertexSlot {
    buffer: Option<RawBuffer>,
    offset: u64,
    size: u64,
}

/// Records draws. Whatever is set stays set until it is replaced, and is only borrowed for the call.
pub struct RenderPass<'e> {
    pub(super) binder: Binder<'e>,
    vertex_needs: &'e [VertexNeed],
    topology: Topology,
    vertices: [VertexSlot; MOST_VERTEX_BUFFERS],
    /// How many of them the device has.
    vertex_slots: u32,
    indices: Option<IndexInfo>,
    /// The last state of each kind that was set.
    pub(super) dynamic: [Option<DynamicState>; 4],
    pub(super) recorder: Lent,
    pub(super) segments: Segments,
    /// `Complete` only in the core's own passes, which watch every view that they bind.
    pub(crate) listing: Listing,
}

impl Encoder {
    /// Begins a render pass: on one attachment, a pair of colour and depth, or a [`RenderPassDesc`].
    pub fn render<'a>(&mut self, desc: impl Into<RenderPassDesc<'a>>) -> RenderPass<'_> {
        self.begin_render(&desc.into())
    }

    fn begin_render(&mut self, desc: &RenderPassDesc) -> RenderPass<'_> {
        let (device, recorder) = self.parts();
        let mut segments = Segments::default();
        let described = recorder.state.require_recording().and_then(|()| {
            recorder.state.scope.clear();
            segments.framebuffer.attach(device.gpu(), desc, &mut recorder.state.scope)?;
            segments.occlusion = desc.occlusion.map(|results| Occlusion::new(device, recorder, results)).transpose()?;
            segments.set_up(device.gpu(), desc.label);
            Ok(())
        });
        RenderPass::new(device, recorder, segments, described)
    }
}

impl<'e> RenderPass<'e> {
    /// Begins a pass, or makes one that has failed. It is large, so this moves it as little as it can.
    #[inline(always)]
    pub(super) fn new(
        device: &'e Device,
        recorder: &'e mut Recorder,
        mut segments: Segments,
        valid: Result<()>,
    ) -> Self {
        let begun = valid.and_then(|()| segments.begin(device, recorder));
        if begun.is_err() {
            segments = Segments::default();
        }
        let mut recorder = NonNull::from(recorder);
        let mut pass = Self {
            // SAFETY: it is borrowed for `'e`, and only `with_recorder` and `reattach` use the pointer again.
            binder: Binder::new(device, unsafe { recorder.as_mut() }, begun, true),
            vertex_needs: &[],
            topology: Topology::default(),
            vertices: Default::default(),
            vertex_slots: device.limits().max_vertex_buffers,
            indices: None,
            dynamic: [None; 4],
            recorder: Lent(recorder),
            segments,
            listing: Listing::Watched,
        };
        if pass.segments.route == Route::Tape {
            pass.reattach();
        }
        pass
    }

    /// Binds its pipeline, groups and buffers again, after the backend has lost them.
    pub(super) fn rebind(&mut self, bookmark: Bookmark) {
        self.binder.rebind(bookmark);
        // SAFETY: each was checked when it was set, and the encoder's ticket has kept it alive.
        unsafe {
            for (slot, bound) in (0..).zip(&self.vertices).filter(|(_, bound)| bound.size != 0) {
                let Some(buffer) = bound.buffer else { continue };
                self.binder.state.counts.buffer_binds += 1;
                self.binder.commands.set_vertices(slot, buffer, bound.offset, bound.size);
            }
            if let Some(indices) = self.indices.filter(|indices| indices.size != 0) {
                self.binder.state.counts.buffer_binds += 1;
                self.binder.commands.set_indices(&indices);
            }
        }
    }
}

impl RenderPass<'_> {
    /// The width and height of its attachments.
    pub fn size(&self) -> [u32; 2] {
        self.segments.framebuffer.size
    }

    /// The format of each colour attachment, by location.
    pub fn color_formats(&self) -> &[Option<crate::Format>] {
        crate::device::pipeline::without_trailing_gaps(&self.segments.framebuffer.targets.colors)
    }

    /// The format of its depth and stencil attachment.
    pub fn depth_format(&self) -> Option<crate::Format> {
        self.segments.framebuffer.targets.depth_stencil
    }

    /// The samples in each pixel of its attachments.
    pub fn samples(&self) -> u32 {
        self.segments.framebuffer.targets.samples
    }

    /// Its first error so far, which [`end`](Self::end) also returns.
    pub fn status(&self) -> Result<()> {
        self.binder.outcome()
    }

    /// Sets the pipeline. Groups, uniforms and buffers stay bound.
    #[inline]
    pub fn pipeline(&mut self, pipeline: &RenderPipeline) -> &mut Self {
        if !self.binder.has_pipeline(pipeline) {
            let result = self.switch(pipeline);
            self.binder.keep(result);
        }
        self
    }

    fn switch(&mut self, pipeline: &RenderPipeline) -> Result<()> {
        let (inner, framebuffer) = (self.binder.adopt(pipeline)?, &self.segments.framebuffer);
        let (recipe, subject) = (inner.recipe.render(), Subject("set pipeline", &inner.label));
        framebuffer.require_suited(
            subject,
            "pipeline",
            &recipe.targets,
            [recipe.writes_depth, recipe.writes_stencil],
        )?;
        (self.vertex_needs, self.topology) = (&recipe.vertex_needs, recipe.topology());
        // SAFETY: it is a render pipeline for these attachments.
        unsafe { self.binder.set_pipeline(inner) };
        Ok(())
    }

    binding_methods!();

    /// Binds a vertex buffer, or a slice of one that starts at a multiple of 4.
    #[inline]
    pub fn vertices<'a>(&mut self, slot: u32, buffer: impl Into<BufferSlice<'a>>) -> &mut Self {
        let slice = buffer.into();
        let plain = slice.is_plain(self.binder.device_id, BufferUsage::VERTEX) && slice.start.is_multiple_of(4);
        if (plain && slot < self.vertex_slots) || self.admit_vertices(slot, slice) {
            let (raw, offset, size) = (slice.buffer.hot.raw, slice.start, slice.len());
            let new = VertexSlot { buffer: Some(raw), offset, size };
            let bound = &mut self.vertices[slot as usize % MOST_VERTEX_BUFFERS];
            // No draw can read an empty slice, so the backend need not hear of one.
            if std::mem::replace(bound, new) != new && size != 0 {
                self.binder.state.counts.buffer_binds += 1;
                // SAFETY: the slot, usage, alignment and range have been checked.
                unsafe { self.binder.commands.set_vertices(slot, raw, offset, size) };
            }
        }
        self
    }

    #[inline(never)]
    fn admit_vertices(&mut self, slot: u32, slice: BufferSlice) -> bool {
        const CALL: &str = "set vertices";
        let slots = u64::from(slot) + 1;
        let fits =
            within(slice.subject(CALL), "one more than the slot", slots, "max_vertex_buffers", self.vertex_slots);
        self.binder.keep(fits) && self.admit(CALL, slice, BufferUsage::VERTEX, 4)
    }

    /// Binds the index buffer, or a slice of one that starts on an index.
    #[inline]
    pub fn indices<'a>(&mut self, buffer: impl Into<BufferSlice<'a>>, format: IndexFormat) -> &mut Self {
        let (slice, within_index) = (buffer.into(), u64::from(format.size() - 1));
        let plain = slice.is_plain(self.binder.device_id, BufferUsage::INDEX) && slice.start & within_index == 0;
        if plain || self.admit("set indices", slice, BufferUsage::INDEX, format.size()) {
            let (buffer, offset, size) = (slice.buffer.hot.raw, slice.start, slice.len() & !within_index);
            let new = IndexInfo { buffer, offset, size, format };
            if self.indices.replace(new) != Some(new) && size != 0 {
                self.binder.state.counts.buffer_binds += 1;
                // SAFETY: the usage, alignment and range have been checked.
                unsafe { self.binder.commands.set_indices(&new) };
            }
        }
        self
    }

    /// Checks a slice in full, and lists it if a shader can write it. Returns whether it passed.
    #[inline(never)]
    fn admit(&mut self, call: &str, slice: BufferSlice, usage: BufferUsage, alignment: u32) -> bool {
        let admitted = slice.check(self.binder.device.gpu(), call, usage).and_then(|buffer| {
            aligned(slice.subject(call), "the offset", slice.start, alignment)?;
            if buffer.is_watched() {
                let added = self.binder.state.scope.add(buffer.access(slice.start..slice.end, Role::Read));
                added.map_err(|earlier| usage_conflict(call, &buffer.label, earlier, Role::Read))?;
            }
            Ok(())
        });
        self.binder.keep(admitted)
    }

    /// Maps clip space to a rectangle of pixels, and depth to a range within 0 to 1.
    pub fn viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) -> &mut Self {
        let most = self.binder.device.limits().max_texture_size_2d as f32;
        let fits =
            |start: f32, len: f32| len >= 0.0 && len <= most && start >= -2.0 * most && start + len <= 2.0 * most - 1.0;
        // WebGPU allows a side of 0 and Vulkan does not. One this short covers as little.
        let side = |len: f32| if len == 0.0 { f32::EPSILON } else { len };
        let (rect, depth) = ([x, y, side(width), side(height)], [depth.start, depth.end]);
        let valid = fits(x, width) && fits(y, height) && 0.0 <= depth[0] && depth[0] <= depth[1] && depth[1] <= 1.0;
        self.set_state(DynamicState::Viewport { rect, depth }, valid, || {
            format!("Use sides from 0 to {most}, and a rising range of depth within 0 to 1.")
        })
    }

    /// Writes only the pixels in a rectangle, which lies within the attachments.
    pub fn scissor(&mut self, x: u32, y: u32, width: u32, height: u32) -> &mut Self {
        let size = self.size();
        let valid = x.saturating_add(width) <= size[0] && y.saturating_add(height) <= size[1];
        self.set_state(DynamicState::Scissor([x, y, width, height]), valid, || format!("Keep it within {size:?}."))
    }

    /// Sets the colour of [`BlendFactor::Constant`](crate::BlendFactor::Constant), which starts as 0.
    pub fn blend_constant(&mut self, color: impl Into<Color>) -> &mut Self {
        let color = color.into().0.map(|channel| channel as f32);
        let valid = color.iter().all(|channel| channel.is_finite());
        self.set_state(DynamicState::BlendConstant(color), valid, || "Use finite values.".into())
    }

    /// Sets the reference of the stencil test, which starts as 0.
    pub fn stencil_reference(&mut self, reference: u8) -> &mut Self {
        self.set_state(DynamicState::StencilReference(reference), true, String::new)
    }

    fn set_state(&mut self, state: DynamicState, valid: bool, fix: impl FnOnce() -> String) -> &mut Self {
        if valid {
            self.dynamic[match state {
                DynamicState::Viewport { .. } => 0,
                DynamicState::Scissor(_) => 1,
                DynamicState::BlendConstant(_) => 2,
                DynamicState::StencilReference(_) => 3,
                DynamicState::OcclusionQuery(_) => unreachable!("each native pass numbers its own queries"),
            }] = Some(state);
            // SAFETY: the caller has checked it under WebGPU's rules.
            unsafe { self.binder.commands.set_state(state) };
        } else {
            self.binder.fail(error!(InvalidPassState, "render pass", "{state:?} is out of range."; "{}", fix()));
        }
        self
    }

    /// Draws a range of vertices.
    #[inline(always)]
    pub fn draw(&mut self, vertices: Range<u32>) -> &mut Self {
        self.draw_instanced(vertices, 0..1)
    }

    /// Draws a range of vertices, once for each instance.
    #[inline(always)]
    pub fn draw_instanced(&mut self, vertices: Range<u32>, instances: Range<u32>) -> &mut Self {
        if self.binder.flush("draw") && self.can_draw(&vertices, &instances, vertices.end) {
            // SAFETY: the pipeline has all that it uses, and the ranges lie in the vertex buffers.
            unsafe { self.binder.commands.draw(vertices, instances) };
        }
        self
    }

    /// Draws a range of indices. One that points past a vertex buffer reads nothing outside it.
    #[inline]
    pub fn draw_indexed(&mut self, indices: Range<u32>) -> &mut Self {
        self.draw_indexed_instanced(indices, 0, 0..1)
    }

    /// Draws a range of indices, each with `base_vertex` added, once for each instance.
    #[inline]
    pub fn draw_indexed_instanced(
        &mut self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> &mut Self {
        if self.binder.flush("draw")
            && self.binder.keep(self.check_indices(indices.end))
            && self.can_draw(&indices, &instances, 1)
        {
            // SAFETY: as for `draw`, with the indices in their buffer and vertex reads robust.
            unsafe { self.binder.commands.draw_indexed(indices, base_vertex, instances) };
        }
        self
    }

    #[inline]
    fn check_indices(&self, end: u32) -> Result<()> {
        let subject = || Subject("draw", self.binder.pipeline_label());
        let Some(IndexInfo { size, format, .. }) = self.indices else {
            return Err(error!(MissingBuffer, subject(), "no index buffer is bound."; "Call `indices` first."));
        };
        if let Topology::LineStrip(strip) | Topology::TriangleStrip(strip) = self.topology {
            require!(strip == Some(format), MissingBuffer, subject(),
                "the indices are {format:?}, but the pipeline's strip is for {strip:?}."; "Give the topology `Some({format:?})`.");
        }
        require!(u64::from(end) * u64::from(format.size()) <= size, DrawRange, subject(),
            "it reads {end} indices, but {} are bound.", size / u64::from(format.size()); "Draw fewer, or bind a larger buffer.");
        Ok(())
    }

    /// Whether there is something to draw, and the buffers hold `vertex_count` vertices and the instances.
    #[inline(always)]
    fn can_draw(&mut self, range: &Range<u32>, instances: &Range<u32>, vertex_count: u32) -> bool {
        if range.is_empty() || instances.is_empty() {
            if range.start > range.end || instances.start > instances.end {
                self.binder.fail(reversed(range.clone(), instances.clone()));
            }
            return false;
        }
        for need in self.vertex_needs {
            let count = if need.per_instance { instances.end } else { vertex_count };
            if need.bytes(count) > self.vertices[usize::from(need.slot) % MOST_VERTEX_BUFFERS].size {
                return self.refuse_short_buffer(need, count);
            }
        }
        self.count_draw();
        true
    }

    #[cold]
    #[inline(never)]
    fn refuse_short_buffer(&mut self, need: &VertexNeed, count: u32) -> bool {
        let (slot, subject) = (need.slot, Subject("draw", self.binder.pipeline_label()));
        let (bound, what) =
            (self.vertices[usize::from(slot)], if need.per_instance { "instances" } else { "vertices" });
        self.binder.keep(Err(match bound.buffer {
            None => error!(MissingBuffer, subject, "no vertex buffer is bound to slot {slot}.";
                "Call `vertices({slot}, ..)` first."),
            Some(_) => error!(DrawRange, subject,
                "{count} {what} take {} bytes of slot {slot}, but {} are bound.", need.bytes(count), bound.size;
                "Draw fewer, or bind a larger buffer."),
        }))
    }

    /// How many indices or else vertices are bound, and how many instances. `None` if too few to draw.
    #[inline]
    pub(super) fn draw_limits(&mut self, indexed: bool) -> Result<Option<[u32; 2]>> {
        if indexed {
            self.check_indices(0)?;
        }
        let mut most = [u32::MAX; 2];
        for need in self.vertex_needs {
            let bound = self.vertices[usize::from(need.slot) % MOST_VERTEX_BUFFERS];
            if bound.buffer.is_none() {
                self.refuse_short_buffer(need, 1);
            }
            let most = &mut most[usize::from(need.per_instance)];
            *most = need.count(bound.size).min(*most);
        }
        if let Some(IndexInfo { size, format, .. }) = self.indices.filter(|_| indexed && most[0] != 0) {
            most[0] = u32::try_from(size / u64::from(format.size())).unwrap_or(u32::MAX);
        }
        Ok((!most.contains(&0)).then_some(most))
    }

    fn close(&mut self) -> Result<()> {
        self.notice_panic();
        self.binder.keep(self.require_no_query("end pass"));
        self.end_native_query();
        self.segments.occlusion.iter_mut().for_each(|occlusion| occlusion.open = None);
        if self.binder.end() {
            self.end_segment(true);
            if self.segments.is_part && !self.binder.has_failed() {
                self.finish_part();
            }
        }
        self.binder.outcome()
    }
}

#[cold]
fn reversed(range: Range<u32>, instances: Range<u32>) -> Error {
    error!(DrawRange, "draw", "{range:?} with instances {instances:?} runs backwards."; "Give each range as first..end.")
}

impl Drop for RenderPass<'_> {
    fn drop(&mut self) {
        // The encoder keeps any error, and `submit` returns it.
        _ = self.close();
    }
}

impl std::fmt::Debug for RenderPass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RenderPass").field(&self.segments.label).finish()
    }
}
