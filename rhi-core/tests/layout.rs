//! Offsets and sizes, against worked examples and an independent statement of the rules.

use proptest::prelude::*;
use rhi_core::pack::{Layout, Member, Rules, Scalar, Type};
use rhi_core::reflect::Module;
use rhi_core::{Result, Rule};

/// The layout that a shader gives `S` in an address space.
fn bound(space: &str, structs: &str) -> Result<Layout> {
    let module = Module::wgsl("s.wgsl", &format!("enable f16; {structs}\n@group(0) @binding(0) var<{space}> s: S;"))?;
    Ok(module.binding("s")?.layout.clone().expect("a buffer has a layout"))
}

fn summary(layout: &Layout) -> (Vec<u64>, u64) {
    (layout.members().map(|(_, offset, _)| offset).collect(), layout.size())
}

#[track_caller]
fn assert_offsets(structs: &str, wgsl: (&[u64], u64), std140: (&[u64], u64)) {
    let layout = bound("uniform", structs).unwrap();
    assert_eq!(summary(&layout), (wgsl.0.to_vec(), wgsl.1));
    assert_eq!(layout, bound("storage", structs).unwrap());
    assert_eq!(summary(&Layout::new(layout.ty(), Rules::Std140).unwrap()), (std140.0.to_vec(), std140.1));
}

#[test]
fn scalar_after_vec3_fills_its_padding() {
    assert_offsets("struct S { a: vec3f, b: f32, c: f32 }", (&[0, 12, 16], 32), (&[0, 12, 16], 32));
}

#[test]
fn only_std140_pads_the_columns_of_a_mat2() {
    assert_offsets("struct S { a: f32, b: mat2x2f, c: f32 }", (&[0, 8, 24], 32), (&[0, 16, 48], 64));
}

#[test]
fn a_mat3_stores_twelve_floats() {
    assert_offsets("struct S { a: mat3x3f, b: f32 }", (&[0, 48], 64), (&[0, 48], 64));
}

#[test]
fn an_array_of_vec3_has_a_stride_of_16() {
    for rules in [Rules::WgslUniform, Rules::WgslStorage, Rules::Std140, Rules::Std430] {
        let layout = Layout::new(&Type::VEC3F.array(3).unwrap(), rules).unwrap();
        assert_eq!((layout.stride(), layout.size()), (Some(16), 48));
    }
}

#[test]
fn an_array_of_floats_is_tight_in_storage_padded_in_std140_and_refused_in_a_uniform() {
    let structs = "struct S { a: array<f32, 4>, b: f32 }";
    let storage = bound("storage", structs).unwrap();
    assert_eq!(summary(&storage), (vec![0, 16], 20));
    assert_eq!(summary(&Layout::new(storage.ty(), Rules::Std140).unwrap()), (vec![0, 64], 80));
    let error = bound("uniform", structs).unwrap_err();
    assert_eq!(error.rule(), Rule::InvalidLayout);
    assert!(error.problem().starts_with("s.wgsl:2:") && error.problem().contains("`S.a`"), "{error}");
    assert!(error.fix().contains("array<vec4<f32>, 1>"), "{error}");
}

#[test]
fn nothing_fills_the_padding_of_a_struct() {
    assert_offsets("struct I { v: vec3f } struct S { a: I, b: f32 }", (&[0, 16], 32), (&[0, 16], 32));
}

#[test]
fn align_on_a_member_aligns_its_struct() {
    for align in ["16", "16u", "0x10,", "(wide * 2) // bytes\n", "attribute0_0"] {
        let structs = format!(
            "const wide = 8; const attribute0_0 = 16i;
            struct I {{ @align({align}) v: f32 }} struct S {{ a: f32, b: I, c: f32 }}"
        );
        assert_offsets(&structs, (&[0, 16, 32], 48), (&[0, 16, 32], 48));
    }
}

#[test]
fn halves_align_to_their_own_size() {
    let layout = bound("uniform", "struct S { a: f16, b: vec3h, c: f16, d: mat3x3h }").unwrap();
    assert_eq!(summary(&layout), (vec![0, 8, 14, 16], 40));
}

#[test]
fn a_runtime_array_needs_one_element_and_holds_what_fits() {
    let layout = bound("storage", "struct S { count: u32, items: array<vec3f> }").unwrap();
    assert_eq!(summary(&layout), (vec![0, 16], 32));
    assert_eq!([0, 32, 76, 80].map(|bytes| layout.len_in(bytes).unwrap()), [0, 1, 3, 4]);
    assert_eq!([0, 1, 3].map(|len| layout.size_for(len).unwrap()), [32, 32, 64]);
    assert_eq!(layout.size_for(u64::MAX / 16).unwrap_err().rule(), Rule::InvalidSize);
}

#[test]
fn the_size_for_a_length_gives_that_length_back() {
    let layout = bound("storage", "struct S { head: vec4f, items: array<f32> }").unwrap();
    assert_eq!(layout.len_in(layout.size_for(5).unwrap()), Some(5));
}

