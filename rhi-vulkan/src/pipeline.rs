//! Render and compute pipelines.

use ash::vk;
use rhi_core::backend::{ClippingStage, ComputePipelineInfo, InterfaceInfo, RenderPipelineInfo};
use rhi_core::{ColorTarget, Compare, Cull, DepthBias, DepthStencil, Format, Result, StencilFace, VertexStep, Winding};

use crate::convert::{self, native};
use crate::device::Gpu;
use crate::failure::Call;
use crate::shader::Stage;

/// The stages that see immediates. They are the same in every layout, which keeps layouts compatible.
pub const IMMEDIATE_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

const DYNAMIC: [vk::DynamicState; 4] = [
    vk::DynamicState::VIEWPORT,
    vk::DynamicState::SCISSOR,
    vk::DynamicState::BLEND_CONSTANTS,
    vk::DynamicState::STENCIL_REFERENCE,
];

type Created = std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

/// A pipeline with its layout.
pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
}

impl Pipeline {
    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn compute(gpu: &Gpu, info: &ComputePipelineInfo) -> Result<Self> {
        let call = Call("compute pipeline", info.label);
        // SAFETY: the caller's promise.
        unsafe {
            let stage = Stage::new(gpu, call, &info.compute, vk::ShaderStageFlags::COMPUTE, &[])?;
            Self::with_layout(gpu, call, &info.interface, |layout| {
                let create = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(layout);
                gpu.raw.create_compute_pipelines(gpu.pipeline_cache.raw(), &[create], None)
            })
        }
    }

    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn render(gpu: &Gpu, info: &RenderPipelineInfo) -> Result<Self> {
        let call = Call("render pipeline", info.label);
        let unknown = || call.driver("this backend does not know its topology, a vertex format or a blend factor.");
        let clipping = if gpu.adapter.clips_in_shaders() { ClippingStage::of(info)? } else { None };
        let vertex = clipping.as_ref().map_or(info.vertex, ClippingStage::stage_info);
        let stages = [(Some(vertex), vk::ShaderStageFlags::VERTEX), (info.fragment, vk::ShaderStageFlags::FRAGMENT)]
            .into_iter()
            // SAFETY: the caller's promise.
            .filter_map(|(stage, flag)| Some(unsafe { Stage::new(gpu, call, &stage?, flag, info.colors) }))
            .collect::<Result<Vec<_>>>()?;
        let stages: Vec<_> = stages.iter().map(Stage::info).collect();

        let (bindings, attributes) = vertex_input(info).ok_or_else(unknown)?;
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let (topology, restart) = convert::topology(info.primitive.topology).ok_or_else(unknown)?;
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology).primitive_restart_enable(restart);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let mut raster = rasterization(info);
        // WebGPU always clamps depth to the viewport's range. Vulkan does so only in place of clipping,
        // unless an extension parts the two, or the vertex stage clips.
        let mut clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(true);
        if !info.primitive.depth_clamp && gpu.adapter.clips_and_clamps() {
            raster = raster.depth_clamp_enable(true).push_next(&mut clip);
        } else if clipping.is_some() {
            raster = raster.depth_clamp_enable(true);
        }
        let mask = [info.multisample.mask];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(info.multisample.samples))
            .sample_mask(&mask)
            .alpha_to_coverage_enable(info.multisample.alpha_to_coverage);
        let tests = info.depth_stencil.as_ref().map(depth_stencil).unwrap_or_default();
        let blends: Vec<_> = info.colors.iter().map(blend).collect::<Option<_>>().ok_or_else(unknown)?;
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&DYNAMIC);

        let format = |format: Option<Format>| format.map_or(vk::Format::UNDEFINED, |format| gpu.formats.native(format));
        let colors: Vec<_> = info.colors.iter().map(|color| format(color.map(|color| color.format))).collect();
        let tested = info.depth_stencil.map(|state| state.format);
        let mut targets = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colors)
            .depth_attachment_format(format(tested.filter(|format| format.has_depth())))
            .stencil_attachment_format(format(tested.filter(|format| format.has_stencil())));

        let create = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&tests)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .push_next(&mut targets);
        // SAFETY: the caller's promise.
        unsafe {
            Self::with_layout(gpu, call, &info.interface, |layout| {
                gpu.raw.create_graphics_pipelines(gpu.pipeline_cache.raw(), &[create.layout(layout)], None)
            })
        }
    }

    /// Makes the layout for `interface`, and then one pipeline with it.
    unsafe fn with_layout(
        gpu: &Gpu,
        call: Call,
        interface: &InterfaceInfo,
        create: impl FnOnce(vk::PipelineLayout) -> Created,
    ) -> Result<Self> {
        let groups: Vec<vk::DescriptorSetLayout> = interface.groups.iter().map(|&group| native(group)).collect();
        let size = interface.immediate_size;
        let immediates = (size > 0).then_some(vk::PushConstantRange { stage_flags: IMMEDIATE_STAGES, offset: 0, size });
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&groups).push_constant_ranges(immediates.as_slice());
        // SAFETY: the groups are live and within the limits, and no one else has the new objects yet.
        unsafe {
            let layout = call.check(gpu.raw.create_pipeline_layout(&info, None))?;
            match create(layout) {
                Ok(pipelines) => {
                    gpu.labels.name(pipelines[0], call.1);
                    Ok(Self { raw: pipelines[0], layout })
                }
                Err((_, code)) => {
                    gpu.raw.destroy_pipeline_layout(layout, None);
                    Err(call.failed(code))
                }
            }
        }
    }

    /// # Safety
    /// It is `gpu`'s, and no unfinished work uses it.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe {
            gpu.raw.destroy_pipeline(self.raw, None);
            gpu.raw.destroy_pipeline_layout(self.layout, None);
        }
    }
}

