//! `objects` on raw Vulkan: one mapped buffer, bound by dynamic offset.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;

use super::{Matrix, SHADER, Scene};
use crate::setup::ash::{Buffer, Commands, Gpu, Pipeline, Scope, Target};
use crate::workloads::{Job, grid};

pub struct Objects {
    scope: Scope,
    scene: Scene,
    commands: Commands,
    target: Target,
    pipeline: Pipeline,
    mesh: vk::Buffer,
    uniforms: Buffer,
    set: vk::DescriptorSet,
    stride: usize,
}

impl Objects {
    pub fn new(gpu: &Arc<Gpu>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(gpu);
        let layout = scope.set_layout(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, vk::ShaderStageFlags::VERTEX)?;
        let stride = size_of::<Matrix>().next_multiple_of(gpu.limits.min_uniform_buffer_offset_alignment as usize);
        let uniforms =
            scope.buffer(stride * items as usize, vk::BufferUsageFlags::UNIFORM_BUFFER, MemoryLocation::CpuToGpu)?;
        Ok(Self {
            scene: Scene::new(items),
            target: scope.target(grid::size(items))?,
            pipeline: scope.render_pipeline(SHADER, &[layout])?,
            mesh: scope.buffer_from(&grid::TRIANGLE, vk::BufferUsageFlags::VERTEX_BUFFER)?,
            set: scope.buffer_sets::<Matrix>(layout, &[uniforms.raw])?[0],
            commands: Commands::new(&mut scope)?,
            uniforms,
            stride,
            scope,
        })
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let (device, point) = (&self.scope.gpu.device, vk::PipelineBindPoint::GRAPHICS);
        let mapped = self.uniforms.mapped()?;
        let commands = self.commands.begin()?;
        self.commands.begin_pass(&self.target);
        // SAFETY: a pass is open and the set matches the pipeline's layout. The buffer has an aligned place for each
        // matrix, and the frame that last read it was awaited.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline.raw);
            device.cmd_bind_vertex_buffers(commands, 0, &[self.mesh], &[0]);
            for (index, &matrix) in self.scene.matrices.iter().enumerate() {
                let offset = index * self.stride;
                mapped.add(offset).cast().write_unaligned(matrix);
                device.cmd_bind_descriptor_sets(
                    commands,
                    point,
                    self.pipeline.layout,
                    0,
                    &[self.set],
                    &[offset as u32],
                );
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
            device.cmd_end_rendering(commands);
        }
        self.commands.submit()
    }

    fn wait(&mut self) -> Result<()> {
        self.commands.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.commands.read(&self.target)
    }
}
