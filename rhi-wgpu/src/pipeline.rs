//! Render and compute pipelines.

use rhi_core::backend::{
    ClippingStage, ComputePipelineInfo, InterfaceInfo, PipelineInfo, Primitive, RawPipeline, RenderPipelineInfo,
};
use rhi_core::{
    BlendOp, ColorTarget, Compare, Cull, DepthStencil, Result, StencilFace, StencilOp, Topology, VertexLayout,
    VertexStep, Winding,
};

use crate::device::Context;
use crate::group::Layout;
use crate::shader::Stage;
use crate::{capabilities, convert};

pub(crate) enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

impl Pipeline {
    /// # Safety
    /// This backend made the layouts in `info`, and they are alive.
    pub unsafe fn new(context: &Context, cache: Option<&wgpu::PipelineCache>, info: PipelineInfo) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            match info {
                PipelineInfo::Render(info) => create_render(context, cache, info).map(Self::Render),
                PipelineInfo::Compute(info) => create_compute(context, cache, info).map(Self::Compute),
            }
        }
    }

    /// # Safety
    /// This backend made the handle, and it outlives the reference.
    #[inline]
    pub unsafe fn of<'a>(raw: RawPipeline) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { raw.data() }
    }
}

/// # Safety
/// This backend made the layouts in `info`, and they are alive.
unsafe fn create_compute(
    context: &Context,
    cache: Option<&wgpu::PipelineCache>,
    info: &ComputePipelineInfo,
) -> Result<wgpu::ComputePipeline> {
    let device = &context.device;
    #[cfg(target_family = "wasm")]
    crate::web_layout::check("compute pipeline", info.label, &info.compute)?;
    context.faults.catch("compute pipeline", info.label, || {
        let stage = Stage::new(device, info.label, &info.compute);
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: convert::label(info.label),
            // SAFETY: the caller's promise.
            layout: Some(&unsafe { layout(device, &info.interface) }),
            module: &stage.module,
            entry_point: Some(stage.entry),
            compilation_options: stage.options(),
            cache,
        })
    })
}

/// # Safety
/// This backend made the layouts in `info`, and they are alive.
unsafe fn create_render(
    context: &Context,
    cache: Option<&wgpu::PipelineCache>,
    info: &RenderPipelineInfo,
) -> Result<wgpu::RenderPipeline> {
    let attributes = info.vertex_layouts.iter().map(attributes).collect::<Result<Vec<_>>>()?;
    let buffers: Vec<_> = std::iter::zip(info.vertex_layouts, &attributes)
        .map(|(layout, attributes)| {
            // A slot that supplies nothing needs no buffer.
            (!attributes.is_empty()).then_some(wgpu::VertexBufferLayout {
                array_stride: layout.stride.into(),
                step_mode: match layout.step {
                    VertexStep::Vertex => wgpu::VertexStepMode::Vertex,
                    VertexStep::Instance => wgpu::VertexStepMode::Instance,
                },
                attributes,
            })
        })
        .collect();
    let targets = info.colors.iter().map(|color| color.map(color_target).transpose()).collect::<Result<Vec<_>>>()?;
    let clipping = if capabilities::clips_in_shaders(&context.device) { ClippingStage::of(info)? } else { None };
    let mut primitive = primitive(info.primitive)?;
    primitive.unclipped_depth |= clipping.is_some();
    let depth_stencil = info.depth_stencil.map(depth_stencil).transpose()?;

    let device = &context.device;
    #[cfg(target_family = "wasm")]
    for stage in std::iter::once(&info.vertex).chain(&info.fragment) {
        crate::web_layout::check("render pipeline", info.label, stage)?;
    }
    context.faults.catch("render pipeline", info.label, || {
        let vertex = clipping.as_ref().map_or(info.vertex, ClippingStage::stage_info);
        let vertex = Stage::new(device, info.label, &vertex);
        let fragment = info.fragment.as_ref().map(|stage| Stage::new(device, info.label, stage));
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: convert::label(info.label),
            // SAFETY: the caller's promise.
            layout: Some(&unsafe { layout(device, &info.interface) }),
            vertex: wgpu::VertexState {
                module: &vertex.module,
                entry_point: Some(vertex.entry),
                compilation_options: vertex.options(),
                buffers: &buffers,
            },
            fragment: fragment.as_ref().map(|stage| wgpu::FragmentState {
                module: &stage.module,
                entry_point: Some(stage.entry),
                compilation_options: stage.options(),
                targets: &targets,
            }),
            primitive,
            depth_stencil,
            multisample: wgpu::MultisampleState {
                count: info.multisample.samples,
                mask: info.multisample.mask.into(),
                alpha_to_coverage_enabled: info.multisample.alpha_to_coverage,
            },
            multiview_mask: None,
            cache,
        })
    })
}

