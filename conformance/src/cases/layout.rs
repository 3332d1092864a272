//! Fields lie where the WGSL and GLSL specifications put them.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use rhi_core::pack::{Layout, Rules};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        wgsl_and_std140_differ_for_two_row_matrices,
        any_struct_has_the_offsets_of_the_wgsl_specification,
        any_struct_has_the_offsets_of_std140,
    );
}

/// A type built from `f32`.
#[derive(Clone, Debug)]
enum Shape {
    /// A scalar or a vector, by its components.
    Vector(u64),
    /// Columns and rows.
    Matrix(u64, u64),
    Array(Box<Shape>, u64),
    Struct(Vec<Shape>),
}

/// A type under one set of rules, worked out from the specifications' tables.
struct Model {
    align: u64,
    size: u64,
    /// The path and offset of each `f32`.
    numbers: Vec<(String, u64)>,
}

impl Shape {
    fn leaf() -> impl Strategy<Value = Self> {
        prop_oneof![3 => (1..=4u64).prop_map(Self::Vector), 1 => (2..=4u64, 2..=4u64).prop_map(|(c, r)| Self::Matrix(c, r))]
    }

    fn any_struct() -> impl Strategy<Value = Self> {
        let member = Self::leaf().prop_recursive(2, 6, 3, |inner| {
            let array = (inner.clone(), 1..=3u64).prop_map(|(element, len)| Self::Array(Box::new(element), len));
            prop_oneof![array, vec(inner, 1..=3).prop_map(Self::Struct)]
        });
        vec(member, 1..=4).prop_map(Self::Struct)
    }

    /// Its name in WGSL. The structs that it needs are added to `source`.
    fn declare(&self, source: &mut String) -> String {
        match self {
            Self::Vector(1) => "f32".into(),
            Self::Vector(len) => format!("vec{len}f"),
            Self::Matrix(columns, rows) => format!("mat{columns}x{rows}f"),
            Self::Array(element, len) => format!("array<{}, {len}>", element.declare(source)),
            Self::Struct(members) => {
                let members: Vec<String> =
                    members.iter().enumerate().map(|(i, member)| format!("m{i}: {}", member.declare(source))).collect();
                let name = format!("S{}", source.len());
                _ = writeln!(source, "struct {name} {{ {} }}", members.join(", "));
                name
            }
        }
    }

    /// `least` is the least alignment of arrays, columns and structs: 16 in std140, and none in WGSL.
    fn model(&self, least: u64) -> Model {
        let repeat = |element: Model, len: u64, stride: u64| {
            let each = |i| element.numbers.iter().map(move |(path, at)| (format!("[{i}]{path}"), i * stride + at));
            (0..len).flat_map(each).collect::<Vec<_>>()
        };
        match self {
            Self::Vector(1) => Model { align: 4, size: 4, numbers: vec![(String::new(), 0)] },
            &Self::Vector(len) => {
                let numbers = repeat(Self::Vector(1).model(least), len, 4);
                Model { align: len.next_power_of_two() * 4, size: len * 4, numbers }
            }
            &Self::Matrix(columns, rows) => Self::Array(Box::new(Self::Vector(rows)), columns).model(least),
            Self::Array(element, len) => {
                let element = element.model(least);
                let align = element.align.max(least);
                let stride = element.size.next_multiple_of(align);
                Model { align, size: stride * len, numbers: repeat(element, *len, stride) }
            }
            Self::Struct(members) => {
                let (mut align, mut end, mut numbers) = (least, 0u64, Vec::new());
                for (i, member) in members.iter().map(|member| member.model(least)).enumerate() {
                    let start = end.next_multiple_of(member.align);
                    numbers.extend(member.numbers.iter().map(|(path, at)| (format!(".m{i}{path}"), start + at)));
                    (align, end) = (align.max(member.align), start + member.size);
                }
                Model { align, size: end.next_multiple_of(align), numbers }
            }
        }
    }

    fn layout(&self, cx: &Cx, rules: Rules) -> Outcome<Layout> {
        let mut source = String::new();
        let name = self.declare(&mut source);
        Ok(Layout::new(&cx.shader(&source)?.reflection().type_of(&name)?, rules)?)
    }
}

async fn wgsl_and_std140_differ_for_two_row_matrices(cx: &Cx) -> Outcome {
    let shape = Shape::Struct(vec![Shape::Vector(1), Shape::Matrix(2, 2), Shape::Vector(1)]);
    for (rules, offsets, size) in [(Rules::WgslUniform, [0, 8, 24], 32), (Rules::Std140, [0, 16, 48], 64)] {
        let layout = shape.layout(cx, rules)?;
        same(layout.members().map(|(_, offset, _)| offset).collect::<Vec<_>>(), offsets)?;
        same(layout.size(), size)?;
    }
    Ok(())
}

async fn offsets_follow(cx: &Cx, rules: Rules, least: u64) -> Outcome {
    cx.property(Shape::any_struct(), async |shape| {
        let (layout, model) = (shape.layout(cx, rules)?, shape.model(least));
        for (path, offset) in &model.numbers {
            same((path, layout.field(&path[1..])?.offset()), (path, *offset))?;
        }
        same((layout.size(), layout.align()), (model.size, model.align))
    })
    .await
}

async fn any_struct_has_the_offsets_of_the_wgsl_specification(cx: &Cx) -> Outcome {
    offsets_follow(cx, Rules::WgslStorage, 1).await
}

async fn any_struct_has_the_offsets_of_std140(cx: &Cx) -> Outcome {
    offsets_follow(cx, Rules::Std140, 16).await
}
