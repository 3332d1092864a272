//! Entry points: what each one binds, reads and writes.

use naga::valid::FunctionInfo;
use naga::{BuiltIn, Handle, ScalarKind, ShaderStage, TypeInner};

use super::binding::Declared;
use super::source::Source;
use crate::error::error;
use crate::sort::sort_by_rank;
use crate::{NumberKind, Result, Stages};

/// A function that a pipeline stage can run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The function's name.
    pub name: String,
    /// Its one stage.
    pub stage: Stages,
    /// The bindings it uses, as rising indices into [`Module::bindings`](super::Module::bindings).
    pub bindings: Vec<usize>,
    /// Each texture and sampler that it uses together, as such indices, sorted.
    pub sampling: Vec<(usize, usize)>,
    /// The immediate it uses, as an index into [`Module::immediates`](super::Module::immediates).
    pub immediates: Option<usize>,
    /// Its inputs that have a `@location`, in declaration order.
    pub inputs: Vec<Varying>,
    /// Its outputs that have a `@location`, in declaration order.
    pub outputs: Vec<Varying>,
    /// Its workgroup size. A side is 0 while it waits for an override, and outside compute stages.
    pub workgroup_size: [u32; 3],
    /// Whether it returns `@builtin(frag_depth)`.
    pub writes_depth: bool,
    /// Whether it returns `@builtin(sample_mask)`.
    pub writes_sample_mask: bool,
    /// How many of its built-in inputs count as inter-stage variables.
    pub(crate) counted_builtins: u32,
}

/// An input or output of a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Varying {
    /// The name of its parameter or member. A bare return value takes the function's.
    pub name: String,
    /// Its `@location`.
    pub location: u32,
    /// The kind of its scalars.
    pub kind: NumberKind,
    /// Bytes in one scalar.
    pub bytes: u32,
    /// 1 for a scalar, or the length of a vector.
    pub components: u32,
    /// Its `@interpolate`, with the defaults filled in.
    pub interpolation: Interpolation,
    /// Whether it has `@blend_src(1)`.
    pub second_source: bool,
}

impl Varying {
    /// Its type as WGSL spells it, such as `vec3<f32>`.
    pub fn wgsl_type(&self) -> String {
        let letter = match self.kind {
            NumberKind::Float => 'f',
            NumberKind::Uint => 'u',
            NumberKind::Sint => 'i',
        };
        let scalar = format!("{letter}{}", self.bytes * 8);
        if self.components == 1 { scalar } else { format!("vec{}<{scalar}>", self.components) }
    }
}

/// How a value varies across a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// `perspective`, the default for floats.
    Perspective(Sampling),
    /// `linear`.
    Linear(Sampling),
    /// `flat, first`: the value of the first vertex.
    FlatFirst,
    /// `flat, either`: the value of the first or the last vertex.
    FlatEither,
}

/// Where in a pixel a value is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    /// `center`, the default.
    Center,
    /// `centroid`.
    Centroid,
    /// `sample`.
    Sample,
}

pub(super) fn stage_of(source: &Source, entry: &naga::EntryPoint) -> Result<Stages> {
    match entry.stage {
        ShaderStage::Vertex => Ok(Stages::VERTEX),
        ShaderStage::Fragment => Ok(Stages::FRAGMENT),
        ShaderStage::Compute => Ok(Stages::COMPUTE),
        other => Err(error!(InvalidShader, source.subject(),
            "`{}` is a {other:?} stage, and mesh and ray tracing stages are not supported.", entry.name;
            "Use vertex, fragment and compute stages.")),
    }
}

