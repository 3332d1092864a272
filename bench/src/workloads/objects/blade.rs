//! `objects` on blade: each draw binds its matrix as plain data.

use std::sync::Arc;

use anyhow::Result;
use blade_graphics::{self as blade, ShaderBindable, ShaderData};

use super::{Matrix, SHADER, Scene};
use crate::setup::blade::{Scope, Target};
use crate::workloads::{Job, grid};

struct Object(Matrix);

impl ShaderData for Object {
    fn layout() -> blade::ShaderDataLayout {
        let binding = blade::ShaderBinding::Plain { size: size_of::<Matrix>() as u32 };
        blade::ShaderDataLayout { bindings: vec![("object", binding)] }
    }

    fn fill(&self, mut context: blade::PipelineContext) {
        self.0.bind_to(&mut context, 0);
    }
}

pub struct Objects {
    scope: Scope,
    scene: Scene,
    target: Target,
    mesh: blade::Buffer,
}

impl Objects {
    pub fn new(context: &Arc<blade::Context>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(context);
        scope.add_render_pipeline(SHADER, &[&Object::layout()])?;
        Ok(Self {
            scene: Scene::new(items),
            target: scope.target(grid::size(items))?,
            mesh: scope.buffer_from(&grid::TRIANGLE),
            scope,
        })
    }
}

impl Job for Objects {
    fn advance(&mut self, frame: u32) {
        self.scene.advance(frame);
    }

    fn submit(&mut self) -> Result<()> {
        self.scope.encoder.start();
        {
            let mut pass = self.target.begin_pass(&mut self.scope.encoder);
            let mut pass = pass.with(&self.scope.pipelines[0]);
            pass.bind_vertex(0, self.mesh.into());
            for &matrix in &self.scene.matrices {
                pass.bind(0, &Object(matrix));
                pass.draw(0, 3, 0, 1);
            }
        }
        self.scope.submit();
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.scope.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        self.scope.read(self.target)
    }
}
