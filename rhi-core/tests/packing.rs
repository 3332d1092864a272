//! Setting and reading the fields of a block.

use half::f16;
use proptest::prelude::*;
use rhi_core::Rule;
use rhi_core::pack::{Block, Layout, Rules, Type};
use rhi_core::reflect::Module;

fn layout(members: &str) -> Layout {
    let source = format!("enable f16; struct Light {{ color: vec3f, power: f32 }} struct S {{ {members} }}");
    Module::wgsl("s.wgsl", &source).unwrap().layout_of("S").unwrap()
}

fn block(members: &str) -> Block {
    Block::new("object", &layout(members)).unwrap()
}

fn floats(block: &Block) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(block.bytes())
}

fn counting<const N: usize>() -> [f32; N] {
    std::array::from_fn(|index| index as f32 + 1.0)
}

#[test]
fn setting_one_field_keeps_the_rest() {
    let mut block = block("time: f32, lights: array<Light, 2>");
    block.set("time", 9.0).unwrap().set("lights[1].color", [1.0, 2.0, 3.0]).unwrap();
    block.set("lights[1].power", 4.0).unwrap().set(String::from("lights[0].color.g"), 5.0).unwrap();
    assert_eq!(floats(&block), [9., 0., 0., 0., 0., 5., 0., 0., 1., 2., 3., 4.]);
}

#[test]
fn every_scalar_type_is_stored_little_endian() {
    let mut block = block("a: u32, b: i32, c: atomic<u32>, d: vec2h");
    block.set("a", 0x0403_0201_u32).unwrap().set("b", -2).unwrap().set("c", 7_u32).unwrap();
    block.set("d", [f16::ONE, f16::NEG_ONE]).unwrap();
    assert_eq!(block.bytes(), [1, 2, 3, 4, 254, 255, 255, 255, 7, 0, 0, 0, 0, 0x3c, 0, 0xbc]);
    assert_eq!((block.get("b"), block.get("c"), block.get("d.y")), (Ok(-2), Ok(7_u32), Ok(f16::NEG_ONE)));
}

#[test]
fn a_mat3_takes_nine_floats_in_any_form_and_stores_twelve() {
    let columns = [[1., 2., 3.], [4., 5., 6.], [7., 8., 9.]];
    let mut blocks = [(); 5].map(|()| block("m: mat3x3f"));
    blocks[0].set("m", counting::<9>()).unwrap();
    blocks[1].set("m", columns).unwrap();
    blocks[2].set("m", &counting::<9>()[..]).unwrap();
    blocks[3].set("m", glam::Mat3::from_cols_array_2d(&columns)).unwrap();
    blocks[4].set("m", mint::RowMatrix3::from([[1., 4., 7.], [2., 5., 8.], [3., 6., 9.]])).unwrap();
    for block in blocks {
        assert_eq!(floats(&block), [1., 2., 3., 0., 4., 5., 6., 0., 7., 8., 9., 0.]);
        assert_eq!((block.get("m"), block.get("m")), (Ok(columns), Ok(counting::<9>())));
        assert_eq!(block.get::<Vec<f32>>("m").unwrap(), counting::<9>());
    }
}

#[test]
fn mint_matrices_that_are_not_square_keep_their_shape() {
    let mut block = block("m: mat3x2f, transposed: mat2x3f");
    let rows = mint::RowMatrix2x3::from([[1., 3., 5.], [2., 4., 6.]]);
    block.set("m", rows).unwrap();
    assert_eq!(floats(&block)[..6], counting::<6>());
    assert_eq!(block.get("m"), Ok(rows));
    assert_eq!(block.set("transposed", rows).unwrap_err().rule(), Rule::FieldType);
}

#[test]
fn glam_types_go_in_directly_alone_or_in_slices() {
    let mut block = block("q: vec4f, points: array<vec3f, 2>, m: mat4x4f, cell: vec2u, small: mat2x2f");
    block.set("q", glam::Quat::from_xyzw(1., 2., 3., 4.)).unwrap();
    block.set("points", vec![glam::vec3(5., 6., 7.), glam::vec3(8., 9., 10.)]).unwrap();
    let matrix = glam::Mat4::from_cols_array(&counting());
    block.set("m", matrix).unwrap().set("cell", glam::uvec2(1, 2)).unwrap();
    assert_eq!(floats(&block)[..12], [1., 2., 3., 4., 5., 6., 7., 0., 8., 9., 10., 0.]);
    assert_eq!(floats(&block)[12..28], counting::<16>());
    assert_eq!(glam::Mat4::from(block.get::<mint::ColumnMatrix4<f32>>("m").unwrap()), matrix);
    assert_eq!(block.set("small", glam::Vec4::ONE).unwrap_err().rule(), Rule::FieldType);
}

