//! The runtime checks that WGSL requires, and that naga writes for every language but GLSL.
//!
//! An operand must come before its user in a function's arena, so each function is rebuilt with the
//! guards in place and its expressions renumbered.

use rhi_core::backend::StageInfo;
use rhi_core::backend::naga::proc::{IndexableLength, min_max_float_representable_by};
use rhi_core::backend::naga::valid::FunctionInfo;
use rhi_core::backend::naga::{
    Arena, BinaryOperator, Binding, Block, Expression, Function, Handle, Literal, MathFunction, Module, Range,
    Sampling, Scalar, ScalarKind, Span, Statement, TypeInner, VectorSize,
};

use super::operands;

type Value = Handle<Expression>;

/// The stage's module, with every index in bounds, and every division, shift and conversion defined.
pub(crate) fn guarded(stage: &StageInfo) -> Module {
    let mut module = stage.module.clone();
    for (handle, function) in module.functions.iter_mut() {
        rebuild(function, stage.module, &stage.info[handle]);
    }
    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        rebuild(&mut entry.function, stage.module, stage.info.get_entry_point(index));
    }
    leave_first_vertex_to_the_context(&mut module);
    module
}

/// naga refuses `@interpolate(flat, first)`, since in OpenGL the context chooses the vertex.
fn leave_first_vertex_to_the_context(module: &mut Module) {
    fn relax(binding: &mut Option<Binding>) -> bool {
        let Some(Binding::Location { sampling, .. }) = binding else { return false };
        sampling.take_if(|sampling| *sampling == Sampling::First).is_some()
    }
    for function in module.entry_points.iter_mut().map(|entry| &mut entry.function) {
        function.arguments.iter_mut().for_each(|argument| _ = relax(&mut argument.binding));
        function.result.iter_mut().for_each(|result| _ = relax(&mut result.binding));
    }
    let types: Vec<_> = module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect();
    for (handle, mut ty) in types {
        let TypeInner::Struct { members, .. } = &mut ty.inner else { continue };
        // A struct has a name of its own, so the changed type equals no other.
        if members.iter_mut().fold(false, |changed, member| relax(&mut member.binding) | changed) {
            module.types.replace(handle, ty);
        }
    }
}

fn rebuild(function: &mut Function, module: &Module, info: &FunctionInfo) {
    let mut rebuilt = Rebuilt { module, info, arena: Arena::new(), span: Span::UNDEFINED, places: Vec::new() };
    for (old, expression, span) in function.expressions.drain() {
        debug_assert_eq!(old.index(), rebuilt.places.len());
        rebuilt.span = span;
        let first = rebuilt.arena.len();
        let expression = rebuilt.guard(expression);
        rebuilt.add(expression);
        rebuilt.places.push(rebuilt.arena.range_from(first));
    }
    rebuilt.renumber(&mut function.body);
    for (_, local) in function.local_variables.iter_mut() {
        local.init = local.init.map(|init| rebuilt.moved(init));
    }
    let names = std::mem::take(&mut function.named_expressions);
    function.named_expressions = names.into_iter().map(|(old, name)| (rebuilt.moved(old), name)).collect();
    function.expressions = rebuilt.arena;
}

struct Rebuilt<'a> {
    module: &'a Module,
    /// The types of the old expressions.
    info: &'a FunctionInfo,
    arena: Arena<Expression>,
    span: Span,
    /// For each old expression, its guards and then itself.
    places: Vec<Range<Expression>>,
}

