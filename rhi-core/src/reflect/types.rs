//! naga's types as the packer's, and the packer's offsets back in naga's IR.

use hashbrown::HashMap;
use naga::{ArraySize, Handle, ScalarKind, TypeInner};

use super::source::Source;
use crate::error::error;
use crate::pack::{Layout, Layouter, Member, Rules, Scalar, Type};
use crate::{Result, Rule};

/// A member's `@align` and `@size`. The IR keeps only the offsets that naga made of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub align: Option<u32>,
    pub size: Option<u32>,
}

/// The attributes of the members that have any, by struct name and then by member name.
pub(super) type StructAttributes = HashMap<String, HashMap<String, Attributes>>;

/// The data types of a module, by handle. Textures, pointers and the like have none.
pub(super) struct Types(Vec<Option<Type>>);

impl Types {
    pub fn new(source: &Source, ir: &naga::Module, attributes: &StructAttributes) -> Result<Self> {
        let mut types = Self(Vec::with_capacity(ir.types.len()));
        // A type comes after its parts in the arena, so one pass needs no recursion.
        for (handle, ty) in ir.types.iter() {
            let converted = types.convert(ir, ty, attributes).transpose();
            types.0.push(converted.map_err(|error| source.locate(span_of(ir, handle), error.subject(), &error))?);
        }
        Ok(types)
    }

    pub fn get(&self, handle: Handle<naga::Type>) -> Option<&Type> {
        self.0[handle.index()].as_ref()
    }