/// # Safety
/// This backend made the layouts in `info`, and they are alive.
unsafe fn layout(device: &wgpu::Device, info: &InterfaceInfo) -> wgpu::PipelineLayout {
    // SAFETY: the caller's promise.
    let groups: Vec<_> = info.groups.iter().map(|&group| unsafe { Layout::of(group) }.slot()).collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: info.immediate_size,
    })
}

fn attributes(layout: &VertexLayout) -> Result<Vec<wgpu::VertexAttribute>> {
    (layout.attributes.iter())
        .map(|attribute| {
            Ok(wgpu::VertexAttribute {
                format: convert::vertex_format(attribute.format)?,
                offset: attribute.offset.into(),
                shader_location: attribute.location,
            })
        })
        .collect()
}

fn primitive(primitive: Primitive) -> Result<wgpu::PrimitiveState> {
    let (topology, restart) = match primitive.topology {
        Topology::Points => (wgpu::PrimitiveTopology::PointList, None),
        Topology::Lines => (wgpu::PrimitiveTopology::LineList, None),
        Topology::LineStrip(restart) => (wgpu::PrimitiveTopology::LineStrip, restart),
        Topology::Triangles => (wgpu::PrimitiveTopology::TriangleList, None),
        Topology::TriangleStrip(restart) => (wgpu::PrimitiveTopology::TriangleStrip, restart),
        other => return Err(convert::unknown(other)),
    };
    Ok(wgpu::PrimitiveState {
        topology,
        strip_index_format: restart.map(convert::index_format),
        front_face: match primitive.front {
            Winding::Ccw => wgpu::FrontFace::Ccw,
            Winding::Cw => wgpu::FrontFace::Cw,
        },
        cull_mode: match primitive.cull {
            Cull::None => None,
            Cull::Front => Some(wgpu::Face::Front),
            Cull::Back => Some(wgpu::Face::Back),
        },
        unclipped_depth: primitive.depth_clamp,
        polygon_mode: wgpu::PolygonMode::Fill,
        conservative: false,
    })
}

fn color_target(target: ColorTarget) -> Result<wgpu::ColorTargetState> {
    let blend = match target.blend {
        Some(blend) => Some(wgpu::BlendState { color: blend_op(blend.color)?, alpha: blend_op(blend.alpha)? }),
        None => None,
    };
    // Both have red, green, blue and alpha from the lowest bit up.
    let write_mask = wgpu::ColorWrites::from_bits_truncate(target.channels.bits().into());
    Ok(wgpu::ColorTargetState { format: convert::format(target.format)?, blend, write_mask })
}

fn blend_op(op: BlendOp) -> Result<wgpu::BlendComponent> {
    let operation = match op {
        BlendOp::Add(..) => wgpu::BlendOperation::Add,
        BlendOp::Subtract(..) => wgpu::BlendOperation::Subtract,
        BlendOp::ReverseSubtract(..) => wgpu::BlendOperation::ReverseSubtract,
        BlendOp::Min => wgpu::BlendOperation::Min,
        BlendOp::Max => wgpu::BlendOperation::Max,
    };
    let [src, dst] = op.factors().map(convert::blend_factor);
    Ok(wgpu::BlendComponent { src_factor: src?, dst_factor: dst?, operation })
}

fn depth_stencil(state: DepthStencil) -> Result<wgpu::DepthStencilState> {
    let face = |face: StencilFace| wgpu::StencilFaceState {
        compare: convert::compare(face.compare),
        fail_op: convert::stencil_op(face.fail),
        depth_fail_op: convert::stencil_op(face.depth_fail),
        pass_op: convert::stencil_op(face.pass),
    };
    let (mut front, back) = (face(state.front), face(state.back));
    let keeps = |face: StencilFace| [face.fail, face.depth_fail, face.pass] == [StencilOp::Keep; 3];
    let write_mask = if keeps(state.front) && keeps(state.back) { 0 } else { state.stencil_write_mask };
    // Vulkan needs a reference for every stencil test, and wgpu gives one only to a test that reads
    // it. An operation that can never apply makes this test seem to.
    match state.front.compare {
        Compare::Always if state.uses_stencil() => front.fail_op = wgpu::StencilOperation::Replace,
        Compare::Never => front.pass_op = wgpu::StencilOperation::Replace,
        _ => {}
    }
    let read_mask = match (state.stencil_read_mask, write_mask) {
        // wgpu skips a test whose masks are both 0, though it can still fail. No stencil has this bit.
        (0, 0) => 1 << 8,
        (read, _) => read.into(),
    };
    let has_depth = state.format.has_depth();
    Ok(wgpu::DepthStencilState {
        format: convert::format(state.format)?,
        depth_write_enabled: has_depth.then_some(state.write),
        depth_compare: has_depth.then_some(convert::compare(state.compare)),
        stencil: wgpu::StencilState { front, back, read_mask, write_mask: write_mask.into() },
        bias: wgpu::DepthBiasState {
            constant: state.bias.constant,
            slope_scale: state.bias.slope,
            clamp: state.bias.clamp,
        },
    })
}