impl Rebuilt<'_> {
    fn moved(&self, old: Value) -> Value {
        self.places[old.index()].first_and_last().expect("a place ends with its expression").1
    }

    fn add(&mut self, expression: Expression) -> Value {
        self.arena.append(expression, self.span)
    }

    fn constant(&mut self, literal: Literal, size: Option<VectorSize>) -> Value {
        let value = self.add(Expression::Literal(literal));
        size.map_or(value, |size| self.add(Expression::Splat { size, value }))
    }

    fn with_constant(&mut self, left: Value, op: BinaryOperator, right: Literal, size: Option<VectorSize>) -> Value {
        let right = self.constant(right, size);
        self.add(Expression::Binary { op, left, right })
    }

    fn math(&mut self, fun: MathFunction, arg: Value, arg1: Value, arg2: Option<Value>) -> Value {
        self.add(Expression::Math { fun, arg, arg1: Some(arg1), arg2, arg3: None })
    }

    /// Renumbers an old expression's operands, and replaces any that GLSL leaves undefined.
    fn guard(&mut self, mut expression: Expression) -> Expression {
        use BinaryOperator::{And, Divide, Modulo, ShiftLeft, ShiftRight};
        let (module, info) = (self.module, self.info);
        // The type of an access's base, a conversion's value or a left operand.
        let mut first_type = None;
        operands::of_expression(&mut expression, |operand| {
            first_type.get_or_insert_with(|| info[*operand].ty.inner_with(&module.types));
            *operand = self.moved(*operand);
        });
        let Some(ty) = first_type else { return expression };
        match (&mut expression, ty.vector_size_and_scalar()) {
            (Expression::Access { base, index }, _) => *index = self.index_within(*base, ty, *index),
            (Expression::Binary { op: Divide | Modulo, left, right }, Some((size, scalar))) if is_integer(scalar) => {
                *right = self.divisor(*left, *right, size, scalar);
            }
            (Expression::Binary { op: ShiftLeft | ShiftRight, right, .. }, Some((size, _))) => {
                *right = self.with_constant(*right, And, Literal::U32(u32::BITS - 1), size);
            }
            (Expression::As { expr, target }, Some((size, Scalar::F32))) if is_integer(*target) => {
                let (least, most) = min_max_float_representable_by(Scalar::F32, *target);
                let (least, most) = (self.constant(least, size), self.constant(most, size));
                *expr = self.math(MathFunction::Clamp, *expr, least, Some(most));
            }
            _ => {}
        }
        expression
    }

    fn index_within(&mut self, base: Value, ty: &TypeInner, index: Value) -> Value {
        let last = match ty.indexable_length_resolved(self.module) {
            Ok(IndexableLength::Known(length)) => self.constant(Literal::U32(length - 1), None),
            // The core binds at least one element.
            _ => {
                let length = self.add(Expression::ArrayLength(base));
                self.with_constant(length, BinaryOperator::Subtract, Literal::U32(1), None)
            }
        };
        let unsigned = self.add(Expression::As { expr: index, target: Scalar::U32 });
        self.math(MathFunction::Min, unsigned, last, None)
    }

    /// `right`, or 1 where the quotient is undefined, which gives the results that WGSL specifies.
    fn divisor(&mut self, left: Value, right: Value, size: Option<VectorSize>, scalar: Scalar) -> Value {
        use BinaryOperator::{And, Equal, InclusiveOr};
        let signed = scalar.kind == ScalarKind::Sint;
        let [zero, one] = if signed { [0, 1].map(Literal::I32) } else { [0, 1].map(Literal::U32) };
        let mut undefined = self.with_constant(right, Equal, zero, size);
        if signed {
            let least = self.with_constant(left, Equal, Literal::I32(i32::MIN), size);
            let minus_one = self.with_constant(right, Equal, Literal::I32(-1), size);
            let overflows = self.add(Expression::Binary { op: And, left: least, right: minus_one });
            undefined = self.add(Expression::Binary { op: InclusiveOr, left: undefined, right: overflows });
        }
        let one = self.constant(one, size);
        self.add(Expression::Select { condition: undefined, accept: one, reject: right })
    }

    fn renumber(&self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            match &mut statement {
                Statement::Emit(range) => {
                    // Guards put literals in the range, and those must not be emitted.
                    let values = range.clone().flat_map(|old| self.places[old.index()].clone());
                    for value in values.filter(|&value| !self.arena[value].needs_pre_emit()) {
                        block.push(Statement::Emit(Range::new_from_bounds(value, value)), span);
                    }
                    continue;
                }
                Statement::Block(inner) => self.renumber(inner),
                Statement::If { accept: one, reject: other, .. }
                | Statement::Loop { body: one, continuing: other, .. } => {
                    self.renumber(one);
                    self.renumber(other);
                }
                Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| self.renumber(&mut case.body)),
                _ => {}
            }
            operands::of_statement(&mut statement, |operand| *operand = self.moved(*operand));
            block.push(statement, span);
        }
    }
}

fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar.kind, ScalarKind::Sint | ScalarKind::Uint)
}
