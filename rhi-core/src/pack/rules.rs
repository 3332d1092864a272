//! The four sets of layout rules, which turn a type into a layout.

use std::fmt;

use hashbrown::HashMap;

use super::layout::{Members, Parts, Placed, Sequence};
use super::{ArrayType, Layout, Member, Scalar, StructType, Type};
use crate::error::{error, require};
use crate::{Error, Result};

/// How a type's parts are placed in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rules {
    /// WGSL's `var<uniform>`. The offsets are those of [`Rules::WgslStorage`]: where std140 would
    /// add padding to reach 16 bytes, this refuses the type.
    WgslUniform,
    /// WGSL's `var<storage>` and `var<immediate>`.
    WgslStorage,
    /// GLSL's `std140`, which pads structs, array elements and matrix columns to 16 bytes.
    Std140,
    /// GLSL's `std430`.
    Std430,
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WgslUniform => "WGSL uniform",
            Self::WgslStorage => "WGSL storage",
            Self::Std140 => "std140",
            Self::Std430 => "std430",
        })
    }
}

/// Lays types out under one set of rules, each distinct type once.
pub(crate) struct Layouter {
    rules: Rules,
    allows_bool: bool,
    done: HashMap<Type, Result<Layout>>,
}

impl Layouter {
    pub fn new(rules: Rules) -> Self {
        Self { rules, allows_bool: false, done: HashMap::new() }
    }

    /// For memory that the host never sees, where WGSL gives `bool` four bytes.
    pub fn internal() -> Self {
        Self::new(Rules::WgslStorage).allowing_bool()
    }

    pub fn allowing_bool(self) -> Self {
        Self { allows_bool: true, ..self }
    }

    pub fn layout(&mut self, ty: &Type) -> Result<Layout> {
        if let Some(done) = self.done.get(ty) {
            return done.clone();
        }
        let layout = self.place(ty);
        self.done.insert(ty.clone(), layout.clone());
        layout
    }

    fn place(&mut self, ty: &Type) -> Result<Layout> {
        let rules = self.rules;
        let subject = format_args!("{rules} layout");
        let (size, align, parts) = match *ty {
            Type::Scalar(scalar) => {
                require!(scalar != Scalar::Bool || self.allows_bool, InvalidLayout, subject,
                    "`bool` has no defined bytes, so a buffer cannot hold it.";
                    "Use `u32`, and compare it with 0 in the shader.");
                (scalar.size().into(), scalar.size().into(), Parts::Number(scalar))
            }
            Type::Atomic(scalar) => {
                require!(matches!(scalar, Scalar::U32 | Scalar::I32), InvalidLayout, subject,
                    "there is no {ty}.";
                    "Use `atomic<u32>` or `atomic<i32>`.");
                require!(rules != Rules::WgslUniform, InvalidLayout, subject,
                    "a uniform cannot hold {ty}.";
                    "Use `{scalar}`, or declare it `var<storage, read_write>`.");
                (4, 4, Parts::Number(scalar))
            }
            Type::Vector(scalar, len) => {
                require!((2..=4).contains(&len), InvalidLayout, subject,
                    "there is no {ty}.";
                    "Use 2, 3 or 4 components, or an array.");
                let element = self.layout(&Type::Scalar(scalar))?;
                let stride = element.size();
                let align = stride * u64::from(len.next_power_of_two());
                (stride * u64::from(len), align, Parts::Sequence(Sequence { element, len: Some(len), stride }))
            }
            Type::Matrix { scalar, columns, rows } => {
                let sides = (2..=4).contains(&columns) && (2..=4).contains(&rows);
                require!(sides && matches!(scalar, Scalar::F32 | Scalar::F16), InvalidLayout, subject,
                    "there is no {ty}.";
                    "Use 2, 3 or 4 columns and rows of `f32` or `f16`, or an array of vectors.");
                self.repeat(ty, &Type::Vector(scalar, rows), Some(columns))?
            }
            Type::Array(ref array) => self.array(ty, array)?,
            Type::Struct(ref structure) => self.structure(ty, structure)?,
        };
        Ok(Layout::from_parts(ty.clone(), rules, size, align, parts))
    }

    /// The least alignment of a matrix, an array or a struct.
    fn composite_align(&self) -> u64 {
        if self.rules == Rules::Std140 { 16 } else { 1 }
    }

    fn too_large(&self, ty: &Type) -> Error {
        error!(InvalidLayout, format_args!("{} layout", self.rules),
            "the size of {ty} does not fit in 64 bits.";
            "Use shorter arrays.")
    }

