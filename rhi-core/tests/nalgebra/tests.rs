//! nalgebra's types as fields and attributes. Its constructors take rows, and a shader stores columns.
#![cfg(test)]

use nalgebra::{Matrix2, Matrix2x3, Matrix3, Matrix4, Point3, Vector2, Vector3, Vector4};
use rhi_core::pack::{Block, Layout, Plan};
use rhi_core::reflect::Module;
use rhi_core::{Device, Options, Pack, Rule, backend, draw};

fn layout(members: &str) -> Layout {
    Module::wgsl("s.wgsl", &format!("struct S {{ {members} }}")).unwrap().layout_of("S").unwrap()
}

fn block(members: &str) -> Block {
    Block::new("object", &layout(members)).unwrap()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

fn counting_matrix() -> Matrix3<f32> {
    Matrix3::new(1., 4., 7., 2., 5., 8., 3., 6., 9.)
}

#[test]
fn vectors_and_points_go_in_alone_by_reference_or_in_slices() {
    let mut block = block("v: vec4f, at: vec3f, list: array<vec3f, 2>, cell: vec2u");
    block.set("v", Vector4::new(1., 2., 3., 4.)).unwrap().set("at", &Point3::new(5., 6., 7.)).unwrap();
    block.set("list", vec![Vector3::repeat(8f32), Vector3::repeat(9.)]).unwrap();
    block.set("cell", Vector2::new(10u32, 11)).unwrap();
    assert_eq!(floats(block.bytes())[..16], [1., 2., 3., 4., 5., 6., 7., 0., 8., 8., 8., 0., 9., 9., 9., 0.]);
    assert_eq!(block.get("cell"), Ok([10u32, 11]));
}

#[test]
fn matrices_are_stored_by_columns_and_keep_their_shape() {
    let mut block = block("m: mat3x3f, wide: mat3x2f, small: mat2x2f, tall: mat2x3f, large: mat4x4f");
    let wide = Matrix2x3::new(1f32, 3., 5., 2., 4., 6.);
    block.set("m", counting_matrix()).unwrap().set("wide", wide).unwrap();
    block.set("small", Matrix2::new(1f32, 3., 2., 4.)).unwrap();
    block.set("large", Matrix4::new_translation(&Vector3::new(7f32, 8., 9.))).unwrap();
    let stored = floats(block.bytes());
    assert_eq!(stored[..12], [1., 2., 3., 0., 4., 5., 6., 0., 7., 8., 9., 0.]);
    assert_eq!(stored[12..22], [1., 2., 3., 4., 5., 6., 1., 2., 3., 4.]);
    assert_eq!(stored[44..], [7., 8., 9., 1.]);
    assert_eq!(block.set("tall", wide).unwrap_err().rule(), Rule::FieldType);
    assert_eq!(block.set("small", Vector4::repeat(1f32)).unwrap_err().rule(), Rule::FieldType);
}

#[test]
fn they_are_fields_of_a_derived_struct_and_come_back() {
    #[derive(Pack, Debug, PartialEq)]
    struct Object {
        normal: Matrix3<f32>,
        at: Point3<f32>,
        uv: [Vector2<f32>; 2],
    }
    let plan = Plan::<Object>::new(&layout("normal: mat3x3f, at: vec3f, uv: array<vec2f, 2>")).unwrap();
    let uv = [Vector2::new(13., 14.), Vector2::new(15., 16.)];
    let object = Object { normal: counting_matrix(), at: Point3::new(10., 11., 12.), uv };
    let bytes = plan.bytes(&object).unwrap();
    assert_eq!(floats(&bytes), [1., 2., 3., 0., 4., 5., 6., 0., 7., 8., 9., 0., 10., 11., 12., 0., 13., 14., 15., 16.]);
    assert_eq!(plan.read(&bytes).unwrap(), object);
}

#[test]
fn vectors_and_points_are_attributes_with_one_for_each_vertex() {
    let gpu = draw::Renderer::new(&Device::new(Box::new(backend::Null::new()), &Options::default()).unwrap());
    let source = "@vertex fn vs(@location(0) at: vec3f, @location(1) uv: vec2f) -> @builtin(position) vec4f {
        return vec4f(at, uv.x);
    }";
    let vertices = gpu.program(source).unwrap().vertices().with("at", &[Point3::new(1f32, 2., 3.); 4]).unwrap();
    assert_eq!(vertices.with("uv", &[Vector2::new(1f32, 2.); 4]).unwrap().count(), 4);
}
