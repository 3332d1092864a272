//! The resources that a shader declares.

use naga::common::wgsl::TypeContext;
use naga::{AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, ScalarKind, TypeInner};

use super::source::{Source, position};
use super::types::{AsDeclared, Types};
use crate::error::error;
use crate::pack::{Layout, Layouter, Rules};
use crate::sort::sort_by_rank;
use crate::{BindingType, Error, Format, Result, SampleType, SamplerType, Stages, StorageAccess, ViewDimension};

/// A buffer, texture or sampler that a shader declares, or a `var<immediate>`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's name.
    pub name: String,
    /// Its `@group`, or 0 for an immediate.
    pub group: u32,
    /// Its `@binding`, or 0 for an immediate.
    pub binding: u32,
    /// Its type, as far as a shader can tell: never dynamic, and filterable where it could be.
    /// An immediate counts as a uniform.
    pub ty: BindingType,
    /// The stages of the entry points that use it.
    pub stages: Stages,
    /// The layout of a buffer or an immediate.
    pub layout: Option<Layout>,
    /// The fewest bytes that can be bound, or 0 for a texture or sampler.
    pub min_size: u64,
    /// Its type as WGSL spells it, such as `texture_2d<f32>`.
    pub wgsl_type: String,
    /// The line that declares it, counted from 1.
    pub line: u32,
}

/// Bindings, each with the variable that declares it.
#[derive(Default)]
pub(super) struct Declared {
    pub list: Vec<Binding>,
    pub variables: Vec<Handle<GlobalVariable>>,
}

/// A module's bindings, sorted by slot, and its immediates. Their stages are still empty.
pub(super) fn declared(
    source: &Source,
    ir: &naga::Module,
    types: &Types,
    is_wgsl: bool,
) -> Result<(Declared, Declared)> {
    let mut variables: Vec<_> = ir.global_variables.iter().collect();
    sort_by_rank(&mut variables, |&(handle, variable)| {
        let slot = variable.binding.map_or(0, |slot| u64::from(slot.group) << 32 | u64::from(slot.binding));
        [slot, position(ir.global_variables.get_span(handle))]
    });
    let (mut uniform, mut storage) = (
        (Layouter::new(Rules::WgslUniform), AsDeclared::new(Rules::Std140)),
        (Layouter::new(Rules::WgslStorage), AsDeclared::new(Rules::Std430)),
    );
    let (mut bindings, mut immediates) = (Declared::default(), Declared::default());
    for (handle, variable) in variables {
        let (name, span) = (variable.name.clone().unwrap_or_default(), ir.global_variables.get_span(handle));
        let located = |error: Error| source.locate(span, format_args!("`{name}`"), &error);
        let inner = &ir.types[variable.ty].inner;
        if matches!(inner, TypeInner::BindingArray { .. }) {
            return Err(located(unsupported("binding arrays", "Use an array texture, or separate bindings.")));
        }
        let (ty, layouter) = match variable.space {
            AddressSpace::Uniform => (BindingType::Uniform { dynamic: false }, Some(&mut uniform)),
            AddressSpace::Immediate => (BindingType::Uniform { dynamic: false }, Some(&mut storage)),
            AddressSpace::Storage { access } => {
                let writable = access.contains(naga::StorageAccess::STORE);
                (BindingType::Storage { writable, dynamic: false }, Some(&mut storage))
            }
            AddressSpace::Handle => (handle_type(inner).map_err(located)?, None),
            _ => continue,
        };
        let wgsl_type =
            types.get(variable.ty).map_or_else(|| ir.to_ctx().type_to_string(variable.ty), |ty| ty.to_string());
        let layout = layouter.map(|(layouter, as_declared)| match types.get(variable.ty) {
            Some(ty) if is_wgsl => layouter.layout(ty),
Some(_) => as_declared.layout(ir, types, variable.ty),
            None => Err(error!(InvalidLayout, "",
                "a buffer cannot hold {wgsl_type}.";
                "Use `f32`, `f16`, `u32` and `i32`, in vectors, matrices, structs and arrays whose length is no override.")),
        });
        let layout = layout.transpose().map_err(located)?;
        let (group, binding) = variable.binding.map_or((0, 0), |slot| (slot.group, slot.binding));
        let (min_size, line) = (layout.as_ref().map_or(0, Layout::size), source.line(span));
        let into = if variable.space == AddressSpace::Immediate { &mut immediates } else { &mut bindings };
        into.list.push(Binding {
            name,
            group,
            binding,
            ty,
            stages: Stages::empty(),
            layout,
            min_size,
            wgsl_type,
            line,
        });
        into.variables.push(handle);
    }
    Ok((bindings, immediates))
}

