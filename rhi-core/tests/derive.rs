//! Derived structs, with offsets worked out by hand from the WGSL specification.
#![cfg(feature = "derive")]

use glam::{Mat3, Vec2, Vec3};
use rhi_core::pack::{Block, Layout, Plan, Rules};
use rhi_core::reflect::Module;
use rhi_core::{Pack, Rule};

fn layout(source: &str, name: &str, rules: Rules) -> Layout {
    Layout::new(&Module::wgsl("s.wgsl", source).unwrap().type_of(name).unwrap(), rules).unwrap()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

const SCENE: &str = "
    struct Light { color: vec3f, power: f32, @align(32) reach: f32 }
    struct Scene { time: f32, normalMatrix: mat3x3f, lights: array<Light, 2> }";

#[derive(Pack, Clone, Copy, Debug, PartialEq)]
struct Light {
    reach: f32,
    power: f32,
    color: Vec3,
}

#[derive(Pack, Debug, PartialEq)]
struct Scene<const N: usize> {
    lights: [Light; N],
    #[rhi(name = "normalMatrix")]
    normal: Mat3,
    time: f32,
    #[rhi(skip)]
    note: String,
}

fn light(first: f32) -> Light {
    Light { color: Vec3::new(first, first + 1.0, first + 2.0), power: first + 3.0, reach: first + 4.0 }
}

fn scene() -> Scene<2> {
    let normal = Mat3::from_cols_array(&[2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0]);
    Scene { time: 1.0, normal, lights: [light(11.0), light(21.0)], note: String::new() }
}

#[test]
fn fields_go_by_name_in_any_order_and_come_back() {
    let plan = Plan::<Scene<2>>::new(&layout(SCENE, "Scene", Rules::WgslUniform)).unwrap();
    let bytes = plan.bytes(&scene()).unwrap();
    let mut expected = [0.0; 48];
    let places = [0, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 19, 24];
    places.iter().zip(1..).for_each(|(&at, value)| expected[at] = value as f32);
    [32, 33, 34, 35, 40].iter().zip(21..).for_each(|(&at, value)| expected[at] = value as f32);
    assert_eq!(floats(&bytes), expected);
    assert_eq!(plan.read(&bytes).unwrap(), scene());
}

#[test]
fn one_rust_struct_takes_the_offsets_of_each_set_of_rules() {
    #[derive(Pack, Debug, PartialEq)]
    struct S {
        flat: [f32; 4],
        columns: [Vec2; 2],
        list: [f32; 2],
    }
    let source = "struct S { flat: mat2x2f, columns: mat2x2f, list: array<f32, 2> }";
    let value =
        S { flat: [1.0, 2.0, 3.0, 4.0], columns: [Vec2::new(5.0, 6.0), Vec2::new(7.0, 8.0)], list: [9.0, 10.0] };
    let rows = [(Rules::Std430, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]), (Rules::Std140, [0, 1, 4, 5, 8, 9, 12, 13, 16, 20])];
    for (rules, places) in rows {
        let plan = Plan::<S>::new(&layout(source, "S", rules)).unwrap();
        let bytes = plan.bytes(&value).unwrap();
        assert_eq!(places.map(|at| floats(&bytes)[at]), std::array::from_fn(|index| index as f32 + 1.0));
        assert_eq!(plan.read(&bytes).unwrap(), value);
    }
}

#[test]
fn a_vec_gives_a_runtime_array_its_length() {
    #[derive(Pack, Debug, PartialEq)]
    struct Path {
        count: u32,
        points: Vec<[f32; 3]>,
    }
    let layout = layout("struct Path { count: u32, points: array<vec3f> }", "Path", Rules::WgslStorage);
    let mut block = Block::new("path", &layout).unwrap();
    for (len, size) in [(3, 64), (0, 32), (1, 32)] {
        let path = Path { count: 7, points: (0..len).map(|index| [index as f32, 0.5, 2.0]).collect() };
        assert_eq!(block.pack(&path).unwrap().bytes().len(), size);
        assert_eq!(block.unpack::<Path>().unwrap(), path);
    }
    let plan = Plan::<Path>::new(&layout).unwrap();
    assert_eq!(plan.read(&[0; 76]).unwrap().points.len(), 3);
    let long = Path { count: 0, points: vec![[1.0; 3]; 4] };
    assert_eq!(plan.write(&long, &mut [0; 76]).unwrap_err().rule(), Rule::DataSize);
    assert_eq!(plan.slice_bytes(&[long]).unwrap_err().rule(), Rule::InvalidLayout);
}

