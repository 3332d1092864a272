//! The hooks that commit each fault.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use rhi_core::backend::*;
use rhi_core::{
    Channels, Compare, Cull, DepthBias, Filter, Format, Result, SamplerDesc, TextureUsage, ViewDimension, Wrap,
};

use super::fault::Fault::{self, *};
use crate::harness::lock;
use crate::hooks::Hooks;

/// Forwards every call, but for its one fault.
#[derive(Clone)]
pub struct Saboteur {
    fault: Fault,
    device: Arc<DeviceState>,
    /// What the open pass has bound first.
    groups: Vec<(u32, RawGroup)>,
    has_pipeline: bool,
    renders: bool,
}

#[derive(Default)]
struct DeviceState {
    submitted: AtomicU64,
    cubes: Mutex<Vec<RawTexture>>,
    /// The buffers in device memory that are not yet doomed, those that the next submission
    /// frees, and those that one has freed.
    buffers: Mutex<[Vec<RawBuffer>; 3]>,
}

impl Saboteur {
    pub fn new(fault: Fault) -> Self {
        Self { fault, device: Arc::default(), groups: Vec::new(), has_pipeline: false, renders: false }
    }

    /// `wrong` if the fault is this saboteur's, and otherwise `right`.
    fn pick<T>(&self, fault: Fault, wrong: T, right: T) -> T {
        if self.fault == fault { wrong } else { right }
    }

    fn format(&self, format: Format) -> Format {
        format.twin().filter(|_| self.fault == SrgbAsLinear && format.is_srgb()).unwrap_or(format)
    }

    fn rows(&self, fault: Fault, rows: &BufferRows) -> BufferRows {
        BufferRows { row_pitch: self.pick(fault, rows.row_pitch / 2, rows.row_pitch), ..*rows }
    }
}

/// Takes `item` out of `list`, and says whether it was there.
fn remove<T: PartialEq>(list: &mut Vec<T>, item: &T) -> bool {
    list.extract_if(.., |other| other == item).count() > 0
}

// SAFETY: it is not safe, on purpose. Only a worker process makes one, to see the suite catch it.
#[allow(unsafe_op_in_unsafe_fn, reason = "each call is forwarded under its own contract, or breaks it on purpose")]
unsafe impl Hooks for Saboteur {
    unsafe fn create_buffer(&self, inner: &dyn Backend, info: &BufferInfo) -> Result<RawBuffer> {
        let buffer = inner.create_buffer(info)?;
        if self.fault == EarlyFree && info.memory == Memory::Device {
            lock(&self.device.buffers)[0].push(buffer);
        }
        Ok(buffer)
    }

    unsafe fn create_texture(&self, inner: &dyn Backend, info: &TextureInfo) -> Result<RawTexture> {
        let mut info = *info;
        info.shape.format = self.format(info.shape.format);
        let texture = inner.create_texture(&info)?;
        if self.fault == SwappedCubeFaces && info.view_dimension == ViewDimension::Cube {
            lock(&self.device.cubes).push(texture);
        }
        Ok(texture)
    }

    unsafe fn create_view(&self, inner: &dyn Backend, texture: RawTexture, info: &ViewInfo) -> Result<RawView> {
        let mut info = ViewInfo { format: self.format(info.format), ..info.clone() };
        match self.fault {
            IgnoredViewMip if info.usage.contains(TextureUsage::SAMPLED) => info.mips = 0..info.mips.len() as u32,
            IgnoredViewLayer if info.layers.len() == 1 => info.layers = 0..1,
            _ => {}
        }
        inner.create_view(texture, &info)
    }

    unsafe fn create_sampler(&self, inner: &dyn Backend, desc: &SamplerDesc) -> Result<RawSampler> {
        inner.create_sampler(&match self.fault {
            NearestFiltering => desc.filters(Filter::Nearest, Filter::Nearest, Filter::Nearest).anisotropy(1),
            ClampedAddressing => desc.wrap(Wrap::Clamp),
            _ => *desc,
        })
    }

    unsafe fn create_group(
        &self,
        inner: &dyn Backend,
        label: &str,
        layout: RawLayout,
        resources: &[Bound],
    ) -> Result<RawGroup> {
        let mut resources = resources.to_vec();
        for resource in &mut resources {
            if let Bound::Buffer { offset, .. } = resource {
                *offset = self.pick(IgnoredBindingOffset, 0, *offset);
            }
        }
        inner.create_group(label, layout, &resources)
    }

