//! The expressions that each piece of naga's IR refers to, for renumbering them.
//!
//! Ray, cooperative and subgroup operations are left out: the core refuses them on OpenGL.

use rhi_core::backend::naga::{AtomicFunction, Expression, Handle, ImageQuery, SampleLevel, Statement};

type Operand = Handle<Expression>;

pub(super) fn of_expression(expression: &mut Expression, visit: impl FnMut(&mut Operand)) {
    use Expression::*;
    match expression {
        Compose { components, .. } => components.iter_mut().for_each(visit),
        AccessIndex { base: only, .. }
        | Splat { value: only, .. }
        | Swizzle { vector: only, .. }
        | Load { pointer: only }
        | Unary { expr: only, .. }
        | Derivative { expr: only, .. }
        | Relational { argument: only, .. }
        | As { expr: only, .. }
        | Bitcast { expr: only, .. }
        | ArrayLength(only) => [only].into_iter().for_each(visit),
        Access { base: left, index: right } | Binary { left, right, .. } => [left, right].into_iter().for_each(visit),
        Select { condition, accept, reject } => [condition, accept, reject].into_iter().for_each(visit),
        Math { arg, arg1, arg2, arg3, .. } => [arg].into_iter().chain(arg1).chain(arg2).chain(arg3).for_each(visit),
        ImageSample { image, sampler, coordinate, array_index, offset, level, depth_ref, .. } => {
            let level = match level {
                SampleLevel::Auto | SampleLevel::Zero => [None, None],
                SampleLevel::Exact(only) | SampleLevel::Bias(only) => [Some(only), None],
                SampleLevel::Gradient { x, y } => [Some(x), Some(y)],
            };
            let optional = level.into_iter().flatten().chain(array_index).chain(offset).chain(depth_ref);
            [image, sampler, coordinate].into_iter().chain(optional).for_each(visit);
        }
        ImageLoad { image, coordinate, array_index, sample, level } => {
            [image, coordinate].into_iter().chain(array_index).chain(sample).chain(level).for_each(visit);
        }
        ImageQuery { image, query: self::ImageQuery::Size { level } } => {
            [image].into_iter().chain(level).for_each(visit);
        }
        ImageQuery { image, .. } => [image].into_iter().for_each(visit),
        _ => {}
    }
}

/// Those of the statement itself, and not of the blocks in it or of an `Emit`.
pub(super) fn of_statement(statement: &mut Statement, visit: impl FnMut(&mut Operand)) {
    use Statement::*;
    match statement {
        If { condition: only, .. } | Switch { selector: only, .. } => [only].into_iter().for_each(visit),
        Loop { break_if: optional, .. } | Return { value: optional } => optional.iter_mut().for_each(visit),
        Store { pointer, value } | WorkGroupUniformLoad { pointer, result: value } => {
            [pointer, value].into_iter().for_each(visit);
        }
        ImageStore { image, coordinate, array_index, value }
        | ImageAtomic { image, coordinate, array_index, value, .. } => {
            [image, coordinate, value].into_iter().chain(array_index).for_each(visit);
        }
        Atomic { pointer, fun, value, result } => {
            let compare = if let AtomicFunction::Exchange { compare } = fun { compare.as_mut() } else { None };
            [pointer, value].into_iter().chain(result).chain(compare).for_each(visit);
        }
        Call { arguments, result, .. } => arguments.iter_mut().chain(result).for_each(visit),
        _ => {}
    }
}
