//! What shaders may use, and which of the device's features each thing needs.

use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};

use super::source::Source;
use crate::error::error;
use crate::{Features, Result, Rule};

/// What every device has.
const CORE: Capabilities = Capabilities::MULTISAMPLED_SHADING.union(Capabilities::LINEAR_INTERPOLATION);

const OPTIONAL: [(Features, Capabilities, &str); 6] = [
    (Features::SHADER_F16, Capabilities::SHADER_FLOAT16, "`f16`"),
    (Features::IMMEDIATES, Capabilities::IMMEDIATES, "`var<immediate>`"),
    (Features::SUBGROUPS, Capabilities::SUBGROUP, "subgroup operations"),
    (Features::DUAL_SOURCE_BLENDING, Capabilities::DUAL_SOURCE_BLENDING, "`@blend_src`"),
    (Features::CUBE_ARRAYS, Capabilities::CUBE_ARRAY_TEXTURES, "a cube array texture"),
    (Features::TEXTURE_NORM16, Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS, "a 16-bit normalised storage format"),
];

fn validator(features: Features) -> Validator {
    let granted = OPTIONAL.iter().filter(|(feature, ..)| features.contains(*feature));
    let capabilities = granted.fold(CORE, |all, (_, capability, _)| all | *capability);
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    if features.contains(Features::SUBGROUPS) {
        validator.subgroup_stages(ShaderStages::COMPUTE | ShaderStages::FRAGMENT);
        validator.subgroup_operations(SubgroupOperationSet::all());
    }
    validator
}

/// Validates a whole module for a device with every feature.
pub(super) fn validate_module(source: &Source, ir: &mut naga::Module) -> Result<ModuleInfo> {
    // naga names only one of two variables that collide. It sees distinct slots, and the pipeline
    // that uses both is refused later with both names.
    let mut slots: Vec<_> = (0..).zip(ir.global_variables.iter()).map(|(binding, _)| (0, binding)).collect();
    let mut swap_slots = |ir: &mut naga::Module| {
        for ((_, variable), (group, binding)) in ir.global_variables.iter_mut().zip(&mut slots) {
            if let Some(slot) = &mut variable.binding {
                std::mem::swap(&mut slot.group, group);
                std::mem::swap(&mut slot.binding, binding);
            }
        }
    };
    swap_slots(ir);
    let info = validator(Features::all()).validate(ir);
    swap_slots(ir);
    info.map_err(|error| source.invalid(Rule::InvalidShader, &error, "Correct the shader at the marked place."))
}

/// Validates one entry point, with its overrides applied, for a device with `features`.
pub(super) fn validate_stage(
    source: &Source,
    ir: &naga::Module,
    entry: &str,
    features: Features,
) -> Result<ModuleInfo> {
    validator(features).validate_resolved_overrides(ir).map_err(|error| {
        let needs = |feature| validator(Features::all() - feature).validate_resolved_overrides(ir).is_err();
        let lacked = OPTIONAL.iter().filter(|(feature, ..)| !features.contains(*feature) && needs(*feature));
        let (names, uses): (Vec<String>, Vec<&str>) = lacked
            .flat_map(|(feature, _, what)| {
                feature.iter_names().map(move |(name, _)| (format!("Features::{name}"), *what))
            })
            .unzip();
        if names.is_empty() || needs(Features::empty()) {
            return source.invalid(Rule::InvalidShader, &error, "Correct the shader, or the values of its overrides.");
        }
        error!(MissingFeature, source.subject(),
            "`{entry}` uses {}, but the device lacks {}.", uses.join(" and "), names.join(" and ");
            "Check `Device::features`, and use another shader where it is missing.")
    })
}
