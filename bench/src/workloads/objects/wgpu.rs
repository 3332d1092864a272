//! `objects` on wgpu as its tutorials use it: a buffer, a group and a `write_buffer` for each object.

use anyhow::Result;
use wgpu::BufferUsages;

use super::{Matrix, SHADER, Scene};
use crate::setup::wgpu::{Gpu, Target};
use crate::workloads::{Job, grid};

pub struct Objects {
    gpu: Gpu,
    scene: Scene,
    target: Target,
    pipeline: wgpu::RenderPipeline,
    mesh: wgpu::Buffer,
    uniforms: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
}

impl Objects {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let layout = gpu.uniform_layout::<Matrix>(false);
        let uniform = |_| {
            let buffer = gpu.buffer(size_of::<Matrix>() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
            let group = gpu.buffer_group::<Matrix>(&layout, &buffer);
            (buffer, group)
        };
        Self {
            gpu: gpu.clone(),
            scene: Scene::new(items),
            target: gpu.target(grid::size(items)),
            pipeline: gpu.render_pipeline(SHADER, &[&layout]),
            mesh: gpu.buffer_from(&grid::TRIANGLE, BufferUsages::VERTEX),
            uniforms: (0..items).map(uniform).collect(),
        }
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let mut pass = self.target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.mesh.slice(..));
        for (matrix, (buffer, group)) in self.scene.matrices.iter().zip(&self.uniforms) {
            self.gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(matrix));
            pass.set_bind_group(0, group, &[]);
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
