//! What `reflect::Module` finds in a shader, and what it says of a bad one.

use rhi_core::pack::Scalar;
use rhi_core::reflect::{Interpolation, Module, Sampling};
use rhi_core::{
    BindingType, Error, Format, NumberKind, Rule, SampleType, SamplerType, Stages, StorageAccess, ViewDimension,
};

fn module(source: &str) -> Module {
    Module::wgsl("ball.wgsl", source).unwrap()
}

fn refusal(source: &str) -> Error {
    Module::wgsl("ball.wgsl", source).unwrap_err()
}

#[test]
fn bindings_are_sorted_by_group_and_binding() {
    let module = module(
        "@group(2) @binding(0) var d: sampler;
        @group(0) @binding(0) var a: sampler;
        @group(0) @binding(2) var c: sampler;
        @group(0) @binding(1) var b: sampler;",
    );
    let found: Vec<_> = module.bindings().iter().map(|it| (&*it.name, it.group, it.binding, it.line)).collect();
    assert_eq!(found, [("a", 0, 0, 2), ("b", 0, 1, 4), ("c", 0, 2, 3), ("d", 2, 0, 1)]);
}

#[test]
fn unused_bindings_are_listed_and_stages_follow_calls() {
    let module = module(
        "@group(0) @binding(0) var<uniform> both: vec4f;
        @group(0) @binding(1) var albedo: texture_2d<f32>;
        @group(0) @binding(2) var linear: sampler;
        @group(0) @binding(3) var<uniform> unused: f32;
        fn look_up(map: texture_2d<f32>, how: sampler) -> vec4f { return textureSample(map, how, both.xy); }
        @vertex fn vs() -> @builtin(position) vec4f { return both; }
        @fragment fn fs() -> @location(0) vec4f { return look_up(albedo, linear); }",
    );
    let stages: Vec<_> = module.bindings().iter().map(|binding| binding.stages).collect();
    assert_eq!(stages, [Stages::VERTEX | Stages::FRAGMENT, Stages::FRAGMENT, Stages::FRAGMENT, Stages::empty()]);
    assert_eq!(module.binding("unused").unwrap().min_size, 4);
    let [vertex, fragment] = module.entry_points() else { panic!("there are two entry points") };
    assert_eq!((&vertex.bindings[..], &vertex.sampling[..]), (&[0][..], &[][..]));
    assert_eq!((&fragment.bindings[..], &fragment.sampling[..]), (&[0, 1, 2][..], &[(1, 2)][..]));
}

#[test]
fn a_texture_that_is_only_loaded_is_paired_with_no_sampler() {
    let module = module(
        "@group(0) @binding(0) var heights: texture_2d<f32>;
        @fragment fn fs() -> @location(0) vec4f { return textureLoad(heights, vec2(0), 0); }",
    );
    assert_eq!(module.entry_points()[0].bindings, [0]);
    assert_eq!(module.entry_points()[0].sampling, []);
}

