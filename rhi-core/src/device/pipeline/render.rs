//! Render pipelines.

use super::stage::{Settings, Stage, settings_methods};
use super::targets::FixedState;
use super::{Pipeline, PipelineInner, Recipe, Targets, VertexBufferDesc, VertexNeed, vertex};
use crate::backend::{InterfaceInfo, RenderPipelineInfo};
use crate::device::gpu::within;
use crate::device::lifetime::Shared;
use crate::device::{Device, Shader};
use crate::error::{Subject, error, require};
use crate::reflect::{EntryPoint, Program};
use crate::{ColorTarget, Cull, DepthStencil, Result, Stages, StencilOp, Topology, VertexLayout, Winding};

/// Describes a render pipeline. Anything that is not set comes from the shader, or is WebGPU's default.
#[derive(Clone, Debug, Hash)]
pub struct RenderPipelineDesc {
    settings: Settings,
    vertex: Stage,
    fragment: Option<Stage>,
    buffers: Vec<VertexBufferDesc>,
    state: FixedState,
}

impl RenderPipelineDesc {
    /// Draws triangles with the shader's only vertex entry point and, if it has one, its only
    /// fragment entry point. Vertex inputs are interleaved in slot 0, as they are declared.
    pub fn new(shader: &Shader) -> Self {
        let stage = Stage { shader: shader.clone(), entry: None };
        let has_fragment = shader.0.entry_points().iter().any(|entry| entry.stage == Stages::FRAGMENT);
        Self {
            settings: Settings::default(),
            fragment: has_fragment.then(|| stage.clone()),
            vertex: stage,
            buffers: Vec::new(),
            state: FixedState::default(),
        }
    }

    settings_methods!();

    /// Names the vertex entry point.
    pub fn vertex_entry(mut self, name: &str) -> Self {
        self.vertex.entry = Some(name.into());
        self
    }

    /// Names the fragment entry point.
    pub fn fragment_entry(mut self, name: &str) -> Self {
        self.fragment.get_or_insert_with(|| self.vertex.clone()).entry = Some(name.into());
        self
    }

    /// Takes the fragment stage from another shader.
    pub fn fragment_shader(mut self, shader: &Shader) -> Self {
        self.fragment = Some(Stage { shader: shader.clone(), entry: self.fragment.and_then(|stage| stage.entry) });
        self
    }

    /// Leaves out the fragment stage, to draw depth or stencil alone.
    pub fn without_fragment(self) -> Self {
        Self { fragment: None, ..self }
    }

    /// Describes the next vertex buffer slot, in place of the reflected one.
    pub fn vertex_buffer(mut self, buffer: VertexBufferDesc) -> Self {
        self.buffers.push(buffer);
        self
    }

    /// Adds the colour target of the next location: a format, or a [`ColorTarget`].
    pub fn color(mut self, target: impl Into<ColorTarget>) -> Self {
        self.state.colors.push(Some(target.into()));
        self
    }

    /// Leaves the next location without a target.
    pub fn skip_color(mut self) -> Self {
        self.state.colors.push(None);
        self
    }

    /// Sets the depth and stencil target: a format, or a [`DepthStencil`].
    pub fn depth(mut self, target: impl Into<DepthStencil>) -> Self {
        self.state.depth_stencil = Some(target.into());
        self
    }

    /// Sets how vertices form primitives.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.state.primitive.topology = topology;
        self
    }

    /// Sets which triangles are dropped.
    pub fn cull(mut self, cull: Cull) -> Self {
        self.state.primitive.cull = cull;
        self
    }

    /// Sets the winding of a front face.
    pub fn front(mut self, winding: Winding) -> Self {
        self.state.primitive.front = winding;
        self
    }

    /// Clamps depth instead of clipping it.
    pub fn depth_clamp(mut self) -> Self {
        self.state.primitive.depth_clamp = true;
        self
    }

    /// Sets the samples in each pixel of its targets: 1 or 4.
    pub fn samples(mut self, count: u32) -> Self {
        self.state.multisample.samples = count;
        self
    }

    /// Sets the samples that can be written.
    pub fn sample_mask(mut self, mask: u32) -> Self {
        self.state.multisample.mask = mask;
        self
    }

    /// Turns the first output's alpha into coverage.
    pub fn alpha_to_coverage(mut self) -> Self {
        self.state.multisample.alpha_to_coverage = true;
        self
    }
}

pub(crate) struct RenderRecipe {
    pub targets: Targets,
    pub vertex_needs: Box<[VertexNeed]>,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    vertex: Program,
    fragment: Option<Program>,
    vertex_layouts: Vec<VertexLayout>,
    state: FixedState,
}

impl RenderRecipe {
    pub fn topology(&self) -> Topology {
        self.state.primitive.topology
    }

