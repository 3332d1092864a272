//! Names for what GLSL and SPIR-V leave unnamed, so that they are reflected as WGSL is.

use super::Module;
use super::source::Source;
use crate::Result;

impl Module {
    pub(super) fn reflect_foreign(source: Source, mut ir: naga::Module) -> Result<Self> {
        let given = |name: &Option<String>| name.clone().filter(|name| !name.is_empty());
        let mut taken = hashbrown::HashSet::new();
        for (_, variable) in ir.global_variables.iter_mut() {
            let name = given(&variable.name).or_else(|| given(&ir.types[variable.ty].name));
            variable.name = match variable.binding {
                Some(slot) => (name.filter(|name| taken.insert(name.clone())))
                    .or_else(|| Some(format!("binding_{}_{}", slot.group, slot.binding))),
                None if variable.space == naga::AddressSpace::Immediate => name.or_else(|| Some("immediates".into())),
                None => continue,
            };
        }
        for (_, constant, _) in ir.overrides.iter_mut_span() {
            constant.name = given(&constant.name).or(constant.id.map(|id| format!("constant_{id}")));
        }
        for entry in &mut ir.entry_points {
            for argument in &mut entry.function.arguments {
                if let Some(naga::Binding::Location { location, .. }) = argument.binding {
                    argument.name = given(&argument.name).or_else(|| Some(format!("location_{location}")));
                }
            }
        }
        Self::reflect(source, ir, None)
    }
}