    fn convert(&self, ir: &naga::Module, ty: &naga::Type, attributes: &StructAttributes) -> Option<Result<Type>> {
        Some(match ty.inner {
            TypeInner::Scalar(number) => Ok(Type::Scalar(scalar(number)?)),
            TypeInner::Atomic(number) => Ok(Type::Atomic(scalar(number)?)),
            TypeInner::Vector { size, scalar: number } => Ok(Type::Vector(scalar(number)?, size.into())),
            TypeInner::Matrix { columns, rows, scalar: number } => {
                Ok(Type::Matrix { scalar: scalar(number)?, columns: columns.into(), rows: rows.into() })
            }
            TypeInner::Array { base, size, .. } => match size.resolve(ir.to_ctx()).ok()? {
                naga::proc::IndexableLength::Known(len) => self.get(base)?.array(len),
                naga::proc::IndexableLength::Dynamic => self.get(base)?.runtime_array(),
            },
            TypeInner::Struct { ref members, .. } => {
                let name = ty.name.as_deref().unwrap_or("struct");
                let written = attributes.get(name);
                let members = members.iter().enumerate().map(|(index, member)| {
                    let name =
                        member.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("member{index}"));
                    let Attributes { align, size } =
                        written.and_then(|all| all.get(&name).copied()).unwrap_or_default();
                    Some(Member { name, ty: self.get(member.ty)?.clone(), align, size })
                });
                Type::structure(name, members.collect::<Option<Vec<_>>>()?)
            }
            _ => return None,
        })
    }

    /// Gives the IR the offsets of the WGSL specification. naga does not carry a member's `@align`
    /// up to its struct, and so misplaces that struct inside another.
    pub fn correct_offsets(&self, source: &Source, ir: &mut naga::Module) -> Result<()> {
        let mut layouter = Layouter::internal();
        let handles: Vec<_> = ir.types.iter().map(|(handle, _)| handle).collect();
        for handle in handles {
            let mut corrected = ir.types[handle].clone();
            self.lay_out(source, ir, &mut layouter, handle, &mut corrected)?;
            if corrected != ir.types[handle] {
                ir.types.replace(handle, corrected);
            }
        }
        Ok(())
    }

    /// Gives `corrected`, a copy of the type at `handle`, the offsets, size or stride that `layouter` finds.
    pub fn lay_out(
        &self,
        source: &Source,
        ir: &naga::Module,
        layouter: &mut Layouter,
        handle: Handle<naga::Type>,
        corrected: &mut naga::Type,
    ) -> Result<()> {
        let laid_out = match corrected.inner {
            // The length may wait for an override, and does not affect the stride.
            TypeInner::Array { base, .. } => self.get(base).and_then(|element| element.array(1).ok()),
            TypeInner::Struct { .. } => self.get(handle).cloned(),
            _ => None,
        };
        let Some(ty) = laid_out else { return Ok(()) };
        let layout = layouter.layout(&ty).map_err(|error| source.locate(span_of(ir, handle), &ty, &error))?;
        let count = match corrected.inner {
            TypeInner::Array { size: ArraySize::Constant(count), .. } => count.get(),
            _ => 1,
        };
        if layout.size().saturating_mul(count.into()) > naga::valid::MAX_TYPE_SIZE.into() {
            let (ty, most) = (self.get(handle).unwrap_or(&ty), naga::valid::MAX_TYPE_SIZE);
            let problem = format_args!("{ty} takes more than the {most} bytes that a shader's type can.");
            return Err(source.error(Rule::InvalidLayout, span_of(ir, handle), problem, "Use shorter arrays."));
        }
        match &mut corrected.inner {
            TypeInner::Array { stride, .. } => *stride = layout.size() as u32,
            TypeInner::Struct { members, span } => {
                *span = layout.size() as u32;
                for (member, (_, offset, _)) in members.iter_mut().zip(layout.members()) {
                    member.offset = offset as u32;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Lays types out as the IR has them, each once. GLSL and SPIR-V give their own offsets.
pub(super) struct AsDeclared {
    rules: Rules,
    done: HashMap<Handle<naga::Type>, Layout>,
}

impl AsDeclared {
    /// `rules` are what the layouts say that they follow.
    pub fn new(rules: Rules) -> Self {
        Self { rules, done: HashMap::new() }
    }

    pub fn layout(&mut self, ir: &naga::Module, types: &Types, handle: Handle<naga::Type>) -> Result<Layout> {
        if let Some(done) = self.done.get(&handle) {
            return Ok(done.clone());
        }
        let ty = types
            .get(handle)
            .ok_or_else(|| error!(InvalidLayout, "", "it holds no plain data."; "Use 32-bit numbers."))?;
        let layout = match &ir.types[handle].inner {
            TypeInner::Array { base, stride, .. } => {
                Layout::declared_array(ty, self.rules, self.layout(ir, types, *base)?, (*stride).into())?
            }
            TypeInner::Struct { members, span } => {
                let placed =
                    members.iter().map(|member| Ok((member.offset.into(), self.layout(ir, types, member.ty)?)));
                let placed = placed.collect::<Result<_>>()?;
                Layout::declared_struct(ty, self.rules, placed, (*span).into())?
            }
            // The front ends accept a matrix only with std430's column stride.
            _ => Layout::new(ty, Rules::Std430)?,
        };
        self.done.insert(handle, layout.clone());
        Ok(layout)
    }
}

/// The place of a type. An array has none of its own, so it takes that of something that holds it.
fn span_of(ir: &naga::Module, mut handle: Handle<naga::Type>) -> naga::Span {
    for (outer, ty) in ir.types.iter().skip(handle.index()) {
        match &ty.inner {
            TypeInner::Array { base, .. } if *base == handle => handle = outer,
            TypeInner::Struct { members, .. }
                if outer == handle || members.iter().any(|member| member.ty == handle) =>
            {
                return ir.types.get_span(outer);
            }
            _ => {}
        }
    }
    let variable = ir.global_variables.iter().find(|(_, variable)| variable.ty == handle);
    variable.map_or(ir.types.get_span(handle), |(variable, _)| ir.global_variables.get_span(variable))
}

pub(super) fn scalar(scalar: naga::Scalar) -> Option<Scalar> {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Float, 4) => Some(Scalar::F32),
        (ScalarKind::Float, 2) => Some(Scalar::F16),
        (ScalarKind::Uint, 4) => Some(Scalar::U32),
        (ScalarKind::Sint, 4) => Some(Scalar::I32),
        (ScalarKind::Bool, _) => Some(Scalar::Bool),
        _ => None,
    }
}
