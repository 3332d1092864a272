//! `objects` on tuned wgpu: one buffer, written once straight into staging memory, and bound by dynamic offset.

use anyhow::{Context, Result};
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
    uniforms: wgpu::Buffer,
    group: wgpu::BindGroup,
    stride: usize,
}

impl Objects {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let layout = gpu.uniform_layout::<Matrix>(true);
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment;
        let stride = size_of::<Matrix>().next_multiple_of(alignment as usize);
        let uniforms = gpu.buffer(stride as u64 * u64::from(items), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        Self {
            gpu: gpu.clone(),
            scene: Scene::new(items),
            target: gpu.target(grid::size(items)),
            pipeline: gpu.render_pipeline(SHADER, &[&layout]),
            mesh: gpu.buffer_from(&grid::TRIANGLE, BufferUsages::VERTEX),
            group: gpu.buffer_group::<Matrix>(&layout, &uniforms),
            uniforms,
            stride,
        }
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let size = self.uniforms.size().try_into()?;
        let mut staging =
            self.gpu.queue.write_buffer_with(&self.uniforms, 0, size).context("wgpu gave no staging memory")?;
        for (index, matrix) in self.scene.matrices.iter().enumerate() {
            let offset = index * self.stride;
            staging.slice(offset..offset + size_of::<Matrix>()).copy_from_slice(bytemuck::bytes_of(matrix));
        }
        drop(staging);

        let mut pass = self.target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.mesh.slice(..));
        for index in 0..self.scene.matrices.len() {
            pass.set_bind_group(0, &self.group, &[(index * self.stride) as u32]);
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
