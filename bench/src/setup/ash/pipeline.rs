//! Shaders, pipelines and descriptor sets.

use anyhow::Result;
use ash::vk;

use super::Scope;
use super::scope::FORMAT;
use crate::setup::Vertex;

/// A pipeline, which lives as long as its scope.
#[derive(Clone, Copy)]
pub struct Pipeline {
    /// The handle.
    pub raw: vk::Pipeline,
    /// Its layout.
    pub layout: vk::PipelineLayout,
}

/// The layout of a set with one binding.
#[derive(Clone, Copy)]
pub struct SetLayout {
    raw: vk::DescriptorSetLayout,
    ty: vk::DescriptorType,
}

impl Scope {
    /// The layout of a set with one binding.
    pub fn set_layout(&mut self, ty: vk::DescriptorType, stages: vk::ShaderStageFlags) -> Result<SetLayout> {
        let bindings =
            [vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1).stage_flags(stages)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: one binding is within every device's limits.
        let raw = unsafe { self.gpu.device.create_descriptor_set_layout(&info, None) }?;
        Ok(SetLayout { raw: self.own(raw, ash::Device::destroy_descriptor_set_layout), ty })
    }

    /// A set for each buffer, which binds the `T` at its start.
    pub fn buffer_sets<T>(&mut self, layout: SetLayout, buffers: &[vk::Buffer]) -> Result<Vec<vk::DescriptorSet>> {
        let count = buffers.len() as u32;
        let sizes = [vk::DescriptorPoolSize { ty: layout.ty, descriptor_count: count }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
        let layouts = vec![layout.raw; buffers.len()];
        // SAFETY: the pool has room for exactly these sets, and each is written before its first use.
        unsafe {
            let pool = self.gpu.device.create_descriptor_pool(&info, None)?;
            self.own(pool, ash::Device::destroy_descriptor_pool);
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let sets = self.gpu.device.allocate_descriptor_sets(&info)?;
            for (&set, &buffer) in sets.iter().zip(buffers) {
                let range = [vk::DescriptorBufferInfo { buffer, offset: 0, range: size_of::<T>() as u64 }];
                let write =
                    vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(layout.ty).buffer_info(&range);
                self.gpu.device.update_descriptor_sets(&[write], &[]);
            }
            Ok(sets)
        }
    }

    /// A pipeline that draws triangles of [`Vertex`] into a [`Target`](super::Target).
    pub fn render_pipeline(&mut self, wgsl: &str, sets: &[SetLayout]) -> Result<Pipeline> {
        let layout = self.pipeline_layout(sets)?;
        let module = self.shader(wgsl)?;
        let stages = [(vk::ShaderStageFlags::VERTEX, c"vertex"), (vk::ShaderStageFlags::FRAGMENT, c"fragment")]
            .map(|(stage, name)| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name));
        let buffers = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let targets =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .push_next(&mut rendering);
        // SAFETY: the state is complete, and a workload's layouts match its shader.
        let created = unsafe { self.gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let raw = created.map_err(|(_, error)| error)?[0];
        Ok(Pipeline { raw: self.own(raw, ash::Device::destroy_pipeline), layout })
    }

    fn pipeline_layout(&mut self, sets: &[SetLayout]) -> Result<vk::PipelineLayout> {
        let sets: Vec<_> = sets.iter().map(|set| set.raw).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the set layouts are this scope's.
        let layout = unsafe { self.gpu.device.create_pipeline_layout(&info, None) }?;
        Ok(self.own(layout, ash::Device::destroy_pipeline_layout))
    }

    fn shader(&mut self, wgsl: &str) -> Result<vk::ShaderModule> {
        let module = naga::front::wgsl::parse_str(wgsl)?;
        let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module)?;
        // naga's defaults flip Y to WebGPU's convention and check no bounds.
        let options = naga::back::spv::Options { fake_missing_bindings: true, ..Default::default() };
        let code = naga::back::spv::write_vec(&module, &info, &options, None)?;
        // SAFETY: naga wrote the code from a validated module.
        let raw =
            unsafe { self.gpu.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None) }?;
        Ok(self.own(raw, ash::Device::destroy_shader_module))
    }
}
