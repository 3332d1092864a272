//! Shaders with the state that is their own.

use std::sync::Arc;

use parking_lot::Mutex;

use super::variant::Variant;
use super::{Renderer, Slot, stamp};
use crate::error::{Subject, error, suggest};
use crate::reflect::Binding;
use crate::{Blend, Cull, DepthStencil, Format, RenderPipelineDesc, Result, Shader, Topology, Uniforms};

/// Something that a draw can be given by name.
pub(super) struct Variable {
    pub declared: Binding,
    pub immediate: bool,
}

/// A stage's shader, and the name of its entry point if that was given.
pub(super) type Stage = (Shader, Option<String>);

/// A pipeline that leaves formats open: it draws any [`Vertices`](super::Vertices) to any target.
///
/// It is compiled by the first draw with each combination of vertex layouts and target formats. It
/// starts out drawing triangles, with no culling or blending, and keeps the nearest fragment
/// wherever the target has depth.
pub struct Program {
    /// Changes with every setting.
    pub(super) id: u64,
    pub(super) variables: Vec<Variable>,
    pub(super) renderer: Renderer,
    pub(super) vertex: Stage,
    pub(super) fragment: Option<Stage>,
    pub(super) topology: Topology,
    pub(super) blend: Option<Blend>,
    pub(super) depth: Box<dyn Fn(DepthStencil) -> DepthStencil + Send + Sync>,
    pub(super) configure: Box<dyn Fn(RenderPipelineDesc) -> RenderPipelineDesc + Send + Sync>,
    pub(super) label: Box<str>,
    pub(super) variants: Mutex<Vec<Arc<Variant>>>,
}

impl Renderer {
    /// A program from WGSL.
    pub fn program(&self, wgsl: &str) -> Result<Program> {
        Ok(self.program_from(&self.device().shader(wgsl)?))
    }

    /// A program from a shader, which any number of them can share.
    pub fn program_from(&self, shader: &Shader) -> Program {
        let program = Program {
            id: 0,
            variables: Vec::new(),
            renderer: self.clone(),
            vertex: (shader.clone(), None),
            fragment: Some((shader.clone(), None)),
            topology: Topology::default(),
            blend: None,
            depth: Box::new(|depth| depth),
            configure: Box::new(|desc| desc),
            label: "".into(),
            variants: Mutex::default(),
        };
        program.changed(|_| {})
    }
}

impl Program {
    fn changed(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self.refreshed()
    }

    fn refreshed(mut self) -> Self {
        self.variables.clear();
        for (shader, _) in [&self.vertex].into_iter().chain(&self.fragment) {
            let module = shader.reflection();
            for (list, immediate) in [(module.bindings(), false), (module.immediates(), true)] {
                let known = self.variables.len();
                for declared in list {
                    if self.variables[..known].iter().all(|variable| variable.declared.name != declared.name) {
                        self.variables.push(Variable { declared: declared.clone(), immediate });
                    }
                }
            }
        }
        Self { id: stamp(), variants: Mutex::default(), ..self }
    }

    /// Names it in errors and debuggers.
    pub fn label(self, label: &str) -> Self {
        self.changed(|program| program.label = label.into())
    }

    /// Names the vertex entry point, where the shader has several.
    pub fn vertex_entry(self, name: &str) -> Self {
        self.changed(|program| program.vertex.1 = Some(name.into()))
    }

    /// Names the fragment entry point, where the shader has several.
    pub fn fragment_entry(self, name: &str) -> Self {
        self.changed(|program| program.fragment.get_or_insert_with(|| program.vertex.clone()).1 = Some(name.into()))
    }

    /// Takes the fragment stage from another shader.
    pub fn fragment_shader(self, shader: &Shader) -> Self {
        self.changed(|program| {
            program.fragment = Some((shader.clone(), program.fragment.take().and_then(|stage| stage.1)))
        })
    }

    /// Leaves out the fragment stage, to draw depth alone.
    pub fn without_fragment(self) -> Self {
        self.changed(|program| program.fragment = None)
    }

    /// Sets how vertices form primitives. A strip takes its index format from each draw.
    pub fn topology(self, topology: Topology) -> Self {
        self.changed(|program| program.topology = topology)
    }

    /// Sets which triangles are dropped.
    pub fn cull(self, cull: Cull) -> Self {
        self.configure(move |desc| desc.cull(cull))
    }

    /// Blends with every colour attachment instead of replacing it.
    pub fn blend(self, blend: Blend) -> Self {
        self.changed(|program| program.blend = Some(blend))
    }

    /// Changes the depth and stencil tests, as in `.depth(|depth| depth.read_only_depth())`.
    pub fn depth(self, change: impl Fn(DepthStencil) -> DepthStencil + Send + Sync + 'static) -> Self {
        self.changed(|program| {
            let earlier = std::mem::replace(&mut program.depth, Box::new(|depth| depth));
            program.depth = Box::new(move |depth| change(earlier(depth)));
        })
    }

    /// Changes any other setting of its pipelines, as in `.configure(|desc| desc.constant("N", 4))`.
    /// Entry points, vertex buffers and targets are the program's to set.
    pub fn configure(self, change: impl Fn(RenderPipelineDesc) -> RenderPipelineDesc + Send + Sync + 'static) -> Self {
        self.changed(|program| {
            let earlier = std::mem::replace(&mut program.configure, Box::new(|desc| desc));
            program.configure = Box::new(move |desc| change(earlier(desc)));
        })
    }

    /// The shader of its vertex stage.
    pub fn shader(&self) -> &Shader {
        &self.vertex.0
    }

    /// A zeroed value for the `var<uniform>` or `var<immediate>` called `name`. It serves every
    /// program that declares that name with that type, at any group and binding.
    pub fn uniforms(&self, name: &str) -> Result<Uniforms> {
        let in_fragment = |error| self.fragment.as_ref().and_then(|stage| stage.0.uniforms(name).ok()).ok_or(error);
        self.shader().uniforms(name).or_else(in_fragment)
    }

    /// Resolves a variable's name once, for hot loops: `(&slot, &texture)` stands for `(name, &texture)`.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        Ok(Slot { program: self.id, variable: self.find(name)?, name: name.into() })
    }

    /// The index of a variable.
    pub(super) fn find(&self, name: &str) -> Result<usize> {
        self.variables.iter().position(|variable| variable.declared.name == name).ok_or_else(|| {
            error!(UnknownBinding, self.subject(), "{} declares no `{name}`.", self.shader().reflection().name();
                "{}", suggest(name, self.variables.iter().map(|variable| &*variable.declared.name)))
        })
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject("program", &self.label)
    }

    pub(super) fn depth_state(&self, format: Format) -> DepthStencil {
        (self.depth)(DepthStencil::new(format))
    }
}

#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
impl crate::CarryOver for Program {}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Program").field(&self.label).finish()
    }
}