#[test]
fn std140_spreads_the_same_values_out() {
    let ty = layout("a: array<f32, 2>, m: mat2x2f").ty().clone();
    let mut block = Block::new("object", &Layout::new(&ty, Rules::Std140).unwrap()).unwrap();
    block.set("a", [8., 9.]).unwrap().set("m", [[1., 2.], [3., 4.]]).unwrap();
    assert_eq!(floats(&block), [8., 0., 0., 0., 9., 0., 0., 0., 1., 2., 0., 0., 3., 4., 0., 0.]);
}

#[test]
fn the_empty_path_is_the_whole_value() {
    let mut tint = Block::new("tint", &Layout::new(&Type::VEC4F, Rules::WgslUniform).unwrap()).unwrap();
    tint.set(.., counting::<4>()).unwrap().set("w", 0.5).unwrap();
    assert_eq!(floats(&tint), [1., 2., 3., 0.5]);
    let error = tint.set(.., 1.0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "uniforms `tint`: the whole value is vec4<f32>, but the value is f32.\nUse [f32; 4]."
    );
}

#[test]
fn a_wrong_name_suggests_the_nearest_path() {
    let layout = Layout::new(layout("light: Light").ty(), Rules::WgslUniform).unwrap();
    let error = Block::new("object", &layout).unwrap().set("light.colour", [1.0; 3]).unwrap_err();
    assert_eq!(error.to_string(), "uniforms `object`: no field `light.colour`.\nDid you mean `light.color`?");
    assert_eq!(layout.field("lihgt.power").unwrap_err().fix(), "Did you mean `light.power`?");
}

#[test]
fn bad_paths_name_no_field() {
    let mut block = block("lights: array<Light, 2>, all: array<f32>");
    let paths = "lights[2].power lights.power lights[-1] lights[] lights[0 lights[0]power lights[0]. .lights [0] é \
        lights[0].color.w lights[0].power.x lights[0].power[0] all[99999999999999999999999] all[4611686018427387903]";
    for path in paths.split_whitespace() {
        assert_eq!(block.set(path, 1.0).unwrap_err().rule(), Rule::UnknownField, "{path}");
    }
}

#[test]
fn a_wrong_type_or_length_names_both_and_leaves_the_old_value() {
    let mut block = block("points: array<vec2f, 2>");
    block.set("points", [[1., 2.], [3., 4.]]).unwrap();
    let ragged: [&[f32]; 2] = [&[9., 9.], &[9.]];
    let errors = [
        (block.set("points", [[9_u32; 2]; 2]).unwrap_err(), "[[u32; 2]; 2]"),
        (block.set("points", [[9.; 2]; 3]).unwrap_err(), "[[f32; 2]; 3]"),
        (block.set("points", [9.; 4]).unwrap_err(), "[f32; 4]"),
        (block.set("points", ragged).unwrap_err(), "[f32; 1]"),
        (block.get::<Vec<[i32; 2]>>("points").unwrap_err(), "Vec<[i32; 2]>"),
    ];
    for (error, given) in errors {
        assert_eq!(error.rule(), Rule::FieldType);
        assert!(error.problem().contains("array<vec2<f32>, 2>") && error.problem().contains(given), "{error}");
    }
    assert_eq!(floats(&block), [1., 2., 3., 4.]);
}