#[test]
fn every_kind_of_binding_has_its_type() {
    use {BindingType::*, ViewDimension::*};
    let stored = |dimension, format, access| StorageTexture { dimension, format, access };
    let cases = [
        ("<uniform>", "mat3x3<f32>", Uniform { dynamic: false }, 48),
        ("<storage>", "array<vec3<f32>>", Storage { writable: false, dynamic: false }, 16),
        ("<storage, read_write>", "atomic<u32>", Storage { writable: true, dynamic: false }, 4),
        ("", "texture_1d<i32>", Texture { dimension: D1, sample: SampleType::Sint }, 0),
        ("", "texture_2d<f32>", Texture { dimension: D2, sample: SampleType::Float }, 0),
        ("", "texture_2d_array<u32>", Texture { dimension: D2Array, sample: SampleType::Uint }, 0),
        ("", "texture_3d<f32>", Texture { dimension: D3, sample: SampleType::Float }, 0),
        ("", "texture_cube<f32>", Texture { dimension: Cube, sample: SampleType::Float }, 0),
        ("", "texture_depth_cube_array", Texture { dimension: CubeArray, sample: SampleType::Depth }, 0),
        ("", "texture_multisampled_2d<f32>", MultisampledTexture { sample: SampleType::Float }, 0),
        ("", "texture_depth_multisampled_2d", MultisampledTexture { sample: SampleType::Depth }, 0),
        ("", "texture_storage_2d<rgba8unorm,write>", stored(D2, Format::Rgba8Unorm, StorageAccess::Write), 0),
        ("", "texture_storage_3d<rg32sint,read>", stored(D3, Format::Rg32Sint, StorageAccess::Read), 0),
        ("", "texture_storage_1d<r32float,read_write>", stored(D1, Format::R32Float, StorageAccess::ReadWrite), 0),
        ("", "sampler", Sampler(SamplerType::Filtering), 0),
        ("", "sampler_comparison", Sampler(SamplerType::Comparison), 0),
    ];
    for (space, wgsl, ty, size) in cases {
        let module = module(&format!("@group(0) @binding(0) var{space} it: {wgsl};"));
        let it = module.binding("it").unwrap();
        assert_eq!((it.ty, it.min_size, it.layout.is_some(), &*it.wgsl_type), (ty, size, size > 0, wgsl));
    }
}

#[test]
fn stage_inputs_and_outputs_are_flattened_with_defaults_filled_in() {
    let module = module(
        "enable f16; enable dual_source_blending;
        struct In { @builtin(position) at: vec4f, @location(3) uv: vec2h, @location(1) @interpolate(flat) id: u32 }
        struct Out {
            @location(0) @blend_src(0) color: vec4f, @location(0) @blend_src(1) mask: vec4f,
            @builtin(frag_depth) depth: f32,
        }
        @fragment fn fs(in: In, @location(0) @interpolate(linear, centroid) fog: f32) -> Out { return Out(); }",
    );
    let entry = &module.entry_points()[0];
    let inputs: Vec<_> = entry.inputs.iter().map(|it| (&*it.name, it.location, it.kind, it.interpolation)).collect();
    let expected = [
        ("uv", 3, NumberKind::Float, Interpolation::Perspective(Sampling::Center)),
        ("id", 1, NumberKind::Uint, Interpolation::FlatFirst),
        ("fog", 0, NumberKind::Float, Interpolation::Linear(Sampling::Centroid)),
    ];
    assert_eq!(inputs, expected);
    assert_eq!((entry.inputs[0].bytes, entry.inputs[0].components, &*entry.inputs[0].wgsl_type()), (2, 2, "vec2<f16>"));
    assert_eq!(entry.outputs.iter().map(|it| it.second_source).collect::<Vec<_>>(), [false, true]);
    assert_eq!((entry.writes_depth, entry.writes_sample_mask), (true, false));
}

#[test]
fn overrides_immediates_and_workgroup_sizes_are_reflected() {
    let module = module(
        "@id(4) override width: u32; override fast = true;
        var<immediate> step: vec2f;
        @compute @workgroup_size(width, 3) fn main() { let copy = step; }",
    );
    let overrides: Vec<_> = module.overrides().iter().map(|it| (&*it.name, it.id, it.ty, it.has_default)).collect();
    assert_eq!(overrides, [("width", Some(4), Scalar::U32, false), ("fast", None, Scalar::Bool, true)]);
    assert_eq!((module.immediates()[0].min_size, module.immediates()[0].stages), (8, Stages::COMPUTE));
    assert_eq!((module.entry_points()[0].workgroup_size, module.entry_points()[0].immediates), ([0, 3, 1], Some(0)));
    assert!(module.bindings().is_empty());
}

