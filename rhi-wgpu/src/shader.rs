//! The shader of one pipeline stage.

use std::borrow::Cow;

use rhi_core::backend::StageInfo;

use crate::{convert, opengl};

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
                (wgpu::ShaderSource::Wgsl(for_browser(device, wgsl, info).into()), constants)
            }
            None if opengl::drives(device) => (wgpu::ShaderSource::Naga(Cow::Owned(opengl::guarded(info))), Vec::new()),
            None => (wgpu::ShaderSource::Naga(Cow::Owned(info.module.clone())), Vec::new()),
        };
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: convert::label(label), source });
        Self { module, entry: info.entry, constants }
    }

    pub fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        wgpu::PipelineCompilationOptions { constants: &self.constants, zero_initialize_workgroup_memory: true }
    }
}

/// `wgsl` with the directives that make a browser accept what naga does. They share the first line,
/// so messages keep the author's line numbers.
fn for_browser(device: &wgpu::Device, wgsl: &str, info: &StageInfo) -> String {
    use wgpu::naga::diagnostic_filter::{FilterableTriggeringRule, StandardFilterableTriggeringRule};

    // naga allows derivatives where control flow may not be uniform.
    let derivatives = FilterableTriggeringRule::Standard(StandardFilterableTriggeringRule::DerivativeUniformity);
    let filters = &info.module.diagnostic_filters;
    let mut global = std::iter::successors(info.module.diagnostic_filter_leaf, |&filter| filters[filter].parent);
    let decided = global.any(|filter| filters[filter].inner.triggering_rule == derivatives);
    let uniformity = if decided { "" } else { "diagnostic(off, derivative_uniformity); " };
    // naga has subgroup operations without a directive.
    let subgroups = if device.features().contains(wgpu::Features::SUBGROUP) { "enable subgroups; " } else { "" };
    format!("{subgroups}{uniformity}{wgsl}")
}
