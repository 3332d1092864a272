//! One entry point made ready for one device.

pub mod stage;

use std::sync::Arc;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::compact::{KeepUnused, compact};

use self::stage::StageInfo;
use super::source::Source;
use super::types::Types;
use super::{EntryPoint, Module, Varying, capabilities, on_compiler_stack};
use crate::error::{error, require, suggest};
use crate::pack::Layouter;
use crate::sort::sort_by_rank;
use crate::{Error, Features, Limits, Result, Rule, Stages};

/// An entry point with its overrides applied, which is within a device's features and limits.
pub(crate) struct Program {
    entry: EntryPoint,
    ir: naga::Module,
    info: naga::valid::ModuleInfo,
    /// The source, if it is WGSL.
    wgsl: Option<Arc<Source>>,
    constants: Vec<(String, f64)>,
}

impl Program {
    /// The entry point, with its workgroup size resolved. Its indices refer to the [`Module`].
    pub fn entry_point(&self) -> &EntryPoint {
        &self.entry
    }

    /// What a backend compiles.
    pub fn stage_info(&self) -> StageInfo<'_> {
        StageInfo {
            entry: &self.entry.name,
            module: &self.ir,
            info: &self.info,
            wgsl: self.wgsl.as_ref().map(|source| &*source.text),
            constants: &self.constants,
        }
    }
}

impl Module {
    /// Prepares the entry point called `entry`, or else the only one of `stage`.
    ///
    /// `constants` go by name or `@id`, and the last value for each wins. Those that this module
    /// does not declare are ignored, as another stage's module may declare them.
    pub(crate) fn specialize(
        &self,
        stage: Stages,
        entry: Option<&str>,
        constants: &[(String, f64)],
        features: Features,
        limits: &Limits,
    ) -> Result<Program> {
        let index = self.choose(stage, entry)?;
        let mut entry = self.entry_points()[index].clone();
        self.check_bindings(&entry)?;
        let constants = self.own_constants(constants)?;

        let chosen = Some((self.ir.entry_points[index].stage, &*entry.name));
        let (ir, info) = on_compiler_stack(self.source.subject(), || {
            let (ir, _) = process_overrides(&self.ir, &self.info, chosen, &constants.iter().cloned().collect())
                .map_err(|error| self.override_error(&entry, &error))?;
            let mut ir = ir.into_owned();
            compact(&mut ir, KeepUnused::No);
            let info = capabilities::validate_stage(&self.source, &ir, &entry.name, features)?;
            Ok((ir, info))
        })?;
        super::downlevel::check(&self.source, &ir, &info, &entry, features)?;
        entry.workgroup_size = ir.entry_points[0].workgroup_size;

        let check = LimitCheck { module: self, entry: &entry, limits };
        check.immediates()?;
        if stage == Stages::COMPUTE { check.workgroup(&ir) } else { check.varyings() }?;
        Ok(Program { entry, ir, info, wgsl: self.is_wgsl.then(|| self.source.clone()), constants })
    }

    fn choose(&self, stage: Stages, name: Option<&str>) -> Result<usize> {
        let (all, subject, kind) = (self.entry_points(), self.source.subject(), stage_name(stage));
        let fitting: Vec<usize> = (0..all.len()).filter(|&index| all[index].stage == stage).collect();
        let names = || fitting.iter().map(|&index| &*all[index].name);
        let Some(name) = name else {
            return match fitting[..] {
                [only] => Ok(only),
                [] => Err(error!(EntryPoint, subject, "it has no {kind} entry point."; "Mark a function `@{kind}`.")),
                _ => Err(error!(EntryPoint, subject,
                    "it has {} {kind} entry points, and none was named.", fitting.len();
                    "{}", suggest("", names()))),
            };
        };
        fitting.iter().copied().find(|&index| all[index].name == name).ok_or_else(|| {
            match all.iter().find(|entry| entry.name == name) {
                Some(other) => error!(EntryPoint, subject,
                    "`{name}` is a {} entry point, not a {kind} one.", stage_name(other.stage);
                    "{}", suggest("", names())),
                None => error!(EntryPoint, subject, "no {kind} entry point `{name}`."; "{}", suggest(name, names())),
            }
        })
    }

    fn check_bindings(&self, entry: &EntryPoint) -> Result<()> {
        let all = self.bindings();
        let span = |index: usize| self.ir.global_variables.get_span(self.bindings.variables[index]);
        // Bindings are sorted by slot, so two that collide are neighbours.
        for pair in entry.bindings.windows(2) {
            let (first, second) = (&all[pair[0]], &all[pair[1]]);
            if (first.group, first.binding) == (second.group, second.binding) {
                return Err(self.source.labelled_error(
                    Rule::BindingCollision,
                    &mut [(span(pair[1]), ""), (span(pair[0]), "")].into_iter(),
                    &format_args!(
                        "`{}` uses both `{}` and `{}`, which are at @group({}) @binding({}).",
                        entry.name, first.name, second.name, first.group, first.binding
                    ),
                    &"Give one of them another binding number.",
                ));
            }
        }
        match entry.bindings.iter().find(|&&index| entry.stage == Stages::VERTEX && all[index].ty.is_writable()) {
            Some(&index) => Err(self.source.error(
                Rule::VertexStageWrites,
                span(index),
                format_args!("the vertex stage `{}` uses `{}`, which is writable.", entry.name, all[index].name),
                "Declare it with `read` access, and write it from a compute or fragment stage through another variable.",
            )),
            None => Ok(()),
        }
    }