    unsafe fn create_pipeline(&self, inner: &dyn Backend, info: PipelineInfo) -> Result<RawPipeline> {
        let PipelineInfo::Render(info) = info else { return inner.create_pipeline(info) };
        let mut colors = info.colors.to_vec();
        for color in colors.iter_mut().flatten() {
            color.format = self.format(color.format);
            color.blend = self.pick(IgnoredBlending, None, color.blend);
            color.channels = self.pick(IgnoredWriteMask, Channels::all(), color.channels);
        }
        let mut info = RenderPipelineInfo { colors: &colors, ..*info };
        info.primitive.cull = self.pick(IgnoredCulling, Cull::None, info.primitive.cull);
        if let Some(depth) = &mut info.depth_stencil {
            depth.compare = self.pick(IgnoredDepthTest, Compare::Always, depth.compare);
            depth.bias = self.pick(IgnoredDepthBias, DepthBias::default(), depth.bias);
        }
        inner.create_pipeline(PipelineInfo::Render(&info))
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        let skipped = match object {
            Object::Buffer(buffer) => {
                let [_, _, freed] = lock(&self.device.buffers).each_mut().map(|list| remove(list, &buffer));
                freed || self.fault == LeakedBuffers
            }
            Object::Texture(texture) => {
                remove(&mut lock(&self.device.cubes), &texture);
                false
            }
            Object::View(_) => self.fault == LeakedViews,
            _ => false,
        };
        if !skipped {
            inner.destroy(object);
        }
    }

    unsafe fn submit(
        &self,
        inner: &dyn Backend,
        serial: u64,
        lists: &mut [&mut dyn Commands],
        host: &[HostUse],
    ) -> Result<()> {
        if self.fault == ReversedSubmission {
            lists.reverse();
        }
        inner.submit(serial, lists, host)?;
        self.device.submitted.store(serial, SeqCst);
        let [_, doomed, freed] = &mut *lock(&self.device.buffers);
        for buffer in doomed.drain(..) {
            inner.destroy(buffer.into());
            freed.push(buffer);
        }
        Ok(())
    }

    fn wait(&self, inner: &dyn Backend, serial: u64) -> Result<u64> {
        if self.fault == EarlyCompletion && serial == 0 {
            Ok(self.device.submitted.load(SeqCst))
        } else {
            inner.wait(serial)
        }
    }

    unsafe fn barrier(&mut self, inner: &mut dyn Commands, barrier: Barrier) {
        if self.fault != DroppedBarriers {
            inner.barrier(Barrier {
                after: self.pick(BarrierAfterTransfersOnly, Work::TRANSFER, barrier.after),
                ..barrier
            });
        }
    }

    unsafe fn seek(&mut self, inner: &mut dyn Commands, position: Position) {
        if self.fault != LateBarrier {
            inner.seek(position);
        }
    }

    unsafe fn prepare(&mut self, inner: &mut dyn Commands, info: PrepareInfo) {
        inner.prepare(match info {
            PrepareInfo::Zeroed(texture) => self.pick(MissingTextureZeroing, PrepareInfo::Unwritten(texture), info),
            _ => info,
        });
    }

    unsafe fn clear_buffer(&mut self, inner: &mut dyn Commands, buffer: RawBuffer, range: Range<u64>) {
        let range = range.start..self.pick(ShortClear, range.end - 4, range.end);
        if self.fault != MissingBufferZeroing && !range.is_empty() {
            inner.clear_buffer(buffer, range);
        }
    }

    unsafe fn update_buffer(&mut self, inner: &mut dyn Commands, buffer: RawBuffer, offset: u64, data: &[u8]) {
        inner.update_buffer(buffer, self.pick(IgnoredWriteOffset, 0, offset), data);
    }

    unsafe fn copy(&mut self, inner: &mut dyn Commands, copy: &CopyInfo) {
        let mut copy = *copy;
        match &mut copy {
            CopyInfo::Buffer { src, dst_offset, .. } => {
                *dst_offset = self.pick(IgnoredCopyOffset, *dst_offset % 4, *dst_offset);
                let [live, doomed, _] = &mut *lock(&self.device.buffers);
                if remove(live, src) {
                    doomed.push(*src);
                }
            }
            CopyInfo::BufferToTexture { src, dst, size } => {
                *src = self.rows(WrongUploadPitch, src);
                let [x, y, first] = dst.origin;
                if lock(&self.device.cubes).contains(&dst.texture) {
                    for (index, face) in (0..).zip(first..first + size[2]) {
                        let offset = src.offset + index * u64::from(src.row_pitch) * u64::from(src.image_rows);
                        inner.copy(&CopyInfo::BufferToTexture {
                            src: BufferRows { offset, ..*src },
                            dst: TexturePlace { origin: [x, y, if face < 2 { 1 - face } else { face }], ..*dst },
                            size: [size[0], size[1], 1],
                        });
                    }
                    return;
                }
                dst.origin = self.pick(IgnoredTextureOrigin, [0, 0, first], dst.origin);
            }
            CopyInfo::TextureToBuffer { dst, .. } => *dst = self.rows(WrongReadbackPitch, dst),
            CopyInfo::Texture { src, .. } => src.origin[2] = self.pick(IgnoredCopyLayer, 0, src.origin[2]),
        }
        inner.copy(&copy);
    }

