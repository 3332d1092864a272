//! `draw` on wgpu.

use anyhow::Result;
use wgpu::BufferUsages;

use super::{SHADER, colors, meshes};
use crate::setup::wgpu::{Gpu, Target};
use crate::workloads::{Job, grid};

pub struct Draw {
    gpu: Gpu,
    target: Target,
    pipeline: wgpu::RenderPipeline,
    groups: Vec<wgpu::BindGroup>,
    meshes: Vec<wgpu::Buffer>,
}

impl Draw {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let layout = gpu.uniform_layout::<grid::Color>(false);
        let group = |color| gpu.buffer_group::<grid::Color>(&layout, &gpu.buffer_from(&color, BufferUsages::UNIFORM));
        Self {
            gpu: gpu.clone(),
            target: gpu.target(grid::size(items)),
            pipeline: gpu.render_pipeline(SHADER, &[&layout]),
            groups: colors(items).map(group).collect(),
            meshes: meshes(items).map(|mesh| gpu.buffer_from(&mesh, BufferUsages::VERTEX)).collect(),
        }
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let mut pass = self.target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.pipeline);
        for (group, mesh) in self.groups.iter().zip(&self.meshes) {
            pass.set_bind_group(0, group, &[]);
            pass.set_vertex_buffer(0, mesh.slice(..));
            pass.draw(0..3, 0..1);
        }
        drop(pass);
        self.gpu.submit(encoder);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.gpu.read(&self.target.texture)
    }
}
