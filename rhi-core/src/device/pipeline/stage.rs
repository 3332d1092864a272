//! What the descriptions of both kinds of pipeline share.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Bindings;
use crate::device::Shader;
use crate::device::gpu::Gpu;
use crate::device::layout::Layout;
use crate::error::{Subject, require, suggest};
use crate::reflect::Program;
use crate::{Result, Stages};

/// An entry point of a shader. Without a name, it is the only one for its stage.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub shader: Shader,
    pub entry: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub label: String,
    pub constants: Vec<(String, f64)>,
    pub layouts: Vec<(u32, Arc<Layout>)>,
}

impl Hash for Stage {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shader.0.id, &self.entry).hash(state);
    }
}

impl Hash for Settings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let constants: Vec<_> = self.constants.iter().map(|(key, value)| (key, value.to_bits())).collect();
        let layouts: Vec<_> = self.layouts.iter().map(|(index, layout)| (index, layout.id)).collect();
        (&self.label, constants, layouts).hash(state);
    }
}

impl Settings {
    pub fn subject(&self) -> Subject<'_> {
        Subject("create pipeline", &self.label)
    }

    pub fn specialize(&self, gpu: &Gpu, stage: &Stage, kind: Stages) -> Result<Program> {
        stage.shader.0.specialize(kind, stage.entry.as_deref(), &self.constants, gpu.properties.features, gpu.limits())
    }

    /// Checks that each constant is an override of some stage.
    pub fn check_constants(&self, stages: &[&Stage]) -> Result<()> {
        for (key, _) in &self.constants {
            require!(stages.iter().any(|stage| stage.shader.0.has_override(key)), Override, self.subject(),
                "its shaders have no override `{key}`.";
                "{}", suggest(key, stages.iter().flat_map(|stage| stage.shader.0.override_names())));
        }
        Ok(())
    }

    pub fn bindings(&self, gpu: &Gpu, stages: &[(&Stage, &Program)]) -> Result<Bindings> {
        let stages: Vec<_> = stages.iter().map(|(stage, program)| (&*stage.shader.0, program.entry_point())).collect();
        Bindings::new(gpu, self.subject(), &stages, &self.layouts)
    }
}

/// Gives a description with `settings` the methods that set them.
macro_rules! settings_methods {
    () => {
        /// Names it in errors and debuggers.
        pub fn label(mut self, label: &str) -> Self {
            self.settings.label = label.into();
            self
        }

        /// Sets the `override` with this name or `@id`. For a `bool`, 0 is false.
        pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
            self.settings.constants.retain(|(known, _)| known != name);
            self.settings.constants.push((name.into(), value.into()));
            self
        }

        /// Uses `layout` for `@group(index)` in place of the reflected one, once it is checked
        /// against the shader.
        pub fn layout(mut self, index: u32, layout: &$crate::GroupLayout) -> Self {
            self.settings.layouts.push((index, layout.inner.clone()));
            self
        }
    };
}

pub(super) use settings_methods;

impl std::fmt::Debug for Settings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Settings")
            .field("label", &self.label)
            .field("constants", &self.constants)
            .finish_non_exhaustive()
    }
}
