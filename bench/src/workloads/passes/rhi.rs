//! `passes` on this RHI.

use anyhow::Result;
use rhi_core::{BindGroup, Buffer, BufferUsage, Color, Device, RenderPipeline, Texture};

use super::{COVER, SHADER, SIZE, instance, source};
use crate::setup::rhi;
use crate::workloads::Job;

pub struct Passes {
    device: Device,
    pipeline: RenderPipeline,
    cover: Buffer,
    textures: Vec<Texture>,
    groups: Vec<BindGroup>,
    frame: u32,
}

impl Passes {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let pipeline = rhi::render_pipeline(device, SHADER)?;
        let textures: Vec<_> = (0..=items).map(|_| rhi::target(device, SIZE)).collect::<Result<_>>()?;
        let groups = (0..items).map(|pass| pipeline.group(0).bind("source", &textures[source(pass)]).build());
        let (groups, cover) = (groups.collect::<Result<_, _>>()?, device.buffer_from(BufferUsage::VERTEX, &COVER)?);
        Ok(Self { device: device.clone(), pipeline, cover, textures, groups, frame: 0 })
    }
}

impl Job for Passes {
    fn advance(&mut self, frame: u32) {
        self.frame = frame;
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.device.encoder();
        for (target, group) in self.textures[1..].iter().zip(&self.groups) {
            let mut pass = encoder.render(target.cleared(Color::TRANSPARENT));
            pass.pipeline(&self.pipeline)
                .group(group)
                .vertices(0, &self.cover)
                .draw_instanced(0..3, instance(self.frame));
            pass.end()?;
        }
        self.device.submit(encoder)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.textures[1..].iter().map(|target| target.read().wait()).collect::<Result<Vec<_>, _>>()?.concat())
    }
}