#[test]
fn bool_in_a_buffer_suggests_u32() {
    for space in ["uniform", "storage"] {
        let error = bound(space, "struct I { on: vec2<bool> } struct S { inner: I }").unwrap_err();
        assert!(error.problem().contains("`I.on`") && error.fix().contains("`u32`"), "{error}");
    }
}

#[test]
fn a_uniform_refuses_a_struct_off_16_bytes_and_names_the_fix() {
    for members in ["a: f32, b: I", "a: I, b: f32"] {
        let error = bound("uniform", &format!("struct I {{ v: f32 }} struct S {{ {members} }}")).unwrap_err();
        assert!(error.problem().contains("`S.b`") && error.fix().contains("@align(16)"), "{error}");
        bound("uniform", &format!("struct I {{ v: f32 }} struct S {{ {} }}", members.replace("b:", "@align(16) b:")))
            .unwrap();
    }
}

#[test]
fn fields_come_parents_first_with_an_array_as_one() {
    let layout = bound("storage", "struct I { x: f32, y: vec2f } struct S { a: f32, b: I, c: array<I, 2> }").unwrap();
    let fields: Vec<_> = layout.fields().map(|it| format!("{} {} {}", it.path(), it.offset(), it.size())).collect();
    assert_eq!(fields, ["a 0 4", "b 8 16", "b.x 8 4", "b.y 16 8", "c 24 32"]);
    assert_eq!(Layout::new(&Type::VEC4F, Rules::Std430).unwrap().fields().count(), 0);
}

#[test]
fn a_type_with_a_billion_leaves_is_described_compared_and_walked_lazily() {
    let build = || {
        let pair = |ty: Type, _| Type::structure("Pair", [Member::new("l", ty.clone()), Member::new("r", ty)]).unwrap();
        Layout::new(&(0..30).fold(Type::F32, pair), Rules::WgslStorage).unwrap()
    };
    let layout = build();
    assert_eq!((layout.size(), &layout), (4 << 30, &build()));
    assert_eq!(layout.fields().nth(30).unwrap().offset(), 4);
}

#[test]
fn impossible_types_are_errors() {
    let one = |member| Type::structure("S", [member]);
    let huge = Type::MAT4X4F.array(u32::MAX).and_then(|ty| ty.array(u32::MAX));
    let runtime = Type::F32.runtime_array().unwrap();
    let cases = [
        huge,
        Type::F32.array(0),
        runtime.array(2),
        Type::structure("S", []),
        Type::structure("S", [Member::new("a", runtime.clone()), Member::new("b", Type::F32)]),
        Type::structure("S", [Member::new("a", Type::F32), Member::new("a", Type::F32)]),
        one(Member::new("a.b", Type::F32)),
        one(Member::new("a", Type::F32).align(24)),
        one(Member::new("a", Type::VEC4F).align(8)),
        one(Member::new("a", Type::VEC4F).size(12)),
        Ok(Type::Vector(Scalar::F32, 5)),
        Ok(Type::Atomic(Scalar::F32)),
        Ok(Type::Matrix { scalar: Scalar::U32, columns: 2, rows: 2 }),
    ];
    for (index, ty) in cases.into_iter().enumerate() {
        let error = ty.and_then(|ty| Layout::new(&ty, Rules::WgslStorage)).unwrap_err();
        assert_eq!(error.rule(), Rule::InvalidLayout, "case {index}");
    }
    for ty in [runtime, Type::Atomic(Scalar::U32)] {
        assert_eq!(Layout::new(&ty, Rules::WgslUniform).unwrap_err().rule(), Rule::InvalidLayout);
    }
}

/// A type, described without the crate's help.
#[derive(Clone, Debug)]
enum Model {
    /// Whether it is `f16`, then its columns and rows.
    Numbers(bool, u64, u64),
    Array(Box<Model>, u64),
    /// Each member, with a factor for its `@align` and bytes that its `@size` adds.
    Struct(Vec<(Model, Option<u64>, Option<u64>)>),
}

fn models() -> impl Strategy<Value = Model> {
    let numbers = (any::<bool>(), 1..=4_u64, 1..=4_u64)
        .prop_map(|(half, columns, rows)| Model::Numbers(half, if rows == 1 { 1 } else { columns }, rows));
    let members = |inner| {
        let factor = prop::option::weighted(0.25, prop::sample::select(vec![1_u64, 2, 4, 8]));
        prop::collection::vec((inner, factor, prop::option::weighted(0.2, 0..40_u64)), 1..5).prop_map(Model::Struct)
    };
    members(
        numbers
            .prop_recursive(4, 24, 4, move |inner| {
                prop_oneof![
                    (inner.clone(), 1..4_u64).prop_map(|(it, len)| Model::Array(it.into(), len)),
                    members(inner)
                ]
            })
            .boxed(),
    )
}

/// What the rules say of a model.
struct Expected {
    align: u64,
    size: u64,
    /// The path and offset of every scalar.
    leaves: Vec<(String, u64)>,
    fits_uniform: bool,
}