    pub(super) fn info<'a>(&'a self, label: &'a str, interface: InterfaceInfo<'a>) -> RenderPipelineInfo<'a> {
        let FixedState { primitive, ref colors, depth_stencil, multisample } = self.state;
        RenderPipelineInfo {
            label,
            interface,
            vertex: self.vertex.stage_info(),
            fragment: self.fragment.as_ref().map(Program::stage_info),
            vertex_layouts: &self.vertex_layouts,
            primitive,
            colors: without_trailing_gaps(colors),
            depth_stencil,
            multisample,
        }
    }
}

/// Vulkan counts the gaps too, so a pipeline and a pass must both end at their last target.
pub(crate) fn without_trailing_gaps<T>(colors: &[Option<T>]) -> &[Option<T>] {
    &colors[..colors.iter().rposition(Option::is_some).map_or(0, |last| last + 1)]
}

/// Shaders and fixed-function state, ready to draw with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderPipeline(pub(crate) Pipeline);

impl RenderPipeline {
    /// What it reads from each vertex buffer slot.
    pub fn vertex_layouts(&self) -> &[VertexLayout] {
        &self.inner.recipe.render().vertex_layouts
    }
}

impl Recipe {
    /// The recipe of a [`RenderPipeline`].
    #[inline]
    pub fn render(&self) -> &RenderRecipe {
        match self {
            Self::Render(recipe) => recipe,
            Self::Compute(_) => unreachable!("a render pipeline has a render recipe"),
        }
    }
}

impl std::ops::Deref for RenderPipeline {
    type Target = Pipeline;

    #[inline]
    fn deref(&self) -> &Pipeline {
        &self.0
    }
}

impl Device {
    /// Compiles a render pipeline, unless one with an equal description is alive.
    pub fn render_pipeline(&self, desc: &RenderPipelineDesc) -> Result<RenderPipeline> {
        self.cached_pipeline((Stages::VERTEX, desc), || self.compile_render(desc)).map(RenderPipeline)
    }

    fn compile_render(&self, desc: &RenderPipelineDesc) -> Result<Shared<PipelineInner>> {
        let (gpu, settings, subject) = (self.gpu(), &desc.settings, desc.settings.subject());
        settings.check_constants(&[&desc.vertex].into_iter().chain(&desc.fragment).collect::<Vec<_>>())?;
        let vertex = settings.specialize(gpu, &desc.vertex, Stages::VERTEX)?;
        let fragment =
            desc.fragment.as_ref().map(|stage| settings.specialize(gpu, stage, Stages::FRAGMENT)).transpose()?;
        let stages: Vec<_> = [(&desc.vertex, &vertex)].into_iter().chain(desc.fragment.iter().zip(&fragment)).collect();
        let bindings = settings.bindings(gpu, &stages)?;

        let vertex_layouts = vertex::resolve(subject, gpu.limits(), &desc.buffers, &vertex.entry_point().inputs)?;
        if vertex_layouts.iter().any(|layout| layout.stride == 0 && !layout.attributes.is_empty()) {
            gpu.require_features(subject, crate::Features::ZERO_STRIDE, "a vertex stride of 0")?;
        }
        if desc.state.primitive.topology == Topology::Points {
            let (outputs, limits) = (vertex.entry_point().outputs.len() as u64, gpu.limits());
            let what = "the number of vertex outputs, with one for the size of a point,";
            within(subject, what, outputs + 1, "max_inter_stage_variables", limits.max_inter_stage_variables)?;
        }
        if let Some(fragment) = &fragment {
            check_interface(subject, vertex.entry_point(), fragment.entry_point())?;
        }
        let depth_stencil = desc.state.depth_stencil;
        let recipe = RenderRecipe {
            targets: desc.state.check(gpu, subject, fragment.as_ref().map(Program::entry_point))?,
            vertex_needs: VertexNeed::of(&vertex_layouts),
            writes_depth: depth_stencil.is_some_and(|state| state.write),
            writes_stencil: depth_stencil.is_some_and(|state| {
                let mut ops =
                    [state.front, state.back].into_iter().flat_map(|face| [face.fail, face.depth_fail, face.pass]);
                state.stencil_write_mask != 0 && ops.any(|op| op != StencilOp::Keep)
            }),
            vertex,
            fragment,
            vertex_layouts,
            state: desc.state.clone(),
        };
        self.pipeline(&settings.label, Recipe::Render(Box::new(recipe)), bindings)
    }
}

/// Checks that the vertex stage writes all that the fragment stage reads.
fn check_interface(subject: Subject, vertex: &EntryPoint, fragment: &EntryPoint) -> Result<()> {
    for input in &fragment.inputs {
        let (name, location) = (&input.name, input.location);
        let output = vertex.outputs.iter().find(|output| output.location == location).ok_or_else(|| {
            error!(StageInterface, subject, "`{}` reads `{name}` at @location({location}), which `{}` does not write.", fragment.name, vertex.name;
                "Add that output to the vertex stage.")
        })?;
        let [written, read] = [output, input].map(|side| (side.kind, side.bytes, side.components, side.interpolation));
        require!(written == read, StageInterface, subject,
            "`{name}` at @location({location}) is written as {written:?} but read as {read:?}: kind, bytes, components and interpolation.";
            "Declare it alike in both stages.");
    }
    Ok(())
}
