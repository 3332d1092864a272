//! Shaders.

use std::sync::Arc;

use super::Device;
use crate::Result;
use crate::reflect::Module;

/// A parsed and checked shader module. It holds nothing of a GPU, so any device can use it.
#[derive(Clone)]
pub struct Shader(pub(super) Arc<Module>);

impl Shader {
    /// What it declares.
    pub fn reflection(&self) -> &Module {
        &self.0
    }
}

impl From<Module> for Shader {
    fn from(module: Module) -> Self {
        Self(Arc::new(module))
    }
}

impl std::fmt::Debug for Shader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Shader").field(&self.0.name()).finish()
    }
}

impl Device {
    /// Parses and checks WGSL.
    pub fn shader(&self, source: &str) -> Result<Shader> {
        self.labeled_shader("shader.wgsl", source)
    }

    /// Parses and checks WGSL, which errors then call `label`.
    pub fn labeled_shader(&self, label: &str, source: &str) -> Result<Shader> {
        Module::wgsl(label, source).map(Shader::from)
    }

    /// Reads a shader from a file, as [`Module::load`] does.
    #[cfg(not(target_family = "wasm"))]
    pub fn load_shader(&self, path: impl AsRef<std::path::Path>) -> Result<Shader> {
        Module::load(path).map(Shader::from)
    }
}
