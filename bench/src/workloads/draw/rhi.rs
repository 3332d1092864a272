//! `draw` on this RHI.

use anyhow::Result;
use rhi_core::{BindGroup, Buffer, BufferUsage, Color, Device, RenderPipeline, Texture};

use super::{SHADER, colors, meshes};
use crate::setup::rhi;
use crate::workloads::{Job, grid};

pub struct Draw {
    device: Device,
    target: Texture,
    pipeline: RenderPipeline,
    groups: Vec<BindGroup>,
    meshes: Vec<Buffer>,
}

impl Draw {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let pipeline = rhi::render_pipeline(device, SHADER)?;
        let group = |color: grid::Color| {
            let uniforms = device.buffer_from(BufferUsage::UNIFORM, &color)?;
            pipeline.group(0).bind("material", &uniforms).build()
        };
        Ok(Self {
            device: device.clone(),
            target: rhi::target(device, grid::size(items))?,
            groups: colors(items).map(group).collect::<Result<_, _>>()?,
            meshes: meshes(items)
                .map(|mesh| device.buffer_from(BufferUsage::VERTEX, &mesh))
                .collect::<Result<_, _>>()?,
            pipeline,
        })
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.device.encoder();
        let mut pass = encoder.render(self.target.cleared(Color::TRANSPARENT));
        pass.pipeline(&self.pipeline);
        for (group, mesh) in self.groups.iter().zip(&self.meshes) {
            pass.group(group).vertices(0, mesh).draw(0..3);
        }
        pass.end()?;
        self.device.submit(encoder)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.target.read().wait()?)
    }
}
