//! `draw` on blade, which has no bind groups: each draw binds its own uniforms.

use std::sync::Arc;

use anyhow::Result;
use blade_graphics::{self as blade, ShaderBindable, ShaderData};

use super::{SHADER, colors, meshes};
use crate::setup::blade::{Scope, Target};
use crate::workloads::{Job, grid};

struct Material(grid::Color);

impl ShaderData for Material {
    fn layout() -> blade::ShaderDataLayout {
        let binding = blade::ShaderBinding::Plain { size: size_of::<grid::Color>() as u32 };
        blade::ShaderDataLayout { bindings: vec![("material", binding)] }
    }

    fn fill(&self, mut context: blade::PipelineContext) {
        self.0.bind_to(&mut context, 0);
    }
}

pub struct Draw {
    scope: Scope,
    target: Target,
    materials: Vec<Material>,
    meshes: Vec<blade::BufferPiece>,
}

impl Draw {
    pub fn new(context: &Arc<blade::Context>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(context);
        scope.add_render_pipeline(SHADER, &[&Material::layout()])?;
        Ok(Self {
            target: scope.target(grid::size(items))?,
            materials: colors(items).map(Material).collect(),
            meshes: meshes(items).map(|mesh| scope.buffer_from(&mesh).into()).collect(),
            scope,
        })
    }
}

impl Job for Draw {
    fn advance(&mut self, _frame: u32) {
        self.meshes.rotate_left(1);
    }

    fn submit(&mut self) -> Result<()> {
        self.scope.encoder.start();
        {
            let mut pass = self.target.begin_pass(&mut self.scope.encoder);
            let mut pass = pass.with(&self.scope.pipelines[0]);
            for (material, &mesh) in self.materials.iter().zip(&self.meshes) {
                pass.bind(0, material);
                pass.bind_vertex(0, mesh);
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