#[test]
fn a_wrong_name_suggests_the_nearest() {
    let module = module("struct Light { power: f32 } @group(0) @binding(0) var albedo: texture_2d<f32>;");
    assert_eq!(module.binding("albeod").unwrap_err().fix(), "Did you mean `albedo`?");
    assert_eq!(module.layout_of("light").unwrap_err().fix(), "Did you mean `Light`?");
}

#[test]
fn a_parse_error_shows_file_line_column_and_the_source_line() {
    let error = refusal("fn f() {\n    /* é */ let a = missing;\n}");
    let lines: Vec<&str> = error.problem().lines().collect();
    assert_eq!(error.rule(), Rule::InvalidShader);
    assert!(lines[0].starts_with("ball.wgsl:2:21: "), "{error}");
    assert_eq!(lines[1], "    2 |     /* é */ let a = missing;");
    assert!(lines[2].starts_with("      |                     ^^^^^^^"), "{error}");
}

#[test]
fn a_validation_error_points_at_the_expression() {
    let error = refusal("fn f(a: vec2f, b: vec3f) {\n    let c = a * b;\n}");
    assert!(error.problem().starts_with("ball.wgsl:2:13: ") && error.problem().contains("let c = a * b;"), "{error}");
}

#[test]
fn an_error_in_a_minified_shader_shows_only_its_surroundings() {
    let error = refusal(&format!("fn f() {{{0}?{0}}}", " ".repeat(100_000)));
    assert!(error.to_string().len() < 600 && error.problem().starts_with("ball.wgsl:1:100009: "), "{error}");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let windows = |source: &str| format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let good = "// Tint.\nstruct S {\n  @align(32) a: f32,\n}\n@group(0) @binding(0) var<uniform> s: S;\n";
    assert_eq!(module(&windows(good)).bindings(), module(good).bindings());
    for bad in ["fn f( {\n}\n", "\n\nfn f() {\n  let a = b;\n}\n"] {
        assert_eq!(refusal(&windows(bad)), refusal(bad));
    }
}

#[test]
fn what_cannot_be_bound_is_a_clear_error() {
    let cases = [
        ("enable wgpu_binding_array; @group(0) @binding(0) var it: binding_array<sampler, 4>;", "binding arrays"),
        ("enable wgpu_ray_query; @group(0) @binding(0) var it: acceleration_structure;", "acceleration structures"),
        ("@group(0) @binding(0) var it: texture_external;", "external textures"),
        ("@group(0) @binding(0) var it: texture_storage_2d<r32uint, atomic>;", "atomic textures"),
        (
            "enable wgpu_mesh_shader; var<task_payload> p: u32;
            @task @payload(p) @workgroup_size(1) fn it() -> @builtin(mesh_task_size) vec3u { return vec3u(); }",
            "mesh and ray tracing stages",
        ),
    ];
    for (source, what) in cases {
        let error = refusal(source);
        assert!(error.problem().contains(&format!("{what} are not supported")), "{error}");
        assert!(error.problem().contains("`it`"), "{error}");
    }
}

#[test]
fn extreme_sizes_are_errors() {
    for members in [
        "a: f32, @size(4294967295) b: f32",
        "a: f32, @align(1073741824) b: f32, @align(1073741824) c: f32",
        "a: array<array<vec4f, 1000000>, 1000000>",
    ] {
        assert!(Module::wgsl("s", &format!("struct S {{ {members} }} var<private> s: S;")).is_err(), "{members}");
    }
}

#[test]
fn any_cut_of_a_shader_is_accepted_or_refused_with_a_place() {
    let source = "const n = 4; struct É { @size(n * 4) a: f32, } /* ü */ alias T = array<É, n>;
        @group(0) @binding(0) var<uniform> t: T; fn f() -> f32 { if t[0].a < 1.5 { return 1; } else { return .5; } }";
    for (at, _) in source.char_indices() {
        if let Err(error) = Module::wgsl("ball.wgsl", &source[..at]) {
            assert!(error.problem().starts_with("ball.wgsl:"), "{error}");
        }
    }
}
