//! GLSL and SPIR-V reach a browser as WGSL that naga writes, without their offsets and strides. A
//! block that WGSL would lay out another way is refused, since the shader would read the wrong bytes.

use rhi_core::backend::StageInfo;
use rhi_core::backend::failure::Subject;
use rhi_core::{Error, Result, Rule};
use wgpu::naga::proc::Layouter;
use wgpu::naga::{AddressSpace, TypeInner};

use crate::faults::refused;

pub(crate) fn check(call: &str, label: &str, stage: &StageInfo) -> Result<()> {
    if stage.wgsl.is_some() {
        return Ok(());
    }
    let (module, mut layouts) = (stage.module, Layouter::default());
    layouts.update(module.to_ctx()).map_err(|cause| refused(call, label, cause))?;

    // WGSL's size of each type, or `None` if it moves one of its parts. A type comes after its parts.
    let mut sizes: Vec<Option<u32>> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let layout = layouts[handle];
        sizes.push(match &ty.inner {
            TypeInner::Array { base, stride, .. } => {
                sizes[base.index()].filter(|&size| layout.alignment.round_up(size) == *stride).map(|_| layout.size)
            }
            TypeInner::Struct { members, .. } => {
                let end = members.iter().try_fold(0, |end, member| {
                    let size = sizes[member.ty.index()]?;
                    (layouts[member.ty].alignment.round_up(end) == member.offset).then(|| member.offset + size)
                });
                end.map(|end| layout.alignment.round_up(end))
            }
            _ => Some(layout.size),
        });
    }

    for (_, variable) in module.global_variables.iter() {
        let shared =
            matches!(variable.space, AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate);
        if shared && sizes[variable.ty.index()].is_none() {
            let name = module.types[variable.ty].name.as_deref().or(variable.name.as_deref()).unwrap_or("a block");
            let problem = format_args!("`{name}` has padding that WGSL has not, and a browser runs only WGSL.");
            let fix = "Make its arrays of vec4, and put its padding in members of their own.";
            return Err(Error::new(Rule::InvalidLayout, Subject(call, label), problem, fix));
        }
    }
    Ok(())
}
