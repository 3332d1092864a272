//! The shader of one pipeline stage.

use std::borrow::Cow;

use rhi_core::backend::StageInfo;

use crate::convert;

pub(crate) struct Stage<'a> {
    pub module: wgpu::ShaderModule,
    pub entry: &'a str,
    constants: Vec<(&'a str, f64)>,
}

impl<'a> Stage<'a> {
    /// Compiles a stage with all of wgpu's runtime checks.
    pub fn new(device: &wgpu::Device, label: &str, info: &StageInfo<'a>) -> Self {
        // A browser compiles WGSL itself, and the author's own text gives it the best messages.
        // Natively, the core's module saves parsing it again.
        let (source, constants) = match info.wgsl.filter(|_| cfg!(target_family = "wasm")) {
            Some(wgsl) => {
                let constants = info.constants.iter().map(|(key, value)| (&**key, *value)).collect();
                (wgpu::ShaderSource::Wgsl(for_browser(wgsl, info)), constants)
            }
            None => (wgpu::ShaderSource::Naga(Cow::Owned(info.module.clone())), Vec::new()),
        };
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: convert::label(label), source });
        Self { module, entry: info.entry, constants }
    }

    pub fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        wgpu::PipelineCompilationOptions { constants: &self.constants, zero_initialize_workgroup_memory: true }
    }
}

/// naga lets a shader take derivatives where control flow may not be uniform, and a browser refuses
/// that by default. The directive shares the first line, so messages keep the author's line numbers.
fn for_browser<'a>(wgsl: &'a str, info: &StageInfo) -> Cow<'a, str> {
    use wgpu::naga::diagnostic_filter::{FilterableTriggeringRule, StandardFilterableTriggeringRule};

    let derivatives = FilterableTriggeringRule::Standard(StandardFilterableTriggeringRule::DerivativeUniformity);
    let filters = &info.module.diagnostic_filters;
    let mut global = std::iter::successors(info.module.diagnostic_filter_leaf, |&filter| filters[filter].parent);
    if global.any(|filter| filters[filter].inner.triggering_rule == derivatives) {
        return wgsl.into();
    }
    format!("diagnostic(off, derivative_uniformity); {wgsl}").into()
}