fn vertex_input(
    info: &RenderPipelineInfo,
) -> Option<(Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>)> {
    let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
    // A slot that supplies nothing is left out, so that it needs no buffer.
    for (binding, layout) in (0..).zip(info.vertex_layouts).filter(|(_, layout)| !layout.attributes.is_empty()) {
        let input_rate = match layout.step {
            VertexStep::Vertex => vk::VertexInputRate::VERTEX,
            VertexStep::Instance => vk::VertexInputRate::INSTANCE,
        };
        bindings.push(vk::VertexInputBindingDescription { binding, stride: layout.stride, input_rate });
        for attribute in &layout.attributes {
            attributes.push(vk::VertexInputAttributeDescription {
                location: attribute.location,
                binding,
                format: crate::format::vertex(attribute.format)?,
                offset: attribute.offset,
            });
        }
    }
    Some((bindings, attributes))
}

fn rasterization(info: &RenderPipelineInfo) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let bias = info.depth_stencil.map(|state| state.bias).unwrap_or_default();
    vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(info.primitive.depth_clamp)
        .cull_mode(match info.primitive.cull {
            Cull::None => vk::CullModeFlags::NONE,
            Cull::Front => vk::CullModeFlags::FRONT,
            Cull::Back => vk::CullModeFlags::BACK,
        })
        // The flipped viewport shows clip space the right way up, so windings keep their names.
        .front_face(match info.primitive.front {
            Winding::Ccw => vk::FrontFace::COUNTER_CLOCKWISE,
            Winding::Cw => vk::FrontFace::CLOCKWISE,
        })
        .depth_bias_enable(bias != DepthBias::default())
        .depth_bias_constant_factor(bias.constant as f32)
        .depth_bias_slope_factor(bias.slope)
        .depth_bias_clamp(bias.clamp)
        .line_width(1.0)
}

fn depth_stencil(state: &DepthStencil) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let face = |face: StencilFace| vk::StencilOpState {
        fail_op: convert::stencil_op(face.fail),
        pass_op: convert::stencil_op(face.pass),
        depth_fail_op: convert::stencil_op(face.depth_fail),
        compare_op: convert::compare(face.compare),
        compare_mask: state.stencil_read_mask.into(),
        write_mask: state.stencil_write_mask.into(),
        reference: 0,
    };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.write || state.compare != Compare::Always)
        .depth_write_enable(state.write)
        .depth_compare_op(convert::compare(state.compare))
        .stencil_test_enable(state.uses_stencil())
        .front(face(state.front))
        .back(face(state.back))
}

fn blend(target: &Option<ColorTarget>) -> Option<vk::PipelineColorBlendAttachmentState> {
    let mut state = vk::PipelineColorBlendAttachmentState::default();
    let Some(target) = target else { return Some(state) };
    // Both number the channels from red in the lowest bit.
    state.color_write_mask = vk::ColorComponentFlags::from_raw(target.channels.bits().into());
    if let Some(blend) = target.blend {
        state.blend_enable = vk::TRUE;
        (state.color_blend_op, state.src_color_blend_factor, state.dst_color_blend_factor) =
            convert::blend(blend.color)?;
        (state.alpha_blend_op, state.src_alpha_blend_factor, state.dst_alpha_blend_factor) =
            convert::blend(blend.alpha)?;
    }
    Some(state)
}