    fn repeat(&mut self, ty: &Type, element: &Type, len: Option<u32>) -> Result<(u64, u64, Parts)> {
        let element = self.layout(element)?;
        let align = element.align().max(self.composite_align());
        let stride = element.size().checked_next_multiple_of(align).ok_or_else(|| self.too_large(ty))?;
        let size = stride.checked_mul(len.unwrap_or(1).into()).ok_or_else(|| self.too_large(ty))?;
        Ok((size, align, Parts::Sequence(Sequence { element, len, stride })))
    }

    fn array(&mut self, ty: &Type, array: &ArrayType) -> Result<(u64, u64, Parts)> {
        let (size, align, parts) = self.repeat(ty, array.element(), array.count())?;
        if self.rules == Rules::WgslUniform {
            let subject = "WGSL uniform layout";
            let Some(len) = array.count() else {
                return Err(error!(InvalidLayout, subject,
                    "a uniform cannot hold {ty}, which has no fixed size.";
                    "Give the array a length, or declare it `var<storage>`."));
            };
            let stride = size / u64::from(len);
            require!(stride.is_multiple_of(16), InvalidLayout, subject,
                "the elements of {ty} are {stride} bytes apart, but a uniform needs a multiple of 16.";
                "{}, or declare it `var<storage>`.", wider_element(array.element(), len));
        }
        Ok((size, align, parts))
    }

    fn structure(&mut self, ty: &Type, structure: &StructType) -> Result<(u64, u64, Parts)> {
        let mut placed: Vec<Placed> = Vec::with_capacity(structure.members().len());
        let (mut end, mut struct_align) = (0_u64, self.composite_align());
        for member in structure.members() {
            let within = |error: Error| {
                let problem = format_args!("in `{ty}.{}`: {}", member.name, error.problem());
                Error::new(error.rule(), error.subject(), problem, error.fix())
            };
            let layout = self.layout(&member.ty).map_err(within)?;
            let (size, align) = self.footprint(member, &layout).map_err(within)?;
            let offset = end.checked_next_multiple_of(align).ok_or_else(|| self.too_large(ty))?;
            if self.rules == Rules::WgslUniform {
                check_uniform_offset(&member.ty, offset, placed.last()).map_err(within)?;
            }
            end = offset.checked_add(size).ok_or_else(|| self.too_large(ty))?;
            struct_align = struct_align.max(align);
            placed.push(Placed { name: member.name.as_str().into(), offset, layout });
        }
        let size = end.checked_next_multiple_of(struct_align).ok_or_else(|| self.too_large(ty))?;
        Ok((size, struct_align, Parts::Struct(Members::new(placed))))
    }

    /// A member's size and alignment, with its attributes applied.
    fn footprint(&self, member: &Member, layout: &Layout) -> Result<(u64, u64)> {
        let subject = format_args!("{} layout", self.rules);
        let size = member.size.map_or(layout.size(), u64::from);
        let align = member.align.map_or(layout.align(), u64::from);
        require!(size >= layout.size(), InvalidLayout, subject,
            "@size({size}) is less than the {} bytes of {}.", layout.size(), member.ty;
            "Raise it, or remove it.");
        // GLSL takes the greater of the two alignments, where WGSL refuses.
        require!(align >= layout.align() || matches!(self.rules, Rules::Std140 | Rules::Std430), InvalidLayout, subject,
            "@align({align}) is less than the {} that {} needs.", layout.align(), member.ty;
            "Raise it, or remove it.");
        Ok((size, align.max(layout.align())))
    }
}

fn check_uniform_offset(ty: &Type, offset: u64, previous: Option<&Placed>) -> Result<()> {
    let subject = "WGSL uniform layout";
    require!(offset.is_multiple_of(16) || !matches!(ty, Type::Array(_) | Type::Struct(_)), InvalidLayout, subject,
        "{ty} is at offset {offset}, but in a uniform an array or struct starts at a multiple of 16.";
        "Put `@align(16)` on this member.");
    if let Some(previous) = previous.filter(|previous| matches!(previous.layout.ty(), Type::Struct(_))) {
        require!((offset - previous.offset) / 16 >= previous.layout.size().div_ceil(16), InvalidLayout, subject,
            "it is at offset {offset}, but in a uniform the struct `{}` before it takes a multiple of 16 bytes.",
                previous.name;
            "Put `@align(16)` on this member.");
    }
    Ok(())
}

/// How to give an array a stride that a uniform accepts.
fn wider_element(element: &Type, len: u32) -> String {
    match *element {
        Type::Scalar(scalar) if scalar.size() == 4 => {
            format!("Use `array<vec4<{scalar}>, {}>` and index it with `[i / 4][i % 4]`", len.div_ceil(4))
        }
        Type::Vector(scalar, _) if scalar.size() == 4 => format!("Use `array<vec4<{scalar}>, {len}>`"),
        Type::Struct(_) => format!("Put `@align(16)` on the first member of `{element}`"),
        _ => "Wrap the element in a struct whose member has `@align(16)`".into(),
    }
}
