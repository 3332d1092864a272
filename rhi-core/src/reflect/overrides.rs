//! Constants that a pipeline can override.

use super::source::{Source, position};
use super::types;
use crate::Result;
use crate::error::require;
use crate::pack::Scalar;
use crate::sort::sort_by_rank;

/// An `override` declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Override {
    /// Its name.
    pub name: String,
    /// Its `@id`.
    pub id: Option<u16>,
    /// Its type.
    pub ty: Scalar,
    /// Whether it has an initialiser, so that a pipeline need not give it a value.
    pub has_default: bool,
    /// The line that declares it, counted from 1.
    pub line: u32,
}

/// The named overrides of a module, in declaration order.
pub(super) fn reflect(source: &Source, ir: &naga::Module) -> Vec<Override> {
    let mut declared: Vec<_> =
        ir.overrides.iter().map(|(handle, constant)| (ir.overrides.get_span(handle), constant)).collect();
    sort_by_rank(&mut declared, |&(span, _)| [position(span), 0]);
    let named = declared.into_iter().filter_map(|(span, constant)| {
        Some(Override {
            name: constant.name.clone()?,
            id: constant.id,
            ty: types::scalar(ir.types[constant.ty].inner.scalar()?)?,
            has_default: constant.init.is_some(),
            line: source.line(span),
        })
    });
    named.collect()
}

impl Override {
    /// Its key in WebGPU, where an `@id` replaces the name.
    pub(super) fn key(&self) -> String {
        self.id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }

    pub(super) fn check(&self, source: &Source, value: f64) -> Result<()> {
        let whole = |least: f64, most: f64| value.fract() == 0.0 && (least..=most).contains(&value);
        let (holds, wanted) = match self.ty {
            Scalar::Bool => (value.is_finite(), "0 for false or 1 for true"),
            Scalar::F32 => ((value as f32).is_finite(), "a finite number within the range of f32"),
            Scalar::F16 => (half::f16::from_f64(value).is_finite(), "a number from -65504 to 65504"),
            Scalar::U32 => (whole(0.0, u32::MAX.into()), "a whole number from 0 to 4294967295"),
            Scalar::I32 => (whole(i32::MIN.into(), i32::MAX.into()), "a whole number from -2147483648 to 2147483647"),
        };
        require!(holds, Override, source.subject(),
            "override `{}` is {} in {}:{}, and cannot hold {value:?}.", self.name, self.ty, source.name, self.line;
            "Give it {wanted}.");
        Ok(())
    }
}
