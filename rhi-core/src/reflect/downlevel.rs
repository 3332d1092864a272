//! The parts of WGSL that every WebGPU implementation has, and OpenGL lacks.

use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, ArraySize, Binding, BuiltIn, Expression, Handle, ImageClass, ImageDimension, Statement, TypeInner,
};

use super::source::Source;
use super::{EntryPoint, Interpolation};
use crate::error::error;
use crate::{Features, Result, Stages};

/// Checks one entry point, whose unused globals and functions are gone from `ir`.
pub(super) fn check(
    source: &Source,
    ir: &naga::Module,
    info: &ModuleInfo,
    entry: &EntryPoint,
    features: Features,
) -> Result<()> {
    let image = |is: fn(ImageDimension, ImageClass) -> bool| {
        let mut types = ir.global_variables.iter().map(|(_, variable)| &ir.types[variable.ty].inner);
        types.any(|ty| matches!(*ty, TypeInner::Image { dim, class, .. } if is(dim, class)))
    };
    let uses: [(Features, &dyn Fn() -> bool, &str, &str); 8] = [
        (
            Features::MULTISAMPLED_READS,
            &|| image(|_, class| class.is_multisampled()),
            "a multisampled texture",
            "Resolve it, and bind the result.",
        ),
        (
            Features::BINDING_1D,
            &|| image(|dim, _| dim == ImageDimension::D1),
            "a 1D texture",
            "Use a 2D texture of one row.",
        ),
        (
            Features::STORAGE_3D,
            &|| image(|dim, class| dim == ImageDimension::D3 && matches!(class, ImageClass::Storage { .. })),
            "a 3D storage texture",
            "Use a 2D array, or a buffer.",
        ),
        (
            Features::DEPTH_READS,
            &|| reads_depth(ir, info),
            "a depth texture without a comparison",
            "Declare it as texture_2d<f32>.",
        ),
        (
            Features::SAMPLE_MASK,
            &|| entry.writes_sample_mask || reads_sample_mask(ir),
            "`sample_mask`",
            "Use `discard`, or alpha to coverage.",
        ),
        (
            Features::FLAT_FIRST,
            &|| {
                entry.stage == Stages::FRAGMENT
                    && entry.inputs.iter().any(|input| input.interpolation == Interpolation::FlatFirst)
            },
            "a flat input from the first vertex",
            "Give each vertex the same value, and declare it `@interpolate(flat, either)`.",
        ),
        (
            Features::WGSL_LAYOUT,
            &|| !ir.global_variables.iter().all(|(_, variable)| has_glsl_layout(ir, variable)),
            "a buffer whose layout is not std140 or std430",
            "Pad with members, not `@align` or `@size`, and keep matrices of two rows out of uniforms.",
        ),
        (Features::DEEP_LOOPS, &|| loop_depth(ir) > 12, "loops nested over 12 deep", "Merge some of them."),
    ];
    match uses.into_iter().find(|(feature, used, ..)| !features.contains(*feature) && used()) {
        Some((feature, _, what, fix)) => Err(error!(MissingFeature, source.subject(),
            "`{}` uses {what}, which needs {feature:?}, but the device lacks it.", entry.name; "{fix}")),
        None => Ok(()),
    }
}

fn reads_depth(ir: &naga::Module, info: &ModuleInfo) -> bool {
    let helpers = ir.functions.iter().map(|(handle, function)| (function, &info[handle]));
    helpers.chain([(&ir.entry_points[0].function, info.get_entry_point(0))]).any(|(function, info)| {
        function.expressions.iter().any(|(_, expression)| match *expression {
            Expression::ImageLoad { image, .. } | Expression::ImageSample { image, depth_ref: None, .. } => {
                matches!(info[image].ty.inner_with(&ir.types), TypeInner::Image { class: ImageClass::Depth { .. }, .. })
            }
            _ => false,
        })
    })
}

/// The most loops around any statement, once calls are inlined.
fn loop_depth(ir: &naga::Module) -> u32 {
    fn depth(block: &naga::Block, callees: &[u32]) -> u32 {
        let of = |block| depth(block, callees);
        let depths = block.iter().map(|statement| match statement {
            Statement::Block(inner) => of(inner),
            Statement::If { accept, reject, .. } => of(accept).max(of(reject)),
            Statement::Switch { cases, .. } => cases.iter().map(|case| of(&case.body)).max().unwrap_or(0),
            Statement::Loop { body, continuing, .. } => 1 + of(body).max(of(continuing)),
            Statement::Call { function, .. } => callees[function.index()],
            _ => 0,
        });
        depths.max().unwrap_or(0)
    }
    // A function comes after all that it calls.
    let mut callees = Vec::new();
    ir.functions.iter().for_each(|(_, function)| callees.push(depth(&function.body, &callees)));
    depth(&ir.entry_points[0].function.body, &callees)
}

fn reads_sample_mask(ir: &naga::Module) -> bool {
    let is_mask = |binding: &Option<Binding>| *binding == Some(Binding::BuiltIn(BuiltIn::SampleMask));
    ir.entry_points[0].function.arguments.iter().any(|argument| match &ir.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => members.iter().any(|member| is_mask(&member.binding)),
        _ => is_mask(&argument.binding),
    })
}

/// Whether GLSL, which is given no offsets or strides, puts every part of a buffer where WGSL does.
fn has_glsl_layout(ir: &naga::Module, variable: &naga::GlobalVariable) -> bool {
    match variable.space {
        AddressSpace::Uniform => glsl_extent(ir, variable.ty, 16).is_some(),
        AddressSpace::Storage { .. } => glsl_extent(ir, variable.ty, 1).is_some(),
        _ => true,
    }
}

/// The alignment and size of `ty` where columns, elements and structs align to at least `least`, or
/// `None` if that moves a part of it.
fn glsl_extent(ir: &naga::Module, ty: Handle<naga::Type>, least: u32) -> Option<(u32, u32)> {
    let inner = &ir.types[ty].inner;
    let vector =
        |size: naga::VectorSize, scalar: naga::Scalar| u32::from(size).next_power_of_two() * u32::from(scalar.width);
    match *inner {
        TypeInner::Vector { size, scalar } => Some((vector(size, scalar), inner.size(ir.to_ctx()))),
        TypeInner::Matrix { rows, scalar, .. } => {
            Some((vector(rows, scalar), inner.size(ir.to_ctx()))).filter(|&(column, _)| column >= least)
        }
        TypeInner::Array { base, size, stride } => {
            let (align, element) = glsl_extent(ir, base, least)?;
            let count = if let ArraySize::Constant(count) = size { count.get() } else { 1 };
            (element.next_multiple_of(align.max(least)) == stride).then(|| (align.max(least), count * stride))
        }
        TypeInner::Struct { ref members, .. } => {
            let (align, end) = members.iter().try_fold((least, 0u32), |(most, end), member| {
                let (align, size) = glsl_extent(ir, member.ty, least)?;
                (end.next_multiple_of(align) == member.offset).then(|| (most.max(align), member.offset + size))
            })?;
            Some((align, end.next_multiple_of(align)))
        }
        _ => Some((inner.size(ir.to_ctx()), inner.size(ir.to_ctx()))),
    }
}
