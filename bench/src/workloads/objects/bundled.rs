//! `objects-bundled`: `objects` for a program whose list of draws never changes. Each frame writes the matrices to
//! one buffer, and runs a bundle whose draws find theirs by dynamic offset.

use anyhow::{Result, bail};
use rhi_core::{Buffer, BufferUsage, Color, Device, RenderBundle, Texture};
use wgpu::BufferUsages;

use super::{Matrix, SHADER, Scene};
use crate::contender::Contender::{RhiNull, RhiVulkan, RhiWgpu, WgpuTuned};
use crate::setup::{self, Gpu};
use crate::workloads::{Job, Workload, grid};

pub const WORKLOAD: Workload = Workload {
    name: "objects-bundled",
    contenders: &[RhiVulkan, RhiWgpu, WgpuTuned, RhiNull],
    prepare,
    ..super::WORKLOAD
};

fn prepare(gpu: &Gpu, items: u32) -> Result<Box<dyn Job>> {
    Ok(match gpu {
        Gpu::Rhi(device) => Box::new(Rhi::new(device, items)?),
        Gpu::WgpuTuned(gpu) => Box::new(Wgpu::new(gpu, items)),
        Gpu::Wgpu(_) | Gpu::Ash(_) | Gpu::Blade(_) => bail!("it does not run this workload"),
    })
}

fn stride(alignment: u32) -> usize {
    size_of::<Matrix>().next_multiple_of(alignment as usize)
}

struct Rhi {
    scene: Scene,
    target: Texture,
    matrices: Buffer,
    bundle: RenderBundle,
}

impl Rhi {
    fn new(device: &Device, items: u32) -> Result<Self> {
        let (pipeline, stride) =
            (setup::rhi::render_pipeline(device, SHADER)?, stride(device.limits().uniform_alignment));
        let matrices = device.buffer(BufferUsage::UNIFORM, stride as u64 * u64::from(items))?;
        let group = pipeline.group(0).bind_dynamic("object", &matrices).build()?;
        let mut bundle = device.bundle_encoder();
        bundle.pipeline(&pipeline).vertices(0, &device.buffer_from(BufferUsage::VERTEX, &grid::TRIANGLE)?);
        for item in 0..items {
            bundle.group_at(&group, &[item * stride as u32]).draw(0..3);
        }
        let target = setup::rhi::target(device, grid::size(items))?;
        Ok(Self { scene: Scene::new(items), target, matrices, bundle: bundle.finish()? })
    }
}

impl Job for Rhi {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let device = self.target.device();
        let (mut encoder, stride) = (device.encoder(), stride(device.limits().uniform_alignment));
        if stride == size_of::<Matrix>() {
            encoder.write_buffer(&self.matrices, 0, &self.scene.matrices)?;
        } else {
            encoder.write_buffer_with(&self.matrices, |staging| -> Result<()> {
                for (place, matrix) in staging.chunks_mut(stride).zip(&self.scene.matrices) {
                    place[..size_of::<Matrix>()].copy_from_slice(bytemuck::bytes_of(matrix));
                }
                Ok(())
            })?;
        }
        encoder.render(self.target.cleared(Color::TRANSPARENT)).bundle(&self.bundle);
        Ok(device.submit(encoder).map(drop)?)
    }

    fn wait(&mut self) -> Result<()> {
        setup::rhi::wait(self.target.device())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.target.read().wait()?)
    }
}

struct Wgpu {
    gpu: setup::wgpu::Gpu,
    scene: Scene,
    target: setup::wgpu::Target,
    matrices: wgpu::Buffer,
    stride: usize,
    bundle: wgpu::RenderBundle,
}

impl Wgpu {
    fn new(gpu: &setup::wgpu::Gpu, items: u32) -> Self {
        let (layout, target) = (gpu.uniform_layout::<Matrix>(true), gpu.target(grid::size(items)));
        let stride = stride(gpu.device.limits().min_uniform_buffer_offset_alignment);
        let matrices = gpu.buffer(stride as u64 * u64::from(items), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let (pipeline, group) =
            (gpu.render_pipeline(SHADER, &[&layout]), gpu.buffer_group::<Matrix>(&layout, &matrices));
        let mesh = gpu.buffer_from(&grid::TRIANGLE, BufferUsages::VERTEX);
        let mut bundle = target.bundle_encoder(gpu);
        bundle.set_pipeline(&pipeline);
        bundle.set_vertex_buffer(0, mesh.slice(..));
        for item in 0..items {
            bundle.set_bind_group(0, &group, &[item * stride as u32]);
            bundle.draw(0..3, 0..1);
        }
        let bundle = bundle.finish(&Default::default());
        Self { gpu: gpu.clone(), scene: Scene::new(items), target, matrices, stride, bundle }
    }
}

impl Job for Wgpu {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        super::wgpu::write_all(&self.gpu, &self.matrices, self.stride, &self.scene)?;
        let mut encoder = self.gpu.encoder();
        self.target.begin_pass(&mut encoder).execute_bundles([&self.bundle]);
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
