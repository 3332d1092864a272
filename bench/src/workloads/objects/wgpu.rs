//! `objects` on wgpu, plain and tuned.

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
    uniforms: Uniforms,
}

enum Uniforms {
    /// As wgpu's tutorials have it: a buffer, a group and a `write_buffer` for each object.
    Separate(Vec<(wgpu::Buffer, wgpu::BindGroup)>),
    /// Tuned: one buffer, written once straight into staging memory, and bound by dynamic offset.
    Shared { buffer: wgpu::Buffer, group: wgpu::BindGroup, stride: usize },
}

impl Objects {
    pub fn new(gpu: &Gpu, items: u32, tuned: bool) -> Self {
        let layout = gpu.uniform_layout::<Matrix>(tuned);
        let uniform = |size: usize| {
            let buffer = gpu.buffer(size as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
            let group = gpu.buffer_group::<Matrix>(&layout, &buffer);
            (buffer, group)
        };
        let uniforms = if tuned {
            let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment;
            let stride = size_of::<Matrix>().next_multiple_of(alignment as usize);
            let (buffer, group) = uniform(stride * items as usize);
            Uniforms::Shared { buffer, group, stride }
        } else {
            Uniforms::Separate((0..items).map(|_| uniform(size_of::<Matrix>())).collect())
        };
        Self {
            gpu: gpu.clone(),
            scene: Scene::new(items),
            target: gpu.target(grid::size(items)),
            pipeline: gpu.render_pipeline(SHADER, &[&layout]),
            mesh: gpu.buffer_from(&grid::TRIANGLE, BufferUsages::VERTEX),
            uniforms,
        }
    }
}

/// Writes every matrix to `buffer`, straight into staging memory.
pub fn write_all(gpu: &Gpu, buffer: &wgpu::Buffer, stride: usize, scene: &Scene) -> Result<()> {
    let staging = gpu.queue.write_buffer_with(buffer, 0, buffer.size().try_into()?);
    let mut staging = staging.context("wgpu gave no staging memory")?;
    for (matrix, offset) in scene.matrices.iter().zip((0..).step_by(stride)) {
        staging.slice(offset..offset + size_of::<Matrix>()).copy_from_slice(bytemuck::bytes_of(matrix));
    }
    Ok(())
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        match self.uniforms {
            Uniforms::Separate(ref uniforms) => {
                let mut pass = self.target.begin_pass(&mut encoder);
                pass.set_pipeline(&self.pipeline);
                pass.set_vertex_buffer(0, self.mesh.slice(..));
                for (matrix, (buffer, group)) in self.scene.matrices.iter().zip(uniforms) {
                    self.gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(matrix));
                    pass.set_bind_group(0, group, &[]);
                    pass.draw(0..3, 0..1);
                }
            }
            Uniforms::Shared { ref buffer, ref group, stride } => {
                write_all(&self.gpu, buffer, stride, &self.scene)?;
                let mut pass = self.target.begin_pass(&mut encoder);
                pass.set_pipeline(&self.pipeline);
                pass.set_vertex_buffer(0, self.mesh.slice(..));
                for index in 0..self.scene.matrices.len() {
                    pass.set_bind_group(0, group, &[(index * stride) as u32]);
                    pass.draw(0..3, 0..1);
                }
            }
        }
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