/// Reflects the entry points of a valid module, and gives each binding the stages that use it.
pub(super) fn reflect(
    source: &Source,
    ir: &naga::Module,
    info: &naga::valid::ModuleInfo,
    bindings: &mut Declared,
    immediates: &mut Declared,
) -> Result<Vec<EntryPoint>> {
    let mut index_of = vec![0; ir.global_variables.len()];
    for (index, variable) in bindings.variables.iter().enumerate() {
        index_of[variable.index()] = index;
    }
    let reflect_one = |(index, entry): (usize, &naga::EntryPoint)| {
        let (stage, uses, function) = (stage_of(source, entry)?, info.get_entry_point(index), &entry.function);
        let pairs = uses.sampling_set.iter().map(|key| (index_of[key.image.index()], index_of[key.sampler.index()]));
        let mut sampling: Vec<_> = pairs.collect();
        sort_by_rank(&mut sampling, |&(texture, sampler)| [texture as u64, sampler as u64]);
        let (mut inputs, mut outputs) = (Interface::default(), Interface::default());
        for argument in &function.arguments {
            inputs.add(ir, argument.name.as_deref(), argument.ty, argument.binding.as_ref());
        }
        if let Some(result) = &function.result {
            outputs.add(ir, Some(&entry.name), result.ty, result.binding.as_ref());
        }
        let pending = entry.workgroup_size_overrides.unwrap_or_default();
        Ok(EntryPoint {
            name: entry.name.clone(),
            stage,
            bindings: mark_used(bindings, uses, stage),
            sampling,
            immediates: mark_used(immediates, uses, stage).first().copied(),
            workgroup_size: [0, 1, 2].map(|axis| if pending[axis].is_some() { 0 } else { entry.workgroup_size[axis] }),
            writes_depth: outputs.builtins.contains(&BuiltIn::FragDepth),
            writes_sample_mask: outputs.builtins.contains(&BuiltIn::SampleMask),
            counted_builtins: inputs.builtins.iter().filter(|builtin| takes_a_variable(**builtin)).count() as u32,
            inputs: inputs.varyings,
            outputs: outputs.varyings,
        })
    };
    ir.entry_points.iter().enumerate().map(reflect_one).collect()
}

fn mark_used(declared: &mut Declared, uses: &FunctionInfo, stage: Stages) -> Vec<usize> {
    let used: Vec<usize> =
        (0..declared.list.len()).filter(|&index| !uses[declared.variables[index]].is_empty()).collect();
    for &index in &used {
        declared.list[index].stages |= stage;
    }
    used
}

/// Whether WebGPU counts a fragment stage's built-in input against the inter-stage limit.
fn takes_a_variable(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(builtin, FrontFacing | SampleIndex | SampleMask | PrimitiveIndex | SubgroupInvocationId | SubgroupSize)
}

/// The inputs or the outputs of a function, with structs flattened.
#[derive(Default)]
struct Interface {
    varyings: Vec<Varying>,
    builtins: Vec<BuiltIn>,
}

impl Interface {
    fn add(&mut self, ir: &naga::Module, name: Option<&str>, ty: Handle<naga::Type>, binding: Option<&naga::Binding>) {
        let inner = &ir.types[ty].inner;
        match (binding, inner) {
            (Some(naga::Binding::BuiltIn(builtin)), _) => self.builtins.push(*builtin),
            (Some(&naga::Binding::Location { location, interpolation, sampling, blend_src, .. }), _) => {
                let Some((size, scalar)) = inner.vector_size_and_scalar() else { return };
                let kind = match scalar.kind {
                    ScalarKind::Uint => NumberKind::Uint,
                    ScalarKind::Sint => NumberKind::Sint,
                    _ => NumberKind::Float,
                };
                self.varyings.push(Varying {
                    name: name.unwrap_or_default().into(),
                    location,
                    kind,
                    bytes: scalar.width.into(),
                    components: size.map_or(1, u32::from),
                    interpolation: interpolation_of(kind, interpolation, sampling),
                    second_source: blend_src == Some(1),
                });
            }
            (None, TypeInner::Struct { members, .. }) => {
                for member in members {
                    self.add(ir, member.name.as_deref(), member.ty, member.binding.as_ref());
                }
            }
            (None, _) => {}
        }
    }
}

fn interpolation_of(
    kind: NumberKind,
    written: Option<naga::Interpolation>,
    at: Option<naga::Sampling>,
) -> Interpolation {
    let sampling = match at {
        Some(naga::Sampling::Centroid) => Sampling::Centroid,
        Some(naga::Sampling::Sample) => Sampling::Sample,
        _ => Sampling::Center,
    };
    match written {
        Some(naga::Interpolation::Linear) => Interpolation::Linear(sampling),
        Some(naga::Interpolation::Perspective) | None if kind == NumberKind::Float => {
            Interpolation::Perspective(sampling)
        }
        _ if at == Some(naga::Sampling::Either) => Interpolation::FlatEither,
        _ => Interpolation::FlatFirst,
    }
}
