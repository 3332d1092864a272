//! `draw` on raw Vulkan.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;

use super::{SHADER, colors, meshes};
use crate::setup::ash::{Commands, Gpu, Pipeline, Scope, Target};
use crate::workloads::{Job, grid};

pub struct Draw {
    scope: Scope,
    commands: Commands,
    target: Target,
    pipeline: Pipeline,
    sets: Vec<vk::DescriptorSet>,
    meshes: Vec<vk::Buffer>,
}

impl Draw {
    pub fn new(gpu: &Arc<Gpu>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(gpu);
        let layout = scope.set_layout(vk::DescriptorType::UNIFORM_BUFFER, vk::ShaderStageFlags::VERTEX)?;
        let uniforms = colors(items).map(|color| scope.buffer_from(&color, vk::BufferUsageFlags::UNIFORM_BUFFER));
        let uniforms = uniforms.collect::<Result<Vec<_>>>()?;
        let meshes = meshes(items).map(|mesh| scope.buffer_from(&mesh, vk::BufferUsageFlags::VERTEX_BUFFER));
        Ok(Self {
            meshes: meshes.collect::<Result<_>>()?,
            sets: scope.buffer_sets::<grid::Color>(layout, &uniforms)?,
            target: scope.target(grid::size(items))?,
            pipeline: scope.render_pipeline(SHADER, &[layout])?,
            commands: Commands::new(&mut scope)?,
            scope,
        })
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        let (device, point) = (&self.scope.gpu.device, vk::PipelineBindPoint::GRAPHICS);
        let commands = self.commands.begin()?;
        self.commands.begin_pass(&self.target);
        // SAFETY: a pass is open, the sets match the pipeline's layout, and each mesh has three vertices.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline.raw);
            for (&set, &mesh) in self.sets.iter().zip(&self.meshes) {
                device.cmd_bind_descriptor_sets(commands, point, self.pipeline.layout, 0, &[set], &[]);
                device.cmd_bind_vertex_buffers(commands, 0, &[mesh], &[0]);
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
