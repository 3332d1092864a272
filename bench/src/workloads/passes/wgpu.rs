//! `passes` on wgpu.

use anyhow::Result;

use super::{COVER, SHADER, SIZE, instance, source};
use crate::setup::wgpu::{Gpu, Target};
use crate::workloads::Job;

pub struct Passes {
    gpu: Gpu,
    pipeline: wgpu::RenderPipeline,
    cover: wgpu::Buffer,
    textures: Vec<Target>,
    groups: Vec<wgpu::BindGroup>,
    frame: u32,
}

impl Passes {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let ty = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries =
            &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None }];
        let layout = &gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let textures: Vec<_> = (0..=items).map(|_| gpu.target(SIZE)).collect();
        let group = |pass| {
            let resource = wgpu::BindingResource::TextureView(&textures[source(pass)].view);
            let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        Self {
            gpu: gpu.clone(),
            pipeline: gpu.render_pipeline(SHADER, &[layout]),
            cover: gpu.buffer_from(&COVER, wgpu::BufferUsages::VERTEX),
            groups: (0..items).map(group).collect(),
            textures,
            frame: 0,
        }
    }
}

impl Job for Passes {
    fn advance(&mut self, frame: u32) {
        self.frame = frame;
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        for (target, group) in self.textures[1..].iter().zip(&self.groups) {
            let mut pass = target.begin_pass(&mut encoder);
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.set_vertex_buffer(0, self.cover.slice(..));
            pass.draw(0..3, instance(self.frame));
        }
        self.gpu.submit(encoder);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.textures[1..].iter().map(|target| self.gpu.read(&target.texture)).collect::<Result<Vec<_>>>()?.concat())
    }
}