fn unsupported(what: &str, fix: &str) -> Error {
    error!(InvalidShader, "", "{what} are not supported."; "{fix}")
}

fn handle_type(inner: &TypeInner) -> Result<BindingType> {
    let (dim, arrayed, class) = match *inner {
        TypeInner::Sampler { comparison: true } => return Ok(BindingType::Sampler(SamplerType::Comparison)),
        TypeInner::Sampler { comparison: false } => return Ok(BindingType::Sampler(SamplerType::Filtering)),
        TypeInner::Image { dim, arrayed, class } => (dim, arrayed, class),
        TypeInner::AccelerationStructure { .. } => {
            return Err(unsupported("acceleration structures", "Keep the scene in a storage buffer."));
        }
        _ => {
            return Err(error!(InvalidShader, "",
                "it holds data, but has no address space.";
                "Write `var<uniform>`, `var<storage>`, `var<private>` or `var<workgroup>`."));
        }
    };
    let dimension = match (dim, arrayed) {
        (ImageDimension::D1, false) => ViewDimension::D1,
        (ImageDimension::D2, false) => ViewDimension::D2,
        (ImageDimension::D2, true) => ViewDimension::D2Array,
        (ImageDimension::D3, false) => ViewDimension::D3,
        (ImageDimension::Cube, false) => ViewDimension::Cube,
        (ImageDimension::Cube, true) => ViewDimension::CubeArray,
        (_, true) => return Err(unsupported("arrays of 1D and 3D textures", "Use a 2D array.")),
    };
    let (sample, multi) = match class {
        ImageClass::Sampled { kind: ScalarKind::Uint, multi } => (SampleType::Uint, multi),
        ImageClass::Sampled { kind: ScalarKind::Sint, multi } => (SampleType::Sint, multi),
        ImageClass::Sampled { multi, .. } => (SampleType::Float, multi),
        ImageClass::Depth { multi } => (SampleType::Depth, multi),
        ImageClass::External => return Err(unsupported("external textures", "Use `texture_2d<f32>`.")),
        ImageClass::Storage { format, access } => {
            return Ok(BindingType::StorageTexture {
                dimension,
                format: storage_format(format)?,
                access: storage_access(access)?,
            });
        }
    };
    match (multi, dimension) {
        (false, _) => Ok(BindingType::Texture { dimension, sample }),
        (true, ViewDimension::D2) => Ok(BindingType::MultisampledTexture { sample }),
        (true, _) => Err(unsupported("multisampled array textures", "Bind one layer.")),
    }
}

fn storage_access(access: naga::StorageAccess) -> Result<StorageAccess> {
    match access {
        naga::StorageAccess::LOAD => Ok(StorageAccess::Read),
        naga::StorageAccess::STORE => Ok(StorageAccess::Write),
        _ if access.contains(naga::StorageAccess::ATOMIC) => {
            Err(unsupported("atomic textures", "Use a storage buffer of `atomic<u32>`."))
        }
        _ => Ok(StorageAccess::ReadWrite),
    }
}

fn storage_format(format: naga::StorageFormat) -> Result<Format> {
    macro_rules! same_name {
        ($($name:ident)+) => {
            match format {
                $(naga::StorageFormat::$name => Ok(Format::$name),)+
                naga::StorageFormat::R64Uint => Err(unsupported("64-bit textures", "Use `rg32uint`.")),
            }
        };
    }
    same_name! {
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint
        Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint Bgra8Unorm
        R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint Rg16Float
        Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float
        R32Uint R32Sint R32Float Rg32Uint Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float
        Rgb10a2Unorm Rgb10a2Uint Rg11b10Ufloat
    }
}
