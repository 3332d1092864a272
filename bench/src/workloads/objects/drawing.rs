//! `objects` on the drawing layer: one call for each draw, which is given everything again.

use anyhow::Result;
use rhi_core::draw::{Program, Renderer, Target, TargetDesc, Vertices};
use rhi_core::pack::Field;
use rhi_core::{Color, Device, Format, Uniforms};

use super::{SHADER, Scene};
use crate::setup::rhi;
use crate::workloads::{Job, grid};

struct Objects {
    gpu: Renderer,
    scene: Scene,
    target: Target,
    program: Program,
    mesh: Vertices,
    object: Uniforms,
    /// The matrix's field, unless every name is a string.
    model: Option<Field>,
}

/// Names the field and the variable with strings, in every draw.
pub fn by_name(device: &Device, items: u32) -> Result<Box<dyn Job>> {
    Ok(Box::new(Objects::new(device, items)?))
}

/// Resolves the field once, and lets the uniforms stand for their variable.
pub fn resolved(device: &Device, items: u32) -> Result<Box<dyn Job>> {
    let objects = Objects::new(device, items)?;
    Ok(Box::new(Objects { model: Some(objects.object.layout().field("model")?), ..objects }))
}

impl Objects {
    fn new(device: &Device, items: u32) -> Result<Self> {
        let (gpu, size) = (Renderer::new(device), grid::size(items));
        let program = gpu.program(SHADER)?;
        Ok(Self {
            scene: Scene::new(items),
            target: gpu.target(&TargetDesc::new(size.width, size.height).format(Format::Rgba8Unorm))?,
            mesh: program.vertices().with("position", &grid::TRIANGLE)?,
            object: program.uniforms("object")?,
            model: None,
            program,
            gpu,
        })
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        let mut frame = self.gpu.frame();
        let mut pass = frame.clear(&self.target, Color::TRANSPARENT)?;
        if let Some(model) = &self.model {
            for &matrix in &self.scene.matrices {
                self.object.set(model, matrix)?;
                pass.draw(&self.program, (&self.mesh, &self.object))?;
            }
        } else {
            for &matrix in &self.scene.matrices {
                self.object.set("model", matrix)?;
                pass.draw(&self.program, (&self.mesh, ("object", &self.object)))?;
            }
        }
        pass.end()?;
        frame.submit()?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(self.gpu.device())
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        Ok(self.target.texture().read().wait()?)
    }
}