    unsafe fn begin_pass(&mut self, inner: &mut dyn Commands, pass: &PassInfo) {
        self.renders = pass.attachments.is_some();
        let Some(info) = pass.attachments else { return inner.begin_pass(pass) };
        let mut colors = info.colors.to_vec();
        for color in colors.iter_mut().flatten() {
            color.format = self.format(color.format);
            color.resolve = self.pick(MissingResolve, None, color.resolve);
            match (self.fault, &mut color.ops.clear) {
                (SwappedRedAndBlue, Some(clear)) => clear.swap(0, 2),
                (LoadAsClear, clear @ None) => *clear = Some([0.0; 4]),
                _ => {}
            }
        }
        inner.begin_pass(&PassInfo { attachments: Some(AttachmentsInfo { colors: &colors, ..info }), ..*pass });
        if self.fault == FlippedY {
            let [width, height] = info.size.map(|side| side as f32);
            inner.set_state(DynamicState::Viewport { rect: [0.0, height, width, -height], depth: [0.0, 1.0] });
        }
    }

    unsafe fn end_pass(&mut self, inner: &mut dyn Commands) {
        self.groups.clear();
        self.has_pipeline = false;
        inner.end_pass();
    }

    unsafe fn set_pipeline(&mut self, inner: &mut dyn Commands, pipeline: RawPipeline) {
        if !std::mem::replace(&mut self.has_pipeline, self.renders) || self.fault != StalePipeline {
            inner.set_pipeline(pipeline);
        }
    }

    unsafe fn set_group(&mut self, inner: &mut dyn Commands, index: u32, group: RawGroup, offsets: &[u32]) {
        if self.fault == StaleBindGroup {
            match self.groups.iter().find(|(bound, _)| *bound == index) {
                Some((_, first)) if *first != group => return,
                Some(_) => {}
                None => self.groups.push((index, group)),
            }
        }
        inner.set_group(index, group, self.pick(IgnoredDynamicOffset, &vec![0; offsets.len()][..], offsets));
    }

    unsafe fn set_immediates(&mut self, inner: &mut dyn Commands, data: &[u8]) {
        inner.set_immediates(self.pick(IgnoredImmediates, &vec![0; data.len()][..], data));
    }

    unsafe fn set_vertices(&mut self, inner: &mut dyn Commands, slot: u32, buffer: RawBuffer, offset: u64, size: u64) {
        inner.set_vertices(slot, buffer, self.pick(IgnoredVertexOffset, 0, offset), size);
    }

    unsafe fn set_indices(&mut self, inner: &mut dyn Commands, indices: &IndexInfo) {
        inner.set_indices(&IndexInfo { offset: self.pick(IgnoredIndexOffset, 0, indices.offset), ..*indices });
    }

    unsafe fn set_state(&mut self, inner: &mut dyn Commands, state: DynamicState) {
        match (self.fault, state) {
            (IgnoredScissor, DynamicState::Scissor(_))
            | (IgnoredViewport, DynamicState::Viewport { .. })
            | (IgnoredBlendConstant, DynamicState::BlendConstant(_))
            | (IgnoredStencilReference, DynamicState::StencilReference(_)) => {}
            _ => inner.set_state(state),
        }
    }

    unsafe fn draw(&mut self, inner: &mut dyn Commands, vertices: Range<u32>, instances: Range<u32>) {
        inner.draw(vertices, self.pick(IgnoredFirstInstance, 0..instances.len() as u32, instances));
    }

    unsafe fn draw_indexed(
        &mut self,
        inner: &mut dyn Commands,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) {
        inner.draw_indexed(indices, self.pick(IgnoredBaseVertex, 0, base_vertex), instances);
    }

    unsafe fn draw_indirect(&mut self, inner: &mut dyn Commands, info: &IndirectInfo) {
        inner.draw_indirect(&IndirectInfo { offset: self.pick(IgnoredIndirectOffset, 0, info.offset), ..*info });
    }

    unsafe fn dispatch(&mut self, inner: &mut dyn Commands, [x, y, z]: [u32; 3]) {
        inner.dispatch([x, y, self.pick(FlatDispatch, 1, z)]);
    }

    unsafe fn dispatch_indirect(&mut self, inner: &mut dyn Commands, buffer: RawBuffer, offset: u64) {
        inner.dispatch_indirect(buffer, self.pick(IgnoredIndirectOffset, 0, offset));
    }
}