fn step_to(align: u64, mut offset: u64) -> u64 {
    while !offset.is_multiple_of(align) {
        offset += 1;
    }
    offset
}

impl Model {
    /// A member's `@align` and `@size`, made from its std140 figures so that all rules accept them.
    fn attributes(&self, factor: Option<u64>, extra: Option<u64>) -> (Option<u64>, Option<u64>) {
        let natural = if let Model::Numbers(..) = self { self.expect(false) } else { self.expect(true) };
        (factor.map(|factor| natural.align * factor), extra.map(|extra| self.expect(true).size + extra))
    }

    fn expect(&self, std140: bool) -> Expected {
        let least = if std140 { 16 } else { 1 };
        let repeat = |element: Expected, len: u64, fits_uniform: &dyn Fn(u64) -> bool| {
            let align = element.align.max(least);
            let stride = step_to(align, element.size);
            let at = |i| element.leaves.iter().map(move |(path, offset)| (format!("[{i}]{path}"), i * stride + offset));
            let fits_uniform = element.fits_uniform && fits_uniform(stride);
            Expected { align, size: len * stride, leaves: (0..len).flat_map(at).collect(), fits_uniform }
        };
        match *self {
            Model::Numbers(half, 1, rows) => {
                let width = if half { 2 } else { 4 };
                let leaf = |i| (if rows == 1 { String::new() } else { format!("[{i}]") }, i * width);
                let align = width * [1, 2, 4, 4][rows as usize - 1];
                Expected { align, size: width * rows, leaves: (0..rows).map(leaf).collect(), fits_uniform: true }
            }
            Model::Numbers(half, columns, rows) => {
                repeat(Model::Numbers(half, 1, rows).expect(std140), columns, &|_| true)
            }
            Model::Array(ref element, len) => repeat(element.expect(std140), len, &|stride| stride % 16 == 0),
            Model::Struct(ref members) => {
                let mut all = Expected { align: least, size: 0, leaves: Vec::new(), fits_uniform: true };
                let mut reserved = 0;
                for (index, (model, factor, extra)) in members.iter().enumerate() {
                    let (member, (align, size)) = (model.expect(std140), model.attributes(*factor, *extra));
                    let align = align.unwrap_or(1).max(member.align);
                    let offset = step_to(align, all.size);
                    let placed_well =
                        offset >= reserved && (matches!(model, Model::Numbers(..)) || offset.is_multiple_of(16));
                    all.fits_uniform &= member.fits_uniform && placed_well;
                    reserved = if let Model::Struct(_) = model { offset + step_to(16, member.size) } else { 0 };
                    all.leaves.extend(member.leaves.iter().map(|(path, at)| (format!(".m{index}{path}"), offset + at)));
                    (all.align, all.size) = (all.align.max(align), offset + size.unwrap_or(member.size));
                }
                Expected { size: step_to(all.align, all.size), ..all }
            }
        }
    }

    /// Its name in WGSL. The structs that it needs are added to `structs`.
    fn wgsl(&self, structs: &mut Vec<String>) -> String {
        let scalar = |half| if half { "f16" } else { "f32" };
        match *self {
            Model::Numbers(half, 1, 1) => scalar(half).into(),
            Model::Numbers(half, 1, rows) => format!("vec{rows}<{}>", scalar(half)),
            Model::Numbers(half, columns, rows) => format!("mat{columns}x{rows}<{}>", scalar(half)),
            Model::Array(ref element, len) => format!("array<{}, {len}>", element.wgsl(structs)),
            Model::Struct(ref members) => {
                let mut body = String::new();
                for (index, (model, factor, extra)) in members.iter().enumerate() {
                    let (align, size) = model.attributes(*factor, *extra);
                    body.extend(align.map(|align| format!("@align({align}) ")));
                    body.extend(size.map(|size| format!("@size({size}) ")));
                    body += &format!("m{index}: {}, ", model.wgsl(structs));
                }
                structs.push(format!("struct T{} {{ {body} }}\n", structs.len()));
                format!("T{}", structs.len() - 1)
            }
        }
    }
}

proptest! {
    #[test]
    fn every_scalar_of_a_random_struct_is_where_the_rules_put_it(model in models()) {
        let mut structs = Vec::new();
        let name = model.wgsl(&mut structs);
        let source = format!("{} alias S = {name};", structs.concat());
        let storage = bound("storage", &source).unwrap();
        for (rules, std140) in [(Rules::WgslStorage, false), (Rules::Std430, false), (Rules::Std140, true)] {
            let (layout, expected) = (Layout::new(storage.ty(), rules).unwrap(), model.expect(std140));
            prop_assert_eq!((layout.size(), layout.align()), (expected.size, expected.align), "{}", rules);
            for (path, offset) in expected.leaves {
                prop_assert_eq!(layout.field(&path[1..]).unwrap().offset(), offset, "{} {}", rules, path);
            }
        }
        let uniform = bound("uniform", &source).map_err(|error| error.rule());
        prop_assert_eq!(uniform, if model.expect(false).fits_uniform { Ok(storage) } else { Err(Rule::InvalidLayout) });
    }
}
