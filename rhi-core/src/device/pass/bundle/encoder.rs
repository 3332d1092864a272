//! Noting the calls that make a bundle.

use std::ops::Range;

use super::RenderBundle;
use crate::device::pass::{Indirect, RenderPass};
use crate::device::{BindGroup, Buffer, BufferSlice, Device, RenderPipeline, Uniforms};
use crate::{IndexFormat, Result};

/// One call, with handles that keep what it names alive.
pub(super) enum Call {
    Pipeline(RenderPipeline),
    Group(BindGroup, Box<[u32]>),
    Uniforms(Uniforms),
    Immediates(u32, Box<[u8]>),
    Vertices(u32, Buffer, Range<u64>),
    Indices(Buffer, Range<u64>, IndexFormat),
    Draw(Range<u32>, Range<u32>),
    DrawIndexed(Range<u32>, i32, Range<u32>),
    Indirect { indexed: bool, buffer: Buffer, offset: u64, count: u32, counter: Option<Box<(Buffer, u64)>> },
    PushDebugGroup(Box<str>),
    PopDebugGroup,
}

impl Call {
    pub fn make(&self, pass: &mut RenderPass) {
        match self {
            Self::Pipeline(pipeline) => pass.pipeline(pipeline),
            Self::Group(group, offsets) => pass.group_at(group, offsets),
            Self::Uniforms(uniforms) => pass.uniforms(uniforms),
            Self::Immediates(offset, bytes) => pass.immediates(*offset, bytes),
            Self::Vertices(slot, buffer, range) => pass.vertices(*slot, buffer.slice(range.clone())),
            Self::Indices(buffer, range, format) => pass.indices(buffer.slice(range.clone()), *format),
            Self::Draw(vertices, instances) => pass.draw_instanced(vertices.clone(), instances.clone()),
            Self::DrawIndexed(indices, base, instances) => {
                pass.draw_indexed_instanced(indices.clone(), *base, instances.clone())
            }
            Self::Indirect { indexed, buffer, offset, count, counter } => {
                let counter = counter.as_deref().map(|(buffer, offset)| (buffer, *offset));
                pass.indirect(*indexed, Indirect { buffer, offset: *offset, count: *count, counter })
            }
            Self::PushDebugGroup(label) => pass.push_debug_group(label),
            Self::PopDebugGroup => pass.pop_debug_group(),
        };
    }

    pub fn holds_an_object(&self) -> bool {
        matches!(
            self,
            Self::Pipeline(_) | Self::Group(..) | Self::Vertices(..) | Self::Indices(..) | Self::Indirect { .. }
        )
    }

    /// The label of the resource with this id, if the call names it.
    pub fn label_of<'a>(&'a self, resource: u64) -> Option<&'a str> {
        let of_buffer = |buffer: &'a Buffer| (buffer.inner.id == resource).then(|| buffer.label());
        match self {
            Self::Group(group, _) => {
                group.inner.members.iter().find(|member| member.resource() == resource).map(|member| member.label())
            }
            Self::Vertices(_, buffer, _) | Self::Indices(buffer, ..) => of_buffer(buffer),
            Self::Indirect { buffer, counter, .. } => of_buffer(buffer).or_else(|| of_buffer(&counter.as_ref()?.0)),
            _ => None,
        }
    }
}

/// Records the draws of a [`RenderBundle`]. Each method is that of a [`RenderPass`], and
/// [`finish`](Self::finish) checks them under the same rules.
///
/// It starts with nothing bound. Its formats and samples are those of its pipelines.
#[must_use = "only `finish` makes a bundle"]
pub struct BundleEncoder {
    device: Device,
    label: Box<str>,
    calls: Vec<Call>,
}

impl Device {
    /// Starts a bundle of draws.
    pub fn bundle_encoder(&self) -> BundleEncoder {
        self.labeled_bundle_encoder("")
    }

    /// Starts a bundle that errors and debuggers call `label`.
    pub fn labeled_bundle_encoder(&self, label: &str) -> BundleEncoder {
        BundleEncoder { device: self.clone(), label: label.into(), calls: Vec::new() }
    }
}

impl BundleEncoder {
    fn call(&mut self, call: Call) -> &mut Self {
        self.calls.push(call);
        self
    }