#[test]
fn a_resolved_field_serves_equal_layouts_and_no_others() {
    let field = layout("a: f32, b: array<f32, 1>").field("b[0]").unwrap();
    assert_eq!(floats(block("a: f32, b: array<f32, 1>").set(&field, 1.0).unwrap()), [0., 1.]);
    let std140 = Layout::new(layout("a: f32, b: array<f32, 1>").ty(), Rules::Std140).unwrap();
    for other in [layout("b: array<f32, 1>, a: f32"), layout("a: f32, c: array<f32, 1>"), layout("a: f32"), std140] {
        let mut block = Block::new("other", &other).unwrap();
        assert_eq!(block.set(&field, 1.0).unwrap_err().rule(), Rule::UnknownField);
        assert!(block.get::<f32>(&field).is_err() && block.bytes().iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_runtime_array_has_the_length_of_its_block() {
    let layout = layout("count: u32, items: array<vec3f>");
    let mut block = Block::with_len("list", &layout, 2).unwrap();
    block.set("items", &[[1., 2., 3.], [4., 5., 6.]][..]).unwrap();
    assert_eq!(floats(&block), [0., 0., 0., 0., 1., 2., 3., 0., 4., 5., 6., 0.]);
    assert_eq!(block.set("items", [[0.; 3]; 3]).unwrap_err().rule(), Rule::FieldType);
    assert_eq!(block.set("items[2].x", 1.0).unwrap_err().rule(), Rule::OutOfBounds);
    assert_eq!(block.get::<f32>(layout.field("items[9].x").unwrap()).unwrap_err().rule(), Rule::OutOfBounds);
    assert_eq!(Block::with_len("list", &layout, 0).unwrap().get("items"), Ok(Vec::<[f32; 3]>::new()));
    assert_eq!(Block::with_len("list", &layout, 1 << 59).unwrap_err().rule(), Rule::OutOfMemory);
}

#[test]
fn bytes_that_were_read_back_unpack() {
    let layout = layout("count: f32, items: array<vec3f>");
    let block = Block::from_bytes("list", &layout, bytemuck::bytes_of(&counting::<19>())).unwrap();
    assert_eq!(block.runtime_len(), Some(3));
    assert_eq!(block.get("items"), Ok(vec![[5., 6., 7.], [9., 10., 11.], [13., 14., 15.]]));
    assert_eq!(Block::from_bytes("list", &layout, [0; 31]).unwrap_err().rule(), Rule::DataSize);
}

#[test]
fn a_pod_goes_in_whole_or_not_at_all() {
    let mut block = block("a: vec3f, b: f32");
    block.set_pod(&counting::<4>()).unwrap();
    let error = block.set_pod(&[0_f32; 3]).unwrap_err();
    assert!(error.problem().contains("16") && error.problem().contains("12"), "{error}");
    assert_eq!(block.get("b"), Ok(4.0));
}

proptest! {
    #[test]
    fn any_matrix_array_round_trips_with_zero_padding(
        (columns, rows, len) in (2..=4_usize, 2..=4_usize, 1..4_usize),
        std140: bool,
        flat: bool,
    ) {
        let matrix = Type::Matrix { scalar: rhi_core::pack::Scalar::F32, columns: columns as u32, rows: rows as u32 };
        let rules = if std140 { Rules::Std140 } else { Rules::Std430 };
        let mut block = Block::new("m", &Layout::new(&matrix.array(len as u32).unwrap(), rules).unwrap()).unwrap();
        let numbers = &counting::<48>()[..len * columns * rows];
        let matrices: Vec<&[f32]> = numbers.chunks(columns * rows).collect();
        let nested: Vec<Vec<&[f32]>> = matrices.iter().map(|matrix| matrix.chunks(rows).collect()).collect();
        if flat { block.set(.., &matrices) } else { block.set(.., &nested) }.unwrap();

        let stride = if rows == 2 && !std140 { 2 } else { 4 };
        let padded = numbers.chunks(rows).flat_map(|column| column.iter().copied().chain([0.; 2]).take(stride));
        prop_assert_eq!(floats(&block), padded.collect::<Vec<_>>());
        prop_assert_eq!(block.get::<Vec<Vec<f32>>>(..).unwrap(), matrices);
    }

    #[test]
    fn any_path_gives_a_field_inside_the_layout_or_an_error(path in r"(a|b|x|é|\.|\[|\]|0|1|9){0,8}") {
        let inner = Type::VEC2F.array(2).unwrap();
        let ty = Type::structure("S", ["a", "b"].map(|name| rhi_core::pack::Member::new(name, inner.clone()))).unwrap();
        match Layout::new(&ty, Rules::Std430).unwrap().field(&path) {
            Ok(field) => prop_assert!(field.offset() + field.size() <= 32),
            Err(error) => prop_assert_eq!(error.rule(), Rule::UnknownField),
        }
    }
}
