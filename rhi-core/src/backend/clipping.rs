//! Depth clipping in the vertex stage, for APIs that either clip primitives or clamp fragments.
//!
//! WebGPU does both: it clips to the near and far planes, and clamps `frag_depth` to the viewport's
//! range. Vulkan clamps only where it does not clip, so the two planes become clip distances.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    ArraySize, BinaryOperator, Binding, BuiltIn, Expression, Function, FunctionResult, Module, Scalar, Span, Statement,
    StructMember, Type, TypeInner,
};

use super::{RenderPipelineInfo, StageInfo};
use crate::Result;
use crate::error::{Subject, error};

const NOWHERE: Span = Span::UNDEFINED;
/// The bytes of the largest output of a stage.
const OUTPUT_BYTES: u32 = 16;

/// A vertex stage that clips depth itself, with two clip distances.
pub struct ClippingStage {
    module: Module,
    info: ModuleInfo,
}

impl ClippingStage {
    /// The stage that replaces the vertex stage of a pipeline that writes depth and clips it. The
    /// backend then makes the pipeline with depth clamping. Other pipelines need none.
    pub fn of(pipeline: &RenderPipelineInfo) -> Result<Option<Self>> {
        let writes_depth = |stage: StageInfo| {
            outputs(stage.module).iter().any(|output| output.binding == Some(Binding::BuiltIn(BuiltIn::FragDepth)))
        };
        if pipeline.primitive.depth_clamp || !pipeline.fragment.is_some_and(writes_depth) {
            return Ok(None);
        }
        let module = wrapped(pipeline.vertex.module.clone());
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|cause| {
            error!(Driver, Subject("create pipeline", pipeline.label), "its vertex stage cannot clip depth: {cause}.";
                "Report this as a bug.")
        })?;
        Ok(Some(Self { module, info }))
    }

    /// What the backend compiles. It has no WGSL.
    pub fn stage_info(&self) -> StageInfo<'_> {
        let Self { module, info } = self;
        StageInfo { entry: &module.entry_points[0].name, module, info, wgsl: None, constants: &[] }
    }
}

/// What the one entry point of `module` returns, as members of a struct.
fn outputs(module: &Module) -> Vec<StructMember> {
    let Some(FunctionResult { ty, binding }) = &module.entry_points[0].function.result else { return Vec::new() };
    match &module.types[*ty].inner {
        TypeInner::Struct { members, .. } => members.clone(),
        _ => vec![StructMember { name: None, ty: *ty, binding: binding.clone(), offset: 0 }],
    }
}

/// Makes the entry point a plain function, under a new one that adds the distances to its outputs.
fn wrapped(mut module: Module) -> Module {
    let mut members = outputs(&module);
    let mut inner = std::mem::take(&mut module.entry_points[0].function);
    let mut outer = Function { name: inner.name.clone(), arguments: inner.arguments.clone(), ..Function::default() };
    inner.arguments.iter_mut().for_each(|argument| argument.binding = None);
    let is_bare = inner.result.as_mut().and_then(|result| result.binding.take()).is_some();
    let function = module.functions.append(inner, NOWHERE);

    let mut add = |expression| outer.expressions.append(expression, NOWHERE);
    let arguments = (0..outer.arguments.len() as u32).map(|index| add(Expression::FunctionArgument(index))).collect();
    let result = add(Expression::CallResult(function));
    let member = |index| if is_bare { result } else { add(Expression::AccessIndex { base: result, index }) };
    let mut components: Vec<_> = (0..members.len() as u32).map(member).collect();
    let is_position =
        |member: &StructMember| matches!(member.binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })));
    let position = components[members.iter().position(is_position).expect("a vertex stage returns a position")];
    let [near, w] = [2, 3].map(|index| add(Expression::AccessIndex { base: position, index }));
    let far = add(Expression::Binary { op: BinaryOperator::Subtract, left: w, right: near });

    let mut declare = |inner| module.types.insert(Type { name: None, inner }, NOWHERE);
    let (base, two) = (declare(TypeInner::Scalar(Scalar::F32)), const { std::num::NonZero::new(2).unwrap() });
    let distances = declare(TypeInner::Array { base, size: ArraySize::Constant(two), stride: 4 });
    components.push(add(Expression::Compose { ty: distances, components: vec![near, far] }));
    let binding = Some(Binding::BuiltIn(BuiltIn::ClipDistances));
    members.push(StructMember { name: None, ty: distances, binding, offset: 0 });
    members.iter_mut().zip(0..).for_each(|(member, index)| member.offset = index * OUTPUT_BYTES);
    let ty = declare(TypeInner::Struct { span: members.len() as u32 * OUTPUT_BYTES, members });
    let value = add(Expression::Compose { ty, components });

    outer.body.push(Statement::Call { function, arguments, result: Some(result) }, NOWHERE);
    outer.body.push(Statement::Emit(outer.expressions.range_from(result.index() + 1)), NOWHERE);
    outer.body.push(Statement::Return { value: Some(value) }, NOWHERE);
    outer.result = Some(FunctionResult { ty, binding: None });
    module.entry_points[0].function = outer;
    module
}
