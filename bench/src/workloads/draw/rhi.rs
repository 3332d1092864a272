//! `draw` on this RHI.

use std::ops::Range;

use anyhow::Result;
use rhi_core::{
    BindGroup, Buffer, BufferUsage, Color, Device, Encoder, Indirect, RenderBundle, RenderPipeline, Texture,
};

use super::bundles::Replay;
use super::groups::{self, Regroup};
use super::indirect::{DrawIndirect, STRIDE};
use super::threads::Parallel;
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

    #[inline]
    fn window_group(&self, buffer: &Buffer, offset: u64) -> rhi_core::Result<BindGroup> {
        self.pipeline.group(0).bind("material", buffer.slice(offset..offset + size_of::<grid::Color>() as u64)).build()
    }

    fn record(&self, target: &Texture, items: Range<usize>) -> Result<Encoder> {
        let mut encoder = self.device.encoder();
        let mut pass = encoder.render(target.cleared(Color::TRANSPARENT));
        pass.pipeline(&self.pipeline);
        for (group, mesh) in self.groups[items.clone()].iter().zip(&self.meshes[items]) {
            pass.group(group).vertices(0, mesh).draw(0..3);
        }
        pass.end()?;
        encoder.finish()?;
        Ok(encoder)
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        self.device.submit(self.record(&self.target, 0..self.groups.len())?)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.target.read().wait()?)
    }
}

impl Parallel for Draw {
    type Lane = Texture;
    type Recorded = Encoder;

    fn lane(&mut self, items: u32) -> Result<Texture> {
        rhi::target(&self.device, grid::size(items))
    }

    fn recorder(&self) -> impl Fn(&Texture, Range<usize>) -> Result<Encoder> + Sync {
        |target, items| self.record(target, items)
    }

    fn submit_all(&self, encoders: Vec<Encoder>) -> Result<()> {
        Ok(self.device.submit_all(encoders).map(drop)?)
    }

    fn picture(&self, target: &Texture) -> Result<Vec<u8>> {
        Ok(target.read().wait()?)
    }
}

impl Regroup for Draw {
    type Sources = Vec<Buffer>;
    type Groups = Vec<BindGroup>;

    fn sources(&mut self, items: u32) -> Result<Vec<Buffer>> {
        groups::contents(items).map(|windows| Ok(self.device.buffer_from(BufferUsage::UNIFORM, &windows)?)).collect()
    }

    fn make(&self, buffers: &Vec<Buffer>, offset: u64) -> Result<Vec<BindGroup>> {
        Ok(buffers.iter().map(|buffer| self.window_group(buffer, offset)).collect::<Result<_, _>>()?)
    }

    fn churn(&mut self, buffers: &Vec<Buffer>, offset: u64) -> Result<()> {
        for (index, buffer) in buffers.iter().enumerate() {
            self.groups[index] = self.window_group(buffer, offset)?;
        }
        Ok(())
    }

    fn adopt(&mut self, groups: Vec<BindGroup>) {
        self.groups = groups;
    }

    fn reused(&self) -> u64 {
        self.device.statistics().group_cache_hits
    }
}

impl Replay for Draw {
    type Bundle = RenderBundle;

    fn bundle(&self) -> Result<RenderBundle> {
        let mut bundle = self.device.bundle_encoder();
        bundle.pipeline(&self.pipeline);
        for (group, mesh) in self.groups.iter().zip(&self.meshes) {
            bundle.group(group).vertices(0, mesh).draw(0..3);
        }
        Ok(bundle.finish()?)
    }

    fn replay(&self, bundle: &RenderBundle) -> Result<()> {
        let mut encoder = self.device.encoder();
        encoder.render(self.target.cleared(Color::TRANSPARENT)).bundle(bundle);
        Ok(self.device.submit(encoder).map(drop)?)
    }
}

impl DrawIndirect for Draw {
    type Buffer = Buffer;

    fn mesh(&self, bytes: &[u8]) -> Result<Buffer> {
        Ok(self.device.buffer_from(BufferUsage::VERTEX, bytes)?)
    }

    fn arguments(&self, bytes: &[u8]) -> Result<Buffer> {
        Ok(self.device.buffer_from(BufferUsage::INDIRECT, bytes)?)
    }

    fn draw_indirect(&self, mesh: &Buffer, arguments: &Buffer) -> Result<()> {
        let mut encoder = self.device.encoder();
        let mut pass = encoder.render(self.target.cleared(Color::TRANSPARENT));
        pass.pipeline(&self.pipeline).vertices(0, mesh);
        for (group, offset) in self.groups.iter().chain(&self.groups[..1]).zip((0..).step_by(STRIDE)) {
            pass.group(group).draw_indirect(Indirect::at(arguments, offset));
        }
        pass.end()?;
        Ok(self.device.submit(encoder).map(drop)?)
    }
}