#[test]
fn a_slice_is_written_at_the_arrays_stride_or_not_at_all() {
    let lights = layout(SCENE, "Scene", Rules::WgslStorage).field("lights").unwrap();
    let plan = Plan::<Light>::new(lights.layout()).unwrap();
    let values = [light(1.0), light(11.0), light(21.0)];
    let bytes = plan.slice_bytes(&values).unwrap();
    assert_eq!((bytes.len(), floats(&bytes)[32], floats(&bytes)[40]), (192, 21.0, 25.0));
    assert_eq!(plan.read_vec(&bytes).unwrap(), values);

    let mut short = [9; 191];
    assert_eq!(plan.write_slice(&values, &mut short).unwrap_err().rule(), Rule::DataSize);
    assert_eq!(short, [9; 191]);
    assert_eq!(plan.read(&short[..63]).unwrap_err().rule(), Rule::DataSize);
}

#[test]
fn packing_one_element_keeps_the_rest() {
    let mut block = Block::new("scene", &layout(SCENE, "Scene", Rules::WgslUniform)).unwrap();
    block.pack(&scene()).unwrap().pack_at("lights[1]", &light(50.0)).unwrap();
    assert_eq!(block.unpack::<Scene<2>>().unwrap(), Scene { lights: [light(11.0), light(50.0)], ..scene() });
    assert_eq!(block.unpack_at::<Light>("lights[0]").unwrap(), light(11.0));
    assert_eq!(block.pack_at("lights[2]", &light(0.0)).unwrap_err().rule(), Rule::UnknownField);
}

#[test]
fn a_mismatch_names_both_sides_and_leaves_the_old_value() {
    let rows = [
        ("power: f32", "power: u32", Rule::FieldType, &["`lights.power` is u32", "f32 in Light"][..]),
        ("color: vec3f", "color: vec4f", Rule::FieldType, &["vec4<f32>", "Vec3"]),
        ("Light, 2", "Light, 3", Rule::FieldType, &["array<Light, 3>", "Light; 2]"]),
        ("color:", "colour:", Rule::UnknownField, &["`color`", "Did you mean `colour`?"]),
        ("time: f32,", "time: f32, fog: f32,", Rule::UnknownField, &["`fog: f32`", "Rust's `Scene`"]),
        ("time: f32,", "", Rule::UnknownField, &["`time`", "skip"]),
    ];
    for (old, new, rule, words) in rows {
        let layout = layout(&SCENE.replace(old, new), "Scene", Rules::WgslUniform);
        let mut block = Block::from_bytes("scene", &layout, vec![7; layout.size() as usize]).unwrap();
        let error = block.pack(&scene()).unwrap_err();
        assert_eq!(error.rule(), rule, "{error}");
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
        assert!(block.bytes().iter().all(|&byte| byte == 7));
    }
}

#[test]
fn values_carry_over_by_name_where_the_type_is_the_same() {
    let mut old = Block::new("scene", &layout(SCENE, "Scene", Rules::WgslUniform)).unwrap();
    old.pack(&scene()).unwrap();
    let edited = "struct Light { reach: f32, power: u32, color: vec4f }
        struct Scene { lights: array<Light, 3>, fog: f32, time: f32 }";
    let mut new = Block::new("scene", &layout(edited, "Scene", Rules::WgslUniform)).unwrap();
    new.set("fog", 0.5).unwrap().copy_matching(&old);
    let lights = [[15.0, 0.0, 0.0, 0.0, 11.0, 12.0, 13.0, 0.0], [25.0, 0.0, 0.0, 0.0, 21.0, 22.0, 23.0, 0.0], [0.0; 8]];
    assert_eq!(floats(new.bytes()), [lights.as_flattened(), &[0.5, 1.0, 0.0, 0.0]].concat());
}
