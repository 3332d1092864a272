//! `draw` on wgpu.

use std::ops::Range;

use anyhow::Result;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::bundles::Replay;
use super::groups::{self, Regroup};
use super::indirect::{DrawIndirect, STRIDE};
use super::threads::Parallel;
use super::{SHADER, colors, meshes};
use crate::setup::wgpu::{Gpu, Target};
use crate::workloads::{Job, grid};

pub struct Draw {
    gpu: Gpu,
    target: Target,
    pipeline: wgpu::RenderPipeline,
    layout: wgpu::BindGroupLayout,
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
            layout,
        }
    }

    fn record(&self, target: &Target, items: Range<usize>) -> wgpu::CommandBuffer {
        let mut encoder = self.gpu.encoder();
        let mut pass = target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.pipeline);
        for (group, mesh) in self.groups[items.clone()].iter().zip(&self.meshes[items]) {
            pass.set_bind_group(0, group, &[]);
            pass.set_vertex_buffer(0, mesh.slice(..));
            pass.draw(0..3, 0..1);
        }
        drop(pass);
        encoder.finish()
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        self.gpu.queue.submit([self.record(&self.target, 0..self.groups.len())]);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.gpu.read(&self.target.texture)
    }
}

impl Parallel for Draw {
    type Lane = Target;
    type Recorded = wgpu::CommandBuffer;

    fn lane(&mut self, items: u32) -> Result<Target> {
        Ok(self.gpu.target(grid::size(items)))
    }

    fn recorder(&self) -> impl Fn(&Target, Range<usize>) -> Result<wgpu::CommandBuffer> + Sync {
        |target, items| Ok(self.record(target, items))
    }

    fn submit_all(&self, buffers: Vec<wgpu::CommandBuffer>) -> Result<()> {
        self.gpu.queue.submit(buffers);
        Ok(())
    }

    fn picture(&self, target: &Target) -> Result<Vec<u8>> {
        self.gpu.read(&target.texture)
    }
}

impl Regroup for Draw {
    type Sources = Vec<wgpu::Buffer>;
    type Groups = Vec<wgpu::BindGroup>;

    fn sources(&mut self, items: u32) -> Result<Self::Sources> {
        Ok(groups::contents(items).map(|windows| self.gpu.buffer_from(&windows, BufferUsages::UNIFORM)).collect())
    }

    fn make(&self, buffers: &Self::Sources, offset: u64) -> Result<Self::Groups> {
        Ok(buffers.iter().map(|buffer| self.gpu.window_group::<grid::Color>(&self.layout, buffer, offset)).collect())
    }

    /// Tuned, each group is dropped just before the next is made, which then finds its memory at hand.
    fn churn(&mut self, buffers: &Self::Sources, offset: u64) -> Result<()> {
        if !self.gpu.tuned {
            return self.make(buffers, offset).map(drop);
        }
        for (group, buffer) in self.groups.iter_mut().zip(buffers) {
            *group = self.gpu.window_group::<grid::Color>(&self.layout, buffer, offset);
        }
        Ok(())
    }

    fn adopt(&mut self, groups: Self::Groups) {
        self.groups = groups;
    }
}

impl Replay for Draw {
    type Bundle = wgpu::RenderBundle;

    fn bundle(&self) -> Result<wgpu::RenderBundle> {
        let mut bundle = self.target.bundle_encoder(&self.gpu);
        bundle.set_pipeline(&self.pipeline);
        for (group, mesh) in self.groups.iter().zip(&self.meshes) {
            bundle.set_bind_group(0, group, &[]);
            bundle.set_vertex_buffer(0, mesh.slice(..));
            bundle.draw(0..3, 0..1);
        }
        Ok(bundle.finish(&Default::default()))
    }

    fn replay(&self, bundle: &wgpu::RenderBundle) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        self.target.begin_pass(&mut encoder).execute_bundles([bundle]);
        self.gpu.submit(encoder);
        Ok(())
    }
}

impl DrawIndirect for Draw {
    type Buffer = wgpu::Buffer;

    fn mesh(&self, contents: &[u8]) -> Result<wgpu::Buffer> {
        Ok(self.gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage: BufferUsages::VERTEX,
        }))
    }

    fn arguments(&self, contents: &[u8]) -> Result<wgpu::Buffer> {
        Ok(self.gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage: BufferUsages::INDIRECT,
        }))
    }

    fn draw_indirect(&self, mesh: &wgpu::Buffer, arguments: &wgpu::Buffer) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let mut pass = self.target.begin_pass(&mut encoder);
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, mesh.slice(..));
        for (group, offset) in self.groups.iter().chain(&self.groups[..1]).zip((0..).step_by(STRIDE)) {
            pass.set_bind_group(0, group, &[]);
            pass.draw_indirect(arguments, offset);
        }
        drop(pass);
        self.gpu.submit(encoder);
        Ok(())
    }
}
