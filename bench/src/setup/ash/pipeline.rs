//! Shaders, pipelines and descriptor sets.

use anyhow::Result;
use ash::vk;

use super::scope::FORMAT;
use super::{Gpu, Scope};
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

/// A descriptor pool, which lives as long as its scope.
pub struct SetPool {
    raw: vk::DescriptorPool,
    ty: vk::DescriptorType,
    layouts: Vec<vk::DescriptorSetLayout>,
}

impl SetPool {
    /// Frees its sets, which no work uses, and makes one for the `T` at `offset` in each of as many buffers.
    pub fn fill<T>(&self, gpu: &Gpu, buffers: &[vk::Buffer], offset: u64) -> Result<Vec<vk::DescriptorSet>> {
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.raw).set_layouts(&self.layouts);
        // SAFETY: the pool has room for exactly these sets, and each is written before its first use.
        unsafe {
            gpu.device.reset_descriptor_pool(self.raw, vk::DescriptorPoolResetFlags::empty())?;
            let sets = gpu.device.allocate_descriptor_sets(&info)?;
            for (&set, &buffer) in sets.iter().zip(buffers) {
                let range = [vk::DescriptorBufferInfo { buffer, offset, range: size_of::<T>() as u64 }];
                let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(self.ty).buffer_info(&range);
                gpu.device.update_descriptor_sets(&[write], &[]);
            }
            Ok(sets)
        }
    }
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
        let pool = self.set_pool(layout, buffers.len() as u32)?;
        pool.fill::<T>(&self.gpu, buffers, 0)
    }

    /// A pool with room for `count` sets.
    pub fn set_pool(&mut self, layout: SetLayout, count: u32) -> Result<SetPool> {
        let sizes = [vk::DescriptorPoolSize { ty: layout.ty, descriptor_count: count }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
        // SAFETY: the pool is not empty.
        let raw = unsafe { self.gpu.device.create_descriptor_pool(&info, None) }?;
        let raw = self.own(raw, ash::Device::destroy_descriptor_pool);
        Ok(SetPool { raw, ty: layout.ty, layouts: vec![layout.raw; count as usize] })
    }

    /// A pipeline that runs the entry point `compute`.
    pub fn compute_pipeline(&mut self, wgsl: &str, sets: &[SetLayout]) -> Result<Pipeline> {
        let (layout, module) = (self.pipeline_layout(sets)?, self.shader(wgsl)?);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(c"compute")).layout(layout);
        // SAFETY: a workload's layouts match its shader.
        let created = unsafe { self.gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        let raw = created.map_err(|(_, error)| error)?[0];
        Ok(Pipeline { raw: self.own(raw, ash::Device::destroy_pipeline), layout })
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