    /// As [`RenderPass::pipeline`].
    pub fn pipeline(&mut self, pipeline: &RenderPipeline) -> &mut Self {
        self.call(Call::Pipeline(pipeline.clone()))
    }

    /// As [`RenderPass::group`].
    pub fn group(&mut self, group: &BindGroup) -> &mut Self {
        self.group_at(group, &[])
    }

    /// As [`RenderPass::group_at`].
    pub fn group_at(&mut self, group: &BindGroup, offsets: &[u32]) -> &mut Self {
        self.call(Call::Group(group.clone(), offsets.into()))
    }

    /// As [`RenderPass::uniforms`]. The bundle keeps the value that they have now.
    pub fn uniforms(&mut self, uniforms: &Uniforms) -> &mut Self {
        self.call(Call::Uniforms(uniforms.clone()))
    }

    /// As [`RenderPass::immediates`].
    pub fn immediates<T: bytemuck::NoUninit>(&mut self, offset: u32, data: &[T]) -> &mut Self {
        self.call(Call::Immediates(offset, bytemuck::cast_slice(data).into()))
    }

    /// As [`RenderPass::vertices`].
    pub fn vertices<'a>(&mut self, slot: u32, buffer: impl Into<BufferSlice<'a>>) -> &mut Self {
        let BufferSlice { buffer, start, end } = buffer.into();
        self.call(Call::Vertices(slot, buffer.clone(), start..end))
    }

    /// As [`RenderPass::indices`].
    pub fn indices<'a>(&mut self, buffer: impl Into<BufferSlice<'a>>, format: IndexFormat) -> &mut Self {
        let BufferSlice { buffer, start, end } = buffer.into();
        self.call(Call::Indices(buffer.clone(), start..end, format))
    }

    /// As [`RenderPass::draw`].
    pub fn draw(&mut self, vertices: Range<u32>) -> &mut Self {
        self.draw_instanced(vertices, 0..1)
    }

    /// As [`RenderPass::draw_instanced`].
    pub fn draw_instanced(&mut self, vertices: Range<u32>, instances: Range<u32>) -> &mut Self {
        self.call(Call::Draw(vertices, instances))
    }

    /// As [`RenderPass::draw_indexed`].
    pub fn draw_indexed(&mut self, indices: Range<u32>) -> &mut Self {
        self.draw_indexed_instanced(indices, 0, 0..1)
    }

    /// As [`RenderPass::draw_indexed_instanced`].
    pub fn draw_indexed_instanced(
        &mut self,
        indices: Range<u32>,
        base_vertex: i32,
        instances: Range<u32>,
    ) -> &mut Self {
        self.call(Call::DrawIndexed(indices, base_vertex, instances))
    }

    /// As [`RenderPass::draw_indirect`]. The arguments are read each time that the bundle runs.
    pub fn draw_indirect<'a>(&mut self, arguments: impl Into<Indirect<'a>>) -> &mut Self {
        self.indirect(false, arguments.into())
    }

    /// As [`RenderPass::draw_indexed_indirect`]. The arguments are read each time that the bundle runs.
    pub fn draw_indexed_indirect<'a>(&mut self, arguments: impl Into<Indirect<'a>>) -> &mut Self {
        self.indirect(true, arguments.into())
    }

    fn indirect(&mut self, indexed: bool, Indirect { buffer, offset, count, counter }: Indirect) -> &mut Self {
        let counter = counter.map(|(buffer, offset)| Box::new((buffer.clone(), offset)));
        self.call(Call::Indirect { indexed, buffer: buffer.clone(), offset, count, counter })
    }

    /// As [`RenderPass::push_debug_group`].
    pub fn push_debug_group(&mut self, label: &str) -> &mut Self {
        self.call(Call::PushDebugGroup(label.into()))
    }

    /// As [`RenderPass::pop_debug_group`].
    pub fn pop_debug_group(&mut self) -> &mut Self {
        self.call(Call::PopDebugGroup)
    }

    /// Checks the calls and makes the bundle, or returns their first error.
    pub fn finish(self) -> Result<RenderBundle> {
        RenderBundle::new(&self.device, self.label, self.calls)
    }
}

impl std::fmt::Debug for BundleEncoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("BundleEncoder").field(&self.label).finish()
    }
}