    /// The constants that this module declares, checked and keyed as WebGPU keys them.
    fn own_constants(&self, constants: &[(String, f64)]) -> Result<Vec<(String, f64)>> {
        let mut own = Vec::new();
        for (key, value) in constants {
            if let Some(index) = self.override_index(key) {
                self.overrides()[index].check(&self.source, *value)?;
                own.push((index, *value));
            }
        }
        // The last value that is given for an override counts.
        own.reverse();
        sort_by_rank(&mut own, |&(index, _)| [index as u64, 0]);
        own.dedup_by_key(|(index, _)| *index);
        Ok(own.into_iter().map(|(index, value)| (self.overrides()[index].key(), value)).collect())
    }

    #[cold]
    fn override_error(&self, entry: &EntryPoint, error: &PipelineConstantError) -> Error {
        let (subject, fix) = (self.source.subject(), "Give the overrides other values.");
        match error {
            PipelineConstantError::MissingValue(key) => {
                let (name, line) = self.find_override(key).map_or((key, 0), |found| (&found.name, found.line));
                error!(Override, subject,
                    "`{}` uses override `{name}`, which has no default in {}:{line} and was given no value.",
                        entry.name, self.name();
                    "Give it a value in the pipeline's constants, or a default in the shader.")
            }
            PipelineConstantError::ValidationError(error) => self.source.invalid(Rule::Override, error, fix),
            _ => {
                error!(Override, subject, "with its overrides applied, `{}` is invalid: {error}.", entry.name; "{fix}")
            }
        }
    }
}

fn stage_name(stage: Stages) -> &'static str {
    match stage {
        Stages::VERTEX => "vertex",
        Stages::FRAGMENT => "fragment",
        _ => "compute",
    }
}

struct LimitCheck<'a> {
    module: &'a Module,
    entry: &'a EntryPoint,
    limits: &'a Limits,
}

/// Refuses an amount above the limit that is named: `at_most!(self, amount, limit, "what"; "fix")`.
macro_rules! at_most {
    ($check:ident, $amount:expr, $limit:ident, $($what:expr),+; $fix:literal) => {
        require!($amount as u64 <= u64::from($check.limits.$limit), LimitExceeded, $check.module.source.subject(),
            "`{}` {}, but `{}` is {}.",
                $check.entry.name, format_args!($($what),+), stringify!($limit), $check.limits.$limit;
            $fix);
    };
}

impl LimitCheck<'_> {
    fn immediates(&self) -> Result<()> {
        let Some(index) = self.entry.immediates else { return Ok(()) };
        let immediate = &self.module.immediates()[index];
        at_most!(self, immediate.min_size, max_immediate_size,
            "uses the {} bytes of `{}`", immediate.min_size, immediate.name;
            "Move some of it to a uniform.");
        Ok(())
    }

    fn workgroup(&self, ir: &naga::Module) -> Result<()> {
        let [x, y, z] = self.entry.workgroup_size;
        at_most!(self, x, max_workgroup_size_x, "has a workgroup {x} wide"; "Use more, smaller workgroups.");
        at_most!(self, y, max_workgroup_size_y, "has a workgroup {y} high"; "Use more, smaller workgroups.");
        at_most!(self, z, max_workgroup_size_z, "has a workgroup {z} deep"; "Use more, smaller workgroups.");
        let invocations = (u64::from(x) * u64::from(y)).saturating_mul(z.into());
        at_most!(self, invocations, max_workgroup_invocations,
            "has {x} x {y} x {z} = {invocations} invocations in a workgroup";
            "Use more, smaller workgroups.");

        // naga gives `bool` one byte, where WGSL and drivers give it four.
        let types = Types::new(&self.module.source, ir, &self.module.attributes)?;
        let (mut layouter, mut bytes) = (Layouter::internal(), 0_u64);
        for (_, variable) in ir.global_variables.iter() {
            if let (naga::AddressSpace::WorkGroup, Some(ty)) = (variable.space, types.get(variable.ty)) {
                bytes = bytes.saturating_add(layouter.layout(ty)?.size().div_ceil(16).saturating_mul(16));
            }
        }
        at_most!(self, bytes, max_workgroup_storage,
            "uses {bytes} bytes of workgroup memory";
            "Use smaller `var<workgroup>` arrays.");
        Ok(())
    }

    fn varyings(&self) -> Result<()> {
        let EntryPoint { inputs, outputs, stage, counted_builtins, .. } = self.entry;
        let passed = if *stage == Stages::VERTEX {
            for Varying { name, location, .. } in inputs {
                at_most!(self, u64::from(*location) + 1, max_vertex_attributes,
                    "reads `{name}` at @location({location})";
                    "Use locations below that limit.");
            }
            outputs
        } else {
            for Varying { name, location, .. } in outputs {
                at_most!(self, u64::from(*location) + 1, max_color_attachments,
                    "writes `{name}` to @location({location})";
                    "Use locations below that limit.");
            }
            inputs
        };
        for Varying { name, location, .. } in passed {
            at_most!(self, u64::from(*location) + 1, max_inter_stage_variables,
                "has `{name}` at @location({location})";
                "Use locations below that limit, packing values into `vec4`s if need be.");
        }
        at_most!(self, passed.len() as u64 + u64::from(*counted_builtins), max_inter_stage_variables,
            "has {} inter-stage variables and {counted_builtins} built-in inputs that count as such", passed.len();
            "Pack values into `vec4`s.");
        Ok(())
    }
}

#[cfg(test)]
mod tests;
