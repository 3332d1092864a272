//! `draw` on raw Vulkan.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;

use super::groups::{self, Regroup};
use super::threads::Parallel;
use super::{SHADER, colors, meshes};
use crate::setup::ash::{Commands, Gpu, Pipeline, Scope, SetLayout, SetPool, Target};
use crate::workloads::{Job, grid};

pub struct Draw {
    scope: Scope,
    commands: Commands,
    target: Target,
    pipeline: Pipeline,
    layout: SetLayout,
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
            layout,
            scope,
        })
    }

    /// Borrows only what threads can share.
    fn record(&self) -> impl Fn(&Commands, &Target, Range<usize>) -> Result<vk::CommandBuffer> + Sync {
        let (device, point) = (&self.scope.gpu.device, vk::PipelineBindPoint::GRAPHICS);
        let (pipeline, sets, meshes) = (self.pipeline, &self.sets, &self.meshes);
        move |list, target, items| {
            let commands = list.begin()?;
            list.begin_pass(target);
            // SAFETY: a pass is open, the sets match the pipeline's layout, and each mesh has three vertices.
            unsafe {
                device.cmd_bind_pipeline(commands, point, pipeline.raw);
                for (&set, &mesh) in sets[items.clone()].iter().zip(&meshes[items]) {
                    device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &[set], &[]);
                    device.cmd_bind_vertex_buffers(commands, 0, &[mesh], &[0]);
                    device.cmd_draw(commands, 3, 1, 0, 0);
                }
                device.cmd_end_rendering(commands);
            }
            list.end()
        }
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        self.commands.submit_all(&[self.record()(&self.commands, &self.target, 0..self.sets.len())?])
    }

    fn wait(&mut self) -> Result<()> {
        self.commands.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.commands.read(&self.target)
    }
}

impl Parallel for Draw {
    type Lane = (Commands, Target);
    type Recorded = vk::CommandBuffer;

    fn lane(&mut self, items: u32) -> Result<Self::Lane> {
        Ok((Commands::new(&mut self.scope)?, self.scope.target(grid::size(items))?))
    }

    fn recorder(&self) -> impl Fn(&Self::Lane, Range<usize>) -> Result<vk::CommandBuffer> + Sync {
        let record = self.record();
        move |(commands, target), items| record(commands, target, items)
    }

    fn submit_all(&self, buffers: Vec<vk::CommandBuffer>) -> Result<()> {
        self.commands.submit_all(&buffers)
    }

    fn tidy(&self, (commands, _): &Self::Lane) -> Result<()> {
        commands.reset()
    }

    fn picture(&self, (_, target): &Self::Lane) -> Result<Vec<u8>> {
        self.commands.read(target)
    }
}

impl Regroup for Draw {
    type Sources = (SetPool, Vec<vk::Buffer>);
    type Groups = Vec<vk::DescriptorSet>;

    fn sources(&mut self, items: u32) -> Result<Self::Sources> {
        let buffer = |windows| self.scope.buffer_from(&windows, vk::BufferUsageFlags::UNIFORM_BUFFER);
        let buffers = groups::contents(items).map(buffer).collect::<Result<_>>()?;
        Ok((self.scope.set_pool(self.layout, items)?, buffers))
    }

    fn make(&self, (pool, buffers): &Self::Sources, offset: u64) -> Result<Self::Groups> {
        pool.fill::<grid::Color>(&self.scope.gpu, buffers, offset)
    }

    fn adopt(&mut self, sets: Self::Groups) {
        self.sets = sets;
    }
}
