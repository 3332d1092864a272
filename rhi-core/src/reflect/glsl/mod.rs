//! The GLSL front end: naga's parser, behind checks that keep it from overflowing the stack.

mod blocks;
mod macros;
mod nesting;

use naga::ShaderStage;
use naga::front::glsl::Frontend;

use super::source::Source;
use super::{Module, limits, on_compiler_stack};
use crate::error::{Subject, error};
use crate::{Result, Rule, Stages};

impl Module {
    /// Parses, validates and reflects one stage of Vulkan's GLSL, version 440 to 460.
    ///
    /// Its entry point is `main`, and clip space is WebGPU's. Textures and samplers are declared
    /// apart. A block is bound by its instance's name, or by its own if it has no instance name.
    pub fn glsl(name: &str, source: &str, stage: Stages) -> Result<Self> {
        let subject = Subject("shader", name);
        let stage = match stage {
            Stages::VERTEX => ShaderStage::Vertex,
            Stages::FRAGMENT => ShaderStage::Fragment,
            Stages::COMPUTE => ShaderStage::Compute,
            _ => return Err(error!(EntryPoint, subject, "GLSL has one stage, but {stage:?} was given."; "Give one.")),
        };
        limits::check_size(name, source.len())?;
        on_compiler_stack(subject, || {
            let source = Source::new(name, source);
            macros::check(&source)?;
            nesting::check(&source)?;
            let mut ir = Frontend::default().parse(&stage.into(), &source.text).map_err(|errors| {
                // Later errors mostly follow from the first.
                let (span, problem) =
                    errors.errors.first().map(|first| (first.meta, first.kind.to_string())).unwrap_or_default();
                source.error(Rule::InvalidShader, span, problem, "Correct the shader at the marked place.")
            })?;
            blocks::correct_offsets(&source, &mut ir)?;
            Self::reflect_foreign(source, ir)
        })
    }
}
