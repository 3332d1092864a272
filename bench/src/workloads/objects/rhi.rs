//! `objects` on this RHI: one set of uniforms, whose matrix is found by name once and set before each draw.

use anyhow::Result;
use rhi_core::{Buffer, BufferUsage, Color, Device, RenderPipeline, Texture, Uniforms};

use super::{SHADER, Scene};
use crate::setup::rhi;
use crate::workloads::{Job, grid};

pub struct Objects {
    device: Device,
    scene: Scene,
    target: Texture,
    pipeline: RenderPipeline,
    mesh: Buffer,
    object: Uniforms,
}

impl Objects {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let pipeline = rhi::render_pipeline(device, SHADER)?;
        Ok(Self {
            device: device.clone(),
            scene: Scene::new(items),
            target: rhi::target(device, grid::size(items))?,
            mesh: device.buffer_from(BufferUsage::VERTEX, &grid::TRIANGLE)?,
            object: pipeline.uniforms("object")?,
            pipeline,
        })
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.device.encoder();
        let mut pass = encoder.render(self.target.cleared(Color::TRANSPARENT));
        pass.pipeline(&self.pipeline).vertices(0, &self.mesh);
        let model = self.object.layout().field("model")?;
        for matrix in &self.scene.matrices {
            self.object.set(&model, matrix)?;
            pass.uniforms(&self.object).draw(0..3);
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
