//! Compute pipelines.

use super::stage::{Settings, Stage, settings_methods};
use super::{Pipeline, PipelineInner, Recipe};
use crate::device::lifetime::Shared;
use crate::device::{Device, Shader};
use crate::{Result, Stages};

/// Describes a compute pipeline.
#[derive(Clone, Debug, Hash)]
pub struct ComputePipelineDesc {
    settings: Settings,
    stage: Stage,
}

impl ComputePipelineDesc {
    /// Runs the shader's only compute entry point, with reflected layouts.
    pub fn new(shader: &Shader) -> Self {
        Self { settings: Settings::default(), stage: Stage { shader: shader.clone(), entry: None } }
    }

    /// Names the entry point.
    pub fn entry(mut self, name: &str) -> Self {
        self.stage.entry = Some(name.into());
        self
    }

    settings_methods!();
}

/// A compute shader, ready to dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComputePipeline(pub(crate) Pipeline);

impl ComputePipeline {
    /// Its `@workgroup_size`, with overrides applied.
    pub fn workgroup_size(&self) -> [u32; 3] {
        match &self.inner.recipe {
            Recipe::Compute(program) => program.entry_point().workgroup_size,
            Recipe::Render(_) => unreachable!("a compute pipeline has a compute recipe"),
        }
    }
}

impl std::ops::Deref for ComputePipeline {
    type Target = Pipeline;

    #[inline]
    fn deref(&self) -> &Pipeline {
        &self.0
    }
}

impl Device {
    /// Compiles a compute pipeline, unless one with an equal description is alive.
    pub fn compute_pipeline(&self, desc: &ComputePipelineDesc) -> Result<ComputePipeline> {
        self.cached_pipeline((Stages::COMPUTE, desc), || self.compile_compute(desc)).map(ComputePipeline)
    }

    fn compile_compute(&self, desc: &ComputePipelineDesc) -> Result<Shared<PipelineInner>> {
        let (gpu, ComputePipelineDesc { settings, stage }) = (self.gpu(), desc);
        settings.check_constants(&[stage])?;
        let program = settings.specialize(gpu, stage, Stages::COMPUTE)?;
        let bindings = settings.bindings(gpu, &[(stage, &program)])?;
        self.pipeline(&settings.label, Recipe::Compute(Box::new(program)), bindings)
    }
}
